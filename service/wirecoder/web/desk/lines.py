"""All that is known of a story under all its ids, and so whether it may be shown.

The store has only the stories that people have coded, and hears of a kill or a hold after the ledger does. Both are
asked, and either can hide a story.
"""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from wirecoder.store.ledger import Entry, Ledger
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.standing import Standing

Hold = Literal["embargoed", "withheld"]


class Line(Struct):
    ids: set[str]
    entries: list[Entry]
    standings: list[Standing]
    hold: Hold | None = None

    @property
    def killed(self) -> bool:
        return any(each.withdrawn for each in self.entries) or any(each.state == "killed" for each in self.standings)

    @property
    def public(self) -> bool:
        return not (self.hold or self.killed)

    @property
    def judged(self) -> bool:
        return any(fact.order not in each.undone for each in self.standings for fact in each.corrections)

    @property
    def heads(self) -> list[Entry]:
        """The newest version of each id that nothing replaces, the last to come first."""
        newest = {entry.story_id: entry for entry in sorted(self.entries, key=lambda entry: entry.recency)}
        replaced = {entry.replaces for entry in self.entries if entry.replaces != entry.story_id}
        heads = [entry for entry in newest.values() if entry.story_id not in replaced] or newest.values()
        return sorted(heads, key=lambda entry: (entry.at, entry.offset), reverse=True)

    @property
    def coded(self) -> Entry | None:
        """The assignment to show. A notice with no words leaves the one before it standing."""
        if not self.entries:
            return None
        head = self.heads[0]
        with_text = [entry for entry in self.entries if entry.has_text]
        own = [entry for entry in with_text if entry.story_id == head.story_id]
        return max(own or with_text, key=lambda entry: entry.recency if own else (entry.at,), default=None)

    @property
    def standing(self) -> Standing:
        """The store's view. It has several until it learns that one id replaces another."""
        return max(self.standings, key=lambda each: len(each.keys))

    def settle_hold(self, embargoes: Mapping[Entry, int], now: int) -> None:
        """`embargoes` says when held entries are released. One that it lacks is held until a later version comes."""
        waits = [embargoes.get(head) for head in self.heads if head.held]
        waits = [until for until in waits if until is None or until > now]
        waits += [each.embargo for each in self.standings if each.state == "held"]
        self.hold = None if not waits else "withheld" if None in waits else "embargoed"


def trace(ids: Collection[str], ledger: Ledger, snapshot: Snapshot) -> dict[str, Line]:
    """The line of each id, with its hold not yet settled. Blocks."""
    entries: set[Entry] = set()
    standings: dict[str, Standing] = {}
    groups: dict[str, set[str]] = {}
    asked: set[str] = set()
    unasked = set(ids)
    while unasked:
        asked |= unasked
        found, stored = ledger.about(unasked), snapshot.standings(unasked)
        entries |= found
        standings |= {each.id: each for each in stored}
        links = [*(each.ids for each in stored), *([each.story_id, each.replaces] for each in found if each.replaces)]
        for link in links:
            joined = set().union(*(groups.get(each, {each}) for each in link))
            groups |= dict.fromkeys(joined, joined)
        unasked = {each for link in links for each in link} - asked

    lines: dict[str, Line] = {}
    for story_id, group in groups.items():
        if story_id not in lines:
            lines |= dict.fromkeys(group, Line(group, [], []))
    for entry in entries:
        lines[entry.story_id].entries.append(entry)
    for story_id, standing in standings.items():
        lines[story_id].standings.append(standing)
    return {story_id: lines[story_id] for story_id in ids}
