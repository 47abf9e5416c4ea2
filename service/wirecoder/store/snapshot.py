"""What can be asked of the cache, all as of one training offset."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

import msgspec
from msgspec import Struct

from wirecoder.domain.links import Link, Links
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.renaming import codes_today
from wirecoder.domain.rules.rule import Rules
from wirecoder.domain.training_story import Pin, TrainingStory
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.store import borrowing, edit_log, facts, rule_history
from wirecoder.store.anchors import Anchor
from wirecoder.store.facts import CorrectionFact, Fact, Imported, Order, Received, StoryFact
from wirecoder.store.links import links_from
from wirecoder.store.stored_story import StoredStory, stored_story
from wirecoder.support.database import Session, StaleCache
from wirecoder.support.errors import WirecoderError
from wirecoder.support.iterables import batched

IMPORT_SILENCE = 30_000
"""An import that has written nothing for so many milliseconds has died, and is not waited for."""

_STORIES_AT_ONCE = 500


class Labels(Struct, array_like=True, gc=False):
    """A training story without its text, which stays in its fact."""

    codes: list[str]
    pins: tuple[Pin, ...]
    earlier_ids: tuple[str, ...]
    corrected: Order | None

    @classmethod
    def of(cls, story: StoredStory) -> "Labels":
        return cls(story.coding.codes or [], story.coding.pins, tuple(story.life.ids[:-1]), story.settling_correction)


class Timestamps(NamedTuple):
    """Those of the newest records that the cache has read, or 0."""

    last_record: int
    last_import: int
    last_erasure: int


_decode_labels = msgspec.msgpack.Decoder(Labels).decode

_TRAINING_STORIES = "SELECT id, labels, value FROM stories LEFT JOIN facts ON key = text_key"


class Snapshot:
    def __init__(self, session: Session) -> None:
        self.session = session
        position, *timestamps = session.run("SELECT * FROM progress").fetchone()
        self.position: int = position
        self.timestamps = Timestamps(*timestamps)

    def anchors(self) -> list[Anchor]:
        return [Anchor(*row) for row in self.session.run("SELECT * FROM anchors")]

    def stamp(self) -> facts.FormatStamp | None:
        """The earliest stamp's id, with the latest format of any."""
        values = self._column("SELECT value FROM facts WHERE key GLOB 'stamp/*' ORDER BY offset")
        stamps = [cast(facts.FormatStamp, _decode(value)) for value in values]
        return facts.FormatStamp(stamps[0].store_id, max(stamp.format for stamp in stamps)) if stamps else None

    def training_stories(self) -> Iterator[TrainingStory]:
        """All there is to learn. A held story comes as its pins alone."""
        rows = self.session.run(f"{_TRAINING_STORIES} WHERE labels NOTNULL")
        return (_read_training_story(*row) for row in rows)

    def training_changes(self, since: int) -> Iterator[tuple[str, TrainingStory | None]]:
        """Each id whose training story has changed after that position, with None if it now has none."""
        query = f"{_TRAINING_STORIES} WHERE changed > :since AND training_changed > :since"
        for story_id, labels, text in self.session.run(query, {"since": since}):
            yield story_id, _read_training_story(story_id, labels, text) if labels else None

    def training_changed_ids(self, since: int) -> list[str]:
        """The ids of `training_changes`."""
        return self._column("SELECT id FROM stories WHERE changed > ? AND training_changed > ?", since, since)

    def has_training_stories(self) -> bool:
        return bool(self.session.value("SELECT 1 FROM stories WHERE text_key NOTNULL LIMIT 1"))

    def coded_stories(self, now: int, vocabulary: Vocabulary | None = None) -> Iterator[CodedStory]:
        """The stories that may be shown, with their codes as they now stand.

        That includes those whose embargo has ended with no service running to release them. They come in order of
        id, since the order of the rows depends on how the topic was paged when it was read. With a
        `vocabulary`, merged and renamed codes have their new names.
        """
        for row in self.session.run(f"{_TRAINING_STORIES} WHERE text_key NOTNULL ORDER BY id"):
            yield _coded_story(_read_training_story(*row), vocabulary)
        yield from self.released(now, vocabulary)

    def coded_among(self, ids: Iterable[str]) -> list[CodedStory]:
        """Those of `coded_stories` that have these ids, less the `released`."""
        rows = self.session.among(f"{_TRAINING_STORIES} WHERE +text_key NOTNULL AND id IN ({{}})", ids)
        return [_coded_story(_read_training_story(*row), None) for row in rows]

    def released(self, now: int, vocabulary: Vocabulary | None = None) -> Iterator[CodedStory]:
        """The coded stories whose embargo has ended, and that no service has yet put in the index."""
        for some in batched(
            self._column("SELECT id FROM stories WHERE due <= ? AND state = 'held' ORDER BY +id", now), _STORIES_AT_ONCE
        ):
            for story in self.stories(some):
                if story.life.is_public(now) and story.coding.codes is not None and (text := story.text):
                    yield _coded_story(_training_story(story.life.id, Labels.of(story), text), vocabulary)

    def codes_and_dates(self) -> Iterator[tuple[str, list[str], int]]:
        """The id, codes and date of each story in the index."""
        for story_id, labels, dated in self.session.run("SELECT id, labels, dated FROM stories WHERE text_key NOTNULL"):
            yield story_id, _decode_labels(labels).codes, dated

    def codes_in_use(self) -> set[str]:
        """Those of the stories in the index."""
        rows = self.session.run("SELECT labels FROM stories WHERE text_key NOTNULL")
        return {code for (labels,) in rows for code in _decode_labels(labels).codes}

    def stories(self, ids: Collection[str]) -> list[StoredStory]:
        """The stories that have these ids, each once. An unknown id has a story with no facts."""
        return self.stories_of(list(Links(self.links(ids)).groups(ids)))

    def stories_of(self, groups: Sequence[Collection[str]]) -> list[StoredStory]:
        """One for each group, which must hold all the ids of a story."""
        known = defaultdict(list)
        every_id = (story_id for group in groups for story_id in group)
        for story_id, value in self.session.among("SELECT story_id, value FROM facts WHERE story_id IN ({})", every_id):
            known[story_id].append(cast(StoryFact, _decode(value)))
        for story_id, undo in borrowing.undos(self.session, chain.from_iterable(known.values())):
            known[story_id].append(undo)
        return [stored_story(group, [fact for story_id in group for fact in known[story_id]]) for group in groups]

    def links(self, ids: Iterable[str]) -> set[Link]:
        return links_from(self.session, "records", ids)

    def states(self, ids: Iterable[str]) -> dict[str, str]:
        """The state of those ids that the store has heard of. Every id of a killed story is `killed`."""
        return dict(self.session.among("SELECT id, state FROM stories WHERE id IN ({})", ids))

    def killed(self, ids: Iterable[str]) -> set[str]:
        return {story_id for story_id, state in self.states(ids).items() if state == "killed"}

    def killed_since(self, position: int) -> list[str]:
        return self._column("SELECT id FROM stories WHERE state = 'killed' AND changed > ?", position)

    def held_with_pins(self) -> list[str]:
        return self._column("SELECT id FROM stories WHERE state = 'held' AND labels NOTNULL")

    def judged(self, ids: Collection[str]) -> set[str]:
        """Those ids that have an editor's correction in force, or are the current id of a story with a score."""
        query = "SELECT story_id FROM corrections WHERE by_editor AND NOT undone AND story_id IN ({})"
        rows = self.session.among(query, ids)
        rows += self.session.among("SELECT story_id FROM scores WHERE story_id IN ({})", ids)
        return {story_id for (story_id,) in rows}

    def values(self, keys: Iterable[str]) -> dict[str, bytes]:
        return dict(self.session.among("SELECT key, value FROM facts WHERE key IN ({})", keys))

    def record_timestamps(self, keys: Iterable[str]) -> dict[str, int]:
        return dict(self.session.among("SELECT key, timestamp FROM records WHERE key IN ({})", keys))

    def changed_ids(self, since: int) -> list[str]:
        """The ids of the stories that have gained any fact after that position."""
        return self._column("SELECT id FROM stories WHERE changed > ?", since)

    def due(self, now: int) -> list[str]:
        return self._column("SELECT id FROM stories WHERE due <= ?", now)

    def waiting(self, changed_since: int = 0) -> list[str]:
        """Stories that a correction is waiting for."""
        return self._column("SELECT id FROM stories WHERE due NOTNULL AND waiting AND +changed > ?", changed_since)

    def dated_before(self, time: int, limit: int) -> list[str]:
        """Stories with text, by when they were published or, failing that, stored."""
        return self._column("SELECT id FROM stories WHERE aged_from < ? LIMIT ?", time, limit)

    def corrections(
        self,
        *,
        name: str | None = None,
        story_id: str | None = None,
        editor: str | None = None,
        since: int = 0,
        limit: int = -1,
    ) -> list[tuple[CorrectionFact, bool]]:
        """Waiting ones too, newest first, each with whether it has been undone."""
        rows = self.session.run(
            """SELECT value, undone FROM corrections JOIN facts USING (key)
               WHERE at >= :since AND (:name IS NULL OR name = :name)
               AND (:story IS NULL OR corrections.story_id = :story)
               AND (:editor IS NULL OR editor = :editor) ORDER BY at DESC, offset DESC LIMIT :limit""",
            {"name": name, "since": since, "story": story_id, "editor": editor, "limit": limit},
        )
        return [(cast(CorrectionFact, _decode(value)), bool(undone)) for value, undone in rows]

    def count_corrections(self) -> int:
        """Those that are not waiting for their story."""
        return int(self.session.value("SELECT count(*) FROM corrections")) - self.count_waiting()

    def count_waiting(self) -> int:
        return int(self.session.value("SELECT total(waiting) FROM stories WHERE due NOTNULL"))

    def is_importing(self, now: int) -> bool:
        """Whether an import has begun, has not ended, and is still writing."""
        is_writing = now - self.timestamps.last_import < IMPORT_SILENCE
        return is_writing and self._fact("importing") == facts.Importing(ended=False)

    def import_version(self) -> int:
        """The position just after an import last began or ended, or 0."""
        return self._version_of("importing")

    def vocabulary_version(self) -> int:
        """The position just after the vocabulary last changed, or 0."""
        return max(self._version_of("vocabulary"), edit_log.version(self.session))

    def vocabulary(self) -> Vocabulary:
        fact = self._fact("vocabulary")
        if isinstance(fact, facts.VocabularyLoaded):
            return edit_log.laid_over(self.session, vocabulary_in(fact), fact.turns)
        return edit_log.laid_over(self.session, Vocabulary(()), 0)

    def rules(self) -> Rules:
        """Those in force. They are parsed at each call: the serving model keeps them."""
        return rule_history.in_force(self.session)

    def _version_of(self, key: str) -> int:
        return int(self.session.value("SELECT offset + 1 FROM facts WHERE key = ?", key) or 0)

    def _fact(self, key: str) -> Fact | None:
        value = self.session.value("SELECT value FROM facts WHERE key = ?", key)
        return _decode(value) if value else None

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.session.run(query, parameters)]


