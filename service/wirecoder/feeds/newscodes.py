"""One spelling for each of IPTC's NewsCodes, whichever feed or vocabulary file it came from."""

import re

_ALIASES = {"mediatopic": "medtop", "subjectcode": "subj"}
"""The qcode aliases that IPTC's catalog recommends for the schemes that stories are coded in."""

_URI = re.compile(rf"https?://cv\.iptc\.org/newscodes/({'|'.join(_ALIASES)})/(\w+)/?")


def spell(code: str) -> str:
    """A Media Topic or Subject Code as a qcode, such as `medtop:04000000`. Any other code is returned as it is."""
    match = code.startswith("http") and _URI.fullmatch(code)
    return f"{_ALIASES[match[1]]}:{match[2]}" if match else code
