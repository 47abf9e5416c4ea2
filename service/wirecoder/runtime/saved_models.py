"""The models fitted from a cache, kept beside it so that a restart needs no fit. A refused model is never saved."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wirecoder.classifier.coder import Coder
from wirecoder.classifier.recipe import Recipe
from wirecoder.pretrained.models import Choice
from wirecoder.runtime.serving_model import ServingModel
from wirecoder.store.cache import Cache
from wirecoder.store.training_store import digest
from wirecoder.support.errors import Unavailable, WirecoderError


class _Saved(NamedTuple):
    version: int
    imports: int
    path: Path


def save(cache: Cache, coder: Coder, version: int, imports: int, meaning: Choice | None = None) -> None:
    """With `meaning`, a model depends on the wire too, so it takes the place of one of the same version."""
    recipe_digest = _digest(coder.recipe, meaning)
    path = cache.folder / "models" / f"{version}-{imports}-{recipe_digest}"
    path.parent.mkdir(exist_ok=True)
    if meaning or not path.exists():
        coder.save(path)
    # An older model may know a story that has since been killed. Whoever has it mapped keeps it until they swap.
    for other in _saved(cache, "*"):
        if other.version < version or (other.version == version and other.imports != imports):
            shutil.rmtree(other.path, ignore_errors=True)


def load_newest(cache: Cache, recipe: Recipe, *, ancestors: bool, meaning: Choice | None = None) -> ServingModel | None:
    """A model that cannot be loaded, or is ahead of the cache, is deleted: it can be fitted again."""
    for version, imports, path in sorted(_saved(cache, _digest(recipe, meaning)), reverse=True):
        try:
            if version <= cache.position():
                return ServingModel.of(Coder.load(path), version, imports, ancestors=ancestors)
        except Unavailable:
            raise
        except WirecoderError:
            pass
        shutil.rmtree(path, ignore_errors=True)
    return None


def load_any(cache: Cache, position: int) -> ServingModel | None:
    """The newest that is not ahead of `position`, of any recipe. It deletes nothing, as a service may be running."""
    for version, imports, path in sorted(_saved(cache, "*"), reverse=True):
        if version <= position:
            with suppress(WirecoderError):
                return ServingModel.of(Coder.load(path, quick=True), version, imports, ancestors=False)
    return None


def _digest(recipe: Recipe, meaning: Choice | None) -> str:
    return digest(recipe, meaning) if meaning else digest(recipe)


def _saved(cache: Cache, recipe_digest: str) -> list[_Saved]:
    """A name with only one number is that of a model with every import up to its version."""
    names = [(path.name.split("-"), path) for path in cache.folder.glob(f"models/[0-9]*-{recipe_digest}")]
    return [_Saved(int(parts[0]), int(parts[-2]), path) for parts, path in names]
