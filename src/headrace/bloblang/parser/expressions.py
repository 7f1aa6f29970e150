"""Expressions, by recursive descent."""

import re
from collections.abc import Callable
from itertools import count
from math import isinf

from headrace.bloblang import syntax as s
from headrace.bloblang.depth import DEEPEST_NESTING, LONGEST_CHAIN, USUAL_CHAIN, make_room
from headrace.bloblang.numbers import INT64_MAX
from headrace.bloblang.parser.calls import bind, look_up
from headrace.bloblang.parser.cursor import GAP, NAME, QUOTED, Cursor
from headrace.bloblang.registry import method
from headrace.diagnostics import Source

_LEVELS = (("&&", "||"), ("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%", "|"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_OPERATOR = re.compile(r"[ \t]*(&&|\|\||[=!<>]=|-(?!>)|[<>+*/%|])")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_KEYWORD = re.compile(r"null|true|false")
_LAMBDA = re.compile(r"([A-Za-z0-9_]+)[ \t]+->[ \t]+")
_ARGUMENT_NAME = re.compile(r"([a-z0-9_]+):[ \t]*")
IF = re.compile(r"if[ \t]+")
ELSE = re.compile(rf"{GAP}else(?:( if[ \t]+)|\b)")
_MATCH = re.compile(r"match[ \t]")
_OBJECT_SUBJECT = re.compile(rf"\{{\s*(?:{QUOTED}[ \t]*:|\}}[ \t]*\{{)")
_WILDCARD = re.compile(r"_[ \t]*(?==>)")
_STATEMENT = re.compile(r"(let|meta)[ \t]+(?:(?:[A-Za-z0-9_]+|\"[^\"\n]*\")[ \t]+)?=[ \t]")


class ExpressionParser(Cursor):
    def __init__(self, source: Source, at: int = 0) -> None:
        super().__init__(source, at)
        self.parameters: list[str] = []
        self.variables: set[str] = set()
        self.depth = 0

    def nested[T](self, parse: Callable[[], T]) -> T:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            message = f"the mapping nests more than {DEEPEST_NESTING} levels deep"
            raise self.error(self.at, message, "name a part of it with `let`", "too-deep")
        result = parse()
        self.depth -= 1
        return result

    def check_chain(self, links: int) -> None:
        if links > USUAL_CHAIN:
            make_room()
        if links > LONGEST_CHAIN:
            message = f"this chain has more than {LONGEST_CHAIN} links"
            raise self.error(self.at, message, "name a part of it with `let`", "too-deep")

    def expression(self) -> s.Node:
        return self.nested(self._binary)

    def _binary(self, loosest: int = 0) -> s.Node:
        left, links = self._unary(), count(1)
        while (found := _OPERATOR.match(self.text, self.at)) and _PRECEDENCE[found[1]] >= loosest:
            self.check_chain(next(links))
            self.at = found.end()
            self.skip_gap()
            left = s.Binary(found.start(1), found[1], left, self._binary(_PRECEDENCE[found[1]] + 1))
        return left

    def _unary(self) -> s.Node:
        start = self.at
        if self.take("-"):
            self.skip_gap()
            return s.Binary(start, "-", s.Literal(start, 0), self._negatable())
        return self._negatable()

    def _negatable(self) -> s.Node:
        start = self.at
        if self.take("!"):
            self.skip_spaces()
            return s.Call(start, method.definitions["not"], self._chain(), [])
        return self._chain()

    def _chain(self) -> s.Node:
        node, links = self._primary(), count(1)
        while self.take("."):
            self.check_chain(next(links))
            self.skip_gap()
            start = self.at
            if self.sees("("):
                node = s.Call(start, method.definitions["map"], node, [self._bracketed()])
                continue
            quoted, key = self.sees('"'), self.key("a field or a method after the dot")
            if self.sees("(") and not quoted:
                node = self._call(start, key, node)
            elif isinstance(node, s.Field):
                node = s.Field(node.at, node.target, (*node.path, key))
            else:
                node = s.Field(node.at, node, (key,))
        return node

    def _primary(self) -> s.Node:
        start = self.at
        if self.take('"""'):
            if (end := self.text.find('"""', self.at)) < 0:
                raise self.error(start, "this string is not closed")
            self.at = end + 3
            return s.Literal(start, self.text[start + 3 : end])
        if self.sees('"'):
            return s.Literal(start, self.quoted())
        if self.sees("("):
            return self._bracketed()
        if self.take("["):
            return s.ArrayLiteral(start, self._listed(self.expression, "]", "array"))
        if self.take("{"):
            return s.ObjectLiteral(start, self._listed(self._entry, "}", "object"))
        if self.take("$"):
            if name := self.match(NAME):
                return s.Variable(start, name[0])
            raise self.unexpected("a variable's name after `$`")
        if self.take("@"):
            has_key = self.sees('"') or NAME.match(self.text, self.at)
            return s.MetadataKey(start, self.key("a key") if has_key else "")
        if self.match(IF):
            return s.If(start, self.if_arms(self._result))
        if self.match(_MATCH):
            return self._match(start)
        if found := self.match(_LAMBDA):
            return self._lambda(start, found[1])
        if found := self.match(_NUMBER):
            return self._number(found)
        return self._name()

    def _number(self, found: re.Match[str]) -> s.Node:
        if NAME.match(self.text, self.at):
            hint = 'write the digits out, or read text: `"1e3".number()`, `"0xff".int64()`'
            raise self.error(found.start(), "a number is digits with an optional fraction", hint)
        start, text = found.start(), found[0]
        if found[1]:
            if isinf(number := float(text)):
                raise self.error(start, "this number is too large for a float")
            return s.Literal(start, number)
        digits = text.lstrip("-0") or "0"
        if len(digits) > len(str(INT64_MAX)) or int(digits) > INT64_MAX:
            raise self.error(start, "this integer does not fit 64 bits", "add `.0` to make it a float")
        return s.Literal(start, -int(digits) if text[0] == "-" else int(digits))

    def _name(self) -> s.Node:
        start = self.at
        if statement := _STATEMENT.match(self.text, start):
            message = f"`{statement[1]}` is a statement, and cannot stand inside an expression"
            hint = "move it above this statement, or into an `if` that begins its own line"
            raise self.error(start, message, hint, "statement-in-expression")
        if not (found := self.match(NAME)):
            raise self.unexpected("a value")
        name = found[0]
        if keyword := _KEYWORD.match(name):
            if keyword[0] != name:
                raise self.error(start, f"a bare name cannot begin with `{keyword[0]}`", f"write `this.{name}`")
            return s.Literal(start, None if name == "null" else name == "true")
        if self.sees("("):
            return self._call(start, name, None)
        if name in ("this", "root"):
            return s.This(start) if name == "this" else s.Root(start)
        if name in self.parameters:
            return s.Bound(start, name)
        if name in self.variables:
            hint = f"write `${name}` for the variable, or `this.{name}` for the input's field"
            raise self.error(start, f"`{name}` is a variable, but is read without `$`", hint, "bare-variable")
        return s.Field(start, s.This(start), (name,))

    def _bracketed(self) -> s.Node:
        self.take("(")
        self.skip_gap()
        inner = self.expression()
        self._close(")", "to close the bracket")
        return inner

    def _close(self, bracket: str, purpose: str) -> None:
        self.skip_gap()
        self.expect(bracket, purpose)

    def _listed[T](self, item: Callable[[], T], closer: str, what: str) -> list[T]:
        items = []
        self.skip_gap()
        while not self.take(closer):
            items.append(item())
            self.skip_spaces()
            if not self.take(","):
                self.skip_gap()
                if not self.sees(closer):
                    raise self.unexpected(f"`,` on the same line, or `{closer}` to close the {what}")
            self.skip_gap()
        return items

    def _entry(self) -> tuple[s.Node, s.Node]:
        key = s.Literal(self.at, self.quoted()) if self.sees('"') else self.expression()
        self.skip_spaces()
        self.expect(":", "after the key")
        self.skip_gap()
        return key, self.expression()

    def _call(self, start: int, name: str, receiver: s.Node | None) -> s.Node:
        definition = look_up(self, start, name, receiver is not None)
        self.take("(")
        given = self._listed(self._argument, ")", f"arguments of `{name}`")
        return s.Call(start, definition, receiver, bind(self, start, definition, given))

    def _argument(self) -> tuple[str | None, s.Node]:
        named = self.match(_ARGUMENT_NAME)
        return named[1] if named else None, self.expression()

    def _lambda(self, start: int, name: str) -> s.Node:
        if name in ("this", "root") or name in self.parameters:
            raise self.error(start, f"`{name}` already has a meaning here", "give the parameter another name")
        outer = self.parameters
        self.parameters = outer if name == "_" else [*outer, name]
        body = self.expression()
        self.parameters = outer
        if isinstance(body, s.Lambda):
            raise self.error(body.at, "a lambda takes one parameter")
        return s.Lambda(start, name, body)

    def if_arms[T](self, block: Callable[[], T]) -> list[tuple[s.Node | None, T]]:
        """What follows `if`, in an expression or a statement."""
        arms: list[tuple[s.Node | None, T]] = []
        conditional = True
        while True:
            condition = self.expression() if conditional else None
            self.skip_gap()
            self.expect("{", "to open the branch")
            arms.append((condition, block()))
            if not conditional or not (found := self.match(ELSE)):
                return arms
            conditional = bool(found[1])

    def _result(self) -> s.Node:
        self.skip_gap()
        result = self.expression()
        self._close("}", "to close the branch")
        return result

    def _match(self, start: int) -> s.Node:
        self.skip_gap()
        has_subject = not self.sees("{") or _OBJECT_SUBJECT.match(self.text, self.at)
        subject = self.expression() if has_subject else None
        self._close("{", "to open the cases")
        arms: list[tuple[s.Node | None, s.Node]] = []
        self.skip_gap()
        while not self.take("}"):
            pattern = None if self.match(_WILDCARD) else self.expression()
            self.skip_spaces()
            self.expect("=>", "after the case")
            self.skip_spaces()
            arms.append((pattern, self.expression()))
            self.skip_spaces()
            if not (self.take(",") or self.sees("}") or self.take_line_end()):
                raise self.unexpected("`,` or a line break after the case")
            self.skip_gap()
        return s.Match(start, subject, arms)
