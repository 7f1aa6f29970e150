import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, refusal, value

RECORD = (
    '{"word":"naïve","numbers":[4,1.50,2],"mixed":[1,"x",null,[2]],"none":null,"one":1,'
    '"user":{"name":"Ada","home":{"city":"Bath","zip":"BA1"},"tags":[{"k":1}],"a.b":2}}'
).encode()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[1, 1.5, null, true, [], {}, this.word].map_each(this.type())",
         ["number", "number", "null", "bool", "array", "object", "string"]),
        ("[deleted().type(), nothing().type(), content().type()]", ["delete", "nothing", "bytes"]),
        ("this.numbers.map_each(this.string())", ["4", "1.50", "2"]),
        ('{"b": "<", "a": [1.0]}.string()', '{"a":[1],"b":"\\u003c"}'),
        ("[1000000.0.string(), 1000000.float32().string()]", ["1e+06", "1000000"]),
        ("this.word.bytes().length()", 6),
        ("[this.one.array(), this.numbers.array().length(), deleted().array()]", [[1], 3, [None]]),
        ('["T", "0", "False", 2, 0].map_each(this.bool())', [True, False, False, True, False]),
        ('["yes".bool(true), null.bool(false)]', [True, False]),
        ("[this.word.length(), this.user.length(), this.mixed.length()]", [6, 4, 4]),
        ('[this.get("user.home.city"), this.user.get("a~1b"), this.get("user.tags.*.k"), 1.get("a")]',
         ["Bath", 2, [1], None]),
        ('["none", "nope", "user.tags.0", "user.tags.1"].map_each(p -> this.exists(p))', [True, False, True, False]),
        ('[this.numbers.index(-1), this.numbers.index(1.9), "a".bytes().index(0)]', [2, 1.5, 97]),
        ("[this.word.slice(2, 4), this.word.slice(-2), this.word.slice(0, 99)]", ["ï", "ve", "naïve"]),
        ("this.word.slice(0, 3).length()", 3),
        ("[this.numbers.slice(3), this.numbers.slice(-9, -2), this.numbers.slice(0, 0)]", [[], [4], []]),
        ("[range(0, 10, 3), range(3, 0, -1), range(0, 1, 5)]", [[0, 3, 6], [3, 2, 1], []]),
        ("bytes(2)", "AAA="),
        ("[1].append(2, [3], 0.5 * 8, nothing())", [1, 2, [3], 4, None]),
        ("[1].concat([2], [[3]])", [1, 2, [3]]),
        ("[[1, [2]], 3, []].flatten()", [1, [2], 3]),
        ('["a"].enumerated()', [{"index": 0, "value": "a"}]),
        ("[1, 2].zip([3, 4], [5, 6])", [[1, 3, 5], [2, 4, 6]]),
        ('[["a", "b".bytes()].join("-"), [].join("-"), ["a", "b"].join()]', ["a-b", "", "ab"]),
        ("[this.numbers.sum(), this.numbers.min(), this.numbers.max(), [].sum(), 3.sum()]", [7.5, 1.5, 4, 0, 3]),
        ("[0.1, 0.2, 0.3].sum()", 0.6000000000000001),
        ('[this.word.contains("ï"), this.word.contains("\\xc3"), "a1".contains(1)]', [True, True, True]),
        ('[this.user.contains("Ada"), this.user.contains("name")]', [True, False]),
        ('[[1].contains(true), [true].contains(1), ["a".bytes()].contains("a")]', [True, False, True]),
        ("[this.mixed.find([2.0]), this.mixed.find(9), [1, 2, 1].find_all(1)]", [3, -1, [0, 2]]),
        ("[this.numbers.find_by(n -> n < 3), this.numbers.find_all_by(n -> n < 3)]", [1, [1, 2]]),
        ("[[].all(true), [].any(true), [1, 2].all(this > 1), [1, 2].any(this > 1)]", [False, False, False, True]),
        ('[2, "x"].any(this > 1)', True),
        ('[this.numbers.sort(), ["é", "b", "B"].sort(), [null].sort()]', [[1.5, 2, 4], ["B", "b", "é"], [None]]),
        ("this.numbers.sort(p -> p.left > p.right)", [4, 2, 1.5]),
        ('["bb", "a", "cc", "d"].sort_by(w -> w.length())', ["a", "d", "bb", "cc"]),
        ('[1, "1", 1.0, "a", "a".bytes()].unique()', [1, "1", "a"]),
        ('["ab", "ac", "b"].unique(w -> w.slice(0, 1))', ["ab", "b"]),
        ('{"b": 1, "a": 2}.(o -> [o.keys(), o.values(), o.key_values().0])',
         [["a", "b"], [2, 1], {"key": "a", "value": 2}]),
        ('{"a": 1, "b": 2}.map_each_key(k -> if k == "a" { "c" })', {"c": 1, "b": 2}),
        ('this.user.without("name", "home.zip", "tags.0", "a~1b", "x.y")',
         {"home": {"city": "Bath"}, "tags": [{"k": 1}]}),
        ('this.user.with("home.zip", "name.first", "nope")', {"home": {"zip": "BA1"}, "name": "Ada"}),
        ('{"a": 1, "o": {"x": [1]}}.merge({"a": [2], "o": {"x": 2}, "n": 3})',
         {"a": [1, 2], "o": {"x": [1, 2]}, "n": 3}),
        ('{"a": [1], "o": {"x": 1}}.assign({"a": [2], "o": {"y": 2}})', {"a": [2], "o": {"x": 1, "y": 2}}),
        ('[[1].merge([2]), [1].assign({}), {"a": 1}.merge(5)]', [[1, 2], [1, {}], {"a": 1}]),
        ('[{"a": 1}, 5, {"a": 2, "b": 3}].squash()', {"a": [1, 2], "b": 3}),
        ('{"a": {"b": [1, 2]}}.explode("a.b")', [{"a": {"b": 1}}, {"a": {"b": 2}}]),
        ('{"a": {"x": 1}, "n": 0}.explode("a")', {"x": {"a": 1, "n": 0}}),
        ('{"a": [{"b": 1}, {}]}.(o -> [o.collapse(), o.collapse(true)])', [{"a.0.b": 1}, {"a.0.b": 1, "a.1": {}}]),
        ('{"n": [1.5]}.infer_schema()',
         {"type": "OBJECT", "children": [{"name": "n", "type": "ARRAY", "children": [{"type": "FLOAT64"}]}]}),
        ("this.numbers.fold(this.one, s -> s.tally * s.value)", 12),
        ('[[].fold(1, 2), [1].fold(0, deleted()).type()]', [1, "delete"]),
    ],
)  # fmt: skip
def test_gives(expression, expected):
    assert value(expression, RECORD) == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("this.word.bool()", "neither true nor false"),
        ("this.none.not_null()", "is null"),
        ('"".not_empty()', "string is empty"),
        ("this.one.length()", "got number"),
        ("this.word.index(0)", "got string"),
        ("this.numbers.index(3)", "out of bounds"),
        ("this.numbers.slice(4)", "low bound"),
        ("this.numbers.slice(-1, 1)", "low bound"),
        ("this.numbers.slice(this.one, 1)", "low bound"),
        ("range(this.one, 1)", "`stop`"),
        ("range(0, 9999999999)", "limit"),
        ("bytes(-1)", "zero or more"),
        ("bytes(9999999999)", "limit"),
        ("[1].zip()", "array to zip with"),
        ("this.numbers.zip([1])", "same length"),
        ("this.mixed.join()", "got number"),
        ("[true].sum()", "got bool"),
        ("[].max()", "empty"),
        ("[1].all(1)", "expected bool"),
        ("this.mixed.sort()", "got array and null and number and string"),
        ("[1, 2].sort(1)", "expected bool"),
        ("[1, true].unique()", "got bool"),
        ("this.user.map_each_key(1)", "expected string"),
        ('this.explode("one")', "got number"),
        ("this.one.infer_schema()", "int64()"),
        ('[1, "a"].infer_schema()', "INT64 and STRING"),
        ("this.user.fold(0, 0)", "got object"),
        ("this.user.append(0)", "got object"),
    ],
)
def test_fails(expression, cause):
    assert cause in failure(expression, RECORD)


