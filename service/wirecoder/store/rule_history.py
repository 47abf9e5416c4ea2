"""Every file of rules that has been loaded. The last in the training topic is in force."""

import uuid
import zlib
from datetime import datetime
from typing import cast

from msgspec import Struct

from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.rules.rule import NO_RULES, Rules
from wirecoder.store import facts
from wirecoder.support import clock
from wirecoder.support.database import Session
from wirecoder.support.errors import WirecoderError

_IS_RULES = "key GLOB 'rules/*'"


class RulesVersion(Struct):
    """Versions are numbered from 1 in the order of loading, which a backup keeps. `file` says where one came from."""

    version: int
    time: datetime
    file: str
    rules: int
    in_force: bool


def fact_for(rules: Rules) -> facts.RulesLoaded:
    return facts.RulesLoaded(uuid.uuid4().hex, clock.now(), rules.file, len(rules), zlib.compress(rules.text.encode()))


def position(session: Session) -> int:
    """The one just after the last load, or 0."""
    return int(session.value(f"SELECT max(offset) + 1 FROM records WHERE {_IS_RULES}") or 0)


def count(session: Session) -> int:
    """The number of the version in force, or 0."""
    return int(session.value(f"SELECT count(*) FROM records WHERE {_IS_RULES}"))


def number_of(session: Session, fact: facts.RulesLoaded) -> int:
    return _keys(session).index(fact.key) + 1


def in_force(session: Session) -> Rules:
    return version(session, last) if (last := count(session)) else NO_RULES


def version(session: Session, number: int) -> Rules:
    keys = _keys(session)
    if not 1 <= number <= len(keys):
        raise WirecoderError(f"the rules have no version {number}: `wirecoder rules --history` lists them")
    return parse_rules(zlib.decompress(_fact(session, keys[number - 1]).text).decode(), f"version {number}")


def versions(session: Session) -> list[RulesVersion]:
    """Newest first."""
    keys = _keys(session)
    loads = enumerate((_fact(session, key) for key in keys), 1)
    return [RulesVersion(at, clock.moment(load.time), load.file, load.count, at == len(keys)) for at, load in loads][
        ::-1
    ]


def _keys(session: Session) -> list[str]:
    return [key for (key,) in session.run(f"SELECT key FROM records WHERE {_IS_RULES} ORDER BY offset")]


def _fact(session: Session, key: str) -> facts.RulesLoaded:
    return cast(facts.RulesLoaded, facts.decode(session.value("SELECT value FROM facts WHERE key = ?", key)))
