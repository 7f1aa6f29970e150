"""The `logger` section, and the lines that `log` processors write."""

import time
from typing import ClassVar, Literal

from msgspec import Struct

from headrace.bloblang.jsontext import dump, to_text
from headrace.bloblang.values import Value

_SEVERITY = {"ALL": 0, "TRACE": 0, "DEBUG": 1, "INFO": 2, "WARN": 3, "ERROR": 4, "FATAL": 5, "OFF": 6, "NONE": 6}


class Logger(Struct, frozen=True):
    unsupported: ClassVar = ("file",)

    level: Literal["OFF", "FATAL", "ERROR", "WARN", "INFO", "DEBUG", "TRACE", "ALL", "NONE"] = "INFO"
    format: Literal["logfmt", "json"] = "logfmt"
    add_timestamp: bool = True
    level_name: str = "level"
    timestamp_name: str = "time"
    message_name: str = "msg"
    static_fields: dict[str, str] = {}

    def shows(self, level: str) -> bool:
        return _SEVERITY[level] >= _SEVERITY[self.level]

    def line(self, level: str, message: str, fields: dict[str, Value]) -> str:
        own = {self.timestamp_name: time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())} if self.add_timestamp else {}
        own |= {self.level_name: "warning" if level == "WARN" else level.lower(), self.message_name: message}
        # Our own fields come first, and a record cannot overwrite them.
        entry = own | self.static_fields | fields | own
        if self.format == "json":
            return dump(entry).decode()
        return " ".join(f"{_word(key)}={_word(to_text(value))}" for key, value in entry.items())


def _word(text: str) -> str:
    """Quoted unless it is plain, so that a record can neither forge a line nor steer the terminal."""
    is_plain = text.isprintable() and text and " " not in text and '"' not in text and "=" not in text
    return text if is_plain else dump(text).decode()
