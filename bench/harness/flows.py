"""Workflow files of any length, each with what it must print."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_LINE = "0123456789" * 9 + "abcdefghi\n"


@dataclass(frozen=True)
class Flow:
    file_name: str
    text: str
    # The JSON value that a run prints. It depends on the length, so a run that stops early gives no figure.
    prints: object


def shell_steps(count: int) -> Flow:
    steps = "".join(f"  - id: s{n}\n    run: echo {n}\n" for n in range(1, count + 1))
    return Flow("flow.lobster", f"steps:\n{steps}", [count])


def for_each_items(count: int) -> Flow:
    text = f"""\
steps:
  - id: numbers
    run: echo [$(seq -s, {count} | sed 's/,$//')]
  - id: each
    for_each: $numbers.json
    steps:
      - id: say
        run: echo $item.json
  - id: last
    run: echo $each.json.{count - 1}.say
"""
    return Flow("flow.lobster", text, [count])


def typed_chain(count: int) -> Flow:
    steps = "".join(_typed_set(n) + (f"    dependsOn: s{n - 1}\n" if n > 1 else "") for n in range(1, count + 1))
    return Flow("flow.lobster", f"steps:\n{steps}", count)


def typed_independent(count: int) -> Flow:
    steps = "".join(_typed_set(n) for n in range(1, count + 1))
    return Flow("flow.lobster", f"steps:\n{steps}", count)


def _typed_set(number: int) -> str:
    return f"  - id: s{number}\n    type: set\n    config:\n      value: {number}\n"


def dataflow_steps(count: int) -> Flow:
    steps = "".join(f"  - name: s{n}\n    action: set\n    params:\n      data: {n}\n" for n in range(1, count + 1))
    return Flow("flow.yaml", f'steps:\n{steps}  - params: "{{{{ steps.s{count}.data }}}}"\n', count)


def dataflow_items(count: int) -> Flow:
    text = f"""\
steps:
  - name: each
    loop: "{{{{ range(1, {count + 1})|list }}}}"
    pause: 0
    action: set
    params:
      data__ref: item
  - params: "{{{{ steps.each.data }}}}"
"""
    return Flow("flow.yaml", text, count)


SHAPES: dict[str, Callable[[int], Flow]] = {
    "classic shell steps": shell_steps,
    "classic for_each items": for_each_items,
    "typed dependsOn chain": typed_chain,
    "typed independent steps": typed_independent,
    "dataflow steps": dataflow_steps,
    "dataflow loop items": dataflow_items,
}


def write_text_file(path: Path, megabytes: int) -> None:
    megabyte = _LINE * (10**6 // len(_LINE))
    with path.open("w", encoding="ascii", newline="") as file:
        file.writelines([megabyte] * megabytes)


def relay(source: Path, hops: int) -> Flow:
    """A dataflow that reads an ASCII file, and hands its text from each step to the next."""
    read = f"  - name: s0\n    action: txt.read\n    params:\n      filename: {json.dumps(str(source))}\n"
    steps = "".join(
        f"  - name: s{n}\n    action: set\n    params:\n      data__ref: steps.s{n - 1}.data\n"
        for n in range(1, hops + 1)
    )
    length = f'  - params: "{{{{ steps.s{hops}.data|length }}}}"\n'
    return Flow("flow.yaml", f"steps:\n{read}{steps}{length}", source.stat().st_size)
