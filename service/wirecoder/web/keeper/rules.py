"""The editorial rules in force, as people are shown them."""

from datetime import datetime

from msgspec import Struct

from wirecoder.domain.rules.rule import CODE_KEYS, Rule
from wirecoder.store import rule_history
from wirecoder.store.known_codes import Codes
from wirecoder.web.keeper.named_code import NamedCode


class ShownRule(Struct):
    name: str
    sentence: str
    codes: list[NamedCode]


class RulesInForce(Struct):
    """`version` is 0 if none were ever loaded. `text` is their file, which `wirecoder rules` loads."""

    version: int
    loaded: datetime | None
    file: str | None
    text: str
    rules: list[ShownRule]


def in_force(codes: Codes) -> RulesInForce:
    if last := next(iter(rule_history.versions(codes.snapshot.session)), None):
        return RulesInForce(last.version, last.time, last.file, codes.rules.text, _shown(codes))
    return RulesInForce(0, None, None, "", [])


def naming(code: str, codes: Codes) -> list[ShownRule]:
    """Those that name the code, or one that it has replaced."""
    return [rule for rule in _shown(codes) if any(code in (each.code, each.current) for each in rule.codes)]


def _shown(codes: Codes) -> list[ShownRule]:
    def named_in(rule: Rule) -> list[NamedCode]:
        # A condition may name a whole scheme.
        tested = filter(codes.exists, (*rule.when.has, *rule.unless.has))
        named = map(codes.vocabulary.resolve, (*(code for key in CODE_KEYS for code in getattr(rule, key)), *tested))
        return [NamedCode.of(code, codes.vocabulary) for code in dict.fromkeys(named)]

    return [ShownRule(rule.name, rule.described(), named_in(rule)) for rule in codes.rules.rules]
