"""What the store says of models: which have been fitted, and which imports the next may have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from wirecoder.store import facts
from wirecoder.store.facts import ModelAccepted, ModelFact, ModelFitted, ModelPinned, ModelRefused
from wirecoder.store.snapshot import Snapshot

MOST_NOTES = 40


@dataclass(frozen=True)
class ModelHistory:
    """`fits` is oldest first, and `imports` is the position after the newest import began or ended."""

    imports: int
    fits: Sequence[ModelFitted] = ()
    last_refusal: ModelRefused | None = None
    pin: ModelPinned | None = None
    accepted: int = 0

    @classmethod
    def of(cls, imports: int, known: Sequence[ModelFact]) -> "ModelHistory":
        known = sorted(known, key=lambda fact: fact.position)
        return cls(
            imports,
            [fact for fact in known if isinstance(fact, ModelFitted)],
            next((fact for fact in reversed(known) if isinstance(fact, ModelRefused)), None),
            next((fact for fact in known if isinstance(fact, ModelPinned)), None),
            max((fact.imports for fact in known if isinstance(fact, ModelAccepted)), default=0),
        )

    @property
    def refusal(self) -> ModelRefused | None:
        """The last refusal, until it is accepted or a model with a later import goes live.

        It overrules any replica that found nothing wrong with the same imports.
        """
        refusal = self.last_refusal
        if refusal is None or self.accepted >= refusal.imports:
            return None
        return None if any(fit.imports > refusal.imports for fit in self.fits) else refusal

    @property
    def trusted(self) -> int | None:
        """The imports before this position need no trial. None if no model is known, to compare a new one with."""
        if self.refusal:
            return self.refusal.trusted
        return max([self.accepted, *(fit.imports for fit in self.fits)]) if self.fits or self.accepted else None

    @property
    def limit(self) -> int | None:
        """The `imports` that every model must have. None if the newest may go live, or at least be tried.

        A refusal is tried again only after another import: tried at every refit, it would one day pass by luck.
        """
        if self.pin:
            return self.pin.imports
        return self.refusal.trusted if self.refusal and self.imports <= self.refusal.imports else None

    def free_slot(self, version: int) -> int:
        """Where to note a new fit. The last fit with each set of imports is kept longest, for rolling back to.

        The choice depends on the version so that replicas which fit at once seldom take the same slot.
        """
        if same := [fit.slot for fit in self.fits if fit.position == version]:
            return same[0]
        last_with = {fit.imports: fit for fit in self.fits}
        unused = sorted(set(range(MOST_NOTES)) - {fit.slot for fit in self.fits})
        superseded = [fit.slot for fit in self.fits if last_with[fit.imports] is not fit]
        choices = unused or superseded[: MOST_NOTES // 4] or [self.fits[0].slot]
        return choices[version % len(choices)]


def history(snapshot: Snapshot, unwritten: Iterable[ModelFact] = ()) -> ModelHistory:
    """`unwritten` are a replica's own notes, which the store may lack."""
    rows = snapshot.session.run(
        """SELECT offset, value FROM facts WHERE key GLOB 'note/model/*'
           UNION ALL
           SELECT offset, value FROM facts WHERE key IN ('note/refused-model', 'model/pin', 'model/accepted')"""
    )
    stored = [(offset, cast(ModelFact, facts.decode(value))) for offset, value in rows]
    known = [fact for offset, fact in stored if fact.position <= offset]
    noted = {(type(fact), fact.position) for fact in known}
    known += [fact for fact in unwritten if (type(fact), fact.position) not in noted]
    return ModelHistory.of(snapshot.import_version(), known)


def is_undone(snapshot: Snapshot, refusal: ModelRefused) -> bool:
    """Whether every import that was refused has been undone since, which writes its entry again."""
    query = "SELECT 1 FROM records WHERE key GLOB 'imports/*' AND offset BETWEEN ? AND ?"
    return not snapshot.session.value(query, refusal.trusted, refusal.imports - 1)


def ever_corrected(snapshot: Snapshot, ids: Iterable[str]) -> set[str]:
    """Those ids that have a correction, even one that has been undone."""
    return {row[0] for row in snapshot.session.among("SELECT story_id FROM corrections WHERE story_id IN ({})", ids)}


def has_corrected(snapshot: Snapshot, stories: int) -> bool:
    """Whether at least so many stories have a correction in force."""
    query = "SELECT count(*) FROM (SELECT DISTINCT story_id FROM corrections WHERE NOT undone LIMIT ?)"
    return bool(snapshot.session.value(query, stories) >= stories)
