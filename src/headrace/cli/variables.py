"""`--env-file`."""

from io import StringIO

from headrace.document import read_source


def from_env_files(paths: list[str]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for path in paths:
        from dotenv import dotenv_values

        values = dotenv_values(stream=StringIO(read_source(path).text), interpolate=False)
        variables |= {name: value for name, value in values.items() if value is not None}
    return variables
