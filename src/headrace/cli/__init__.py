"""The command line. Data goes to stdout, and all else to stderr."""

import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from importlib import import_module

DONE, FAILED, REFUSED = 0, 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"headrace {version('headrace')}")
        return DONE
    if not options.command:
        _parser().print_help(sys.stderr)
        return REFUSED

    from headrace.cli.output import show_diagnostics
    from headrace.diagnostics import HeadraceError, Refused

    try:
        code: int = import_module(f"headrace.cli.{options.command}").main(options)
        sys.stdout.flush()
    except HeadraceError as error:
        show_diagnostics(error.diagnostics, as_json=getattr(options, "json", False))
        return REFUSED if isinstance(error, Refused) else FAILED
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return code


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
    parser = ArgumentParser(prog="headrace", description="Runs YAML pipelines fast, and loses and leaks nothing.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    run = commands.add_parser("run", help="run a job spec or a Benthos config")
    run.add_argument("file", metavar="FILE")
    run.add_argument("--var", type=_pair, action="append", default=[], metavar="NAME=VALUE", help="set a variable")
    run.add_argument("--env-file", "-e", action="append", default=[], metavar="FILE", help="read variables from a file")
    run.add_argument(
        "--set", "-s", type=_pair, action="append", default=[], metavar="PATH=VALUE", help="change a field"
    )
    run.add_argument("--workers", type=_positive, metavar="N", help="processes to use (default: one for each core)")
    run.add_argument("--dry-run", action="store_true", help="check the file and this machine, and run nothing")
    run.add_argument("--json", action="store_true", help="give the closing report as JSON, on stderr")

    blobl = commands.add_parser("blobl", help="apply a Bloblang mapping to each line of stdin")
    mapping = blobl.add_mutually_exclusive_group(required=True)
    mapping.add_argument("mapping", nargs="?", metavar="MAPPING")
    mapping.add_argument("--file", "-f", metavar="FILE", help="read the mapping from a file")
    blobl.add_argument("--pretty", "-p", action="store_true", help="indent JSON results")
    blobl.add_argument("--raw", "-r", action="store_true", help="take each line as a string, not as JSON")

    runs = commands.add_parser("runs", help="list past runs, and see or delete what they rejected")
    runs.add_argument("action", nargs="?", default="list", choices=["list", "show", "rejects", "prune"])
    runs.add_argument("run", nargs="?", metavar="RUN", help="an id, the start or end of one, or `last`")
    runs.add_argument("--all", action="store_true", help="list every run, or prune every finished one and its rejects")
    runs.add_argument("--raw", action="store_true", help="print only the content of each reject")
    runs.add_argument("--json", action="store_true", help="print JSON")
    return parser
