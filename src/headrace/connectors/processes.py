"""Running a program to its end, and stopping it with all that it started."""

import errno
import os
import select
import signal
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from headrace.connectors.process_family import Family, marked

# Seconds that a finished program's background jobs have to finish their output.
_LINGER = 1.0
# Seconds that what a dead runner left behind has to clean up.
_LEFTOVER_GRACE = 2.0
# Seconds between looks at a program that is silent. The first is about what the kernel takes to end a process.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.00001, 0.05
_CHUNK = 1 << 16


class Stop(Protocol):
    """A request to stop, which may come from another thread."""

    signal: int
    grace: float

    @property
    def requested(self) -> bool: ...

    def check(self) -> None:
        """Raises if a stop was requested."""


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
    stop.check()
    # It is reaped only on the way out, so until then no other process can be given the number of its group.
    with _start(argv, marked(env, marker), cwd, bool(stdin)) as process:
        pipes = _Pipes(process, stdin, most_output)
        try:
            _await_end(process, pipes, stop)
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


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
    except ChildProcessError:
        # Where SIGCHLD is ignored, the system reaps it.
        return True


def _await_end(process: subprocess.Popen[bytes], pipes: _Pipes, stop: Stop) -> None:
    """The end of the output is what wakes this, and nearly always is the end of the program.

    The clock is only for one that closes its output and goes on, or that leaves it to a daemon. A pidfd would tell of
    those too, but macOS and many builds of Python have none.
    """
    pause = _FIRST_PAUSE
    while not _has_ended(process):
        if pipes.are_open:
            pipes.serve(_LONGEST_PAUSE)
        else:
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
        stop.check()
    deadline = time.monotonic() + _LINGER
    while pipes.are_open and time.monotonic() < deadline:
        pipes.serve(_LONGEST_PAUSE)
        stop.check()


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

    @property
    def are_open(self) -> bool:
        return bool(self._open or self._stdin)

    def serve(self, seconds: float) -> None:
        """Reads and writes what is ready, and waits at most this long for something to be."""
        poll = select.poll()
        for pipe in self._open:
            poll.register(pipe, select.POLLIN)
        if self._stdin:
            poll.register(self._stdin, select.POLLOUT)
        for pipe, _ in poll.poll(seconds * 1000):
            if pipe in self._open:
                self._read(pipe)
            else:
                self._write(pipe)

    def discard(self, seconds: float) -> None:
        """Waits, while a process that is cleaning up may write as much as it likes."""
        self._keeping = False
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.serve(left)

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
