"""The command line. Data goes to stdout, and all else to stderr."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from headrace.cli.options import BadUsage, parse_options

DONE, FAILED, REFUSED, PAUSED = 0, 1, 2, 3


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    # Python gives None for a stream that was closed before we started.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    try:
        code = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return code


def _run(words: Sequence[str]) -> int:
    speaks_lobster = _wants_envelope(words)
    try:
        options = parse_options(words)
    except BadUsage as bad:
        if not speaks_lobster:
            print(f"{bad.usage}error: {bad}", file=sys.stderr)
            return REFUSED
        from headrace.cli import envelope, output

        return envelope.show_errors(output.usage_error(str(bad)).diagnostics)

    from headrace.cli.output import show_diagnostics
    from headrace.diagnostics import HeadraceError, Refused

    # Lobster's `resume` answers with the envelope also when its token is left out.
    speaks_lobster |= options.command == "resume" and not options.run and not sys.stdout.isatty()
    options.mode = "tool" if speaks_lobster else options.mode
    module = "about" if options.command in ("version", "doctor", "help") else options.command
    try:
        code: int = import_module(f"headrace.cli.{module}").main(options)
    except HeadraceError as error:
        if speaks_lobster:
            from headrace.cli import envelope

            return envelope.show_errors(error.diagnostics)
        show_diagnostics(error.diagnostics, as_json=options.json)
        return REFUSED if isinstance(error, Refused) else FAILED
    return code


def _wants_envelope(words: Sequence[str]) -> bool:
    """Told from the bare words, as a caller that expects the envelope expects it for bad usage too."""
    spaced = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    by_gate = "resume" in spaced[:3] and not {"--token", "--id"}.isdisjoint(spaced)
    return by_gate or any(spaced[at : at + 2] == ["--mode", "tool"] for at in range(len(spaced)))
