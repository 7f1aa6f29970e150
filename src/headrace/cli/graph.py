"""`headrace graph`."""

import os
from argparse import Namespace
from contextlib import suppress

from headrace.cli import DONE, FAILED
from headrace.cli.output import show_diagnostics, usage_error
from headrace.cli.workflows import given_arguments
from headrace.diagnostics import Refused
from headrace.document import read_source
from headrace.formats import load_workflow, parse
from headrace.secrets import Secrets
from headrace.workflow.graph import draw


def main(options: Namespace) -> int:
    if not (path := options.file_option or options.file):
        raise usage_error("name a file")
    arguments = given_arguments(options)
    try:
        workflow = load_workflow(parse(read_source(path)))
    except Refused as refusal:
        # Lobster keeps 2 for bad options here.
        show_diagnostics(refusal.diagnostics, as_json=False)
        return FAILED
    # A drawing does not need every argument.
    with suppress(Refused):
        arguments = dict(workflow.arguments(arguments))
    secrets = Secrets()
    secrets.add_named(os.environ)
    secrets.add_named(arguments, also=workflow.secret_arguments)
    print(draw(workflow, options.format, arguments, secrets.mask))
    return DONE
