"""Finding every process that a step started, wherever it has gone, and stopping them all."""

import os
import signal
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

from msgspec import Struct

# The markers of the steps that a process is part of, outermost first, with spaces between.
_VARIABLE = "HEADRACE_STEP"
_PAUSE = 0.02
# A process that is stuck in the kernel outlives even SIGKILL, and must not hang the run.
_LONGEST_KILL = 10.0


def marked(env: Mapping[str, str], marker: str) -> dict[str, str]:
    return {**env, _VARIABLE: f"{env.get(_VARIABLE, '')} {_word(marker)}".lstrip()}


def _word(marker: str) -> str:
    return marker.replace("%", "%25").replace(" ", "%20")


class _Process(Struct, frozen=True):
    pid: int
    parent: int
    group: int
    markers: list[str]


class Family:
    """The processes that carry a marker, and their groups. With a leader, also its group and all their descendants."""

    def __init__(self, markers: Iterable[str], leader: int | None = None) -> None:
        self._markers = {_word(marker) for marker in markers}
        self._leader = leader
        # Kept from one look to the next, as what gave a group away may be the first of it to die.
        self._groups = {leader} if leader else set()

    def stop(self, number: int, grace: float, pause: Callable[[float], None] = time.sleep) -> None:
        """One signal, `grace` seconds, and then SIGKILL. Returns as soon as all are gone."""
        members = self._members()
        _signal([member for member in members if not self._hears_from_its_runner(member)], number)
        deadline = time.monotonic() + grace
        while members and (left := deadline - time.monotonic()) > 0:
            pause(min(_PAUSE, left))
            members = self._members()
        deadline = time.monotonic() + _LONGEST_KILL
        while _signal(members, signal.SIGKILL) and time.monotonic() < deadline:
            pause(_PAUSE)
            members = self._members()

    def _hears_from_its_runner(self, member: _Process) -> bool:
        """A nested run passes the signal on to its own steps, which must not get it twice."""
        is_nested = bool(member.markers) and member.markers[-1] not in self._markers
        return is_nested and self._leader not in (None, member.group)

    def _members(self) -> list[_Process]:
        processes, own_group = _living(), os.getpgrp()
        found: dict[int, _Process] = {}
        while more := [each for each in processes if each.pid not in found and self._belongs(each, found)]:
            found |= {each.pid: each for each in more}
            self._groups |= {each.group for each in more} - {own_group}
        # The number of an empty group may be given to a stranger.
        self._groups &= {each.group for each in found.values()}
        return list(found.values())

    def _belongs(self, process: _Process, found: Collection[int]) -> bool:
        descends = self._leader is not None and process.parent in found
        return descends or process.group in self._groups or not self._markers.isdisjoint(process.markers)


def _living() -> list[_Process]:
    """All but this one."""
    import psutil

    processes = []
    for pid in set(psutil.pids()) - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            process, markers = psutil.Process(pid), ""
            if process.status() != psutil.STATUS_ZOMBIE:
                with suppress(psutil.AccessDenied):
                    markers = process.environ().get(_VARIABLE, "")
                processes.append(_Process(pid, process.ppid(), os.getpgid(pid), markers.split(" ") if markers else []))
    return processes


def _signal(processes: Iterable[_Process], number: int) -> bool:
    """Whether any got it. A group is signalled as one, so that it cannot fork its way out."""
    # 0 and 1 would mean our own group and every process.
    spared = (0, 1, os.getpgrp())
    reached = False
    for target in {each.pid if each.group in spared else -each.group for each in processes}:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)
            reached = True
    return reached
