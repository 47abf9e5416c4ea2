"""What the tests of the desk ask of a running service."""

from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import rule_history
from wirecoder.store.snapshot import vocabulary_fact


def in_force(room):
    """The stored corrections that have not been undone, oldest first."""
    return [fact.correction for fact, undone in reversed(room.ask(lambda store: store.corrections())) if not undone]


async def load_rules(room, text):
    await room.service.store.write([rule_history.fact_for(parse_rules(text))])
    await room.caught_up()


async def load_vocabulary(room, *concepts):
    await room.service.store.write([vocabulary_fact(Vocabulary(concepts))])
    await room.caught_up()
