import hashlib
import hmac
import json
import logging
import re
import threading
import time

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cli import main
from fusion.engine.jobs import Job
from fusion.notices import catalogue, deliveries, following, receivers, services, webhook, wording
from fusion.research import conducting
from fusion.research import runs as research
from fusion.research.schemas import NewResearch
from fusion.routines import task_step
from fusion.store import events, secrets
from fusion.store.database import db, transaction
from fusion.store.events import Event
from fusion.tasks import transition
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Ask, Hold
from tests.routines.support import Handle
from tests.support.receivers import HANG, http_server, smtp_server
from tests.workflow.support import graph, saved

SECRET = "a-signing-secret-0123"
TRICKS = "@everyone <!channel> <@123> **bold** [bank](https://evil.test) <b>x</b>\r\nBcc: thief@evil.test"


@pytest.fixture
def web():
    with http_server() as server:
        yield server


@pytest.fixture
def apprise_here(monkeypatch, web):
    """The courier in this process, where Slack and Discord can be pointed at loopback."""
    from apprise.plugins import N_MGR

    from fusion.notices import courier

    monkeypatch.setattr(N_MGR["slack"], "webhook_url", f"http://{web.host}/slack")
    monkeypatch.setattr(N_MGR["discord"], "notify_url", f"http://{web.host}/discord")
    one_at_a_time = threading.Lock()

    def carry(address, message):
        with one_at_a_time:
            return courier.carry(address, message)

    monkeypatch.setattr(services, "_carry", carry)


def add(board, address, **fields):
    return board.ok("POST", "/notices/receivers", {"address": address, **fields})


def hook(board, web, name, **fields):
    return add(board, f"http://{web.host}/{name}-t0ken", kind="webhook", secret=SECRET, name=name, **fields)


def record(board, *texts, kind="task:notice", subject="FN-1"):
    with transaction():
        for text in texts:
            events.record(kind, text, board.project.id, subject)


def hold(task_id, ask, reason):
    with transaction():
        transition.hold(Task.get_by_id(task_id), Hold(ask, reason))


def taken(web, path=""):
    found = [each for each in web.got if each.path.startswith(f"/{path}")]
    web.got[:] = [each for each in web.got if each not in found]
    return found


def texts(web, path=""):
    return [each.json["event"]["text"] for each in taken(web, path)]


def sent(board, name):
    return board.ok("GET", f"/notices/deliveries?receiver={name}")


def wait_of(receiver):
    return Job.get(Job.subject.endswith(receiver["id"])).run_at - time.time()


def inbox(board):
    return [(each["title"], each["reason"]) for each in board.ok("GET", "/inbox") if each["source"] == "receiver"]


