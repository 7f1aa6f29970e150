"""The functions and methods that decide when and where their arguments are evaluated, and so write their own code."""

from collections.abc import Callable, Sequence

from msgspec import structs

from headrace.bloblang.compiler import calls
from headrace.bloblang.compiler.code import Join, Operand
from headrace.bloblang.compiler.expressions import Compiler, unset_variable
from headrace.bloblang.compiler.message_view import MessageView
from headrace.bloblang.errors import MappingError, describe
from headrace.bloblang.message import UNPARSED, Message
from headrace.bloblang.registry import function, method
from headrace.bloblang.syntax import Call, Literal, Node, Scoped, label
from headrace.bloblang.values import DATA, DELETED, MARKERS, NOTHING, Value, stored, wrong_type


def _argument(compiler: Compiler, call: Call, node: Node, annotation: type) -> Operand:
    operand = compiler.emit(node)
    compiler.blame(call, f"in `{label(call)}`")
    return calls.converted(compiler, node, operand, annotation, operand.literal)


@method(form=True)
def or_(compiler: Compiler, call: Call, value: Node, fallback: Node) -> Operand:
    """The value, or the fallback if it is null, `deleted()`, nothing or an error."""
    return compiler.first_present(call)


@method(form=True)
def not_(compiler: Compiler, call: Call, value: Node) -> Operand:
    """The opposite of a bool, as `!` gives."""
    return compiler.code.let(f"not ({compiler.condition(value, null_is_false=False)})", bool)


@method(form=True)
def catch(compiler: Compiler, call: Call, value: Node, fallback: Scoped) -> Operand:
    """The value, or the fallback if it is an error. In the fallback, `this` is the error's text."""
    code, join, error = compiler.code, Join(compiler.code), compiler.code.name("error")
    with code.block("try"):
        join.give(compiler.emit(value))
    with code.block(f"except Exception as {error}"):
        text = code.constant("") if isinstance(fallback, Literal) else code.let(code.call(describe, error), str)
        with compiler.this_as(text):
            join.give(compiler.emit(fallback))
    return join.result


@method(form=True)
def map_(compiler: Compiler, call: Call, value: Node, query: Scoped) -> Operand:
    """The query with `this` bound to the value, as `.(query)` gives."""
    with compiler.this_as(compiler.emit(value)):
        return structs.replace(compiler.emit(query), literal=False)


def _loop(
    compiler: Compiler, call: Call, value: Node, query: Node, collect: Callable[[str, Operand, Operand], None]
) -> tuple[Operand, Operand, Operand]:
    """Evaluate the query on each element or entry. Gives the collection, what was collected, and one result."""
    code = compiler.code
    collection = compiler.emit(value)
    compiler.blame(call, f"in `{label(call)}`")
    collected, item = code.let("[]", list), Operand(code.name())
    items = f"{collection} if type({collection}) is list else {code.call(_entries, collection)}"
    with code.block(f"for {item} in {items}"), compiler.this_as(item):
        result = compiler.emit(query)
        collect(f"{collected}.append", item, result)
    return (
        collection,
        Operand(collected.code, frozenset({list} if collection.only(list) else {list, dict})),
        result,
    )


def _entries(collection: Value) -> list[Value]:
    if type(collection) is not dict:
        raise wrong_type("array or object", collection)
    return [{"key": key, "value": collection[key]} for key in sorted(collection)]


@method(form=True)
def map_each(compiler: Compiler, call: Call, collection: Node, query: Scoped) -> Operand:
    """Each element, or each object entry's value, replaced by the query's result; `deleted()` drops it."""
    code = compiler.code

    def collect(append: str, item: Operand, result: Operand) -> None:
        code.line(f"{append}({code.stored(result)})")

    source, results, result = _loop(compiler, call, collection, query, collect)
    with code.block(f"if {bool(result.types & MARKERS)} or type({source}) is not list"):
        code.line(f"{results} = {code.call(_mapped, source, results)}")
    return results


