"""Bringing a package into a project. It starts nothing, and cannot choose its agents' permissions or budgets."""

from collections.abc import Callable, Sequence

from typing_extensions import TypedDict

import fusion.agents.wake_step  # noqa: F401 - registers its kind of step
from fusion.agents import assignments, roster
from fusion.agents.models import Agent, named
from fusion.agents.overview import LISTED_FIELDS
from fusion.agents.schemas import NewAgent
from fusion.companies import package as packages
from fusion.companies import shelf
from fusion.companies.bundles import Files
from fusion.companies.chart import Directory, last_name
from fusion.companies.package import REFERENCES, Document, Kind, Package
from fusion.errors import BadInput, FusionError
from fusion.harness.skills import skill
from fusion.harness.skills.folders import InMemory
from fusion.routines import authoring as routines
from fusion.routines.schemas import NewRoutine
from fusion.store.database import db, transaction
from fusion.store.projects import Project
from fusion.tasks import origins
from fusion.tasks.origins import Cause
from fusion.tasks.schemas import NewTask
from fusion.text import counted, listed, one_line

SOURCE = "company"


class ImportedPart(TypedDict):
    kind: Kind
    slug: str
    name: str
    reason: str


class CompanyReport(TypedDict):
    """In a dry run, `created` is what would be."""

    dryRun: bool
    created: list[ImportedPart]
    skipped: list[ImportedPart]
    failed: list[ImportedPart]
    warnings: list[str]


class _Exists(BadInput):
    pass


def load(project: Project, files: Files, *, dry_run: bool = False, skip_existing: bool = False) -> CompanyReport:
    """A dry run does all of it and takes it back, so that it reports just what an import would."""
    package = packages.read(files)
    with transaction(), db.savepoint() as whole:
        report = _Import(project, package, skip_existing).run()
        if dry_run:
            whole.rollback()
    return {**report, "dryRun": dry_run}


