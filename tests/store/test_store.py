import os
import sqlite3
from contextlib import closing

import pytest
from playhouse.schema_diff import diff_models

import fusion.harness.conversations
import fusion.wiring  # noqa: F401 - with the line above, imports every model
from fusion.errors import FusionError
from fusion.store import changes, events, secrets
from fusion.store.database import Row, db, open_database, transaction
from fusion.store.home import home

pytestmark = pytest.mark.usefixtures("database")


def test_the_migrations_build_exactly_what_the_models_declare():
    assert not diff_models(db, Row.__subclasses__())


@pytest.mark.sqlite
def test_a_database_from_a_newer_version_is_refused_untouched():
    db.execute_sql("INSERT INTO schema_migration (name, applied) VALUES ('9999_future', '2099-01-01')")
    db.close()
    before = (home() / "fusion.db").read_bytes()

    with pytest.raises(FusionError, match="newer Fusion"):
        open_database()
    assert (home() / "fusion.db").read_bytes() == before


@pytest.mark.sqlite
def test_a_file_that_is_no_database_gets_a_sentence():
    db.close()
    (home() / "fusion.db").write_text("not a database" * 100)

    with pytest.raises(FusionError, match="Cannot open"):
        open_database()


def test_listeners_hear_of_a_change_only_once_it_has_committed():
    heard = []
    with changes.listening(heard.append):
        with pytest.raises(ZeroDivisionError), transaction():
            events.record("lost", "", 1) or 1 / 0
        with transaction():
            events.record("kept", "", 2)
            assert heard == []

    assert [change.project_id for change in heard] == [2]
    assert [event.kind for event in events.about("")] == ["kept"]


@pytest.mark.sqlite
def test_a_secret_is_encrypted_with_a_key_that_only_the_user_can_read():
    secrets.save("name", "hunter2-hunter2")

    assert secrets.reveal("name") == "hunter2-hunter2"
    with closing(sqlite3.connect(home() / "fusion.db")) as raw:
        assert "hunter2" not in "".join(raw.iterdump())
    assert (home() / "secret.key").stat().st_mode & 0o777 == 0o600
    (home() / "secret.key").unlink()
    assert secrets.reveal("name") is None


@pytest.mark.sqlite
def test_the_token_is_made_once_and_kept_private():
    del os.environ["FUSION_TOKEN"]

    assert secrets.access_token() == secrets.access_token() and len(secrets.access_token()) > 40
    assert (home() / "token").stat().st_mode & 0o777 == 0o600
