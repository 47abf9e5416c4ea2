"""What can be asked of the store, all as of one training offset."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import starmap
from typing import Any, cast

import msgspec
from msgspec import Struct

from wirecoder.domain.messages import CodedStory
from wirecoder.domain.training_story import Pin, TrainingStory
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.store import facts
from wirecoder.store.facts import Fact, Filed, Imported, Order, StoryFact, Text
from wirecoder.store.standing import Standing, fold
from wirecoder.support.database import Session, StaleCache
from wirecoder.support.errors import WirecoderError

IMPORT_SILENCE = 30_000
"""An import that has written nothing for so many milliseconds has died, and is not waited for."""


class Coding(Struct, array_like=True, gc=False):
    """A lesson without its text, which stays in its fact."""

    codes: list[str]
    pins: tuple[Pin, ...]
    earlier_ids: tuple[str, ...]
    corrected: Order | None


_decode_coding = msgspec.msgpack.Decoder(Coding).decode

_LESSONS = "SELECT id, state, coding, value FROM stories LEFT JOIN facts ON key = text_key"


class Snapshot:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.position, self._last_import = cast(tuple[int, int], session.run("SELECT * FROM place").fetchone())

    def lessons(self) -> Iterator[TrainingStory]:
        """All there is to learn. A held story comes as its pins alone."""
        return filter(None, starmap(_lesson, self.session.run(f"{_LESSONS} WHERE state IN ('coded', 'held')")))

    def coded_stories(self) -> Iterator[CodedStory]:
        """The stories that may be shown, with their codes as they now stand."""
        rows = self.session.run(f"{_LESSONS} WHERE text_key IS NOT NULL")
        for lesson in filter(None, starmap(_lesson, rows)):
            lesson.replaces = lesson.earlier_ids[-1] if lesson.earlier_ids else None
            yield CodedStory(**{field: getattr(lesson, field) for field in CodedStory.__struct_fields__})

    def changes(self, since: int) -> Iterator[tuple[str, TrainingStory | None]]:
        """Each story that has changed after that position, with what there is to learn from it now."""
        for row in self.session.run(f"{_LESSONS} WHERE changed > ?", (since,)):
            yield row[0], _lesson(*row)

    def codes_and_dates(self) -> Iterator[tuple[str, list[str], int]]:
        """The id, codes and date of each story that may be shown."""
        for story_id, coding, dated in self.session.run("SELECT id, coding, dated FROM stories WHERE text_key NOTNULL"):
            yield story_id, _decode_coding(coding).codes, dated

    def changed_ids(self, since: int) -> list[str]:
        return self._column("SELECT id FROM stories WHERE changed > ?", since)

    def has_lessons(self) -> bool:
        return bool(self.session.value("SELECT 1 FROM stories WHERE text_key IS NOT NULL LIMIT 1"))

    def standings(self, ids: Iterable[str]) -> list[Standing]:
        """One for each line of versions that these ids are in. An unknown id has a standing with no facts."""
        return standings_of(self.session, ids)

    def states(self, ids: Iterable[str]) -> dict[str, str]:
        """The state of those ids that the store has heard of."""
        return dict(self.session.among("SELECT id, state FROM stories WHERE id IN ({})", ids))

    def killed(self, ids: Iterable[str]) -> set[str]:
        """Those ids whose story has been killed, under that id or another."""
        doubtful = [story_id for story_id, state in self.states(ids).items() if state in ("killed", "replaced")]
        return {each for standing in self.standings(doubtful) if standing.state == "killed" for each in standing.ids}

    def judged(self, ids: Collection[str]) -> set[str]:
        """Those ids that have a correction in force, or are the newest of a line that has been scored."""
        rows = self.session.among("SELECT story_id FROM corrections WHERE NOT undone AND story_id IN ({})", ids)
        rows += self.session.among("SELECT story_id FROM scores WHERE story_id IN ({})", ids)
        return {story_id for (story_id,) in rows}

    def values(self, keys: Iterable[str]) -> dict[str, bytes]:
        return dict(self.session.among("SELECT key, value FROM facts WHERE key IN ({})", keys))

    def due(self, now: int) -> list[str]:
        return self._column("SELECT id FROM stories WHERE due <= ?", now)

    def waiting(self, changed_since: int = 0) -> list[str]:
        """Stories that a correction is waiting for."""
        return self._column("SELECT id FROM stories WHERE due IS NOT NULL AND waiting AND +changed > ?", changed_since)

    def dated_before(self, time: int, limit: int) -> list[str]:
        """Stories with text, by when they were published or, failing that, stored."""
        return self._column("SELECT id FROM stories WHERE dated < ? LIMIT ?", time, limit)

    def history(
        self,
        *,
        name: str | None = None,
        story_id: str | None = None,
        editor: str | None = None,
        since: int = 0,
        limit: int = -1,
    ) -> list[tuple[Filed, bool]]:
        """Corrections, waiting ones too, newest first, each with whether it has been undone."""
        rows = self.session.run(
            """SELECT value, undone FROM corrections JOIN facts USING (key)
               WHERE at >= :since AND (:name IS NULL OR name = :name)
               AND (:story IS NULL OR corrections.story_id = :story)
               AND (:editor IS NULL OR editor = :editor) ORDER BY at DESC, offset DESC LIMIT :limit""",
            {"name": name, "since": since, "story": story_id, "editor": editor, "limit": limit},
        )
        return [(cast(Filed, _stored(value)), bool(undone)) for value, undone in rows]

    def count_corrections(self) -> int:
        """Those that have met their story."""
        return int(self.session.value("SELECT count(*) FROM corrections")) - self.count_waiting()

    def count_waiting(self) -> int:
        return int(self.session.value("SELECT total(waiting) FROM stories WHERE due IS NOT NULL"))

    def is_importing(self, now: int) -> bool:
        """Whether an import has begun, has not ended, and is still writing."""
        return self._fact("importing") == facts.Importing(ended=False) and now - self._last_import < IMPORT_SILENCE

    def import_version(self) -> int:
        """The position just after an import last began or ended, or 0."""
        return self._version_of("importing")

    def vocabulary_version(self) -> int:
        """The position just after the vocabulary last changed, or 0."""
        return self._version_of("vocabulary")

    def vocabulary(self) -> Vocabulary:
        fact = self._fact("vocabulary")
        if not isinstance(fact, facts.Vocabularies):
            return Vocabulary(())
        return Vocabulary(msgspec.msgpack.decode(zlib.decompress(fact.concepts), type=list[Concept]))

    def _version_of(self, key: str) -> int:
        return int(self.session.value("SELECT offset + 1 FROM facts WHERE key = ?", key) or 0)

    def _fact(self, key: str) -> Fact | None:
        value = self.session.value("SELECT value FROM facts WHERE key = ?", key)
        return _stored(value) if value else None

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.session.run(query, parameters)]


def vocabulary_fact(vocabulary: Vocabulary) -> facts.Vocabularies:
    return facts.Vocabularies(zlib.compress(msgspec.msgpack.encode(vocabulary.concepts)))


def standings_of(session: Session, ids: Iterable[str]) -> list[Standing]:
    lines = _lines(session, set(ids))
    known = defaultdict(list)
    every_id = (story_id for line in lines for story_id in line)
    for story_id, value in session.among("SELECT story_id, value FROM facts WHERE story_id IN ({})", every_id):
        known[story_id].append(cast(StoryFact, _stored(value)))
    return [fold(line, [fact for story_id in line for fact in known[story_id]]) for line in lines]


def _lines(session: Session, ids: set[str]) -> list[Collection[str]]:
    """Group ids with all those that `replaces` joins them to, in either direction."""
    linked = {
        row[0]
        for column in ("story_id", "replaces")
        for row in session.among(f"SELECT {column} FROM records WHERE +replaces NOTNULL AND {column} IN ({{}})", ids)
    }
    lines: list[Collection[str]] = [(story_id,) for story_id in sorted(ids - linked)]
    while linked:
        rows = session.run(
            """WITH RECURSIVE line (id) AS (
                   VALUES (?)
                   UNION SELECT replaces FROM line CROSS JOIN records ON story_id = id WHERE +replaces NOTNULL
                   UNION SELECT story_id FROM line CROSS JOIN records ON replaces = id
               ) SELECT id FROM line""",
            (linked.pop(),),
        )
        line = {row[0] for row in rows}
        linked -= line
        lines.append(line)
    return lines


def _lesson(story_id: str, state: str, coding: bytes | None, text: bytes | None) -> TrainingStory | None:
    if coding is None or state not in ("coded", "held"):
        return None
    said = _decode_coding(coding)
    if text is None:
        return TrainingStory(id=story_id, codes=[], pins=said.pins, earlier_ids=said.earlier_ids) if said.pins else None
    story = cast(Imported | Text, _stored(text)).story
    return TrainingStory(
        id=story_id,
        version=story.version,
        headline=story.headline,
        body=story.body,
        published=story.published,
        language=story.language,
        codes=said.codes,
        pins=said.pins,
        earlier_ids=said.earlier_ids,
        corrected=said.corrected,
    )


def _stored(value: bytes) -> Fact:
    try:
        return facts.decode(value)
    except WirecoderError as error:
        raise StaleCache(f"the store is damaged: {error}") from error
