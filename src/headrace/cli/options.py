"""The command line's grammar."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from typing import NoReturn

_COMMANDS = ("run", "resume", "runs", "graph", "blobl", "version", "doctor", "help")
# Options of `run` that take a value, and those that take none. Any other belongs to a dataflow or a pipeline.
_VALUED = (
    "--var",
    "--env-file",
    "-e",
    "--set",
    "-s",
    "--workers",
    "--mode",
    "--file",
    "--args-json",
    "--log-level",
    "--config-file",
    "-cf",
)
_SWITCHES = ("--dry-run", "--json", "--help", "-h")


class BadUsage(Exception):
    def __init__(self, message: str, usage: str) -> None:
        super().__init__(message)
        self.usage = usage


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadUsage(message, self.format_usage())


def parse_options(words: Sequence[str]) -> Namespace:
    words = ["version"] if list(words) in (["--version"], ["-v"]) else list(words)
    if words in ([], ["help"]):
        _parser().print_help(sys.stdout if words else sys.stderr)
        sys.exit(0 if words else 2)
    # As in Lobster, the word `run` may be left out, and `--mode` may come before the command.
    if words[0] == "--mode" and words[2:3] in (["run"], ["resume"]):
        words = [words[2], *words[:2], *words[3:]]
    if words[0] not in (*_COMMANDS, "--help", "-h"):
        words.insert(0, "run")
    extra: list[str] = []
    if words[0] == "run":
        words[1:], extra = _own_and_extra(words[1:])
    return _parser().parse_args(words, Namespace(extra=extra, mode="human", json=False))


def _own_and_extra(words: list[str]) -> tuple[list[str], list[str]]:
    own, extra, named = list[str](), list[str](), False
    remaining = iter(words)
    for word in remaining:
        if word in _VALUED:
            # Joined, so that the value may begin with a dash.
            word = word if (value := next(remaining, None)) is None else f"{word}={value}"
        option, _, value = word.partition("=")
        if (option == "--mode" and value not in ("human", "tool")) or (option == "--file" and named):
            extra.append(word)
        elif word in _SWITCHES or option in _VALUED:
            own.append(word)
        elif named or word.startswith("-") or (extra and extra[-1].startswith("--") and "=" not in extra[-1]):
            extra.append(word)
        else:
            own.append(word)
            named = True
    return own, extra


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError("expected a name, `=` and a value")
    return name, value


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("expected a whole number, at least 1")
    return int(text)


def _parser() -> ArgumentParser:
    parser = _Parser(prog="headrace", description="Runs YAML pipelines fast, and loses and leaks nothing.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    run = commands.add_parser("run", help="run a workflow, a stream or a Lobster pipeline")
    resume = commands.add_parser("resume", help="go on with a workflow after a gate, a failure or a crash")
    runs = commands.add_parser("runs", help="list past runs, and see their steps, logs and rejects")
    graph = commands.add_parser("graph", help="draw a workflow's steps")
    blobl = commands.add_parser("blobl", help="apply a Bloblang mapping to each line of stdin")
    commands.add_parser("help", help="describe a pipeline command").add_argument("topic", metavar="COMMAND")
    commands.add_parser("version", help="print the version")
    commands.add_parser("doctor", help="print a tool-mode envelope, to show that the program works")

    for each in (run, graph):
        each.add_argument("file", nargs="?", metavar="FILE")
        each.add_argument("--file", dest="file_option", metavar="FILE", help="the same as FILE")
        each.add_argument(
            "--var", type=_pair, action="append", default=[], metavar="NAME=VALUE", help="set an argument or a variable"
        )
        each.add_argument("--args-json", metavar="JSON", help="a workflow's arguments, as an object")
    for each in (run, resume):
        each.add_argument(
            "--env-file", "-e", action="append", default=[], metavar="FILE", help="read variables from a file"
        )
        each.add_argument(
            "--workers", type=_positive, metavar="N", help="a stream's processes, or a workflow's steps at once"
        )
        each.add_argument("--mode", choices=["human", "tool"], default="human", help="`tool` prints Lobster's envelope")
    for each in (run, resume, runs):
        each.add_argument("--json", action="store_true", help="report as JSON")

    run.add_argument(
        "--set", "-s", type=_pair, action="append", default=[], metavar="PATH=VALUE", help="change a stream's field"
    )
    run.add_argument("--dry-run", action="store_true", help="check the file, and run nothing")
    run.add_argument("--config-file", "-cf", metavar="FILE", help="a dataflow's inputs; `--NAME VALUE` gives one more")
    run.add_argument(
        "--log-level",
        type=str.upper,
        choices=["DEBUG", "INFO", "WARNING", "ERROR"],
        help="`ERROR` mutes a workflow's warnings",
    )

    resume.add_argument("run", nargs="?", metavar="RUN", help="an id, the start or end of one, or `last`")
    resume.add_argument("--token", help="a gate's resume token, in place of RUN")
    resume.add_argument("--id", help="a gate's approval id, in place of RUN")
    answer = resume.add_mutually_exclusive_group()
    answer.add_argument("--approve", metavar="yes|no")
    answer.add_argument("--response-json", metavar="JSON", help="the response to an input gate")
    answer.add_argument("--cancel", action="store_true")
    answer.add_argument(
        "--from", dest="from_step", metavar="STEP", help="rerun from this step, with the file as it is now"
    )

    runs.add_argument("action", nargs="?", default="list", choices=["list", "show", "logs", "rejects", "prune"])
    runs.add_argument("run", nargs="?", metavar="RUN", help="an id, the start or end of one, or `last`")
    runs.add_argument("--all", action="store_true", help="list every run, or prune every finished one and its rejects")
    runs.add_argument("--raw", action="store_true", help="print only the content of each reject")

    graph.add_argument("--format", choices=["mermaid", "dot", "ascii"], default="mermaid")

    mapping = blobl.add_mutually_exclusive_group(required=True)
    mapping.add_argument("mapping", nargs="?", metavar="MAPPING")
    mapping.add_argument("--file", "-f", metavar="FILE", help="read the mapping from a file")
    blobl.add_argument("--pretty", "-p", action="store_true", help="indent JSON results")
    blobl.add_argument("--raw", "-r", action="store_true", help="take each line as a string, not as JSON")
    return parser
