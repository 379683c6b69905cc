"""Who reports to whom in a package, and the order in which its agents can be made."""

from collections import defaultdict
from collections.abc import Sequence

from fusion.agents.models import Agent
from fusion.agents.roster import slug_of
from fusion.companies.package import Document, Kind, Package
from fusion.errors import BadInput
from fusion.text import listed, one_line


class Directory:
    """The package's agents and then the project's, by path, slug, name and title, in that order."""

    def __init__(self, package: Package, existing: Sequence[Agent]) -> None:
        self._root = package.root
        self._by_path = {place: each for each in package.of(Kind.AGENT) for place in (each.path, each.folder)}
        self._ways: list[defaultdict[str, list[Document | Agent]]] = [defaultdict(list) for _ in range(7)]
        for own in package.of(Kind.AGENT):
            for way, words in zip(self._ways, (own.slug, own.called, own.name, own.text("title")), strict=False):
                way[words.casefold()].append(own)
        for known in existing:
            for way, words in zip(self._ways[4:], (known.slug, known.name, known.title), strict=True):
                way[words.casefold()].append(known)
        self._leads: dict[Document, tuple[Document, str]] = {}
        for team in package.of(Kind.TEAM):
            for member in filter(None, (self._by_path.get(team.place_of(each)) for each in team.texts("includes"))):
                self._leads.setdefault(member, (team, team.text("manager")))

    def find(self, source: Document, reference: str) -> Document | Agent | None:
        if found := self._by_path.get(source.place_of(reference)) or self._by_path.get(self._root + reference):
            return found
        words = last_name(reference).casefold()
        matches = next((way[words] for way in self._ways if words in way), None) or self._ways[0].get(slug_of(words))
        if matches and matches[1:]:
            slugs = listed([each.slug for each in matches])
            raise BadInput(f"“{one_line(reference, 60)}” could be {slugs}. Write the slug.")
        return matches[0] if matches else None

    def manager_of(self, agent: Document) -> tuple[str, Document | Agent | None]:
        """As it is written, and who that is. An agent that says nothing of it reports to its team's manager."""
        is_led = agent.get("reportsto") is None and agent in self._leads
        source, reference = self._leads[agent] if is_led else (agent, agent.text("reportsto"))
        found = self.find(source, reference) if reference else None
        return ("", None) if is_led and found is agent else (reference, found)

    def top_down(self, agents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        """Each manager before its reports, and then those that are in or under a circle."""
        reports: defaultdict[Document | None, list[Document]] = defaultdict(list)
        for each in agents:
            try:
                _, manager = self.manager_of(each)
            except BadInput:  # It is said when the agent is made.
                manager = None
            reports[manager if isinstance(manager, Document) else None].append(each)
        ordered = reports.pop(None, [])
        for each in ordered:
            ordered += reports.pop(each, [])
        return ordered, [each for left in reports.values() for each in left]


def last_name(reference: str) -> str:
    """Of `../cto/AGENTS.md`, cto. Anything that is no such path stays as it is."""
    parts = reference.split("/")
    return parts[-2] if parts[1:] and parts[-1].lower().endswith(".md") else reference
