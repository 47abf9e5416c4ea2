"""Refuses rules that name a code which cannot be given, or that contradict each other.

Two rules contradict each other only if one can never be obeyed. One with conditions may be an exception to another.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.limits import CODES_PER_STORY
from wirecoder.domain.rules.book import RuleBook, conditions_of
from wirecoder.domain.rules.coverage import reachable
from wirecoder.domain.rules.effects import InForce
from wirecoder.domain.rules.rule import CODE_KEYS, Rule, Rules
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.errors import BadInput

Mistake = tuple[str, ...]
"""A message, and then the keys and the value that lead to the line."""


def check_rules(rules: Rules, vocabulary: Vocabulary, in_use: Collection[str] = ()) -> None:
    """Raises `BadInput` with the line of the first mistake. With no codes `in_use`, only the vocabulary is asked."""
    if not rules:
        return
    codes, book = _KnownCodes(vocabulary, in_use, rules.new_codes), RuleBook(rules, vocabulary)
    contradictions = _Contradictions(book)
    for mistakes_in in (codes.mistakes_in, contradictions.mistakes_in):
        for number, rule in enumerate(rules.rules):
            for mistake in mistakes_in(rule):
                raise rules.mistake(number, *mistake)


def count_outdated(rules: Rules, vocabulary: Vocabulary) -> int:
    """How many name a code that has since been retired, blocked or split, with no successor for them to follow."""
    return sum(any(vocabulary.current_code(code) is None for _, code in _codes_in(rule)) for rule in rules.rules)


def _codes_in(rule: Rule) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each with the keys that lead to it. One under `has` may be a scheme."""
    yield from (((key,), code) for key in CODE_KEYS for code in getattr(rule, key))
    yield from (((side, "has"), code) for side in ("when", "unless") for code in getattr(rule, side).has)


class _KnownCodes:
    def __init__(self, vocabulary: Vocabulary, in_use: Collection[str], new_codes: Collection[str]) -> None:
        self._vocabulary, self._has_archive = vocabulary, bool(in_use)
        self._codes = {*vocabulary.current(in_use), *vocabulary.labels(), *new_codes}
        self._schemes = set(map(scheme_of, self._codes))

    def mistakes_in(self, rule: Rule) -> Iterator[Mistake]:
        for path, code in _codes_in(rule):
            if "has" in path and code in self._schemes:
                continue
            if code in self._schemes and code not in self._codes:
                yield f"{code!r} is a scheme, and {path[0]} takes codes", *path, code
            try:
                self._vocabulary.check([code])
            except BadInput as error:
                yield str(error), *path, code
            if self._has_archive and self._vocabulary.resolve(code) not in self._codes:
                near = "".join(f"did you mean {each!r}? " for each in get_close_matches(code, self._codes, 1, 0.8))
                yield f"no story has the code {code!r}: {near}a code that is new goes in new_codes", *path, code
        for scheme in rule.scheme:
            if self._has_archive and scheme not in self._schemes:
                near = ", ".join(get_close_matches(scheme, self._schemes, 5, 0))
                yield f"no code is in the scheme {scheme!r}; there are {near}", "scheme", scheme


class _Contradictions:
    def __init__(self, book: RuleBook) -> None:
        self._book, self._current = book, book.coverage.vocabulary.current
        self._numbers: dict[object, tuple[float, str]] = {}
        self._sound: set[tuple[object, str]] = set()
        """The codes that, under some conditions, are known to imply nothing that cannot be given with them."""
        self._checked: set[object] = set()
        """The conditions whose `always` codes have been checked together."""

    def mistakes_in(self, rule: Rule) -> Iterator[Mistake]:
        """Call it once for each rule, in order."""
        in_force, conditions = self._book.wherever(rule), conditions_of(rule)
        yield from self._in_numbers(rule, conditions, in_force)
        for code in set(self._current(rule.code)).intersection(self._current(rule.excludes)):
            yield f"{code!r} cannot exclude itself", "excludes", code
        for key in ("always", "implies", "suggest"):
            for code in self._current(getattr(rule, key)):
                if other := in_force.never(code):
                    yield f"this rule gives {code!r}, and the rule {other!r} never lets it be given", key, code

        if rule.always and conditions not in self._checked:
            self._checked.add(conditions)
            yield from _in_always(self._book.effects_with(rule).always, in_force)
        for code in self._current(rule.code) if rule.implies else ():
            if (conditions, code) not in self._sound:
                implied = _implied([code], in_force)
                yield from ((f"{code!r} brings {problem}", "implies") for problem in _problems(implied, in_force))
                self._sound.update((conditions, each) for each in implied)

    def _in_numbers(self, rule: Rule, conditions: object, in_force: InForce) -> Iterator[Mistake]:
        for key in ("fewest", "most", "threshold"):
            subjects = [*rule.scheme, *self._current(rule.code if key == "threshold" else ())]
            for subject in subjects if (value := getattr(rule, key)) is not None else ():
                earlier, other = self._numbers.setdefault((conditions, key, subject), (value, rule.name))
                if earlier != value:
                    yield f"{key} for {subject!r} is {value} here, and {earlier} in the rule {other!r}", key
        for scheme in rule.scheme if rule.fewest else ():
            if (most := in_force.most.get(scheme)) and in_force.fewest[scheme].value > most.value:
                yield f"fewest is {rule.fewest}, and the rule {most.rule!r} allows at most {most.value}", "fewest"


def _in_always(always: Collection[str], in_force: InForce) -> Iterator[Mistake]:
    for problem in _problems(_implied(always, in_force), in_force):
        yield f"the rules always give {problem}", "always"
    for scheme, count in Counter(map(scheme_of, always)).items():
        if (most := in_force.most.get(scheme)) and count > most.value:
            yield f"the rules always give {count} of {scheme!r}, and {most.rule!r} allows {most.value}", "always"


def _implied(codes: Collection[str], in_force: InForce) -> list[str]:
    return reachable(sorted(codes), lambda code: [other for other, _ in in_force.implied_by(code)])


def _problems(codes: list[str], in_force: InForce) -> Iterator[str]:
    """Why these cannot be given together."""
    if len(codes) > CODES_PER_STORY:
        yield f"more than the {CODES_PER_STORY:,} codes that a story may have"
    given = set(codes)
    for code in codes:
        for other, rule in in_force.excluded_by(code):
            if other in given:
                yield f"both {code!r} and {other!r}, which the rule {rule!r} keeps apart"
