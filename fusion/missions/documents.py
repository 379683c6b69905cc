"""Missions as JSON, the same for the API, `--json` and tools."""

from typing import cast

from fusion.missions import findings, overview, shapes, trees
from fusion.missions.costs import Spend
from fusion.missions.models import Level, Mission, Purpose, Verdict
from fusion.missions.progress import Part
from fusion.missions.trees import Tree
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill


def listed(tree: Tree) -> shapes.ListedMission:
    return fill(
        shapes.ListedMission,
        tree.mission,
        status=tree.status,
        next=overview.whats_next(tree),
        features=tree.features,
        featuresComplete=tree.features_complete,
        spending=_spending(tree.spend),
        createdAt=timestamp(tree.mission.created_at),
    )


def mission(row: Mission) -> shapes.Mission:
    tree = trees.of(row)
    milestones: list[shapes.Milestone] = [
        {**_feature(each), "slices": [_slice(child) for child in each.children]} for each in tree.milestones
    ]
    return {**listed(tree), "description": row.description, "obstacles": obstacles(tree), "milestones": milestones}


def part(row: Mission, part_id: int) -> shapes.MissionPart:
    found = trees.of(row).part(part_id)
    return {
        **_feature(found),
        "missionId": row.id,
        "parentId": found.parent_id,
        "children": [child.id for child in found.children],
        "findings": findings.of(found),
    }


def obstacles(tree: Tree) -> list[shapes.Obstacle]:
    own: list[shapes.Obstacle] = [
        {
            "partId": each.part.id if each.part else None,
            "taskId": None,
            "reason": each.reason,
            "actions": [*each.remedies],
        }
        for each in tree.obstacles
    ]
    return own + [
        {"partId": part.id, "taskId": card.id, "reason": card.standing.reason, "actions": []}
        for part, card in overview.cards(tree).waiting
    ]


def _slice(part: Part) -> shapes.Slice:
    return {**_feature(part), "features": [_feature(child) for child in part.children]}


def _feature(part: Part) -> shapes.Feature:
    return {
        "id": part.id,
        "level": cast(Level, part.level),
        "title": part.title,
        "description": part.description,
        "acceptanceCriteria": part.criteria,
        "state": part.state,
        "reason": part.reason,
        "assertions": [
            {"text": text, "verdict": cast(Verdict | None, verdict), "validation": part.judges.get(text)}
            for text, verdict in part.verdicts.items()
        ],
        "tasks": [{"id": work.task_id, "purpose": cast(Purpose, work.purpose)} for work in part.works],
        "spending": _spending(part.spend),
    }


def _spending(spend: Spend) -> shapes.Spending:
    return {"cost": spend.cost, "tokens": spend.tokens, "unpricedCalls": spend.unpriced_calls}
