"""What can be known of the image, the compose file and the manifests with no container engine."""

import re
from importlib import import_module
from typing import get_args

import yaml
from typer.main import get_command

from tests.deploy.files import DEPLOY, ROOT
from wirecoder.classifier.recipe import Method
from wirecoder.cli.app import app

DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load((DEPLOY / "compose" / "compose.yaml").read_text())["services"]


def test_every_variable_is_an_option_of_serve():
    import_module("wirecoder.cli.serve")
    known = {option.envvar for option in get_command(app).commands["serve"].params}
    text = DOCKERFILE + "".join(path.read_text() for path in DEPLOY.glob("*/*.yaml"))
    named = set(re.findall(r"WIRECODER_\w+", text))
    assert named and named <= known


def test_the_build_is_given_what_it_copies():
    allowed = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = " ".join(re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE)).split()
    assert copied
    assert [path for path in copied if not ((ROOT / path).exists() and path.startswith(tuple(allowed)))] == []


def test_the_build_compiles_every_method():
    (methods,) = re.findall(r"for method in (.+); do", (DEPLOY / "image" / "compile-kernels").read_text())
    assert set(methods.split()) == set(get_args(Method))


def test_compose_publishes_on_loopback_only():
    assert {port.split(":")[0] for service in SERVICES.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_compose_mounts_files_that_exist():
    mounted = [volume.split(":")[0] for service in SERVICES.values() for volume in service["volumes"]]
    assert [path for path in mounted if path.startswith(".") and not (DEPLOY / "compose" / path).exists()] == []


def test_prometheus_scrapes_every_replica_of_compose():
    (job,) = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"][0]["targets"] == [f"{name}:8480" for name in SERVICES if name.startswith("replica")]
