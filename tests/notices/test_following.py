import time

import pytest

from fusion.engine.engine import Engine
from fusion.engine.jobs import Job
from fusion.notices import following
from fusion.notices.following import Follower, TryLater
from fusion.store import events
from fusion.store.database import transaction


def record(*kinds):
    with transaction():
        for kind in kinds:
            events.record(kind, kind, None)


def run(later=0):
    """With a new engine, as after a restart. Returns whether it started a job."""
    engine, before = Engine([following.JOB_KIND]), list(Job.select().tuples())
    engine.tick(time.time() + later)
    engine.wait(10)
    return list(Job.select().tuples()) != before


@pytest.mark.usefixtures("database")
def test_a_subscriber_gets_its_kinds_in_order_from_when_it_subscribed_and_again_after_a_failure(monkeypatch):
    got, troubles = [], []

    def deliver(subscriber, news):
        if troubles:
            raise troubles.pop()
        got.append((subscriber, [event.kind for event in news]))
        return True

    follower = Follower("test", ("a", "b"), deliver, batch=2)
    monkeypatch.setitem(following.FOLLOWERS, "test", follower)
    record("a")
    assert not run() and not Job.select().exists()
    with transaction():
        follower.subscribe("me:1")
    record("other")
    assert not run()

    record("b", "other", "a", "b")
    assert run() and run() and not run()
    assert got == [("me:1", ["b", "a"]), ("me:1", ["b"])]

    troubles += [TryLater(3000), RuntimeError("a bug")]
    record("a")
    assert run() and not run() and run(later=60) and not run(later=2000) and run(later=4000)
    assert got[2:] == [("me:1", ["a"])]

    with transaction():
        follower.unsubscribe("me:1")
    record("a")
    assert not run(later=4000)
