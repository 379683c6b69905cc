"""A run as a file. Every door offers these four formats, and in each of them text stays text."""

import json
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from fusion.errors import NotFound
from fusion.research import aside, documents, heavy, runs
from fusion.research.documents import Finding, Research
from fusion.research.models import ExportFormat, ResearchExport, ResearchRun
from fusion.resources import TEMPLATES
from fusion.text import one_line

PDF_SECONDS = 60

_FOLDER = TEMPLATES / "research" / "exports"
_KINDS = {
    ExportFormat.MARKDOWN: ("md", "text/markdown"),
    ExportFormat.JSON: ("json", "application/json"),
    ExportFormat.HTML: ("html", "text/html"),
    ExportFormat.PDF: ("pdf", "application/pdf"),
}
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#$]|^[-+=]|(?<=\d)[.)](?=\s|$)", re.MULTILINE)


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    data: bytes


def render(run: ResearchRun, kind: ExportFormat) -> File:
    (extension, media_type), whole = _KINDS[kind], documents.run(run)
    if kind == ExportFormat.JSON:
        data = json.dumps(whole, ensure_ascii=False, indent=2).encode()
    elif kind == ExportFormat.PDF:
        data = _pdf(whole)
    else:
        data = _fill(f"report.{extension}", run=whole).encode()
    return File(f"{run.subject}.{extension}", media_type, data)


def finding_in_markdown(run: ResearchRun, finding: Finding) -> str:
    """With only the sources that it cites."""
    whole, cited = documents.run(run), {each["sourceId"] for each in finding["citations"]}
    return _fill("finding.md", run=whole, finding=finding, sources=[s for s in whole["sources"] if s["id"] in cited])


def save(run_id: int, kind: ExportFormat) -> ResearchExport:
    data = render(runs.find(run_id), kind).data
    with runs.changing(run_id) as run:
        runs.note(run, "exported", f"Saved an export in {kind}.")
        content = b64encode(data) if kind == ExportFormat.PDF else data
        return ResearchExport.create(run=run, format=kind, content=content.decode())


def saved(run: ResearchRun, *, after: int, limit: int) -> list[ResearchExport]:
    """Without their contents."""
    facts = ResearchExport.select(*(each for each in ResearchExport._meta.sorted_fields if each.name != "content"))
    return list(
        facts.where(ResearchExport.run == run, ResearchExport.id > after).order_by(ResearchExport.id).limit(limit)
    )


def find(export_id: int) -> ResearchExport:
    if not (found := ResearchExport.with_id(min(export_id, 2**31))) or found.run.deleted:
        raise NotFound(f"There is no export {one_line(str(export_id), 20)}.", "EXPORT_NOT_FOUND")
    return found


def link(url: str) -> str:
    """Empty unless it is a web address. It holds nothing that could end a link."""
    return quote(url, safe="%/:?#@!$&*+,;=") if url.lower().startswith(("http://", "https://")) else ""


def escaped(text: str) -> str:
    """For Markdown. Indentation goes, as it would begin a block of code, in which the escapes would show."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", "\n".join(line.strip() for line in text.splitlines()))


def _pdf(whole: Research) -> bytes:
    """The run goes in as data, so none of its text is ever read as Typst's markup."""
    links = [link(each["url"]) for each in whole["sources"]]
    inputs = {"run": json.dumps(whole), "links": json.dumps(links)}
    return aside.call("Making the PDF", PDF_SECONDS, heavy.typeset, str(_FOLDER / "report.typ"), inputs)


def _fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values).strip() + "\n"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(link=link, md=escaped, line=lambda text: " ".join(text.split()))
    return environment
