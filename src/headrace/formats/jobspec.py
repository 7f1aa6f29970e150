"""Expanso job specs, and the bare Benthos configs that they wrap."""

import os
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Struct, field, structs

from headrace.diagnostics import Source, did_you_mean
from headrace.document import Binder, Map, Node, Scalar, Seq, load_text
from headrace.document.overrides import overridden
from headrace.stream.component import Seconds, StreamBinder
from headrace.stream.inputs import Input
from headrace.stream.logger import Logger
from headrace.stream.outputs import Output
from headrace.stream.plan import StreamPlan
from headrace.stream.processors import Processor


def _idle(node: Node, binder: Binder) -> None:
    """A section for a service that Headrace does not run. The records come out the same without it."""
    written = binder.map(node).entries
    enabled = written.get("enabled")
    if written and "none" not in written and not (isinstance(enabled, Scalar) and enabled.text.lower() == "false"):
        binder.warn(node, "no-effect", f"`{binder.path[-1]}` has no effect: Headrace does not run this service")


def _lacking(node: Node, binder: Binder) -> None:
    """A section that would change what becomes of records, so only its empty form is accepted."""
    is_empty = not node.items if isinstance(node, Seq) else set(binder.map(node).entries) <= {"none"}
    if not is_empty:
        raise binder.error(node, "unsupported", f"Headrace does not support `{binder.path[-1]}`")


type _Idle = Annotated[None, _idle]
type _Lacking = Annotated[None, _lacking]


class _Pipeline(Struct):
    processors: list[Processor] = []
    threads: int = -1


class _ErrorHandling(Struct):
    strict: bool = True


class _Config(Struct):
    input: Input
    output: Output
    pipeline: _Pipeline = field(default_factory=_Pipeline)
    error_handling: _ErrorHandling = field(default_factory=_ErrorHandling)
    logger: Logger = field(default_factory=Logger)
    shutdown_delay: Seconds = 0
    shutdown_timeout: Seconds = 20
    tests: Node | None = None
    http: _Idle = None
    metrics: _Idle = None
    tracer: _Idle = None
    buffer: _Lacking = None
    cache_resources: _Lacking = None
    rate_limit_resources: _Lacking = None
    input_resources: _Lacking = None
    processor_resources: _Lacking = None
    output_resources: _Lacking = None


class _Selector(Struct):
    match_labels: dict[str, Node] = {}
    match_expressions: list[Node] = []
    match_ids: list[Node] = []


class _Job(Struct):
    """All but the name says where and how a fleet runs the job, and so plays no part in a run here."""

    name: str = ""
    type: Literal["pipeline"] = "pipeline"
    description: Node | None = None
    namespace: Node | None = None
    labels: dict[str, Node] = {}
    meta: dict[str, Node] = {}
    priority: int = 0
    restart_policy: Literal["on-failure", "always", "never"] = "on-failure"
    selector: _Selector | None = None
    rollout: Node | None = None
    deployment: Node | None = None
    timeouts: Node | None = None
    update: Node | None = None
    secret_providers: _Idle = None
    secrets: _Idle = None


_JOB_KEYS = [each.name for each in structs.fields(_Job)]
_STANDARD_STREAMS = "{input: {stdin: {}}, output: {stdout: {}}}"


def load(root: Map, variables: Mapping[str, str], overrides: Mapping[str, str]) -> StreamPlan:
    binder = StreamBinder(variables, os.path.dirname(root.source.file) or ".")

    def bind() -> tuple[_Job, _Config]:
        job, config = _unwrap(root, binder)
        for path, value in overrides.items():
            config = overridden(config, path.removeprefix("config."), value)
        try:
            bound_job = binder.struct(job, _Job)
        finally:
            # Also after a mistake in the job's own fields, so that one pass finds all.
            bound_config = binder.struct(_with_standard_streams(binder.map(config), binder), _Config)
        return bound_job, bound_config

    (job, config), warnings = binder.finish(bind)
    plan = StreamPlan(
        config.input,
        config.pipeline.processors,
        config.output,
        binder.components,
        logger=config.logger,
        strict=config.error_handling.strict,
    )
    plan.name, plan.warnings = job.name, warnings
    plan.most_workers = config.pipeline.threads if config.pipeline.threads > 0 else None
    plan.shutdown_delay, plan.shutdown_timeout = config.shutdown_delay, config.shutdown_timeout
    return plan


def _unwrap(root: Map, binder: Binder) -> tuple[Map, Node]:
    """The job's own fields, and the config."""
    if list(root.entries) == ["spec"]:
        root = binder.map(root.entries["spec"])
    strays = list(root.without("config", *_JOB_KEYS).entries)
    job = root.without("config", *strays)
    if "config" not in root.entries:
        return job, root.without(*_JOB_KEYS)
    for name in strays:
        belongs_inside = name in _Config.__struct_fields__
        hint = "move it under `config`" if belongs_inside else did_you_mean(name, _JOB_KEYS)
        if name in ("input", "pipeline", "processors", "output"):
            # Ignoring a stray `pipeline` would send the records out unprocessed.
            binder.error(root.keys[name], "unknown-field", f"`{name}` cannot stand beside `config`", hint)
        else:
            binder.warn(root.keys[name], "no-effect", f"`{name}` has no effect beside `config`", hint)
    return job, root.entries["config"]


def _with_standard_streams(config: Map, binder: Binder) -> Map:
    """As in Benthos, a config that names no input reads stdin, and one that names no output writes stdout."""
    defaults, complete = binder.map(load_text(Source(_STANDARD_STREAMS, config.source.file))), config.without()
    for name, node in defaults.entries.items():
        if name not in config.entries:
            complete.put(defaults.keys[name], node)
    return complete
