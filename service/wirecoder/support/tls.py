"""A client's TLS settings, with a clear error for each way of getting their files wrong."""

import os
import ssl
from pathlib import Path

from wirecoder.support.errors import WirecoderError


def tls_context(
    options: str, ca_file: Path | None, cert_file: Path | None, key_file: Path | None, key_password: str | None
) -> ssl.SSLContext:
    """Host names are always verified. `options` is how the names of the files' options begin, such as `--tls`."""
    if key_file and not cert_file:
        raise WirecoderError(f"{options}-key needs {options}-cert")
    files = [path for path in (ca_file, cert_file, key_file) if path]
    for path in files:
        if not os.access(path, os.R_OK):
            raise WirecoderError(f"cannot read {path}")
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if cert_file:
            # With no password at all, OpenSSL would ask for one at the terminal.
            context.load_cert_chain(cert_file, key_file, key_password or "")
    except (OSError, ValueError):
        names = ", ".join(map(str, files))
        raise WirecoderError(f"cannot load {names}: each must be PEM, and a key needs its password") from None
    return context
