"""Finds what stories have in common before anyone has made a code for it."""

from typing import Literal

ClusterMethod = Literal["seeded", "kmeans", "linking"]
