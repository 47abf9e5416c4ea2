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


def outside_data(variable, what):
    """A folder of public data that is not ours to ship, named by an environment variable."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder of {what}")
    return Path(os.environ[variable])
