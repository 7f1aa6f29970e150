"""The pipeline language: its syntax, its checks, and the commands that stay on this machine."""

import copy
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from contexts import Context, act, spliced
from hypothesis import given
from hypothesis import strategies as st

from headrace.document import BadField
from headrace.workflow.actions.pipeline import Pipeline, help_for
from headrace.workflow.actions.pipeline.filters import FILTERS
from headrace.workflow.results import Answer, StepFailed
from headrace.workflow.values import MISSING, parse_json

pytestmark = pytest.mark.usefixtures("folder")

PAGE = (Path(__file__).parents[2] / "docs/pipelines.md").read_text()
MILLS = [
    {"name": "Abbey", "wheels": 2, "river": {"name": "Wey"}, "grain": ["rye", "oats"]},
    {"name": "Bourne", "wheels": 10, "river": {"name": "Test"}, "grain": [], "miller": None},
    {"name": "Cobb", "wheels": 2, "river": {"name": "Wey"}, "grain": ["rye"], "miller": "Ada"},
]
HOSTILE = """x' "y" | exec touch marker --json $(touch marker) {{name}} \\ ;\n`touch marker` >= 1"""


def output(text, given=MISSING, **options):
    return act("pipeline", Context(given), text=text, **options)


def items(text, given=MISSING):
    return output(text, given).items


def arguments(words, *values):
    """What a program gets for these words."""
    return items(spliced(rf"exec printf '<%s>\n' {words}", *values))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("a\t b\nc", ["a", "b", "c"]),
        ("""a'b c'"d|e" "" x""", ["ab cd|e", "", "x"]),
        (r"""'it\'s \n' "\"\\\$\` \n" a\b""", [r"it's \n", r'"\$` \n', r"a\b"]),
        ('"a\\\nb" * $HOME', ["ab", "*", "$HOME"]),
        ("keep --dry-run x y", ["keep", "--dry-run", "x", "y"]),
        ("--json number -x --stdin file", ["--json", "number", "-x", "--stdin", "file"]),
        ("a |", ["a"]),
    ],
)
def test_words(words, expected):
    assert arguments(words) == [f"<{word}>" for word in expected]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("head || json", "empty stage"),
        ("template 'a", "never closed"),
        ("groupby --key a", "did you mean `groupBy`"),
        ("curl x", "exec curl"),
        ("gog.gmail.send", "out of scope"),
        ("email.triage", "out of scope"),
        ("workflows.run --name x", "out of scope"),
        ("head 1", "did you mean `--n 1`"),
        ("head --n", "needs a value"),
        ("head --n -1", "whole number"),
        ("sort --kye a", "did you mean `--key`"),
        ("sort --desc total", "only `true` or `false`"),
        ("json --pretty", "it takes none"),
        ("groupBy", "needs `--key`"),
        ("where n>1 k=b", "a `where` of its own"),
        ("where n", "an operator"),
        ("where n=", "a value"),
        ("pick", "keys to keep"),
        ("map x", "no use for the word `x`"),
        ("map --unwrap a b=c", "nothing else"),
        ("template '{{a | uper}}'", "did you mean `upper`"),
        ("template '{{a | default not set}}'", "too many arguments"),
        ("template --text a b", "either `--text` or plain words"),
        ("template --file a b", "not both"),
        ("exec", "either a program"),
        ("exec --shell echo a", "quote the whole"),
        ("exec --jsno cat", "did you mean `--json`"),
        ("exec --stdin csv cat", "one of raw, json, jsonl"),
        ("state.get a b", "one key"),
        ("ask --schema {", "must be JSON"),
        ("""ask --schema '{"type":"x"}'""", "a JSON Schema"),
        ("""ask --schema '{"$ref":"other.json"}'""", "a JSON Schema"),
        ("llm.invoke p --temperature warm", "a number"),
        ("openclaw.invoke --tool t --action a --each --args-json []", "a JSON object"),
        ("openclaw.agent hello", "needs `--agent`"),
    ],
)
def test_a_mistake_is_refused_at_load_and_before_any_stage_runs(text, said):
    with pytest.raises(BadField) as refusal:
        Pipeline.check({"text": text})
    assert said in f"{refusal.value}; {refusal.value.hint}"
    if text:
        with pytest.raises(StepFailed, match=re.escape(said)) as failure:
            output(f"exec touch marker | {text}")
        assert not failure.value.repeatable
        assert not os.listdir()


