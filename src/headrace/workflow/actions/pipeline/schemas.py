"""JSON Schema as Lobster reads it: draft 7, with `format` ignored."""

from itertools import islice

import jsonschema_rs

from headrace.workflow.values import Value, to_json

_MOST_PROBLEMS = 50


class Schema:
    def __init__(self, source: Value) -> None:
        """Raises ValueError. A `$ref` is never fetched."""
        self.source = source
        try:
            self._validator = jsonschema_rs.JsonTextValidator(
                to_json(source), draft=jsonschema_rs.Draft7, offline=True, validate_formats=False
            )
        except ValueError as error:
            raise ValueError(f"a JSON Schema ({str(error).partition('\n')[0]})") from None

    def problems(self, value: Value) -> list[str]:
        try:
            return list(map(_describe, islice(self._validator.iter_errors(to_json(value)), _MOST_PROBLEMS)))
        except ValueError:
            return ["/ must be valid Unicode, and less deeply nested"]


def _describe(error: jsonschema_rs.ValidationError) -> str:
    """The common ones are in the words that adapters get from Lobster."""
    place = "/" + "/".join(map(str, error.instance_path))
    match error.kind:
        case jsonschema_rs.ValidationErrorKind.Required(name):
            return f"{place} must have required property '{name}'"
        case jsonschema_rs.ValidationErrorKind.Type(types):
            return f"{place} must be {','.join(types)}"
    return f"{place} {error.message}"
