"""Decides which addresses may be connected to."""

import socket
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from threading import Thread
from urllib.parse import urlsplit

from memex.errors import TryLater, Unreadable

Endpoint = tuple[str, int]
# From a host and a port to the numeric addresses and ports behind them. Raises OSError.
Resolver = Callable[[str, int], Sequence[Endpoint]]

_NAT64 = IPv6Network("64:ff9b::/96")
# Before 3.11.10, Python takes most of this block for public.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def system_resolver(host: str, port: int) -> list[Endpoint]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [(str(entry[4][0]), port) for entry in found]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # These forms reach the IPv4 address that they carry.
        carried = address.ipv4_mapped or address.sixtofour
        if address in _NAT64:
            carried = IPv4Address(address.packed[-4:])
        if carried:
            return is_public(carried)
        if address.is_site_local:
            return False
    special = address.is_multicast or address.is_reserved or address in _PROTOCOL_ASSIGNMENTS
    return address.is_global and not special


class Guard:
    """Lets through public addresses, and the names, addresses and ranges that are allowed."""

    def __init__(self, allow_hosts: Iterable[str], resolver: Resolver) -> None:
        self._resolver = resolver
        # Each with its port, or with None for any.
        self._names: set[tuple[str, int | None]] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allow_hosts:
            try:
                self._networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                self._names.add(_name_and_port(entry))

    def endpoints(self, host: str, port: int, seconds: float) -> list[Endpoint]:
        """Where `host` may be reached. Connect to these very addresses, never to the name."""
        is_named = not self._names.isdisjoint((_plain_name(host), each) for each in (port, None))
        permitted = [
            (address, on_port)
            for address, on_port in self._resolve(host, port, seconds)
            if is_named or self._permits(ip_address(address))
        ]
        if not permitted:
            raise Unreadable(
                "The link leads to a private or local address, which is fetched only if "
                "OMNICONTEXT_FETCH_ALLOW_HOSTS allows it."
            )
        return permitted

    def _permits(self, address: IPv4Address | IPv6Address) -> bool:
        return is_public(address) or any(address in network for network in self._networks)

    def _resolve(self, host: str, port: int, seconds: float) -> Sequence[Endpoint]:
        answer: Future[Sequence[Endpoint]] = Future()

        def look_up() -> None:
            try:
                answer.set_result(self._resolver(host, port))
            except Exception as error:
                answer.set_exception(error)

        # The system's resolver takes no time limit.
        Thread(target=look_up, name="memex-resolver", daemon=True).start()
        try:
            found = answer.result(seconds)
        except UnicodeError:
            raise Unreadable("The link's host name is not valid.") from None
        except OSError:
            found = []
        if not found:
            # macOS gives the same answer for both.
            raise TryLater("The site was not found: this computer is offline or the site is gone.")
        return found


def _name_and_port(entry: str) -> tuple[str, int | None]:
    """People also give `wiki:8080`, or a page's whole address."""
    with suppress(ValueError):
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        if "://" in entry or not parts.path:
            return _plain_name(parts.hostname or ""), parts.port
    return _plain_name(entry), None


def _plain_name(host: str) -> str:
    name = host.strip().lower().rstrip(".")
    try:
        return name.encode("idna").decode()
    except UnicodeError:
        return name
