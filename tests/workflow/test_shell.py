import pytest
from contexts import Context, act

from headrace.workflow.actions.shell import run_program
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING

pytestmark = pytest.mark.usefixtures("folder")


def failure(command, context=None):
    with pytest.raises(StepFailed) as raised:
        act("shell", context, command=command)
    return raised.value


@pytest.mark.parametrize(
    ("given", "stdin"),
    [("a\n", "a\n"), ({"a": [1, "é"]}, '{"a":[1,"é"]}'), (None, ""), (MISSING, ""), (b"\xff\0", "\udcff\0")],
)
def test_the_input_is_stdin(given, stdin):
    assert act("shell", Context(given), command="cat").stdout == stdin


def test_bytes_that_are_not_utf8_pass_from_step_to_step():
    first = act("shell", command=r"printf '\377\r\n'")
    assert act("shell", Context(first.stdout), command="od -An -tx1").stdout.split() == ["ff", "0d", "0a"]


def test_a_failure_keeps_both_streams_and_the_code():
    failed = failure("echo out; echo ' err ' >&2; exit 3")
    assert str(failed) == "workflow command failed (3): err"
    assert (failed.output.stdout, failed.output.stderr, failed.output.exit_code) == ("out\n", " err \n", 3)
    assert str(failure("echo out; exit 1")) == "workflow command failed (1): out"
    assert str(failure("exit 2")) == "workflow command failed (2): exit 2"


def test_a_long_reason_is_cut_between_lines():
    reason = str(failure("yes whole-line | head -n 5000; echo the end; exit 1"))
    assert reason.startswith("workflow command failed (1): ... whole-line\n")
    assert reason.endswith("the end")
    assert len(reason) < 5000


@pytest.mark.parametrize(
    ("command", "env", "words"),
    [
        ("echo 123456", {"LOBSTER_MAX_OUTPUT_BYTES": "5"}, "more than 5 bytes to stdout"),
        ("true", {"LOBSTER_MAX_OUTPUT_BYTES": "lots"}, "must be a whole number"),
        ("true", {"LOBSTER_SHELL": "/absent/sh"}, "cannot run `/absent/sh`"),
        ("true", {"BIG": "x" * 3_000_000}, "the largest is the environment variable `BIG`"),
        ("true", {"V": "a\0b"}, "the environment variable `V` holds a NUL"),
        ("true", {"A=B": ""}, "`A=B` cannot be the name"),
        ("true", {"V": "\ud800"}, "not valid Unicode"),
        ("echo \0", {}, "the command holds a NUL"),
    ],
)
def test_what_cannot_run_says_why(command, env, words):
    assert words in str(failure(command, Context(env=env)))


def test_the_step_has_its_own_folder_and_environment(folder):
    context = Context(env={"WHO": "me"})
    context.cwd = str(folder / "inner")
    assert "as the working folder" in str(failure("true", context))
    (folder / "inner").mkdir()
    assert act("shell", context, command='echo "$WHO ${PWD##*/}"').stdout == "me inner\n"


def test_a_program_is_run_with_no_shell():
    assert run_program(["echo", "$HOME; *"], Context(), b"").stdout == "$HOME; *\n"
