"""Codes news stories by reasoning from the stories that editors have already coded."""

from typing import TYPE_CHECKING

from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.messages import AssignedCode, Assignment, CodedStory, Correction, Neighbour, Story
from wirecoder.support.errors import BadInput, WirecoderError

if TYPE_CHECKING:
    from wirecoder.classifier.coder import Coder

__all__ = [
    "AssignedCode",
    "Assignment",
    "BadInput",
    "CodedStory",
    "Coder",
    "Correction",
    "Neighbour",
    "Recipe",
    "Story",
    "WirecoderError",
]


def __getattr__(name: str) -> object:
    # Coder brings in numba, which `wirecoder --help` and `send` should not wait for.
    if name == "Coder":
        from wirecoder.classifier.coder import Coder

        return Coder
    raise AttributeError(f"module 'wirecoder' has no attribute {name!r}")
