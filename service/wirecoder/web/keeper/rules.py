"""The editorial rules in force, as people are shown them."""

from datetime import datetime

from msgspec import Struct

from wirecoder.domain.rules.rule import CODE_KEYS, Rule, Rules
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import rule_history
from wirecoder.store.edit_plans import Codes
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


def in_force(codes: Codes, rules: Rules) -> RulesInForce:
    shown = [_shown(rule, codes.vocabulary) for rule in rules.rules]
    if last := next(iter(rule_history.versions(codes.snapshot.session)), None):
        return RulesInForce(last.version, last.time, last.file, rules.text, shown)
    return RulesInForce(0, None, None, "", [])


def naming(code: str, rules: Rules, vocabulary: Vocabulary) -> list[ShownRule]:
    """Those that name the code, or one that it has replaced."""
    shown = (_shown(rule, vocabulary) for rule in rules.rules)
    return [rule for rule in shown if any(code in (each.code, each.current) for each in rule.codes)]


def _shown(rule: Rule, vocabulary: Vocabulary) -> ShownRule:
    named = [*(code for key in CODE_KEYS for code in getattr(rule, key)), *rule.when.has, *rule.unless.has]
    codes = dict.fromkeys(map(vocabulary.resolve, named))
    return ShownRule(rule.name, rule.described(), [NamedCode.of(code, vocabulary) for code in codes])
