"""A large board, made through the product's own verbs."""

import random
from itertools import accumulate

import fusion.pipeline.nodes  # noqa: F401 - registers the node kinds
from fusion.store.database import db, open_database, transaction
from fusion.tasks import authoring, configuration, steering
from fusion.tasks.schemas import NewTask

TASKS, LIVE = 10_000, 2_000
COMMON_WORD = "the"


def seed(repo):
    open_database()
    project = configuration.add_project(str(repo.path))
    configuration.change_settings(project, {"testCommand": "true"})
    add_tasks(project, TASKS)
    db.close()


def sentences():
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda length: " ".join([COMMON_WORD, *chance.choices(words, cum_weights=weights, k=length)])


def add_tasks(project, count):
    """The live tasks all wait for a paused one. So they stay put, and the engine has to look past them for work."""
    chance, sentence = random.Random(1), sentences()
    with transaction():
        first = steering.pause(authoring.create(project, NewTask(description="What the others wait for")).id)
        for number in range(1, count):
            is_live = number % (TASKS // LIVE) == 0
            new = NewTask(
                title=sentence(6),
                description=sentence(chance.randint(10, 120)),
                priority=chance.choice(["low", "normal", "normal", "high"]),
                column=chance.choice(["triage", "todo", "in-progress", "in-review"]) if is_live else "done",
                dependencies=[first.id] if is_live else [],
            )
            authoring.create(project, new)
