"""Drawing a workflow's steps, and listing them for a dry run."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count, pairwise

from headrace.workflow.frames import is_transparent, key_of
from headrace.workflow.plan import Block, Loop, Step, Workflow
from headrace.workflow.values import Value, to_text

_LONGEST_LABEL = 80
_MERMAID_ESCAPES = str.maketrans({'"': "&quot;", "|": "&#124;", "`": "&#96;", "\n": " "})

type _Edge = tuple[str, str, str]


def _nodes(step: Step, parent: str, edges: list[_Edge]) -> Iterator[tuple[str, Step]]:
    """The steps of the file's top level, and those in mere containers."""
    key = key_of(step, parent)
    if not isinstance(step.body, Block) or not (is_transparent(step) or step.runs == "through"):
        yield key, step
        return
    groups = [list(_nodes(inner, key, edges)) for inner in step.body.steps]
    keys = {inner.id: key_of(inner, key) for inner in step.body.steps}
    if step.body.order == "sequence":
        filled = [(inner, group) for inner, group in zip(step.body.steps, groups, strict=True) if group]
        for (_, before), (inner, after) in pairwise(filled):
            edges.append((before[-1][0], after[0][0], "on failure" if inner.runs == "after_failure" else "next"))
    for inner in step.body.steps:
        drawn = (n for n in inner.needs if step.body.order == "graph" or n[1].startswith(("stdin", "for_each", "when")))
        edges += [(keys[need], keys[inner.id], reason) for need, reason in drawn]
    for group in groups:
        yield from group


def summary(step: Step, arguments: Mapping[str, Value]) -> str:
    filled = re.sub(r"\$\{([\w-]+)\}", lambda m: to_text(arguments[m[1]]) if m[1] in arguments else m[0], step.summary)
    return " ".join(filled.split())


def draw(workflow: Workflow, form: str, arguments: Mapping[str, Value], mask: Callable[[str], str]) -> str:
    edges: list[_Edge] = []
    nodes = dict(_nodes(workflow.root, "", edges))
    order = {key: position for position, key in enumerate(nodes)}
    edges.sort(key=lambda edge: (order.get(edge[1], 0), edge[2] != "next"))
    labels = {key: _cut(mask(summary(step, arguments))) for key, step in nodes.items()}
    gated = {key for key, step in nodes.items() if step.gate and step.summary != "input request"}
    if form == "ascii":
        listed = (f"- {key} [{re.split('[: ]', label)[0]}] ({label})" for key, label in labels.items())
        lines = ["Workflow Graph", "", "Nodes:", *listed, "", "Edges:"]
        lines += [f"- {start} -> {end} ({reason})" for start, end, reason in edges] or ["- (none)"]
    elif form == "dot":
        lines = ["digraph workflow {", "  rankdir=TB;"]
        for key, label in labels.items():
            lines.append(
                f'  "{_dot(key)}" [shape={"diamond" if key in gated else "box"},label="{_dot(key)}\\n{_dot(label)}"];'
            )
        lines += [
            "",
            *(f'  "{_dot(start)}" -> "{_dot(end)}" [label="{_dot(reason)}"];' for start, end, reason in edges),
            "}",
        ]
    else:
        names = _mermaid_names(list(nodes))
        lines = ["flowchart TD"]
        for key, label in labels.items():
            text = f'"{_mermaid(key)}\\n{_mermaid(label)}"'
            lines.append(f"  {names[key]}{{{text}}}" if key in gated else f"  {names[key]}[{text}]")
        lines += ["", *(f"  {names[start]} -->|{_mermaid_edge(reason)}| {names[end]}" for start, end, reason in edges)]
    return "\n".join(lines)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _dot(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _mermaid(text: str) -> str:
    return html.escape(text, quote=False).translate(_MERMAID_ESCAPES)


def _mermaid_edge(text: str) -> str:
    """Bare brackets would be read as the shape of a node."""
    return f'"{_mermaid(text)}"' if re.search(r"[][(){}@]", text) else _mermaid(text)


def _mermaid_names(keys: list[str]) -> dict[str, str]:
    """A step's own id, unless Mermaid would read it as something else."""
    reserved = {"end", "graph", "flowchart", "subgraph", "class", "classDef", "style", "click", "default", "linkStyle"}
    owners: dict[str, str] = {}
    for key in keys:
        plain = re.sub(r"\W", "_", key, flags=re.ASCII)
        name = plain = f"s_{plain}" if plain[:1].isdigit() or plain in reserved else plain
        numbers = count(2)
        while name in owners:
            name = f"{plain}_{next(numbers)}"
        owners[name] = key
    return {key: name for name, key in owners.items()}


def listing(step: Step, arguments: Mapping[str, Value], depth: int = 0) -> Iterator[str]:
    """Every step, indented as it nests."""
    if step.id:
        notes = [f"after {need}" for need, reason in step.needs if reason == "dependsOn"]
        notes += ["if its condition holds"] * bool(step.when) + ["only after a failure"] * (
            step.runs == "after_failure"
        )
        if step.gate:
            notes.append("runs, and then asks" if step.gate.after_action else "asks first")
        yield f"{'  ' * depth}{step.id}  {summary(step, arguments)}{f'  [{"; ".join(notes)}]' if notes else ''}"
    inside = (
        step.body.steps if isinstance(step.body, Block) else [step.body.body] if isinstance(step.body, Loop) else []
    )
    for inner in inside:
        yield from listing(inner, arguments, depth + bool(step.id))
