"""From an archive's stories to a scorer: reads and indexes them, and fits a model with or without a teacher's help."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec import structs

from wirecoder.classifier import fitting
from wirecoder.classifier.index.archive import Archive
from wirecoder.classifier.index.fresh import Fresh
from wirecoder.classifier.index.index import Index
from wirecoder.classifier.index.intake import take_in
from wirecoder.classifier.index.pins import Rulings
from wirecoder.classifier.languages import count_languages
from wirecoder.classifier.meaning import student
from wirecoder.classifier.meaning.codings import Codings
from wirecoder.classifier.methods import method_named
from wirecoder.classifier.recipe import Recipe
from wirecoder.classifier.scorer import Scorer
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.vocabulary import Concept
from wirecoder.support.progress import Progress


def fit_scorer(
    stories: Iterable[CodedStory],
    codings: Codings | None,
    recipe: Recipe,
    labels: Mapping[str, Sequence[str]],
    concepts: Sequence[Concept],
    progress: Progress,
) -> Scorer:
    kind = method_named(recipe.method)
    stories = [*stories, *codings.stories, *codings.words] if codings else stories
    intake = take_in(stories, kind.STEMS, progress, field_names=kind.story_fields())
    progress("Indexing", 0, None)
    archive, rulings = Archive.of(intake, labels, kind.STEMS), Rulings.of(intake.rulings)
    languages = count_languages(intake.languages)
    del intake
    if codings and codings.by_scheme:
        model, segment, provisional = student.fit(archive, codings, recipe, progress)
    else:
        (model, segment), provisional = fitting.fit(archive, recipe, progress), None
    model = structs.replace(model, languages=languages)
    return Scorer(model, Index(segment, Fresh([]), rulings), model.codes, provisional, concepts)
