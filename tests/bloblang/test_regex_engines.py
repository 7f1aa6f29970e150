"""Python's `re` is used only where it is safe, and there it agrees with RE2."""

import random
import subprocess
import sys

import pytest

from headrace.bloblang.library.regex import Pattern
from headrace.bloblang.library.regex.backtracking import ALWAYS, NEVER, SHORT_TEXT


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (r'^(\S+) \[([^\]]+)\] "(.*)"$', ALWAYS),
        (r"\s+", ALWAYS),
        (r"id=\d+", ALWAYS),
        (r"\b\d{3}-\d{2}-\d{4}\b", ALWAYS),
        (r"\b(\d{1,3}\.){3}\d{1,3}\b", ALWAYS),
        (r"\b(?:\d[ -]?){13,16}\b", ALWAYS),
        (r"[\w.+-]+@[\w.-]+\.[a-z]{2,}", SHORT_TEXT),
        (r"\s+$", SHORT_TEXT),
        (r"^x|a+b", SHORT_TEXT),
        (r"^(a+)+$", NEVER),
        (r"^(a|a)*$", NEVER),
        (r"^(\w+\s?)*$", NEVER),
        (r"^.*,.*,.*!", NEVER),
        (r"^(a?){30}a{30}", NEVER),
        ("a?" * 30 + "a" * 30, NEVER),
        ("(|)" * 30 + "$", NEVER),
        (r"((a)|b)+", NEVER),
    ],
)
def test_longest_text_for_the_backtracker(source, limit):
    assert Pattern(source).search_limit == limit


def test_a_match_gives_offsets_in_characters():
    assert list(Pattern("(a+)+(b)?").scan("éa😀aab")) == [(1, 2, ["a", "a", None]), (3, 6, ["aab", "aa", "b"])]


def test_re2_is_loaded_only_when_needed():
    script = (
        "import sys; from headrace.bloblang.library.regex import Pattern;"
        "assert Pattern('[a-z]+@[a-z]+').search('a@b') and 're2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


ATOMS = [
    r"a",
    r"a",
    r"b",
    r"é",
    r".",
    r"\w",
    r"\S",
    r"[ab]",
    r"[^a]",
    r"\n",
    r"^",
    r"$",
    r"\b",
    r"\B",
    r"(?m:$)",
    r"(?m:^)",
    r"(?i:A)",
]
COUNTS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}"]


def random_source(chance, depth):
    if depth == 0:
        return chance.choice(ATOMS) + chance.choice(["", "", chance.choice(COUNTS)])
    parts = [random_source(chance, chance.randrange(depth)) for _ in range(chance.randint(1, 3))]
    body = chance.choice(["", "", "|"]).join(parts)
    return f"({chance.choice(['', '?:'])}{body}){chance.choice(['', '', chance.choice(COUNTS)])}"


@pytest.mark.parametrize("seed", range(4))
def test_the_engines_agree(seed):
    chance = random.Random(seed)
    for _ in range(250):
        source = random_source(chance, 3)
        chosen, linear = Pattern(source), Pattern(source)
        linear.search_limit, linear.required = NEVER, ""
        for _ in range(6):
            text = "".join(chance.choices("aaabb é\n\udcff", k=chance.randrange(9)))
            assert list(chosen.scan(text)) == list(linear.scan(text)), (source, text)