def fusion(*words, **options):
    result = CliRunner().invoke(main, ["notice", *words], catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_webhook_gets_signed_events_in_order_through_failures_pauses_and_changes(board, web, monkeypatch):
    board.set(publicUrl="https://board.test/")
    board.add(title="Tidy", column="done")
    ours = hook(board, web, "ci", events=["messages", "custom:kind"], projectId=board.project.id)
    answers = web.answers["/ci-t0ken"] = [(429, {"Retry-After": "600"}), 500]
    record(board, "one", "two")
    record(board, "unwanted", kind="task:moved")
    record(board, "three", kind="custom:kind", subject="")
    with transaction():
        events.record("task:notice", "of another project", 99)
    board.settle()
    assert 590 < wait_of(ours) <= 600 and sent(board, "ci")[0]["state"] == "retrying" and not inbox(board)
    board.settle(later=600)
    board.settle(later=20)

    first, second, third, *rest = taken(web)
    assert [each.json["event"]["text"] for each in (third, *rest)] == ["one", "two", "three"]
    assert len({each.json["deliveryId"] for each in (first, second, third)}) == 1
    assert third.headers["X-Fusion-Delivery"] == third.json["deliveryId"] != rest[0].json["deliveryId"]
    assert first.json["sentAt"] < third.json["sentAt"] and first.json["event"] == third.json["event"]
    digest = hmac.new(SECRET.encode(), third.body, hashlib.sha256).hexdigest()
    assert third.headers["X-Webhook-Signature"] == f"sha256={digest}"
    assert (third.json["task"], third.json["url"]) == ({"id": "FN-1", "title": "Tidy"}, "https://board.test/tasks/FN-1")
    assert [(each["state"], each["tries"]) for each in sent(board, "ci")] == [("sent", 1), ("sent", 1), ("sent", 3)]

    # A refusal is tried once, and holds nothing up.
    answers += [404, (302, {"Location": f"http://{web.host}/elsewhere"})]
    record(board, "refused", "redirected")
    board.settle(later=1000)
    assert texts(web) == ["refused", "redirected"] and "redirects" in inbox(board)[0][1]
    assert "ci does not get its notices" in board.page("/inbox") and "404 Not Found" in board.page("/notices")
    refused = sent(board, "ci")[1]["id"]
    fusion("resend", refused)
    assert [each.json["deliveryId"] for each in taken(web)] == [refused] and not inbox(board)

    # New kinds start now, and what happens during a pause is never sent.
    record(board, "before it was wanted", kind="task:moved")
    fusion("edit", "CI", "--events", "messages,task:moved", "--project", "all")
    board.settle()
    fusion("pause", "ci")
    record(board, "while paused")
    board.settle()
    assert "paused" in fusion("list")
    fusion("resume", "ci")
    monkeypatch.setattr(deliveries, "KEPT", 3)
    record(board, "wanted", kind="task:moved")
    board.settle()
    assert texts(web) == ["wanted"] and len(json.loads(fusion("deliveries", "--json"))) == 3

    shown = [board.page(path) for path in ("/notices", f"/notices/{ours['id']}")]
    everything = json.dumps([shown, fusion("list", "--json"), *db.connection().iterdump()])
    assert "t0ken" not in everything and SECRET not in everything
    secrets.save(f"notice:{ours['id']}:address", None)
    status, reply = board.call("POST", "/api/notices/receivers/ci/test")
    assert status == 424 and "Enter it again" in reply["error"]
    fusion("remove", "ci")
    assert not secrets.Secret.select().exists() and board.ok("GET", "/notices/deliveries") == []
    assert not Job.select().where(Job.kind == following.FOLLOW).exists()


def test_receivers_that_never_answer_hold_up_nothing_and_end_in_the_inbox(board, web, monkeypatch):
    dead = [hook(board, web, f"dead{number}") for number in range(receivers.MOST - 1)]
    web.answers.update({f"/{each['name']}-t0ken": [HANG] for each in dead})
    hook(board, web, "live")
    extra = {"address": f"http://{web.host}", "kind": "webhook", "secret": SECRET}
    assert board.call("POST", "/api/notices/receivers", extra)[1]["code"] == "TOO_MANY_RECEIVERS"
    record(board, "one", "two")
    board.run_until(lambda: len(web.got) == len(dead) + 2)
    board.set(archiveAfterHours=1)
    task = board.add(column="done")
    with transaction():
        Job.update(run_at=0).where(Job.subject == task).execute()
        Task.update(entered_at=0).execute()
    board.run_until(lambda: board.task(task)["column"] == "archived")
    assert texts(web, "live") == ["one", "two"] and len(board.engine.busy_with) >= len(dead)

    for each in dead[1:]:
        receivers.remove(each["id"])
    web.over.set()
    board.settle()
    assert "could not be reached" in sent(board, "dead0")[0]["problem"]
    web.over.clear()
    monkeypatch.setattr(webhook, "TIMEOUT", 0.2)
    answers = web.answers["/dead0-t0ken"] = [503] * (deliveries.TRIES_BEFORE_ALARM - 2) + [HANG]
    while answers:
        assert not inbox(board)
        board.settle(later=following.LONGEST_RETRY)
    monkeypatch.setattr(webhook, "TIMEOUT", 10)
    assert inbox(board) == [("dead0 does not get its notices", "It did not answer in time.")]
    assert texts(web, "live") == ["dead0: It did not answer in time."]

    # After a day, an event is given up. A test that gets through brings on the rest.
    with transaction():
        Event.update(at=Event.at - deliveries.GIVE_UP_AFTER).where(Event.text == "one").execute()
    answers += [503, 503]
    board.settle(later=following.LONGEST_RETRY)
    assert [each["state"] for each in sent(board, "dead0")][:2] == ["retrying", "failed"]
    web.got.clear()
    fusion("test", "dead0")
    board.settle()
    assert texts(web) == ["This is a test from Fusion.", "two"] and not inbox(board)

    # Each refuses the news of the other's failure, and there it ends.
    web.answers.update({"/dead0-t0ken": [410] * 9, "/live-t0ken": [200, *[410] * 9]})
    record(board, "last")
    board.settle()
    assert len(web.got) == 3 and len(inbox(board)) == 2


@pytest.mark.usefixtures("apprise_here")
def test_chat_and_mail_get_inert_text_and_one_message_for_a_burst(board, web):
    board.set(publicUrl="https://board.test", enginePaused=True)
    task, answered = board.add(title=TRICKS.splitlines()[0]), board.add()
    link = f"https://board.test/tasks/{task}"
    with smtp_server() as mail:
        names = [
            add(board, address)["name"]
            for address in (
                f"ntfy://tk_t0ken@{web.host}/topic?format=markdown&optional=yes&retry=3",
                "https://hooks.slack.com/services/T1/B2/t0ken",
                "https://discord.com/api/webhooks/123/t0ken?format=markdown",
                f"mailto://{mail.host}?from=board@example.com&to=me@example.com",
            )
        ]
        assert names == ["ntfy", "Slack", "Discord", "E-Mail"]
        hold(answered, Ask.ANSWER, "Which?")
        board.do(answered, "archive")
        hold(task, Ask.ERROR, TRICKS)
        board.settle()

        (slack,), (discord,), (ntfy,), (letter,) = taken(web, "slack"), taken(web, "discord"), taken(web), mail.got
        assert ntfy.json["title"].startswith(f"{task} failed: @") and ntfy.json["message"].endswith(link)
        assert (ntfy.headers["X-Click"], ntfy.headers["X-Markdown"]) == (link, None)
        assert ntfy.headers["Authorization"] == "Bearer tk_t0ken"
        in_slack, in_discord = slack.json["attachments"][0], discord.json["content"]
        assert slack.json["mrkdwn"] is False and "<" not in in_slack["title"] + in_slack["text"]
        assert discord.json["allowed_mentions"] == {"parse": [], "users": [], "roles": []}
        assert discord.json["flags"] == 4 and in_discord.count(r"\*\*bold\*\* \[bank\]") == 2
        assert letter["Subject"] == ntfy.json["title"] and letter["Bcc"] is None
        assert letter.get_content_type() == "text/plain"
        for text in (ntfy.json["message"], in_slack["text"], in_discord, letter.get_content()):
            assert re.findall(r"\w+://\S+", text) == [link] and not re.search(r"@\w|<[!@]", text)

        record(board, *[f"{'*' * 200} {number}" for number in range(300)], subject=answered)
        hold(task, Ask.ANSWER, "Which colour?")
        board.settle()
        assert not web.got
        web.answers.update({"/": [503], "/slack/T1/B2/t0ken": [404]})
        web.answers["/discord/123/t0ken"] = [(429, {"Retry-After": "3000"})]
        mail.answers["RCPT"] = [451, 550]
        board.settle(later=deliveries.REST)
        assert len(web.got) == 3 and 2990 < wait_of(board.ok("GET", "/notices/receivers/Discord")) <= 3000
        assert len(taken(web, "discord")[0].json["content"]) <= 2000
        assert [sent(board, name)[0]["state"] for name in names] == ["retrying", "failed", "retrying", "retrying"]
        board.settle(later=following.FIRST_RETRY)

    burst = [each for each in web.got if each.path == "/"][-1].json
    lines = burst["message"].splitlines()
    assert burst["title"] == "302 updates, 1 for you to act on"
    assert lines[0].startswith(f"{task} needs you") and lines[-2:] == ["and 294 more", "https://board.test/inbox"]
    assert [reason[:36] for _, reason in inbox(board)] == [
        "It answered 404 Not Found. Check its",
        "The mail server refused it with 550.",
    ]
    assert "t0ken" not in "".join(db.connection().iterdump())


@pytest.mark.usefixtures("apprise_here")
def test_routines_and_research_are_told_by_name_with_their_page_and_a_routine_that_keeps_failing_once(
    board, web, monkeypatch
):
    def told():
        board.settle(later=deliveries.REST)
        return [(each.json["title"], each.headers["X-Click"]) for each in taken(web)]

    board.set(publicUrl="https://board.test")
    add(board, f"ntfy://{web.host}/topic")
    routine = Handle(board, {"type": "task", "description": "Look"})
    monkeypatch.setattr(task_step, "MOST_UNFINISHED", 0)
    for _ in range(2):
        routine.settled(routine.trigger())
    assert told() == [("A routine fails: Nightly", "https://board.test/routines/1/runs/1")]
    fusion("edit", "ntfy", "--events", "trouble,routines,research,forges")
    board.ok("POST", f"{routine.path}/dismiss")
    routine.settled(routine.trigger())
    assert told() == [("A routine fails: Nightly", "https://board.test/routines/1/runs/3")]

    with transaction():
        run = research.start(board.project, NewResearch(query="Is WAL safe?"))
        conducting.JOB_KINDS[0].fail(Job.get(Job.subject == run.subject), "No source was found.")
    assert told() == [("Research failed: Is WAL safe?", "https://board.test/research/1")]
    paths = {each.path.format(id=1, project=1).partition("?")[0] for each in catalogue.TELLINGS.values()}
    assert all(map(board.app.url_map.bind("").test, paths))


@pytest.mark.usefixtures("apprise_here")
def test_bad_input_is_refused_without_repeating_it_and_changes_nothing(board, web):
    ours, fine = hook(board, web, "ours"), f"http://{web.host}/t0ken"
    signed = {"kind": "webhook", "secret": SECRET}
    for body, words in [
        *(({"address": f"{scheme}://t0ken"}, "on this machine") for scheme in ("syslog", "DBUS", "macosx", "cups")),
        ({"address": "discord://1/t0ken?template=/some/file"}, "on this machine"),
        ({"address": "mailto://me:t0ken@example.com?pgpprv=/some/file"}, "on this machine"),
        *(({"address": address}, "does not know") for address in ("file:///t0ken", "slack://t0ken", "t0ken", fine)),
        *(
            ({"address": each, **signed}, "http://")
            for each in ("ftp://t0ken", "http://", "http://[t0ken", f"{fine} x")
        ),
        ({"address": "http://127.0.0.1:99999/t0ken", **signed}, "http://"),
        ({"address": f"{fine}\r\nX: y", **signed}, "one line"),
        ({"address": fine, "kind": "webhook"}, "needs a secret"),
        ({"address": fine, "kind": "webhook", "secret": "t0ken"}, "16 characters"),
        ({"address": fine, **signed, "events": []}, "at least one"),
        ({"address": fine, **signed, "name": "OURS"}, "already"),
        ({"address": fine, **signed, "projectId": 9}, "no project"),
        ({"address": f"ntfy://{web.host}/t0ken", "events": ["task:moved"]}, "Choose from needs-you"),
    ]:
        status, reply = board.call("POST", "/api/notices/receivers", body)
        assert 400 <= status < 500 and words in reply["error"] and "t0ken" not in reply["error"], body
    assert board.call("PATCH", "/api/notices/receivers/ours", {"address": f"{fine}2", "events": ["x"]})[0] == 400
    assert board.ok("GET", "/notices/receivers") == [ours] and secrets.Secret.select().count() == 2
    assert secrets.reveal(f"notice:{ours['id']}:address").endswith("/ours-t0ken") and not web.got

    made = fusion("add", "-", "--webhook", input=f"\ufeff{fine}\r\n".encode())
    fusion("test", "Webhook")
    digest = hmac.new(re.search(r"secret (\S+),", made)[1].encode(), web.got[0].body, hashlib.sha256).hexdigest()
    assert (web.got[0].path, web.got[0].headers["X-Webhook-Signature"]) == ("/t0ken", f"sha256={digest}")


def test_the_courier_is_a_process_whose_log_goes_nowhere(web, capfd, caplog):
    caplog.set_level(logging.DEBUG)
    web.answers["/"] = [(429, {"Retry-After": "77"})]
    with pytest.raises(deliveries.Unavailable, match="429") as raised:
        services.send(f"ntfy://{web.host}/t0ken", wording.Message("Café ☕", "Body", ""))
    assert raised.value.seconds == 77 and web.got[0].json == {"topic": "t0ken", "title": "Café ☕", "message": "Body"}
    assert "t0ken" not in f"{capfd.readouterr()} {caplog.text}"


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["@", "<", "!", ":", "/", "://", "here", " ", "\u202e", "9", "²", "Mon, 1 Jan 2"])))
def test_no_text_makes_a_mention_or_an_address_and_no_retry_after_is_out_of_bounds(pieces):
    assert not re.search(r"[@<][\w!@]|://|\u202e", wording.inert("".join(pieces)))
    assert 0 <= following.retry_after("".join(pieces)) <= following.LONGEST_RETRY_AFTER


def test_a_workflow_s_notice_reaches_a_receiver_and_a_dead_one_fails_no_task(board, web):
    hook(board, web, "live", events=["messages"])
    hook(board, web, "dead", events=["messages"])
    web.answers["/dead-t0ken"] = [500]
    own = saved(graph({"tell": ("notify", {"text": "Ready to ship"})}, "tell success done"))

    assert board.settle(board.add(workflowId=own))["outcome"] == "closed"
    assert texts(web, "live") == ["Ready to ship"] and sent(board, "dead")[0]["state"] == "retrying"
