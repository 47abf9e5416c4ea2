"""Runs `wirecoder` as a user does."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "wirecoder"]


def wirecoder(*arguments, given=None, status=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=given, capture_output=True, text=True, timeout=240)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def printed(*arguments, given=None):
    return [json.loads(line) for line in wirecoder(*arguments, given=given).stdout.splitlines()]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
