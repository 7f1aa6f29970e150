"""Times Headrace beside Benthos on the same pipelines, and checks that both write the same records."""

import argparse
import shutil
import sys
from pathlib import Path

from harness import BUILD, PIPELINES, BenchFailed, benthos, data, report
from harness.options import positive
from harness.race import Race


def main() -> int:
    options = _parse_arguments()
    try:
        peer = options.peer or benthos.build()
        setting = report.describe_setting(peer, options.records, options.runs, options.tuned)
        race = Race(peer, data.cached(options.records), options.runs, options.tuned)
    except BenchFailed as failure:
        print(failure, file=sys.stderr)
        return 1

    if not options.json:
        print(report.heading(setting), flush=True)
    results, failures = [], {}
    for name in options.names or PIPELINES:
        # Beside the data, because the system's temporary folder may be held in memory.
        scratch = BUILD / "scratch" / name
        try:
            results.append(race.run(PIPELINES[name], scratch))
        except BenchFailed as failure:
            failures[name] = str(failure)
            print(f"{name}: {failure}\nIts files are kept in {scratch}", file=sys.stderr)
            continue
        shutil.rmtree(scratch)
        if not options.json:
            print(report.row(results[-1]), flush=True)
    print(report.as_json(setting, results, failures) if options.json else report.footing(results, failures))
    return 1 if failures else 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", choices=PIPELINES, help="default: all of %(choices)s")
    parser.add_argument("--records", type=positive, default=1_000_000, metavar="N", help="default: %(default)s")
    parser.add_argument("--runs", type=positive, default=3, metavar="N", help="default: %(default)s")
    parser.add_argument("--tuned", action="store_true", help="give Benthos batching and a lazier garbage collector")
    parser.add_argument("--peer", type=Path, metavar="PATH", help="a Benthos binary to use instead of building one")
    parser.add_argument("--json", action="store_true", help="report as JSON, with the figures of every run")
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(main())
