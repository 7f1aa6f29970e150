"""Values as the journal stores them. A large one goes to a file of its own, once, however many steps pass it on.

The format is pickle, held to the classes in `_CLASSES`. Stored runs name those, so an entry there never goes away.
"""

import io
import os
import pickle
import threading
from importlib import import_module
from typing import Any, BinaryIO

from msgspec import Struct, structs

from headrace.diagnostics import Diagnostic, RunFailed
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value

SPILL_SIZE = 256 * 1024
_REMEMBERED = 32
_CLASSES = {
    "builtins": {"str", "complex"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "headrace.workflow.values": {"Hole", "Missing", "Number", "Row", "Rows", "Spliced"},
}


class Packer:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        # The latest large values, by the name of their file and by identity.
        self._values: dict[str, Value] = {}
        self._names: dict[int, str] = {}

    def pack(self, record: Struct) -> bytes:
        """By field name, so that later versions can add fields."""
        with self._lock:
            fields = structs.asdict(record)
            for value in fields.values():
                if value and isinstance(value, str | bytes | list | dict):
                    self._spill_if_large(value)
            self._dump(fields, buffer := io.BytesIO())
        return buffer.getvalue()

    def unpack[S: Struct](self, data: bytes, kind: type[S]) -> S:
        with self._lock:
            return kind(**_Unpickler(io.BytesIO(data), self).load())

    def _spill_if_large(self, value: Value) -> None:
        if id(value) in self._names or (isinstance(value, str | bytes) and len(value) < SPILL_SIZE):
            return
        spill = _Spill(self._folder)
        try:
            self._dump(value, spill)
            if spill.finish():
                self._remember(spill.name, value)
        except OSError as error:
            raise RunFailed(Diagnostic("store", f"cannot store a step's output: {error.strerror}")) from None
        finally:
            spill.close()

    def _dump(self, value: Value, file: Any) -> None:
        pickler = _Pickler(file, 5)
        if names := self._names:
            pickler.persistent_id = lambda obj: names.get(id(obj))  # type: ignore[method-assign]
        try:
            pickler.dump(value)
        except RecursionError:
            raise StepFailed("the result is nested too deeply to be stored", repeatable=False) from None

    def _remember(self, name: str, value: Value) -> None:
        self._values[name], self._names[id(value)] = value, name
        if len(self._values) > _REMEMBERED:
            del self._names[id(self._values.pop(next(iter(self._values))))]

    def spilled(self, name: str) -> Value:
        if name not in self._values:
            try:
                with open(os.path.join(self._folder, name), "rb") as file:
                    self._remember(name, _Unpickler(file, self).load())
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                message = f"a step's stored output is lost or damaged: {error}"
                raise RunFailed(Diagnostic("store", message, help="run the file afresh")) from None
        return self._values[name]


class _Spill:
    """Counts what it is given, and becomes a file only when that grows large."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._start = bytearray()
        self._file: BinaryIO | None = None

    def write(self, data: bytes) -> None:
        if self._file is None and len(self._start) + len(data) >= SPILL_SIZE:
            os.makedirs(os.path.dirname(self._folder), mode=0o700, exist_ok=True)
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            self.name = os.urandom(8).hex()
            descriptor = os.open(os.path.join(self._folder, self.name), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
            self._file = os.fdopen(descriptor, "wb")
            self._file.write(self._start)
        (self._file.write if self._file else self._start.extend)(data)

    def finish(self) -> bool:
        """Whether there is a file. It is on disk before the journal names it."""
        if self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        return bool(self._file)

    def close(self) -> None:
        if self._file:
            self._file.close()


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        kind = obj if isinstance(obj, type) else type(obj)
        if kind.__name__ == "datetime" and obj is not kind and (offset := obj.utcoffset()) is not None:
            from datetime import timezone

            # A named zone is stored as the offset that it has at that moment.
            return obj.replace(tzinfo=timezone(offset)).__reduce_ex__(5)
        if kind.__name__ in _CLASSES.get(kind.__module__, ()):
            return NotImplemented
        raise StepFailed(f"a step cannot give a Python {kind.__name__}", repeatable=False)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, packer: Packer) -> None:
        super().__init__(file)
        self._packer = packer

    def find_class(self, module: str, name: str) -> Any:
        if name not in _CLASSES.get(module, ()):
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return getattr(import_module(module), name)

    def persistent_load(self, name: str) -> Value:
        return self._packer.spilled(name)
