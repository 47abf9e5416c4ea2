"""Compares what the store knows of a story with what was published about it, and says what the store is owed.

The answer depends on the two states alone, never on which changed last, so any replica may ask at any time.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from wirecoder.domain.messages import Story
from wirecoder.store.facts import Corrected, Killed, Lapsed, Released, StoryFact, Text, Waiting
from wirecoder.store.ledger import Entry
from wirecoder.store.lookup import Sighting
from wirecoder.store.standing import PATIENCE, Standing, precedence
from wirecoder.store.verdict import as_judged

Sightings = Mapping[Entry, Sighting]


@dataclass
class Case:
    """`arrived` are corrections just read, with the text that each carried. `aged` is past the retention period."""

    standing: Standing
    entries: list[Entry] = field(default_factory=list)
    arrived: list[tuple[Waiting, Story | None]] = field(default_factory=list)
    aged: bool = False

    def __post_init__(self) -> None:
        names = {fact.name for fact in (*self.standing.corrections, *self.standing.waiting)}
        self.arrived = [(fact, story) for fact, story in self.arrived if fact.name not in names]
        self.killed = self.standing.state == "killed" or any(entry.withdrawn for entry in self.entries)
        self.open = [*self.standing.waiting, *(fact for fact, _ in self.arrived)]

    def wanted(self) -> set[Entry]:
        """The entries to look up before asking what is `owed`."""
        return {*self._newer_entries(), *filter(None, map(self._judged_entry, self.open))}

    def owed(self, sightings: Sightings, now: int) -> list[StoryFact]:
        """In the order to write them: text comes before the correction that makes a lesson of it."""
        texts = [] if self.killed or self.aged else list(self._texts(sightings))
        facts = [*self._kills(), *texts, *self._corrections(sightings, texts, now)]
        if self.standing.embargo is not None and self.standing.embargo <= now:
            facts.append(Released(self.standing.id, self.standing.embargo))
        erasures = self.standing.erasures if self.killed or self.aged else []
        return [*(fact for fact in facts if fact.key not in self.standing.keys), *erasures]

    def _kills(self) -> list[Killed]:
        """A kill is kept even for a story that the store never had, so that no later import brings it in."""
        if not self.killed:
            return []
        ids = set(self.standing.ids)
        links = {
            (entry.story_id, entry.replaces)
            for entry in self.entries
            if entry.withdrawn or (entry.replaces and not {entry.story_id, entry.replaces} <= ids)
        }
        return [Killed(*link) for link in links]

    def _newer_entries(self) -> set[Entry]:
        """For each id, its newest version and its newest with text, unless the store has a later one."""
        if self.killed or not (self.standing.keys or self.arrived):
            return set()
        by_id = defaultdict(list)
        for entry in sorted(self.entries, key=lambda entry: entry.recency):
            by_id[entry.story_id].append(entry)
        stored = {fact.story_id: precedence(fact) for fact in self.standing.versions}
        return {
            entry
            for line in by_id.values()
            for entry in (line[-1], *[entry for entry in line if entry.has_text][-1:])
            if precedence(_text(entry, None)) > stored.get(entry.story_id, ())
        }

    def _texts(self, sightings: Sightings) -> Iterator[Text]:
        for fact, carried in self.arrived:
            if carried and carried.status != "canceled":
                yield Text(carried, (fact.order[0], fact.order[2]), carried=True)

        replaces = {entry.story_id: entry.replaces for entry in self.entries if entry.replaces}
        stored = {fact.story_id: asdict(fact.story) for fact in self.standing.versions if not _is_carried(fact)}
        for entry in sorted(self._newer_entries(), key=lambda entry: entry.recency):
            story = sightings[entry].story if entry in sightings else None
            if story is None and not (entry.held or entry.replaces):
                continue
            text = _text(entry, story)
            text.story = replace(text.story, replaces=text.replaces or replaces.get(entry.story_id))
            if not asdict(text.story).items() <= stored.get(entry.story_id, {}).items():
                yield text

    def _corrections(self, sightings: Sightings, texts: list[Text], now: int) -> Iterator[StoryFact]:
        versions = [*self.standing.versions, *texts]
        for fact in self.open:
            entry = self._judged_entry(fact)
            has_codes, is_undone = self.standing.verdict.codes is not None, fact.order in self.standing.undone
            if entry and entry in sightings:
                judged = as_judged(sightings[entry].assignment, self.standing.corrections)
                yield Corrected(fact.story_id, fact.order, fact.correction, entry.version, judged)
            elif self.killed or is_undone or has_codes or (versions and not fact.correction.confirm):
                version = max((each.story.version for each in versions if each.story_id == fact.story_id), default=None)
                yield Corrected(fact.story_id, fact.order, fact.correction, version, None)
            elif now >= fact.order[0] + PATIENCE:
                yield Lapsed(fact.story_id, fact.order)
            else:
                yield fact

    def _judged_entry(self, fact: Waiting) -> Entry | None:
        """The assignment named; else the latest when the correction was made; else, for an early one, the first."""
        line = [entry for entry in self.entries if entry.story_id == fact.story_id and not entry.withdrawn]
        # A notice with no words has no codes, and the editor is not looking at it.
        line = [entry for entry in line if entry.has_text] or line
        if named := [entry for entry in line if entry.assignment_id == fact.correction.assignment_id]:
            return named[0]
        if before := [entry for entry in line if entry.at <= fact.order[0]]:
            return max(before, key=lambda entry: entry.recency)
        return min(line, key=lambda entry: (entry.at, entry.offset), default=None)


def _text(entry: Entry, story: Story | None) -> Text:
    """Where the wire's copy is gone, a notice with no words still carries its hold and what it replaces."""
    notice = Story(id=entry.story_id, version=entry.version, status="withheld" if entry.held else "usable")
    return Text(story or notice, (entry.at, entry.offset))


def _is_carried(fact: StoryFact) -> bool:
    return isinstance(fact, Text) and fact.carried
