"""Running out of file descriptors is an outage, wherever it happens."""

import resource
from contextlib import closing, contextmanager

import pytest

from wirecoder.brokers.embedded.access import group_lock
from wirecoder.classifier.index import files
from wirecoder.support.backoff import Backoff
from wirecoder.support.database import Database
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import first_of

SCHEMA = "CREATE TABLE notes (text)"


@contextmanager
def none_left():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_a_cache_is_not_taken_for_damaged(tmp_path):
    with closing(Database(tmp_path / "cache", SCHEMA, 1)) as database:
        for name in ("cache", "new"):
            with pytest.raises(Unavailable), none_left():
                Database(tmp_path / name, SCHEMA, 1)
        with pytest.raises(Unavailable), none_left(), database.reading():
            pass
        with database.reading() as session:
            assert session.value("SELECT count(*) FROM notes") == 0


def test_a_saved_model_is_not_taken_for_damaged(tmp_path):
    files.save({}, tmp_path / "model")
    with pytest.raises(Unavailable), none_left():
        files.Saved(tmp_path / "model")


def test_a_connection_that_can_only_read_is_replaced(tmp_path):
    with closing(Database(tmp_path / "cache", SCHEMA, 1)) as database:
        with pytest.raises(Unavailable), database.writing() as session:
            session.run("PRAGMA query_only = ON")
            session.run("INSERT INTO notes VALUES ('first')")
        with database.writing() as session:
            session.run("INSERT INTO notes VALUES ('second')")


def test_the_embedded_broker_waits(tmp_path):
    with pytest.raises(Unavailable), none_left(), group_lock(tmp_path, "group"):
        pass


async def test_a_loop_meets_an_outage_and_other_errors_are_not_disguised(tmp_path):
    async def read():
        (tmp_path / "missing").read_bytes()

    causes = []
    with pytest.raises(Unavailable, match="out of file descriptors"), none_left():
        async with Backoff(0).on_outage(causes.append):
            await read()
        await first_of(read())
    assert len(causes) == 1
    with pytest.raises(FileNotFoundError):
        await first_of(read())
