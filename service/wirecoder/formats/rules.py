"""Reads a file of editorial rules."""

from os import PathLike
from pathlib import Path

from wirecoder.domain import limits
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.rules.rule import Rules
from wirecoder.formats.files import lines_of, opened
from wirecoder.support.errors import BadInput


def read_rules(path: str | PathLike[str]) -> Rules:
    """Raises `BadInput` with the line of the first mistake. Its codes are checked where the rules are put to use."""
    lines, size = [], 0
    with opened(Path(path)) as (stream, position):
        for line in lines_of(stream, position):
            # Pasted text often has no-break spaces. In a value they would count as plain ones anyway.
            lines.append(line.rstrip("\r\n").replace("\xa0", " "))
            if (size := size + len(line)) > limits.MESSAGE_BYTES:
                raise BadInput(f"a file of rules may have at most {limits.MESSAGE_BYTES:,} characters", "too_large")
    return parse_rules("".join(f"{line}\n" for line in lines), position.file)
