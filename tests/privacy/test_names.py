"""A name is kept once the client has confirmed it. test_planted.py shows that others are not."""

import pytest

from hooktrace.claude import names
from tests.support.author import Author, hooks_only, rows_only, use

ACCOUNT = "arn:aws:bedrock:us-east-1:123456789012"


@pytest.fixture
def imported(pipeline):
    def spans(session, kind):
        one = pipeline()
        one.write(rows_only(session)).backfill()
        return one.spans(kind)

    return spans


@pytest.mark.parametrize(
    ("text", "fields", "is_named"),
    [
        ("The server's own error", {}, True),
        ("<tool_use_error>InputValidationError: x is missing</tool_use_error>", {}, True),
        ("Claude requested permissions to use it, but you haven't granted it yet.", {}, True),
        ("The user doesn't want to proceed with this tool use.", {}, True),
        ("The transfer was interrupted", {"permissionDecision": {"decision": "accept", "source": "config"}}, True),
        ("<tool_use_error>Error: No such tool available: x</tool_use_error>", {}, False),
        ("Error: No such tool available: x", {}, False),
        ("Interrupted by user", {}, False),
        ("How it ended is not known", {"toolCallEnded": "end_unknown"}, False),
    ],
)
def test_failed_call_has_its_name_only_if_the_result_shows_that_the_tool_exists(imported, text, fields, is_named):
    session = Author().prompt().response(use("a", "mcp__db__get")).result("a", text, is_error=True, **fields).stop()
    (span,) = imported(session, "tool")
    found = span["name"], span["attributes"].get("hooktrace.mcp.server")
    assert found == (("execute_tool mcp__db__get", "db") if is_named else ("execute_tool unknown", None))


def test_any_sign_that_a_call_ran_confirms_its_tool(imported, pipeline):
    session = Author().start().prompt().tool("NewTool").response(use("a", "mcp__db__get"), use("b", "Read"))
    session.row("call-started", toolUseId="a").pre("a", "mcp__db__get").pre("b", "Read").end()
    expected = ["execute_tool NewTool", "execute_tool Read", "execute_tool mcp__db__get"]
    for spans in (
        imported(session, "tool"),
        *(pipeline().follow(s).spans("tool") for s in (session, hooks_only(session))),
    ):
        assert sorted(span["name"] for span in spans) == expected


def test_name_survives_a_restart_between_a_call_and_its_result(pipeline):
    session = Author().start().prompt().response(use("a", "mcp__db__get"), use("b", "Skill", skill="tidy"))
    tool, skill = pipeline().follow(session.wait(2).result("a").result("b").stop().end()).spans("tool")
    assert (tool["name"], skill["attributes"]["hooktrace.skill.name"]) == ("execute_tool mcp__db__get", "tidy")


def test_command_names_its_turn_once_its_expansion_follows(imported):
    command = {"content": "<command-message>deploy</command-message>\n<command-name>/deploy</command-name>"}
    session = Author().row("user", message=command).row("user", isMeta=True, message={"content": "Deploy"}).stop()
    session.wait(5).row("user", message=command).stop()
    session.wait(5).row("user", message=command, permissionMode="default")
    session.row("user", isMeta=True, message={"content": "[Image: source: a.png]"}).stop()
    skills = [span["attributes"].get("hooktrace.skill.name") for span in imported(session, "turn")]
    assert skills == ["deploy", None, None]


def test_command_names_its_turn_where_hooks_have_no_prompt_id(pipeline):
    session = Author().start().hook("UserPromptExpansion", command_name="deploy").hook("UserPromptSubmit").stop().end()
    assert pipeline().catch_up(session).spans("turn")[0]["attributes"]["hooktrace.skill.name"] == "deploy"


def test_subagent_in_a_session_with_a_team_has_its_type_once_its_call_gives_it(pipeline):
    session = Author().start().prompt().tool("Agent", tool_input={"name": "ann", "team_name": "a"}).pre("a", "Agent")
    for agent, given in (("a1", "ann"), ("a2", "reviewer"), ("a3", "Explore")):
        session.hook("SubagentStart", agent_id=agent, agent_type=given).hook("SubagentStop", agent_id=agent)
    session.post("a", "Agent", tool_response={"agentId": "a2", "agentType": "reviewer"}).stop().end()
    types = [span["attributes"]["gen_ai.agent.name"] for span in pipeline().catch_up(session).spans("agent")]
    assert sorted(types) == ["Explore", "reviewer", "teammate"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("claude-opus-5-6[1m]", "claude-opus-5-6"),
        (f"{ACCOUNT}:application-inference-profile/a1b2c3d4e5f6", "application-inference-profile/a1b2c3d4e5f6"),
        (f"{ACCOUNT}:inference-profile/us.anthropic.claude-opus-4-6-v1:0", "us.anthropic.claude-opus-4-6-v1:0"),
        (f"bedrock/{ACCOUNT}:provisioned-model/a1b2c3d4e5f6".replace(":", "%3A"), "provisioned-model/a1b2c3d4e5f6"),
        ("arn:aws:bedrock:eu-west-1::foundation-model/anthropic.claude-v2", "anthropic.claude-v2"),
        ("projects/acme/locations/us/publishers/anthropic/models/claude-opus-4@20250514", "claude-opus-4@20250514"),
        ("/home/ann/models/qwen3.gguf", "qwen3.gguf"),
        ("openai/gpt-5", "openai/gpt-5"),
    ],
)
def test_model_is_named_without_its_owner(given, kept):
    assert names.model_name(given) == kept
