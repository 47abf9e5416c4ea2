"""The ways of turning a story's terms and neighbours into scores for codes."""

from importlib import import_module

from wirecoder.classifier.methods.interface import Method

_CLASSES = {
    "blend": ("blend", "Blend"),
    "knn": ("knn", "Knn"),
    "mbr": ("mbr", "Mbr"),
    "centroid": ("centroid", "Centroid"),
}


def method_named(name: str) -> type[Method]:
    """Only the method in use is imported."""
    module, kind = _CLASSES[name]
    method: type[Method] = getattr(import_module(f"{__name__}.{module}"), kind)
    return method
