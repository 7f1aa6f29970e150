import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from headrace.connectors import processes
from headrace.connectors.process_family import marked
from headrace.workflow.cancellation import Cancellation, Cancelled

pytestmark = pytest.mark.usefixtures("folder")

# Not every system has the program.
SETSID = shlex.join([sys.executable, "-c", "import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"])


def new_marker():
    return f"step {os.urandom(8).hex()}"


def run(command, **options):
    usual = {"env": os.environ, "cwd": ".", "stdin": b"", "most_output": 1 << 30, "stop": Cancellation()}
    return processes.run(["/bin/sh", "-c", command], **usual | {"marker": new_marker()} | options)


def sleeper(name, setup=":"):
    """A command that writes its process id to a file, and then stays."""
    return shlex.join(["/bin/sh", "-c", f"{setup}; echo $$ > {name}; exec sleep 60"])


def written(name):
    for _ in range(2000):
        if Path(name).exists() and (text := Path(name).read_text()).endswith("\n"):
            return text
        time.sleep(0.01)
    raise AssertionError(f"{name} was never written")


def is_alive(name):
    try:
        return psutil.Process(int(written(name))).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def cancel_once_written(command, names, number=signal.SIGTERM, grace=0.1):
    stop = Cancellation()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, command, stop=stop)
        try:
            for name in names:
                written(name)
        finally:
            stop.cancel(number, grace)
        with pytest.raises(Cancelled):
            running.result()


def test_large_streams_do_not_block_each_other():
    data = bytes(range(256)) * 40_000
    unread = run("head -c 10000000 /dev/zero >&2; head -c 10000000 /dev/zero", stdin=data)
    assert len(unread.stdout) == len(unread.stderr) == 10_000_000
    assert run("cat", stdin=data).stdout == data


def test_a_program_may_close_its_output_and_go_on():
    assert run("exec > copy 2>&1; sleep 0.1; cat; exit 3", stdin=b"x" * 500_000).code == 3
    assert os.path.getsize("copy") == 500_000
    cancel_once_written(f"exec >&- 2>&-; {sleeper('quiet')}", ["quiet"])
    assert not is_alive("quiet")


def test_death_by_a_signal_has_a_shell_s_code():
    assert run("kill -9 $$").code == 137


def test_a_background_job_s_last_words_are_kept():
    assert run("(sleep 0.05; echo late) & echo early").stdout == b"early\nlate\n"


def test_a_daemon_lives_on_and_may_still_write(monkeypatch):
    monkeypatch.setattr(processes, "_LINGER", 0.01)
    daemon = "until [ -e go ]; do sleep 0.01; done; head -c 200000 /dev/zero && echo err >&2 && echo yes > survived"
    try:
        assert run(f"({daemon}) & echo started").stdout == b"started\n"
    finally:
        Path("go").touch()
    assert written("survived") == "yes\n"


def test_too_much_output_stops_the_program():
    assert len(run("head -c 100 /dev/zero", most_output=100).stdout) == 100
    with pytest.raises(processes.TooMuchOutput, match="stderr"):
        run("echo $$ > noisy; yes >&2", most_output=100)
    assert not is_alive("noisy")


def test_a_stop_leaves_nothing():
    deaf = "trap '' TERM"
    jobs = {
        "plain": sleeper("plain"),
        "deaf": sleeper("deaf", deaf),
        "orphan": f"({SETSID} {sleeper('orphan', deaf)} &)",
        "unmarked": f"{SETSID} env -i {sleeper('unmarked', deaf)}",
    }
    cancel_once_written(" & ".join([*jobs.values(), "wait"]), jobs)
    assert not any(map(is_alive, jobs))


def test_a_stop_gives_one_signal_and_time_to_clean_up():
    trap = "trap 'echo got >> signals' HUP"
    clean_up = "sleep 0.1; head -c 1000000 /dev/zero; echo done >> signals"
    command = f"{trap}; echo > ready; until [ -e signals ]; do sleep 0.01; done; {clean_up}"
    cancel_once_written(command, ["ready"], signal.SIGHUP, grace=30)
    assert written("signals") == "got\ndone\n"


def test_a_nested_run_s_step_is_left_to_its_runner_until_the_grace_is_over():
    inner = shlex.quote("trap 'touch signalled' TERM; echo $$ > inner; while :; do sleep 0.01; done")
    cancel_once_written(f'HEADRACE_STEP="$HEADRACE_STEP inner" {SETSID} sh -c {inner} & wait', ["inner"])
    assert not is_alive("inner")
    assert not Path("signalled").exists()


def test_nothing_starts_after_a_stop():
    stop = Cancellation()
    stop.cancel(signal.SIGTERM, 0)
    with pytest.raises(Cancelled):
        run("touch started", stop=stop)
    assert not Path("started").exists()


def test_markers_nest():
    assert run("echo $HEADRACE_STEP", env={"HEADRACE_STEP": "outer"}, marker="a b").stdout == b"outer a%20b\n"


def test_leftovers_are_stopped_with_their_groups_and_no_others(monkeypatch):
    monkeypatch.setattr(processes, "_LEFTOVER_GRACE", 0.1)
    marker = new_marker()

    def start(command, env, **options):
        return subprocess.Popen(["/bin/sh", "-c", command], env=env, **options)

    nested = marked(marked(os.environ, marker), "inner")
    with (
        start(f"env -i {sleeper('bare', "trap '' TERM")} & exec {sleeper('left')}", nested, start_new_session=True),
        start(f"exec {sleeper('in_our_group')}", nested),
        start(f"exec {sleeper('other')}", marked(os.environ, marker + "0"), start_new_session=True) as other,
    ):
        try:
            assert all(map(is_alive, ["bare", "left", "in_our_group", "other"]))
            processes.stop_leftovers([marker])
            assert not any(map(is_alive, ["bare", "left", "in_our_group"]))
            assert is_alive("other")
        finally:
            other.kill()


def test_no_descriptor_is_left_open():
    before = psutil.Process().num_fds()
    run("true", stdin=b"x" * 500_000)
    with pytest.raises(processes.CannotStart):
        run("true", cwd="absent")
    assert psutil.Process().num_fds() == before
