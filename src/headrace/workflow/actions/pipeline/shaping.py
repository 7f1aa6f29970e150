"""Commands that choose, order and group items."""

from functools import cmp_to_key
from typing import Annotated

from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items, read_count
from headrace.workflow.actions.pipeline.items import code_units, identity, is_number, loose_text, path_of
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.values import MISSING, Value, follow


class Pick(Command):
    """Keeps the named keys of each item, in that order. Items that have no keys pass as they are."""

    name = "pick"
    example = "pick id,total"

    words: list[Word]

    def check(self) -> None:
        if not self.words:
            raise Invalid("`pick` needs the keys to keep", self.hint())

    def run(self, items: Items, flow: Flow) -> Items:
        keys = [key.strip() for word in self.words for key in word.text.split(",") if key.strip()]
        return [_picked(item, keys) if isinstance(item, dict | list) else item for item in items]


def _picked(item: Value, keys: list[str]) -> Value:
    return {key: value for key in keys if (value := follow(item, [key])) is not MISSING}


class Head(Command):
    """Keeps the first items."""

    name = "head"
    example = "head --n 3"

    n: Annotated[int, Flag("How many.", read_count)] = 10

    def run(self, items: Items, flow: Flow) -> Items:
        return items[: self.n]


class Sort(Command):
    """Orders the items, keeping the order of equal ones.

    Two numbers compare as numbers, and anything else as text. Null and missing count as the greatest.
    """

    name = "sort"
    example = "sort --key total --desc"

    key: Annotated[str, Flag("The path to order by. Without it, the item.")] = ""
    desc: Annotated[bool, Flag("The greatest first.")] = False

    def run(self, items: Items, flow: Flow) -> Items:
        path, present, absent = path_of(self.key), [], []
        for item in items:
            if (key := follow(item, path)) is None or key is MISSING:
                absent.append(item)
            else:
                present.append((key, item))
        # Calling a comparison for each pair is slow, and is only needed where numbers meet other values.
        kinds = {is_number(key) for key, _ in present}
        rank = _mixed_rank if len(kinds) > 1 else _text_rank if False in kinds else lambda key: key
        ordered = [item for _, item in sorted(present, key=lambda pair: rank(pair[0]), reverse=self.desc)]
        return absent + ordered if self.desc else ordered + absent


def _text_rank(key: Value) -> Value:
    """Objects have no order among themselves."""
    return code_units("[object]" if isinstance(key, dict) else loose_text(key))


@cmp_to_key
def _mixed_rank(left: Value, right: Value) -> int:
    if not (is_number(left) and is_number(right)):
        left, right = _text_rank(left), _text_rank(right)
    return int(left > right) - int(left < right)


class Dedupe(Command):
    """Keeps the first of each set of equal items. Items that lack the key are all kept."""

    name = "dedupe"
    example = "dedupe --key id"

    key: Annotated[str, Flag("The path to compare. Without it, the item.")] = ""

    def run(self, items: Items, flow: Flow) -> Items:
        path, kept = path_of(self.key), dict[str | int, Value]()
        for position, item in enumerate(items):
            key = follow(item, path)
            kept.setdefault(position if key is MISSING else identity(key), item)
        return list(kept.values())


class GroupBy(Command):
    """Gives {key, items, count} for each value of a path, in order of first appearance."""

    name = "groupBy"
    example = "groupBy --key team"

    key: Annotated[str, Flag("The path to group by.")]

    def run(self, items: Items, flow: Flow) -> Items:
        path, groups = path_of(self.key), dict[str | None, tuple[Value, Items]]()
        for item in items:
            key = follow(item, path)
            groups.setdefault(None if key is MISSING else identity(key), (key, []))[1].append(item)
        return [
            ({} if key is MISSING else {"key": key}) | {"items": members, "count": len(members)}
            for key, members in groups.values()
        ]
