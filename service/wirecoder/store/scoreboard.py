"""Running totals of the model's right, wrong and missed codes, kept in the store beside the corrections.

A story has one score, which a further correction or an undo replaces, so nothing is ever counted twice.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

import msgspec

from wirecoder.domain.renaming import name_today
from wirecoder.domain.tally import Tally
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import origin_scores
from wirecoder.store.coding import Score
from wirecoder.store.stored_story import StoredStory
from wirecoder.support import clock
from wirecoder.support.database import Session

SCHEMA = f"""
CREATE TABLE scores (story_id TEXT PRIMARY KEY, audit INTEGER, sampled INTEGER, score BLOB, origin BLOB) WITHOUT ROWID;
CREATE INDEX audit_scores ON scores (audit) WHERE audit;
CREATE INDEX scores_with_candidates ON scores (sampled) WHERE sampled NOTNULL;

CREATE TABLE tallies (
    day INTEGER, code TEXT, hits INTEGER, wrong INTEGER, missed INTEGER, PRIMARY KEY (day, code)
) WITHOUT ROWID;
{origin_scores.SCHEMA}
"""

UNNAMED = "other/"
"""Stands for each code of a story that is held or killed. It counts in the totals, and its name gives nothing away."""

_AS_STORED = Vocabulary()

_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.Decoder(Score).decode
_decode_origin = msgspec.msgpack.Decoder(origin_scores.Origin).decode


def record(session: Session, stories: Collection[StoredStory]) -> None:
    every_id = (story_id for story in stories for story_id in story.life.ids)
    rows = session.among("DELETE FROM scores WHERE story_id IN ({}) RETURNING score, origin", every_id)
    old = [(_decode(score), _decode_origin(origin)) for score, origin in rows]
    new = {each.life.id: (score, origin_scores.origin_of(each)) for each in stories if (score := _public_score(each))}
    session.write(
        "INSERT INTO scores VALUES {}",
        (
            (story_id, score.audit, None if score.candidates is None else score.at, _encode(score), _encode(origin))
            for story_id, (score, origin) in new.items()
        ),
    )
    session.write(
        """INSERT INTO tallies VALUES {} ON CONFLICT DO UPDATE SET
           hits = hits + excluded.hits, wrong = wrong + excluded.wrong, missed = missed + excluded.missed""",
        _differences((score for score, _ in old), (score for score, _ in new.values())),
    )
    origin_scores.record(session, old, new.values())


def _public_score(story: StoredStory) -> Score | None:
    score = story.coding.score
    if score is None or story.state not in ("held", "killed"):
        return score
    right, wrong, missed = ([UNNAMED] * len(codes) for codes in (score.right, score.wrong, score.missed))
    return Score(score.at, score.audit, right, wrong, missed)


def _differences(old: Iterable[Score], new: Iterable[Score]) -> list[tuple[object, ...]]:
    changes: defaultdict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0, 0])
    for sign, scores in ((-1, old), (1, new)):
        for score in scores:
            for column, codes in enumerate((score.right, score.wrong, score.missed)):
                for code in codes:
                    changes[score.at // clock.DAY, code][column] += sign
    return [(*place, *change) for place, change in changes.items() if any(change)]


def by_code(session: Session, since: int = 0, vocabulary: Vocabulary = _AS_STORED) -> dict[str, Tally]:
    """Over the stories first judged on the day (UTC) of `since` or later, under the vocabulary's names."""
    rows = session.run(
        "SELECT code, sum(hits), sum(wrong), sum(missed) FROM tallies WHERE day >= ? GROUP BY code",
        (since // clock.DAY,),
    )
    tallies: dict[str, Tally] = {}
    for code, *counts in rows:
        if any(counts):
            name = name_today(code, vocabulary)
            tallies[name] = tallies.get(name, Tally()) + Tally(*counts)
    return tallies


def changes(session: Session, since: int) -> dict[str, Score | None]:
    """The score, if any, of each story that has gained a fact after that position. Codes are as they were stored."""
    if since:
        rows = session.run(
            "SELECT id, score FROM stories LEFT JOIN scores ON story_id = id WHERE changed > ?", (since,)
        )
    else:
        rows = session.run("SELECT story_id, score FROM scores")
    return {story_id: _decode(score) if score else None for story_id, score in rows}


def latest_with_candidates(session: Session, limit: int) -> list[Score]:
    """Audit stories, the last judged first, less any that are held or killed or were judged with no model at hand."""
    query = "SELECT score FROM scores WHERE sampled NOTNULL ORDER BY sampled DESC, story_id DESC LIMIT ?"
    return [_decode(row[0]) for row in session.run(query, (limit,))]


def may_have_changed(session: Session, since: int) -> bool:
    """Whether any story that was ever corrected has gained a fact after that position."""
    query = "SELECT 1 FROM stories WHERE changed > ? AND EXISTS (SELECT 1 FROM corrections WHERE story_id = id) LIMIT 1"
    return bool(session.value(query, since))


def audit_scores(session: Session) -> list[Score]:
    return [_decode(row[0]) for row in session.run("SELECT score FROM scores WHERE audit")]
