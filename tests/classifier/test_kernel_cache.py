"""A kernel's cache lasts for exactly as long as the source that was compiled into it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import wirecoder

STEP = """
from wirecoder.classifier.compiled import inner_step

@inner_step
def answer():
    return {}
"""
KERNEL = """
from wirecoder.classifier.compiled import kernel
from wirecoder.classifier.inlined import answer

@kernel
def ask():
    return answer()
"""
RUN = "from wirecoder.classifier.outer import ask; print(ask(), 'cached' if ask.stats.cache_hits else 'compiled')"
FIT_AND_CODE = """
from numba.core.event import install_recorder
from tests.newsroom import archive, story
from wirecoder import Coder

with install_recorder("numba:compile") as compiled:
    Coder.fit(archive()).classify([story("new", "topic/oil")])
print(sorted({event.data["dispatcher"].__name__ for _, event in compiled.buffer}))
"""


def test_an_edit_to_a_step_in_another_file_takes_effect_and_a_copied_cache_is_used(tmp_path):
    package = tmp_path / "wirecoder"
    shutil.copytree(Path(wirecoder.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    step, outer = package / "classifier/inlined.py", package / "classifier/outer.py"

    def run(cache):
        settings = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / cache)}
        return subprocess.check_output([sys.executable, "-c", RUN], env=os.environ | settings, text=True).strip()

    outer.write_text(KERNEL)
    step.write_text(STEP.format(1))
    assert run("built") == "1 compiled"
    shutil.copytree(tmp_path / "built", tmp_path / "copied")
    for file in (step, outer):
        os.utime(file, (1e9, 1e9))
    assert run("copied") == "1 cached"
    step.write_text(STEP.format(22))
    assert run("copied") == "22 compiled"


def test_a_second_process_fits_and_codes_without_compiling():
    run = [sys.executable, "-c", FIT_AND_CODE]
    _, second = (subprocess.check_output(run, cwd=Path(__file__).parents[2], text=True) for _ in range(2))
    assert second.strip() == "[]"
