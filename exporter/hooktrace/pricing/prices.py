"""A model's price at a time: the user's own, or else the list price, which is looked up once and kept."""

import logging
import re
import subprocess
import sys
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import msgspec

from hooktrace.config import Price
from hooktrace.home import write_atomically
from hooktrace.tracing.usage import PriceCard, Rates

DatedCards = list[tuple[int, PriceCard]]
"""Each card with the time from which it holds."""
log = logging.getLogger(__name__)


class Schedule(msgspec.Struct):
    standard: DatedCards
    fast: DatedCards


class _Cache(msgspec.Struct):
    version: str
    schedules: dict[str, Schedule | None] = {}


def _base_name(model: str) -> str:
    """Without what Bedrock, Vertex AI and snapshot dates add, as in `us.anthropic.claude-x-20260101-v1:0`."""
    match = re.search(r"claude-.*?(?=[-@]20\d{6}|-v\d+(:\d+)?$|\[|$)", model)
    return match[0] if match else model


def _from_setting(price: Price) -> Schedule:
    def given(value: float | None, share_of_input: float) -> float:
        return price.input * share_of_input if value is None else value

    rates = Rates(
        price.input,
        price.output,
        given(price.cache_read, 0.1),
        given(price.cache_write, 1.25),
        given(price.cache_write_1h, 2),
    )
    cards = [(0, PriceCard([(0, rates)]))]
    return Schedule(cards, cards)


class Prices:
    def __init__(self, cache_file: Path, overrides: dict[str, Price]) -> None:
        self._file, self._overrides = cache_file, overrides
        self._schedules: dict[str, Schedule | None] = {}

    def card(self, model: str, fast: bool, at: int) -> PriceCard | None:
        if model not in self._schedules:
            own = self._overrides.get(model) or self._overrides.get(_base_name(model))
            self._schedules[model] = _from_setting(own) if own else self._listed(model)
        if schedule := self._schedules[model]:
            for since, card in reversed(schedule.fast if fast else schedule.standard):
                if since <= at:
                    return card
        return None

    @cached_property
    def _version(self) -> str:
        return version("genai-prices")

    def _read_cache(self) -> _Cache:
        try:
            cache = msgspec.json.decode(self._file.read_bytes(), type=_Cache)
        except (OSError, msgspec.DecodeError):
            return _Cache(self._version)
        return cache if cache.version == self._version else _Cache(self._version)

    def _listed(self, model: str) -> Schedule | None:
        cache, base = self._read_cache(), _base_name(model)
        name = model[model.find(base) :]
        if base not in cache.schedules and name not in cache.schedules and name.isprintable():
            command = [sys.executable, "-P", "-m", "hooktrace.pricing.price_list", name]
            try:
                output = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
                cache.schedules |= msgspec.json.decode(output, type=dict[str, Schedule | None])
                write_atomically(self._file, msgspec.json.encode(cache))
            except (OSError, subprocess.SubprocessError) as error:
                log.warning("The list prices could not be looked up (%s).", type(error).__name__)
        return cache.schedules.get(base) or cache.schedules.get(name)
