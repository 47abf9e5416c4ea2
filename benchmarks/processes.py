"""Programs run as a user runs them, with their time and memory watched from outside."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from wirecoder import WirecoderError

Command = Sequence[object]
PROJECT = Path(__file__).parents[1]
LOOK_SECONDS = 0.1


def wirecoder(*words: object) -> Command:
    return [Path(sys.executable).with_name("wirecoder"), *words]


class Process:
    """Memory is the resident set, mapped files included, of the process and its children together."""

    def __init__(self, command: Command, log: Path, output: int) -> None:
        self._name = " ".join(map(str, command))
        self._log = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen(list(map(str, command)), cwd=PROJECT, stdout=output, stderr=file)
        self._process = psutil.Process(self.popen.pid)
        self.peak_memory = 0
        self._is_watched = True
        threading.Thread(target=self._watch, daemon=True).start()

    def memory(self, *, children: bool = True) -> int:
        with suppress(psutil.Error):
            return sum(member.memory_info().rss for member in self._family(children=children))
        return 0

    def cpu_seconds(self) -> float:
        """In user and system mode, of all its threads and its children, living or ended."""
        total = 0.0
        with suppress(psutil.Error):
            for member in self._family():
                times = member.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
        return total

    def _family(self, *, children: bool = True) -> list[psutil.Process]:
        return [self._process, *(self._process.children(recursive=True) if children else ())]

    def stop_watching_memory(self) -> None:
        """Each look lists every process on the machine, which takes milliseconds from whatever is being timed."""
        self._is_watched = False

    def _watch(self) -> None:
        while self._is_watched and self.popen.returncode is None:
            self.peak_memory = max(self.peak_memory, self.memory())
            time.sleep(LOOK_SECONDS)

    def wait_until(self, condition: Callable[[], object], seconds: float = 300, every: float = LOOK_SECONDS) -> None:
        """Raises if the process ends first, or the time runs out."""
        deadline = time.monotonic() + seconds
        while not condition():
            if self.popen.poll() is not None:
                raise self.failure(f"ended with status {self.popen.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"was still at work after {seconds} s")
            time.sleep(every)

    def failure(self, what: str) -> WirecoderError:
        return WirecoderError(f"`{self._name}` {what}:\n{self._log.read_text(errors='replace')[-2000:]}")


@contextmanager
def running(command: Command, output: int = subprocess.DEVNULL) -> Iterator[Process]:
    with tempfile.NamedTemporaryFile() as log:
        process = Process(command, Path(log.name), output)
        try:
            yield process
        finally:
            process.popen.terminate()
            try:
                process.popen.wait(30)
            except subprocess.TimeoutExpired:
                process.popen.kill()
                process.popen.wait()


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_memory: int


def cost_of(command: Command) -> Cost:
    """Run a command to its end. Raises if it fails."""
    began = time.perf_counter()
    with running(command) as process:
        if status := process.popen.wait():
            raise process.failure(f"ended with status {status}")
        return Cost(time.perf_counter() - began, process.peak_memory)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wirecoder-benchmark-") as folder:
        yield Path(folder)
