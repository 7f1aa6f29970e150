"""`where`, and its loose comparison."""

import operator
import re
from collections.abc import Callable
from functools import cached_property
from math import isnan

from headrace.workflow.actions.pipeline.command import Command, Flow, Items
from headrace.workflow.actions.pipeline.items import code_units, loose_number, loose_text, path_of
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.values import MISSING, Value, follow

_CONDITION = re.compile(r"\s*([^\s=!<>]+)\s*([=!<>]=|[=<>])\s*(.*?)\s*", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "null": None}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# A postcode or an account number, of which the zeros are a part.
_PADDED = re.compile(r"0[0-9]+")


class Where(Command):
    """Keeps the items that meet one condition.

    The condition is one word: a path, one of = == != < <= > >=, and true, false, null, a number or text.
    """

    name = "where"
    example = "where 'customer.country != PT'"

    words: list[Word]

    def check(self) -> None:
        if len(self.words) > 1:
            hint = "quote a condition that has spaces, and give each condition a `where` of its own"
            raise Invalid("`where` takes one condition, as one word", hint)
        _ = self.test

    @cached_property
    def test(self) -> Callable[[Value], bool]:
        word = Word.joined(self.words)
        match = _CONDITION.fullmatch(word.outline)
        if not match or not (match[3] or word.holes):
            raise Invalid("`where` needs a path, an operator and a value", self.hint())
        path, sign, text = path_of(word.text[slice(*match.span(1))]), match[2], word.text[slice(*match.span(3))]
        wanted = _literal(text)
        if sign in _ORDERS:
            return lambda item: _in_order(follow(item, path), wanted, _ORDERS[sign])
        wanted = text if _PADDED.fullmatch(text) else wanted
        return lambda item: _equal(follow(item, path), wanted) != (sign == "!=")

    def run(self, items: Items, flow: Flow) -> Items:
        return list(filter(self.test, items))


def _literal(text: str) -> Value:
    number = loose_number(text)
    return _CONSTANTS.get(text, text if not text.strip() or isnan(number) else number)


def _equal(found: Value, wanted: Value) -> bool:
    if found is None or found is MISSING or wanted is None:
        return wanted is None and (found is None or found is MISSING)
    found = _primitive(found)
    texts = [side for side in (found, wanted) if isinstance(side, str)]
    if len(texts) == 2 or any(map(_PADDED.fullmatch, texts)):
        return bool(found == wanted)
    return loose_number(found) == loose_number(wanted)


def _in_order(found: Value, wanted: Value, order: Callable[[Value, Value], bool]) -> bool:
    found = _primitive(found)
    if isinstance(found, str) and isinstance(wanted, str):
        return order(code_units(found), code_units(wanted))
    return order(loose_number(found), loose_number(wanted))


def _primitive(value: Value) -> Value:
    return value if value is None or value is MISSING or isinstance(value, int | float | dict) else loose_text(value)
