"""Commands that turn the items into the step's text."""

from headrace.workflow.actions.pipeline.command import Command, Flow, Items
from headrace.workflow.values import follow, to_json, to_text

_ITEMS_THAT_NAME_COLUMNS = 20
_NARROWEST_COLUMN = 3


class Renderer(Command):
    def render(self, items: Items) -> str:
        raise TypeError(f"{type(self).__name__} must define render")

    def run(self, items: Items, flow: Flow) -> Items:
        if flow.passes_items:
            return items
        flow.rendered = f"{flow.rendered or ''}{self.render(items)}\n"
        return []


class Json(Renderer):
    """Renders the items as one indented list."""

    name = example = "json"

    def render(self, items: Items) -> str:
        return to_json(items, indent=2)


class Table(Renderer):
    """Renders the items as a table, whose columns are the keys of the first 20."""

    name = example = "table"

    def render(self, items: Items) -> str:
        if not items:
            return "(no results)"
        first = items[:_ITEMS_THAT_NAME_COLUMNS]
        if not all(isinstance(item, dict) for item in first):
            return "\n".join(map(to_text, items))
        header = list(dict.fromkeys(key for item in first for key in item))
        rows = [[to_text(follow(item, [key])).replace("\n", " ") for key in header] for item in items]
        header = list(map(str, header))
        widths = [max(_NARROWEST_COLUMN, *map(len, column)) for column in zip(header, *rows, strict=True)]
        rule = ["-" * width for width in widths]
        return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)) for row in (header, rule, *rows))
