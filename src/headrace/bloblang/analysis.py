"""What a mapping reads and writes, and what it needs from the engine, worked out from its syntax alone."""

from collections.abc import Iterable

from msgspec import Struct, structs

from headrace.bloblang import registry
from headrace.bloblang import syntax as s
from headrace.bloblang.paths import Path, split_path

# Whether `this` is the document, for each enclosing binding of it, innermost last.
type _Contexts = tuple[bool, ...]


class Analysis(Struct):
    # The parts of the input document that can affect the result. The empty path is all of it.
    reads: set[Path] = set()
    # The paths under `root` that are assigned.
    writes: set[Path] = set()
    # Metadata keys. The empty key is all of them.
    metadata_reads: set[str] = set()
    uses_batch: bool = False
    # It can put what other records of the batch hold into this one.
    merges: bool = False
    stateful: bool = False
    sees_input_integers: bool = False


def analyse(statements: Iterable[s.Node], maps: Iterable[s.Body] = ()) -> Analysis:
    analysis = Analysis()
    for statement in statements:
        _visit(analysis, statement, (True,))
    writes = set(analysis.writes)
    for body in maps:
        for statement in body.statements:
            _visit(analysis, statement, (False,))
    analysis.writes = writes
    return analysis


def combined(analyses: Iterable[Analysis]) -> Analysis:
    total = Analysis()
    for analysis in analyses:
        for name, found in structs.asdict(analysis).items():
            setattr(total, name, getattr(total, name) | found)
    return total


def _visit(analysis: Analysis, node: s.Node, contexts: _Contexts) -> None:
    if (path := _document_path(node, contexts)) is not None:
        analysis.reads.add(path)
        return
    match node:
        case s.Call():
            _visit_call(analysis, node, contexts)
            return
        case s.Lambda():
            if contexts[-1] and node.parameter != "_":
                analysis.reads.add(())
            contexts = contexts[:-1] or contexts
        case s.Match(subject=None):
            contexts = (*contexts, contexts[-1])
            if contexts[-1] and any(case and _may_be_literal(case) for case, _ in node.arms):
                analysis.reads.add(())
        case s.Match(subject=s.Node() as subject):
            _visit(analysis, subject, contexts)
            for part in s.children(node.arms):
                _visit(analysis, part, (*contexts, False))
            return
        case s.MetadataKey():
            analysis.metadata_reads.add(node.key)
        case s.SetRoot():
            analysis.writes.add(node.path)
    for child in s.children(node):
        _visit(analysis, child, contexts)


def _document_path(node: s.Node | None, contexts: _Contexts) -> Path | None:
    if isinstance(node, s.Field) and isinstance(node.target, s.This) and contexts[-1]:
        return node.path
    return () if isinstance(node, s.This) and contexts[-1] else None


def _may_be_literal(case: s.Node) -> bool:
    """A literal case is compared with the whole subject."""
    names = s.This | s.Root | s.Variable | s.Bound | s.MetadataKey
    return not any(isinstance(node, names) for node in s.walk([case]))


def _visit_call(analysis: Analysis, node: s.Call, contexts: _Contexts) -> None:
    definition, traits = node.definition, node.definition.traits
    given = dict(zip(definition.written_parameters, node.arguments, strict=False))
    stateful = traits.get("stateful", False)
    analysis.stateful |= stateful is True or any(p.name == stateful and a for p, a in given.items())
    analysis.sees_input_integers |= traits.get("sees_input_integers", False)
    analysis.uses_batch |= (
        s.is_call(node, "from", "from_all") or definition.needs(registry.Batch) or definition.needs(registry.BatchIndex)
    )

    if s.is_call(node, "from", "from_all"):
        analysis.merges |= any(map(_sees_record, s.walk([node.receiver])))

    named = _literal_paths(node)
    if definition.needs(registry.InputMetadata) or definition.needs(registry.Metadata):
        key = node.arguments[0]
        analysis.metadata_reads.add(str(key.value) if isinstance(key, s.Literal) else "")
    base = _document_path(node.receiver, contexts)
    if definition.needs(registry.Document):
        analysis.reads.update(named if named and named != [("",)] else [()])
    elif named and base is not None and s.is_call(node, "exists", "get", "with"):
        analysis.reads.update(base + path for path in named)
    elif node.receiver:
        _visit(analysis, node.receiver, contexts)

    scoped = [argument for p, argument in given.items() if p.annotation in (registry.Query, s.Scoped)]
    for argument in filter(None, node.arguments):
        _visit(analysis, argument, (*contexts, False) if argument in scoped else contexts)


def _sees_record(node: s.Node) -> bool:
    parts = (registry.Content, registry.Document, registry.InputMetadata)
    return isinstance(node, s.Call) and (s.is_call(node, "apply") or any(map(node.definition.needs, parts)))


def _literal_paths(node: s.Call) -> list[Path] | None:
    literals = [a.value for a in node.arguments if isinstance(a, s.Literal) and type(a.value) is str]
    return [split_path(text) for text in literals] if len(literals) == len(node.arguments) else None
