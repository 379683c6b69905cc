"""What comes with a task's description: its attachments, its documents, and the task that it refines."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput, NotFound
from fusion.harness import exhibits, prompts
from fusion.harness.exhibits import Exhibit, Medium
from fusion.harness.tools import A, Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline.run import Run
from fusion.tasks import attachments, authoring, media, writings
from fusion.tasks.attachments import Attachment
from fusion.tasks.loose_files import LooseFile
from fusion.tasks.media import Kind
from fusion.tasks.models import Task, refined
from fusion.tasks.writings import DocumentRevision
from fusion.text import clipped, one_line

TEXT_IN_PROMPT = 24_000  # Characters, shared by the files of one opening or one message.
LONGEST_ORIGINAL = 8_000
SECONDS_TO_SAVE = 60

Files = Sequence[Attachment | LooseFile]


class ReadAttachment(Arguments):
    """Read or look at a file that is attached to the task."""

    name: str
    offset: int = Field(0, ge=0)

    def headline(self) -> str:
        return self.name


class SaveAttachment(Arguments):
    """Copy an attachment into the worktree, byte for byte."""

    name: str
    path: Words

    def headline(self) -> str:
        return f"{self.name} {self.path}"


class ReadDocument(Arguments):
    """Read one of the task's documents."""

    key: str
    offset: int = Field(0, ge=0)

    def headline(self) -> str:
        return self.key


class WriteDocument(Arguments):
    """Keep Markdown on the task, not in the repository."""

    key: str
    text: Words
    base_revision: int = 0

    def headline(self) -> str:
        return self.key

    def body(self) -> str:
        return self.text


def opening(task: Task) -> str:
    files = [each for each in attachments.of(task) if not each.with_message]
    told = [enclosed(files, [writings.read(task, each.key) for each in writings.of(task)])]
    if original := refined(task):
        told.insert(0, prompts.render("refines", task=original, words=clipped(original.description, LONGEST_ORIGINAL)))
    return "\n\n".join(told).strip()


def inbox(task: Task, after: int) -> list[tuple[int, str]]:
    def whole(text: str, names: Sequence[str]) -> str:
        files = [each for each in attachments.of(task) if each.name in names] if names else []
        return f"{text}\n\n{enclosed(files)}" if files else text

    messages = authoring.messages_after(task, after)
    return [(each.id, whole(each.text, each.data.get("attachments", ()))) for each in messages]


def exhibit(files: Callable[[], Files], name: str) -> Exhibit | None:
    file = next((each for each in files() if each.name == name), None)
    if file and file.kind == Kind.IMAGE:
        return Exhibit(name, Medium.IMAGE, media.image_pieces(file.read()))
    return Exhibit(name, Medium.PDF, media.pdf_pieces(file.read())) if file and file.kind == Kind.PDF else None


def tools(run: Run, role: str) -> list[Tool[Any]]:
    found: list[Tool[Any]] = [
        reader(partial(attachments.of, run.task)),
        Tool("read_document", ReadDocument, _telling(partial(_read_document, run.task))),
    ]
    if role in ("planner", "executor"):
        found.append(Tool("write_document", WriteDocument, _telling(partial(_write_document, run, role))))
    if role == "executor":
        found.append(Tool("save_attachment", SaveAttachment, _telling(partial(_save, run)), changes_things=True))
    return found


def idle_tools(task: Task, role: str) -> list[str]:
    """An executor can always begin a document."""
    idle = [] if attachments.of(task) else ["read_attachment", "save_attachment"]
    if not writings.of(task):
        idle += ["read_document"] if role == "executor" else ["read_document", "write_document"]
    return idle


def reader(files: Callable[[], Files]) -> Tool[ReadAttachment]:
    return Tool("read_attachment", ReadAttachment, partial(_read_attachment, files))


def enclosed(files: Files, documents: Sequence[DocumentRevision] = ()) -> str:
    """Short texts are given whole, and the long ones share what room is left."""
    texts: list[Attachment | LooseFile | DocumentRevision] = [each for each in files if each.kind == Kind.TEXT]
    texts += documents
    excerpts, room = {}, TEXT_IN_PROMPT
    for done, each in enumerate(sorted(texts, key=lambda each: each.size)):
        text = each.text if isinstance(each, DocumentRevision) else media.text(each.read())
        share = min(len(text), room // (len(texts) - done))
        excerpts[each], room = writings.excerpt(text, 0, share), room - share
    return prompts.render("enclosures", files=files, documents=documents, excerpts=excerpts, mark=exhibits.mark)


def _read_attachment(files: Callable[[], Files], call: ReadAttachment) -> str:
    if not (file := next((each for each in files() if each.name == call.name), None)):
        raise BadInput(f"There is no attachment {one_line(call.name)}.")
    if file.kind == Kind.IMAGE:
        return exhibits.mark(file.name)
    if file.kind == Kind.OTHER:
        raise BadInput(f"{file.name} is a binary file of {file.size:,} bytes.")
    return writings.excerpt((media.pdf_text if file.kind == Kind.PDF else media.text)(file.read()), call.offset)


def _save(run: Run, call: SaveAttachment) -> str:
    """From inside the sandbox: an ACP agent is running meanwhile, and could swap a checked folder for a link."""
    shell, data = run.shell(run.branch.worktree), attachments.named(run.task, call.name).read()
    path = shell.policy.writable(call.path)
    command = ["sh", "-c", 'mkdir -p "$1" && cat > "$2"', "sh", str(path.parent), str(path)]
    with shell.attach(command, SECONDS_TO_SAVE) as copying:
        with suppress(BrokenPipeError), copying.stdin:
            copying.stdin.write(data)
        if not (done := copying.finished.result()).ok:
            raise BadInput(done.output or done.ending)
    return "Saved."


def _read_document(task: Task, call: ReadDocument) -> str:
    found = writings.read(task, call.key)
    return f"[Revision {found.number}]\n{writings.excerpt(found.text, call.offset)}"


def _write_document(run: Run, role: str, call: WriteDocument) -> str:
    with run.attempt.transaction():
        written = writings.write(run.task, call.key, call.text, author=role, base=call.base_revision)
    return f"Saved as revision {written.number}."


def _telling(use: Callable[[A], str]) -> Callable[[A], str]:
    """A wrong name or a stale write is for the agent to mend, and must not fail the task."""

    def told(call: A) -> str:
        try:
            return use(call)
        except (NotFound, writings.Stale) as mistake:
            raise BadInput(str(mistake)) from None

    return told
