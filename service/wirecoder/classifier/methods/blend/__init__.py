"""`blend`: several sources of evidence on each candidate code, weighed by two small networks."""

from wirecoder.classifier.methods.blend.method import Blend

__all__ = ["Blend"]