@pytest.mark.parametrize(
    "text",
    [
        "«»",
        "head --n «» | sort --key=«» --desc «»",
        "where «»>=«» | pick «» | map «»=«» | template '{{«» | round «»}}'",
        "exec --stdin «» «» «» | exec «» | state.set «»",
        """ask --schema «» | openclaw.invoke --tool «» --action a --each --args-json '{"a":«»}'""",
    ],
)
def test_values_that_are_not_known_yet_pass_the_check(text):
    Pipeline.check({"text": spliced(text, *[MISSING] * text.count("«»"))})


@pytest.mark.parametrize("text", ["head «»", "«» a", "head --«» 1", "where «»", "template '{{a | «»}}'", "map «»"])
@pytest.mark.parametrize("value", [MISSING, "head", "n", "a=1", "upper", "--n=1"])
def test_a_value_is_never_syntax(text, value):
    with pytest.raises(BadField):
        Pipeline.check({"text": spliced(text, value)})


@pytest.mark.parametrize(
    "text", ["exec printf %s «»", "exec printf %s '«»'", 'exec --shell "printf %s «»"', "exec 'printf %s «»'"]
)
def test_a_value_reaches_a_program_as_one_word(text):
    assert output(spliced(text, HOSTILE)).text == HOSTILE
    assert not os.listdir()


@given(st.text(), st.sampled_from(["«»", "'«»'", '"«»"']))
def test_any_value_is_text_in_a_template_and_a_map(value, place):
    assert items(spliced(f"template {place}", value), [1]) == [value]
    assert items(spliced(f"map a={place}", value), [{}]) == [{"a": value}]
    assert items(spliced("""template '{{a | default "«»"}}'""", value), [{}]) == [value]


def test_only_a_list_that_stands_alone_gives_several_words():
    assert arguments("«» «» '«»' x«» «»", ["a b", 1], [], [1], [2], "") == ["<a b>", "<1>", "<[1]>", "<x[2]>", "<>"]


def test_a_value_is_no_flag_of_exec_and_does_not_bring_the_shell():
    assert arguments("«»", "--json") == ["<--json>"]
    for text, value in (("exec ./«»", "a; touch marker"), ("exec «»", ["a; touch marker"])):
        with pytest.raises(StepFailed, match="cannot run"):
            output(spliced(text, value))
    assert not os.listdir()


def test_a_value_cannot_change_a_condition():
    assert items(spliced("where n>«»", "=1"), [{"n": 1}]) == []
    assert items(spliced("where 'a = «»'", HOSTILE), [{"a": HOSTILE}, {"a": "x"}]) == [{"a": HOSTILE}]
    assert items(spliced("where a=«»", ""), [{"a": ""}, {"a": "x"}]) == [{"a": ""}]
    assert items(spliced("where n>=«»", "10"), [{"n": 9}, {"n": 10}]) == [{"n": 10}]


def test_a_whole_pipeline_may_be_a_value():
    assert items(spliced("«»", "sort | head --n 1"), [2, 1]) == [1]


@pytest.mark.parametrize(
    ("text", "given", "stdout", "data", "found"),
    [
        ("head", MISSING, "", MISSING, []),
        ("head", None, "", MISSING, []),
        ("head", "a\nb", "a\nb", "a\nb", ["a\nb"]),
        ("head", ["1", "b"], "1\nb", ["1", "b"], ["1", "b"]),
        ("head", [None], "", None, [None]),
        ("head", [{"a": 1}], '{"a":1}', {"a": 1}, [{"a": 1}]),
        ("head", [1, "b"], '[1,"b"]', [1, "b"], [1, "b"]),
        ("json", [1], "[\n  1\n]\n", [1], []),
        ("json | exec echo b", [], "[]\n", "b", ["b"]),
        ("table", [], "(no results)\n", MISSING, []),
        ("table", [1, {"a": 1}], '1\n{"a":1}\n', MISSING, []),
        ("table", [{"a": "x\ny z"}, {"b": [1]}], "a      b  \n-----  ---\nx y z     \n       [1]\n", MISSING, []),
    ],
)
def test_the_result(text, given, stdout, data, found):
    result = output(text, given)
    assert (result.text, result.data, result.items) == (stdout, data, found)
    assert result.metrics == ({} if text == "head" else {"rendered": 1})


