"""Says in plain words what is wrong with a request, where msgspec says it in terms of types and paths."""

import re

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}

_WORDINGS = [
    (r"Expected `array` of length <= (\d+)", r"may have at most \1 items"),
    (r"Expected `array` of length >= 1|Expected `str` of length >= 1", "must not be empty"),
    (r"Expected `str` of length <= (\d+)", r"may have at most \1 characters"),
    (r"Expected `\w+` >= (\S+)", r"must be at least \1"),
    (r"Expected `\w+` <= (\S+)", r"must be at most \1"),
    (r"Invalid RFC3339 encoded date", "must be a date, such as 2026-01-31"),
    (r"Invalid RFC3339 encoded datetime", "must be a time, such as 2026-01-31T09:00:00Z"),
    (r"Invalid enum value (.*)", r"cannot be \1"),
    (r"Object missing required field `(.*)`", r"needs \1"),
    (r"Object contains unknown field `(.*)`", r"has an unknown field, \1"),
    *((rf"Expected `{kind}[^`]*`, got `\w+`", f"must be {words}") for kind, words in _KINDS.items()),
]


def in_words(error: Exception) -> str:
    """A message that is not msgspec's own is in words already, and only gains the name of its field."""
    message, _, path = str(error).partition(" - at `$")
    field = re.sub(r"^\[(\d+)\]", r"item \1", path.strip("`."))
    for pattern, wording in _WORDINGS:
        if found := re.fullmatch(pattern, message):
            return f"{field or 'the request'} {found.expand(wording)}"
    return f"{field}: {message}" if field else message