class _Import:
    def __init__(self, project: Project, package: Package, skip_existing: bool) -> None:
        self.project, self.package, self.skip_existing = project, package, skip_existing
        existing = Agent.select(*LISTED_FIELDS).where(Agent.project == project, ~Agent.deleted)
        self.directory, self.shelved = Directory(package, list(existing)), shelf.paths(project.id)
        self.report = CompanyReport(dryRun=False, created=[], skipped=[], failed=[], warnings=_cautions(package))
        self.taken: set[tuple[Kind, str]] = set()
        self.failed: set[Document] = set()

    def run(self) -> CompanyReport:
        ordered, circling = self.directory.top_down(self.package.of(Kind.AGENT))
        for each in circling:
            each.problem = each.problem or "Its line of managers runs in a circle."
        makers: dict[Kind, Callable[[Document], str]] = {
            Kind.SKILL: self._skill,
            Kind.AGENT: self._agent,
            Kind.TASK: self._task,
        }
        for kind in Kind:
            for each in [*ordered, *circling] if kind is Kind.AGENT else self.package.of(kind):
                self._try(each, makers.get(kind, lambda _: ""))
        shelf.keep(self.project.id, REFERENCES, self.package.under(self.package.root + REFERENCES))
        return self.report

    def _try(self, document: Document, make: Callable[[Document], str]) -> None:
        told = ImportedPart(kind=document.kind, slug=document.slug, name=document.name, reason="")
        try:
            with db.savepoint():
                told["reason"] = self._make(document, make)
            self.report["created"].append(told)
        except FusionError as error:
            is_skipped = isinstance(error, _Exists) and self.skip_existing
            self.report["skipped" if is_skipped else "failed"].append({**told, "reason": str(error)})
            if not is_skipped:
                self.failed.add(document)

    def _make(self, document: Document, make: Callable[[Document], str]) -> str:
        kind, place = document.kind, self._place(document)
        if document.problem:
            raise BadInput(document.problem)
        if (kind, place) in self.taken:
            raise BadInput(f"{document.path} has the slug of another {kind} in the package.")
        self.taken.add((kind, place))
        known = named(self.project.id, document.slug) if kind is Kind.AGENT else None
        if known or (kind is not Kind.AGENT and place + kind.file in self.shelved):
            raise _Exists(f"The project has this {kind} already{', deleted' * bool(known and known.deleted)}.")
        note, own = make(document), {kind.file: self.package.files[document.path]}
        if kind is Kind.COMPANY:
            beside = self.package.under(self.package.root)
            own |= {name: data for name, data in beside.items() if name.upper().startswith(("LICENSE", "NOTICE"))}
        shelf.keep(self.project.id, place, own)
        return note

    def _place(self, document: Document) -> str:
        if document.kind is Kind.COMPANY:
            return f"{REFERENCES}{document.slug}/"
        project = document.text("project") if document.kind is Kind.TASK else ""
        return f"projects/{roster.slug_of(project)}/" * bool(project) + f"{document.kind}s/{document.slug}/"

    def _skill(self, document: Document) -> str:
        files = self.package.under(f"{document.folder}/".lstrip("/"))
        shelf.read_skill(document.folder, files)
        others = {name: data for name, data in files.items() if name.lower() != "skill.md"}
        shelf.keep(self.project.id, self._place(document), others)
        return ""

    def _agent(self, document: Document) -> str:
        wanted, manager = self.directory.manager_of(document)
        if manager in self.failed:
            raise BadInput(f"Its manager, {one_line(wanted, 60)}, could not be imported.")
        soul = f"{document.folder}/SOUL.md".lstrip("/")
        skills = {name: self._skill_named(name) for name in map(last_name, document.texts("skills"))}
        given = {
            **{
                key: document.within("metadata", "fusion", key) or document.text(key) or None
                for key in ("role", "icon")
            },
            "name": document.name,
            "slug": document.slug,
            "title": one_line(document.text("title"), 100),
            "manager": manager and manager.slug,
            "instructions": document.body,
            "soul": skill.text_of(InMemory("", self.package.files), soul) if soul in self.package.files else "",
            "skills": [found or name for name, found in skills.items()],
        }
        roster.create(self.project, NewAgent.parse({**given, "paused": True}))
        notes = [f"Nobody is called {one_line(wanted, 60)}, so it reports to you."] * bool(wanted and not manager)
        if missing := [name for name, found in skills.items() if not found]:
            notes.append(f"The package lacks its {counted(len(missing), 'skill')}: {listed(missing)}.")
        return " ".join(notes)

    def _skill_named(self, name: str) -> str:
        """By the name in its own file, which may differ from its folder's."""
        skills = self.package.of(Kind.SKILL)
        return next((each.name for each in skills if name.lower() in (each.called.lower(), each.name.lower())), "")

    def _task(self, document: Document) -> str:
        wanted = document.text("assignee")
        agent = self.directory.find(document, wanted) if wanted else None
        if wanted and (not agent or agent in self.failed):
            raise BadInput(f"Its assignee, {one_line(wanted, 60)}, is not on the board.")
        of_project = [each for each in self.package.of(Kind.PROJECT) if each.slug == document.text("project")]
        about = [f"## Part of {each.name}\n\n{each.body or each.text('description')}" for each in of_project]
        text = "\n\n".join([document.body or document.name, *about])
        if document.text("recurring").lower() == "true" or document.within("schedule", "recurrence"):
            step = {"type": "task", "title": document.name, "description": text}
            step = {"type": "wake", "agent": agent.slug, "message": text} if agent else step
            new = {"name": document.name, "trigger": {"type": "manual"}, "steps": [step], "enabled": False}
            routines.create(self.project, NewRoutine.parse(new))
            return "It is a routine, turned off. Give it a schedule."
        cause = Cause(SOURCE, self._place(document), "an imported company")
        described = NewTask.parse({"title": document.name, "description": text})
        task, _ = origins.file(self.project, described, cause, trusted=False)
        if agent:
            assignments.assign(task.id, agent.slug)
        return f"It is {task.id}, and waits for you to start it."


def _cautions(package: Package) -> list[str]:
    def some(documents: Sequence[Document], what: str) -> list[str]:
        return [f"{what}: {listed([each.slug for each in documents])}."] if documents else []

    every = package.documents
    remote = [each for each in every if any("://" in one for one in each.texts("includes"))]
    sources = {each: each.within("metadata", "sources") or each.get("sources") for each in every}
    pointing = [each for each, found in sources.items() if isinstance(found, list) and any(map(_is_pointer, found))]
    scripted = [each for each in package.of(Kind.SKILL) if package.under(f"{each.folder}/scripts/")]
    return [
        *some([each for each in package.of(Kind.COMPANY) if not each.text("license")], "No licence is named by"),
        *some([*remote, *pointing], "These point to files elsewhere, which Fusion does not fetch"),
        *some(scripted, "These skills hold scripts, which their agents may run"),
    ]


def _is_pointer(source: object) -> bool:
    return isinstance(source, dict) and source.get("usage") == "referenced"
