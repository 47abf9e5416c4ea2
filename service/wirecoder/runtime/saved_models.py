"""The models fitted from a store, kept beside it so that a restart needs no fit.

Run as a program, this fits one. The service does so in another process, where no heartbeat waits for it.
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
from wirecoder.domain.training_story import Lesson
from wirecoder.runtime.serving_model import Edition, in_force
from wirecoder.store.replica import digest
from wirecoder.store.store import Store
from wirecoder.support.errors import WirecoderError


def fit_model(store: Store, recipe: Recipe) -> None:
    with ExitStack() as reading:
        snapshot = reading.enter_context(store.snapshot())
        version, vocabulary = snapshot.position, snapshot.vocabulary()

        def lessons() -> Iterator[Lesson]:
            yield from in_force(snapshot.lessons(), vocabulary)
            reading.close()  # An open snapshot would keep erased text on the disk for as long as the fit takes.

        coder = Coder.fit(lessons(), recipe, labels=vocabulary.labels())
    path = store.folder / "models" / f"{version}-{digest(recipe)}"
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        coder.save(path)
    # An older model may know a story that has since been killed. Whoever has it mapped keeps it until they swap.
    for older_version, older in _saved(store, "*"):
        if older_version < version:
            shutil.rmtree(older, ignore_errors=True)


def load_newest(store: Store, recipe: Recipe) -> Edition | None:
    """A model that cannot be loaded, or is ahead of the store, is deleted: it can be fitted again."""
    for version, path in sorted(_saved(store, digest(recipe)), reverse=True):
        try:
            if version <= store.position():
                return Edition.of(Coder.load(path), version)
        except WirecoderError:
            pass
        shutil.rmtree(path, ignore_errors=True)
    return None


def _saved(store: Store, recipe_digest: str) -> list[tuple[int, Path]]:
    return [(int(path.name.partition("-")[0]), path) for path in store.folder.glob(f"models/[0-9]*-{recipe_digest}")]


def fit_command(store: Store, recipe: Recipe) -> list[str]:
    """The program ends early if its standard input closes, so it never outlives the service."""
    return [sys.executable, "-m", __name__, str(store.folder), msgspec.json.encode(recipe).decode()]


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)
    with closing(Store(Path(sys.argv[1]))) as opened:
        fit_model(opened, msgspec.json.decode(sys.argv[2], type=Recipe))
