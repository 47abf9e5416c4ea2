"""Who is asking: the name that a trusted sign-on proxy gives them."""

from contextvars import ContextVar
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohttp import web

from wirecoder.domain import limits
from wirecoder.web.replies import Refused

proxy_name: ContextVar[str | None] = ContextVar("proxy_name", default=None)
"""For the request that is being answered."""


def editor_name(claimed: str | None) -> str | None:
    """The name to record with a change. The proxy's word overrules the request's own."""
    return proxy_name.get() or claimed


@dataclass(frozen=True)
class SignOnProxy:
    """It names each visitor in `header`, and connects from one of `networks`."""

    header: str | None
    networks: tuple[IPv4Network | IPv6Network, ...]

    def name_in(self, request: web.Request) -> str | None:
        """None if the request did not come through the proxy. Raises `Refused` if it names nobody to the desk."""
        if not (self.header and self._is_sender(request)):
            return None
        given = [name for each in request.headers.getall(self.header, ()) if (name := each.strip())]
        if len(given) > 1:
            raise Refused(403, "no_editor", f"the sign-on proxy must replace a visitor's {self.header}, not add to it")
        if not given and request.path.startswith("/v1/desk/"):
            raise Refused(403, "no_editor", f"the sign-on proxy did not say who you are in {self.header}")
        return given[0].encode(errors="surrogateescape").decode(errors="replace")[: limits.ID_LENGTH] if given else None

    def _is_sender(self, request: web.Request) -> bool:
        """By the socket's address alone: a forwarded address is whatever the sender says it is."""
        if not request.remote:
            return False
        address = ip_address(request.remote)
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in self.networks)
