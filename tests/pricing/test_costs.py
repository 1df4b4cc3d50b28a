"""What a call costs. tests/live holds the same rates to the real client."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage as Tokens
from genai_prices import calc_price
from genai_prices.data_snapshot import get_snapshot

from hooktrace.demo.script import Step
from hooktrace.ingest.policy import Policy
from hooktrace.tracing.spans import SECOND, Origin, Span
from hooktrace.tracing.usage import Usage
from tests.support.author import USAGE, Author

COST, LOWER_BOUND = "hooktrace.cost.usd", "hooktrace.cost.lower_bound"
# At $5 a million, as Opus 4.6 to 4.8 cost, this is $0.50.
INPUT_ONLY = dict.fromkeys(USAGE, 0) | {"input_tokens": 100_000}
THREE_SEARCHES = {"server_tool_use": {"web_search_requests": 3}}
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3"


def one_call(pipeline, settings=(), requested="", **response):
    session = Author().start().prompt().response(**response)
    if requested:
        session[-1].record["requestedModel"] = requested
    one = pipeline(**dict(settings)).catch_up(session.hook("Stop").end())
    return one, one.spans("model")[0]["attributes"]


@pytest.fixture
def prices(pipeline):
    one = pipeline()
    return Policy.of(one.home, one.config).prices


def span_of(model, usage, when=datetime(2026, 12, 1, tzinfo=UTC)):
    at = int(when.timestamp()) * SECOND
    return Span("model", model, "", 1, 0, at, at, "ok", Origin(), "", {}, usage=usage)


@pytest.mark.parametrize("provider", ["anthropic", "deepseek"])
def test_cost_is_the_list_price_on_that_day_and_hour(prices, provider):
    for model in get_snapshot().find_provider(None, provider, None).models:
        for when in (datetime(2025, 6, 1, 9, tzinfo=UTC), *(datetime(2026, 12, 1, h, tzinfo=UTC) for h in (0, 2, 20))):
            for cached in (1000, 300_000):
                counts = {"cache_read_tokens": cached, "cache_write_tokens": 20, "cache_write_1h_tokens": 15}
                tokens = Tokens(input_tokens=30 + cached, output_tokens=50, web_searches=2, **counts)
                listed = calc_price(tokens, model.id, provider_id=provider, genai_request_timestamp=when)
                cost = prices.cost(span_of(model.id, Usage(10, 50, cached, 20, 15, 2), when))
                assert cost.total == pytest.approx(float(listed.total_price)), (model.id, when)


@pytest.mark.parametrize(
    ("name", "like"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
        ("claude-opus-4-20250514", "claude-opus-4-0"),
        ("claude-opus-4-7[1m]", "claude-opus-4-7"),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("claude-mythos-5", "claude-fable-5"),
        ("openai/gpt-5", "gpt-5"),
        ("gemini/gemini-2.5-flash", "gemini-2.5-flash"),
        ("deepseek/deepseek-chat", "deepseek-chat"),
        ("z-ai/glm-4.6", "openrouter/z-ai/glm-4.6"),
    ],
)
def test_other_names_of_a_model_have_its_price(prices, name, like):
    usage = Usage(1000, 100)
    assert prices.cost(span_of(name, usage)).total == prices.cost(span_of(like, usage)).total > 0


@pytest.mark.parametrize(
    "name",
    [
        "deepseek-r1:8b",
        "gpt-oss:20b",
        "gpt-oss-20b",
        "openai/gpt-oss-20b",
        "codestral:latest",
        "ollama/deepseek-r1",
        "deepseek-r1-distill-qwen-7b",
        "claude-opus-4-10",
        "claude-opus-4-6-turbo",
    ],
)
def test_local_or_unknown_model_does_not_get_the_price_of_a_similar_name(prices, name):
    assert prices.cost(span_of(name, Usage(1000, 100))) is None


@pytest.mark.parametrize(
    ("model", "terms", "dollars"),
    [
        ("claude-opus-4-6", {"speed": "fast"}, 3),
        ("claude-opus-4-7", {"speed": "fast"}, 3),
        ("claude-opus-4-8", {"speed": "fast"}, 1),
        ("claude-opus-4-8", {"inference_geo": "us"}, 0.55),
        ("claude-opus-4-8", {"inference_geo": "not_available", "speed": "standard"}, 0.5),
        ("claude-opus-4-6", {"speed": "fast", "inference_geo": "us"} | THREE_SEARCHES, 3.33),
        ("eu.anthropic.claude-opus-4-6-v1", {}, 0.55),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", {}, 1.5),
        ("us-gov.anthropic.claude-opus-4-6-v1", {}, None),
        ("claude-opus-4-5", {"speed": "fast"}, None),
        ("claude-opus-4-8", {"speed": "turbo"}, None),
        ("claude-opus-4-8", {"inference_geo": "eu"}, None),
        ("claude-opus-4-8", {"service_tier": "flex"}, None),
    ],
)
def test_speed_and_region_change_the_rate_and_an_unknown_variant_is_unpriced(pipeline, model, terms, dollars):
    _, facts = one_call(pipeline, model=model, usage=INPUT_ONLY | terms)
    assert facts.get(COST) == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("requested", "dollars", "is_lower_bound"),
    [
        ("us.anthropic.claude-opus-4-6-v1", 0.55, False),
        ("global.anthropic.claude-opus-4-6-v1", 0.5, False),
        (PROFILE, 0.5, True),
        ("", 0.5, True),
    ],
)
def test_bedrocks_endpoint_comes_from_the_request(pipeline, requested, dollars, is_lower_bound):
    _, facts = one_call(pipeline, (), requested, id=f"msg_bdrk_{'0' * 24}", model="claude-opus-4-6", usage=INPUT_ONLY)
    assert (facts[COST], LOWER_BOUND in facts) == (pytest.approx(dollars), is_lower_bound)


def test_unknown_model_is_unpriced_not_free(pipeline):
    one, facts = one_call(pipeline, model="in-house-9")
    assert COST not in facts
    assert (one.metric("unpriced_calls_total"), one.sessions()[0]["unpriced_calls"]) == ({"in-house-9": 1}, 1)


def test_users_own_price_takes_precedence(pipeline):
    _, facts = one_call(pipeline, {"prices": {"claude-opus-5-6": {"input": 1e3, "output": 2e3}}})
    assert facts[COST] == pytest.approx((10 + 2 * 50 + 0.1 * 100 + 1.25 * 20) / 1000)


def test_users_own_price_may_name_a_profile_by_its_whole_arn(pipeline):
    _, facts = one_call(pipeline, {"prices": {PROFILE: {"input": 7, "output": 9}}}, model=PROFILE, usage=INPUT_ONLY)
    assert facts[COST] == pytest.approx(0.7)


def test_hosts_public_account_stays_in_a_models_name_and_finds_its_price(pipeline):
    _, facts = one_call(pipeline, model="accounts/fireworks/models/gpt-oss-120b")
    assert facts[COST] > 0


def test_users_own_price_keeps_what_it_does_not_name(pipeline):
    usage = INPUT_ONLY | {"speed": "fast"} | THREE_SEARCHES
    settings = {"prices": {"claude-opus-4-8": {"input": 4, "output": 20}}}
    _, facts = one_call(pipeline, settings, model="claude-opus-4-8", usage=usage)
    assert (facts[COST], facts["hooktrace.context.window"]) == (pytest.approx(0.83), 1_000_000)


def test_users_own_price_can_name_all_of_it(pipeline):
    usage = INPUT_ONLY | {"speed": "fast"} | THREE_SEARCHES
    price = {"input": 1, "output": 2, "web_search": 1, "fast_multiple": 5, "context_window": 128_000}
    _, facts = one_call(pipeline, {"prices": {"in-house-9": price}}, model="in-house-9", usage=usage)
    assert (facts[COST], facts["hooktrace.context.window"]) == (pytest.approx(3.5), 128_000)


def test_advisor_tokens_count_under_their_own_model(pipeline):
    iterations = [
        USAGE | {"type": "message"},
        {"type": "advisor_message", "model": "claude-opus-5", "output_tokens": 7},
    ]
    one, _ = one_call(pipeline, usage={"iterations": iterations})
    tokens = one.metric("tokens_total")
    assert (tokens["claude-opus-5-6,output"], tokens["claude-opus-5,output"]) == (50, 7)


@pytest.mark.parametrize(("missed", "rebuilt"), [(400_000, 400_000), (10**7, 10**6)])
def test_cache_miss_costs_no_more_than_was_written(pipeline, missed, rebuilt):
    reason = {"cache_miss_reason": {"type": "model_changed", "cache_missed_input_tokens": missed}}
    one, _ = one_call(pipeline, diagnostics=reason, usage={"cache_creation_input_tokens": 10**6})
    assert one.metric("cache_miss_tokens_total") == {"model_changed": rebuilt}
    assert one.metric("cache_miss_cost_usd_total") == {"model_changed": pytest.approx((5 - 0.2) * rebuilt / 1e6)}


@pytest.mark.parametrize(
    ("model", "requested", "terms", "prompt", "by_client", "dollars"),
    [
        ("claude-opus-4-8", "", {"speed": "fast"}, 100_000, 2, 1),
        ("claude-opus-4-8", "", {"speed": "fast"}, 100_000, 1.5, 0.5),
        ("claude-opus-4-8", "", {}, 100_000, 1.5, 1),
        ("claude-opus-4-8", "", {"speed": "fast"}, 100_000, 1.7, 0.7),
        # The client's prices are not the list's: a discount, no long-prompt tier, and no regional rate.
        ("claude-opus-4-8", "", {"speed": "fast"}, 100_000, 1.2, 1),
        ("claude-sonnet-4-5", "", {}, 300_000, 1.8, 1.8),
        ("claude-opus-4-8", "us.anthropic.claude-opus-4-8", {}, 100_000, 1, 0.55),
        ("claude-opus-4-8", PROFILE, {}, 100_000, 1, 0.5),
    ],
)
def test_compaction_has_the_rate_at_which_it_ran(pipeline, model, requested, terms, prompt, by_client, dollars):
    session = Author().start().prompt().response(model=model, usage=INPUT_ONLY | {"input_tokens": prompt} | terms)
    session.hook("Stop").row("system", subtype="compact_boundary", compactMetadata={"preTokens": prompt}).end()
    totals = {requested or model: {"inputTokens": 2 * prompt, "costUSD": by_client}}
    session.append(Step(session.now, {"type": "cost-state", "modelUsage": totals}, f"{session.file}.jsonl"))
    _, rest = (span["attributes"] for span in pipeline().catch_up(session).spans("model"))
    assert (rest["gen_ai.response.model"], rest[COST]) == (model, pytest.approx(dollars))
