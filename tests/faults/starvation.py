"""A machine with too little CPU, on which every timeout is near and any process may stall at any step."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

# It ends by itself if the run is killed.
_SPIN = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): sum(range(100_000))"


@contextmanager
def busy_processes(count):
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", _SPIN, str(os.getpid())]))
            stack.callback(process.kill)
        yield
