"""`blend`: neighbours, cues, names and a linear model for each code, weighed by two small networks."""

from wirecoder.classifier.methods.blend.method import Blend

__all__ = ["Blend"]
