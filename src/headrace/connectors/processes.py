"""Running a program to its end, and stopping it with all that it started."""

import errno
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Protocol

from msgspec import Struct

from headrace.connectors.process_family import Family, marked

# Seconds that a finished program's background jobs have to finish their output.
_LINGER = 1.0
# Seconds that what a dead runner left behind has to clean up.
_LEFTOVER_GRACE = 2.0
# One read empties a pipe of the largest size that Linux gives by default.
_CHUNK = 1 << 20


class Stop(Protocol):
    """A request to stop, which may come from another thread."""

    signal: int
    grace: float

    @property
    def requested(self) -> bool: ...

    def check(self) -> None:
        """Raises if a stop was requested."""

    def calling(self, callback: Callable[[], object]) -> AbstractContextManager[None]: ...


class CannotStart(Exception):
    """The message says why, and quotes no argument or value."""


class TooMuchOutput(Exception):
    """The message is the name of the stream."""


class Finished(Struct):
    # As in a shell, death by a signal is 128 and its number.
    code: int
    stdout: bytearray
    stderr: bytearray


def run(
    argv: Sequence[str], *, env: Mapping[str, str], cwd: str, stdin: bytes, marker: str, most_output: int, stop: Stop
) -> Finished:
    """Runs a program in a session of its own. Whatever this raises, none of the program's processes is left."""
    with ExitStack() as stack:
        alarm, ring = os.pipe()
        stack.callback(os.close, alarm)
        stack.callback(os.close, ring)
        stack.enter_context(stop.calling(lambda: os.write(ring, b"!")))
        # It is reaped only on the way out, so until then no other process can be given the number of its group.
        process = stack.enter_context(_start(argv, marked(env, marker), cwd, bool(stdin)))
        pipes = _Pipes(process, stdin, most_output)
        try:
            ended = _end_of(process.pid)
            stack.callback(os.close, ended)
            pipes.pump(until=(ended, alarm))
            pipes.drain(_LINGER, until=(alarm,))
            stop.check()
        except BaseException:
            number, grace = (stop.signal, stop.grace) if stop.requested else (signal.SIGKILL, 0)
            Family([marker], leader=process.pid).stop(number, grace, pause=pipes.discard)
            raise
        pipes.hand_over()
    code = process.returncode
    return Finished(code if code >= 0 else 128 - code, pipes.captured["stdout"], pipes.captured["stderr"])


def stop_leftovers(markers: Collection[str]) -> None:
    """Stops, and waits for, the processes that carry one of the markers, and the others in their groups."""
    if markers:
        Family(markers).stop(signal.SIGTERM, _LEFTOVER_GRACE)


def _start(argv: Sequence[str], env: Mapping[str, str], cwd: str, has_input: bool) -> subprocess.Popen[bytes]:
    if not argv:
        raise CannotStart("there is no program to run")
    try:
        return subprocess.Popen(
            argv,
            bufsize=0,
            stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise CannotStart(_obstacle(error, argv, env, cwd)) from None


def _obstacle(error: OSError | ValueError, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> str:
    texts = [("the working folder", cwd), *(("an argument", argument) for argument in argv)]
    texts += [(f"the environment variable `{name}`", name + value) for name, value in env.items()]
    if isinstance(error, ValueError):
        for what, text in texts:
            if "\0" in text:
                return f"{what} holds a NUL character, which no program can be given; pass it on stdin"
        for name in env:
            if "=" in name:
                return f"`{name}` cannot be the name of an environment variable"
        return f"cannot run `{argv[0]}`: an argument or an environment variable is not valid Unicode"
    if error.errno == errno.E2BIG:
        what, text = max(texts, key=lambda pair: len(pair[1]))
        return (
            f"the arguments and environment are too large for the system; the largest is {what}, "
            f"at {len(text):,} characters; pass it on stdin"
        )
    if error.filename == cwd:
        return f"cannot use `{cwd}` as the working folder: {error.strerror}"
    return f"cannot run `{argv[0]}`: {error.strerror}"


def _end_of(pid: int) -> int:
    """A descriptor that becomes readable when a child ends. The end of its output does not tell, given daemons."""
    with suppress(AttributeError, OSError):
        return os.pidfd_open(pid)
    # Only Linux has that call, and some sandboxes refuse it.
    readable, writable = os.pipe()

    def wait() -> None:
        with suppress(ChildProcessError):
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        os.close(writable)

    threading.Thread(target=wait, daemon=True).start()
    return readable


class _Pipes:
    """A process's three streams, served from one thread so that none can block another."""

    def __init__(self, process: subprocess.Popen[bytes], stdin: bytes, most_output: int) -> None:
        assert process.stdout
        assert process.stderr
        self.captured = {"stdout": bytearray(), "stderr": bytearray()}
        self._open = {process.stdout.fileno(): "stdout", process.stderr.fileno(): "stderr"}
        self._most_output = most_output
        self._keeping = True
        self._stdin = process.stdin
        self._unsent = memoryview(stdin)
        if self._stdin:
            os.set_blocking(self._stdin.fileno(), False)

    def pump(self, until: Collection[int]) -> None:
        """Until one of these descriptors is readable."""
        while self._turn(None, until):
            pass

    def drain(self, seconds: float, until: Collection[int]) -> None:
        """Until the output ends, but no longer than this."""
        deadline = time.monotonic() + seconds
        while self._open and (left := deadline - time.monotonic()) > 0 and self._turn(left, until):
            pass

    def discard(self, seconds: float) -> None:
        """Waits, while a process that is cleaning up may write as much as it likes."""
        self._keeping = False
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._turn(left, ())

    def hand_over(self) -> None:
        """Gives a reader to each pipe that a daemon still holds, as it would die at its next write without one."""
        for pipe in self._open:
            # The shell leaves at once, so the reader is no child of ours. It ends when the daemon does.
            subprocess.run(
                ["/bin/sh", "-c", "exec 3<&0; command -p cat <&3 &"],
                stdin=pipe,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={},
                start_new_session=True,
            )

    def _turn(self, seconds: float | None, until: Collection[int]) -> bool:
        """Serves the streams that are ready. False if one of `until` is."""
        poll = select.poll()
        for descriptor in (*self._open, *until):
            poll.register(descriptor, select.POLLIN)
        if self._stdin:
            poll.register(self._stdin, select.POLLOUT)
        going_on = True
        for descriptor, _ in poll.poll(None if seconds is None else seconds * 1000):
            if descriptor in until:
                going_on = False
            elif descriptor in self._open:
                self._read(descriptor)
            else:
                self._write(descriptor)
        return going_on

    def _read(self, pipe: int) -> None:
        if not (data := os.read(pipe, _CHUNK)):
            del self._open[pipe]
        elif self._keeping:
            captured = self.captured[self._open[pipe]]
            captured += data
            if len(captured) > self._most_output:
                raise TooMuchOutput(self._open[pipe])

    def _write(self, pipe: int) -> None:
        try:
            sent = os.write(pipe, self._unsent[:_CHUNK])
        except BlockingIOError:
            return
        except BrokenPipeError:
            sent = len(self._unsent)
        self._unsent = self._unsent[sent:]
        if self._stdin and not self._unsent:
            self._stdin.close()
            self._stdin = None
