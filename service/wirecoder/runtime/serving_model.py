"""All that coding a story depends on, as of one position in the training topic."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from wirecoder.classifier.coder import Coder
from wirecoder.domain.messages import Assignment, Story
from wirecoder.domain.rules.rule import Rules
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.runtime import targets
from wirecoder.runtime.comparison import FEWEST_STORIES
from wirecoder.runtime.recent_wire import withdrawn
from wirecoder.store import models, rule_history, scoreboard
from wirecoder.store.late_imports import LateImports
from wirecoder.store.snapshot import Snapshot
from wirecoder.support.iterables import batched

REFIT_AFTER_CHANGES = 10_000

_MOST_FRESH = 2 * REFIT_AFTER_CHANGES
"""Imported stories that would take the fresh segment past this wait for the refit. Corrections never do."""

_STORIES_AT_ONCE = 500


@dataclass(frozen=True)
class ServingModel:
    """Immutable, so coding takes no lock. The versions are training positions: that of the fit, and that reached."""

    coder: Coder
    public_coder: Coder
    """The coder without the pins of held stories, for callers who must not learn what editors said of those."""
    vocabulary: Vocabulary
    ancestors: bool
    model_version: int
    index_version: int
    fitted_stories: int
    imports: int
    """It was fitted on the imports before this position."""
    fitted_thresholds: Mapping[str, float]
    """Those that the fit chose. The coder has them as the audit has moved them."""
    imports_learnt: int = 0
    """It has learnt the imports before this position since the fit."""
    imports_wait: bool = False
    """Whether it has passed over stories of a later import."""
    changes: int = 0
    """How many times a training story has changed since the fit."""
    killed: frozenset[str] = frozenset()
    rules_position: int = 0
    """The position just after its rules were loaded, or 0."""

    @classmethod
    def of(cls, coder: Coder, version: int, imports: int, *, ancestors: bool) -> "ServingModel":
        """A model as it was fitted. It must be `refreshed` before use, to get the vocabulary, rules and kills."""
        return cls(coder, coder, Vocabulary(()), ancestors, version, version, len(coder), imports, coder.thresholds)

    @property
    def rules(self) -> Rules:
        """The editorial rules in force."""
        return self.coder.rules

    def code(self, stories: Sequence[Story], *, reasons: bool, public: bool = False) -> list[Assignment]:
        """The stories must come from `as_story` or a format's reader, as they are not checked again."""
        assignments = (self.public_coder if public else self.coder).classify(stories, reasons=reasons, checked=True)
        for assignment in assignments:
            assignment.index_version, assignment.model_version = self.index_version, self.model_version
        return assignments

    def audited_thresholds(self, snapshot: Snapshot) -> dict[str, float]:
        recipe = self.coder.recipe
        if not targets.has_any(recipe):
            return dict(self.fitted_thresholds)
        audits = scoreboard.latest_with_candidates(snapshot.session, targets.MOST_STORIES)
        return targets.moved_thresholds(recipe, self.fitted_thresholds, audits)

    def with_thresholds(self, thresholds: Mapping[str, float]) -> "ServingModel":
        if thresholds == self.coder.thresholds:
            return self
        coder, public_coder = (each.with_thresholds(thresholds) for each in (self.coder, self.public_coder))
        return replace(self, coder=coder, public_coder=public_coder)

    def refreshed(self, snapshot: Snapshot) -> "ServingModel":
        """Brought up to the snapshot with no refit."""
        vocabulary = self.vocabulary
        if snapshot.vocabulary_version() > (self.index_version if vocabulary.concepts else 0):
            vocabulary = snapshot.vocabulary()
        new_kills = snapshot.killed_since(self.index_version if self.killed else 0)

        learn: list[TrainingStory] = []
        forget, changes, imports_wait = [], self.changes, self.imports_wait
        room = _MOST_FRESH - self.coder.fresh
        has_late_imports = snapshot.import_version() > self.imports
        is_guarded = has_late_imports and guards_imports(snapshot)
        for story_id, story, waits in self._changes(snapshot, is_guarded=is_guarded):
            if waits:
                imports_wait = True
                continue
            changes += 1
            if story is None:
                forget.append(story_id)
            elif len(learn) < room or _was_corrected(story, snapshot):
                learn.append(story)
        if self.coder.is_provisional and (gone := withdrawn(snapshot, snapshot.changed_ids(self.index_version))):
            gone.intersection_update(self.coder.provisional_ids)
            forget, changes = [*forget, *gone], changes + len(gone)
        coder = self.coder.with_vocabulary(vocabulary, ancestors=self.ancestors)
        if (rules_position := rule_history.position(snapshot.session)) != self.rules_position:
            coder = coder.with_rules(snapshot.rules(), check=False)
        if learn or forget:
            coder = coder.taught(learn, forget)
        held = snapshot.held_with_pins()
        return replace(
            self,
            coder=coder,
            public_coder=coder.taught([], forget=held) if held else coder,
            vocabulary=vocabulary,
            index_version=snapshot.position,
            changes=changes,
            imports_learnt=snapshot.import_version() if has_late_imports and not is_guarded else self.imports_learnt,
            imports_wait=imports_wait,
            rules_position=rules_position,
            killed=self.killed.union(new_kills) if new_kills else self.killed,
        )

    def _changes(self, snapshot: Snapshot, *, is_guarded: bool) -> Iterator[tuple[str, TrainingStory | None, bool]]:
        """Each training change, and whether it must wait for a refit. A story that waits stays as the model has it.

        One that has been corrected never waits, as its pins must come and go at once.
        """
        changes = snapshot.training_changes(self.index_version)
        if not is_guarded:
            yield from ((story_id, story, False) for story_id, story in changes)
            return
        late = LateImports(snapshot, self.imports)
        for some in batched(changes, _STORIES_AT_ONCE):
            stories = {story_id: story for story_id, story in some if story}
            touched = late.touched(list(stories.values()))
            ids = {id: story_id for story_id in touched for id in (story_id, *stories[story_id].earlier_ids)}
            corrected = {ids[id] for id in models.ever_corrected(snapshot, ids)}
            edited = {story.id: story for story in late.without([stories[story_id] for story_id in corrected])}
            for story_id, story in some:
                if story_id in corrected:
                    yield story_id, edited.get(story_id), False
                else:
                    yield story_id, story, story_id in touched


def _was_corrected(story: TrainingStory, snapshot: Snapshot) -> bool:
    """Even by a correction that has been undone, which leaves no trace in the story."""
    return bool(story.pins or story.corrected or models.ever_corrected(snapshot, (story.id, *story.earlier_ids)))


def guards_imports(snapshot: Snapshot) -> bool:
    """Whether a new import must wait for a refit. With no pin, and too few judged stories for a trial, it need not."""
    return models.has_corrected(snapshot, FEWEST_STORIES) or models.history(snapshot).limit is not None
