import os

import pytest
from hypothesis import HealthCheck, settings

from headrace.bloblang.depth import make_room

# Done once here, as Hypothesis objects to a test that changes the recursion limit.
make_room()

pytest_plugins = ["servers"]

SOAK = bool(os.environ.get("HEADRACE_SOAK"))

settings.register_profile(
    "headrace",
    max_examples=3000 if SOAK else 100,
    derandomize=not SOAK,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("headrace")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with a store of its own beside it."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HEADRACE_HOME", str(tmp_path / "state"))
    return tmp_path / "work"
