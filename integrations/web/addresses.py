"""Which addresses a fetch may reach."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import anyio

Address = IPv4Address | IPv6Address
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")


def resolve(host: str) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


async def addresses_of(host: str) -> list[Address]:
    """An IPv4 address that is wrapped in an IPv6 one is given as itself."""
    addresses = map(ip_address, await anyio.to_thread.run_sync(resolve, host, abandon_on_cancel=True))
    return [(each.ipv4_mapped or each) if isinstance(each, IPv6Address) else each for each in addresses]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address not in GLOBAL_UNICAST or address.sixtofour or address.teredo:
            return False
    return address.is_global and not address.is_multicast


def is_web_address(url: str) -> bool:
    """Whether a URL can be called and is safe to show. One with a user name is refused, as that may be a token."""
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_whole and "@" not in parts.netloc and url.isprintable() and " " not in url
