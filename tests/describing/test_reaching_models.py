import json
from io import BytesIO

import pytest
from PIL import Image

from fusion.demo.chat_server import Answer, Refusal
from fusion.harness.conversations import Turn
from fusion.harness.transcript import ModelCall
from fusion.tasks import authoring, media
from fusion.tasks.attachments import upload
from tests.acp.support import WRITE, Small
from tests.describing.support import create, images, pdf, picture
from tests.harness.support import TASK, connected, logged
from tests.support.model import Script, bash, call, done, plan, writes


def use(tool, **arguments):
    return Answer(calls=[(tool, arguments)])


def test_every_role_sees_the_files_and_the_executor_can_read_and_copy_them(board):
    logo, log = picture(), b"start " + b"x" * 40_000 + b" the-end"

    def interrupted(asked):
        authoring.attach("FN-1", [upload("late.png", picture(7, 7))], "Like this")
        return use("read_attachment", name="nothing.txt")

    script = Script(
        [
            use("read_attachment", name="run.log", offset=30_000),
            use("read_attachment", name="spec.pdf"),
            interrupted,
            use("save_attachment", name="logo.png", path="../outside.png"),
            use("save_attachment", name="logo.png", path="art/logo.png"),
            call("write_document", key="notes", text="Copied it."),
            call("write_document", key="notes", text="Blindly."),
            done(),
        ]
    )
    files = {"logo.png": logo, "run.log": log, "a.txt": b"short and whole", "spec.pdf": pdf("Be kind")}

    task = board.settle(create(board, script, files))

    assert task["outcome"] == "landed" and (board.repo.path / "art/logo.png").read_bytes() == logo
    for role in ("planner", "plan_reviewer", "executor", "reviewer"):
        first = script.asked(role)[0]
        assert images(first)[0].size == (40, 30) and "short and whole" in first.prompt
        assert "Go on with offset=" in first.prompt and "the-end" not in first.raw
    assert "the-end" in script.told("executor", 1) and "Be kind" in script.told("executor", 2)
    assert "no attachment" in script.told("executor", 3) and "Like this" in script.told("executor", 3)
    assert [len(images(each)) for each in script.asked("executor")[2:4]] == [1, 2]
    assert "is outside" in script.told("executor", 4) and "at revision 1" in script.told("executor", 7)
    assert len(images(script.asked("reviewer")[0])) == 2 and "Copied it." in script.asked("reviewer")[0].prompt
    assert board.ok("GET", "/tasks/FN-1/documents/notes")["author"] == "executor"
    assert not any("iVBOR" in turn.message for turn in Turn.select())


@pytest.mark.parametrize(
    ("provider", "image", "document"),
    [
        ("anthropic", '"media_type": "image/png"', '"media_type": "application/pdf"'),
        ("openai", '"image_url": "data:image/png;base64,', '"file_data": "data:application/pdf;base64,'),
        ("google", 'ype": "image/png"', 'ype": "application/pdf"'),
        ("ollama", '"url": "data:image/png;base64,', "read_attachment gives its text"),
    ],
)
def test_each_protocol_carries_images_and_pdfs_in_its_own_way(board, provider, image, document):
    with connected(board, provider, [("read_attachment", {"name": "a.png"}), TASK[0]]) as wire:
        create(board, Script([]), {"a.png": picture(), "b.pdf": pdf("Hello")})
        board.step()

    for _, _, body in wire.requests:
        sent = json.dumps(json.loads(body))
        assert sent.count(image) == 1 and document in sent
    assert len(wire.requests) == 2


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, {"message": "Invalid content type."}),
        Refusal(500, {"message": "image input is not supported"}),
        Refusal(400, {"message": "Too long.", "code": "context_length_exceeded"}),
    ],
)
def test_a_model_that_refuses_images_goes_on_without_them_and_the_user_is_told(board, refusal):
    script = Script([], [lambda asked: refusal if images(asked) else plan()])
    create(board, script, {"a.png": picture()})

    board.step()

    assert board.task("FN-1")["plan"] and len(script.asked("planner")) == 2
    assert "cannot be shown the image a.png" in script.asked("planner")[1].prompt
    assert "Warning" in logged(board, "note") and "without seeing the images" in board.page("/tasks/FN-1")


def test_an_image_is_estimated_by_its_pixels_and_a_task_without_files_pays_for_no_readers(board):
    plain, noisy = Script([], [plan()]), Script([], [lambda asked: Answer(calls=plan().calls, reports_usage=False)])
    board.add(plain)
    create(board, noisy, {"a.png": picture(1500, 1000, compress_level=0)})

    board.step()

    assert not {"read_attachment", "read_document", "write_document"} & plain.asked("planner")[0].tools
    assert 2_000 < ModelCall.get(ModelCall.subject == "FN-2").input_tokens < 4_000


def test_attempts_in_a_race_see_the_racing_tasks_files(board):
    script = writes("a", judge=[call("submit_ranking", ranking=["A", "B"])])
    script.executor = [lambda asked: done() if asked.turn else bash("echo new > a")]
    create(board, script, {"a.png": picture()}, race=["openai-compatible:one", "openai-compatible:two"])

    board.run_until(lambda: len({asked.model for asked in script.asked("executor")}) == 2)

    assert all(len(images(asked)) == 1 for asked in script.asked("executor"))


def test_an_acp_agent_gets_the_blocks_that_it_takes_and_starts_anew_if_it_refuses_them(board):
    small = Small(board)
    small.script([("fail", -32603, "No vision here")], [WRITE], takes={"image": True})
    create(board, Script([]), {"a.png": picture(), "b.pdf": pdf("Hello"), "c.txt": b"plain words"})

    assert board.settle("FN-1")["outcome"] == "landed"

    first, second = small.heard("blocks")
    assert [block["type"] for block in first] == ["text", "image", "text"] and first[1]["mimeType"] == "image/png"
    assert "cannot be shown the image" in second[0]["text"] and "plain words" in small.heard("prompt")[1]
    assert any("No vision here" in each for each in board.timeline("FN-1"))


def test_photos_and_long_screenshots_are_fitted_to_what_providers_take():
    turned = Image.Exif()
    turned[0x0112], turned[0x010F] = 6, "Some phone"

    (photo,) = media.image_pieces(picture(4032, 3024, "JPEG", exif=turned))
    strips = media.image_pieces(picture(700, 5000))

    assert Image.open(BytesIO(photo.data)).size == (1500, 2000) and b"Some phone" not in photo.data
    assert [Image.open(BytesIO(each.data)).width for each in strips] == [700] * 3
