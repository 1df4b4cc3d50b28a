"""Prints list prices from genai-prices. Run as a child process, because that library keeps 80 MB once loaded."""

import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import msgspec
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from hooktrace.pricing.prices import DatedCards, Schedule
from hooktrace.tracing.spans import SECOND
from hooktrace.tracing.usage import PriceCard, Rates

FIRST_DAY = datetime(2025, 1, 1, tzinfo=UTC)


def _rate(price: Decimal | TieredPrices | None, context: int) -> float:
    if isinstance(price, TieredPrices):
        return float([price.base, *(tier.price for tier in price.tiers if context >= tier.start)][-1])
    return float(price or 0)


def _card(model: ModelInfo, price: ModelPrice) -> PriceCard:
    write = price.cache_write_mtok or price.input_mtok
    read = price.cache_read_mtok or price.input_mtok
    parts = (price.input_mtok, price.output_mtok, read, write, price.cache_write_1h_mtok or write)
    starts = {0, *(tier.start for part in parts if isinstance(part, TieredPrices) for tier in part.tiers)}
    search = _rate(price.web_searches_kcount, 0) / 1000
    tiers = [(start, Rates(*(_rate(part, start) for part in parts), search=search)) for start in sorted(starts)]  # type: ignore[misc]
    return PriceCard(tiers, model.context_window or 0)


def _dated_cards(model: ModelInfo, speed: str) -> DatedCards:
    def price_on(day: int) -> ModelPrice:
        return model.get_prices(FIRST_DAY + timedelta(day), price_context={"speed": speed})

    cards, current = [(0, _card(model, price_on(0)))], price_on(0)
    for week in range(7, (datetime.now(UTC) - FIRST_DAY).days + 400, 7):
        if price_on(week) != current:
            day = next(day for day in range(week - 6, week + 1) if price_on(day) != current)
            current = price_on(week)
            cards.append((int((FIRST_DAY + timedelta(day)).timestamp()) * SECOND, _card(model, current)))
    return cards


def _find(name: str) -> ModelInfo | None:
    try:
        return calc_price(Usage(input_tokens=1), name, provider_id="anthropic" if "claude" in name else None).model
    except LookupError:
        return None


def main(name: str) -> None:
    provider = get_snapshot().find_provider(None, "anthropic", None)
    models = {model.id: model for model in provider.models} | {name: _find(name)}
    schedules = {
        key: Schedule(_dated_cards(model, "standard"), _dated_cards(model, "fast")) if model else None
        for key, model in models.items()
    }
    sys.stdout.buffer.write(msgspec.json.encode(schedules))


if __name__ == "__main__":
    main(sys.argv[1])
