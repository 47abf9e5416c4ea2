"""Where the deployment's files are, and what the manual says of each metric."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def documented_metrics():
    """Each name in the table of metrics, with how the replicas' values combine."""
    rows = re.findall(r"^\| (`wirecoder_.*?) \|.*?\| (.*?) \|", (ROOT / "docs" / "monitoring.md").read_text(), re.M)
    return {name: combined for names, combined in rows for name in re.findall(r"`(\w+)`", names)}