@pytest.mark.parametrize(
    "expression",
    [
        "range(0, 0)",
        "range(0, 5, 0)",
        "this.slice(2, 1)",
        "this.zip([1], [1, 2])",
        "this.without(1)",
        'this.index("0")',
    ],
)
def test_bad_literal_arguments_are_refused(expression):
    assert refusal(expression).code == "bad-literal"


def test_merging_changes_neither_side():
    mapping = 'let o = {"a": {"b": [1]}}\nroot = [$o.merge($o), [$o, $o].squash(), $o.assign({"a": {"b": 2}}), $o]'
    assert output(mapping) == b'[{"a":{"b":[1,1]}},{"a":{"b":[1,1]}},{"a":{"b":2}},{"a":{"b":[1]}}]'


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        ("[2, 3].fold(this.l, s -> s.tally.append(s.value))", [1, 2, 3]),
        ("[2, 3].fold([], s -> s.tally.append(s.tally))", [[], [[]]]),
        ("[2, 3].fold([], s -> s.tally.append([s].0.tally))", [[], [[]]]),
        ("[2, 3].fold([], s -> s.tally.append([s.tally].index(0)))", [[], [[]]]),
        ("[2, 3].fold([], this.tally.append(s -> s.tally))", [[], [[]]]),
        ("[2, 3].fold([0], s -> s.tally.append(s.tally.index(-1) + s.value))", [0, 2, 5]),
        ("[2, 3, 4].fold([], s -> if s.value == 3 { this.l } else { s.tally.append(s.value) })", [1, 4]),
        ("[2, 3].map_each(n -> [n].fold([], s -> s.tally.append(s.value)))", [[2], [3]]),
    ],
)
def test_a_fold_extends_only_its_own_array(fold, expected):
    assert value(f"[{fold}, this.l]", {"l": [1]}) == [expected, [1]]


def test_long_folds_and_uniques_finish():
    assert value("range(0, 300000).fold([], s -> s.tally.append(s.value)).unique().length()") == 300000


@given(st.lists(st.text(max_size=3)))
def test_strings_sort_by_their_bytes(words):
    assert value("this.sort()", words) == sorted(words, key=str.encode)
