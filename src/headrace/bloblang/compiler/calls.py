"""Code for calls to the library."""

from collections.abc import Callable, Sequence
from types import NoneType
from typing import TYPE_CHECKING, Any

from msgspec import structs

from headrace.bloblang import registry as r
from headrace.bloblang import syntax as s
from headrace.bloblang.compiler.code import Operand
from headrace.bloblang.errors import describe
from headrace.bloblang.message import Environment
from headrace.bloblang.values import MARKERS, Number, Value

if TYPE_CHECKING:
    from headrace.bloblang.compiler.expressions import Compiler


def call(compiler: Compiler, node: s.Call) -> Operand:
    definition, code = node.definition, compiler.code
    receiver = [compiler.emit(node.receiver)] if node.receiver else []
    arguments = _arguments(compiler, node)
    markers = MARKERS & frozenset().union(*(operand.types for operand in [*receiver, *arguments]))
    compiler.blame(node, f"in `{s.label(node)}`")
    refuses = definition.traits.get("eager", False) and all(o.literal for o in [*receiver, *arguments])
    foldable = not (definition.traits.get("varies") or definition.traits.get("stateful"))

    if precheck := definition.traits.get("precheck"):
        _precheck(compiler, node, precheck, arguments)

    callee = code.constant(definition.function)
    if definition.traits.get("prepared"):
        all_literal = all(argument.literal for argument in arguments)
        prepared = fold(compiler, node, definition.function, arguments, all_literal)
        callee = prepared or code.let(code.call(definition.prepare_cached, *arguments))
        arguments = []
    operands = [
        *(converted(compiler, node, one, definition.receiver, refuses) for one in receiver),
        *arguments,
    ]
    if foldable and callee.constant and (folded := fold(compiler, node, callee.value, operands, refuses)):
        return folded

    types = r.types_of(definition.result)
    result = code.let(f"{callee}({', '.join(map(str, operands))})", *types)
    if definition.result is Value:
        # A mapping given as text can end in either marker; other methods only pass on what they are given.
        return structs.replace(result, types=types | (MARKERS if s.is_call(node, "bloblang") else markers))
    return structs.replace(result, bare=float in types)


def _precheck(compiler: Compiler, node: s.Call, check: Callable[..., object], arguments: Sequence[Operand]) -> None:
    parameters = enumerate(node.definition.parameters)
    hidden = {place for place, p in parameters if p.injected or p.annotation in (r.Query, r.Lazy)}
    values = [argument for place, argument in enumerate(arguments) if place not in hidden]
    if all(value.literal for value in values):
        fold(compiler, node, check, values, literal=True)


def fold(
    compiler: Compiler, node: s.Node, function: Callable[..., Any], operands: Sequence[Operand], literal: bool
) -> Operand | None:
    """Work a call out now, if it can be. A failure refuses the mapping if `literal`, or else waits for a record."""
    if not all(operand.constant for operand in operands):
        return None
    try:
        value = function(*(operand.value for operand in operands))
    except Exception as error:
        if literal:
            subject = f" ({site.subject})" if (site := compiler.code.site) and site.subject else ""
            raise compiler.invalid(node, "bad-literal", describe(error) + subject) from None
        return None
    return compiler.code.constant(value, literal)


def converted(compiler: Compiler, node: s.Node, operand: Operand, annotation: Any, refuses: bool) -> Operand:
    """The operand as a parameter with this annotation takes it."""
    code = compiler.code
    if annotation is Value:
        return code.stored(operand)
    convert, accepted = r.conversion_to(annotation), r.types_of(annotation)
    if folded := fold(compiler, node, convert, [operand], refuses):
        return folded
    # An integer from the input may be too large for int64, so being an `int` is not enough.
    if annotation in (int, Number) or not operand.types & accepted:
        return code.let(code.call(convert, operand), *accepted, bare=float in accepted)
    if operand.types <= accepted:
        return operand
    test = f"is {code.bind(*accepted)}" if len(accepted) == 1 else f"in {code.bind(accepted)}"
    checked = f"{operand} if type({operand}) {test} else {code.call(convert, operand)}"
    return code.let(checked, *accepted, bare=float in accepted)


def _arguments(compiler: Compiler, node: s.Call) -> list[Operand]:
    given = iter(node.arguments)
    operands = [
        _injected(compiler, node, parameter.annotation)
        if parameter.injected
        else _argument(compiler, node, parameter, next(given))
        for parameter in node.definition.parameters
    ]
    if variadic := node.definition.variadic:
        operands += [_argument(compiler, node, variadic, argument) for argument in given]
    return operands


def _argument(compiler: Compiler, call: s.Call, parameter: r.Parameter, node: s.Node | None) -> Operand:
    if node is None:
        return compiler.code.constant(parameter.default, literal=True)
    if parameter.annotation in (r.Query, r.Lazy):
        return compiler.closure(node, takes_value=parameter.annotation is r.Query)
    operand = compiler.emit(node)
    compiler.blame(node, f"in the argument `{parameter.name}` of `{s.label(call)}`")
    return converted(compiler, node, operand, parameter.annotation, operand.literal)


def _injected(compiler: Compiler, node: s.Call, annotation: object) -> Operand:
    code, message = compiler.code, compiler.message
    compiler.blame(node, f"in `{s.label(node)}`")
    if annotation is r.Content:
        return message.content()
    if annotation is r.Document:
        return compiler.document(())
    if annotation is Environment:
        return code.constant(compiler.unit.environment, literal=True)
    if annotation is r.State:
        return Operand(code.bind(compiler.unit.states.setdefault(node, {})))
    variables: dict[object, str] = {
        r.InputMetadata: message.meta,
        r.Metadata: compiler.metadata,
        r.Flag: message.failure,
        r.Batch: "batch",
        r.BatchIndex: message.index,
    }
    return Operand(variables[annotation], frozenset({NoneType}))
