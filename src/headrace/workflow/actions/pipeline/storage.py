"""JSON files that outlast a run: Lobster's state, and its cache of models' answers."""

import os
import re
from hashlib import sha256
from pathlib import Path

from headrace.workflow.actions.pipeline.command import Flow
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value, parse_json, to_json

_LONGEST_PLAIN_KEY = 250
_LONGEST_STEM = 100


def state_file(key: str, flow: Flow) -> str:
    """A key that Lobster would alter to make a name gets a digest too, so that no two keys share a file."""
    if not key.strip():
        raise StepFailed("the state key is empty", repeatable=False)
    name = re.sub(r"[^a-z0-9.-]+", "_", key.lower()).strip("_")
    if name != key or len(key) > _LONGEST_PLAIN_KEY:
        name = f"{name[:_LONGEST_STEM]}~{digest(key)[:32]}"
    env = flow.context.env
    folder = env.get("LOBSTER_STATE_DIR", "").strip() or Path(env.get("HOME") or Path.home(), ".lobster", "state")
    return os.path.abspath(Path(flow.context.started_in, folder, f"{name}.json"))


def cache_file(kind: str, key: str, flow: Flow) -> str:
    folder = flow.context.env.get("LOBSTER_CACHE_DIR", "").strip() or ".lobster-cache"
    return os.path.abspath(Path(flow.context.started_in, folder, kind, f"{key}.json"))


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def load(path: str, flow: Flow) -> Value:
    """None if nothing is stored. What this run has yet to write counts as written."""
    pending = flow.deferred[path] if path in flow.deferred else flow.context.deferred.get(path)
    try:
        return parse_json(Path(path).read_bytes() if pending is None else pending)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StepFailed(f"cannot read `{path}`: {error.strerror}") from None
    except ValueError:
        raise StepFailed(f"`{path}` is not JSON; mend it or delete it", repeatable=False) from None


def save(path: str, value: Value, flow: Flow) -> None:
    try:
        write_privately(path, _spelled(value))
    except OSError as error:
        raise StepFailed(f"cannot write `{path}`: {error.strerror}") from None
    if path in flow.deferred or path in flow.context.deferred:
        flow.deferred = flow.deferred | {path: None}


def save_on_success(path: str, value: Value, flow: Flow) -> None:
    flow.deferred = flow.deferred | {path: _spelled(value)}


def _spelled(value: Value) -> str:
    return to_json(value, indent=2) + "\n"


def write_privately(path: str, text: str) -> None:
    """Only the owner can read the file, and nobody sees half of it."""
    from tempfile import NamedTemporaryFile

    folder = os.path.dirname(path)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".", delete_on_close=False) as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
        os.replace(file.name, path)
