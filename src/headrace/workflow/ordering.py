"""The orders in which blocks and loops run their steps. Each gives an output, or raises the first failure."""

from collections import deque
from functools import partial

from msgspec import structs

from headrace.store.journal import Journal
from headrace.workflow.frames import Ending, Failure, Frame, RunStep, key_of
from headrace.workflow.gates import Declined
from headrace.workflow.plan import Block, Loop, Scope
from headrace.workflow.results import Output
from headrace.workflow.together import Group
from headrace.workflow.values import Value


class Ordering:
    def __init__(self, run_step: RunStep, journal: Journal, width: int) -> None:
        self._run = run_step
        self._journal = journal
        # How many steps of a graph may run at once.
        self._width = width

    def block(self, block: Block, scope: Scope, frame: Frame) -> Output:
        orders = {"sequence": self._sequence, "graph": self._graph, "all": self._all, "any": self._any}
        endings = orders[block.order](block, scope, frame)
        # In the order in which they ended, so that the first failure is the one reported.
        if failures := [ending.failure for ending in endings.values() if ending.failure]:
            raise next((failure for failure in failures if failure.fatal), failures[0])
        results = {block.steps[position].id: endings[position].result for position in sorted(endings)}
        return block.output(scope, results) if block.output else Output()

    def _sequence(self, block: Block, scope: Scope, frame: Frame) -> dict[int, Ending]:
        endings: dict[int, Ending] = {}
        failing, skipping, declined = frame.failing, False, False
        for position, step in enumerate(block.steps):
            reached = {"normally": not failing, "after_failure": failing}.get(step.runs, True)
            if not reached or ((skipping or declined) and step.runs != "always"):
                continue
            inner = frame
            if failing:
                responds = step.runs != "through"
                inner = structs.replace(frame, failing=not responds, responding=frame.responding or responds)
            try:
                endings[position] = ending = self._run(step, scope, inner)
            except Declined:
                declined = True
                continue
            failing |= ending.failure is not None
            skipping |= ending.skips_rest
        if declined:
            raise Declined
        return endings

    def _graph(self, block: Block, scope: Scope, frame: Frame) -> dict[int, Ending]:
        positions = {step.id: position for position, step in enumerate(block.steps)}
        waits_for = [{positions[need] for need, _ in step.needs} for step in block.steps]
        followers: list[list[int]] = [[] for _ in block.steps]
        for position, needed in enumerate(waits_for):
            for need in needed:
                followers[need].append(position)
        ready = deque(position for position, needed in enumerate(waits_for) if not needed)
        endings: dict[int, Ending] = {}
        with Group[int, Ending](frame.cancellation) as group:
            inner, open_ = frame.under(group.cancellation), True
            while True:
                while open_ and ready and group.running < self._width:
                    position = ready.popleft()
                    work = partial(self._run, block.steps[position], scope, inner)
                    group.start(position, work, alone=not ready and not group.running)
                if not group.running:
                    break
                # A gate holds back only the steps that need it.
                if not (ended := group.next()):
                    open_ &= frame.replaying or group.only_paused
                    continue
                position, endings[position] = ended
                if ended[1].failure or ended[1].skips_rest:
                    open_ = False
                    continue
                for follower in followers[position]:
                    waits_for[follower].remove(position)
                    if not waits_for[follower]:
                        ready.append(follower)
        return _unless_interrupted(group, endings)

    def _all(self, block: Block, scope: Scope, frame: Frame) -> dict[int, Ending]:
        with Group[int, Ending](frame.cancellation) as group:
            self._start_all(group, block, scope, frame)
            ended = [group.next() for _ in block.steps]
        return _unless_interrupted(group, dict(filter(None, ended)))

    def _any(self, block: Block, scope: Scope, frame: Frame) -> dict[int, Ending]:
        for position, step in enumerate(block.steps):
            if (entry := self._journal.entry(key_of(step, frame.key))) and entry.state == "passed":
                return {position: self._run(step, scope, frame)}
        endings: dict[int, Ending] = {}
        with Group[int, Ending](frame.cancellation) as group:
            self._start_all(group, block, scope, frame)
            while group.running and not any(map(_has_passed, endings.values())):
                endings.update(filter(None, [group.next()]))
        winner = next((position for position, ending in endings.items() if _has_passed(ending)), None)
        if winner is None:
            return _unless_interrupted(group, endings)
        frame.cancellation.check()
        for step in [*block.steps[:winner], *block.steps[winner + 1 :]]:
            # One that passed a moment later must not be taken for the winner by a resumed run.
            self._journal.forget(key_of(step, frame.key))
            scope.results.pop(step.id, None)
        return {winner: endings[winner]}

    def _start_all(self, group: Group[int, Ending], block: Block, scope: Scope, frame: Frame) -> None:
        for position, step in enumerate(block.steps):
            group.start(position, partial(self._run, step, scope, frame.under(group.cancellation)))

    def loop(self, loop: Loop, scope: Scope, frame: Frame) -> Output:
        gathered: dict[int, Value] = {}
        failures: list[Failure] = []

        def run_item(position: int, item: Value, frame: Frame) -> None:
            inner = loop.bind(scope, position, item)
            ending = self._run(loop.body, inner, frame.below(position))
            if ending.failure:
                failures.append(ending.failure)
            else:
                gathered[position] = loop.gather(inner, ending.result)

        with Group[int, None](frame.cancellation) as group:
            inner = frame.under(group.cancellation)
            for position, item in enumerate(loop.items(scope)):
                seconds = loop.pause(scope, position) if position and loop.pause else 0
                if seconds and not frame.replaying and not self._journal.holds(frame.below(position).key):
                    frame.cancellation.sleep(seconds)
                group.start(position, partial(run_item, position, item, inner), alone=loop.concurrency == 1)
                while group.running >= loop.concurrency:
                    group.next()
                if group.interruptions or (failures and (failures[-1].fatal or not loop.keeps_going)):
                    break
            while group.running:
                group.next()
        if not (failures and group.only_paused):
            group.raise_interruption()
        if failures:
            raise failures[0]
        return Output(data=[gathered[position] for position in sorted(gathered)])


def _has_passed(ending: Ending) -> bool:
    return ending.result.state == "passed"


def _unless_interrupted(group: Group[int, Ending], endings: dict[int, Ending]) -> dict[int, Ending]:
    """A failure matters more than a sibling's gate."""
    if not (group.only_paused and any(ending.failure for ending in endings.values())):
        group.raise_interruption()
    return endings
