"""Values in URLs."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from headrace.workflow.results import StepFailed
from headrace.workflow.values import Hole, Spliced, parts_of, to_text

_UP_TO_AUTHORITY = re.compile(r"[^:/?#]+://([^/?#]*)")
_LABELS = r"[\w-]+(?:\.[\w-]+)*"
_PORT = r"[0-9]{1,5}"
_IPV6 = r"[0-9a-fA-F:.]+"


def escaped_url(text: str) -> str:
    """Each value is encoded for the place where it stands. One at the very start is the author's base URL."""
    parts = _with_base(parts_of(text))
    url, value_offsets = "", []
    for position, part in enumerate(parts):
        if isinstance(part, Hole):
            written_after = "".join(later for later in parts[position + 1 :] if isinstance(later, str))
            follows_base = position == 1 and isinstance(parts[0], _Base)
            encoded = _encoded(part, url, written_after, follows_base)
            value_offsets.append((len(url), len(url) + len(encoded)))
            url += encoded
        else:
            url += part
    for segment in re.finditer(r"[^/]+", re.split(r"[?#]", url)[0].rstrip()):
        has_value = any(start <= segment.end() and segment.start() <= end for start, end in value_offsets)
        if has_value and unquote(segment[0]) in (".", ".."):
            raise _refused("a value in the URL's path cannot be `.` or `..`")
    return url.strip()


class _Base(str):
    __slots__ = ()


def _with_base(parts: Sequence[str | Hole]) -> Sequence[str | Hole]:
    if not parts or not isinstance(first := parts[0], Hole):
        return parts
    if isinstance(first.value, Spliced):
        return [_Base(escaped_url(first.value)), *parts[1:]]
    return [_Base(first.text.strip()), *parts[1:]]


def _encoded(hole: Hole, before: str, after: str, follows_base: bool) -> str:
    if "://" not in before:
        raise _refused("the URL must begin with its scheme, such as `https://`")
    if "?" in before or "#" in before:
        return _quoted(hole.text)
    authority = _UP_TO_AUTHORITY.fullmatch(before)
    if authority and re.match(r"[^/?#]*@", after) and not follows_base:
        return _quoted(hole.text)
    ends_the_host = authority and re.search(r"[\w\]]\Z", before) and not re.match(r"[\w.:-]", after)
    if (follows_base or ends_the_host) and hole.text.startswith("/"):
        return "/".join(map(_quoted, hole.text.split("/")))
    if not authority:
        segments = map(to_text, hole.value) if isinstance(hole.value, list) else [hole.text]
        return "/".join(map(_quoted, segments))
    if not (follows_base or ends_the_host):
        return _host_or_port(hole.text.strip(), authority[1].rpartition("@")[2], after)
    if hole.text:
        raise _refused("a value straight after the URL's host would change it; write `/` before the value")
    return ""


def _host_or_port(text: str, before: str, after: str) -> str:
    if before == "[":
        role, pattern = "an IPv6 address", _IPV6
    elif ":" in before:
        role, pattern = "a port", _PORT
    elif before or re.match(r"[^/?#:]", after):
        role, pattern = "part of a host name", _LABELS
    else:
        role, pattern = "a host", rf"(?:{_LABELS}\.?|\[{_IPV6}\])(?::{_PORT})?"
    if not re.fullmatch(pattern, text):
        raise _refused(f"a value stands as {role} in the URL, but is not one")
    return text


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")


def _refused(message: str) -> StepFailed:
    return StepFailed(message, repeatable=False)
