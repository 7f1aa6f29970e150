"""`headrace version`, `doctor` and `help`, which programs that drive Lobster call."""

import sys
from argparse import Namespace
from importlib.metadata import version

from headrace.cli import DONE
from headrace.cli.output import usage_error


def main(options: Namespace) -> int:
    if options.command == "version":
        print(version("headrace"))
    elif options.command == "doctor":
        from headrace.cli import envelope

        facts = {
            "toolMode": True,
            "protocolVersion": 1,
            "version": version("headrace"),
            "python": sys.version.split()[0],
        }
        envelope.show({"status": "ok", "output": [facts], "requiresApproval": None, "requiresInput": None})
    else:
        from headrace.workflow.actions.pipeline import help_for

        if not (text := help_for(options.topic)):
            raise usage_error(f"there is no pipeline command `{options.topic}`", "`headrace commands.list` lists them")
        print(text)
    return DONE
