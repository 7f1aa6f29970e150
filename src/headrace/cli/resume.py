"""`headrace resume`."""

import os
from argparse import Namespace

from headrace.api import workflows
from headrace.cli.output import usage_error
from headrace.cli.variables import from_env_files
from headrace.cli.workflows import attend, json_option
from headrace.workflow.gates import Reply
from headrace.workflow.values import MISSING

_VERDICTS = {"yes": True, "y": True, "no": False, "n": False}


def main(options: Namespace) -> int:
    if sum(map(bool, (options.run, options.token, options.id))) != 1:
        raise usage_error(
            "name the run, or give one of `--token` and `--id`", "`headrace resume last` takes the latest"
        )
    if options.approve is not None and options.approve.lower() not in _VERDICTS:
        raise usage_error("`--approve` takes `yes` or `no`")
    reply = Reply(
        approve=None if options.approve is None else _VERDICTS[options.approve.lower()],
        response=MISSING if options.response_json is None else json_option(options.response_json, "--response-json"),
        cancel=options.cancel,
    )
    target = workflows.Target(run=options.run, token=options.token, gate_id=options.id)
    env = os.environ | from_env_files(options.env_file)
    return attend(options, env, lambda settings: workflows.resume(target, reply, options.from_step, settings))
