"""An authority, and certificates for a server on loopback and for a client, whose key is locked with `SECRET`."""

import ssl
import subprocess

from tests import needs

SECRET = "s3cret-pass"


def make_certificates(folder):
    def openssl(*arguments):
        subprocess.run([needs.program("openssl"), *arguments], cwd=folder, check=True, capture_output=True)

    new_key = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"]
    openssl(
        *new_key, "-nodes", "-subj", "/CN=ca", "-keyout", "ca.key", "-out", "ca.pem", "-addext", "keyUsage=keyCertSign"
    )
    signed = [*new_key, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    for name, locking in [("broker", ["-nodes"]), ("client", ["-passout", f"pass:{SECRET}"])]:
        identity = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        openssl(*signed, *locking, *identity, "-keyout", f"{name}.key", "-out", f"{name}.pem")
    (folder / "broker.both").write_text((folder / "broker.key").read_text() + (folder / "broker.pem").read_text())


def server_context(folder, wants_certificate=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "broker.both")
    context.verify_mode = ssl.CERT_REQUIRED if wants_certificate else ssl.CERT_NONE
    return context
