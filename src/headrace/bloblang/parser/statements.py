"""Statements, named maps, imports, and text with `${! }` in it."""

import os
import re

from headrace.bloblang import syntax as s
from headrace.bloblang.errors import InvalidMapping
from headrace.bloblang.parser.cursor import QUOTED
from headrace.bloblang.parser.expressions import IF, ExpressionParser
from headrace.diagnostics import Source

_KEY = rf"(?:[A-Za-z0-9_]+|{QUOTED})"
_KEYWORD = re.compile(r"(let|meta|map|import)[ \t]+")
_FROM = re.compile(r'from[ \t]+(?=")')
_ASSIGNMENT = re.compile(rf"[A-Za-z0-9_]+(?:\.{_KEY})*+[ \t]*=(?![=>])")
_MAP_OPENER = re.compile(r"[ \t]+\{")
_METADATA_EQUALS = re.compile(r"[ \t]*=[ \t]+")
_EQUALS = re.compile(r"[ \t]+=[ \t]+")
_INTERPOLATION = re.compile(r"\$\{\{(!.*?)\}\}|\$\{!", re.DOTALL)


def parse_program(source: Source, folder: str | None) -> s.Program:
    """`folder` is where imports are looked for before the working folder. None forbids them."""
    return _StatementParser(source, folder, ()).program()


def parse_interpolation(source: Source) -> list[s.Node]:
    """The literal pieces and the queries, in order."""
    parser = ExpressionParser(source)
    pieces: list[s.Node] = []
    while found := _INTERPOLATION.search(source.text, parser.at):
        escaped = f"${{{found[1]}}}" if found[1] else ""
        pieces.append(s.Literal(parser.at, source.text[parser.at : found.start()] + escaped))
        parser.at = found.end()
        if not escaped:
            parser.skip_gap()
            pieces.append(parser.expression())
            parser.skip_gap()
            parser.expect("}", "to close `${!`")
    pieces.append(s.Literal(parser.at, source.text[parser.at :]))
    return [piece for piece in pieces if not (isinstance(piece, s.Literal) and piece.value == "")]


class _StatementParser(ExpressionParser):
    def __init__(self, source: Source, folder: str | None, importers: tuple[str, ...]) -> None:
        super().__init__(source)
        self.folder = folder
        self.importers = importers
        self.maps: dict[str, s.Body] = {}

    def program(self) -> s.Program:
        self.skip_gap()
        if self.at_end():
            raise self.error(0, "the mapping is empty", "`root = this` passes a record on")
        if self.match(_FROM):
            program = self._import()
            self._expect_end()
            return program
        return s.Program(s.Body(self.source, self._top_level()), self.maps)

    def _top_level(self) -> list[s.Node]:
        start = self.at
        if _KEYWORD.match(self.text, start) or _ASSIGNMENT.match(self.text, start):
            return self._statements(None)
        if not IF.match(self.text, start):
            return self._lone_expression()
        try:
            return self._statements(None)
        except InvalidMapping as as_statements:
            reached = self.at
            self.at, self.depth, self.parameters, self.variables = start, 0, [], set()
            try:
                return self._lone_expression()
            except InvalidMapping as as_expression:
                raise (as_expression if self.at > reached else as_statements) from None

    def _lone_expression(self) -> list[s.Node]:
        start = self.at
        value = self.expression()
        self._expect_end()
        return [s.SetRoot(start, (), value)]

    def _expect_end(self) -> None:
        self.skip_gap()
        if not self.at_end():
            raise self.unexpected("the end of a mapping that is one expression")

    def _statements(self, closer: str | None) -> list[s.Node]:
        statements = []
        self.skip_gap()
        while not (self.take(closer) if closer else self.at_end()):
            if self.at_end():
                raise self.unexpected("`}` to close the block")
            if statement := self._statement(top_level=closer is None):
                statements.append(statement)
            self.skip_spaces()
            if not (self.take_line_end() or (closer and self.sees(closer))):
                raise self.unexpected("a line break after the statement")
            self.skip_gap()
        return statements

    def _block(self) -> list[s.Node]:
        return self.nested(lambda: self._statements("}"))

    def _statement(self, top_level: bool) -> s.Node | None:
        start = self.at
        if self.match(IF):
            return s.IfStatement(start, self.if_arms(self._block))
        keyword = found[1] if (found := self.match(_KEYWORD)) else None
        if keyword == "let":
            name = self.key("the variable's name")
            assignment = s.SetVariable(start, name, self._assigned())
            self.variables.add(name)
            return assignment
        if keyword == "meta":
            key = None if self.sees("=") else self.key("a metadata key")
            return s.SetMetadata(start, key, self._assigned(_METADATA_EQUALS))
        if keyword is None:
            return self._set_root()
        if not top_level:
            raise self.error(start, f"`{keyword}` belongs at the top level of a mapping")
        for name, body in (self._map() if keyword == "map" else self._imported_maps()).items():
            if self.maps.setdefault(name, body) is not body:
                raise self.error(start, f"the map `{name}` is defined twice", code="duplicate-map")
        return None

    def _set_root(self) -> s.Node:
        start = self.at
        if self.text[start] in '@$"':
            hints = {"@": "set metadata with `meta key = ...`", "$": "set a variable with `let name = ...`"}
            raise self.error(start, "expected a statement", hints.get(self.text[start], "begin with `root.`"))
        path = [self.key("a statement")]
        while self.take("."):
            self.check_chain(len(path))
            path.append(self.key("a field after the dot"))
        return s.SetRoot(start, tuple(path[1:] if path[0] == "root" else path), self._assigned())

    def _assigned(self, equals: re.Pattern[str] = _EQUALS) -> s.Node:
        if self.match(equals):
            return self.expression()
        if self.sees("-"):
            raise self.error(self.at, "a name cannot hold `-`", 'put it in quotes: `"content-type"`')
        raise self.unexpected("` = ` and a value on the same line")

    def _map(self) -> dict[str, s.Body]:
        name = self.key("the map's name")
        if not self.match(_MAP_OPENER):
            raise self.unexpected("a space and `{` to open the map")
        outer, self.variables = self.variables, set()
        statements = self._block()
        self.variables = outer
        for statement in statements:
            if isinstance(statement, s.SetMetadata):
                raise self.error(statement.at, "a map cannot set metadata", "set it where the map is applied")
        return {name: s.Body(self.source, statements)}

    def _imported_maps(self) -> dict[str, s.Body]:
        start = self.at
        if maps := self._import().maps:
            return maps
        raise self.error(start, "the imported file defines no map", 'to run a whole file, write `from "..."`')

    def _import(self) -> s.Program:
        start, name = self.at, self.quoted()
        if self.folder is None:
            raise self.error(start, "this mapping cannot import files", code="import")
        beside = os.path.normpath(os.path.join(self.folder, name))
        path = beside if os.path.exists(beside) else name
        try:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise self.error(start, f"cannot read `{name}`: {reason}", code="import") from None
        identity = os.path.realpath(path)
        if identity in self.importers:
            raise self.error(start, f"`{name}` imports itself", code="import")
        return _StatementParser(Source(text, path), os.path.dirname(path), (*self.importers, identity)).program()
