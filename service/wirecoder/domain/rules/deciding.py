"""Makes one story's assignment obey the rules that apply to it. `docs/rules.md` gives the order of precedence."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import replace

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import AssignedCode, Assignment
from wirecoder.domain.rules.coverage import Coverage
from wirecoder.domain.rules.effects import InForce
from wirecoder.domain.rules.settling import Codes, Outcome, settle
from wirecoder.domain.vocabulary import Vocabulary

Candidates = Callable[[float], Iterable[tuple[str, float]]]
"""Gives the codes that the model considered, from a confidence up. Each has its own, and the surest come first."""


def decide(
    assignment: Assignment, rules: InForce, candidates: Candidates, refused: Collection[str], vocabulary: Vocabulary
) -> None:
    """In place, before any code is derived. `refused` are the codes that editors have removed from the story."""
    given = _by_code(assignment.codes)
    wanted = {code: assigned for code, assigned in given.items() if assigned.by == "editor"}
    refused = set(refused).difference(wanted)
    for code, rule, phrases in rules.always():
        terms, neighbours = (given[code].terms, given[code].neighbours) if code in given else ([], [])
        wanted.setdefault(code, AssignedCode(code, 1.0, "rule", list(phrases) or terms, neighbours, rule=rule))

    too_weak: Codes = {}
    for assigned, passes in _by_thresholds(given, rules, candidates):
        (wanted if passes else too_weak).setdefault(assigned.code, assigned)
    outcome = settle(wanted, refused, rules)

    is_short = False
    for scheme, fewest in rules.fewest.items():
        most = rules.most.get(scheme, fewest)
        if _count(scheme, outcome, vocabulary) < (needed := min(fewest.value, most.value)):
            is_short = True
            for filler in _fillers(scheme, fewest.rule, rules, candidates):
                if filler.code in wanted or filler.code in outcome.codes:
                    continue
                trial = settle(more := wanted | {filler.code: filler}, refused, rules)
                if filler.code not in trial.removed and outcome.codes.keys() <= trial.codes.keys():
                    outcome, wanted = trial, more
                if _count(scheme, outcome, vocabulary) >= needed:
                    break

    assignment.codes = sorted(outcome.codes.values(), key=lambda each: (each.by != "editor", -each.confidence))
    assignment.suggested = list(outcome.suggested.values())
    assignment.removed = [each for code, each in (outcome.removed | too_weak).items() if _is_out(code, outcome)]
    if is_short or assignment.suggested:
        assignment.review = "unsure"


def screen_derived(assignment: Assignment, rules: InForce, coverage: Coverage, *, is_settled: bool) -> None:
    """Take out the matches and ancestors that the rules bar. What derives from an editor's code waits for nobody."""
    derived = [assigned for assigned in assignment.codes if assigned.by == "derived"]
    if not derived:
        return
    kept = [assigned for assigned in assignment.codes if assigned.by != "derived"]
    excluded = {code: rule for assigned in kept for code, rule in rules.excluded_by(assigned.code)}
    approved = coverage.derived_from(each.code for each in kept if is_settled or each.by == "editor")
    taken = Counter(scheme_of(assigned.code) for assigned in kept)
    outcome = Outcome({}, _by_code(assignment.suggested), _by_code(assignment.removed))
    for assigned in derived:
        code, scheme = assigned.code, scheme_of(assigned.code)
        if rule := rules.never(code) or excluded.get(code):
            outcome.removed.setdefault(code, replace(assigned, rule=rule))
        elif code not in approved and (rule := rules.suggest(code)):
            outcome.suggested.setdefault(code, replace(assigned, rule=rule))
            assignment.review = "unsure"
        elif (most := rules.most.get(scheme)) and taken[scheme] >= most.value:
            outcome.removed.setdefault(code, replace(assigned, rule=most.rule))
        else:
            taken[scheme] += 1
            outcome.codes[code] = assigned
    assignment.codes = [*kept, *outcome.codes.values()]
    assignment.suggested = [each for code, each in outcome.suggested.items() if code not in outcome.codes]
    assignment.removed = [each for code, each in outcome.removed.items() if _is_out(code, outcome)]


def _by_thresholds(given: Codes, rules: InForce, candidates: Candidates) -> list[tuple[AssignedCode, bool]]:
    """The model's codes, surest first, each with whether it passes. One that a rule lets in or keeps out names it."""
    if not rules.has_thresholds:
        return [(assigned, True) for assigned in given.values()]
    confidences = dict(candidates(rules.lowest_threshold)) | {code: each.confidence for code, each in given.items()}
    judged = []
    for code, confidence in confidences.items():
        bound = rules.code_threshold(code) or rules.scheme_thresholds.get(scheme_of(code))
        if bound and (passes := confidence >= bound.value) != (code in given):
            assigned = given.get(code) or AssignedCode(code, confidence, "model", [], [])
            judged.append((replace(assigned, rule=bound.rule), passes))
        elif code in given:
            judged.append((given[code], True))
    return sorted(judged, key=lambda pair: -pair[0].confidence)


def _fillers(scheme: str, rule: str, rules: InForce, candidates: Candidates) -> Iterator[AssignedCode]:
    """The likeliest codes of a scheme that has too few. A code's own threshold holds, but not its scheme's."""
    for code, confidence in candidates(0):
        if scheme_of(code) == scheme and not ((own := rules.code_threshold(code)) and confidence < own.value):
            yield AssignedCode(code, confidence, "model", [], [], rule=rule)


def _count(scheme: str, outcome: Outcome, vocabulary: Vocabulary) -> int:
    """A suggestion keeps its place, so that no worse code is given while it waits."""
    codes = {*outcome.codes, *outcome.suggested}
    codes.update(match for code in outcome.codes for match in vocabulary.matches(code))
    return sum(scheme_of(code) == scheme for code in codes)


def _by_code(codes: list[AssignedCode]) -> Codes:
    return {assigned.code: assigned for assigned in codes}


def _is_out(code: str, outcome: Outcome) -> bool:
    return code not in outcome.codes and code not in outcome.suggested
