"""Times the usage page with 10,000 landed tasks and 200,000 calls: `python -m tests.bench.usage`."""

import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from peewee import chunked

from fusion import wiring
from fusion.harness import spending
from fusion.harness.transcript import ModelCall
from fusion.store.database import open_database, transaction
from fusion.tasks import configuration
from fusion.tasks.models import Task
from fusion.usage.landings import LandedTask
from tests.support import TOKEN, environment
from tests.support.repo import Repo

TASKS, DAYS = 10_000, 365
ROLES = ["planner"] * 3 + ["plan reviewer"] + ["executor"] * 14 + ["reviewer"] * 2
MODELS = {"anthropic:claude-sonnet-5-6": 0.03, "openai:gpt-6.2-sol": 0.02, "google:gemini-3.8-flash": 0.004}


def seed(project, tasks, days):
    """Each role's calls reach the totals as one sum, which leaves the same rows and is quicker."""
    chance, now = random.Random(1), time.time()
    with transaction():
        for numbers in chunked(range(1, tasks + 1), 50):
            rows, calls, landed = [], [], []
            for number in numbers:
                at, model = now - chance.random() * (days - 1) * 86_400, chance.choice(list(MODELS))
                cost, name = MODELS[model] * chance.uniform(0.3, 3), f"FN-{number}"
                place = {"workflow": "", "cursor": "done", "column": "done"}
                rows.append(
                    {"id": name, "number": number, "project": project, "description": f"Task {number}", **place}
                )
                tokens = {"input_tokens": 20_000, "output_tokens": 500, "cache_read_tokens": chance.randint(0, 20_000)}
                call = {"at": at, "project_id": project.id, "subject": name, "model": model, "cost": cost, **tokens}
                calls += [{**call, "role": role, "cache_write_tokens": 0} for role in ROLES]
                for role in set(ROLES):
                    spending._tally(ModelCall(**call, role=role), ROLES.count(role))
                went = {"first_pass": chance.random() < 0.7, "seconds": chance.uniform(60, 2000), "dollars": 20 * cost}
                landed.append({"task_id": name, "project_id": project.id, "at": at, "model": model, **went})
            Task.insert_many(rows).execute()
            ModelCall.insert_many(calls).execute()
            LandedTask.insert_many([{**each, "calls": len(ROLES), "unpriced_calls": 0} for each in landed]).execute()


def main(folder):
    os.environ.update(environment(folder))
    open_database()
    seed(configuration.add_project(str(Repo(folder / "repo").path)), TASKS, DAYS)
    client = wiring.create_app().test_client()
    for days in (7, 30, 90, 365):
        walls, processors = [], []
        for _ in range(21):
            wall, processor = time.perf_counter(), time.process_time()
            assert client.get(f"/usage?days={days}", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
            walls.append(time.perf_counter() - wall)
            processors.append(time.process_time() - processor)
        wall, processor = (1000 * statistics.median(each) for each in (walls, processors))
        print(f"{days} days: {wall:.0f} ms, of which {processor:.0f} ms on the processor")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
