import json

import pytest
from mappings import failure, output

from headrace import bloblang
from headrace.bloblang.compiler import Code, MessageView

SECRETS = {"s": "hunter2", "n": 4111111, "o": {"hunter2": "hunter2"}, "l": ["hunter2", 4111111]}


@pytest.mark.parametrize(
    "mapping",
    [
        "s + n",
        "s < n",
        "s.number()",
        "s.int64()",
        "n.int8()",
        "s.bool()",
        "l.sum()",
        "l.sort()",
        "l.join()",
        "l.index(n)",
        "l.slice(n)",
        "l.all(this)",
        "o.explode(s)",
        "o.map_each(e -> e.value - 1)",
        "range(n, 0)",
        "s.uuid_v5(s)",
        "var(s)",
        "n.apply(s)",
        's.bloblang(s + "(")',
        "{n: 1}",
        "root = if s { 1 }",
        "root = s\nroot.a = 1",
        "meta = l",
    ],
)
def test_errors_hold_no_values(mapping):
    text = failure(mapping, SECRETS)
    assert "hunter2" not in text
    assert "4111111" not in text
    assert "cannot be processed" not in text


def test_errors_hold_neither_bad_input_nor_literals():
    assert "hunter2" not in failure("this.a", b'{"a": hunter2}')
    assert "hunter2" not in failure('"hunter2" + this.a')


@pytest.mark.parametrize("text", ["'); raise SystemExit #", '"""\nraise SystemExit\n"""', "{1/0}", "\\", "\0", "doc"])
def test_the_users_text_never_becomes_python(text):
    quoted = json.dumps(f"marked{text}")
    mapping = f"""
        map {quoted} {{ root = this.{quoted} }}
        let {quoted} = {{{quoted}: {quoted}}}
        meta {quoted} = var({quoted}).apply({quoted})
        root.{quoted} = match @{quoted} {{ {quoted} => throw({quoted}).catch(marked -> marked) }}
    """
    assert json.loads(output(mapping)) == {f"marked{text}": f"marked{text}"}
    code = Code()
    bloblang.compile(mapping).emit(MessageView(code), lambda: None)
    assert "marked" not in str(code)


def test_names_do_not_collide_with_generated_ones():
    mapping = "let doc = 1\nlet t0 = 2\nroot = [3].map_each(NOTHING -> [4].map_each(raw -> $doc + $t0 + NOTHING + raw))"
    assert output(mapping) == b"[[10]]"


@pytest.mark.parametrize(
    ("mapping", "reads"),
    [
        ("root.x = a.b + c", {"a.b", "c"}),
        ("root = content()", set()),
        ("l.map_each(this.x)", {"l"}),
        ("l.map_each(x -> x.y + this.n)", {"l", "n"}),
        ("l.fold(a, s -> s.tally + b)", {"l", "a", "b"}),
        ("match a { this.x => y }", {"a"}),
        ("match { a == 1 => b }", {"a", "b"}),
        ("match { {} => 1 }", {""}),
        ("a.or(x -> x.b)", {"a", ""}),
        ('[this.exists("a.b"), o.with("p", "q"), json("r")]', {"a.b", "o.p", "o.q", "r"}),
        ("this.get(k)", {"", "k"}),
        ('map m { root = this.x + json("y") }\nroot = a.apply("m")', {"a", "y"}),
    ],
)
def test_analysis_finds_every_read(mapping, reads):
    assert {".".join(path) for path in bloblang.compile(mapping).analysis.reads} == reads
