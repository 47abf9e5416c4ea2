"""What each editorial rule did to the test stories, and how often their own codes agree with it."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from wirecoder.classifier.coder import Coder
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.rules.rule import NO_RULES


class RuleEffect(Struct):
    """Counts of codes. `added` and `removed` are against the model alone, and are right if the story agrees."""

    rule: str
    added: int = 0
    added_rightly: int = 0
    removed: int = 0
    removed_rightly: int = 0
    suggested: int = 0
    suggested_rightly: int = 0


def rule_effects(coder: Coder, stories: Sequence[CodedStory], expected: Sequence[Collection[str]]) -> list[RuleEffect]:
    """In the order of the file, with those rules that did nothing."""
    if not coder.rules:
        return []
    effects = {rule.name: RuleEffect(rule.name) for rule in coder.rules.rules}
    ruled, plain = (each.classify(stories, reasons=False) for each in (coder, coder.with_rules(NO_RULES)))
    for assignment, unruled, right in zip(ruled, plain, expected, strict=True):
        before = {assigned.code for assigned in unruled.codes}
        for assigned in assignment.codes:
            if assigned.rule and assigned.code not in before:
                effects[assigned.rule].added += 1
                effects[assigned.rule].added_rightly += assigned.code in right
        for assigned in assignment.removed:
            if assigned.rule and assigned.code in before:
                effects[assigned.rule].removed += 1
                effects[assigned.rule].removed_rightly += assigned.code not in right
        for assigned in assignment.suggested:
            if assigned.rule:
                effects[assigned.rule].suggested += 1
                effects[assigned.rule].suggested_rightly += assigned.code in right
    return list(effects.values())
