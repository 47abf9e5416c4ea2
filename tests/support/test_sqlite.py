"""The shared SQLite plumbing, and the cache that is built on it."""

import ast
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from wirecoder.support import sqlite
from wirecoder.support.database import Database, StaleCache
from wirecoder.support.errors import Unavailable, WirecoderError

SCHEMA = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by_text ON notes (text)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a name with ?, # and %20.sqlite"


@pytest.fixture
def database(path):
    with closing(Database(path, SCHEMA, 3)) as database:
        yield database


def connected(path, synchronous="FULL"):
    return closing(sqlite.connect(path, create=True, synchronous=synchronous, busy_seconds=7))


def count_notes(session):
    return session.value("SELECT count(*) FROM notes")


@pytest.mark.parametrize(("synchronous", "level"), [("NORMAL", 1), ("FULL", 2)])
def test_a_connection_keeps_its_settings_after_the_log_is_truncated(path, synchronous, level):
    with connected(path, synchronous) as connection:
        sqlite.enable_wal(connection)
        assert sqlite.truncate_wal(connection, wait_ms=0)
        names = ("synchronous", "secure_delete", "busy_timeout", "journal_mode")
        assert [sqlite.value(connection, f"PRAGMA {name}") for name in names] == [level, 1, 7000, "wal"]
    assert list(path.parent.iterdir()) == [path]


def test_switching_to_the_log_can_wait_for_another_connections_lock(path):
    with connected(path) as holder, connected(path) as other:
        holder.execute("CREATE TABLE notes (text)")
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(sqlite3.OperationalError) as raised:
            sqlite.enable_wal(other)
        assert sqlite.result_code(raised.value) in sqlite.TRANSIENT
        (release := threading.Timer(0.05, holder.rollback)).start()
        sqlite.enable_wal(other, retry_seconds=60)
        release.join()
        assert sqlite.value(other, "PRAGMA journal_mode") == "wal"


def test_another_programs_file_is_given_no_schema(path):
    with connected(path) as connection:
        connection.execute("CREATE TABLE theirs (text)")
        sqlite.create_schema_if_empty(connection, SCHEMA.split(";"), 3)
        assert sqlite.format_version(connection) == 0
        assert connection.execute("SELECT name FROM sqlite_schema").fetchall() == [("theirs",)]


def test_more_rows_than_fit_one_statement_are_written_and_found_after_reopening(database, path):
    rows = [(n, f"note {n}") for n in range(1234)]
    with database.writing() as session:
        session.write("INSERT INTO notes VALUES {}", rows)
    with closing(Database(path, SCHEMA, 3)) as reopened, reopened.reading() as session:
        assert session.among("SELECT * FROM notes WHERE id IN ({})", range(1, 2000)) == rows[1:]
        assert session.value("SELECT text FROM notes WHERE id = ?", -1) is None


def test_an_error_rolls_a_write_back_and_a_bug_is_not_disguised(database):
    with pytest.raises(sqlite3.IntegrityError), database.writing() as session:
        session.run("INSERT INTO notes VALUES (1, 'first')")
        session.run("INSERT INTO notes VALUES (1, 'again')")
    with pytest.raises(sqlite3.ProgrammingError), database.reading() as session:
        assert count_notes(session) == 0
        session.run("SELECT ?", ())


def test_a_reader_keeps_its_snapshot_and_erased_text_goes_once_it_has_finished(database, path):
    with database.writing() as session:
        session.run("INSERT INTO notes VALUES (1, 'secret')")
    with database.reading() as reader:
        assert count_notes(reader) == 1
        with database.writing() as session:
            session.run("DELETE FROM notes")
        assert (count_notes(reader), database.flush_log()) == (1, False)
    assert database.flush_log()
    assert not any(b"secret" in file.read_bytes() for file in path.parent.iterdir())


def test_a_full_cache_is_an_outage(database):
    with pytest.raises(Unavailable, match="full"), database.writing() as session:
        session.run("PRAGMA max_page_count = 5")
        session.run("INSERT INTO notes VALUES (1, zeroblob(1000000))")


def test_a_cache_of_another_format_is_stale(database, path):
    with pytest.raises(StaleCache, match="has format 3, not 4"):
        Database(path, SCHEMA, 4)


def test_a_damaged_cache_is_stale(path):
    path.write_bytes(b"\xa5" * 8192)
    with pytest.raises(StaleCache, match="not a database"):
        Database(path, SCHEMA, 3)


def test_a_deleted_cache_is_stale_and_is_not_made_again_empty(database, path):
    path.unlink()
    with pytest.raises(StaleCache), database.reading():
        pass
    assert not path.exists()


def test_an_old_library_is_refused_in_one_line(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    sqlite.check_library.cache_clear()
    with pytest.raises(WirecoderError, match=r"^wirecoder needs SQLite 3\.35 or later.* has 3\.34\.1.*$"):
        connected(path)


def test_every_call_passes_its_arguments_as_python_3_15_requires():
    """There, `connect` takes only the file by position, and the others take their first arguments only so."""
    positional_only = {"create_function": 3, "create_aggregate": 3, "set_authorizer": 1, "set_trace_callback": 1}
    positional_only["set_progress_handler"] = 1
    root, wrong = Path(__file__).parents[2], []
    for file in (file for folder in ("service", "benchmarks", "tests") for file in (root / folder).rglob("*.py")):
        if "sqlite" not in (source := file.read_text()):
            continue
        for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
            name, given = ast.unparse(call.func), len(call.args)
            too_many = name in ("sqlite3.connect", "sqlite3.Connection") and given > 1
            if too_many or given < positional_only.get(name.rpartition(".")[2], 0):
                wrong.append(f"{file}:{call.lineno}")
    assert not wrong
