"""What the tests of the desk ask of a running service."""

from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store.snapshot import vocabulary_fact


def in_force(room):
    """The stored corrections that have not been undone, oldest first."""
    return [fact.correction for fact, undone in reversed(room.ask(lambda store: store.corrections())) if not undone]


async def load_vocabulary(room, *concepts):
    await room.service.store.write([vocabulary_fact(Vocabulary(concepts))])
    await room.caught_up()
