"""How deep a mapping may go, and the room that Python needs for that."""

import sys

# Brackets, arguments and blocks, one inside the other.
DEEPEST_NESTING = 50
# Operators, fields and methods, one after the other.
LONGEST_CHAIN = 2000
# Up to here Python's recursion limit is enough, and is left as the host program set it.
USUAL_CHAIN = 30
# Named maps that apply each other.
DEEPEST_RECURSION = 5000


def make_room() -> None:
    """A link of a chain takes a few calls to compile, and a level of a map a few to run. None takes C stack."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 5 * DEEPEST_RECURSION))
