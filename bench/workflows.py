"""Times workflows beside Lobster, and measures what a long workflow and a large value cost Headrace."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from harness import BUILD, BenchFailed, lobster
from harness.flow_report import Report
from harness.flow_runner import FlowRunner
from harness.flow_trials import FEW, TIME_GOALS, Trials
from harness.flows import SHAPES
from harness.options import positive

_PARTS = ["lobster", "scaling", "memory"]


def main() -> int:
    options = _parse_arguments()
    parts = options.parts or _PARTS
    try:
        peer = lobster.install() if "lobster" in parts else None
    except BenchFailed as failure:
        print(failure, file=sys.stderr)
        return 1

    # Not in the system's temporary folder, which may be held in memory and would flatter the journal.
    BUILD.mkdir(exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix="workflows-", dir=BUILD))
    trials, report = Trials(FlowRunner(scratch), options.runs), Report(options.runs)
    try:
        if peer:
            _announce("shell steps beside Lobster")
            report.duels = [trials.duel(peer, steps) for steps in TIME_GOALS]
        if "scaling" in parts:
            for shape in SHAPES:
                _announce(shape)
                report.scalings.append(trials.scaling(shape, options.steps))
        if "memory" in parts:
            _announce("a large value")
            report.holding = trials.holding(options.megabytes)
    except BenchFailed as failure:
        print(f"{failure}\nIts files are kept in {scratch}", file=sys.stderr)
        return 1
    shutil.rmtree(scratch)
    print(report.as_json() if options.json else report.as_text())
    return 0


def _announce(subject: str) -> None:
    print(f"Measuring {subject}.", file=sys.stderr)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", choices=_PARTS, help="default: all of %(choices)s")
    parser.add_argument("--runs", type=positive, default=5, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--steps", type=positive, default=10_000, metavar="N", help="in a long workflow; default: %(default)s"
    )
    parser.add_argument(
        "--megabytes", type=positive, default=100, metavar="N", help="in the large file; default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="report as JSON, with the figures of every run")
    options = parser.parse_args()
    if options.steps <= FEW:
        parser.error(f"argument --steps: must be more than {FEW}")
    return options


if __name__ == "__main__":
    sys.exit(main())
