"""Handing a mail to an SMTP server."""

import smtplib
from base64 import b64encode
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Literal

from msgspec import Struct

from headrace.connectors.network import Tls, hanging_up, is_loopback, reason_for, tls_context
from headrace.connectors.stopping import Stop


class SmtpError(Exception):
    def __init__(self, message: str, *, permanent: bool = False) -> None:
        super().__init__(message)
        self.permanent = permanent


class Server(Struct, kw_only=True):
    host: str
    port: int
    # try: STARTTLS if it is offered. starttls: insist on that. always: TLS from the start.
    secure: Literal["try", "starttls", "always", "never"]
    tls: Tls
    username: str | None = None
    password: str = ""
    # The longest silence, in seconds.
    timeout: float


def send(server: Server, sender: str, recipients: Sequence[str], mail: bytes, stop: Stop) -> dict[str, str]:
    """Gives the recipients that were refused, each with the reason. It fails if all are."""
    try:
        with closing(_connect(server)) as client:
            assert client.sock
            with hanging_up(client.sock.fileno(), stop):
                _secure(client, server)
                if server.username:
                    _log_in(client, server.username, server.password)
                refused = client.sendmail(sender, list(recipients), mail)
                # The mail is accepted, so nothing that follows is a failure, or worth a long wait.
                with suppress(OSError):
                    client.sock.settimeout(1)
                    client.quit()
    except smtplib.SMTPRecipientsRefused as error:
        reasons = "; ".join(f"{address}: {_said(*reply)}" for address, reply in error.recipients.items())
        permanent = all(code >= 500 for code, _ in error.recipients.values())
        raise SmtpError(f"every recipient was refused ({reasons})", permanent=permanent) from None
    except smtplib.SMTPResponseException as error:
        reply = _said(error.smtp_code, error.smtp_error)
        raise SmtpError(f"the server answered {reply}", permanent=error.smtp_code >= 500) from None
    except (OSError, UnicodeError) as error:
        raise SmtpError(reason_for(error)) from None
    return {address: _said(*reply) for address, reply in refused.items()}


def _connect(server: Server) -> smtplib.SMTP:
    if server.secure == "always":
        return smtplib.SMTP_SSL(server.host, server.port, timeout=server.timeout, context=tls_context(server.tls))
    return smtplib.SMTP(server.host, server.port, timeout=server.timeout)


def _secure(client: smtplib.SMTP, server: Server) -> None:
    client.ehlo_or_helo_if_needed()
    if server.secure in ("always", "never"):
        return
    assert client.sock
    if client.has_extn("starttls"):
        client.starttls(context=tls_context(server.tls))
        client.ehlo_or_helo_if_needed()
    elif server.secure == "starttls":
        raise SmtpError("the server does not offer STARTTLS", permanent=True)
    elif server.username and not is_loopback(client.sock.getpeername()[0]):
        message = "the server does not offer STARTTLS; set `secure: never` if the password may be sent in the clear"
        raise SmtpError(message, permanent=True)


def _log_in(client: smtplib.SMTP, username: str, password: str) -> None:
    if (username + password).isascii():
        client.login(username, password)
        return
    # smtplib knows only ASCII, though PLAIN is defined in UTF-8.
    code, text = client.docmd("AUTH", "PLAIN " + b64encode(f"\0{username}\0{password}".encode()).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, text)


def _said(code: int, text: bytes | str) -> str:
    return " ".join([str(code), *(text.decode(errors="replace") if isinstance(text, bytes) else text).split()])
