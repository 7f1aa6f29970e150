"""Running one step: its condition, gate, attempts and timeout, and its entry in the journal."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Protocol

from msgspec import Struct, structs

from headrace.diagnostics import HeadraceError, Refused
from headrace.secrets import Secrets
from headrace.store.journal import Entry, Journal, StepState
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.frames import Ending, Failure, Frame, is_transparent, key_of
from headrace.workflow.gates import Gates, OpenGate, Paused
from headrace.workflow.ordering import Ordering
from headrace.workflow.packing import Packer
from headrace.workflow.plan import Block, Call, Gate, Loop, Retry, Scope, Step, Subflow, Workflow
from headrace.workflow.results import Answer, Output, Question, Result, StepFailed
from headrace.workflow.values import MISSING, Value, to_text

_FINISHED = ("passed", "failed", "skipped")
_DEEPEST_FILES = 20


class Observer(Protocol):
    # Gets a gate answered on the spot, if there is somebody to ask.
    ask: Callable[[OpenGate, Frame], None] | None

    def began(self, key: str) -> None: ...
    def ended(self, key: str, state: StepState, seconds: float) -> None: ...
    def log(self, key: str, message: str) -> None: ...
    def print(self, text: str) -> None: ...


class Scheduler:
    def __init__(
        self,
        journal: Journal,
        packer: Packer,
        gates: Gates,
        secrets: Secrets,
        observer: Observer,
        load: Callable[[str], Workflow],
        width: int,
    ) -> None:
        self.journal = journal
        self.packer = packer
        self.secrets = secrets
        self.observer = observer
        self.deferred: dict[str, str | None] = {}
        self.unrepeatable: set[str] = set()
        # A resumed run has so far only gone through what it had done before.
        self.catching_up = False
        self._gates = gates
        self._load = load
        self._ordering = Ordering(self.step, journal, width)

    def log(self, key: str, message: str) -> None:
        if not self.catching_up:
            self.journal.add_note("log", key, message.encode(errors="backslashreplace"))
            self.observer.log(key, self.secrets.mask(message))

    def step(self, step: Step, scope: Scope, frame: Frame) -> Ending:
        frame = structs.replace(frame, key=key_of(step, frame.key))
        frame.cancellation.check()
        entry = None if is_transparent(step) else self.journal.entry(frame.key)
        finished = entry if entry and entry.state in _FINISHED else None
        if frame.replaying and not finished and isinstance(step.body, Call | None):
            raise Cancelled
        progress = _Progress(scope, time.monotonic())
        try:
            ending = Ending(self._perform(step, progress, frame, entry))
        except StepFailed as failure:
            ending = self._failed(step, progress, Failure(failure, frame.key, step.place))
        except (Paused, Cancelled) as interruption:
            self._interrupted(step, frame, "waiting" if isinstance(interruption, Paused) else "stopped")
            raise
        except BaseException:
            self._interrupted(step, frame, "stopped")
            raise
        result = ending.result
        result.seconds = (finished.seconds or 0) if finished else time.monotonic() - progress.started
        if not finished and not is_transparent(step):
            ending = self._record(step, frame, ending)
        if step.id:
            scope.results[step.id] = ending.result
        if ending.result.state == "passed":
            self.deferred |= ending.result.output.deferred
        try:
            if step.leave:
                step.leave(progress.scope, ending.result)
        except StepFailed as failure:
            return Ending(ending.result, ending.failure or Failure(failure, frame.key, step.place))
        return ending

    def _perform(self, step: Step, progress: _Progress, frame: Frame, entry: Entry | None) -> Result:
        wanted = step.when(progress.scope) if step.when else True
        # What was decided before stands, whatever the condition says now.
        if entry.state == "skipped" if entry else not wanted:
            return Result(state="skipped")
        scope = progress.scope = step.enter(progress.scope) if step.enter else progress.scope
        if not is_transparent(step) and not (entry and (entry.state in _FINISHED or entry.output)):
            self.catching_up &= not isinstance(step.body, Call)
            progress.number = self.journal.begin(frame.key)
            self.observer.began(frame.key)
        if step.gate and step.gate.first:
            progress.answer = self._ask_gate(step.gate, scope, Output(), frame)
        output = self._body(step, progress, frame, entry)
        if step.gate and not step.gate.first:
            if isinstance(step.body, Call) and not (entry and entry.output):
                seconds = time.monotonic() - progress.started
                self.journal.record(frame.key, "waiting", seconds, "", self.packer.pack(output), frame.responding)
            progress.answer = self._ask_gate(step.gate, scope, output, frame)
        return Result(state="passed", output=output, answer=progress.answer)

    def _body(self, step: Step, progress: _Progress, frame: Frame, entry: Entry | None) -> Output:
        """From the journal where it can be."""
        stored = self.packer.unpack(entry.output, Output) if entry and entry.output else None
        if entry and entry.state == "failed":
            if not isinstance(step.body, Call | None):
                # The steps inside may have left results that later steps read.
                with suppress(Cancelled):
                    self._attempt(step, progress, structs.replace(frame, replaying=True))
            raise StepFailed(entry.error or "", output=stored)
        if stored:
            return stored
        attempt = 1
        while True:
            try:
                with _deadline(step, frame) as timed:
                    return self._attempt(step, progress, timed)
            except StepFailed as failure:
                repeatable = failure.repeatable and frame.key not in self.unrepeatable and not frame.replaying
                if attempt >= step.retry.attempts or not repeatable:
                    raise
                delay = max(_delay(step.retry, attempt), failure.retry_after or 0)
                self.log(frame.key, f"[RETRY] attempt {attempt} of {step.retry.attempts} failed: {failure}")
            frame.cancellation.sleep(delay)
            attempt += 1
            # A loop keeps the items that it has done. All else starts from its beginning.
            self.journal.forget_inside(frame.key, only_failures=isinstance(step.body, Loop))

    def _attempt(self, step: Step, progress: _Progress, frame: Frame) -> Output:
        scope = progress.scope
        match step.body:
            case Call():
                return self._call(step.body, scope, frame, progress.number)
            case Block():
                return self._ordering.block(step.body, scope, frame)
            case Loop():
                return self._ordering.loop(step.body, scope, frame)
            case Subflow():
                return self._subflow(step.body, scope, frame)
        return step.gives(scope) if step.gives else Output()

    def _call(self, call: Call, scope: Scope, frame: Frame, number: int) -> Output:
        action = call.action(scope)
        context = _Context(self, scope, frame, call.input(scope) if call.input else MISSING, number)
        try:
            return action.run(context)
        except StepFailed, HeadraceError:
            frame.cancellation.check()
            raise
        except Exception as error:
            frame.cancellation.check()
            raise StepFailed(f"{type(error).__name__}: {error}") from None

    def _subflow(self, subflow: Subflow, scope: Scope, frame: Frame) -> Output:
        path = os.path.join(frame.folder, subflow.path(scope))
        if (real_path := os.path.realpath(path)) in frame.files or len(frame.files) >= _DEEPEST_FILES:
            raise StepFailed(f"`{os.path.basename(path)}` runs itself, directly or through others", repeatable=False)
        try:
            workflow = self._load(path)
            arguments = workflow.arguments(subflow.arguments(scope))
        except Refused as refusal:
            raise StepFailed(str(refusal), repeatable=False) from None
        self.secrets.add_named(arguments, also=workflow.secret_arguments)
        inner = Scope(arguments=arguments, env=scope.env, cwd=scope.cwd, services=scope.services)
        within = structs.replace(frame, files=(*frame.files, real_path), folder=os.path.dirname(path))
        ending = self.step(workflow.root, inner, within)
        if ending.failure:
            raise ending.failure
        items = ending.result.output.items or []
        data = items[0] if len(items) == 1 else items
        return Output(text=None if items else "", data=data, items=items)

    def _ask_gate(self, gate: Gate, scope: Scope, output: Output, frame: Frame) -> Answer:
        def question() -> Question:
            return structs.replace(gate.question(scope, output), after_action=gate.after_action)

        return self.ask(frame.key, question, frame)

    def ask(self, key: str, question: Callable[[], Question], frame: Frame) -> Answer:
        ask = self.observer.ask
        return self._gates.ask(key, question, (lambda gate: ask(gate, frame)) if ask else None)

    def _failed(self, step: Step, progress: _Progress, failure: Failure) -> Ending:
        result = Result(state="failed", output=failure.output or Output(), error=str(failure), answer=progress.answer)
        try:
            policy = step.on_error(progress.scope) if step.on_error and not failure.fatal else "stop"
        except StepFailed:
            policy = "stop"
        # Going on would take later steps past a gate that nobody has answered.
        if policy == "stop" or (policy == "continue" and step.gate and not progress.answer):
            return Ending(result, failure)
        return Ending(result, skips_rest=policy == "skip_rest")

    def _record(self, step: Step, frame: Frame, ending: Ending) -> Ending:
        result, packed = ending.result, None
        if isinstance(step.body, Call | None) and result.state != "skipped":
            try:
                packed = self.packer.pack(result.output)
            except StepFailed as failure:
                result = Result(state="failed", error=str(failure), seconds=result.seconds)
                ending = Ending(result, Failure(failure, frame.key, step.place))
        if result.state == "failed" and not ending.failure and not frame.responding:
            self.journal.settle(frame.key)
        provisional = frame.responding or frame.failing or ending.failure is not None
        self.journal.record(frame.key, result.state, result.seconds, result.error, packed, provisional)
        self.observer.ended(frame.key, result.state, result.seconds)
        return ending

    def _interrupted(self, step: Step, frame: Frame, state: StepState) -> None:
        if not is_transparent(step):
            self.journal.mark(frame.key, state)
            self.observer.ended(frame.key, state, 0)


class _Progress(Struct):
    """How far a step got, which matters also when it fails."""

    scope: Scope
    started: float
    # Of its entry in the journal.
    number: int = 0
    answer: Answer | None = None


@contextmanager
def _deadline(step: Step, frame: Frame) -> Iterator[Frame]:
    if step.timeout is None:
        yield frame
        return
    with frame.cancellation.child() as cancellation:
        timer = threading.Timer(step.timeout, cancellation.cancel, (signal.SIGKILL, 0))
        timer.start()
        try:
            yield frame.under(cancellation)
        except Cancelled:
            if frame.cancellation.requested or not cancellation.requested:
                raise
            raise StepFailed(f"Step '{step.id or frame.key}' timed out after {step.timeout * 1000:.0f}ms") from None
        finally:
            timer.cancel()


def _delay(retry: Retry, attempt: int) -> float:
    delay = retry.delay * 2 ** min(attempt - 1, 64) if retry.doubles else retry.delay
    if retry.jitter:
        from random import uniform

        delay *= uniform(0.9, 1.1)
    return min(delay, retry.longest_delay) if retry.doubles or retry.jitter else delay


def marker_of(journal: Journal, number: int) -> str:
    return f"{journal.run.id}-{number}"


class _Context:
    """The `StepContext` of one attempt."""

    def __init__(self, scheduler: Scheduler, scope: Scope, frame: Frame, input_: Value, number: int) -> None:
        self.env, self.cwd, self.folder, self.input = scope.env, scope.cwd, frame.folder, input_
        self.started_in = scope.services.cwd
        self.cancellation = frame.cancellation
        self.marker = marker_of(scheduler.journal, number)
        self.deferred: Mapping[str, str | None] = scheduler.deferred
        self._scheduler = scheduler
        self._frame = frame

    def print(self, text: str) -> None:
        self._scheduler.observer.print(text)

    def log(self, message: str) -> None:
        self._scheduler.log(self._frame.key, message)

    def conceal(self, secret: str) -> None:
        self._scheduler.secrets.add(to_text(secret))

    def forbid_retry(self) -> None:
        self._scheduler.unrepeatable.update(accumulate(self._frame.key.split("/"), "{}/{}".format))

    def once[T](self, name: str, work: Callable[[], T]) -> T:
        journal, packer, key = self._scheduler.journal, self._scheduler.packer, self._frame.below(f"~{name}").key
        if (entry := journal.entry(key)) and entry.output:
            value: T = packer.unpack(entry.output, Output).data
            return value
        started, value = time.monotonic(), work()
        packed = packer.pack(Output(data=value))
        journal.record(key, "passed", time.monotonic() - started, "", packed, self._frame.responding)
        return value

    def ask(self, name: str, question: Question) -> Answer:
        return self._scheduler.ask(self._frame.below(f"~{name}").key, lambda: question, self._frame)
