"""`codec:`, the older way to name an input's scanner."""

from collections.abc import Callable, Iterator
from typing import Annotated

from headrace.diagnostics import did_you_mean
from headrace.document import BadField, Node
from headrace.stream.blocks import Block
from headrace.stream.component import Identity, StreamBinder
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.lines import LinesScanner
from headrace.stream.scanners.stream import ByteStream
from headrace.stream.scanners.to_the_end import ToTheEnd

_KNOWN = ("auto", "all-bytes", "csv", "csv-safe", "delim", "gzip", "lines", "pgzip", "skipbom")
_LACKING = ("avro-ocf", "chunker", "multipart", "regex", "tar")


class _ByExtension(Scanner, kw_only=True):
    def scan(self, stream: ByteStream) -> Iterator[Block]:
        name = stream.source.name.lower()
        if name.endswith((".tar", ".tar.gz", ".tgz", ".avro")):
            raise ValueError("`codec: auto` takes it for an archive, which Headrace cannot scan")
        codec = "csv" if name.removesuffix(".gz").endswith(".csv") else "all-bytes"
        return _scanner(codec, self.identity, None).scan(
            stream.decompressed("gzip") if name.endswith(".gz") else stream
        )


def _codec(node: Node, binder: StreamBinder) -> Callable[[Identity, int | None], Scanner]:
    codec = binder.source(node).text
    if codec == "all":
        binder.warn(node, "not-portable", "Benthos and Expanso have no codec `all`", "write `all-bytes`")
        codec = "all-bytes"
    for name in codec.partition(":")[0].split("/"):
        if name in _LACKING:
            raise binder.error(node, "unsupported", f"Headrace does not support the codec `{name}`")
        if name not in _KNOWN:
            raise binder.error(node, "bad-value", f"there is no codec `{name}`", did_you_mean(name, _KNOWN))
    return lambda identity, limit: _scanner(codec, identity, limit)


type Codec = Annotated[Callable[[Identity, int | None], Scanner], _codec]


def _scanner(codec: str, identity: Identity, limit: int | None) -> Scanner:
    wrapper, _, rest = codec.partition("/")
    name, _, argument = codec.partition(":")
    if wrapper in ("gzip", "pgzip", "skipbom"):
        from headrace.stream.scanners.wrappers import Decompress, SkipBom

        into = _scanner(rest or "all-bytes", identity, limit)
        if wrapper == "skipbom":
            return SkipBom(identity=identity, into=into)
        return Decompress(identity=identity, algorithm=wrapper, into=into)
    if name in ("csv", "csv-safe"):
        from headrace.stream.scanners.csv import CsvScanner

        return CsvScanner(identity=identity, custom_delimiter=argument or None)
    if codec == "lines" or (name == "delim" and argument):
        lines = LinesScanner(identity=identity, custom_delimiter=argument)
        lines.max_buffer_size = limit or lines.max_buffer_size
        return lines
    if codec in ("auto", "all-bytes"):
        return (_ByExtension if codec == "auto" else ToTheEnd)(identity=identity)
    raise BadField("codec", "these codecs cannot be combined so", "write, for example, `gzip/lines` or `delim:;`")
