"""A hook that is wired twice runs twice at once, with the same payload."""

from msgspec import Struct

from hooktrace.claude.hooks import Hook
from hooktrace.tracing.clock import TICK, is_coarse
from hooktrace.tracing.spans import SECOND

TURN_BOUNDARIES = ("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd")


class Duplicates(Struct):
    """Checksums of the last seconds' payloads, by client."""

    recent: dict[tuple[int, int], int] = {}
    boundaries: dict[int, int] = {}

    def is_repeat(self, hook: Hook, checksum: int) -> bool:
        pid = hook.client.pid
        if abs(hook.at - self.recent.get((pid, checksum), 0)) < SECOND + (TICK if is_coarse(hook.at) else 0):
            return True
        # Older clients can give two quick turns the same Stop payload, but a prompt lies between them.
        if hook.payload.hook_event_name in TURN_BOUNDARIES:
            self.recent.pop((pid, self.boundaries.get(pid, 0)), None)
            self.boundaries[pid] = checksum
        self.recent[pid, checksum] = hook.at
        return False

    def forget_before(self, at: int) -> None:
        self.recent = {key: seen for key, seen in self.recent.items() if abs(at - seen) < SECOND + TICK}
        self.boundaries = {pid: last for pid, last in self.boundaries.items() if (pid, last) in self.recent}
