"""Workers, order, stopping and memory, seen from outside the process."""

import gzip
import json
import os
import pty
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pipelines import HEADRACE, SOAK, as_lines, command, config_file, records_in, start, to_file, write
from workflows import is_alive, until

pytestmark = pytest.mark.usefixtures("folder")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

COUNT = 40_000
RECORDS = as_lines({"n": n if n % 1000 else "bad", "pad": "x" * 100} for n in range(COUNT))
DOUBLE = {"mapping": "root = this.n * 2"}
DOUBLED = [n * 2 for n in range(COUNT) if n % 1000]
FROM_FILE = {"file": {"paths": ["in"]}}


def pipeline(*processors, **sections):
    return config_file(
        {"input": FROM_FILE, "pipeline": {"processors": processors}, "output": to_file("out"), **sections}
    )


def rejected_lines():
    return [reject["line"] for reject in json.loads(command("runs", "rejects", "--json").stdout)["rejects"]]


def children(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


@pytest.mark.parametrize("source", ["file", "gzip", "stdin"])
def test_workers_keep_the_order_and_the_line_numbers(source):
    write("in", gzip.compress(RECORDS) if source == "gzip" else RECORDS)
    file = pipeline(DOUBLE, input={"stdin": {}} if source == "stdin" else FROM_FILE)
    done = command("run", file, "--workers", "3", "--json", stdin=RECORDS)
    report = json.loads(done.stderr.splitlines()[-1])
    assert (report["read"], report["written"], report["rejected"]) == (COUNT, len(DOUBLED), 40)
    assert records_in("out") == DOUBLED
    assert rejected_lines() == list(range(1, COUNT, 1000))


def test_workers_on_csv_with_line_breaks_in_fields():
    write("in", "n,note\n" + "".join(f'{n},"a\n""{"b" * 60}"{",extra" * (n % 1000 == 0)}\n' for n in range(COUNT)))
    command("run", pipeline({"mapping": "this.n.number() * 2"}, input={"csv": {"paths": ["in"]}}), "--workers", "3")
    assert records_in("out") == DOUBLED
    assert rejected_lines() == list(range(2, COUNT * 2, 2000))


@pytest.mark.parametrize(("stateless", "in_several"), [(True, True), (False, False)])
def test_a_python_function_runs_in_workers_only_if_it_is_stateless(stateless, in_several):
    write("in", RECORDS)
    write("where.py", "import os\ndef process(record): return os.getpid()")
    command("run", pipeline({"python": {"function": "where:process", "stateless": stateless}}), "--workers", "3")
    assert (len(set(records_in("out"))) > 1) is in_several


def test_state_comes_out_as_in_one_process():
    write("in", RECORDS)
    command("run", pipeline({"mapping": 'root = [counter(), count("c")]'}), "--workers", "3")
    assert records_in("out") == [[n, n] for n in range(1, COUNT + 1)]


def test_workers_do_not_repeat_each_others_random_values():
    write("in", RECORDS)
    command("run", pipeline({"mapping": "root = [uuid_v4(), random_int(), nanoid()]"}), "--workers", "3")
    assert [len(set(column)) for column in zip(*records_in("out"), strict=True)] == [COUNT] * 3


def test_a_program_with_threads_gets_workers_that_load_the_file_again():
    write("in", RECORDS)
    pipeline({"mapping": "root = this.n * ${FACTOR}"})
    script = """
import threading, headrace
threading.Thread(target=threading.Event().wait, daemon=True).start()
print(headrace.run("pipeline.yaml", {"FACTOR": 2}, workers=2).counts.written)
"""
    assert subprocess.check_output([sys.executable, "-W", "error", "-c", script]) == b"%d\n" % len(DOUBLED)
    assert records_in("out") == DOUBLED


def test_a_file_that_is_rotated_while_it_is_read_is_read_whole():
    write("in", RECORDS * 4)
    with start("run", pipeline(output={"stdout": {}}), "--workers", "2") as process:
        first = process.stdout.read(1)
        os.rename("in", "in.1")
        write("in", "new\n" * 5_000_000)
        assert first + process.stdout.read() == RECORDS * 4


def test_a_worker_that_dies_fails_the_run():
    write("in", RECORDS)
    write("fatal.py", "import os\ndef die(record): os._exit(9) if record['n'] == 30001 else None")
    done = command("run", pipeline({"python": {"function": "fatal:die", "stateless": True}}), "--workers", "2")
    assert (done.returncode, "a worker process ended" in done.stderr) == (1, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_slow_source_is_passed_on_at_once_and_a_signal_ends_the_wait(number):
    with start("run", config_file({"pipeline": {"processors": [DOUBLE]}})) as process:
        for piece in (b'{"n":', b"21}\n"):
            process.stdin.write(piece)
            process.stdin.flush()
        assert process.stdout.readline() == b"42\n"
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert b"1 read: 1 written" in process.stderr.read()


def test_a_signal_lets_work_in_flight_be_written():
    write("in", RECORDS * 10)
    with start("run", pipeline(output={"stdout": {}}), "--json", "--workers", "2") as process:
        first = process.stdout.read(1)
        process.terminate()
        written, report = first + process.stdout.read(), json.loads(process.stderr.read())
    assert (RECORDS * 10).startswith(written)
    assert (report["state"], report["read"], report["written"]) == ("interrupted", *[written.count(b"\n")] * 2)


def test_a_stalled_output_cannot_outlast_the_shutdown_timeout():
    write("in", RECORDS)
    with start("run", pipeline(output={"stdout": {}}, shutdown_timeout="50ms")) as process:
        process.stdout.read(1)
        process.terminate()
        assert process.wait(60) == 143
        assert b"not yet written" in process.stderr.read()


def test_a_reader_that_leaves_ends_the_run_quietly():
    write("in", RECORDS)
    with start("run", pipeline(output={"stdout": {}})) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 141)


@on_linux
@pytest.mark.parametrize("seed", range(40 if SOAK else 3))
def test_kill_9_loses_no_record_and_leaves_no_worker(seed):
    """Files are deleted as they are acknowledged, so each record must be in its file, the output or the rejects."""
    lines = RECORDS.splitlines(keepends=True)
    for part in range(8):
        write(f"spool/{part}", b"".join(lines[part * 5000 : (part + 1) * 5000]))
    file = pipeline(DOUBLE, input={"file": {"paths": ["spool/*"], "delete_on_finish": True}})
    with start("run", file, "--workers", "2") as process:
        until(Path("out").exists)
        time.sleep(random.Random(seed).uniform(0, 0.05))
        workers = children(process)
        process.kill()
    until(lambda: not any(map(is_alive, workers)))
    stored = command("runs", "rejects", "--raw").stdout.count(b"\n")
    assert stored >= 5 * (8 - len(os.listdir("spool")))
    if os.listdir("spool"):
        assert json.loads(command("runs", "show", "--json").stdout)["state"] == "interrupted"
        command("run", file)
    assert set(records_in("out")) >= set(DOUBLED)


@on_linux
def test_a_stalled_output_holds_the_input_back():
    with start(
        "run", config_file({"pipeline": {"processors": [{"mapping": "root = this"}]}}), "--workers", "2"
    ) as process:
        os.set_blocking(process.stdin.fileno(), False)
        taken, idle = 0, 0
        while idle < 100 and taken < 200e6:
            try:
                taken += os.write(process.stdin.fileno(), RECORDS[taken % len(RECORDS) :])
                idle = 0 if taken > 1.1e6 else -1000
            except BlockingIOError:
                idle += 1
                time.sleep(0.01)
        process.kill()
    assert taken < 20e6


@on_linux
def test_memory_does_not_grow_with_the_input():
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(-1).ru_maxrss)"
    write("in", gzip.compress(RECORDS, 1) * (400 if SOAK else 40))
    file = pipeline({"mapping": "root = this"}, output=to_file(os.devnull))
    kibibytes = subprocess.check_output([sys.executable, "-c", measure, *HEADRACE, "run", file, "--workers", "2"])
    assert int(kibibytes) < 100 * 1024


def test_a_terminal_gets_a_progress_bar():
    write("in", RECORDS)
    write("slow.py", "import time\ndef wait(record): time.sleep(0.4 if record['n'] == 1 else 0); return record")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with start("run", pipeline({"python": {"function": "slow:wait"}}), stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        while b"completed" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert b"%" in shown
    assert b"40,000 read: 40,000 written" in shown
