"""Building Benthos, and asking its version."""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import BENCH, BUILD, BenchFailed


def build() -> Path:
    """The binary made from `bench/peer`, built first if it is missing or older than its source."""
    source, binary = BENCH / "peer", BUILD / "benthos"
    if binary.exists() and all(file.stat().st_mtime <= binary.stat().st_mtime for file in source.iterdir()):
        return binary
    if not shutil.which("go"):
        raise BenchFailed("Building Benthos needs Go 1.27, and `go` is not on PATH. Install it, or pass --peer PATH.")
    print("Building Benthos. The first build takes a few minutes.", file=sys.stderr)
    if subprocess.run(["go", "build", "-buildvcs=false", "-o", binary, "."], cwd=source).returncode:
        raise BenchFailed("Go could not build Benthos. With a ready binary, pass --peer PATH.")
    return binary


def version(binary: Path) -> str:
    try:
        answer = subprocess.run([str(binary.absolute()), "--version"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchFailed(f"Cannot run Benthos: {error}") from None
    return answer.stdout.partition("\n")[0].removeprefix("Version: ")
