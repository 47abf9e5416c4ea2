"""Finds the stories of a code, and the model's errors with it, without reading any others.

Codes are as they were stored, whatever the vocabulary has made of them since. Held and killed stories have no rows.
"""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from wirecoder.store.stored_story import StoredStory
from wirecoder.support.database import Session

SCHEMA = """
CREATE TABLE codings (code TEXT, dated INTEGER, story_id TEXT, PRIMARY KEY (code, dated, story_id)) WITHOUT ROWID;
CREATE INDEX codings_by_story ON codings (story_id);
CREATE TABLE volumes (code TEXT PRIMARY KEY, stories INTEGER) WITHOUT ROWID;

CREATE TABLE errors (code TEXT, at INTEGER, story_id TEXT, kind TEXT, PRIMARY KEY (code, at, story_id)) WITHOUT ROWID;
CREATE INDEX errors_by_story ON errors (story_id)
"""

_AMONG = "code IN (SELECT value FROM json_each(?))"

Place = tuple[int, str]
"""A story's date and id, by which a code's stories are ordered."""


class Error(NamedTuple):
    """The model gave a `wrong` code, or `missed` one. `at` is when the story was first judged."""

    story_id: str
    kind: Literal["wrong", "missed"]
    at: int


def record(session: Session, stories: Collection[StoredStory]) -> None:
    """Call it once the table of stories has these."""
    every_id = [story_id for story in stories for story_id in story.life.ids]
    old = session.among("DELETE FROM codings WHERE story_id IN ({}) RETURNING code", every_id)
    dates = dict(session.among("SELECT id, dated FROM stories WHERE id IN ({}) AND text_key NOTNULL", every_id))
    shown = [story for story in stories if story.life.id in dates]
    new = [(code, dates[story.life.id], story.life.id) for story in shown for code in set(story.coding.codes or ())]
    session.write("INSERT INTO codings VALUES {}", new)

    change = Counter(code for code, _, _ in new)
    change.subtract(code for (code,) in old)
    session.write(
        "INSERT INTO volumes VALUES {} ON CONFLICT DO UPDATE SET stories = stories + excluded.stories", change.items()
    )

    session.among("DELETE FROM errors WHERE story_id IN ({})", every_id)
    session.write(
        "INSERT INTO errors VALUES {}",
        (
            (code, score.at, story.life.id, kind)
            for story in shown
            if (score := story.coding.score)
            for kind, codes in (("wrong", score.wrong), ("missed", score.missed))
            for code in codes
        ),
    )


def volumes(session: Session) -> Mapping[str, int]:
    """How many stories have each code in use."""
    return dict(session.run("SELECT code, stories FROM volumes WHERE stories"))


def volume(session: Session, codes: Collection[str], start: int = -(2**63), end: int = 2**63 - 1) -> int:
    """How many stories have any of these codes, and are dated from `start` and before `end`."""
    counted = "DISTINCT story_id" if len(codes) > 1 else "*"
    query = f"SELECT count({counted}) FROM codings WHERE {_AMONG} AND dated >= ? AND dated < ?"
    return int(session.value(query, _listed(codes), start, end))


def newest(session: Session, codes: Collection[str], limit: int, before: Place | None = None) -> dict[str, int]:
    """The ids and dates of the stories that have any of these codes, newest first."""
    query = """SELECT story_id, dated FROM codings WHERE code = ? AND (dated, story_id) < (?, ?)
               ORDER BY dated DESC, story_id DESC LIMIT ?"""
    rows = {row for code in codes for row in session.run(query, (code, *(before or (2**63 - 1, "")), limit))}
    return dict(sorted(rows, key=lambda row: (row[1], row[0]), reverse=True)[:limit])


def errors(session: Session, codes: Collection[str], limit: int) -> list[Error]:
    """The latest with any of these codes, newest first."""
    query = "SELECT story_id, kind, at FROM errors WHERE code = ? ORDER BY at DESC, story_id DESC LIMIT ?"
    rows = {Error(*row) for code in codes for row in session.run(query, (code, limit))}
    return sorted(rows, key=lambda error: (error.at, error.story_id), reverse=True)[:limit]


def _listed(codes: Collection[str]) -> str:
    return json.dumps(list(codes))
