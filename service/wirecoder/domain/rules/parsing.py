"""Reads the TOML of a rules file. It refuses what is wrong whatever the codes are, and `checking` the rest."""

import re
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from wirecoder.domain import limits
from wirecoder.domain.rules.phrases import words_of
from wirecoder.domain.rules.rule import CODE_KEYS, PHRASE_KEYS, Conditions, Rule, Rules, Texts
from wirecoder.domain.spelling import normal_code
from wirecoder.support.errors import BadInput

LONGEST_NAME = 200

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8})*", re.IGNORECASE)
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")

_NEEDS = {
    "implies": ("code",),
    "excludes": ("code",),
    "fewest": ("scheme",),
    "most": ("scheme",),
    "threshold": ("code", "scheme"),
    "code": ("implies", "excludes", "threshold"),
    "scheme": ("fewest", "most", "threshold"),
}
"""Each key means nothing without one of these others."""


class _Mistake(Exception):
    """Its arguments are the message, and then the keys and the value that lead to it."""


def parse_rules(text: str, file: str = "the rules") -> Rules:
    """Raises `BadInput` with the line of the first mistake."""
    unread = Rules(text=text, file=file)
    document, number = _toml(text, file), None
    rules: dict[str, Rule] = {}
    try:
        _check_keys(document, ("rule", "new_codes"))
        tables = document.get("rule", [])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise _Mistake("begin each rule with [[rule]], in double brackets", "rule")
        new_codes = _texts("new_codes", document["new_codes"]) if document.get("new_codes", []) != [] else ()
        for table in tables:
            number = len(rules)
            rule = _rule(table)
            if rules.setdefault(rule.name, rule) is not rule:
                raise _Mistake(f"an earlier rule is named {rule.name!r} too", "name")
    except _Mistake as mistake:
        raise unread.mistake(number, *mistake.args) from None
    return Rules(tuple(rules.values()), new_codes, text, file)


def _toml(text: str, file: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines, place = text.rstrip().split("\n"), _PLACE.search(str(error))
        line = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
        advice = "; write straight quotes, not curly ones" if re.search("[=[,] *[“”‘’„]", lines[line - 1]) else ""
        cause = _PLACE.sub("", str(error))
        raise BadInput(f"{file}, line {line}: this is not TOML: {cause}{advice}", "malformed") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{file}: a value is nested too deeply or has too many digits", "too_large") from None


def _rule(table: dict[str, Any]) -> Rule:
    _check_keys(table, Rule.__struct_fields__)
    if "name" not in table:
        raise _Mistake('a rule needs a name, such as name = "Sport desk"')
    for key, others in _NEEDS.items():
        if key in table and table.keys().isdisjoint(others):
            raise _Mistake(f"{key!r} needs {' or '.join(map(repr, others))} in the same rule", key)
    rule = Rule(**{key: _value(key, value) for key, value in table.items()})
    if table.keys().isdisjoint({*CODE_KEYS, *_NEEDS}):
        raise _Mistake("this rule does nothing: it needs always, never, suggest, code or scheme")
    unless = rule.unless.stated()
    for key, values in rule.when.stated().items():
        if set(values).issubset(unless.get(key, ())):
            raise _Mistake(f"this rule can never apply: unless.{key} has all that when.{key} has", "unless", key)
    return rule


def _value(key: str, value: object) -> Any:
    match key, value:
        case "name", str(name) if 0 < len(name.strip()) <= LONGEST_NAME:
            return " ".join(name.split())
        case "name", _:
            expected = f"a text in quotes, of 1 to {LONGEST_NAME} characters"
        case "when" | "unless", dict(table):
            return _conditions(key, table)
        case "when" | "unless", _:
            expected = f'conditions, such as {key}.desk = "sport"'
        case "match_case" | "narrower", bool():
            return value
        case "match_case" | "narrower", _:
            expected = "true or false, without quotes"
        case "fewest" | "most", int(count) if type(count) is int and 0 <= count <= limits.CODES_PER_STORY:
            return count
        case "fewest" | "most", _:
            expected = f"a whole number from 0 to {limits.CODES_PER_STORY}, without quotes"
        case "threshold", int(share) | float(share) if not isinstance(share, bool) and 0 < share <= 1:
            return float(share)
        case "threshold", _:
            expected = "a number above 0 and at most 1, such as 0.8, without quotes"
        case _:
            return _texts(key, value)
    raise _Mistake(f"{key!r} takes {expected}, not {value!r:.40}", key)


def _conditions(side: str, table: dict[str, Any]) -> Conditions:
    _check_keys(table, Conditions.__struct_fields__, side)
    conditions = Conditions(**{key: _texts(key, value, side) for key, value in table.items()})
    for key, value in table.items():
        if isinstance(value, str) and re.search(r"[,;](?!\d)", value):
            advice = 'write ["one", "another"], or ["one, two"] if the comma is part of it'
            raise _Mistake(f"{value!r:.60} looks like a list: {advice}", side, key)
    for key in ("desk", "source"):
        for name in getattr(conditions, key):
            if name.startswith("*") or name.endswith("*"):
                raise _Mistake(f"a {key} is matched whole, so list each in place of {name!r:.60}", side, key, name)
    for tag in conditions.language:
        if not _LANGUAGE_TAG.fullmatch(tag):
            raise _Mistake(f'a language is a tag such as "fr" or "pt-BR", not {tag!r:.40}', side, "language", tag)
    for key in PHRASE_KEYS:
        for phrase in getattr(conditions, key):
            try:
                words_of(phrase)
            except BadInput as error:
                raise _Mistake(str(error), side, key, phrase) from None
    return conditions


def _texts(key: str, value: object, *within: str) -> Texts:
    """One text stands for a list of one. Each gets the spelling of a code, which only tidies any other."""
    given: list[Any] = value if isinstance(value, list) else [value]
    for text in given or [given]:
        if not (isinstance(text, str) and normal_code(text) and len(text) <= limits.CODE_LENGTH):
            expected = f"a text in quotes, of 1 to {limits.CODE_LENGTH} characters, or a list of them"
            raise _Mistake(f"{key!r} takes {expected}, not {text!r:.40}", *within, key, str(text))
    return tuple(dict.fromkeys(map(normal_code, given)))


def _check_keys(table: dict[str, Any], known: Collection[str], *within: str) -> None:
    for key in table:
        if key in known:
            continue
        if key == "new_codes":
            advice = "put it above the first rule"
        elif "name" in known and key in Conditions.__struct_fields__:
            advice = f"write when.{key}"
        elif within and key in Rule.__struct_fields__:
            advice = f"it is no condition, so move it out of {within[0]!r}, above any [rule.{within[0]}]"
        elif "rule" in known and key in Rule.__struct_fields__:
            advice = "begin each rule with [[rule]]"
        elif near := get_close_matches(key.lower(), known, 1, 0.7):
            advice = f"did you mean {near[0]!r}?"
        else:
            advice = f"choose from {', '.join(known)}"
        raise _Mistake(f"unknown key {key!r:.40}: {advice}", *within, key)
