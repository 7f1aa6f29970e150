"""Values in the headers of a mail.

Headers are encoded here and set raw. Python's own handling would decode an `=?utf-8?...?=` that it found in a value.
"""

import re
from collections.abc import Iterable, Iterator
from email.header import Header
from email.utils import formataddr, getaddresses

from msgspec import Struct

from headrace.workflow.values import Hole, parts_of, to_text

# While a list of addresses is parsed, a value is its number between two characters of the private use area.
_MARK = re.compile("\U0010fff8([0-9]+)\U0010fff9")
_ADDRESS = re.compile(r"[\w!#$%&'*+/=?^`{|}~.-]+@(?:[\w-]+(?:\.[\w-]+)*|\[[\w.:]+\])", re.ASCII)
_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
_LONGEST_PLAIN_TEXT = 900


class Mailbox(Struct):
    name: str
    address: str


def mailboxes(text: str) -> Iterator[Mailbox]:
    """Raises ValueError. A value that stands alone may be a list of addresses; in a name or an address it is text."""
    parts = parts_of(text)
    holes = {str(number): part for number, part in enumerate(parts) if isinstance(part, Hole)}
    marked = "".join(f"\U0010fff8{n}\U0010fff9" if isinstance(part, Hole) else part for n, part in enumerate(parts))

    def filled(piece: str) -> str:
        return _MARK.sub(lambda mark: holes[mark[1]].text if mark[1] in holes else mark[0], piece)

    # Split here, as the strict parser gives up on an empty entry, and on the semicolons that Outlook writes.
    entries = re.findall(r'(?:"(?:[^"\\]|\\.)*+"|\([^()]*+\)|[^,;])+', marked)
    for entry in filter(str.strip, entries):
        if (alone := _MARK.fullmatch(entry.strip())) and alone[1] in holes:
            value = holes[alone[1]].value
            for item in value if isinstance(value, list) else [value]:
                yield from mailboxes(to_text(item))
            continue
        (name, address), *more = getaddresses([entry.strip()]) or [("", "")]
        local, _, domain = filled(address).strip().rpartition("@")
        address = f"{local}@{domain if domain.isascii() else domain.encode('idna').decode()}"
        if more or not _ADDRESS.fullmatch(address):
            raise ValueError(f"{filled(entry).strip()!r} is not an address")
        yield Mailbox(filled(name), address)


def address_header(boxes: Iterable[Mailbox]) -> str:
    return ",\n ".join(map(_spelled, boxes))


def text_header(text: str) -> str:
    text = one_line(text)
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Subject").encode()


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", valid_text(text)).strip()


def valid_text(text: str) -> str:
    """A mail says that it is UTF-8, so bytes that are not cannot pass."""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", text)


def _spelled(box: Mailbox) -> str:
    name = one_line(box.name)
    return formataddr((name, box.address)) if _is_plain(name) else f"{text_header(name)} <{box.address}>"


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= _LONGEST_PLAIN_TEXT
