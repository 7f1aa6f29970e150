import os

from hypothesis import HealthCheck, settings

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
