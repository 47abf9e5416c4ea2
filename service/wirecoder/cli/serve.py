"""`serve` and `demo`."""

import re
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated

import typer

from wirecoder.classifier.recipe import Method, Recipe
from wirecoder.cli.app import BuiltBy, command
from wirecoder.cli.options import (
    ConnectionOptions,
    MappingOptions,
    MeaningOptions,
    RecipeOptions,
    in_panel,
    seconds,
    targets_of,
)
from wirecoder.runtime.output import OutputFormat
from wirecoder.runtime.settings import Role, Settings
from wirecoder.support.errors import WirecoderError
from wirecoder.support.logs import LogFormat

Listen = Annotated[str, in_panel("HTTP", "Where to serve HTTP. Port 0 takes any that is free.", "HOST:PORT")]


def _address(listen: str) -> tuple[str, int]:
    host, colon, port = listen.rpartition(":")
    if not colon or not port.isdecimal() or int(port) > 65535:
        raise WirecoderError(f"--listen takes HOST:PORT, such as 127.0.0.1:8480, not {listen!r}")
    return host.strip("[]") or Settings.host, int(port)


def _token(given: str) -> str:
    """A secret made from a file ends in a newline, which no header can carry."""
    if len(given.strip().splitlines()) != 1:
        raise WirecoderError("WIRECODER_TOKEN must be one line, and not a blank one")
    return given.strip()


def _proxies(header: str | None, addresses: list[str]) -> tuple[IPv4Network | IPv6Network, ...]:
    if bool(header) != bool(addresses):
        raise WirecoderError("--editor-header and --trusted-proxy go together: only that proxy's header is believed")
    if header and not re.fullmatch(r"[A-Za-z0-9_-]+", header):
        raise WirecoderError(f"--editor-header takes a header's name, such as X-Forwarded-User, not {header!r}")
    try:
        return tuple(ip_network(each, strict=False) for given in addresses for each in given.replace(",", " ").split())
    except ValueError as error:
        raise WirecoderError(f"--trusted-proxy takes an address or a network, such as 10.0.0.0/24: {error}") from None


def _shadow(
    shadow_method: Annotated[Method | None, in_panel("Shadow", "A method to compare. Default: the live one.")] = None,
    shadow_neighbours: Annotated[int | None, in_panel("Shadow", "As --neighbours.", "K")] = None,
    shadow_threshold: Annotated[float | None, in_panel("Shadow", "As --threshold.")] = None,
    shadow_target_precision: Annotated[list[str] | None, in_panel("Shadow", "As --target-precision.", "SHARE")] = None,
    shadow_target_recall: Annotated[list[str] | None, in_panel("Shadow", "As --target-recall.", "SHARE")] = None,
) -> Callable[[Recipe], Recipe | None]:
    """Gives the shadow's recipe from the live one, of which it takes only the method."""

    def beside(live: Recipe) -> Recipe | None:
        try:
            precision, recall = targets_of(shadow_target_precision), targets_of(shadow_target_recall)
            shadow = Recipe(shadow_method or live.method, shadow_neighbours, shadow_threshold, precision, recall)
        except WirecoderError as error:
            raise WirecoderError(f"in the --shadow options, {error}") from None
        return None if shadow_method is None and shadow == Recipe(live.method) else shadow

    return beside


@command()
def serve(
    role: Annotated[list[Role] | None, typer.Option(help="Repeatable. Default: all three.")] = None,
    start_empty: Annotated[bool, typer.Option("--start-empty", help="Code even while the store is empty.")] = False,
    refit_every: Annotated[str, typer.Option(metavar="TIME", help="Refit this often, if anything changed.")] = "15m",
    retention: Annotated[str | None, typer.Option(metavar="TIME", help="Erase older stories, such as 730d.")] = None,
    stuck_after: Annotated[
        str, typer.Option(metavar="TIME", help="Fail /healthz after so long with no progress.")
    ] = "2m",
    log_format: Annotated[LogFormat, typer.Option(help="How the log is written.")] = "text",
    output_format: Annotated[OutputFormat, in_panel("Assignments", "How assignments are written.")] = "msgpack",
    no_reasons: Annotated[
        bool, in_panel("Assignments", "Leave out words and neighbours.", None, "--no-reasons")
    ] = False,
    ancestors: Annotated[bool, in_panel("Assignments", "Add each code's ancestors.", None, "--ancestors")] = False,
    audit_share: Annotated[
        float, in_panel("Assignments", "Mark this share for audit.", "SHARE")
    ] = Settings.audit_share,
    final_scheme: Annotated[
        list[str] | None, in_panel("Topics", "A scheme that editors code in the CMS. Repeatable.", "SCHEME")
    ] = None,
    listen: Listen = f"{Settings.host}:{Settings.port}",
    token: Annotated[str | None, in_panel("HTTP", "Needed off loopback. Best given as WIRECODER_TOKEN.")] = None,
    editor_header: Annotated[str | None, in_panel("HTTP", "Where a sign-on proxy names the editor.", "NAME")] = None,
    trusted_proxy: Annotated[list[str] | None, in_panel("HTTP", "That proxy's address or network.", "ADDRESS")] = None,
    *,
    connection: ConnectionOptions,
    recipe: RecipeOptions,
    meaning: MeaningOptions,
    shadow: Annotated[Callable[[Recipe], Recipe | None], BuiltBy(_shadow)],
    mapping: MappingOptions,
) -> None:
    """Run the service: code stories, learn from corrections, and serve the desk and the metrics."""
    from wirecoder.web.process import run_service

    if not 0 <= audit_share <= 1:
        raise WirecoderError(f"--audit-share must be from 0 to 1, such as 0.02, not {audit_share}")
    if retention and seconds(retention, "--retention") < seconds("1d", "--retention"):
        raise WirecoderError(f"--retention erases stories, so it must be a day or more, such as 30d, not {retention!r}")
    if final_scheme and not connection.topics.final:
        raise WirecoderError("--final-scheme is about the stories on --final-topic, so give that too")
    host, port = _address(listen)
    settings = Settings(
        connection=connection,
        recipe=recipe,
        meaning=meaning,
        shadow=shadow(recipe),
        roles=frozenset(role or Role),
        host=host,
        port=port,
        token=_token(token) if token else None,
        editor_header=editor_header,
        trusted_proxies=_proxies(editor_header, trusted_proxy or []),
        mapping=mapping,
        output_format=output_format,
        reasons=not no_reasons,
        ancestors=ancestors,
        audit_share=audit_share,
        final_schemes=frozenset(scheme.strip() for each in final_scheme or () for scheme in each.split(",")),
        start_empty=start_empty,
        refit_every=seconds(refit_every, "--refit-every"),
        retention=seconds(retention, "--retention") if retention else None,
        stuck_after=seconds(stuck_after, "--stuck-after"),
    )
    run_service(settings, log_format)


@command()
def demo(
    kafka: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Run through Kafka, on new topics.")] = None,
    desk: Annotated[bool, typer.Option("--desk", help="Keep running with a live feed, to try the desk.")] = False,
    listen: Listen = f"{Settings.host}:0",
) -> None:
    """Show the whole loop on bundled sample stories."""
    from wirecoder.demo.tour import run_demo

    run_demo(kafka, *_address(listen), desk=desk)
