"""Starting and resuming a workflow."""

import os
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial

from msgspec import Struct, field

from headrace.api.history import secrets_of
from headrace.api.result import Result
from headrace.diagnostics import Diagnostic, HeadraceError, Refused, RunFailed, Source, did_you_mean
from headrace.document import Map, read_source
from headrace.formats import load_workflow, parse
from headrace.store.database import connect, transaction
from headrace.store.journal import Journal, gate_known_by, sole_use
from headrace.store.runs import Run, Runs, State
from headrace.workflow.cancellation import Cancellation, Cancelled
from headrace.workflow.frames import Frame
from headrace.workflow.gates import Declined, Gates, Paused, Reply
from headrace.workflow.packing import Packer
from headrace.workflow.plan import Block, Loop, Scope, Services, Step, Subflow, Workflow
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.rewinding import rewind
from headrace.workflow.scheduler import Scheduler, marker_of
from headrace.workflow.terminal import Terminal
from headrace.workflow.values import MISSING, Value

WIDTH = 8
# How long a step has to clean up after Ctrl-C or SIGTERM.
GRACE = 5.0
# The name under which a pipeline from the command line is kept, in place of a file.
COMMAND_LINE = "<command line>"


class Options(Struct, kw_only=True):
    width: int | None = None
    # Stdout is kept for the caller's own report, and gates are never asked in place.
    for_a_program: bool = False
    # A gate may be asked at the terminal.
    interactive: bool = False
    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    cancellation: Cancellation = field(default_factory=Cancellation)


class Launch(Struct, kw_only=True):
    """What a run was started with."""

    file: str
    cwd: str
    # As they were given, without the defaults.
    arguments: dict[str, Value]
    passes_items: bool = False


class Library:
    """The workflow files of one run. Each is read once, so the run goes on with the text that it began with."""

    def __init__(self, launch: Launch, texts: dict[str, str]) -> None:
        self.launch = launch
        self.texts = texts
        self.journal: Journal | None = None
        self._workflows: dict[str, Workflow] = {}
        self._lock = threading.RLock()

    def load(self, path: str, root: Map | None = None) -> Workflow:
        path = os.path.normpath(path)
        with self._lock:
            if path not in self._workflows:
                if path not in self.texts:
                    self.texts[path] = read_source(path).text
                    self.keep(path)
                self._workflows[path] = self._lowered(path, root)
                for inner in _known_paths(self._workflows[path].root):
                    # One that is not there may be written by an earlier step.
                    if os.path.exists(inner := os.path.join(os.path.dirname(path), inner)):
                        self.load(inner)
            return self._workflows[path]

    def _lowered(self, path: str, root: Map | None) -> Workflow:
        if path == COMMAND_LINE:
            from headrace.formats.lobster import load_pipeline

            return load_pipeline(Source(self.texts[path], path), self.launch.passes_items)
        return load_workflow(root or parse(Source(self.texts[path], os.path.relpath(path))))

    def keep(self, *paths: str) -> None:
        for path in paths if self.journal else ():
            assert self.journal
            self.journal.add_note("file", os.fsencode(path).hex(), self.texts[path].encode(errors="surrogateescape"))

    @property
    def main(self) -> Workflow:
        return self.load(self.launch.file)


def _known_paths(step: Step) -> Iterator[str]:
    if isinstance(step.body, Subflow) and step.body.known_path:
        yield step.body.known_path
    inner = step.body.steps if isinstance(step.body, Block) else [step.body.body] if isinstance(step.body, Loop) else []
    for each in inner:
        yield from _known_paths(each)


def prepare(
    source: Source,
    root: Map | None,
    arguments: Mapping[str, Value],
    env: Mapping[str, str] = os.environ,
    passes_items: bool = False,
) -> Library:
    """Load the file and those that it names, and check the arguments. Nothing runs."""
    file = source.file if source.file == COMMAND_LINE else os.path.abspath(source.file)
    launch = Launch(file=file, cwd=os.getcwd(), arguments={}, passes_items=passes_items)
    library = Library(launch, {file: source.text})
    workflow = library.load(file, root)
    checked = workflow.arguments(arguments)
    if unset := [
        Diagnostic(
            "arguments",
            f"`${{{name}}}` is neither an argument nor a variable that is set",
            place,
            did_you_mean(name, checked) or f"give it with `--var {name}=...`",
        )
        for name, place in workflow.needed.items()
        if name not in checked and name not in env
    ]:
        raise Refused(*unset)
    launch.arguments = {name: str.__str__(v) if isinstance(v := checked[name], str) else v for name in arguments}
    return library


