"""Masking secrets wherever logs, errors and history are shown. The journal keeps the real values."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from msgspec import structs

from headrace.diagnostics import Diagnostic
from headrace.store.journal import Journal
from headrace.workflow.values import Value, to_text

MASK = "***"
# Masking anything shorter would hide ordinary words and numbers, and give the secret away by where the masks fall.
_SHORTEST = 3
_SECRET_NAME = re.compile(
    r"(?i:token|secret|passw(or)?d|passphrase|credential|apikey)|(^|[-_.])(?i:key|pw|pass)s?($|[-_.])|[a-z]Key"
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s/]+)@")


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


class Secrets:
    def __init__(self, known: Iterable[str] = (), on_new: Callable[[str], None] = lambda secret: None) -> None:
        self._known: set[str] = set()
        self._spellings: tuple[str, ...] = ()
        self._on_new = on_new
        for secret in known:
            self._learn(secret)

    def add(self, secret: str) -> None:
        if len(secret) >= _SHORTEST and secret not in self._known and secret.lower() not in ("true", "false"):
            self._on_new(secret)
            self._learn(secret)

    def add_named(self, values: Mapping[str, Value], also: Collection[str] = ()) -> None:
        """The values whose names look secret, and the passwords in any URLs."""
        for name, value in values.items():
            if name in also or (isinstance(value, str | int) and looks_secret(name)):
                self.add(to_text(value))
            elif isinstance(value, str) and "@" in value:
                for _, password in _URL_PASSWORD.findall(value[:4096]):
                    self.add(password)

    def _learn(self, secret: str) -> None:
        self._known.add(secret)
        in_url = re.sub(r"[^A-Za-z0-9_.~-]", _percent_encoded, secret)
        lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= 8]
        spellings = {secret, secret.strip(), in_url, repr(secret)[1:-1], *lines}
        spellings |= {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
        usable = {spelling for spelling in spellings if len(spelling) >= _SHORTEST}
        # Longest first, as one secret may hold another.
        self._spellings = tuple(sorted({*self._spellings, *usable}, key=len, reverse=True))

    def masked(self, diagnostic: Diagnostic) -> Diagnostic:
        place = diagnostic.place and structs.replace(
            diagnostic.place, source_line=self.mask(diagnostic.place.source_line)
        )
        return structs.replace(diagnostic, message=self.mask(diagnostic.message), place=place)

    def mask(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return _URL_PASSWORD.sub(rf"\1{MASK}@", text) if "@" in text else text


def _percent_encoded(found: re.Match[str]) -> str:
    return "%" + found[0].encode(errors="replace").hex("%").upper()


def secrets_of(journal: Journal) -> Secrets:
    """Those that the run has met so far. New ones are kept too, so that its history can be masked later."""
    known = (secret.decode(errors="surrogateescape") for _, secret in journal.notes("secret"))
    return Secrets(known, lambda secret: journal.add_note("secret", "", secret.encode(errors="surrogateescape")))
