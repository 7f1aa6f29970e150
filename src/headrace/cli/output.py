"""Printing for people and for programs."""

import sys
from collections.abc import Sequence
from typing import TextIO

from headrace.diagnostics import Diagnostic, Refused


def usage_error(message: str, hint: str | None = None) -> Refused:
    return Refused(Diagnostic("usage", message, help=hint))


def show_diagnostics(diagnostics: Sequence[Diagnostic], as_json: bool) -> None:
    if as_json:
        show_json({"diagnostics": [diagnostic.as_json() for diagnostic in diagnostics]}, sys.stderr)
    elif diagnostics:
        print("\n\n".join(diagnostic.render() for diagnostic in diagnostics), file=sys.stderr)


def show_json(report: object, file: TextIO | None = None) -> None:
    import json

    print(json.dumps(report), file=file)