def start(library: Library, options: Options) -> Result:
    with closing(connect()) as database:
        runs, launch = Runs(database), library.launch
        runs.prune()
        try:
            # A crash must not leave a run that lacks what it would be resumed from.
            with transaction(database):
                session = _Session(database, runs.begin(launch.file, library.main.name, "workflow"), options)
                session.journal.add_note("launch", "", session.packer.pack(launch))
                library.journal = session.journal
                library.keep(*library.texts)
        except StepFailed as failure:
            raise Refused(Diagnostic("arguments", f"the arguments cannot be stored: {failure}")) from None
        with sole_use(session.journal.run):
            return session.execute(library, resumed=False)


class Target(Struct, kw_only=True):
    """A run, or one gate of a run."""

    run: str | None = None
    token: str | None = None
    gate_id: str | None = None


def resume(target: Target, reply: Reply, from_step: str | None, options: Options) -> Result:
    with closing(connect()) as database:
        runs = Runs(database)
        with sole_use(_find(database, target)[0]):
            # Again, as another process may have changed it before we had the lock.
            run, gate = _find(database, target)
            session = _Session(database, run, options)
            library = session.library(afresh=from_step is not None)
            answers = reply.approve is not None or reply.response is not MISSING or reply.cancel
            if from_step is not None:
                if answers:
                    raise Refused(Diagnostic("answer", "`--from` asks the gates again, so it takes no answer"))
                session.stop_leftovers()
                with transaction(database):
                    rewind(session.journal, library.main.root, from_step)
                    library.keep(*library.texts)
                    session.journal.forget_failures()
                    runs.reopen(run)
                return session.execute(library, resumed=True)
            if run.state in ("completed", "cancelled"):
                raise Refused(Diagnostic("run-ended", f"the run is {run.state}", help="`--from STEP` reruns a part"))
            session.stop_leftovers()
            if gate is None and answers:
                gate = next((each.step for each in session.gates.waiting() if run.state != "failed"), None)
            if gate is None and reply.cancel:
                runs.end(run, "cancelled", None, None)
                return Result(id=run.id, state="cancelled", seconds=0)
            if gate is None and answers:
                raise Refused(Diagnostic("answer", "the run is not waiting at a gate", help="resume it with no answer"))
            with transaction(database):
                if gate is not None:
                    session.gates.answer(gate, reply)
                if run.state == "failed":
                    session.journal.forget_failures()
                runs.reopen(run)
            return session.execute(library, resumed=True)


def _find(database: sqlite3.Connection, target: Target) -> tuple[Run, str | None]:
    if target.run is not None:
        run = Runs(database).find(target.run)
        if run.kind != "workflow":
            raise Refused(Diagnostic("not-resumable", f"the run {run.id} is a stream, which cannot be resumed"))
        return run, None
    gate = gate_known_by(database, "token" if target.token else "id", target.token or target.gate_id or "")
    if gate and gate.state == "open":
        return Runs(database).numbered(gate.run), gate.key
    if gate and target.token:
        raise Refused(Diagnostic("token-used", "this token has been used", help="`headrace runs` shows the run"))
    raise Refused(Diagnostic("unknown-gate", f"no gate is waiting with this {'token' if target.token else 'id'}"))


