import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from contexts import Context, act

from headrace.document import BadField
from headrace.workflow.actions.transform import Transform
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, parse_json


@pytest.mark.parametrize(
    ("expression", "given", "text"),
    [
        (".a", {"a": [1, 2]}, "[1,2]"),
        (".[]", ["a\tb", "é\n"], '["a\\tb","é\\n"]'),
        (".[]", ["one"], '"one"'),
        ("empty", 1, "[]"),
        (".", MISSING, "null"),
        ("def twice: . * 2; twice # a comment", 4, "8"),
        (".", parse_json('{"z":12345678901234567891,"a":1.10}'), '{"z":12345678901234567891,"a":1.10}'),
    ],
)
def test_results(expression, given, text):
    output = act("transform", Context(given), expression=expression)
    assert (output.stdout, output.json) == (text + "\n", parse_json(text))


def test_arguments_are_values_and_not_code():
    assert act("transform", expression="$a", args={"a": '" | error \\(1)'}).json == '" | error \\(1)'


def test_the_environment_is_the_steps():
    for river in ("Wey", "Mole"):
        assert act("transform", Context(env={"RIVER": river}), expression="$ENV.RIVER, env.RIVER").json == [river] * 2


@pytest.mark.parametrize(
    ("expression", "words"),
    [(".a", "Cannot index number"), ('"dry" | halt_error', "dry"), ("$b", "not defined"), ("1) , (2", "syntax error")],
)
def test_failures(expression, words):
    with pytest.raises(StepFailed, match=words):
        act("transform", Context(1), expression=expression)


@pytest.mark.parametrize(
    "literals",
    [{"expression": ".a |"}, {"expression": "lenght"}, {"expression": "$b", "args": {}}, {"expression": "$steps.a"}],
)
def test_bad_jq_is_refused_at_load(literals):
    with pytest.raises(BadField, match=r"not valid jq: .*line 1, column \d+$"):
        Transform.check(literals)


def test_variables_pass_the_check_while_the_arguments_are_unknown():
    Transform.check({"expression": "$limit + 1"})


def test_an_endless_program_can_be_cancelled():
    context = Context()
    threading.Timer(0.2, context.cancellation.cancel, (15, 0)).start()
    with pytest.raises(Cancelled):
        act("transform", context, expression="until(false; .)")
    assert act("transform", expression="1").json == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_an_endless_program_dies_with_its_parent():
    def is_busy(pid):
        try:
            state, *figures = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return False
        return state != "Z" and int(figures[10]) > 30

    script = "from contexts import act; act('transform', expression='until(false; .)')"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=env) as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        while not ((worker := children.read_text().strip()) and is_busy(worker)):
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
    for _ in range(500):
        if not is_busy(worker):
            return
        time.sleep(0.02)
    os.kill(int(worker), 9)
    pytest.fail("jq outlived its parent")
