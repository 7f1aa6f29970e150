import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
from contexts import Context, act

from headrace.document import BadField
from headrace.workflow.actions.python import Python
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING

HEAD = "import asyncio, collections, dataclasses, datetime, enum, pathlib, subprocess, sys\n"


@pytest.fixture(autouse=True)
def _own_path(folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def call(code, given=MISSING, **args):
    Path("tasks.py").write_text(HEAD + code)
    return act("python", Context(given), function="tasks:work", args=args)


def test_values_are_passed_and_returned_without_a_copy():
    rows, extra = [{"a": 1}], {"b": [2]}
    result = call("def work(rows, extra): return rows[0], [extra]", rows, extra=extra).json
    assert result == [{"a": 1}, [{"b": [2]}]]
    assert result[0] is rows[0]
    assert result[1][0] is extra


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("def work(): pass", None),
        ("def work(): return {3, 1, 2}, range(2), datetime.date(2027, 1, 2)", [[1, 2, 3], [0, 1], date(2027, 1, 2)]),
        ("def work(): yield (1, b'a')", [[1, b"a"]]),
        ("def work(): return collections.Counter([1, 1, None])", {"1": 2, "null": 1}),
        ("def work(): return enum.StrEnum('E', 'a').a, pathlib.Path('b'), {'c': 1}.keys()", ["a", "b", ["c"]]),
        ("def work(): return dataclasses.make_dataclass('P', ['x'])((1,))", {"x": [1]}),
        ("async def work(): await asyncio.sleep(0); return 1", 1),
        ("async def work(): yield 1", [1]),
    ],
)
def test_results_become_plain_values(code, value):
    assert repr(call(code).json) == repr(value)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def work(): return [object()]", "`tasks:work` returned an object of type object"),
        ("def work(): return float('nan')", "the number nan"),
        ("def work(): a = []; a.append(a); return a", "holds itself"),
        ("def work(): return {1: 1, '1': 2}", "two keys"),
        ("def work(): return {(1, 2): 1}", "a tuple as a key"),
        ("def work():\n  raise ValueError('no good')", "`tasks:work` raised ValueError at tasks.py:3: no good"),
        ("def work():\n  yield 1 / 0", "ZeroDivisionError at tasks.py:3"),
        ("async def work():\n  {}['a']", "KeyError at tasks.py:3: 'a'"),
        ("def work(): sys.exit(3)", "SystemExit at tasks.py:2: 3"),
        ("def work(a): pass", "missing 1 required positional argument"),
        ("def work(:", "cannot load `tasks:work`: SyntaxError"),
        ("work = 1", "`work` is not a function"),
    ],
)
def test_failures_say_what_and_where(code, words):
    with pytest.raises(StepFailed) as raised:
        call(code)
    assert words in str(raised.value)


def test_what_it_prints_is_its_stderr(capfd):
    code = "def work(): print('a'); print('b', file=sys.stderr); subprocess.run(['echo', 'c'], stdout=sys.stdout)"
    assert call("print('loading')\n" + code).stderr == "loading\na\nb\nc\n"
    print("ours")
    assert capfd.readouterr() == ("ours\n", "")


def test_a_failure_keeps_what_was_printed():
    with pytest.raises(StepFailed) as raised:
        call("def work(): print('so far'); raise OSError")
    assert raised.value.output.stderr == "so far\n"


def test_steps_side_by_side_print_apart():
    Path("tasks.py").write_text("def work(name, meeting): meeting.wait(); print(name); meeting.wait()")
    args = {"meeting": threading.Barrier(2, timeout=20)}
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(lambda name: act("python", Context(name), function="tasks:work", args=args), "ab")
    assert [output.stderr for output in outputs] == ["a\n", "b\n"]


def test_a_stop_cancels_an_async_function():
    code = "async def work(stop, ended):\n  try: stop(); await asyncio.sleep(60)\n  finally: ended.set()"
    Path("tasks.py").write_text(HEAD + code)
    context, ended = Context(), threading.Event()
    args = {"stop": lambda: context.cancellation.cancel(signal.SIGTERM, 0), "ended": ended}
    with pytest.raises(Cancelled):
        act("python", context, function="tasks:work", args=args)
    assert ended.wait(20)


def test_each_folder_has_its_own_module(folder):
    for name in "ab":
        (folder / name).mkdir()
        (folder / name / "tasks.py").write_text(f"def work(): return {name!r}")
    for name in "aba":
        context = Context()
        context.folder = str(folder / name)
        assert act("python", context, function="tasks:work").json == name


def test_a_module_cannot_replace_one_that_is_in_use():
    assert act("python", Context("[1]"), function="json:loads").json == [1]
    Path("signal.py").write_text("def work(): pass")
    with pytest.raises(StepFailed, match="another module named `signal`"):
        act("python", function="signal:work")


def test_the_name_is_checked_at_load():
    Python.check({"function": "absent.module:work"})
    with pytest.raises(BadField, match="module:name"):
        Python.check({"function": "tasks.work"})
