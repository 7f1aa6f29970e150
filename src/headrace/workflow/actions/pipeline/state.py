"""Commands that remember values from one run to the next."""

from typing import Annotated

from headrace.workflow.actions.pipeline import storage
from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items
from headrace.workflow.actions.pipeline.items import identity, one_or_all
from headrace.workflow.actions.pipeline.syntax import Invalid, Word


class Keyed(Command):
    words: list[Word]
    key: Annotated[Word | None, Flag("The name that the value is kept under. A plain word does as well.")] = None

    def check(self) -> None:
        if len(self.words) + (self.key is not None) != 1:
            raise Invalid(f"`{self.name}` takes one key", self.hint())

    @property
    def key_text(self) -> str:
        return (self.key or self.words[0]).text


class Get(Keyed):
    """Gives a stored value as one item, or null."""

    name = "state.get"
    example = "state.get last-order"
    side_effects = ("reads_state",)

    def run(self, items: Items, flow: Flow) -> Items:
        return [storage.load(storage.state_file(self.key_text, flow), flow)]


class Set(Keyed):
    """Stores the only item, or else the list of items, and gives what it stored."""

    name = "state.set"
    example = "state.set last-order"
    side_effects = ("writes_state",)

    def run(self, items: Items, flow: Flow) -> Items:
        storage.save(storage.state_file(self.key_text, flow), one_or_all(items), flow)
        return [one_or_all(items)]


class DiffLast(Keyed):
    """Compares the items with those of the last time, and gives {kind, key, changed, before, after}.

    The new ones are stored when the whole run has succeeded, so a change that was not dealt with is seen again.
    """

    name = "diff.last"
    example = "diff.last --key prices"
    side_effects = ("writes_state",)

    def run(self, items: Items, flow: Flow) -> Items:
        path = storage.state_file(self.key_text, flow)
        before, after = storage.load(path, flow), one_or_all(items)
        storage.save_on_success(path, after, flow)
        changed = identity(before, sort_keys=True) != identity(after, sort_keys=True)
        return [{"kind": self.name, "key": self.key_text, "changed": changed, "before": before, "after": after}]
