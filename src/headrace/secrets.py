"""Masking secrets wherever logs, errors and history are shown. The journal keeps the real values."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from msgspec import structs

from headrace.diagnostics import MASK, URL_PASSWORD, Diagnostic, HeadraceError, without_passwords

# Masking anything shorter would hide ordinary words and numbers, and give the secret away by where the masks fall.
_SHORTEST = 3
_SECRET_NAME = re.compile(
    r"(?i:token|secret|passw(or)?d|passphrase|credential|apikey)|(^|[-_.])(?i:key|pw|pass)s?($|[-_.])|[a-z]Key"
)

# What a login gives back was never an argument or a variable.
_SECRET_IN_JSON = re.compile(r'(?i)((?:token|secret|passw(?:or)?d|api[-_]?key)"\s?:\s?)"(?:[^"\\]|\\.)++"')


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


class Secrets:
    def __init__(self, known: Iterable[str] = (), on_new: Callable[[str], None] = lambda secret: None) -> None:
        self._known: set[str] = set()
        self._spellings: list[str] = []
        self._on_new = on_new
        for secret in known:
            self._learn(secret)

    def add(self, secret: str) -> None:
        if len(secret) >= _SHORTEST and secret not in self._known and secret.lower() not in ("true", "false"):
            self._on_new(secret)
            self._learn(secret)

    def add_named(self, values: Mapping[str, object], also: Collection[str] = ()) -> None:
        """The values whose names look secret, and the passwords in any URLs."""
        for name, value in values.items():
            if name in also or (isinstance(value, str | int | float) and looks_secret(name)):
                self.add(value if isinstance(value, str) else json.dumps(value, default=str, separators=(",", ":")))
            elif isinstance(value, str) and "@" in value:
                for _, password in URL_PASSWORD.findall(value[:4096]):
                    self.add(password)

    def _learn(self, secret: str) -> None:
        self._known.add(secret)
        in_url = re.sub(r"[^A-Za-z0-9_.~-]", _percent_encoded, secret)
        lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= 8]
        spellings = {secret, secret.strip(), in_url, repr(secret)[1:-1], *lines}
        spellings |= {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
        self._spellings += [spelling for spelling in spellings if len(spelling) >= _SHORTEST]

    def masked(self, diagnostic: Diagnostic) -> Diagnostic:
        place = diagnostic.place and structs.replace(
            diagnostic.place, source_line=self.mask(diagnostic.place.source_line)
        )
        return structs.replace(
            diagnostic,
            message=self.mask(diagnostic.message),
            place=place,
            help=diagnostic.help and self.mask(diagnostic.help),
        )

    @contextmanager
    def masking(self) -> Iterator[None]:
        """Errors that leave this block hold no secret."""
        try:
            yield
        except HeadraceError as error:
            raise type(error)(*map(self.masked, error.diagnostics)) from None

    def mask(self, text: str) -> str:
        # Longest first, as one secret may hold another.
        for spelling in sorted(self._spellings, key=len, reverse=True):
            text = text.replace(spelling, MASK)
            if "..." in text and len(spelling) > _SHORTEST:
                text = _without_beginning(spelling, text)
        return without_passwords(_SECRET_IN_JSON.sub(rf'\1"{MASK}"', text))


def _without_beginning(secret: str, text: str) -> str:
    """jq and others quote the start of a value, and then three dots."""
    cut_short = re.escape(secret[: _SHORTEST + 1]) + r".{0,200}?(?=\.\.\.)"
    return re.sub(cut_short, lambda found: MASK if secret.startswith(found[0]) else found[0], text)


def _percent_encoded(found: re.Match[str]) -> str:
    return "%" + found[0].encode(errors="replace").hex("%").upper()
