"""`--from STEP`: making the journal forget a step and all that comes after it."""

from collections.abc import Iterator

from headrace.diagnostics import Diagnostic, Refused, did_you_mean
from headrace.store.journal import Journal
from headrace.workflow.frames import is_transparent, key_of
from headrace.workflow.plan import Block, Step


def outline(step: Step, parent: str = "") -> Iterator[tuple[str, Step]]:
    """The steps that are known before a run, in the file's order, with their keys. Loops are not entered."""
    key = key_of(step, parent)
    if not is_transparent(step):
        yield key, step
    if isinstance(step.body, Block):
        for inner in step.body.steps:
            yield from outline(inner, key)


def rewind(journal: Journal, root: Step, name: str) -> None:
    steps = list(outline(root))
    start = next((n for n, (key, step) in enumerate(steps) if name in (key, step.id, step.name)), None)
    if start is None:
        hint = did_you_mean(name, [step.id for _, step in steps]) or "for a step inside a loop, name the loop"
        raise Refused(Diagnostic("unknown-step", f"the file has no step `{name}`", help=hint))
    forgotten = dict(steps[start:])
    # A step may depend on one that is written after it.
    while later := {
        key: step
        for key, step in steps[:start]
        if key not in forgotten and any(key.removesuffix(step.id) + need in forgotten for need, _ in step.needs)
    }:
        forgotten |= later
    for key in forgotten:
        journal.forget(key)
    for key, _ in steps[:start]:
        if steps[start][0].startswith(f"{key}/"):
            journal.reopen(key)
    # What was approved was the file as it stood then.
    journal.forget_gates()
