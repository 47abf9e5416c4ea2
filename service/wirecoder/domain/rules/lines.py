"""Finds the line of a key or a value in a rules file, which `tomllib` does not tell."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wirecoder.domain.spelling import normal_code

_TOKEN = re.compile(
    r"""\#.*
    | \"\"\"(?:[^\\]|\\[\s\S])*?\"{3,5} | '''[\s\S]*?'{3,5} | "(?:[^"\\]|\\.)*+" | '[^']*'
    | [\w-]+ | \S""",
    re.VERBOSE,
)


class _Token(NamedTuple):
    text: str
    """Without quotes."""
    start: int
    is_key: bool
    rule: int | None
    """The index of the last rule that has begun."""


def line_of(text: str, rule: int | None, path: Sequence[str]) -> int:
    """`text` must be valid TOML. As much of the path is followed as can be found, and None stands for no rule."""
    tokens = [token for token in _tokens(text) if rule is None or token.rule == rule]
    place = 0
    for step in path:
        found = [at for at in range(place, len(tokens)) if normal_code(tokens[at].text) == normal_code(step)]
        place = next((at for at in found if tokens[at].is_key), found[0] if found else place)
    return text.count("\n", 0, tokens[place].start) + 1 if tokens else 1


def _tokens(text: str) -> Iterator[_Token]:
    """A rule begins at `[[rule]]`, or at a table in the list `rule = [...]`."""
    found = [each for each in _TOKEN.finditer(text) if not each[0].startswith("#")]
    spelt = [tomllib.loads(f"text = {each[0]}")["text"] if each[0][0] in "'\"" else each[0] for each in found]
    rule, depth, is_listing = None, 0, False
    for at, each in enumerate(found):
        if depth == 0:
            is_listing = spelt[max(0, at - 2) : at + 1] == ["rule", "=", "["]
        is_header = depth == 0 and spelt[at : at + 4] == ["[", "[", "rule", "]"]
        if is_header or (is_listing and depth == 1 and each[0] == "{"):
            rule = 0 if rule is None else rule + 1
        depth += (each[0] in ("[", "{")) - (each[0] in ("]", "}"))
        is_key = spelt[at + 1 : at + 2] in (["="], ["."]) or spelt[at - 1] == "."
        yield _Token(spelt[at], each.start(), is_key, rule)
