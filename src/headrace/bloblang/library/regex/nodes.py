"""A parsed pattern. Flags are gone by this stage: each has been applied to the nodes that it governs."""

from msgspec import Struct

# Inclusive ranges of code points, in order, that neither overlap nor touch.
type Ranges = tuple[tuple[int, int], ...]
type Node = OneOf | Assertion | Sequence | Choice | Repeat | Group

LAST_CODE_POINT = 0x10FFFF


class OneOf(Struct, frozen=True):
    ranges: Ranges


class Assertion(Struct, frozen=True):
    """A test of the position, in a spelling that both engines read alike."""

    spelling: str


class Sequence(Struct, frozen=True):
    items: tuple[Node, ...]


class Choice(Struct, frozen=True):
    options: tuple[Node, ...]


class Repeat(Struct, frozen=True):
    body: Node
    least: int
    most: int | None
    greedy: bool


class Group(Struct, frozen=True):
    body: Node
    name: str


TEXT_START = Assertion(r"\A")
TEXT_END = Assertion(r"\z")
LINE_START = Assertion("(?m:^)")
LINE_END = Assertion("(?m:$)")


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Sequence(parts) | Choice(parts):
            return parts
        case Repeat(body) | Group(body):
            return (body,)
    return ()


def can_be_empty(node: Node) -> bool:
    match node:
        case OneOf():
            return False
        case Choice(options):
            return any(map(can_be_empty, options))
        case Repeat(least=0):
            return True
    return all(map(can_be_empty, children(node)))


def has_group(node: Node) -> bool:
    return isinstance(node, Group) or any(map(has_group, children(node)))


def steps(node: Node) -> list[Node]:
    """What every match goes through in turn, with groups and sequences opened up."""
    if isinstance(node, Sequence | Group):
        return [step for child in children(node) for step in steps(child)]
    return [node]


def required_text(node: Node) -> str:
    """The longest run of plain characters that every match holds."""
    runs = [""]
    for step in steps(node):
        match step:
            case OneOf([(low, high)]) if low == high:
                runs[-1] += chr(low)
            case Repeat(body, least) if least:
                runs += required_text(body), ""
            case _:
                runs.append("")
    # A space is in most texts, so it rules out the fewest.
    return max(runs, key=lambda run: (len(run), run != " "))
