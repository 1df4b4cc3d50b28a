"""Wrong clocks, poisoned inputs and changing destinations, all at once, leave exact totals and whole traces."""

import os
from collections import Counter
from random import Random

import pytest

from tests.ingest.test_clocks import COUNTERS, script_of
from tests.support import clocks, poisons
from tests.support.expectations import TOKEN_ATTRIBUTES, whole_traces

SEEDS = range(int(os.environ.get("HOOKTRACE_TEST_SEEDS", "40")))
SCRIPTS = ("slow-new", "slow-old", "talk-new", "quick-new", "2.1.358/parallel_tools", "2.1.358/background_subagent")
# A delayed poison costs a session its saved state. What was open is then told from the stored spans' times, which needs
# a clock that is right. test_isolation.py has those.
POISONS = sorted(name for name in poisons.POISONS if poisons.DELAYED not in name)
ADDRESSES = [f"http://127.0.0.1:{port}" for port in (1, 2, 3)]
STEADY = "http://127.0.0.1:4"


def some_destinations(random):
    """One is always there, under changing names. The others come, go and trade names."""
    addresses = [STEADY, *random.sample(ADDRESSES, random.randint(0, 2))]
    return {name: {"endpoint": address} for name, address in zip(random.sample("abcd", 3), addresses, strict=False)}


def change_destinations_meanwhile(one, random):
    write = one.write

    def write_and_change(steps):
        if random.random() < 0.1:
            one.configure(destinations=some_destinations(random))
        if random.random() < 0.2:
            one.deliver(random.choice([STEADY, *ADDRESSES]))
        return write(steps)

    one.write = write_and_change


def totals(spans):
    whole_traces(spans)
    tokens = {key: sum(span["attributes"].get(key, 0) for span in spans) for key in TOKEN_ATTRIBUTES.values()}
    return tokens, Counter((span["name"], span["outcome"]) for span in spans if span["kind"] != "wait")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_destination_gets_whole_traces_with_exact_totals(pipeline, seed):
    random = Random(seed)
    script = script_of(random.choice(SCRIPTS))
    calm = pipeline().catch_up(script)
    for name in random.sample(POISONS, random.randint(0, 2)):
        script = poisons.POISONS[name](script, random.randrange(len(script)))
    script, distortions = clocks.distort(script, random)
    one = pipeline(destinations=some_destinations(random))
    change_destinations_meanwhile(one, random)
    with poisons.armed():
        one.follow(script, restarts=False).pass_time(10).settle()
        assert [one.metric(name) for name in COUNTERS] == [calm.metric(name) for name in COUNTERS], distortions
        assert totals(one.deliver().received[STEADY]) == totals(calm.spans()), distortions

        # Those that were away get the parents that they lack by themselves, and the rest on request.
        one.configure(destinations={address: {"endpoint": address} for address in (STEADY, *ADDRESSES)}).deliver()
        for address in ADDRESSES:
            whole_traces(one.received[address])
        one.backfill(export=True)
    for address in (STEADY, *ADDRESSES):
        assert totals(one.deliver().received[address]) == totals(calm.spans()), distortions
