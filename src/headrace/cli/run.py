"""`headrace run`: finding what to run, and running a workflow."""

import gc
import os
import sys
from argparse import Namespace
from typing import Any

from headrace.cli import DONE
from headrace.cli.output import show_diagnostics, usage_error
from headrace.cli.variables import from_env_files
from headrace.diagnostics import Source, closest, printable
from headrace.document import Map, read_source
from headrace.formats import is_dataflow, is_stream, parse

_SUFFIXES = (".lobster", ".yaml", ".yml", ".json")


def main(options: Namespace) -> int:
    env = os.environ | from_env_files(options.env_file)
    inputs: dict[str, Any] = {}
    path = options.file_option or options.file
    if options.config_file:
        from headrace.formats.dataflow import read_config

        inputs, named = read_config(options.config_file)
        path = path or named
    if not path:
        raise usage_error("name a file to run")
    if not (options.file_option or options.config_file) and _is_pipeline(path):
        from headrace.api.workflows import COMMAND_LINE

        return _run_workflow(options, Source(" ".join([path, *options.extra]), COMMAND_LINE), None, {}, env)
    if options.mode == "tool" and not path.lower().endswith(_SUFFIXES):
        raise usage_error(f"a workflow file's name must end in one of {', '.join(_SUFFIXES)}")
    root = parse(source := read_source(path))
    if not is_dataflow(root) and (options.extra or options.config_file):
        stray = options.extra[0] if options.extra else "-cf"
        raise usage_error(f"`{stray}` is not an option for this file", "give a value with `--var NAME=VALUE`")
    if is_stream(root):
        from headrace.cli import run_stream

        return run_stream.main(options, root, env | dict(options.var))
    if options.set:
        raise usage_error("`--set` changes only streams", "give a workflow's arguments with `--var NAME=VALUE`")
    return _run_workflow(options, source, root, inputs | _keyword_arguments(options.extra, source), env)


def _is_pipeline(text: str) -> bool:
    """As in Lobster, what is not a file is a pipeline. But a name that looks like a file's is reported as missing."""
    is_one_word = len(text.split()) == 1 and "|" not in text
    return not os.path.exists(text) and not (is_one_word and (text.lower().endswith(_SUFFIXES) or "/" in text))


def _keyword_arguments(words: list[str], source: Source) -> dict[str, str | bool]:
    """A dataflow's `--name value`, `--name=value` and `--name`."""
    arguments: dict[str, str | bool] = {}
    name = None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            if name not in source.text and closest(name.lower(), ["dry-run"], cutoff=0.8):
                raise usage_error(f"the file makes no use of `--{name}`", "did you mean `--dry-run`?")
            arguments[name] = value if equals else True
            name = None if equals else name
        elif name:
            arguments[name], name = word, None
        else:
            raise usage_error(f"`{word}` belongs to no option")
    return arguments


def _run_workflow(
    options: Namespace, source: Source, root: Map | None, inputs: dict[str, Any], env: dict[str, str]
) -> int:
    from headrace.api import workflows
    from headrace.cli import envelope
    from headrace.cli.workflows import attend, given_arguments, secrets_in

    # A plan lives as long as the process, and a long one would be searched for garbage over and over.
    gc.set_threshold(100_000)
    library = workflows.prepare(
        source, root, inputs | given_arguments(options), env, passes_items=options.mode == "tool"
    )
    if options.log_level:
        env["HEADRACE_LOG_LEVEL"] = options.log_level
    if not options.dry_run:
        return attend(options, env, lambda settings: workflows.start(library, settings))

    from headrace.workflow.graph import listing

    arguments, secrets = secrets_in(library, env)
    show_diagnostics(library.main.warnings, as_json=False)
    lines = (printable(secrets.mask(line)) for line in listing(library.main.root, arguments))
    print("[DRY RUN] Nothing was run. The steps are:", *lines, sep="\n  ", file=sys.stderr)
    if options.mode == "tool":
        envelope.show({"status": "ok", "output": [], "requiresApproval": None, "requiresInput": None})
    return DONE
