"""Installing Lobster, and asking which Node.js runs it."""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, BenchFailed

VERSION = "2026.9.16"


def install() -> Path:
    """The `lobster` program, installed first if it is missing."""
    folder = BUILD / f"lobster-{VERSION}"
    program = folder / "node_modules" / ".bin" / "lobster"
    for tool in ["node"] if program.exists() else ["node", "npm"]:
        if not shutil.which(tool):
            raise BenchFailed(
                f"Lobster needs Node.js 26, and `{tool}` is not on PATH. "
                "Install it, or run only the parts `scaling` and `memory`."
            )
    if not program.exists():
        print(f"Installing Lobster {VERSION}.", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["--prefix", str(folder), "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        if subprocess.run(["npm", "install", *flags, f"@clawdbot/lobster@{VERSION}"], stdout=sys.stderr).returncode:
            raise BenchFailed("npm could not install Lobster.")
    return program


def node_version() -> str:
    return subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout.strip("v\n")
