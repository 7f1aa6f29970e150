"""`python`: the user's own function as a step."""

import sys
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from tempfile import TemporaryFile
from typing import IO, Any

from msgspec import field

from headrace.connectors import user_code
from headrace.document import BadField
from headrace.workflow.actions import Action
from headrace.workflow.cancellation import Cancellation
from headrace.workflow.context import StepContext
from headrace.workflow.python_values import NoValue, as_value
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value

_MISNAMED = "`function` must be `module:name`"
_printed: ContextVar[IO[str]] = ContextVar("printed")


class Python(Action, kw_only=True):
    """Calls `function`, written `module:name`, with the step's input if it has one, and with `args` as keywords.

    What it returns is the step's `.json`, and what it prints is the step's `.stderr`. It may be `async`, or a
    generator. It runs in Headrace's own process, so it has that working folder and environment, not the step's. It is
    given the values themselves, and must not change them. A timeout cancels an `async` function, but can only leave a
    plain one behind.
    """

    function: str
    args: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        if "function" in literals and not user_code.names_a_function(str(literals["function"])):
            raise BadField("function", _MISNAMED, user_code.NAMING_HINT)

    def run(self, context: StepContext) -> Output:
        if not user_code.names_a_function(self.function):
            raise StepFailed(f"{_MISNAMED}: {user_code.NAMING_HINT}", repeatable=False)
        return context.cancellation.abandoning(lambda: self._captured(context))

    def _captured(self, context: StepContext) -> Output:
        with _capturing() as printed:
            try:
                value = self._call(context)
            except StepFailed as failure:
                failure.output = Output(stderr=_contents(printed))
                raise
            return Output(data=value, stderr=_contents(printed))

    def _call(self, context: StepContext) -> Value:
        try:
            function = user_code.load_function(self.function, [context.folder, context.cwd])
        except (Exception, SystemExit) as error:
            hint = f"; {user_code.SEARCH_HINT}" if isinstance(error, ModuleNotFoundError) else ""
            raise StepFailed(f"cannot load `{self.function}`: {type(error).__name__}: {error}{hint}") from None
        inputs = () if context.input is MISSING else (context.input,)
        try:
            result = function(*inputs, **self.args)
            if isinstance(result, Awaitable | AsyncIterator):
                result = _awaited(result, context.cancellation)
            return as_value(result, known=(*inputs, *self.args.values()))
        except NoValue as error:
            raise StepFailed(f"`{self.function}` returned {error}", repeatable=False) from None
        except (Exception, SystemExit) as error:
            raise StepFailed(f"{user_code.blame(self.function, function, error)}: {error}".removesuffix(": ")) from None


def _awaited(result: Awaitable[object] | AsyncIterator[object], cancellation: Cancellation) -> object:
    import asyncio

    async def finish() -> object:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        with cancellation.calling(lambda: loop.call_soon_threadsafe(task.cancel)):
            return await result if isinstance(result, Awaitable) else [item async for item in result]

    try:
        return asyncio.run(finish())
    except asyncio.CancelledError:
        cancellation.check()
        raise RuntimeError("it was cancelled from within") from None


class _Diverted:
    """Stands for `sys.stdout` or `sys.stderr`. Those are shared by all threads, and each step wants its own."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(_printed.get(self._stream), name)


@contextmanager
def _capturing() -> Iterator[IO[str]]:
    # They are never put back, as a function that was left behind may print at any time.
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), _Diverted | None):
            setattr(sys, name, _Diverted(stream))
    # A real file, so that the function can hand it to a subprocess.
    with (
        TemporaryFile("w+", buffering=1, encoding="utf-8", errors="surrogateescape", newline="") as file,
        _printed.set(file),
    ):
        yield file


def _contents(file: IO[str]) -> str:
    file.seek(0)
    return file.read()
