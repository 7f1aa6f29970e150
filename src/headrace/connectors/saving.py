"""Writing a file so that nobody sees half of it."""

import errno
import os
import stat
from contextlib import suppress

from headrace.connectors.files import why_unwritable
from headrace.connectors.stopping import Stop

# They may lead to a regular file, which another program holds open and so must not be replaced.
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/self/fd/")


def is_stream(path: str) -> bool:
    """Whether it is a device or a pipe, which can be neither replaced nor read back."""
    return path.startswith(_DESCRIPTORS) or (os.path.exists(path) and not os.path.isfile(path))


def save(path: str, data: bytes, stop: Stop, *, append: bool = False) -> None:
    """Makes the folders that lead to `path`, which is absolute. Raises OSError."""
    if reason := "it is a folder" if path.endswith(os.sep) else why_unwritable(path):
        raise OSError(errno.EINVAL, reason)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if append or is_stream(path):
        with open(path, "ab") as file:
            # Opening a pipe waits for its reader.
            stop.check()
            file.write(data)
    else:
        _replace(os.path.realpath(path), data, stop)


def _replace(path: str, data: bytes, stop: Stop) -> None:
    old = os.stat(path) if os.path.exists(path) else None
    draft = os.path.join(os.path.dirname(path), f".headrace-{os.urandom(8).hex()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666), "wb") as file:
            if old:
                with suppress(PermissionError):
                    os.chown(file.fileno(), old.st_uid, old.st_gid)
                os.chmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        stop.check()
        os.replace(draft, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise
