"""Errors at load and on a record. Their texts name fields and types, never values."""

from typing import Self

from msgspec import Struct, structs

from headrace.diagnostics import Diagnostic, Place, Refused, Source


class InvalidMapping(Refused):
    """The mapping is refused before it sees any record."""

    @classmethod
    def at(cls, source: Source, offset: int, code: str, message: str, hint: str | None = None) -> Self:
        return cls(Diagnostic(code, message, source.place(offset), hint))


class MappingError(Exception):
    """The mapping failed on one record."""


class Thrown(MappingError):
    """Raised by `throw()`. The text is the author's own and is passed on untouched."""


class Site(Struct, frozen=True):
    """The part of a mapping that a line of generated code came from."""

    source: Source
    offset: int
    statement_line: int
    subject: str = ""


class Failure(Struct, frozen=True):
    """The flag on a record that a processor failed on."""

    text: str
    place: Place | None = None
    name: str | None = None
    label: str | None = None
    path: str | None = None
    dealt_with: bool = False
    # Later failures are often only consequences, so a reject reports the first.
    first: Failure | None = None

    def as_dealt_with(self) -> Failure:
        return structs.replace(self, dealt_with=True, first=None)


def describe(error: Exception) -> str:
    """The text that `catch` sees."""
    return _text(error, _site_of(error))


def locate(error: Exception) -> tuple[str, Place | None]:
    """The text that `error()` gives, and the place in the user's file."""
    site = _site_of(error)
    if site is None:
        return _text(error, None), None
    text = f"failed assignment (line {site.statement_line}): {_text(error, site)}"
    return text, site.source.place(site.offset)


def _site_of(error: Exception) -> Site | None:
    """Blame comes from the traceback, so that records which do not fail pay nothing for it."""
    site, traceback = None, error.__traceback__
    while traceback:
        if sites := traceback.tb_frame.f_globals.get("__sites__"):
            site = sites[traceback.tb_lineno - 1] or site
        traceback = traceback.tb_next
    return site


def _text(error: Exception, site: Site | None) -> str:
    if isinstance(error, Thrown):
        return str(error)
    if isinstance(error, MappingError):
        text = str(error)
    elif isinstance(error, RecursionError):
        text = "the value is nested too deeply"
    else:
        # Python's own messages quote values.
        text = f"the value cannot be processed ({type(error).__name__})"
    return f"{text} ({site.subject})" if site and site.subject else text
