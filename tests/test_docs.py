"""The manual against the product."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

from wirecoder.cli import COMMAND_MODULES
from wirecoder.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_settings_names_every_command_and_every_option_of_the_service():
    for module in COMMAND_MODULES:
        import_module(f"wirecoder.cli.{module}")
    commands = typer.main.get_command(app).commands
    assert set(commands) == {name for names in COMMAND_MODULES.values() for name in names}
    names = {*commands, *(option.opts[0] for option in commands["serve"].params)}
    assert names <= set(re.findall(r"`([a-z-]+)`", (ROOT / "docs/settings.md").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_library_example_runs(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/start.md").read_text(), re.DOTALL)
    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("topic/cocoa "), done.stderr
