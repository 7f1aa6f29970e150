"""Benthos at its best. The tuned config is derived from the plain one, so the two cannot drift apart."""

from typing import Any

import yaml

type Config = dict[str, Any]

ENVIRONMENT = {"GOGC": "400"}


def tune(plain: str) -> str:
    """The same pipeline, reading records in batches and making one write for each batch."""
    config = yaml.safe_load(plain)
    config["input"] = {"batched": {"child": config["input"], "policy": {"count": 500, "period": "50ms"}}}
    output = config["output"]
    if "file" in output:
        # Joining a batch serialises it, and the pipeline does that on every core where an output would use one.
        config["pipeline"]["processors"] += _joiners(output)
    else:
        _join_at_each_file(output)
    return yaml.safe_dump(config, sort_keys=False)


def _join_at_each_file(output: Config) -> None:
    if "file" in output:
        output.setdefault("processors", []).extend(_joiners(output))
    for case in output.get("switch", {}).get("cases", []):
        _join_at_each_file(case["output"])


def _joiners(output: Config) -> list[Config]:
    # A joined batch has its first record's metadata, so it may hold only records that are bound for one path.
    path = output["file"]["path"]
    grouping = [{"group_by_value": {"value": path}}] if "${!" in path else []
    return [*grouping, {"archive": {"format": "lines"}}]
