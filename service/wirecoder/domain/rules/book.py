"""Finds the rules that apply to a story. It looks them up by what the story has, and never goes through them all."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import Story
from wirecoder.domain.origins import language_tags, normal_name
from wirecoder.domain.rules.coverage import Coverage
from wirecoder.domain.rules.effects import Effects, InForce
from wirecoder.domain.rules.phrases import Phrases
from wirecoder.domain.rules.rule import PHRASE_KEYS, Conditions, Rule, Rules, Texts
from wirecoder.domain.vocabulary import Vocabulary

_PHRASES_SHOWN = 4


class Group(NamedTuple):
    """The rules that have the same conditions. Each condition has a number."""

    when: list[int]
    unless: list[int]
    effects: Effects
    asks_for_codes: bool


class RuleBook:
    """Rules as one vocabulary reads them. Immutable, so threads may share it."""

    def __init__(self, rules: Rules, vocabulary: Vocabulary) -> None:
        self.rules = rules
        self.coverage = Coverage(vocabulary)
        self._count = 0
        self._by_value: dict[str, defaultdict[str, list[int]]] = {}
        self._by_phrase: dict[tuple[str, bool], Phrases[tuple[int, str]]] = {}
        self._groups: dict[object, Group] = {}
        for rule in rules.rules:
            if (key := conditions_of(rule)) not in self._groups:
                when, unless = self._numbered(rule.when, rule), self._numbered(rule.unless, rule)
                self._groups[key] = Group(when, unless, Effects(), bool(rule.when.has or rule.unless.has))
            self._groups[key].effects.add(rule, self.coverage)
        self._by_code = self._by_value.pop("has", None)
        self._by_first_condition = {group.when[0]: group for group in self._groups.values() if group.when}
        self._standing = [group for group in self._groups.values() if not group.when]
        self._usual = InForce([group.effects for group in self._standing]) if self._standing else None

    def for_story(self, story: Story, codes: Iterable[str], refused: Collection[str] = ()) -> InForce | None:
        """None if no rule applies. The model and editors have given it `codes`, and editors have removed `refused`."""
        met: defaultdict[int, list[str]] = defaultdict(list)
        for key, table in self._by_value.items():
            met.update((number, []) for value in _values(key, story) for number in table.get(value, ()))
        for (key, _), phrases in self._by_phrase.items():
            for text in filter(None, _texts(key, story)):
                for number, phrase in phrases.found_in(text):
                    met[number].append(phrase)
        if by_code := self._by_code:
            # Only the rules that ask for no code are heard, so that none can depend on its own effect.
            always = (code for each in self._applying(met) if not each.asks_for_codes for code in each.effects.always)
            for code in [*codes, *(code for code in always if code not in refused)]:
                met.update((number, []) for value in (code, scheme_of(code)) for number in by_code.get(value, ()))
        if not met:
            return self._usual
        groups = self._applying(met)
        found = [
            list(dict.fromkeys(each for at in group.when for each in met[at]))[:_PHRASES_SHOWN] for group in groups
        ]
        return InForce([group.effects for group in groups], found) if groups else None

    def _applying(self, met: dict[int, list[str]]) -> list[Group]:
        begun = filter(None, map(self._by_first_condition.get, sorted(met)))
        return [
            group
            for group in (*begun, *self._standing)
            if all(map(met.__contains__, group.when)) and met.keys().isdisjoint(group.unless)
        ]

    def effects_with(self, rule: Rule) -> Effects:
        """Those of all the rules that have this one's conditions."""
        return self._groups[conditions_of(rule)].effects

    def wherever(self, rule: Rule) -> InForce:
        """The rules that apply to every story that this one does: those with its conditions, and those with none."""
        keys = dict.fromkeys([conditions_of(rule), conditions_of(Rule(""))])
        return InForce([self._groups[key].effects for key in keys if key in self._groups])

    def _numbered(self, conditions: Conditions, rule: Rule) -> list[int]:
        first = self._count
        for key, values in conditions.stated().items():
            if key in PHRASE_KEYS:
                if (key, rule.match_case) not in self._by_phrase:
                    self._by_phrase[key, rule.match_case] = Phrases(match_case=rule.match_case)
                for phrase in values:
                    self._by_phrase[key, rule.match_case].add(phrase, (self._count, phrase))
            else:
                for value in self._as_compared(key, values, rule):
                    self._by_value.setdefault(key, defaultdict(list))[value].append(self._count)
            self._count += 1
        return list(range(first, self._count))

    def _as_compared(self, key: str, values: Texts, rule: Rule) -> Iterable[str]:
        if key == "has":
            return {*values, *self.coverage.bringing(values, narrower=rule.narrower)}
        return [language_tags(value)[-1] if key == "language" else normal_name(value) for value in values]


def conditions_of(rule: Rule) -> object:
    """The same for two rules that apply to the same stories."""
    when, unless = ({key: frozenset(each) for key, each in side.stated().items()} for side in (rule.when, rule.unless))
    keys = {*when, *unless}
    return (
        tuple(when.items()),
        tuple(unless.items()),
        rule.match_case and not keys.isdisjoint(PHRASE_KEYS),
        rule.narrower and "has" in keys,
    )


def _values(key: str, story: Story) -> Iterable[str]:
    if key == "language":
        return language_tags(story.language)
    name = normal_name(getattr(story, key))
    return {name, *name.split(", ")}  # A story with several desks or sources has them joined so.


def _texts(key: str, story: Story) -> tuple[str | None, ...]:
    return (story.headline, story.body) if key == "words" else (getattr(story, key),)
