import sys
from pathlib import Path

import pytest
import yaml

sys.path.insert(0, str(Path(__file__).parent.parent / "bench"))

from harness import PIPELINES, BenchFailed, benthos, data
from harness.comparison import require_same_records
from harness.engines import measure, run_headrace
from harness.tuning import tune

ARCHIVE = {"archive": {"format": "lines"}}


@pytest.fixture
def compare(tmp_path):
    def compare(theirs, ours):
        for folder, files in ("theirs", theirs), ("ours", ours):
            for name, lines in files.items():
                path = tmp_path / folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return require_same_records(tmp_path / "theirs", tmp_path / "ours")

    return compare


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    data.write(folder, 300)
    return folder


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (["a", "b", "a"], ["b", "a", "a"]),
        (['{"a":1,"b":{"c":2,"d":3}}', "text"], ["text", '{"b": {"d": 3, "c": 2}, "a": 1}']),
        (["[1.50,100,2.0]"], ["[1.5,1e2,2]"]),
        (['"\\u003cé"'], ['"<\\u00e9"']),
    ],
)
def test_order_and_json_spelling_do_not_matter(compare, theirs, ours):
    assert compare({"out": theirs}, {"out": ours}) == len(ours)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (["a", "b"], ["a"]),
        (["a", "a", "c"], ["b", "b", "c"]),
        (["a", "a", "b"], ["a", "b", "b"]),
        (["a b"], ["a  b"]),
        (["a"], ['"a"']),
        (["1"], ['"1"']),
        (["1"], ["true"]),
        (["[1,2]"], ["[2,1]"]),
        (["{}"], ["[]"]),
        (['{"a":null}'], ["{}"]),
        (["9007199254740993"], ["9007199254740992"]),
        (["0.1"], ["0.1000000000000000000000000000000001"]),
    ],
)
def test_other_records_are_told_apart(compare, theirs, ours):
    with pytest.raises(BenchFailed, match="out differs"):
        compare({"out": theirs}, {"out": ours})


@pytest.mark.parametrize(
    ("theirs", "ours", "reason"),
    [
        ({}, {}, "neither engine"),
        ({"a": ["1"], "b": []}, {"a": ["1"], "b": []}, "b is empty"),
        ({"a": ["1"]}, {"a": ["1"], "b": ["2"]}, "the files differ"),
        ({"x/a": ["1"], "x/b": ["2"]}, {"x/a": ["2"], "x/b": ["1"]}, "a differs"),
    ],
)
def test_every_file_must_match_and_hold_records(compare, theirs, ours, reason):
    with pytest.raises(BenchFailed, match=reason):
        compare(theirs, ours)


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline_runs_under_headrace(name, inputs, tmp_path):
    run_headrace(PIPELINES[name], inputs, tmp_path / "out", home=tmp_path / "home")
    sizes = [path.stat().st_size for path in (tmp_path / "out").rglob("*.jsonl")]
    assert sizes
    assert all(sizes)


def test_data_is_the_same_every_time(inputs, tmp_path):
    data.write(tmp_path, 300)
    for file in inputs.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_tuning_joins_batches_for_each_file_of_a_switch():
    cases = yaml.safe_load(tune(PIPELINES["route"].read_text()))["output"]["switch"]["cases"]
    assert [case["output"].get("processors") for case in cases] == [[ARCHIVE], [ARCHIVE], None, [ARCHIVE]]


def test_tuning_keeps_partitions_apart():
    config = yaml.safe_load(tune(PIPELINES["partition"].read_text()))
    grouping = {"group_by_value": {"value": config["output"]["file"]["path"]}}
    assert config["pipeline"]["processors"][-2:] == [grouping, ARCHIVE]


def test_peak_memory_counts_a_worker_but_not_the_harness():
    ballast = b"x" * 100_000_000
    assert measure([sys.executable, "-c", "pass"], {}).peak_bytes < len(ballast)
    with_worker = f"import os; os.wait() if os.fork() else b'x' * {len(ballast)}"
    assert measure([sys.executable, "-c", with_worker], {}).peak_bytes > len(ballast)


def test_a_failed_run_gives_no_figure():
    with pytest.raises(BenchFailed, match="exited with 1:\nbroken"):
        measure([sys.executable, "-c", "raise SystemExit('broken')"], {})


def test_missing_go_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(benthos, "BUILD", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchFailed, match="`go` is not on PATH"):
        benthos.build()