def test_renderers_can_pass_their_items():
    assert output("json | table", [1, 2], passes_items=True).items == [1, 2]


@pytest.mark.parametrize(
    ("condition", "matching", "others"),
    [
        ("=7", [7, "7", " 7 ", [7]], [8, "07", "x", None, {}, MISSING]),
        ("==true", [True, 1], [False, "true"]),
        ("=null", [None, MISSING], [0, "", "null"]),
        ("!=null", [0, "", False], [None, MISSING]),
        ("=01234", ["01234"], [1234, "1234"]),
        (">=07", [7, "08", "10"], [6, "x"]),
        ("=9007199254740993", [9007199254740993], [9007199254740992]),
        ("<1", [0, None, "", 0.5], [1, "a", MISSING]),
        ("<2027-02", ["2027-01-31"], ["2027-02-01", 5]),
        ("<\uffff", ["\U0001f600"], []),
        ("=a<b", ["a<b"], ["a"]),
    ],
)
def test_where(condition, matching, others):
    rows = [{} if value is MISSING else {"v": value} for value in matching + others]
    assert items(f"where v{condition}", rows) == rows[: len(matching)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("where river.name=Wey | where grain.length>1", "Abbey"),
        ("where grain.0=rye", "Abbey Cobb"),
        ("head --n=2", "Abbey Bourne"),
        ("sort --key wheels", "Abbey Cobb Bourne"),
        ("sort --desc --key wheels", "Bourne Abbey Cobb"),
        ("sort --key wheels --desc false", "Abbey Cobb Bourne"),
        ("sort --key miller", "Cobb Abbey Bourne"),
        ("sort --key miller --desc", "Abbey Bourne Cobb"),
        ("dedupe --key river", "Abbey Bourne"),
        ("dedupe --key absent", "Abbey Bourne Cobb"),
    ],
)
def test_choosing_and_ordering(text, names):
    assert items(f"{text} | map --unwrap name", MILLS) == names.split()


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("sort", [10, "b", 9, None, "B"], [9, 10, "B", "b", None]),
        ("dedupe", parse_json('[1, true, "1", 1.10, 1.1, 1]'), [1, True, "1", 1.1]),
        ("pick b,z a", [{"a": 1, "b": None, "c": 3}, 4], [{"b": None, "a": 1}, 4]),
        (
            "groupBy --key a",
            [{"a": 1}, {}, {"a": 1}],
            [{"key": 1, "items": [{"a": 1}] * 2, "count": 2}, {"items": [{}], "count": 1}],
        ),
        ("map --unwrap a", [{"a": 1}, 2], [1, None]),
        ("map --wrap w x={{a}}", [{"a": 1}], [{"w": {"a": 1}, "x": "1"}]),
        ("map x={{.}}", [2], [{"value": 2, "x": "2"}]),
        ("map a=x 'b={{a | upper}}'", [{"a": 1}], [{"a": "x", "b": "X"}]),
        ("template {{this}} {{ }}", [1], ["1 1"]),
        ("exec printf 'a\\r\\n\\n b\\n'", [1], ["a", " b"]),
        ("exec --json true", [], [None]),
        ("exec --json echo [1,2]", [], [1, 2]),
        ("exec echo [1,2] --json", [], [1, 2]),
        ("exec --json --shell 'echo 1 | cat'", [], [1]),
        ("exec --shell --json 'echo 1 | cat'", [], [1]),
        ("exec -- echo --stdin raw --json", [], ["--stdin raw --json"]),
        ("exec cat", [1], []),
        ("exec --stdin json cat", ["a", 1], ['["a",1]']),
        ("exec cat --stdin jsonl", ["a", 1], ['"a"', "1"]),
        ("exec --stdin=raw cat", ["a", None], ["a", "null"]),
    ],
)
def test_commands_give_new_items_and_leave_the_old(text, given, expected):
    before = copy.deepcopy(given)
    assert json.dumps(items(text, given)) == json.dumps(expected)
    assert given == before


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exec --json echo x", "as JSON"),
        ("exec false", r"\(1\)"),
        ("template '{{. | round x}}'", "filter `round`"),
        ("template --file absent", "cannot read"),
        (spliced("template --file texts/«»", "../x"), "out of `texts/`"),
    ],
)
def test_failures(text, said):
    with pytest.raises(StepFailed, match=said):
        output(text, [1])


