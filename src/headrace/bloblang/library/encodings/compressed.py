"""The methods that compress and decompress."""

from collections.abc import Callable
from functools import partial

from headrace.bloblang.errors import MappingError
from headrace.bloblang.registry import method
from headrace.bloblang.values import LARGEST_VALUE


@method(prepared=True)
def compress(algorithm: str, level: int = -1) -> Callable[[bytes], bytes]:
    """Compresses a string or bytes with `gzip`, `pgzip`, `zlib`, `flate`, `lz4`, `snappy` or `zstd`."""
    from headrace.connectors import compression

    return _prepare(partial(compression.compress, level=level), algorithm, compression.WRITABLE_ALGORITHMS)


@method(prepared=True)
def decompress(algorithm: str) -> Callable[[bytes], bytes]:
    """Decompresses `gzip`, `pgzip`, `zlib`, `flate`, `bzip2`, `lz4`, `snappy` or `zstd` data, up to 256 MiB."""
    from headrace.connectors import compression

    return _prepare(partial(compression.decompress, limit=LARGEST_VALUE), algorithm, compression.ALGORITHMS)


def _prepare(work: Callable[[str, bytes], bytes], algorithm: str, known: tuple[str, ...]) -> Callable[[bytes], bytes]:
    from headrace.connectors.compression import CompressionError

    if algorithm not in known:
        raise MappingError(f"expected one of the algorithms {', '.join(known)}")

    def run(data: bytes) -> bytes:
        try:
            return work(algorithm, data)
        except CompressionError as error:
            raise MappingError(str(error)) from None

    return run
