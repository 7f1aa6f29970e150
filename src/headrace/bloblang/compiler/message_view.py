"""A message as generated code holds it: in local variables, with no object for it."""

from collections.abc import Callable

from headrace.bloblang import jsontext
from headrace.bloblang.compiler.code import Code, Operand
from headrace.bloblang.errors import Failure
from headrace.bloblang.jsontext import Parser
from headrace.bloblang.values import MARKERS, Deleted, Nothing, encode_text


class MessageView:
    """The variables `raw`, `doc`, `meta` and `failure` mirror a `Message`; `batch` and `index` place it."""

    def __init__(self, code: Code, suffix: str = "") -> None:
        self.code = code
        self.raw, self.doc, self.meta, self.failure, self.index = (
            name + suffix for name in ("raw", "doc", "meta", "failure", "index")
        )
        self.parser: Parser = jsontext.parse
        # Tried first, if set. It may decode only the fields that are read, and give up on any surprise.
        self.quick_parser: Parser | None = None
        # The variable that holds the `Message` itself, if the parsed document should be kept there.
        self.message: str | None = None

    @property
    def variables(self) -> str:
        return f"{self.raw}, {self.doc}, {self.meta}, {self.failure}"

    def load(self, message: str) -> None:
        for part in ("raw", "doc", "meta", "failure"):
            self.code.line(f"{getattr(self, part)} = {message}.{part}")

    def document(self) -> Operand:
        code = self.code
        if self.doc not in code.facts:
            with code.block(f"if {self.doc} is UNPARSED"):
                self._parse()
            code.facts.add(self.doc)
        return Operand(self.doc)

    def _parse(self) -> None:
        code = self.code
        parse = f"{self.message}.document()" if self.message else code.call(self.parser, self.raw)
        if self.quick_parser is None:
            code.line(f"{self.doc} = {parse}")
            return
        with code.block("try"):
            code.line(f"{self.doc} = {code.call(self.quick_parser, self.raw)}")
        with code.block("except Exception"):
            code.line(f"{self.doc} = {parse}")

    def content(self) -> Operand:
        with self.code.block(f"if {self.raw} is None"):
            self.code.line(f"{self.raw} = {self.code.call(jsontext.dump, self.doc)}")
        return Operand(self.raw, frozenset({bytes}))

    def set_document(self, document: object) -> None:
        self.code.line(f"{self.raw} = None")
        self.code.line(f"{self.doc} = {document}")

    def set_content(self, content: object) -> None:
        self.code.line(f"{self.raw} = {content}")
        self.code.line(f"{self.doc} = UNPARSED")
        self.code.facts.discard(self.doc)

    def commit(self, root: Operand) -> None:
        """Make a mapping's result the content. Text is kept as it is; all else becomes a document."""
        code = self.code
        root = code.stored(root.without(Deleted))
        branches: list[tuple[str, Callable[[], None]]] = []
        if root.types - MARKERS - {str, bytes}:
            others = [f"type({root}) is not {kind.__name__}" for kind in (str, bytes) if kind in root.types]
            others += [f"{root} is not NOTHING"] * (Nothing in root.types)
            branches.append((" and ".join(others), lambda: self.set_document(root)))
        if str in root.types:
            branches.append((f"type({root}) is str", lambda: self.set_content(code.call(encode_text, root))))
        if bytes in root.types:
            branches.append((f"type({root}) is bytes", lambda: self.set_content(root)))
        for position, (test, write) in enumerate(branches):
            with code.block(f"{'elif' if position else 'if'} {test or True}"):
                write()

    def mark_dealt_with(self) -> None:
        with self.code.block(f"if {self.failure} is not None"):
            self.code.line(f"{self.failure} = {self.code.call(Failure.as_dealt_with, self.failure)}")
