"""Finds the transcript row that reports the same thing as a hook. Such a row is the hook's anchor."""

from bisect import bisect_left
from collections import defaultdict
from itertools import islice

from hooktrace.claude.transcript_files import Item
from hooktrace.tracing import observations as seen
from hooktrace.tracing.clock import LARGEST_SKEW, TICK, is_coarse
from hooktrace.tracing.models import LAST_RESPONSES
from hooktrace.tracing.spans import SECOND
from hooktrace.tracing.state import Session

HookObservations = list[seen.Observation]

# A prompt's hook and row are this close, where the clocks agree.
CLOSE = SECOND
SAMPLE = 8
NEW_TRANSCRIPT = ("startup", "clear")
AFTER_A_STOP = (seen.Prompted, seen.CommandTyped, seen.StopRefused, seen.StopConfirmed)


def begin_transcript(hooks: list[HookObservations], sources: tuple[str, ...] = NEW_TRANSCRIPT) -> bool:
    """Whether these are the first hooks of a session that has no earlier rows. Some events can precede SessionStart."""
    return any(isinstance(hook[0], seen.Started) and hook[0].source in sources for hook in hooks[:3])


class Anchors:
    def __init__(self, session: Session, rows: list[Item]) -> None:
        self._session, self._rows = session, rows
        self._by_id: dict[tuple[type, str], int] = {}
        self._prompts: list[int] = []
        self._prompts_by_id: dict[str, list[int]] = {}
        self._by_agent: dict[str, list[int]] = defaultdict(list)
        for index, item in enumerate(rows):
            if item[1]:
                self._by_agent[item[1][0].agent].append(index)
            for one in item[1]:
                if type(one) is seen.ToolStarted or type(one) is seen.ToolEnded:
                    self._by_id[type(one), one.id] = index
                elif type(one) is seen.Prompted and not one.agent:
                    self._prompts.append(index)
                    self._prompts_by_id.setdefault(one.prompt_id, []).append(index)

    def find(self, hooks: list[HookObservations]) -> dict[int, int]:
        """The index of its anchor for the index of each hook that has one."""
        found: dict[int, int] = {}
        unnamed, prompt_id = [], ""
        for number, hook in enumerate(hooks):
            one = hook[-1]
            if type(one) is seen.ToolStarted or type(one) is seen.ToolEnded:
                if (index := self._by_id.get((type(one), one.id))) is not None:
                    found[number] = index
            elif type(one) is seen.Prompted and not one.agent:
                if not one.prompt_id:
                    unnamed.append(number)
                # A message that is typed into a turn repeats the turn's id, and a fork gives its copied rows that id.
                elif one.prompt_id != prompt_id and (indexes := self._prompts_by_id.get(one.prompt_id)):
                    found[number] = self._nearest(indexes, one.at - self._session.skew)
                prompt_id = one.prompt_id
        if unnamed and self._prompts:
            times = [(number, hooks[number][0].at) for number in unnamed]
            found |= self._pair_prompts(times, begin_transcript(hooks))
        self._add_stops(hooks, found)
        return found

    def _nearest(self, indexes: list[int], at: int) -> int:
        return min(indexes, key=lambda index: abs(self._rows[index][0] - at))

    def _pair_prompts(self, hooks: list[tuple[int, int]], is_new: bool) -> dict[int, int]:
        """Prompts with no id are paired in their order, under the difference of the clocks that pairs the most."""
        session, rows = self._session, self._prompts
        # The other half of these was folded earlier.
        for half in session.half_seen:
            if half.by_hook and rows and abs(self._rows[rows[0]][0] - half.at) < TICK:
                rows = rows[1:]
            elif not half.by_hook and hooks and abs(hooks[0][1] - session.skew - half.at) < TICK:
                hooks = hooks[1:]
        if not (is_new or session.is_live):
            # The transcript begins with history, so the hooks belong to the last rows.
            hooks, rows = hooks[::-1], rows[::-1]
        pairs = self._pairs(hooks, rows, session.skew)
        starts_right = not (is_new and rows) or rows[0] in pairs.values()
        if not hooks or (starts_right and len(pairs) == min(len(hooks), len(rows))):
            return pairs
        sample = hooks if len(hooks) <= 2 * SAMPLE else hooks[:SAMPLE] + hooks[-SAMPLE:]
        guesses = [hooks[0][1] - self._rows[index][0] for index in rows]
        guesses = [guess for guess in guesses if abs(guess) < LARGEST_SKEW][: 16 * SAMPLE]
        # Of equally good guesses the first wins. In a new transcript, that is the one that pairs the first prompts.
        guesses.insert(0 if starts_right else 1, session.skew)
        skew = max(guesses, key=lambda skew: len(self._pairs(sample, rows, skew)))
        pairs = self._pairs(hooks, rows, skew)
        if len(hooks) == len(rows) > 1 and len(pairs) == len(rows) - 1:
            # The clock was set between one prompt's row and its hook.
            return {number: index for (number, _), index in zip(hooks, rows, strict=True)}
        return pairs

    def _pairs(self, hooks: list[tuple[int, int]], rows: list[int], skew: int) -> dict[int, int]:
        pairs, start = {}, 0
        for number, at in hooks:
            earliest, latest = at - skew - CLOSE, at - skew + (TICK if is_coarse(at) else CLOSE)
            for position in range(start, len(rows)):
                if earliest <= self._rows[rows[position]][0] <= latest:
                    pairs[number], start = rows[position], position + 1
                    break
        return pairs

    def _add_stops(self, hooks: list[HookObservations], found: dict[int, int]) -> None:
        """A stop has no id. Its anchor is the row that ends the run next, after the anchors of the hooks before it."""
        reached: dict[str, int] = {}
        for number, hook in enumerate(hooks):
            one = hook[-1]
            if number in found:
                reached[one.agent] = found[number] + 1
            elif type(one) is seen.Prompted:
                reached[one.agent] = len(self._rows)
            elif (
                type(one) is seen.Stopped or (type(one) in (seen.Failed, seen.Interrupted) and is_coarse(one.at))
            ) and (index := self._last_row(one.agent, reached.get(one.agent, 0))) is not None:
                found[number], reached[one.agent] = index, index + 1

    def _last_row(self, agent: str, start: int) -> int | None:
        last, response = None, ""
        indexes = self._by_agent[agent]
        for index in islice(indexes, bisect_left(indexes, start), None):
            one = self._rows[index][1][0]
            if type(one) is seen.Failed or type(one) is seen.Interrupted:
                return index if last is None else last
            if type(one) is seen.Responded and one.stop_reason in LAST_RESPONSES and response in ("", one.id):
                last, response = index, one.id
            elif last is not None or (type(one) in AFTER_A_STOP and not agent):
                break
        return last
