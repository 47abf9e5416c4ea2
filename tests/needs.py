"""What a test does when something outside the project is missing."""

import os
import shutil
from pathlib import Path

import pytest


def program(*names):
    """The first of these programs on PATH. With none the test is skipped, except in CI, where it fails."""
    for name in names:
        if found := shutil.which(name):
            return found
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"needs {names[0]} on PATH")


def shared_data(path):
    """A file or folder of public data that is not ours to ship, under the folder that WIRECODER_SHARED names.

    Without it the test is skipped, in CI too.
    """
    if not (shared := os.environ.get("WIRECODER_SHARED")):
        pytest.skip(f"set WIRECODER_SHARED to a folder that holds {path}")
    if not (found := Path(shared, path)).exists():
        pytest.skip(f"needs {path} in WIRECODER_SHARED ({shared})")
    return found
