"""`exec`."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Annotated, Literal

from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Given, Items, take_flag
from headrace.workflow.actions.pipeline.items import as_items, as_lines
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.actions.shell import as_stdin, run_program, run_shell
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Spliced, parse_json, parts_of, to_json

_ENCODINGS: dict[str, Callable[[Items], str]] = {
    "raw": as_lines,
    "json": to_json,
    "jsonl": lambda items: "".join(to_json(item) + "\n" for item in items),
}


class Exec(Command):
    """Runs a program, and gives the lines that it prints, without the empty ones.

    A single word that has spaces goes to the shell. The words after the program's name are the program's, except
    `--stdin` with its value and a last `--json`; after `exec --`, those are too.
    """

    name = "exec"
    example = "exec --json cat orders.json"
    side_effects = ("local_exec",)

    words: list[Word]
    json: Annotated[bool, Flag("Reads the output as JSON. A list gives an item for each element.")] = False
    stdin: Annotated[Literal["raw", "json", "jsonl"] | None, Flag("Sends the items as raw, json or jsonl.")] = None
    shell: Annotated[Word | None, Flag("A command for the shell, in place of a program.")] = None

    @classmethod
    def sort_out(cls, words: Sequence[Word]) -> tuple[Given, list[Word]]:
        given: Given = {}
        rest = deque(words)
        while rest and rest[0].is_flag:
            given |= take_flag(rest, switches=["json"])
        argv = list(rest)[1:] if rest and rest[0].outline == "--" else _without_late_flags(rest, given)
        if "shell" in given and given["shell"] is None and argv:
            return given | {"shell": Word.joined(argv)}, []
        if "shell" not in given and len(argv) == 1 and _is_for_the_shell(argv[0]):
            return given | {"shell": argv[0]}, []
        return given, argv

    def check(self) -> None:
        if (self.shell is None) == (not self.words):
            raise Invalid("`exec` needs either a program or `--shell`", "quote the whole of a shell command")

    def run(self, items: Items, flow: Flow) -> Items:
        stdin = as_stdin(_ENCODINGS[self.stdin](items)) if self.stdin else b""
        if self.shell is None:
            text = run_program([word.text for word in self.words], flow.context, stdin).stdout
        else:
            text = run_shell(Spliced(self.shell.parts), flow.context, stdin).stdout
        if not self.json:
            return [line for line in text.replace("\r\n", "\n").split("\n") if line]
        try:
            return as_items(parse_json(text.strip().removeprefix("\ufeff") or "null"))
        except ValueError as error:
            raise StepFailed(f"`exec --json` cannot read the output as JSON: {error}") from None


def _without_late_flags(rest: deque[Word], given: Given) -> list[Word]:
    """Lobster takes its flags from anywhere. Those that can hardly be meant for the program are added to `given`."""
    argv = []
    while rest:
        ahead = "=".join(word.outline for word in islice(rest, 2 if rest[0].outline == "--stdin" else 1))
        if "stdin" not in given and ahead in (f"--stdin={encoding}" for encoding in _ENCODINGS):
            given |= take_flag(rest)
        else:
            argv.append(rest.popleft())
    if argv and argv[-1].outline == "--json" and "json" not in given:
        given["json"] = None
        argv.pop()
    return argv


def _is_for_the_shell(word: Word) -> bool:
    written = (part for part in parts_of(Spliced(word.parts)) if isinstance(part, str))
    return word.spread() == [word] and any(character.isspace() for part in written for character in part)
