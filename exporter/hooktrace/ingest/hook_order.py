"""The order in which hooks ran. Their files' times give it, unless the clock was set back. Then their shells' pids do.

Pids wrap around, which looks just like such a step, so their order counts only where something else supports it.
"""

from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter, itemgetter

from hooktrace.ingest.anchors import Anchors, HookObservations
from hooktrace.ingest.spool import Entry
from hooktrace.tracing import observations as seen
from hooktrace.tracing.spans import MILLISECOND

# Hooks that run side by side finish out of order by less than this.
OVERLAP = 100 * MILLISECOND
# The pids on either side of a step differ by less than this on a quiet machine, and across a wrap by far more.
NEAR_PIDS = 1000
MOST_STEPS = 8


def _gaps_at_steps(by_pid: Iterable[tuple[int, int]]) -> list[int]:
    """From pids and times: how far the pid moves wherever the time goes back."""
    return [pid - earlier for (earlier, before), (pid, at) in pairwise(by_pid) if at < before - OVERLAP]


def of_files(by_time: list[Entry]) -> list[Entry]:
    by_pid = sorted(by_time, key=attrgetter("shell"))
    gaps = _gaps_at_steps(map(attrgetter("shell", "at"), by_pid))
    return by_pid if 0 < len(gaps) <= MOST_STEPS and max(gaps) < NEAR_PIDS else by_time


def true_order(hooks: list[HookObservations], anchors: Anchors) -> tuple[list[HookObservations], dict[int, int]]:
    """One session's hooks in the order that contradicts their ids least, with their anchors."""
    if not _gaps_at_steps(sorted([(_shell(hook), hook[0].at) for hook in hooks], key=itemgetter(0))):
        return hooks, anchors.find(hooks)
    orders = (hooks, sorted(hooks, key=lambda hook: hook[0].at), sorted(hooks, key=_shell))
    return min(((order, anchors.find(order)) for order in orders), key=lambda pair: _contradictions(*pair))


def _shell(hook: HookObservations) -> int:
    return hook[0].shell if isinstance(hook[0], seen.Heard) else 0


def _contradictions(hooks: list[HookObservations], found: dict[int, int]) -> int:
    count, ended, reached = 0, set(), -1
    for number, hook in enumerate(hooks):
        one = hook[-1]
        if isinstance(one, seen.Started):
            count += number > 0 and one.source == "startup"
        elif isinstance(one, seen.ToolEnded):
            ended.add(one.id)
        elif isinstance(one, seen.ToolStarted | seen.Prompted) and not one.agent:
            count += one.id in ended if isinstance(one, seen.ToolStarted) else number not in found
        if number in found and not one.agent:
            count += found[number] < reached
            reached = found[number]
    return count
