"""Settles which of the codes that are wanted for a story can be given together."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import AssignedCode
from wirecoder.domain.rules.effects import InForce

Codes = dict[str, AssignedCode]

_EDITOR, _ALWAYS, _OTHER = range(3)


class Outcome(Struct):
    """`codes` are in order of precedence. Each of the others names the rule that kept it out."""

    codes: Codes = {}
    suggested: Codes = {}
    removed: Codes = {}
    implied_by: dict[str, str] = {}


def settle(wanted: Codes, refused: Collection[str], rules: InForce) -> Outcome:
    """`wanted` has editors' codes, those that rules always give, and then the model's, surest first.

    Every round drops a code, or drops one for good, so there is an end. A code that finds no room implies and excludes
    nothing.
    """
    no_room: dict[str, str] = {}
    excluded: dict[str, str] = {}
    while True:
        outcome = _with_implied(wanted, refused, rules, no_room | excluded)
        if losers := _losers(outcome, wanted, rules):
            excluded |= losers
            continue
        surplus = dict(_surplus(outcome.codes, wanted, rules))
        if not any(rules.implied_by(code) or rules.excluded_by(code) for code in surplus):
            outcome.removed |= {code: replace(outcome.codes.pop(code), rule=rule) for code, rule in surplus.items()}
            return outcome
        # The first scheme to overflow is full whatever its surplus implied. The others may have room once that goes.
        full = scheme_of(next(iter(surplus)))
        no_room |= {code: rule for code, rule in surplus.items() if scheme_of(code) == full}
        excluded = {}


def _rank(code: str, wanted: Codes) -> int:
    return {"editor": _EDITOR, "rule": _ALWAYS}.get(wanted[code].by, _OTHER) if code in wanted else _OTHER


def _with_implied(wanted: Codes, refused: Collection[str], rules: InForce, dropped: Mapping[str, str]) -> Outcome:
    """An implied code comes just after the one that implies it, and is as sure."""
    outcome, seen = Outcome(), set(refused)
    waiting: list[tuple[AssignedCode, str | None]] = [(assigned, None) for assigned in reversed(wanted.values())]
    while waiting:
        assigned, origin = waiting.pop()
        code = assigned.code
        if code in seen:
            continue
        seen.add(code)
        if assigned.by != "editor" and (rule := rules.never(code) or dropped.get(code)):
            outcome.removed[code] = replace(assigned, rule=rule)
        elif assigned.by != "editor" and (rule := rules.suggest(code)):
            outcome.suggested[code] = replace(assigned, rule=rule)
        else:
            outcome.codes[code] = assigned
            if origin and code not in wanted:
                outcome.implied_by[code] = origin
            for other, rule in reversed(rules.implied_by(code)):
                implied = AssignedCode(other, assigned.confidence, "rule", [], [], None, assigned.provisional, rule)
                waiting.append((wanted.get(other, implied), code))
    return outcome


def _losers(outcome: Outcome, wanted: Codes, rules: InForce) -> dict[str, str]:
    """The codes that are excluded by one which is sure to stay. In a cycle none is, and the last in order goes."""
    if not rules.has_exclusions:
        return {}
    places = {code: place for place, code in enumerate(outcome.codes)}
    pairs = {(code, other): rule for code in places for other, rule in rules.excluded_by(code) if other in places}
    defeats = []
    for (code, other), rule in pairs.items():
        is_mutual = (other, code) in pairs
        winner, loser = sorted((code, other), key=lambda each: (_rank(each, wanted), is_mutual * places[each]))
        if _rank(loser, wanted) != _EDITOR:
            defeats.append((winner, loser, pairs.get((winner, loser), rule)))
    at_risk = {loser for _, loser, _ in defeats}
    for code, origin in outcome.implied_by.items():
        if origin in at_risk:
            at_risk.add(code)
    certain = {loser: rule for winner, loser, rule in defeats if winner not in at_risk}
    return certain or {loser: rule for _, loser, rule in sorted(defeats, key=lambda each: places[each[1]])[-1:]}


def _surplus(codes: Codes, wanted: Codes, rules: InForce) -> Iterator[tuple[str, str]]:
    """Editors' codes and those that rules always give take their places first, and all stay."""
    if not rules.most:
        return
    taken = Counter[str]()
    for code in sorted(codes, key=lambda code: _rank(code, wanted)):
        if most := rules.most.get(scheme := scheme_of(code)):
            taken[scheme] += 1
            if taken[scheme] > most.value and _rank(code, wanted) == _OTHER:
                yield code, most.rule
