"""Handing a shell a command with values in it, so that the values stay text.

No value is written into the command. Each is a shell variable, and the command holds only its expansion. A shell does
not read the result of an expansion as code, so even quoting that `shell_syntax` misreads cannot run a value. The
exception is bash's arithmetic, where only integers are let in.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from headrace.workflow.results import StepFailed
from headrace.workflow.values import Hole, parts_of, to_text

_CARRIER = "HEADRACE_VALUES"
# Linux allows one argument or variable 128 KiB, and a character may take four bytes.
_LONGEST_INLINE = 30_000
_OTHER_LANGUAGES = {"cmd", "csh", "elvish", "fish", "nu", "powershell", "pwsh", "tcsh", "xonsh"}


@contextmanager
def invocation(shell: str, command: str) -> Iterator[tuple[list[str], dict[str, str]]]:
    """The arguments that run `command`, and what to add to the environment."""
    parts = parts_of(command)
    script = "".join(part for part in parts if isinstance(part, str))
    _refuse_nul(script, "the command")
    assignments = ""
    if any(isinstance(part, Hole) for part in parts):
        if os.path.basename(shell).removesuffix(".exe") in _OTHER_LANGUAGES:
            message = f"values can only be put into a POSIX shell's command, not into one for `{shell}`"
            raise StepFailed(f"{message}; pass them by `env`", repeatable=False)
        script, assignments = _with_variables(parts)

    if len(script) + len(assignments) > _LONGEST_INLINE:
        with _private_file(f"{assignments}\n{script}") as path:
            yield [shell, "-c", f". {_quoted(path)}"], {}
    elif assignments:
        # Anyone may read a process's arguments, but not its environment. Being on one line keeps the line numbers.
        yield [shell, "-c", f'eval "${_CARRIER}"; unset {_CARRIER}; {script}'], {_CARRIER: assignments}
    else:
        yield [shell, "-c", script], {}


def _with_variables(parts: Sequence[str | Hole]) -> tuple[str, str]:
    """The command with expansions for its values, and the assignments that it needs."""
    from headrace.workflow.shell_syntax import HOLE, Place, Unclear, fill

    holes = (part for part in parts if isinstance(part, Hole))
    names: dict[str, str] = {}

    def variable(text: str) -> str:
        _refuse_nul(text, "a value in the command")
        # Should a function be exported to a shell that lacks the variable, `?` makes that an error and not a blank.
        return "${" + names.setdefault(text, f"_headrace_{len(names) + 1}") + "?}"

    def expansion(place: Place) -> str:
        hole = next(holes)
        match place, hole.value:
            case "comment", _:
                return ""
            case "arithmetic", _:
                return variable(_integer(hole.text))
            case "quoted", _:
                return variable(hole.text)
            case "words", list(items):
                # With no quotes, an empty variable is no word, and still keeps its neighbours apart.
                return " ".join(f'"{variable(to_text(item))}"' for item in items) or variable("")
            case "file name", list():
                raise StepFailed("a list cannot be the file name after `>` or `<`", repeatable=False)
            case _:
                return f'"{variable(hole.text)}"'

    try:
        script = fill("".join(HOLE if isinstance(part, Hole) else part for part in parts), expansion)
    except Unclear as where:
        message = f"a value cannot be put {where}; pass it by `env`, and use the variable there"
        raise StepFailed(message, repeatable=False) from None
    return script, " ".join(f"{name}={_quoted(text)}" for text, name in names.items())


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _integer(text: str) -> str:
    """Bash evaluates any other text there, and runs the commands in it. A leading 0 would mean octal."""
    if found := re.fullmatch(r"\s*([-+]?[0-9]{1,19})\s*", text):
        number = int(found[1])
        if abs(number) < 2**63:
            return str(number)
    raise StepFailed("a value in shell arithmetic or after `>&` must be a whole number of 64 bits", repeatable=False)


def _refuse_nul(text: str, what: str) -> None:
    if "\0" in text:
        raise StepFailed(f"{what} holds a NUL character, which no shell can take; pass it on stdin", repeatable=False)


@contextmanager
def _private_file(text: str) -> Iterator[str]:
    from tempfile import NamedTemporaryFile

    with ExitStack() as stack:
        try:
            file = stack.enter_context(NamedTemporaryFile(prefix="headrace-", suffix=".sh"))
            file.write(os.fsencode(text))
            file.flush()
        except UnicodeEncodeError:
            raise StepFailed("the command or a value in it is not valid Unicode", repeatable=False) from None
        except OSError as error:
            raise StepFailed(f"cannot write a long command to a temporary file: {error.strerror}") from None
        yield file.name
