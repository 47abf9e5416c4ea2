"""Clusters uncoded stories, to find subjects that have no code yet."""

from typing import Literal

ClusterMethod = Literal["seeded", "kmeans", "linking"]
