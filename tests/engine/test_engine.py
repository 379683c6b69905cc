import threading

import pytest

from fusion.engine import jobs, presence
from fusion.engine.engine import LEASE, MOST_LOST_LEASES, Engine, JobKind
from fusion.engine.jobs import Job
from fusion.errors import WrongState
from fusion.store.database import transaction
from tests.support import until

pytestmark = pytest.mark.usefixtures("database")


class Work:
    """A kind of job that runs until it is released or stopped, and notes what became of it."""

    def __init__(self, **options):
        self.started, self.stored, self.failed = [], [], []
        self.kind = JobKind("work", self.run, lambda job, reason: self.failed.append(reason), **options)
        self.engine = Engine([self.kind])
        self.release = threading.Event()

    def run(self, attempt):
        self.started.append(attempt.job.subject)
        if attempt.job.subject == "stubborn":
            self.release.wait(30)
        else:
            with attempt.stop.interrupts(self.release.set):
                self.release.wait(30)
        if attempt.job.subject == "broken":
            raise KeyError("oops")
        return lambda: self.stored.append(attempt.job.subject)

    def finish(self):
        self.release.set()
        self.engine.wait(10)


def enqueue(subject, **options):
    with transaction():
        jobs.enqueue("work", subject, None, **options)


def test_a_job_runs_when_it_is_due_and_its_row_goes_with_its_result():
    work = Work()
    enqueue("a", at=105)

    assert work.engine.tick(100) == 105 and work.started == []
    work.engine.tick(105)
    work.finish()
    assert work.stored == ["a"] and Job.select().count() == 0


def test_a_cancelled_jobs_late_result_is_refused_and_its_successor_waits_for_it():
    work = Work()
    enqueue("stubborn")
    work.engine.tick(0)
    with transaction():
        jobs.cancel("stubborn")
    enqueue("stubborn")
    work.engine.tick(1)
    work.finish()

    assert (work.started, work.stored) == (["stubborn"], [])
    work.engine.tick(2)
    work.finish()
    assert work.stored == ["stubborn"]


def test_an_expired_lease_is_requeued_and_the_old_holder_cannot_write():
    old, new = Work(), Work()
    enqueue("a")
    old.engine.tick(0)

    new.engine.tick(LEASE - 1)
    assert Job.get().lost_leases == 0
    new.engine.tick(LEASE + 1)
    old.finish()
    new.finish()
    assert (old.stored, new.stored) == ([], ["a"])


def test_eight_hours_of_sleep_neither_expire_a_live_lease_nor_count_as_work():
    work = Work(timeout=3600)
    enqueue("a")
    work.engine.tick(0)
    work.engine.tick(8 * 3600)
    work.finish()

    assert (work.started, work.stored, work.failed) == (["a"], ["a"], [])


def test_an_attempt_that_works_too_long_is_stopped_with_a_reason():
    work = Work(timeout=60)
    enqueue("a")
    for now in range(0, 80, 10):
        work.engine.tick(now)
    work.engine.wait(10)

    assert work.stored == [] and "the limit" in work.failed[0]


def test_a_job_that_keeps_killing_the_server_is_given_up():
    work = Work()
    Job.create(kind="work", subject="a", attempt="dead", lease_until=0, lost_leases=MOST_LOST_LEASES)
    work.engine.tick(1)

    assert work.started == [] and "died" in work.failed[0]


def test_an_exception_becomes_the_jobs_failure():
    work = Work()
    enqueue("broken")
    work.engine.tick(0)
    work.finish()

    assert "KeyError" in work.failed[0] and Job.select().count() == 0


def test_a_kind_may_limit_how_many_run_at_once_and_the_longest_due_goes_first():
    work = Work(most_at_once=1)
    enqueue("later", at=-1)
    enqueue("first", at=-2)
    work.engine.tick(0)
    work.finish()

    assert work.stored == ["first"]


def test_a_running_engine_starts_work_on_commit_and_hands_it_back_when_it_stops():
    work = Work()
    with work.engine.running():
        enqueue("a")
        until(lambda: work.started, seconds=5)

    assert (Job.get().attempt, Job.get().lost_leases, work.stored) == (None, 0, [])


def test_there_is_one_engine_for_a_data_folder():
    with presence.claim():
        assert presence.engine_is_up()
        with pytest.raises(WrongState, match="already running"):
            presence.claim(patience=0)
    assert not presence.engine_is_up()
