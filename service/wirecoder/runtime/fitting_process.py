"""The program that `fitting.fit_command` names. It does one job and prints the result as JSON."""

import os
import sys
import threading
from contextlib import closing
from pathlib import Path

import msgspec

from wirecoder.support.collector import collect_less_often


def main(cache_folder: str, encoded_job: str) -> None:
    collect_less_often()

    from wirecoder.domain.messages import Story
    from wirecoder.runtime.fitting import Fitting, Job
    from wirecoder.store.cache import Cache

    job = msgspec.json.decode(encoded_job, type=Job)
    if isinstance(job, Fitting) and job.meaning:
        job.wire = msgspec.json.decode(sys.stdin.buffer.readline(), type=list[Story])
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)
    with closing(Cache(Path(cache_folder))) as cache:
        print(msgspec.json.encode(job.run(cache)).decode())


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
