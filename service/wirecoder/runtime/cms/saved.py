"""Reads the final topic's messages as saves of stories, and orders them for judging. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wirecoder.brokers.dead_letters import first_made
from wirecoder.brokers.interface import Record
from wirecoder.domain.registered_schema import Registry
from wirecoder.formats.finals import FinalStory, name_in, read_finals
from wirecoder.formats.mapping import FieldMapping

_MOST_ROUNDS = 10


class Saved(NamedTuple):
    """One story of a message on the final topic."""

    record: Record
    final: FinalStory

    @property
    def at(self) -> int:
        return first_made(self.record)


def read_saved(record: Record, mapping: FieldMapping | None, registry: Registry | None) -> list[Saved]:
    """Headers give the editor and the assignment, for formats that have no fields for them."""
    headers = {name: value.decode(errors="replace") for name, value in record.headers}
    editor, named = (name_in(headers.get(f"wirecoder.{name}")) for name in ("editor", "assignment_id"))
    return [
        Saved(record, final._replace(editor=editor or final.editor, assignment_id=final.assignment_id or named))
        for final in read_finals(record.value, mapping, registry, record.key)
    ]


def in_rounds(saved: Sequence[Saved]) -> list[list[Saved]]:
    """Puts each change to a story's codes or editor in a later round, to be judged once the one before is stored.

    So a backlog leaves the history that the same saves would have left one by one. Only a story's last few changes
    get a round each. Holds and kills go first, so that no text is learnt meanwhile.
    """
    rounds: list[list[Saved]] = [[] for _ in range(_MOST_ROUNDS)]
    by_story: defaultdict[str, list[Saved]] = defaultdict(list)
    for each in saved:
        story = each.final.story
        (by_story[story.id] if story.status == "usable" else rounds[0]).append(each)
    for saves in by_story.values():
        changes = [list(same) for _, same in groupby(saves, lambda each: (each.final.codes, each.final.editor))]
        merged = max(0, len(changes) - _MOST_ROUNDS)
        for at, same in enumerate(changes):
            rounds[max(0, at - merged)] += same
    return list(filter(None, rounds))
