"""`fold` and `append`, which work together so that building an array element by element takes linear time.

Appending makes a new array, as values never change. But when an `append` to the tally gives a fold's next tally,
nothing can see the old one again, so an array that the fold made itself is extended in place.
"""

from collections.abc import Iterator

from headrace.bloblang import syntax as s
from headrace.bloblang.compiler import calls
from headrace.bloblang.compiler.code import Operand, merged
from headrace.bloblang.compiler.expressions import Compiler
from headrace.bloblang.registry import method
from headrace.bloblang.values import LARGEST_VALUE, check_size

# Their results never hold an array.
_SUMMARIES = ("contains", "find", "join", "length", "max", "min", "sum")


@method(form=True)
def append(compiler: Compiler, call: s.Call, items: s.Node, *values: s.Node) -> Operand:
    """The array with the arguments added to its end."""
    code, receiver = compiler.code, compiler.emit(items)
    added = "".join(f"{code.element(compiler.emit(value))}, " for value in values)
    array = _array(compiler, call, receiver)
    if not (own := compiler.growing.get(call)):
        return code.let(f"[*{array}, {added}]", list)
    with code.block(f"if {array} is not {own}"):
        code.line(f"{own} = {array}.copy()")
    code.line(f"{own} += ({added})")
    return Operand(own, frozenset({list}))


@method(form=True)
def fold(compiler: Compiler, call: s.Call, items: s.Node, initial: s.Node, query: s.Scoped) -> Operand:
    """One value from an array. The query gives the next tally from the `tally` so far and an element's `value`."""
    code, receiver = compiler.code, compiler.emit(items)
    start = compiler.emit(initial)
    array, tally, item = _array(compiler, call, receiver), code.let(start.code), code.name()
    so_far = code.let(code.element(start).code)
    compiler.growing |= dict.fromkeys(_final_appends(query), code.let("None").code)
    with code.block(f"for {item} in {array}"):
        with compiler.this_as(code.let(f"{{'tally': {so_far}, 'value': {item}}}", dict)):
            result = compiler.emit(query)
        code.line(f"{tally} = {result}")
        code.line(f"{so_far} = {code.element(result)}")
        if str in result.types:
            # `+` does not check, and a fold can double a string at every step.
            compiler.blame(call, f"in `{s.label(call)}`")
            with code.block(f"if type({tally}) is str and len({tally}) > {LARGEST_VALUE}"):
                code.line(code.call(check_size, f"len({tally})"))
    return merged(Operand(tally.code, start.types, start.bare), result)


def _array(compiler: Compiler, call: s.Call, receiver: Operand) -> Operand:
    compiler.blame(call, f"in `{s.label(call)}`")
    return calls.converted(compiler, call, receiver, list, False)


def _final_appends(query: s.Node) -> list[s.Call]:
    """The appends that give the query's result, if the tally cannot end up inside itself."""
    parameter = query.parameter if isinstance(query, s.Lambda) else None

    def may_be_step(node: s.Node) -> bool:
        return isinstance(node, s.Bound) and node.name == parameter if parameter else isinstance(node, s.This)

    def may_hold_tally(node: s.Node) -> bool:
        if isinstance(node, s.Field) and may_be_step(node.target):
            return node.path[0] == "tally" and node.path[1:] in ((), ("*",))
        if isinstance(node, s.Lambda) and not parameter:
            return True
        if isinstance(node, s.Call) and s.is_call(node, "index") and isinstance(node.receiver, s.Field):
            return not may_be_step(node.receiver.target) and may_hold_tally(node.receiver)
        return not s.is_call(node, *_SUMMARIES) and (may_be_step(node) or any(map(may_hold_tally, s.children(node))))

    return [
        node
        for node in _outcomes(query.body if isinstance(query, s.Lambda) else query)
        if isinstance(node, s.Call) and s.is_call(node, "append")
        if not any(map(may_hold_tally, s.children(node.arguments)))
    ]


def _outcomes(node: s.Node) -> Iterator[s.Node]:
    if isinstance(node, s.If) or (isinstance(node, s.Match) and node.subject is None):
        for _, result in node.arms:
            yield from _outcomes(result)
    else:
        yield node
