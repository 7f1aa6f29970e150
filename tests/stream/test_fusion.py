"""Fusing steps and decoding only some fields must never change a result."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pipelines import run

from headrace.bloblang import MappingError
from headrace.bloblang import compile as compile_mapping
from headrace.stream.pruning import quick_parser

pytestmark = pytest.mark.usefixtures("folder")

KEYS = st.sampled_from(["a", "b", "c", "0"])
SCALARS = st.sampled_from(
    [
        "null",
        "true",
        "0",
        "-0",
        "7",
        "2.50",
        "1e400",
        "9223372036854775808",
        '"x"',
        '"3"',
        '"é\\ud800"',
        '"{\\"a\\":-0}"',
    ]
)


def objects(values):
    # Keys may come twice.
    entries = st.lists(st.tuples(KEYS, values), max_size=4)
    return entries.map(lambda pairs: "{" + ", ".join(f'"{key}": {value}' for key, value in pairs) + "}")


JSON = st.recursive(
    SCALARS,
    lambda inner: objects(inner) | st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]"),
    max_leaves=6,
)
DAMAGED = st.sampled_from([b'{"a":', b"text", b'{"a":1,"z":"\xff"}', b'{"a":"\xff"}', b'{"a":1,"z":01}', b'{"a":1} 2'])
LINES = st.lists(
    objects(JSON).map(str.encode) | objects(SCALARS).map(str.encode) | JSON.map(str.encode) | DAMAGED,
    min_size=1,
    max_size=8,
)

PATHS = st.lists(KEYS, min_size=1, max_size=2).map(".".join)
READS = st.one_of(
    PATHS.map("this.{}".format),
    PATHS.map('json("{}")'.format),
    PATHS.map('this.exists("{}")'.format),
    PATHS.map('this.with("{}")'.format),
    st.sampled_from(["this", "root", "@m", "content().length()", "null", 'this.a."*".b']),
)


def expressions(inner):
    shapes = [
        "[{}, {}]",
        '{{"a": {}, "b": {}}}',
        "({} | {})",
        "({} + {})",
        "({} == {})",
        "({}).catch(_ -> {})",
        "if {} == null {{ {} }}",
        "({}).(v -> [v, {}])",
        "({}).(this.a | {})",
        "[{}].map_each(_ -> {})",
        "match ({}) {{ this == 7 => deleted(), _ => {} }}",
        "match {{ {} == 7 => 1, _ => {} }}",
        "[({}).string(), ({}).number(0) / 2]",
    ]
    return st.builds(str.format, st.sampled_from(shapes), inner, inner)


EXPRESSIONS = st.recursive(READS, expressions, max_leaves=3)
STATEMENTS = st.one_of(
    st.builds("root.{} = {}".format, PATHS, EXPRESSIONS),
    st.builds("root.{} = {}.number(4) * 1000000".format, KEYS, READS),
    st.builds("root = {}".format, EXPRESSIONS),
    st.builds("meta m = {}".format, EXPRESSIONS),
    st.builds("root = if {} == 7 {{ deleted() }}".format, READS),
    st.builds("root.{} = deleted()".format, PATHS),
)
MAPPINGS = st.lists(STATEMENTS, min_size=1, max_size=3).map("\n".join)
CHECKS = st.builds(
    "{} {}".format, READS.filter(lambda read: read != "null"), st.sampled_from(["== null", "> 2", "!= 7"])
)


def containers(inner):
    several = st.lists(inner, max_size=2)
    cases = st.fixed_dictionaries(
        {"check": CHECKS | st.just("errored()"), "processors": several, "fallthrough": st.booleans()}
    )
    return st.one_of(
        st.fixed_dictionaries({"try": several}),
        st.fixed_dictionaries({"catch": several}),
        st.fixed_dictionaries({"switch": st.lists(cases, min_size=1, max_size=3)}),
    )


LEAVES = st.fixed_dictionaries({"mapping": MAPPINGS}) | st.fixed_dictionaries({"mutation": MAPPINGS})
PIPELINES = st.lists(st.recursive(LEAVES, containers, max_leaves=4), min_size=1, max_size=3)


def unfused(processors):
    """Asking about the batch makes a processor begin a loop of its own, on records that are parsed whole."""
    apart = []
    for processor in processors:
        ((name, body),) = processor.items()
        if name == "switch":
            apart.append({name: [case | {"processors": unfused(case["processors"])} for case in body]})
        else:
            apart.append({name: unfused(body) if isinstance(body, list) else f"let size = batch_size()\n{body}"})
    return apart


def observed(ran):
    return ran.data, ran.counts, [(r.line, r.content, r.component, r.reason.partition(": ")[2]) for r in ran.rejects]


@given(LINES, PIPELINES)
def test_a_fused_pipeline_equals_its_processors_run_one_by_one(lines, processors):
    assert observed(run(lines, processors)) == observed(run(lines, unfused(processors)))


@given(LINES, st.lists(MAPPINGS, min_size=1, max_size=3))
def test_the_engine_equals_applying_each_mapping_to_each_record(lines, mappings):
    compiled = [compile_mapping(mapping) for mapping in mappings]
    written, failed = [], []
    for line in lines:
        try:
            if (content := applied(compiled, line)) is not None:
                written.append(content)
        except MappingError:
            failed.append(line)
    # Between `apply` calls a record is bytes, so the engine is made to go through bytes too.
    steps = [step for mapping in mappings for step in ({"mapping": mapping}, {"mapping": "root = content()"})]
    ran = run(lines, [{"try": steps[:-1]}])
    assert (ran.lines, [reject.content for reject in ran.rejects]) == (written, failed)


def applied(mappings, content):
    metadata = {}
    for mapping in mappings:
        if (record := mapping.apply(content, metadata)) is None:
            return None
        content, metadata = record.content, record.metadata
    return content


def test_only_what_is_read_is_decoded():
    parse = quick_parser(frozenset(compile_mapping("root = [this.a.b, this.list.0.x, this.gone]").analysis.reads))
    record = {"a": {"b": {"c": 1}, "unread": 2}, "list": [{"y": 1}], "unread": 3}
    assert parse(json.dumps(record).encode()) == {"a": {"b": {"c": 1}}, "list": [{"y": 1}]}
