"""What a finishing step must do, and what it is given."""

from typing import Protocol

from msgspec import Struct

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.neighbours import Neighbours
from wirecoder.classifier.methods.interface import Method
from wirecoder.classifier.methods.limits import Limits
from wirecoder.classifier.methods.model import Model
from wirecoder.classifier.provisional import Provisional
from wirecoder.classifier.text.terms import ScannedText
from wirecoder.domain.messages import AssignedCode, Assignment, Story
from wirecoder.domain.rules.book import RuleBook
from wirecoder.domain.rules.effects import InForce
from wirecoder.domain.vocabulary import Vocabulary


class Context(Struct, frozen=True):
    """What a coder knows and was asked for. It is the same from one batch to the next."""

    model: Model[Method]
    index: Index
    index_is_empty: bool
    codes: list[str]
    """Every code by its number: the model's, then those that have been taught since the fit."""
    thresholds: Array
    """The least confidence at which each of `codes` is given."""
    limits: Limits | None
    vocabulary: Vocabulary
    with_ancestors: bool
    provisional: Provisional | None = None
    with_reasons: bool = True
    rules: RuleBook | None = None
    """As `vocabulary` reads them."""


class ScoredBatch(Struct, frozen=True, gc=False):
    """Some stories, and a row of each table for each. A canceled story is scored as if it had no text."""

    stories: list[Story]
    scanned: ScannedText
    vectors: Rows
    """TF-IDF, with terms numbered by the fitted lexicon."""
    neighbours: Neighbours
    """With stories numbered as in the index."""
    confidences: Rows
    """Of every candidate code, whether or not it reaches its threshold."""
    unfamiliar: frozenset[int] = frozenset()
    """The positions of the stories in an unfamiliar language. They have no candidates."""

    def hashed_vectors(self) -> Rows:
        return Rows(self.vectors.starts, self.scanned.terms.keys, self.vectors.values)


class Draft(Struct, gc=False):
    """A batch's assignments while the steps work on them."""

    assignments: list[Assignment] = []
    """One for each story, with its codes surest first."""
    given: Rows = Rows.of([])
    """The numbers of the codes that reached their thresholds. Later steps do not update it."""
    given_codes: list[AssignedCode] = []
    """What the assignments hold for each entry of `given`."""
    settled: frozenset[int] = frozenset()
    """The positions of the stories whose whole set of codes an editor has settled, perhaps as none."""
    refused: dict[int, list[str]] = {}
    """By position, the codes that editors have removed from a story."""
    rules: dict[int, InForce] = {}
    """By position, the editorial rules that apply to a story, if any do."""


class Step(Protocol):
    """A module with these two functions. Threads share it, so it may change nothing but the draft."""

    def is_needed(self, context: Context) -> bool:
        """Whether the step could change anything. Asked once for a context, so that an idle step costs nothing."""

    def apply(self, draft: Draft, batch: ScoredBatch, context: Context) -> None:
        """Change `draft.assignments` in place. One that is left with no codes will abstain."""


def has_text(story: Story) -> bool:
    return bool(story.headline.strip() or story.body.strip())
