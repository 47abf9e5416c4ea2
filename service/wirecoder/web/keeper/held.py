"""Places the held stories of a code that a split retires. They are shown to nobody, so nobody can review them."""

from collections.abc import Sequence

from msgspec.structs import replace

from wirecoder.discover.splitting import Seed, share_out
from wirecoder.domain.edit_requests import Split
from wirecoder.domain.messages import Story
from wirecoder.store.known_codes import Codes

_EXAMPLES = 300
"""Of each part."""


def place_held(split: Split, held: Sequence[Story], codes: Codes) -> list[list[str]]:
    """Each goes to the part whose reviewed stories it is most like."""
    members = {part: set[str]() for part in codes.parts(split.code, split.parts)[0]}
    for story in split.stories:
        for part in map(codes.spelt, story.codes):
            if len(members[part]) < _EXAMPLES:
                members[part].add(story.id)
    seeds = [Seed(part, (), ids) for part, ids in members.items() if ids]
    if not seeds:
        return [[] for _ in held]
    stored = codes.snapshot.stories(sorted(set().union(*members.values())))
    examples = [replace(each.text.story, id=each.life.id) for each in stored if each.text]
    placings = share_out([*held, *sorted(examples, key=lambda story: story.id)], seeds)
    return [[seeds[part].name for part in placing.parts] for placing in placings[: len(held)]]
