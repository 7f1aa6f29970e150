"""What clients of every protocol need of sockets and TLS."""

import ipaddress
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from msgspec import Struct

from headrace.connectors.stopping import Stop


class Tls(Struct, frozen=True, kw_only=True):
    verify: bool = True
    # A file or a folder of certificates to trust in place of the system's.
    authorities: str | None = None
    # The client's own certificate, and its key if that is in another file.
    certificate: str | None = None
    key: str | None = None


@lru_cache(16)
def tls_context(tls: Tls) -> ssl.SSLContext:
    """Raises OSError, with the name of the file that is at fault."""
    path = tls.authorities
    try:
        is_folder = path and os.path.isdir(path)
        context = ssl.create_default_context(capath=path) if is_folder else ssl.create_default_context(cafile=path)
        if path := tls.certificate:
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(path, tls.key, password="")
    except OSError as error:
        raise OSError(f"cannot use the certificate `{path}`: {reason_for(error)}") from None
    if not tls.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def reason_for(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the server's certificate is not trusted: {error.verify_message}"
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def hanging_up(descriptor: int, stop: Stop) -> Iterator[None]:
    """While in here, a stop cuts the connection, so that nothing more is sent and no read goes on waiting."""

    def hang_up() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    # A copy, as the owner may close its descriptor or wrap it in TLS at any moment.
    with socket.socket(fileno=os.dup(descriptor)) as line, stop.calling(hang_up):
        yield