def vocabulary_fact(vocabulary: Vocabulary) -> facts.VocabularyLoaded:
    return facts.VocabularyLoaded(zlib.compress(msgspec.msgpack.encode(vocabulary.concepts)))


def vocabulary_in(fact: facts.VocabularyLoaded) -> Vocabulary:
    return Vocabulary.respelt(msgspec.msgpack.decode(zlib.decompress(fact.concepts), type=list[Concept]))


def _read_training_story(story_id: str, labels: bytes, text: bytes | None) -> TrainingStory:
    return _training_story(story_id, _decode_labels(labels), cast(Imported | Received, _decode(text)) if text else None)


def _training_story(story_id: str, labels: Labels, text: Imported | Received | None) -> TrainingStory:
    if text is None:
        return TrainingStory(id=story_id, codes=[], pins=labels.pins, earlier_ids=labels.earlier_ids)
    story = text.story
    return TrainingStory(
        id=story_id,
        version=story.version,
        headline=story.headline,
        body=story.body,
        published=story.published,
        language=story.language,
        codes=labels.codes,
        pins=labels.pins,
        earlier_ids=labels.earlier_ids,
        corrected=labels.corrected,
        **story.origin,
    )


def _coded_story(story: TrainingStory, vocabulary: Vocabulary | None) -> CodedStory:
    story.codes = codes_today(story, vocabulary) if vocabulary else story.codes
    story.replaces = story.earlier_ids[-1] if story.earlier_ids else None
    return CodedStory(**{field: getattr(story, field) for field in CodedStory.__struct_fields__})


def _decode(value: bytes) -> Fact:
    try:
        return facts.decode(value)
    except WirecoderError as error:
        raise StaleCache(f"the store is damaged: {error}") from error
