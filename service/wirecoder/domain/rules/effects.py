"""What rules do, looked up by code and by scheme, so that a story pays only for those that concern it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from wirecoder.domain.rules.coverage import Coverage
from wirecoder.domain.rules.rule import Rule

Named = tuple[str, str]
"""A code, and the name of the rule that speaks of it."""


class Bound(NamedTuple):
    """A threshold or a number of codes. Of several for one thing, the greatest tuple counts."""

    is_conditional: bool
    is_exact: bool
    """Whether the rule names this very code, and not one above it."""
    strictness: float
    value: float
    rule: str


class Effects(Struct):
    """Those of the rules that have the same conditions. Codes are as the vocabulary has them today."""

    always: dict[str, str] = {}
    never: dict[str, str] = {}
    suggest: dict[str, str] = {}
    implies: dict[str, list[Named]] = {}
    excludes: dict[str, list[Named]] = {}
    code_thresholds: dict[str, Bound] = {}
    scheme_thresholds: dict[str, Bound] = {}
    fewest: dict[str, Bound] = {}
    most: dict[str, Bound] = {}
    lowest_threshold: float = 1.0

    def add(self, rule: Rule, coverage: Coverage) -> None:
        current, narrower = coverage.vocabulary.current, rule.narrower
        for code in current(rule.always):
            self.always.setdefault(code, rule.name)
        for table, codes in ((self.never, rule.never), (self.suggest, rule.suggest)):
            for code in coverage.covered(codes, narrower=narrower) if codes else ():
                table.setdefault(code, rule.name)
        if rule.implies or rule.excludes:
            self._add_links(rule, coverage)

        def bound(table: dict[str, Bound], keys: Iterable[str], value: float, *, is_exact: bool = True) -> None:
            is_conditional = bool(rule.when.stated() or rule.unless.stated())
            new = Bound(is_conditional, is_exact, -value if table is self.most else value, value, rule.name)
            table.update({key: max(new, table.get(key, new)) for key in keys})

        if rule.threshold is not None:
            bound(self.code_thresholds, coverage.covered(rule.code, narrower=narrower), rule.threshold, is_exact=False)
            bound(self.code_thresholds, current(rule.code), rule.threshold)
            bound(self.scheme_thresholds, rule.scheme, rule.threshold)
            self.lowest_threshold = min(self.lowest_threshold, rule.threshold)
        if rule.fewest is not None:
            bound(self.fewest, rule.scheme, rule.fewest)
        if rule.most is not None:
            bound(self.most, rule.scheme, rule.most)

    def _add_links(self, rule: Rule, coverage: Coverage) -> None:
        current, narrower = coverage.vocabulary.current, rule.narrower
        implied = current(rule.implies)
        families = {other: coverage.covered([other], narrower=narrower) for other in rule.excludes}
        for code in coverage.bringing(rule.code, narrower=narrower):
            # A code that excludes one above it means that one alone, and not its own siblings.
            excluded = [
                each for top, family in families.items() for each in (current([top]) if code in family else family)
            ]
            for links, others in ((self.implies, implied), (self.excludes, excluded)):
                if others:
                    links.setdefault(code, []).extend((other, rule.name) for other in others if other != code)


class InForce:
    """The rules that apply to one story. `phrases` has, for each of `groups`, those of its words that were found."""

    def __init__(self, groups: Sequence[Effects], phrases: Sequence[list[str]] = ()) -> None:
        self._groups, self._phrases = groups, phrases
        self.fewest = _strongest(group.fewest for group in groups)
        self.most = _strongest(group.most for group in groups)
        self.scheme_thresholds = _strongest(group.scheme_thresholds for group in groups)
        self._code_thresholds = [group.code_thresholds for group in groups if group.code_thresholds]
        self._never = [group.never for group in groups if group.never]
        self._suggest = [group.suggest for group in groups if group.suggest]
        self._implies = [group.implies for group in groups if group.implies]
        self._excludes = [group.excludes for group in groups if group.excludes]
        self.lowest_threshold = min(group.lowest_threshold for group in groups)
        self.has_exclusions = bool(self._excludes)
        self.has_thresholds = bool(self.scheme_thresholds or self._code_thresholds)

    def always(self) -> Iterator[tuple[str, str, list[str]]]:
        """Each code, its rule, and the phrases that made it apply."""
        for place, group in enumerate(self._groups):
            for code, rule in group.always.items():
                yield code, rule, self._phrases[place] if self._phrases else []

    def never(self, code: str) -> str | None:
        return _first(self._never, code)

    def suggest(self, code: str) -> str | None:
        return _first(self._suggest, code)

    def implied_by(self, code: str) -> list[Named]:
        return [named for table in self._implies for named in table.get(code, ())]

    def excluded_by(self, code: str) -> list[Named]:
        return [named for table in self._excludes for named in table.get(code, ())]

    def code_threshold(self, code: str) -> Bound | None:
        bounds = [table[code] for table in self._code_thresholds if code in table]
        return max(bounds) if bounds else None


def _first(tables: list[dict[str, str]], code: str) -> str | None:
    for table in tables:
        if code in table:
            return table[code]
    return None


def _strongest(tables: Iterable[dict[str, Bound]]) -> dict[str, Bound]:
    strongest: dict[str, Bound] = {}
    for table in tables:
        for key, bound in table.items():
            strongest[key] = max(bound, strongest.get(key, bound))
    return strongest
