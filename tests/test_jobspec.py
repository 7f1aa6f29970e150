"""Loading job specs and configs: what is accepted, and the words for what is not."""

import textwrap

import pytest
from pipelines import Ran, command, config_file, refusal, run, write

import headrace

pytestmark = pytest.mark.usefixtures("folder")

CONFIG = """input: {file: {paths: [in]}}
pipeline: {processors: [{mapping: root.n = this.n + 1}]}
output: {file: {path: out}}"""
JOB = f"""name: add
type: pipeline
restart_policy: never
selector: {{match_labels: {{site: a}}}}
config:
{textwrap.indent(CONFIG, "  ")}"""


@pytest.mark.parametrize("text", [CONFIG, "name: add\n" + CONFIG, JOB, "spec:\n" + textwrap.indent(JOB, "  ")])
def test_every_wrapping_runs(text):
    write("in", '{"n":1}')
    assert Ran(headrace.run(config_file(text))).records == [{"n": 2}]


def test_a_stray_key_warns_but_a_stray_pipeline_is_refused(capsys):
    write("in", '{"n":1}')
    assert headrace.run(config_file(JOB + "\nlogger: {level: WARN}")).ok
    assert "`logger` has no effect beside `config`" in capsys.readouterr().err
    assert refusal(JOB + "\npipeline: {processors: []}")[0].help == "move it under `config`"


def test_every_mistake_is_reported_in_one_pass():
    found = refusal("""\
input:
  file:
    pahts: [a]
pipeline:
  threads: many
  processors:
    - maping: root = this
    - mapping: |
        root = this
        root.a = this.a.uppercas()
    - jmespath: {query: a}
output:
  stdout: {codec: line}
""")
    assert "\n\n".join(d.render() for d in found[:4]) == textwrap.dedent("""\
        error[unknown-field]: `file` has no field `pahts`
         --> pipeline.yaml:3:5
        3 |     pahts: [a]
          |     ^
          = help: did you mean `paths`?

        error[wrong-type]: `threads` must be a whole number
         --> pipeline.yaml:5:12
        5 |   threads: many
          |            ^

        error[unknown-processor]: there is no processor `maping`
         --> pipeline.yaml:7:7
        7 |     - maping: root = this
          |       ^
          = help: did you mean `mapping`?

        error[unknown-method]: there is no method `uppercas`
          --> pipeline.yaml:10:25
        10 |         root.a = this.a.uppercas()
           |                         ^
           = help: did you mean `uppercase`?""")
    assert [d.code for d in found[4:]] == ["unsupported", "bad-value"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "the file is empty"),
        ("- a", "the file is a list"),
        ("a: 1", "not a pipeline"),
        ("input:", "needs the field `input`"),
        ("input: {file: {}}", "`file` needs the field `paths`"),
        ("input: {file: {paths: a}}", "`paths` must be a list"),
        ("input: {stdin: {}, file: {}}", "`file` cannot stand beside `stdin`"),
        ("input: {stdin: {codec: lines, scanner: {lines: {}}}}", "say the same thing"),
        ("input: {stdin: {codec: lines/gzip}}", "cannot be combined"),
        ("input: {generate: {mapping: '1', interval: soon}}", "not a duration"),
        ("input: {generate: {mapping: '1', interval: '61 * * * *'}}", "not an interval"),
        ("input: {csv: {paths: [a], delimiter: ab}}", "one character"),
        ("input: {csv: {paths: [a], encoding: hex}}", "no such encoding"),
        ("pipeline: {processors: [mapping]}", "must be a map that names a processor"),
        ("pipeline: {processors: [{mapping: }]}", "the mapping is empty"),
        ("pipeline: {processors: [{try: {mapping: '1'}}]}", "`try` must be a list"),
        ("pipeline: {processors: [{label: a b, noop: {}}]}", "label is not allowed"),
        ("pipeline: {processors: [{label: a, noop: {}}, {label: a, noop: {}}]}", "also used on line 1"),
        ("pipeline: {processors: [{log: {message: '${! this.a'}}]}", "to close `${!`"),
        ("pipeline: {processors: [{python: {function: clean}}]}", "must be `module:name`"),
        ("output: {switch: [{output: {drop: {}}}]}", "`switch` must be a map"),
        ("output: {file: {path: out/}}", "must name a file"),
        ("output: {drop: {}}\ncache_resources: [{label: a, memory: {}}]", "does not support `cache_resources`"),
    ],
)
def test_a_mistake_has_a_place_and_a_cause(text, words):
    found = refusal(text)[0]
    assert words in found.message
    assert found.place.line >= 1


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("${SET}", "v"),
        ("${UNSET:a:b}", "a:b"),
        ("${EMPTY:d}", "d"),
        ("[${EMPTY}${UNSET:}]", "[]"),
        ("${UNSET:-8080}", "8080"),
        ("${{SET}}", "${SET}"),
        ("${CODED|base64decode}", "hi"),
        ("${NESTED}", "${SET}"),
        ("${1} $1", "${1} $1"),
        ("${HOSTILE}", '> a: "b #c\nd: ['),
    ],
)
def test_variables(text, value):
    variables = {"SET": "v", "EMPTY": "", "CODED": "aGk=", "NESTED": "${SET}", "HOSTILE": '> a: "b #c\nd: ['}
    assert run([{}], [{"mapping": f'root.v = """{text}"""'}], variables=variables).records == [{"v": value}]


def test_a_variable_is_filled_in_before_a_field_takes_its_type():
    source = {"generate": {"mapping": "root = env('N')".replace("'", '"'), "count": "${N}", "interval": ""}}
    assert run(input=source, variables={"N": 2}).lines == [b"2", b"2"]


def test_spellings_that_come_from_benthos_filling_in_the_text():
    write("in", "1")
    text = """
input: {type: file, file: {paths: ${PATHS}}}
pipeline: {threads: ${THREADS:}}
output:
  file:
    path: ${OUT:"out"}
"""
    assert Ran(headrace.run(config_file(text), {"PATHS": "[in]"})).records == [1]


def test_an_unset_variable_is_named_but_one_in_a_comment_is_not():
    (found,) = refusal("# ${COMMENT}\noutput: {file: {path: 'a/${WHERE}'}}")
    assert (found.message, found.place.column) == ("the variable `WHERE` is not set", 26)


def test_a_mistake_after_a_variable_is_placed_and_the_value_is_not_shown():
    (found,) = refusal('pipeline:\n  processors:\n  - mapping: root = "${KEY}".nope()', {"KEY": "s3cret-s3cret"})
    assert found.place.source_line[found.place.column - 1 :] == "nope()"
    assert "s3cret" not in found.render()


def test_the_command_line_sets_variables_and_fields():
    write(".env", "A=file\nB='from file'\n")
    file = config_file({"name": "j", "config": {"pipeline": {"processors": [{"mapping": 'root = "${A} ${B}"'}]}}})
    appended = "pipeline.processors.-.mapping=root = content().uppercase()"
    done = command("run", file, "-e", ".env", "--var", "A=flag", "--set", appended, stdin=b"x\n")
    assert done.stdout == b"FLAG FROM FILE\n"
