"""The fields of a transcript row that hooktrace reads. Content stays undecoded."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct, field, json

from hooktrace.claude.decoding import NOTHING, FilePath, Milliseconds, Name, Quantity
from hooktrace.claude.payloads import ToolResult


class CacheCreation(Struct, gc=False):
    ephemeral_1h_input_tokens: Quantity = 0


class ServerTools(Struct, gc=False):
    web_search_requests: Quantity = 0


class Iteration(Struct, gc=False):
    input_tokens: Quantity = 0
    output_tokens: Quantity = 0
    cache_read_input_tokens: Quantity = 0
    cache_creation_input_tokens: Quantity = 0
    cache_creation: CacheCreation | None = None
    server_tool_use: ServerTools | None = None
    model: Name | None = None
    type: Name = ""


class ApiUsage(Iteration, gc=False):
    speed: Name | None = None
    inference_geo: Name | None = None
    service_tier: Name | None = None
    iterations: Raw = NOTHING


class CacheMiss(Struct, gc=False):
    type: Name = ""
    cache_missed_input_tokens: Quantity = 0


class Diagnostics(Struct, gc=False):
    cache_miss_reason: CacheMiss | None = None


class Block(Struct, gc=False):
    type: Name = ""
    id: Name = ""
    name: Name = ""
    tool_use_id: Name = ""
    is_error: bool | None = None
    text: Raw = NOTHING
    input: Raw = NOTHING
    content: Raw = NOTHING


class Message(Struct, gc=False):
    id: Name = ""
    model: Name = ""
    content: str | list[Block] = ""
    stop_reason: Name | None = None
    usage: ApiUsage | None = None
    diagnostics: Diagnostics | None = None


class ApiError(Struct, gc=False):
    status: Quantity | None = None


class CompactMetadata(Struct, rename="camel", gc=False):
    trigger: Name = ""
    pre_tokens: Quantity = 0
    post_tokens: Quantity = 0
    duration_ms: Milliseconds = 0


class ModelTotals(Struct, rename="camel", gc=False):
    input_tokens: Quantity = 0
    output_tokens: Quantity = 0
    cache_read_input_tokens: Quantity = 0
    cache_creation_input_tokens: Quantity = 0
    cache_creation_1h_input_tokens: Quantity = field(default=0, name="cacheCreationEphemeral1hInputTokens")
    web_search_requests: Quantity = 0
    cost_usd: float = field(default=0, name="costUSD")


class RequestParams(Struct, gc=False):
    model: Name = ""


class QuotaLimits(Struct, rename="camel", gc=False):
    status: Name = "rejected"
    rate_limit_type: Name = ""
    resets_at: float = 0


class PermissionDecision(Struct, rename="camel", gc=False):
    source: Name = ""
    reason_type: Name = ""


class HookRun(Struct, rename="camel", gc=False):
    duration_ms: Milliseconds = 0


class Row(Struct, rename="camel", gc=False):
    # In the order in which the client writes them, because msgspec looks for each field after the one before.
    is_sidechain: bool = False
    agent_id: Name = ""
    prompt_id: Name = ""
    type: Name = ""
    message: Message | None = None
    request_id: Name = ""
    request_ref: Name = ""
    requested_model: Name = ""
    is_meta: bool = False
    uuid: Name = ""
    timestamp: Annotated[datetime, Meta(tz=True)] | None = None
    effort: Name = ""
    permission_mode: Name = ""
    tool_use_result: ToolResult | str | list[Raw] | None = None
    permission_decision: PermissionDecision | None = None
    cwd: FilePath = ""
    session_id: Name = ""
    version: Name = ""
    git_branch: Name | None = None

    request_session_id: Name = ""
    forked_from: Raw = NOTHING
    attribution_skill: Name = ""
    attribution_mcp_server: Name = ""
    turn_origin: Raw = NOTHING
    is_compact_summary: bool = False
    tool_denial_kind: Name = ""
    tool_call_ended: Name = ""

    subtype: Name = ""
    error: str | ApiError | None = None
    is_api_error_message: bool = False
    api_error_status: Quantity = 0
    quota_limits: QuotaLimits | None = None
    retry_attempt: Quantity = 0
    retry_in_ms: Milliseconds = 0
    hook_infos: list[HookRun] | None = None
    hook_errors: list[Raw] | None = None
    compact_metadata: CompactMetadata | None = None

    operation: Name = ""
    content: Raw = NOTHING
    id: Name = ""
    params: RequestParams | None = None
    base: Name = ""
    tail: list[Raw] | None = None
    tool_use_id: Name = ""
    model_usage: dict[Name, ModelTotals | None] | None = None
    has_unknown_model_cost: bool = False


class AgentMeta(Struct, rename="camel"):
    agent_type: Name = ""
    tool_use_id: Name = ""
    request_shape: Name = ""


# Not strict: a gateway may give a count as 12.0 or "12", and the client writes what it got.
ROW = json.Decoder(Row, strict=False)
ITERATIONS = json.Decoder(list[Iteration], strict=False)
AGENT_META = json.Decoder(AgentMeta)
