import os

import pytest
from contexts import Context, act

from headrace.document import BadField
from headrace.workflow.actions.stream import Stream
from headrace.workflow.results import StepFailed

pytestmark = pytest.mark.usefixtures("folder")


def mapping(text, **more):
    return {"pipeline": {"processors": [{"mapping": text}]}, **more}


def test_a_file_gives_its_counts(folder):
    (folder / "flows").mkdir()
    (folder / "flows/keep.yaml").write_text(
        "pipeline: {processors: [{mapping: 'root = if this.n < ${LEAST} { deleted() }'}]}\n"
        "output: {file: {path: out.jsonl}}"
    )
    (folder / "argparse.py").write_text("raise SystemExit('not the real one')")
    context = Context('{"n":1}\n{"n":5}\n')
    context.folder = str(folder / "flows")
    output = act("stream", context, file="keep.yaml", variables={"LEAST": 3}, workers=1)
    assert output.json == {"read": 2, "added": 0, "written": 1, "filtered": 1, "rejected": 0, "id": output.json["id"]}
    assert output.stdout.startswith('{"read":2,')
    assert output.stderr == ""
    assert (folder / "out.jsonl").read_text() == '{"n":5}\n'


def test_an_inline_config_finds_what_is_beside_the_workflow(folder):
    (flows := folder / "flows").mkdir()
    (flows / "add.blobl").write_text("root = this + 1")
    (flows / "rules.py").write_text("def double(n): return n * 2")
    processors = [
        {"mapping": 'from "add.blobl"'},
        {"python": {"function": "rules:double"}},
        {"mapping": 'root = "é😀\x85" + this.string()'},
    ]
    config = {"pipeline": {"processors": processors}}
    Stream.check({"config": config})
    context = Context("1\n2\n", env={"PYTHONDONTWRITEBYTECODE": "1"})
    context.folder = str(flows)
    output = act("stream", context, config=config)
    assert output.stdout == "é😀\x854\né😀\x856\n"
    assert output.json["written"] == 2
    assert sorted(os.listdir(flows)) == ["add.blobl", "rules.py"]


def test_rejects_fail_the_step():
    with pytest.raises(StepFailed, match=r"rejected 1 of 2 records; .*too big.*headrace runs rejects") as raised:
        act("stream", Context("1\n2\n"), config=mapping('root = if this > 1 { throw("too big") }'))
    assert raised.value.output.json["rejected"] == 1
    assert raised.value.output.stdout == "1\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"config": mapping("root = ${ABSENT}")}, "cannot start: the variable `ABSENT` is not set"),
        ({"file": "absent.yaml"}, "cannot start: cannot read"),
        ({}, "either `file` or `config`"),
        ({"file": "a.yaml", "workers": 0}, "at least 1"),
    ],
)
def test_a_refusal_fails_the_step(arguments, words):
    with pytest.raises(StepFailed, match=words):
        act("stream", **arguments)


def test_an_inline_config_is_checked_at_load():
    Stream.check({"config": mapping("root = this.n > ${LATER}")})
    with pytest.raises(BadField, match="no output `stdot`") as raised:
        Stream.check({"config": mapping("root = ${LATER}", output={"stdot": {}})})
    assert (raised.value.field, raised.value.hint) == ("config", "did you mean `stdout`?")
    with pytest.raises(BadField, match="must be a map"):
        Stream.check({"config": "a.yaml"})
    with pytest.raises(BadField, match="either"):
        Stream.check({"config": {}, "file": "a.yaml"})
