"""The `file` action."""

import json
import os
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import field

from headrace.connectors.csv import CsvError, check_delimiter
from headrace.connectors.saving import is_stream, save
from headrace.diagnostics import did_you_mean
from headrace.document import BadField
from headrace.workflow.actions import Action, converted
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.actions.file_formats.documents import read_json, read_yaml, write_json, write_yaml
from headrace.workflow.actions.file_formats.tables import read_csv, write_csv
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value, to_text

_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".yaml": "yaml", ".yml": "yaml"}
_ONLY_FOR = {"delimiter": "csv", "fieldnames": "csv", "options": "json"}
_READ_OPTIONS: dict[str, Any] = {"strict": bool}
_WRITE_OPTIONS: dict[str, Any] = {
    "indent": int | None,
    "separators": list[str] | None,
    **dict.fromkeys(("sort_keys", "ensure_ascii", "allow_nan", "skipkeys", "check_circular"), bool),
}
_SAMPLE = 64 * 1024


class File(Action, kw_only=True):
    """Reads or writes a text, CSV, JSON or YAML file.

    With `data` or an input it writes, and gives the path; otherwise it reads, and gives what the file holds. The
    format goes by the extension, but text is written as it is unless `format` is given. A write makes the folders
    that it needs, and replaces the file in one move.
    """

    path: str
    operation: Literal["read", "write", "append"] | None = None
    format: Literal["txt", "csv", "json", "yaml"] | None = None
    data: Value = MISSING
    # For CSV. A file that is read or added to shows its own delimiter; a new one gets commas, or tabs if it is `.tsv`.
    delimiter: str | None = None
    # For CSV: the columns to write, or the names for a file that has no header.
    fieldnames: list[str] = field(default_factory=list)
    # By default UTF-8, or what the file's byte order mark says.
    encoding: str | None = None
    # For JSON: keywords of Python's `json.dump`, such as `indent` and `sort_keys`.
    options: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        try:
            check_delimiter(to_text(literals.get("delimiter")) or ",")
            "a".encode(to_text(literals.get("encoding")) or "utf-8")
        except CsvError as error:
            raise BadField("delimiter", str(error), 'a tab is written `"\\t"`, in double quotes') from None
        except LookupError:
            raise BadField("encoding", "there is no such encoding", "try `windows-1252` or `utf-16`") from None

    def run(self, context: StepContext) -> Output:
        path = confined_path(self.path, context.cwd)
        data = context.input if self.data is MISSING else self.data
        operation = self.operation or ("read" if data is MISSING else "write")
        if operation != "read" and data is MISSING:
            raise StepFailed("there is nothing to write; give `data` or an input", repeatable=False)
        try:
            self.check({"delimiter": self.delimiter, "encoding": self.encoding})
            # A pipe can keep either of them waiting for ever.
            return context.cancellation.abandoning(
                lambda: self._read(path, context) if operation == "read" else self._write(path, data, context)
            )
        except OSError as error:
            reason = error.strerror
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            reason = f"line {line} is not {error.encoding} text; name the encoding, such as `encoding: windows-1252`"
        except UnicodeEncodeError as error:
            reason = f"the data has a character that {self.encoding or error.encoding} cannot hold"
        except RecursionError:
            reason = "it is nested too deeply"
        except (ValueError, BadField) as error:
            reason = str(error)
        raise StepFailed(f"cannot {'read' if operation == 'read' else 'write'} `{self.path}`: {reason}")

    def _read(self, path: str, context: StepContext) -> Output:
        kind = self._format()
        with open(path, "rb") as file:
            content = file.read()
        metrics: dict[str, float] = {"size": len(content), "file_count": 1}
        # As in a command's output, bytes that are not text pass through a plain file unchanged.
        text = content.decode(self._encoding(content), "surrogateescape" if kind == "txt" else "strict")
        if kind == "txt":
            return Output(text=text, data=text, metrics=metrics)
        text = text.removeprefix("\ufeff")
        if kind == "csv":
            value = read_csv(text, self._delimiter(), self.fieldnames, lambda note: self._warn(note, context))
        else:
            value = read_json(text, self._options(_READ_OPTIONS)) if kind == "json" else read_yaml(text)
        return Output(data=value, metrics=metrics)

    def _write(self, path: str, data: Value, context: StepContext) -> Output:
        append = self.operation == "append"
        start, end = _ends_of(path) if append else (b"", b"")
        encoding, kind = self._encoding(start), self._format()
        if isinstance(data, str | bytes) and not self.format:
            kind = "txt"
        if kind == "csv":
            begun = start.decode(encoding, "replace")
            text = write_csv(data, self._delimiter(), self.fieldnames, begun, lambda note: self._warn(note, context))
        elif kind == "txt":
            text = "".join(f"{to_text(line)}\n" for line in data) if isinstance(data, list) else to_text(data)
        else:
            text = write_json(data, self._options(_WRITE_OPTIONS)) if kind == "json" else write_yaml(data)
        if kind in ("csv", "yaml") and end and b"\n" not in end:
            text = "\n" + text
        content = text.encode(encoding, "surrogateescape")
        if start:
            content = content.removeprefix("".encode(encoding))
        if path == "/dev/stdout":
            context.print(text)
        else:
            save(path, content, context.cancellation, append=append)
        return Output(data=str(self.path), metrics={"size": len(content), "file_count": 1})

    def _format(self) -> str:
        kind = self.format or _FORMATS.get(os.path.splitext(self.path)[1].lower(), "txt")
        for name, only in _ONLY_FOR.items():
            if getattr(self, name) and kind != only:
                raise ValueError(f"`{name}` is for {only}, but the format is {kind}")
        return kind

    def _encoding(self, start: bytes) -> str:
        return self.encoding or json.detect_encoding(start)

    def _delimiter(self) -> str | None:
        return self.delimiter or ("\t" if self.path.lower().endswith(".tsv") else None)

    def _options(self, known: Mapping[str, Any]) -> dict[str, Value]:
        if unknown := next((name for name in self.options if name not in known), None):
            raise ValueError(f"there is no option `{unknown}`; {did_you_mean(unknown, known) or 'remove it'}")
        return {
            name: value if name == "indent" and to_text(value).isspace() else converted(value, known[name], name)
            for name, value in self.options.items()
        }

    def _warn(self, note: str, context: StepContext) -> None:
        context.log(f"`{self.path}`: {note}")


def _ends_of(path: str) -> tuple[bytes, bytes]:
    """How a file begins, and its last character, which in UTF-16 is two bytes."""
    if is_stream(path) or not os.access(path, os.R_OK):
        return b"", b""
    with open(path, "rb") as file:
        start = file.read(_SAMPLE)
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2))
        end = file.read()
    return start, end if b"\0" in end else end[-1:]