@pytest.mark.parametrize(
    ("filters", "value", "expected"),
    [
        ("trim | upper", " ab ", "AB"),
        ("lower", None, ""),
        ("string", [1, {"a": 2}], '1,{"a":2}'),
        ("truncate 2", "abc", "ab..."),
        ("truncate", "a" * 80, "a" * 80),
        (r'replace "|" "\" "', "a|b|c", 'a" b" c'),
        ("split | last", "a,b", "b"),
        ('split "" | join', "ab", "a, b"),
        ("first | default none", [], "none"),
        ("default none", 0, "0"),
        ("length", {"a": 1}, "0"),
        ("json", {"a": 1}, '{\n  "a": 1\n}'),
        ("round", 6.5, "7"),
        ("round", -2.5, "-3"),
        ("round 2", 1.005, "1"),
        ("round 2", "3.456", "3.46"),
        ("round", "many", "many"),
        ("date", 86_400_001, "1970-01-02T00:00:00.001Z"),
        ("date", "2027-01", "2027-01-01T00:00:00.000Z"),
        ('date "DD.MM.YYYY HH:mm:ss MM"', "2027-01-01T00:30:05+01:00", "31.12.2026 23:30:05 MM"),
        ("date HH", "Tue, 05 Jan 2027 08:00:00 +0200", "06"),
        ("date", "soon", "soon"),
        ("date", 10**16, str(10**16)),
    ],
)
def test_filters(filters, value, expected):
    assert items(f"template '{{{{ v | {filters} }}}}'", {"v": value}) == [expected]


def test_a_template_file_counts_from_the_runners_folder(folder):
    (folder / "line.txt").write_text("{{name.0}}: {{grain}}\n")
    context = Context(MILLS[0])
    context.cwd = str(folder.parent)
    assert act("pipeline", context, text="template --file line.txt").text == 'A: ["rye","oats"]\n'


class Paused(BaseException):
    pass


class Pausing(Context):
    """Pauses at each question once, and keeps what `once` is given."""

    def __init__(self):
        super().__init__()
        self.journal, self.questions = {}, {}

    def once(self, name, work):
        if name not in self.journal:
            self.journal[name] = json.dumps(work())
        return json.loads(self.journal[name])

    def ask(self, name, question):
        if name not in self.questions:
            self.questions[name] = question
            raise Paused
        return Answer(question=question, response={"decision": "approve"})


def test_no_stage_runs_twice_around_gates(folder):
    context = Pausing()
    text = """exec 'echo 1 >> log; echo a; echo b' | approve --prompt Go? --preview-from-stdin --limit 1
        | json | exec 'echo 2 >> log; echo c' | ask --subject-from-stdin | map --unwrap decision"""
    for _ in range(2):
        with pytest.raises(Paused):
            act("pipeline", context, text=text)
    result = act("pipeline", context, text=text)
    approval, question = context.questions.values()
    assert (approval.kind, approval.prompt, approval.items, approval.preview) == ("approval", "Go?", ["a", "b"], "a")
    assert (question.kind, question.subject, question.schema["required"]) == ("input", {"text": "c"}, ["decision"])
    assert (json.loads(result.text), result.items) == (["a", "b"], ["approve"])
    assert (folder / "log").read_text() == "1\n2\n"


def test_every_command_has_help_an_example_and_a_place_in_the_manual():
    for entry in items("commands.list"):
        Pipeline.check({"text": entry["examples"][0]})
        assert entry["description"] in help_for(entry["name"])
        assert f"`{entry['name']}" in PAGE
        for flag in entry["argsSchema"]["properties"].keys() - {"_"}:
            assert f"--{flag}" in help_for(entry["name"])
            assert f"--{flag}" in PAGE
    assert [name for name in FILTERS if f"`{name}" not in PAGE] == []
    assert help_for("run") is None


def test_the_example_in_the_manual():
    command, shown = re.search(r'(?ms)^\$ headrace run "(.*?)"\n(.*?)^```', PAGE).groups()
    Path("mills.json").write_text(json.dumps(MILLS))
    assert [line.rstrip() for line in output(command).text.splitlines()] == shown.splitlines()


def test_costs_are_counted_without_importing_the_language():
    package = "headrace.workflow.actions.pipeline"
    code = f"import sys, {package}.costs; print(*[name for name in sys.modules if name.startswith('{package}.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [f"{package}.costs"]
