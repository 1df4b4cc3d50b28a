"""Wrong clocks, as functions from a script to a script.

A distorted script keeps its true order, and each step its true time in `really_at`. `Pipeline.follow` plays it as it
happened, and `Pipeline.catch_up` leaves it as a backlog. Distortions can be combined, steps first.
"""

from random import Random

from hooktrace.demo.script import Step, starting_at
from hooktrace.tracing.spans import SECOND


class Distorted(Step):
    """`really_at` is by a clock that is always right, and `daemon_at` by the daemon's."""


def _moved(step, by, daemon_too=False):
    moved = Distorted(*starting_at([step], step.at + by)[0])
    moved.really_at = really_at(step)
    moved.daemon_at = daemon_at(step) + by * daemon_too
    return moved


def really_at(step):
    return getattr(step, "really_at", step.at)


def daemon_at(step):
    return getattr(step, "daemon_at", step.at)


def step_clock(script, index, seconds):
    """The machine's clock is set forward, or back, just before this step."""
    by = int(seconds * SECOND)
    return [_moved(step, by * (number >= index), daemon_too=True) for number, step in enumerate(script)]


def skew_spool(script, seconds):
    """The spool's file system has a clock of its own."""
    return [_moved(step, 0 if step.file else int(seconds * SECOND)) for step in script]


def skew_transcript(script, seconds):
    """The client has a clock of its own."""
    return [_moved(step, int(seconds * SECOND) if step.file else 0) for step in script]


def coarse_spool(script, tick=1):
    """The spool's file system keeps times in ticks of this many seconds."""
    return [_moved(step, 0 if step.file else -(step.at % (tick * SECOND))) for step in script]


def without_prompt_ids(script):
    """The hooks of client 2.1.136."""
    return [
        step._replace(record={name: value for name, value in step.record.items() if name != "prompt_id"})
        for step in script
    ]


def distort(script, random: Random):
    """The script under one or more wrong clocks, and what was done to it."""
    done = []
    while not done:
        for _ in range(random.choice((0, 0, 1, 1, 2))):
            done.append((step_clock, random.randrange(1, len(script)), random.choice((-3600, -3600, -5, -2, 7, 3600))))
        if random.random() < 0.4:
            done.append((random.choice((skew_spool, skew_transcript)), random.choice((-5, 5))))
        if random.random() < 0.3:
            done.append((coarse_spool, random.choice((1, 2))))
    for function, *arguments in done:
        script = function(script, *arguments)
    return script, [(function.__name__, *arguments) for function, *arguments in done]
