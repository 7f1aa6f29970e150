"""The `generate` input."""

import time
from collections.abc import Callable, Iterator
from typing import Annotated

from headrace.bloblang.message import UNPARSED, Message
from headrace.document import BadField, Node
from headrace.stream.blocks import PIECE, Chunk, Ready, Source, as_read
from headrace.stream.component import Bloblang, Seconds, StreamBinder
from headrace.stream.context import Context
from headrace.stream.inputs import Input
from headrace.stream.loop import flag
from headrace.stream.operations import Batch

# Gives the time to wait before each batch in turn. None, for no waiting at all.
type Schedule = Callable[[], Iterator[float]] | None

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


def _every(seconds: float, first_after: float = 0) -> Iterator[float]:
    due = time.monotonic() + first_after
    while True:
        yield due - time.monotonic()
        due = max(due + seconds, time.monotonic())


def _schedule(node: Node, binder: StreamBinder) -> Schedule:
    text = binder.source(node).text.strip()
    if " " not in text and not text.startswith("@"):
        seconds = binder.bind(node, Seconds)
        return (lambda: _every(seconds)) if seconds > 0 else None
    try:
        return _cron(text)
    except Exception:
        hint = "write a duration such as `5s`, `@every 1m`, or a cron expression such as `TZ=Europe/Oslo 0 6 * * *`"
        raise binder.error(node, "bad-value", "this is not an interval", hint) from None


def _cron(text: str) -> Schedule:
    from datetime import datetime
    from zoneinfo import ZoneInfo

    from cronsim import CronSim

    from headrace.bloblang.library.time import parse_duration

    prefix, _, rest = text.partition(" ")
    zone = ZoneInfo(prefix.removeprefix("TZ=") if prefix.startswith("TZ=") else "UTC")
    text = rest if prefix.startswith("TZ=") else text
    if text.startswith("@every "):
        seconds = parse_duration(text.removeprefix("@every ")) / 1e9
        return lambda: _every(seconds, first_after=seconds)
    expression = _NICKNAMES.get(text, text.replace("?", "*"))
    next(CronSim(expression, datetime.now(zone)))

    def waits() -> Iterator[float]:
        last = datetime.now(zone)
        while True:
            last = next(CronSim(expression, max(last, datetime.now(zone))))
            yield last.timestamp() - time.time()

    return waits


class Generate(Input, kw_only=True):
    mapping: Bloblang
    interval: Annotated[Schedule, _schedule] = lambda: _every(1)
    count: int = 0
    batch_size: int = 1

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise BadField("batch_size", "`batch_size` must be at least 1")
        if self.count < 0:
            raise BadField("count", "`count` cannot be negative", "0 means without end")

    @property
    def is_finite(self) -> bool:
        return self.count > 0

    def chunks(self, context: Context) -> Iterator[Chunk]:
        source, made = Source("generate"), 0
        waits = self.interval() if self.interval else None
        while not self.count or made < self.count:
            if waits:
                context.wait(next(waits))
            batches = []
            for _ in range(1 if waits else max(1, PIECE // self.batch_size)):
                if batch := self._batch(min(self.batch_size, self.count - made) if self.count else self.batch_size):
                    batches.append(batch)
                    made += len(batch)
            yield Chunk(Ready(batches), source)

    def _batch(self, size: int) -> Batch:
        """Records that the mapping deletes were never made, and do not count."""
        batch = []
        for _ in range(size):
            try:
                if made := self.mapping.run([Message(b"", UNPARSED, {})]):
                    batch.append(as_read(made.raw, made.doc, made.meta, 0))
            except Exception as error:
                batch.append(as_read(b"", UNPARSED, {}, 0))
                batch[-1].failure = flag(error, self.identity, None)
        return batch
