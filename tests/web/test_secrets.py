"""Neither the token nor a request's text is given away."""

import logging
import re
import socket
import subprocess
import sys

import pytest

from tests.commands import COMMAND, wirecoder
from wirecoder.support import logs


def test_a_token_from_a_file_works_and_a_malformed_request_is_never_quoted(monkeypatch):
    monkeypatch.setenv("WIRECODER_TOKEN", "s3cr3t\r\n")
    command = [*COMMAND, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            port = next(int(found[1]) for line in service.stderr if (found := re.search(r"127.0.0.1:(\d+)", line)))

            def get(path, token):
                head = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nConnection: close"
                with socket.create_connection(("127.0.0.1", port)) as connection:
                    connection.sendall(f"{head}\r\n\r\n".encode())
                    return connection.recv(65536).decode()

            assert " 200 " in get("/", "s3cr3t")
            refusals = [get("/", "s3cr3t\r"), get(f"/v1/desk/search?q={'zebrafish+' * 900}", "s3cr3t")]
        finally:
            service.terminate()
        log = service.stderr.read()
    assert not re.search("s3cr3t|zebrafish|Traceback", log + "".join(refusals))
    assert all(" 400 " in each and '"reason":"malformed"' in each for each in refusals)


def test_a_blank_token_is_refused():
    assert "WIRECODER_TOKEN" in wirecoder("serve", "--listen", "127.0.0.1:0", "--token", "\n", status=1).stderr


@pytest.mark.parametrize("formatter", [logs._Text(), logs._Json()])
def test_a_traceback_says_where_and_what_kind_but_quotes_nothing(formatter):
    text = "zebrafish"
    try:
        try:
            int(text)
        except ValueError as error:
            raise KeyError(text) from error
    except KeyError:
        line = formatter.format(logging.makeLogRecord({"msg": "failed", "levelname": "E", "exc_info": sys.exc_info()}))
    assert re.search(r"int\(text\).*ValueError.*KeyError", line, re.DOTALL) and text not in line
