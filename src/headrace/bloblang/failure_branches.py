"""Which branches a record takes because it has failed.

A failed record may leave only if the pipeline dealt with the failure, and one way to is to branch on it. A
branch counts if its condition asks for a failure (`errored() && ...`), or if it comes after one that takes
every healthy record (`!errored()`). Anything less plain does not count, and the record is withheld.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec import Struct

from headrace.bloblang import syntax as s

_ASKS = ("errored", "error", "error_source_label", "error_source_name", "error_source_path")
# What those give for a healthy record, directly or through `or`, `string`, `type` or `length`.
_HEALTHY = (None, False, "", "null", "false")


class Signs(Struct, frozen=True):
    """What a condition says about failure."""

    # A failed record that meets it does so on account of its failure.
    asks: bool = False
    takes_all_failed: bool = False
    takes_all_healthy: bool = False


class FailureBranches:
    def __init__(self, statements: Sequence[s.Node]) -> None:
        self._statements = statements
        assignments = [node for node in s.walk(statements) if isinstance(node, s.SetVariable)]
        times = Counter(node.name for node in assignments)
        # Variables that name each other would otherwise be followed over and over.
        self._judge = cache(self._judge_afresh)
        self._aliases = {node.name: node for node in assignments if times[node.name] == 1}

    def within(self) -> set[int]:
        """The identities of the results and blocks that are failure branches."""
        found: set[int] = set()
        for node in s.walk(self._statements):
            if isinstance(node, s.If | s.IfStatement | s.Match):
                subject = node.subject if isinstance(node, s.Match) else None
                signs = [self._signs(case, subject) for case, _ in node.arms]
                taken = zip(node.arms, among(signs), strict=True)
                found.update(id(branch) for (_, branch), is_failure in taken if is_failure)
        return found

    def of_check(self) -> Signs:
        """The signs of a mapping that is used as a condition."""
        last = self._statements[-1] if self._statements else None
        return self._signs(last.value if isinstance(last, s.SetRoot) and not last.path else None, None)

    def reports_failure(self) -> bool:
        """Whether the mapping builds a new record from scratch and always writes the failure into it."""
        wholes = [n.value for n in s.walk(self._statements) if isinstance(n, s.SetRoot) and not n.path]
        if not all(isinstance(value, s.ObjectLiteral | s.ArrayLiteral) for value in wholes):
            return False
        pending = [node.value for node in self._statements if isinstance(node, s.SetRoot)]
        while pending:
            if isinstance(node := pending.pop(), s.ObjectLiteral | s.ArrayLiteral):
                pending += s.children(node)
            elif self._polarity(node, None) is not None:
                return True
        return False

    def _signs(self, case: s.Node | None, subject: s.Node | None) -> Signs:
        if case is None:
            return Signs()
        if subject and isinstance(case, s.Literal):
            return self._judge(s.Binary(case.at, "==", subject, case), None, False)
        return self._judge(case, subject, False)

    def _judge_afresh(self, node: s.Node, this: s.Node | None, negated: bool) -> Signs:
        node = self._resolved(node)
        if isinstance(node, s.Call) and s.is_call(node, "not") and node.receiver:
            return self._judge(node.receiver, this, not negated)
        if isinstance(node, s.Binary) and node.operator in ("&&", "||"):
            left, right = self._judge(node.left, this, negated), self._judge(node.right, this, negated)
            join = any if (node.operator == "||") != negated else all
            all_failed = join([left.takes_all_failed, right.takes_all_failed])
            asks = (all_failed or (left.asks and right.asks)) if join is any else (left.asks or right.asks)
            return Signs(asks, all_failed, join([left.takes_all_healthy, right.takes_all_healthy]))
        polarity = self._polarity(node, this)
        if polarity is None:
            return Signs()
        return Signs(takes_all_healthy=True) if polarity == negated else Signs(asks=True, takes_all_failed=True)

    def _polarity(self, node: s.Node, this: s.Node | None) -> bool | None:
        """True if the expression holds for a failure, False if for none, and None if it is about other things."""
        node = self._resolved(node)
        if isinstance(node, s.This) and this:
            return self._polarity(this, None)
        if isinstance(node, s.Call) and not s.is_call(node, "from", "from_all"):
            if node.receiver is None:
                return True if s.is_call(node, *_ASKS) else None
            inner = self._polarity(node.receiver, this)
            return inner if inner is None else inner != s.is_call(node, "not")
        if isinstance(node, s.Binary) and node.operator in ("==", "!=", ">", "|"):
            asked, other = (node.right, node.left) if isinstance(node.left, s.Literal) else (node.left, node.right)
            if isinstance(other, s.Literal) and (inner := self._polarity(asked, this)) is not None:
                flips = node.operator == ("==" if other.value in _HEALTHY else "!=")
                return inner != flips
        return None

    def _resolved(self, node: s.Node) -> s.Node:
        while isinstance(node, s.Variable) and (alias := self._aliases.get(node.name)):
            if any(part is node for part in s.walk(alias)) or alias.at > node.at:
                break
            node = alias.value
        return node


def among(signs: Iterable[Signs]) -> list[bool]:
    """Which of a chain of branches are failure branches, given the signs of their conditions."""
    verdicts, only_failed_remain = [], False
    for each in signs:
        verdicts.append(each.asks or only_failed_remain)
        only_failed_remain |= each.takes_all_healthy
    return verdicts
