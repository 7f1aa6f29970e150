"""One measured run of a workflow, apart from the user's own files."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import BenchFailed
from harness.engines import HEADRACE, Usage, observe
from harness.flows import Flow


@dataclass(frozen=True)
class FlowRunner:
    scratch: Path

    def run(self, flow: Flow) -> Usage:
        """Under Headrace, as a person would run it."""
        usage, printed = self._observe(flow, [HEADRACE, "run"])
        _require(HEADRACE, printed, flow.prints)
        return usage

    def run_as_tool(self, program: Path, flow: Flow) -> Usage:
        """Under either engine. Both are held to the same envelope."""
        usage, printed = self._observe(flow, [program, "run", "--mode", "tool", "--file"])
        envelope = {"protocolVersion": 1, "ok": True, "status": "ok", "output": flow.prints}
        _require(program, printed, envelope | {"requiresApproval": None, "requiresInput": None})
        return usage

    def forget_runs(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)

    def store_bytes(self) -> int:
        """The size of what Headrace has kept of its runs."""
        return sum(path.stat().st_size for path in (self._home / "headrace").rglob("*") if path.is_file())

    @property
    def _home(self) -> Path:
        return self.scratch / "home"

    def _observe(self, flow: Flow, command: list[str | Path]) -> tuple[Usage, str]:
        self._home.mkdir(parents=True, exist_ok=True)
        file = self.scratch / flow.file_name
        file.write_text(flow.text, encoding="utf-8")
        variables: dict[str, str | Path] = {
            # Lobster starts login shells, which would pay for the user's profile.
            "HOME": self._home,
            "LOBSTER_STATE_DIR": self._home / "lobster",
            "HEADRACE_HOME": self._home / "headrace",
            # An installed package has its bytecode, and a checkout may not.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": self.scratch / "bytecode",
        }
        return observe([*command, file], variables)


def _require(program: Path, printed: str, expected: object) -> None:
    try:
        is_right = json.loads(printed) == expected
    except ValueError:
        is_right = False
    if not is_right:
        raise BenchFailed(f"{program.name} printed {printed[:300]!r}, and not {json.dumps(expected)}")
