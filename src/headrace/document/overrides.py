"""Changing a value of a document from the command line, as `--set PATH=VALUE` does."""

from headrace.diagnostics import Diagnostic, Refused, Source
from headrace.document.loader import load_text
from headrace.document.nodes import Map, Node, Scalar, Seq


def overridden(root: Node, path: str, value: str) -> Node:
    """A copy with the value at a dotted path. `-` appends to a list. Brackets make a value a list or a map."""
    source = Source(value, f"--set {path}")
    is_structure = value.startswith(("[", "{"))
    return _with(root, path.split("."), load_text(source) if is_structure else Scalar(source, 0, value, len(value)))


def _with(node: Node | None, path: list[str], value: Node) -> Node:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(node, Seq) or (node is None and key == "-"):
        items = list(node.items) if node else []
        index = len(items) if key == "-" else int(key) if key.isdecimal() else -1
        if not 0 <= index <= len(items):
            raise Refused(Diagnostic("bad-override", f"`{value.source.file}`: the list has no item `{key}`"))
        items[index : index + 1] = [_with(items[index] if index < len(items) else None, rest, value)]
        return Seq((node or value).source, (node or value).start, items)
    if isinstance(node, Scalar) and not node.is_null:
        raise Refused(Diagnostic("bad-override", f"`{value.source.file}`: a single value has no `{key}`", node.place))
    copy = node.without() if isinstance(node, Map) else Map(value.source, 0, {}, {})
    copy.put(copy.keys.get(key) or Scalar(value.source, 0, key, 0), _with(copy.entries.get(key), rest, value))
    return copy
