"""Keep outgoing requests off this machine and its private network.

Their addresses come from staff and from LMSs, so without the guard either could reach whatever
trusts Cutline's place in the network.
"""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpcore

from cutline.errors import InvalidInput

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
Resolver = Callable[[str], Awaitable[Sequence[str]]]

CONNECT_SECONDS = 4
SETTING = "CUTLINE_TRUSTED_NETWORKS"
USE_HTTPS = f"Use https. Plain http is allowed only to the networks in {SETTING}."
_NAT64 = IPv6Network("64:ff9b::/96")
# Threads of their own, so that a name server that hangs holds up no other work.
_LOOKUPS = ThreadPoolExecutor(64, "resolver")


class CallFailed(InvalidInput):
    """Another system could not be reached, or did not answer as it should."""

    code = "call_failed"


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().run_in_executor(
        _LOOKUPS, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM
    )
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def literal_address(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def objection(address: Address, trusted: Sequence[Network], encrypted: bool) -> str | None:
    """Why Cutline may not connect to `address`, if it may not."""
    address = _unwrapped(address)
    if any(address in network for network in trusted):
        return None
    if not _is_public(address):
        return f"{address} is not a public address. To allow it, list its network in {SETTING}."
    if not encrypted:
        return USE_HTTPS
    return None


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


class Guard(httpcore.AsyncNetworkBackend):
    """Looks a name up once and connects to the very address that it checked, so that a name
    cannot point somewhere else by the time it is used. TLS still checks the name."""

    def __init__(
        self,
        trusted: Sequence[Network],
        encrypted: bool,
        resolve: Resolver,
        sockets: httpcore.AsyncNetworkBackend,
    ) -> None:
        self._trusted = trusted
        self._encrypted = encrypted
        self._resolve = resolve
        self._sockets = sockets

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        for address in await self._permitted(host):
            try:
                return await self._sockets.connect_tcp(str(address), port, CONNECT_SECONDS)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        raise CallFailed(f"{host} accepts no connection on port {port}.")

    async def _permitted(self, host: str) -> list[Address]:
        try:
            found = [host] if literal_address(host) else await self._resolve(host)
        except (OSError, UnicodeError) as error:
            raise CallFailed(f"The name {host} was not found.") from error
        objections = {
            address: objection(address, self._trusted, self._encrypted)
            for address in map(ip_address, found)
        }
        if permitted := [address for address, reason in objections.items() if reason is None]:
            return permitted
        raise CallFailed(f"Cutline will not call {host}. {next(iter(objections.values()))}")
