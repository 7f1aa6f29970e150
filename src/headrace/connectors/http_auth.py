"""The values of an Authorization header."""

import re
from base64 import b64encode

from msgspec import Struct


class Login(Struct, frozen=True):
    username: str
    password: str
    digest: bool = False


def basic_authorization(login: Login) -> str:
    return "Basic " + b64encode(f"{login.username}:{login.password}".encode(errors="surrogateescape")).decode()


def digest_authorization(login: Login, method: str, url: str, challenges: str) -> str | None:
    """The answer to the first Digest challenge that we can meet: MD5 or SHA-256, in ASCII."""
    from urllib import request

    passwords = request.HTTPPasswordMgrWithDefaultRealm()
    passwords.add_password(None, url, login.username, login.password)
    handler = request.HTTPDigestAuthHandler(passwords)
    for challenge in re.split(r"(?i)(?:^|,)\s*Digest\s+", challenges)[1:]:
        try:
            fields = request.parse_keqv_list([item for item in request.parse_http_list(challenge) if "=" in item])
            if "qop" in fields:
                fields["qop"] = fields["qop"].replace(" ", "")
            if answer := handler.get_authorization(request.Request(url, method=method), fields):
                return f"Digest {answer}"
        except ValueError, IndexError, OSError:
            continue
    return None