class _Session:
    """One process's turn at a run."""

    def __init__(self, database: sqlite3.Connection, run: Run, options: Options) -> None:
        self.journal = journal = Journal(database, run)
        self.packer = Packer(run.folder)
        self.gates = Gates(journal, self.packer, options.env)
        self.secrets = secrets_of(journal)
        self._runs = Runs(database)
        self._options = options

    def library(self, afresh: bool) -> Library:
        launch = self.packer.unpack(self.journal.notes("launch")[0][1], Launch)
        texts = {os.fsdecode(bytes.fromhex(path)): text for path, text in self.journal.notes("file")}
        kept = {path: text.decode(errors="surrogateescape") for path, text in texts.items()}
        library = Library(launch, {path: text for path, text in kept.items() if not afresh or path == COMMAND_LINE})
        library.main.arguments(launch.arguments)
        library.journal = self.journal
        return library

    def stop_leftovers(self) -> None:
        if numbers := self.journal.unfinished():
            from headrace.connectors.processes import stop_leftovers

            stop_leftovers({marker_of(self.journal, number) for number in numbers})

    def execute(self, library: Library, resumed: bool) -> Result:
        """The steps run on another thread, so that Ctrl-C in this one can stop them in good order."""
        started, cancellation = time.monotonic(), self._options.cancellation
        outcome: list[tuple[State, Output, tuple[Diagnostic, ...]] | BaseException] = []
        done = threading.Event()

        def walk() -> None:
            try:
                outcome.append(self._walk(library, resumed))
            except BaseException as error:
                outcome.append(error)
            done.set()

        threading.Thread(target=walk).start()
        try:
            done.wait()
        except BaseException:
            cancellation.cancel(signal.SIGINT, GRACE)
            done.wait()
            self._end("interrupted", ())
            raise
        if isinstance(outcome[0], BaseException):
            self._end("interrupted", ())
            raise outcome[0]
        state, output, errors = outcome[0]
        self._end(state, errors)
        return Result(
            id=self.journal.run.id,
            state=state,
            seconds=time.monotonic() - started,
            errors=errors,
            output=output.items or [],
            stdout=library.main.printed(output) if state == "completed" else "",
            gates=tuple(self.gates.waiting()) if state == "paused" else (),
        )

    def _end(self, state: State, errors: tuple[Diagnostic, ...]) -> None:
        # If the disk is full this fails too, and the first failure is the one to report.
        with suppress(sqlite3.Error):
            self._runs.end(self.journal.run, state, None, errors[0].message if errors else None)

    def _walk(self, library: Library, resumed: bool) -> tuple[State, Output, tuple[Diagnostic, ...]]:
        options, launch, workflow = self._options, library.launch, library.main
        quiet = options.env.get("HEADRACE_LOG_LEVEL", "").upper() == "ERROR"
        terminal = Terminal(self.gates, self.secrets, for_a_program=options.for_a_program, quiet=quiet)
        terminal.ask = terminal.ask if options.interactive else None
        scheduler = Scheduler(
            self.journal, self.packer, self.gates, self.secrets, terminal, library.load, options.width or WIDTH
        )
        scheduler.catching_up = resumed
        try:
            with closing(terminal):
                arguments = workflow.arguments(launch.arguments)
                self.secrets.add_named(options.env)
                self.secrets.add_named(arguments, also=workflow.secret_arguments)
                for warning in workflow.warnings:
                    scheduler.log("", warning.render())
                services = Services(partial(scheduler.log, ""), self.secrets.add, self.secrets.add_named, launch.cwd)
                scope = Scope(arguments=arguments, env=options.env, cwd=launch.cwd, services=services)
                folder = os.path.dirname(launch.file) or launch.cwd
                frame = Frame("", options.cancellation, (os.path.realpath(launch.file),), folder)
                ending = scheduler.step(workflow.root, scope, frame)
            if failure := ending.failure:
                message = (
                    f"step `{failure.key.removesuffix('/~')}` failed: {failure}"
                    if failure.key.strip("~")
                    else str(failure)
                )
                return "failed", Output(), (self.secrets.masked(Diagnostic("step-failed", message, failure.place)),)
            _write_deferred(scheduler.deferred)
        except Paused:
            return "paused", Output(), ()
        except Declined:
            return "cancelled", Output(), ()
        except Cancelled:
            return "interrupted", Output(), ()
        except HeadraceError as error:
            return "failed", Output(), tuple(map(self.secrets.masked, error.diagnostics))
        return "completed", ending.result.output, ()


def _write_deferred(files: Mapping[str, str | None]) -> None:
    for path, text in files.items():
        if text is not None:
            from headrace.workflow.actions.pipeline.storage import write_privately

            try:
                write_privately(path, text)
            except OSError as error:
                raise RunFailed(Diagnostic("state", f"cannot write `{path}`: {error.strerror}")) from None
