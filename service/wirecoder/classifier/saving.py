"""What a saved model holds. `index/files.py` writes and checks its files."""

from pathlib import Path
from typing import Any, Generic

from msgspec import Struct

from wirecoder.classifier.index import files
from wirecoder.classifier.index.fresh import Fresh, Tier
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.pins import Rulings
from wirecoder.classifier.index.segment import Segment
from wirecoder.classifier.methods import method_named
from wirecoder.classifier.methods.model import AnyMethod, Model
from wirecoder.classifier.provisional import Provisional
from wirecoder.classifier.recipe import Recipe
from wirecoder.classifier.scorer import Scorer
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.rules.rule import Rules
from wirecoder.domain.spelling import normal_code
from wirecoder.domain.vocabulary import Concept


class _Heading(Struct):
    """The part of a saved model that is read first, as it says which method's types the rest has."""

    recipe: Recipe


class _Contents(_Heading, Generic[AnyMethod]):
    model: Model[AnyMethod]
    fitted: Segment
    fresh: list[Tier]
    rulings: Rulings
    codes: list[str]
    provisional: Provisional | None = None
    concepts: list[Concept] = []
    rules: str = ""


def save(path: Path, recipe: Recipe, scorer: Scorer, rules: Rules) -> None:
    fitted, fresh, rulings = scorer.index
    contents = scorer.model, fitted, fresh.tiers, rulings, scorer.codes, scorer.provisional, list(scorer.concepts)
    files.save(_Contents(recipe, *contents, rules.text), path)


def load(path: Path, quick: bool) -> tuple[Recipe, Scorer, Rules]:
    saved = files.Saved(path, quick)
    shape: Any = _Contents
    contents = saved.read(shape[method_named(saved.read(_Heading).recipe.method)])
    index = Index(contents.fitted, Fresh(contents.fresh), contents.rulings.respelt())
    # An older model may have two spellings of a code. Each keeps its number, and the surer counts.
    codes = list(map(normal_code, contents.codes))
    scorer = Scorer(contents.model, index, codes, contents.provisional, contents.concepts)
    return contents.recipe, scorer, parse_rules(contents.rules, f"the rules in {path}")
