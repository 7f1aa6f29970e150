"""`log`."""

from typing import Literal

from msgspec import field

from headrace.bloblang.analysis import combined
from headrace.bloblang.errors import describe
from headrace.bloblang.values import Value, wrong_type
from headrace.stream.component import Bloblang, Interpolated
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation, Step
from headrace.stream.processors import Processor


class Log(Processor, kw_only=True):
    level: Literal["FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"] = "INFO"
    message: Interpolated | None = None
    fields_mapping: Bloblang | None = None
    fields: dict[str, Interpolated] = field(default_factory=dict)

    def only_observes(self) -> bool:
        return True

    def operations(self) -> list[Operation]:
        return [_Log(self)]


class _Log(Step):
    def __init__(self, log: Log) -> None:
        self._log = log
        parts = [log.message, log.fields_mapping, *log.fields.values()]
        self.analysis = combined(part.analysis for part in parts if part)

    def emit(self, loop: Loop) -> None:
        log, code, message, logger = self._log, loop.code, loop.message, loop.settings.logger
        if not logger.shows(log.level):
            return
        own = code.bind({"label": log.identity.label} if log.identity.label else {"path": log.identity.path})
        with code.block("try"):
            text = log.message.emit(message) if log.message else "''"
            fields = [f"{code.bind(name)}: {value.emit(message)}" for name, value in log.fields.items()]
            if log.fields_mapping:
                fields.append(f"**{code.call(_as_fields, log.fields_mapping.emit_query(message))}")
            line = code.call(logger.line, code.bind(log.level), text, f"{{{', '.join([*fields, f'**{own}'])}}}")
            code.line(f"outcome.logs.append({line})")
        with code.block("except Exception as error"):
            # A mistake in a log's own text is no reason to withhold the record.
            if logger.shows("WARN"):
                warning = code.call(logger.line, "'WARN'", code.call(_complaint, "error"), own)
                code.line(f"outcome.logs.append({warning})")


def _as_fields(result: Value) -> dict[str, Value]:
    if type(result) is not dict:
        raise wrong_type("`fields_mapping` to give an object", result)
    return result


def _complaint(error: Exception) -> str:
    return f"cannot write this log line: {describe(error)}"
