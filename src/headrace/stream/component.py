"""How components are declared and found.

A component is one `Struct`: its fields are what users write under its name, and its methods are what it does.
"""

import re
from collections.abc import Mapping as AnyMapping
from importlib import import_module
from typing import Annotated, ClassVar, Self

from msgspec import Struct, structs

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.time import parse_duration
from headrace.bloblang.mapping import Interpolation, Mapping
from headrace.bloblang.message import Environment
from headrace.diagnostics import Diagnostic, Place, did_you_mean
from headrace.document import Binder, Map, Node, Scalar, Seq
from headrace.stream import catalogue

_LABEL = re.compile(r"(?!_)[A-Za-z0-9_-]+")


class StreamBinder(Binder):
    def __init__(self, variables: AnyMapping[str, str], folder: str) -> None:
        super().__init__(variables)
        self.environment = Environment(variables, folder)
        self.labels: dict[str, Node] = {}
        self.components: list[Component] = []


def _mapping(node: Node, binder: StreamBinder) -> Mapping:
    return Mapping(binder.source(node), binder.environment)


def _check(node: Node, binder: StreamBinder) -> Mapping | None:
    source = binder.source(node)
    return Mapping(source, binder.environment) if source.text.strip() else None


def _interpolation(node: Node, binder: StreamBinder) -> Interpolation:
    return Interpolation(binder.source(node), binder.environment)


def _duration(node: Node, binder: StreamBinder) -> float:
    try:
        return parse_duration(binder.source(node).text or "0") / 1e9
    except MappingError:
        raise binder.error(
            node, "bad-value", "this is not a duration", "write it as `500ms`, `5s` or `1h30m`"
        ) from None


type Bloblang = Annotated[Mapping, _mapping]
# A condition, where leaving it empty means "always".
type Check = Annotated[Mapping | None, _check]
type Interpolated = Annotated[Interpolation, _interpolation]
type Seconds = Annotated[float, _duration]


class Identity(Struct, frozen=True):
    """Which component of the file this is."""

    name: str
    label: str
    path: str
    key: Node
    node: Node
    environment: Environment

    def place(self, *within: str | int) -> Place:
        """Where one of the component's fields is written, or as near as the file gets."""
        node = self.node if within else self.key
        for step in within:
            if isinstance(node, Map) and step in node.entries:
                node = node.entries[str(step)]
            elif isinstance(node, Seq) and isinstance(step, int):
                node = node.items[step]
        return node.place


class Component(Struct, kw_only=True):
    kind: ClassVar[str]
    # The fields that stand beside the component's name, not under it.
    beside: ClassVar[tuple[str, ...]] = ()
    # For a component whose whole configuration is a text or a list: the field that takes it.
    only_field: ClassVar[str | None] = None

    identity: Identity

    def preflight(self) -> list[Diagnostic]:
        """What on this machine would stop the component. It is asked before anything runs."""
        return []

    @classmethod
    def from_node(cls, node: Node, binder: StreamBinder) -> Self:
        written = binder.expect(node, Map, f"a map that names a{'n' * (cls.kind[0] in 'io')} {cls.kind}")
        name = cls._name(written := written.without(), binder)
        module, _, class_name = catalogue.SUPPORTED[cls.kind][name].partition(":")
        schema: type[Self] = getattr(import_module(f"headrace.stream.{cls.kind}s.{module}"), class_name)
        config = written.entries[name]
        label = _label(written.entries.get("label"), binder)
        identity = Identity(name, label, ".".join(binder.path), written.keys[name], config, binder.environment)

        types = {field.name: field.type for field in structs.fields(schema)}
        neighbours = ((field, written.entries.get(field), types[field]) for field in cls.beside)
        given = binder.bind_each((field, value or Seq(node.source, 0, []), kind) for field, value, kind in neighbours)
        if schema.only_field:
            given[schema.only_field] = binder.bind_at(name, config, types[schema.only_field])
            config = Map(config.source, config.start, {}, {})
        with binder.within(name):
            binder.components.append(component := binder.struct(config, schema, identity=identity, **given))
        return component

    @classmethod
    def _name(cls, written: Map, binder: Binder) -> str:
        supported = catalogue.SUPPORTED[cls.kind]
        names = list(written.without("label", "type", *cls.beside).entries)
        # The oldest configs also say which component it is with `type`.
        if isinstance(stated := written.entries.get("type"), Scalar) and stated.text not in names:
            names.insert(0, stated.text)
            written.put(stated, Map(written.source, written.start, {}, {}))
        if not names:
            raise binder.error(written, "missing-field", f"no {cls.kind} is named here")
        known = {*supported, *catalogue.ELSEWHERE[cls.kind]}
        name = next((name for name in names if name in known), names[0])
        for extra in names:
            if extra != name:
                hint = f"begin another {cls.kind} with `- `" if extra in known else f"indent it under `{name}`"
                binder.error(written.keys[extra], "unknown-field", f"`{extra}` cannot stand beside `{name}`", hint)
        if name not in known:
            message = f"there is no {cls.kind} `{name}`"
            raise binder.error(written.keys[name], f"unknown-{cls.kind}", message, did_you_mean(name, known))
        if name not in supported:
            message = f"Headrace does not support the {cls.kind} `{name}`"
            raise binder.error(written.keys[name], "unsupported", message, f"it has {', '.join(sorted(supported))}")
        return name


def _label(node: Node | None, binder: StreamBinder) -> str:
    label = binder.source(node).text if node and not node.is_null else ""
    if node and label:
        if not _LABEL.fullmatch(label):
            hint = "use letters, digits, `_` and `-`, and do not begin with `_`"
            binder.error(node, "bad-label", "this label is not allowed", hint)
        elif label in binder.labels:
            binder.error(node, "duplicate-label", f"this label is also used on line {binder.labels[label].place.line}")
        binder.labels.setdefault(label, node)
    return label
