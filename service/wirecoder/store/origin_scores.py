"""The scoreboard's running totals by the desk, source and language of each story."""

from collections import defaultdict
from collections.abc import Iterable

from wirecoder.domain.origins import language_tags, normal_name
from wirecoder.domain.tally import Tally
from wirecoder.store.coding import Score
from wirecoder.store.stored_story import StoredStory
from wirecoder.support import clock
from wirecoder.support.database import Session

SCHEMA = """
CREATE TABLE origin_tallies (
    field TEXT, day INTEGER, value TEXT, audit INTEGER, hits INTEGER, wrong INTEGER, missed INTEGER,
    PRIMARY KEY (field, day, value, audit)
) WITHOUT ROWID;
CREATE INDEX empty_origin_tallies ON origin_tallies (day) WHERE hits + wrong + missed = 0
"""

FIELDS = ("desk", "source", "language")

NONE, OTHER = "none", "other"
"""For a story that lacks the field, and for one that is held or killed, whose origin is not to be named."""

Origin = tuple[str, ...]


def origin_of(story: StoredStory) -> Origin:
    """A value for each of `FIELDS`. A language loses its region."""
    if story.state in ("held", "killed"):
        return (OTHER,) * len(FIELDS)
    if story.text is None:
        return (NONE,) * len(FIELDS)
    text = story.text.story
    values = normal_name(text.desk), normal_name(text.source), language_tags(text.language)[0]
    return tuple(value or NONE for value in values)


def record(session: Session, old: Iterable[tuple[Score, Origin]], new: Iterable[tuple[Score, Origin]]) -> None:
    changes: defaultdict[tuple[str, int, str, bool], Tally] = defaultdict(Tally)
    for sign, scores in ((-1, old), (1, new)):
        for score, origin in scores:
            change = Tally(sign * len(score.right), sign * len(score.wrong), sign * len(score.missed))
            for field, value in zip(FIELDS, origin, strict=True):
                changes[field, score.at // clock.DAY, value, score.audit] += change
    if changes:
        session.write(
            """INSERT INTO origin_tallies VALUES {} ON CONFLICT DO UPDATE SET
               hits = hits + excluded.hits, wrong = wrong + excluded.wrong, missed = missed + excluded.missed""",
            ((*place, change.right, change.wrong, change.missed) for place, change in changes.items()),
        )
        session.run("DELETE FROM origin_tallies WHERE hits + wrong + missed = 0")


def most_judged(session: Session, field: str, most: int) -> set[str]:
    """The values with the most codes counted, ever. Of equals, the lesser leads."""
    query = """SELECT value FROM origin_tallies WHERE field = ? AND value != ?
               GROUP BY value ORDER BY sum(hits + wrong + missed) DESC, value LIMIT ?"""
    return {value for (value,) in session.run(query, (field, OTHER, most))}


def tallies(session: Session, field: str, since: int) -> list[tuple[str, bool, Tally]]:
    """Each value, whether for audit stories, and the tally of those first judged on the day of `since` or later."""
    query = """SELECT value, audit, sum(hits), sum(wrong), sum(missed) FROM origin_tallies
               WHERE field = ? AND day >= ? GROUP BY value, audit"""
    rows = session.run(query, (field, since // clock.DAY))
    return [(value, bool(audit), Tally(*counts)) for value, audit, *counts in rows]
