"""The work that takes a fit. The service has another process do it, so that it never holds up the event loop."""

import asyncio
import shutil
import sys
from asyncio.subprocess import PIPE
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from wirecoder.analysis.suspects import find_suspects
from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.messages import Story
from wirecoder.pretrained.meaning import Meaning
from wirecoder.pretrained.models import Choice
from wirecoder.runtime import saved_models
from wirecoder.runtime.comparison import FEWEST_STORIES, Comparison
from wirecoder.runtime.suspects import MOST_SUSPECTS, Found, outdated_codes, stories_to_check
from wirecoder.runtime.training_set import TrainingSet
from wirecoder.runtime.trial import Side, Teacher, fit_as_served, run_trial
from wirecoder.store import models
from wirecoder.store.cache import Cache
from wirecoder.store.facts import ModelFitted, ModelRefused
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

_VECTORS = "meaning"
"""The folder, in the cache's, that keeps the teacher's vectors."""


class Verdict(Struct):
    """What came of trying new imports. There is no `comparison` if there was no trial."""

    comparison: Comparison | None = None
    refusal: ModelRefused | None = None


class Fitting(Struct, tag=True, kw_only=True):
    """A job that fits models as the service does."""

    meaning: Choice | None = None
    wire: list[Story] = []

    def teacher(self, cache: Cache) -> Teacher | None:
        return Teacher(Meaning(self.meaning.model, cache.folder / _VECTORS), self.wire) if self.meaning else None


class Refit(Fitting):
    """Fit and save the model that is to serve, with new imports unless they make it clearly worse."""

    recipe: Recipe
    own_notes: list[ModelFitted | ModelRefused]

    def run(self, cache: Cache) -> Verdict:
        with cache.snapshot() as snapshot:
            history = models.history(snapshot, self.own_notes)
            refused = history.refusal if history.refusal and not models.is_undone(snapshot, history.refusal) else None
        imports = history.imports if history.limit is None else history.limit
        verdict, trusted, teacher = Verdict(), history.trusted, self.teacher(cache)
        if history.limit is None and trusted is not None and history.imports > trusted:
            verdict = self._try(cache, trusted, imports, teacher)
            # Too few judged stories do not acquit an import that has been found to be bad.
            if refused and not (verdict.comparison and verdict.comparison.has_enough_stories):
                verdict.refusal = structs.replace(refused, position=imports - 1, imports=imports)
        if verdict.refusal:
            imports = verdict.refusal.trusted

        if teacher is None:
            # Vectors from a time with --meaning would outlive their stories.
            shutil.rmtree(cache.folder / _VECTORS, ignore_errors=True)
        with TrainingSet(cache, imports) as stories:
            teacher = teacher and teacher.public_in(stories)
            coder = fit_as_served(stories, self.recipe, stories.vocabulary, teacher)
        saved_models.save(cache, coder, stories.version, imports, self.meaning)
        return verdict

    def _try(self, cache: Cache, trusted: int, imports: int, teacher: Teacher | None) -> Verdict:
        trial = run_trial(cache, Side(self.recipe, trusted), Side(self.recipe, imports), FEWEST_STORIES, teacher)
        if trial is None:
            return Verdict()
        comparison, stories = trial
        if not comparison.is_clearly_worse:
            return Verdict(comparison)
        f1, trusted_f1 = comparison.other.f1 or 0, comparison.serving.f1 or 0
        # The offset of the import's closing mark: the model that is fitted in its place has a later version.
        version = imports - 1
        refusal = ModelRefused(version, imports, clock.now(), stories, f1, trusted, trusted_f1, comparison.stories)
        return Verdict(comparison, refusal)


class ShadowTrial(Fitting):
    """Compare other settings with the live ones, given the same imports. Nothing is saved."""

    live: Recipe
    shadow: Recipe
    imports: int

    def run(self, cache: Cache) -> Verdict:
        sides = Side(self.live, self.imports), Side(self.shadow, self.imports)
        trial = run_trial(cache, *sides, fewest=1, teacher=self.teacher(cache))
        return Verdict(trial[0] if trial else None)


class FindSuspects(Struct, tag=True):
    def run(self, cache: Cache) -> Found:
        with cache.snapshot() as snapshot:
            stories, outdated = stories_to_check(snapshot), outdated_codes(snapshot, snapshot.vocabulary())
        return Found(snapshot.position, find_suspects(stories, MOST_SUSPECTS), outdated=outdated)


Job = Refit | ShadowTrial | FindSuspects
Result = TypeVar("Result", Verdict, Found)


def fit_command(cache: Cache, job: Job) -> list[str]:
    """The program ends early if its standard input closes, so it never outlives the service.

    A job with meaning first reads its wire from there, as one line, so that the text is never in a file.
    """
    job = structs.replace(job, wire=[]) if isinstance(job, Fitting) else job
    return [
        sys.executable,
        "-m",
        "wirecoder.runtime.fitting_process",
        str(cache.folder),
        msgspec.json.encode(job).decode(),
    ]


async def in_subprocess(cache: Cache, job: Job, result: type[Result]) -> Result:
    """Raises `Unavailable` or `OSError` if it fails. Cancelling it ends the process."""
    # In a session of its own, Ctrl-C reaches the service alone.
    process = await asyncio.create_subprocess_exec(
        *fit_command(cache, job), stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    assert process.stdin is not None and process.stdout is not None and process.stderr is not None
    try:
        if isinstance(job, Fitting) and job.meaning:
            process.stdin.write(await asyncio.to_thread(msgspec.json.encode, job.wire) + b"\n")
        stdout, stderr = await asyncio.gather(process.stdout.read(), process.stderr.read())
        status = await process.wait()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if status or not stdout:
        raise Unavailable(_last_line(stderr) or f"its process ended with status {status}")
    return msgspec.json.decode(_last_line(stdout), type=result)


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
