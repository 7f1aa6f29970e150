"""Deciding on which texts Python's backtracking `re` may run a pattern.

From one starting point, a backtracker walks at worst every path through the pattern that fits the text. If no
text lets more than a few paths be alive at the same offset, an attempt therefore takes linear time. That is
checked by running all paths at once over all texts, until no new combination of them turns up.

A search makes an attempt at every offset. It is still linear if only the first can get anywhere, or if an attempt
that fails does so within a fixed distance. Otherwise it is quadratic, which is allowed on short texts alone.
"""

import sys
from collections import defaultdict
from itertools import accumulate
from operator import xor

from headrace.bloblang.library.regex import nodes
from headrace.bloblang.library.regex.nodes import Assertion, Choice, Group, Node, OneOf, Ranges, Repeat, Sequence

NEVER = -1
ALWAYS = sys.maxsize
# Beyond this RE2 is the quicker anyway, as it reads faster and only costs more to call.
SHORT_TEXT = 256

_MOST_LIVE_PATHS = 8
# These bound the analysis itself, and the cost of each step of a path.
_MOST_PLACES = 500
_MOST_BRANCHES = 200
_MOST_COMPARISONS = 200_000

# The end of the pattern, reached for certain or only if an assertion holds.
_END, _END_PERHAPS = -1, -2


class _Unsuited(Exception):
    """The work cannot be bounded, or the engines might disagree."""


def longest_safe_text(tree: Node) -> int:
    paths = _Paths()
    try:
        paths.check_few_are_alive(paths.entrances(tree, [_END]))
    except _Unsuited:
        return NEVER
    return SHORT_TEXT if paths.may_fail_late and not is_anchored(tree) else ALWAYS


def is_anchored(tree: Node) -> bool:
    return nodes.steps(tree)[:1] == [nodes.TEXT_START]


class _Paths:
    """The places in a pattern that consume a character, and which places each leads to.

    A place is listed as often as there are ways to reach it, since a backtracker tries each way.
    """

    def __init__(self) -> None:
        self.may_fail_late = False
        self._consumes: list[Ranges] = []
        self._leads_to: list[list[int]] = []

    def entrances(self, node: Node, exits: list[int]) -> list[int]:
        """Add the places of a node that is followed by `exits`, and give those that are tried first."""
        match node:
            case OneOf(ranges):
                self._consumes.append(ranges)
                self._leads_to.append(exits)
                found = [len(self._consumes) - 1]
            case Assertion():
                found = [_END_PERHAPS if place == _END else place for place in exits]
            case Group(body):
                found = self.entrances(body, exits)
            case Sequence(items):
                found = exits
                for item in reversed(items):
                    found = self.entrances(item, found)
            case Choice(options):
                found = [place for option in options for place in self.entrances(option, exits)]
            case Repeat():
                found = self._repeat_entrances(node, exits)
        if len(found) > _MOST_BRANCHES or len(self._consumes) > _MOST_PLACES:
            raise _Unsuited
        return found

    def _repeat_entrances(self, repeat: Repeat, exits: list[int]) -> list[int]:
        body, least = repeat.body, repeat.least
        # The engines differ over a round that matches nothing, and `re` has a history of bugs in restoring the
        # groups of an earlier round.
        inner = body.body if isinstance(body, Group) else body
        if nodes.can_be_empty(body) or (repeat.most != 1 and nodes.has_group(inner)):
            raise _Unsuited
        if repeat.most is None:
            found = self._loop_entrances(body, exits)
            found, least = (found, least - 1) if least else (found + exits, 0)
        else:
            found = exits
            for _ in range(repeat.most - least):
                found = self.entrances(body, found) + exits
        for _ in range(least):
            found = self.entrances(body, found)
        return found

    def _loop_entrances(self, body: Node, exits: list[int]) -> list[int]:
        self.may_fail_late |= _END not in exits
        # The body leads back to its own entrances, so a place that consumes nothing stands in until they are known.
        [again] = self.entrances(OneOf(()), [])
        found = self.entrances(body, [*exits, again])
        for place in range(again + 1, len(self._leads_to)):
            self._leads_to[place] = [
                target for stop in self._leads_to[place] for target in (found if stop == again else [stop])
            ]
        return found

    def check_few_are_alive(self, entrances: list[int]) -> None:
        kinds = _kinds_of_character(self._consumes)
        seen: set[tuple[int, ...]] = set()
        pending, comparisons = [entrances], 0
        while pending:
            tried = sorted(pending.pop())
            comparisons += len(kinds) * (len(tried) + 1)
            for accepting in kinds:
                alive = tuple(place for place in tried if place in accepting)
                if len(alive) > _MOST_LIVE_PATHS or comparisons > _MOST_COMPARISONS:
                    raise _Unsuited
                if alive not in seen:
                    seen.add(alive)
                    pending.append([following for place in alive for following in self._leads_to[place]])


def _kinds_of_character(consumes: list[Ranges]) -> set[frozenset[int]]:
    """For each kind of character that the pattern can tell from the others, the places that accept it."""
    changes: dict[int, set[int]] = defaultdict(set)
    for place, ranges in enumerate(consumes):
        for low, high in ranges:
            changes[low].add(place)
            changes[high + 1].add(place)
    return set(accumulate((changes[point] for point in sorted(changes)), xor, initial=frozenset()))
