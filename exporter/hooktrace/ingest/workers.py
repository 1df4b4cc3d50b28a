"""Runs batches of work in other processes, and gives their results back in order."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeVar

MAX_WORKERS = 4
Batch = TypeVar("Batch")
Result = TypeVar("Result")

_work: Callable[[Any], Any]
_until_exit = ExitStack()


def _start_worker(make_worker: Callable[[], AbstractContextManager[Callable[[Any], Any]]]) -> None:
    global _work
    # Ctrl-C is the parent's to handle, and a parent that is killed takes its workers along.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The fold makes no cycles, so the collector would only cost time.
    gc.disable()
    _work = _until_exit.enter_context(make_worker())


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(batch: object) -> Any:
    return _work(batch)


@contextmanager
def results(
    make_worker: Callable[[], AbstractContextManager[Callable[[Batch], Result]]], batches: Sequence[Batch]
) -> Iterator[Iterator[tuple[Batch, Result]]]:
    """The workers are forked on entry. Open the store only after that: a SQLite connection must not cross a fork."""
    if len(batches) < 2:
        with make_worker() as work:
            yield ((batch, work(batch)) for batch in batches)
        return
    workers, waiting = min(MAX_WORKERS, os.cpu_count() or 1), deque(batches)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (make_worker,)) as pool:
        # Only a few are handed out ahead, which bounds the memory that their results take.
        ahead = [waiting.popleft() for _ in range(min(workers + 2, len(waiting)))]
        pending = deque((batch, pool.submit(_run, batch)) for batch in ahead)

        def in_order() -> Iterator[tuple[Batch, Result]]:
            while pending:
                batch, future = pending.popleft()
                if waiting:
                    pending.append((waiting[0], pool.submit(_run, waiting.popleft())))
                yield batch, future.result()

        yield in_order()
