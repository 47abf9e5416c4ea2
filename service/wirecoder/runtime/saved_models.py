"""The models fitted from a cache, kept beside it so that a restart needs no fit.

Run as a program, this fits one. The service does so in another process, so that the fit never holds up its event loop.
"""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from wirecoder.classifier.coder import Coder
from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.training_story import TrainingStory
from wirecoder.runtime.serving_model import ServingModel, in_vocabulary
from wirecoder.store.cache import Cache
from wirecoder.store.training_store import digest
from wirecoder.support.errors import Unavailable, WirecoderError


def fit_model(cache: Cache, recipe: Recipe) -> None:
    with ExitStack() as reading:
        snapshot = reading.enter_context(cache.snapshot())
        version, vocabulary = snapshot.position, snapshot.vocabulary()

        def stories() -> Iterator[TrainingStory]:
            yield from in_vocabulary(snapshot.training_stories(), vocabulary)
            reading.close()  # An open snapshot would keep erased text on the disk for as long as the fit takes.

        coder = Coder.fit(stories(), recipe, labels=vocabulary.labels())
    path = cache.folder / "models" / f"{version}-{digest(recipe)}"
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        coder.save(path)
    # An older model may know a story that has since been killed. Whoever has it mapped keeps it until they swap.
    for older_version, older in _saved(cache, "*"):
        if older_version < version:
            shutil.rmtree(older, ignore_errors=True)


def load_newest(cache: Cache, recipe: Recipe, *, ancestors: bool) -> ServingModel | None:
    """A model that cannot be loaded, or is ahead of the cache, is deleted: it can be fitted again."""
    for version, path in sorted(_saved(cache, digest(recipe)), reverse=True):
        try:
            if version <= cache.position():
                return ServingModel.of(Coder.load(path), version, ancestors=ancestors)
        except Unavailable:
            raise
        except WirecoderError:
            pass
        shutil.rmtree(path, ignore_errors=True)
    return None


def _saved(cache: Cache, recipe_digest: str) -> list[tuple[int, Path]]:
    return [(int(path.name.partition("-")[0]), path) for path in cache.folder.glob(f"models/[0-9]*-{recipe_digest}")]


def fit_command(cache: Cache, recipe: Recipe) -> list[str]:
    """The program ends early if its standard input closes, so it never outlives the service."""
    return [sys.executable, "-m", __name__, str(cache.folder), msgspec.json.encode(recipe).decode()]


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)
    with closing(Cache(Path(sys.argv[1]))) as opened:
        fit_model(opened, msgspec.json.decode(sys.argv[2], type=Recipe))