def _mapped(source: Value, results: list[Value]) -> Value:
    """`deleted()` drops an element, and nothing keeps it as it was."""
    places = range(len(source)) if type(source) is list else sorted(source)
    kept = {
        place: source[place] if result is NOTHING else result
        for place, result in zip(places, results, strict=True)
        if result is not DELETED
    }
    return list(kept.values()) if type(source) is list else kept


@method(form=True)
def filter_(compiler: Compiler, call: Call, collection: Node, test: Scoped) -> Operand:
    """The elements, or the object entries (`key` and `value`), for which the test is true."""
    code = compiler.code

    def collect(append: str, item: Operand, result: Operand) -> None:
        with code.block(f"if {compiler.is_true(result)}"):
            code.line(f"{append}({item})")

    source, kept, _ = _loop(compiler, call, collection, test, collect)
    with code.block(f"if type({source}) is not list"):
        code.line(f"{kept} = {code.call(_from_entries, kept)}")
    return kept


def _from_entries(entries: list[Value]) -> dict[str, Value]:
    return {entry["key"]: entry["value"] for entry in entries}


@method(form=True)
def apply(compiler: Compiler, call: Call, value: Node, mapping: Node) -> Operand:
    """The result of the named map, with `this` bound to the value."""
    code, message = compiler.code, compiler.message
    this = code.stored(compiler.emit(value))
    name = _argument(compiler, call, mapping, str)
    if compiler.in_place:
        compiler.release(())
    maps = code.bind(compiler.unit.maps)
    named = f"({maps}.get({name}) or {code.call(_no_such_map)})"
    batch = f"batch, {message.index}" if compiler.unit.uses_batch else "None, 0"
    state = f"{compiler.map_depth} + 1, {message.variables}, {batch}, {compiler.metadata}"
    return code.let(f"{named}({this}, {state})", *DATA, *MARKERS)


def _no_such_map() -> None:
    raise MappingError("no map has that name")


@function(form=True)
def var(compiler: Compiler, call: Call, name: Node) -> Operand:
    """The variable of that name, as `$name` gives."""
    code = compiler.code
    wanted = _argument(compiler, call, name, str)
    variables = ", ".join(f"{code.bind(name)}: {variable}" for name, variable in compiler.variables.items())
    return code.let(code.call(_variable, f"{{{variables}}}", wanted))


def _variable(variables: dict[str, Value], name: str) -> Value:
    if (value := variables.get(name, NOTHING)) is NOTHING:
        raise unset_variable(name if name in variables else "…")
    return stored(value)


def _on_other_message(compiler: Compiler, query: Node, index: object) -> Operand:
    """Only what functions see moves to the other message; `this` and `@` stay."""
    code = compiler.code
    other = MessageView(code, code.name("_"))
    code.line(f"{other.index} = {index}")
    other.message = code.let(code.call(_message_at, "batch", other.index)).code
    other.load(other.message)
    own, compiler.message = compiler.message, other
    result = compiler.emit(query)
    compiler.message = own
    return structs.replace(result, literal=False)


def _message_at(batch: Sequence[Message], index: int) -> Message:
    return batch[index] if -len(batch) <= index < len(batch) else Message(b"", UNPARSED, {})


@method(form=True)
def from_(compiler: Compiler, call: Call, query: Node, index: Node) -> Operand:
    """The query as functions such as `json()` answer it for the record at that index of the batch."""
    return _on_other_message(compiler, query, _argument(compiler, call, index, int))


@method(form=True)
def from_all(compiler: Compiler, call: Call, query: Node) -> Operand:
    """An array of the query's results for each record of the batch, as by `from`."""
    code = compiler.code
    results, index = code.let("[]", list), code.name()
    with code.block(f"for {index} in range(len(batch))"):
        code.line(f"{results}.append({code.element(_on_other_message(compiler, query, index))})")
    return results
