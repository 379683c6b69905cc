import random
from datetime import datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cron import Cron
from fusion.engine import schedules
from fusion.engine.jobs import Job
from fusion.engine.schedules import Schedule
from fusion.errors import BadInput
from fusion.store.database import transaction

PARIS = "Europe/Paris"
SPRING, AUTUMN = (datetime(2031, month, day, tzinfo=ZoneInfo(PARIS)).timestamp() for month, day in ((3, 30), (10, 26)))


def clock(times, zone=PARIS):
    return [datetime.fromtimestamp(at, ZoneInfo(zone)).strftime("%d %H:%M%z") for at in times]


@pytest.fixture
def fired(database, monkeypatch):
    fired = []
    monkeypatch.setitem(schedules.ACTIONS, "note", fired.append)
    return fired


def started(cron, at, catch_up):
    schedules.put("note", "a", None, cron, catch_up=catch_up)
    Schedule.update(due_at=next(cron.after(at))).execute()


def fire(now):
    with transaction():
        schedules.fire(Schedule.get().key, now)


def test_a_time_that_the_clocks_skip_or_repeat_comes_once_and_an_hourly_one_keeps_its_pace():
    nightly, hourly = Cron("30 2 * * *", PARIS), Cron("@Hourly", PARIS)

    assert clock(islice(nightly.after(SPRING), 2)) == ["30 03:00+0200", "31 02:30+0200"]
    assert clock(islice(nightly.after(AUTUMN), 2)) == ["26 02:30+0200", "27 02:30+0100"]
    assert clock(islice(hourly.after(AUTUMN + 3600), 3)) == ["26 02:00+0200", "26 02:00+0100", "26 03:00+0100"]


CHANGES = {  # In 2031. Some are at midnight, by half an hour or two hours, or at a quarter to the hour.
    PARIS: [(3, 30), (10, 26)],
    "America/Santiago": [(4, 6), (9, 7)],
    "Australia/Lord_Howe": [(4, 6), (10, 5)],
    "Pacific/Chatham": [(4, 6), (9, 28)],
    "Antarctica/Troll": [(3, 30), (10, 26)],
}


@pytest.mark.parametrize("zone", CHANGES)
def test_across_any_change_of_the_clocks_the_times_are_those_of_a_cron_that_looks_every_five_minutes(zone):
    chance, there = random.Random(zone), ZoneInfo(zone)
    for month, day in CHANGES[zone]:
        start = datetime(2031, month, day - 1, 21, tzinfo=there).timestamp()
        looks = [(at, datetime.fromtimestamp(at, there)) for at in range(int(start), int(start) + 9 * 3600, 300)]
        assert looks[0][1].utcoffset() != looks[-1][1].utcoffset()
        for _ in range(40):
            minutes, hours = chance.sample(range(0, 60, 5), 2), chance.sample([23, 0, 1, 2, 3, 4], 2)
            minute, minutes = chance.choice([("*/20", range(0, 60, 20)), ("{},{}".format(*minutes), minutes)])
            hour, hours = chance.choice([("*", range(24)), ("*/2", range(0, 24, 2)), ("{},{}".format(*hours), hours)])
            expected, latest = [], looks[0][1].replace(tzinfo=None)
            for at, wall in looks:
                passed = [wall] if "*" in minute + hour else []  # A fixed time comes when the clock first passes it.
                while "*" not in minute + hour and latest < wall.replace(tzinfo=None):
                    passed.append(latest := latest + timedelta(minutes=5))
                expected += [at] * any(each.minute in minutes and each.hour in hours for each in passed)
            cron, now = Cron(f"{minute} {hour} * * *", zone), start + chance.randrange(8 * 3600)
            found = cron.last_between(now + 1, looks[-1][0], 100)
            assert clock(found, zone) == clock([at for at in expected if at > now], zone), (cron, now)


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        (Cron("* * * * * *"), "five parts"),
        (Cron("61 * * * *"), "Bad minute"),
        (Cron("0 0 31 2 *"), "Bad day-of-month"),
        (Cron("² * * * *"), "cron expression"),
        (Cron("@daily", "Mars/Olympus"), "no time zone Mars/Olympus"),
        (Cron("@daily", "../etc"), "no time zone"),
        (Cron("@daily", "Europe"), "no time zone"),
    ],
)
def test_a_wrong_expression_or_zone_is_named(cron, words):
    with pytest.raises(BadInput, match=words):
        cron.check()


def test_however_it_is_woken_across_a_change_of_the_clocks_each_time_is_handed_over_once(fired):
    @settings(max_examples=60)
    @given(
        st.sampled_from(["30 2 * * *", "0 2,3 * * *", "*/30 * * * *", "15 * * * *", "10,50 1-3 * * *"]),
        st.sampled_from([SPRING, AUTUMN]),
        st.lists(st.integers(-600, 4000), max_size=14),
    )
    def check(expression, start, gaps):
        cron, now, latest = Cron(expression, PARIS), start, start
        fired.clear()
        started(cron, start, catch_up=10)
        for gap in (0, *gaps):
            latest = max(latest, now := now + gap)
            fire(now)
        expected = set(takewhile(lambda at: at <= latest, cron.after(start)))
        assert clock(at for firing in fired for at in firing.times) == clock(sorted(expected))
        assert [job.run_at for job in Job.select()] == [next(cron.after(latest))]

    check()


@pytest.mark.parametrize(("catch_up", "late", "runs"), [(0, 30, 1), (0, 600, 0), (1, 600, 1), (99, 600, 10)])
def test_after_a_long_sleep_missed_times_are_skipped_or_the_latest_are_made_up(fired, catch_up, late, runs):
    woke = SPRING + 400 * 24 * 3600
    started(Cron("0 * * * *", "UTC"), SPRING, catch_up)
    fire(woke + late)

    assert fired[0].times == [woke - 3600 * back for back in reversed(range(runs))]
    assert fired[0].skipped_since == SPRING + 3600 and schedules.due_at("note", "a") == woke + 3600


def test_the_engine_fires_a_schedule_until_it_is_dropped_and_outlives_an_action_that_fails(board, fired):
    schedules.put("note", "a", None, Cron("@daily", "UTC"), catch_up=0)
    first = schedules.due_at("note", "a")
    board.settle(later=first - datetime.now().timestamp() + 1)
    assert [firing.times for firing in fired] == [[first]]

    schedules.ACTIONS["note"] = lambda firing: 1 / 0
    board.settle(later=2 * 24 * 3600)
    assert "could not start its work" in board.page("/activity") and Job.select().count() == 1
    schedules.drop("note", "a")
    assert Job.select().count() == 0
