import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "bench"))

from harness import BenchFailed, flows, lobster
from harness.engines import HEADRACE, Usage
from harness.flow_report import Report
from harness.flow_runner import FlowRunner
from harness.flow_trials import Duel, Footprint, Holding, Scaling
from harness.race import Series


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    return FlowRunner(tmp_path_factory.mktemp("flows"))


def series(seconds=1.0, peak=0):
    return Series([Usage(seconds, seconds, peak)])


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("shape", flows.SHAPES)
def test_workflow_prints_what_it_should(runner, shape, count):
    runner.run(flows.SHAPES[shape](count))


def test_tool_mode_gives_the_envelope_that_lobster_is_held_to(runner):
    runner.run_as_tool(HEADRACE, flows.shell_steps(3))


def test_a_relayed_file_is_stored_once(runner, tmp_path):
    flows.write_text_file(tmp_path / "large.txt", 1)
    runner.forget_runs()
    runner.run(flows.relay(tmp_path / "large.txt", 3))
    assert 10**6 < runner.store_bytes() < 2 * 10**6


def test_a_wrong_output_gives_no_figure(runner):
    with pytest.raises(BenchFailed, match=r"and not \[2\]"):
        runner.run(replace(flows.shell_steps(1), prints=[2]))


def test_report_judges_each_goal(monkeypatch):
    monkeypatch.setattr(lobster, "node_version", lambda: "26.0.0")
    report = Report(
        runs=1,
        duels=[Duel(1, series(1.0), series(1.4)), Duel(200, series(1.0), series(0.5))],
        scalings=[Scaling("steps", 1001, {1: series(1.0), 200: series(1.199), 1001: series(3.0)})],
        holding=Holding(100, Footprint(series(peak=150), 100), Footprint(series(peak=151), 200)),
    )
    figures = json.loads(report.as_json())
    assert [duel["goal_met"] for duel in figures["beside_lobster"]] == [True, False]
    assert figures["scaling"]["steps"]["seconds_each"] == pytest.approx({"200": 0.001, "1001": 0.002})
    assert not figures["memory"]["goal_met"]
    assert report.as_text().count("MISSED") == 3


def test_missing_node_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchFailed, match="`node` is not on PATH"):
        lobster.install()
