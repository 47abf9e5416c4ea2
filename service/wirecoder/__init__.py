"""Codes news stories by reasoning from the stories that editors have already coded."""

from importlib import import_module
from typing import TYPE_CHECKING

from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.messages import AssignedCode, Assignment, CodedStory, Correction, Neighbour, Story
from wirecoder.support.errors import BadInput, WirecoderError

if TYPE_CHECKING:
    from wirecoder.analysis.suspects import Suspect, find_suspects
    from wirecoder.classifier.coder import Coder
    from wirecoder.formats.rules import read_rules
    from wirecoder.formats.vocabulary.readers import read_vocabulary
    from wirecoder.pretrained.meaning import Meaning

__all__ = [
    "AssignedCode",
    "Assignment",
    "BadInput",
    "CodedStory",
    "Coder",
    "Correction",
    "Meaning",
    "Neighbour",
    "Recipe",
    "Story",
    "Suspect",
    "WirecoderError",
    "find_suspects",
    "read_rules",
    "read_vocabulary",
]


# These bring in numba, which `wirecoder --help` and `send` should not wait for.
_LAZY = {
    "Coder": "classifier.coder",
    "Suspect": "analysis.suspects",
    "find_suspects": "analysis.suspects",
    "Meaning": "pretrained.meaning",
    "read_rules": "formats.rules",
    "read_vocabulary": "formats.vocabulary.readers",
}


def __getattr__(name: str) -> object:
    if name in _LAZY:
        return getattr(import_module(f"wirecoder.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'wirecoder' has no attribute {name!r}")
