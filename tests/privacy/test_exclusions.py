"""An exclusion holds however a folder is reached, and wherever a tool's server is named."""

from pathlib import Path

import pytest

from tests.support.author import Author, rows_only, use
from tests.support.git import git, repository


@pytest.fixture
def is_excluded(pipeline):
    def check(pattern, folder):
        session = Author(cwd=str(folder)).start().turn().end()
        live, imported = (pipeline(exclude={"projects": [str(pattern)]}) for _ in range(2))
        live.catch_up(session)
        imported.write(rows_only(session)).backfill()
        assert len(live.sessions()) == len(imported.sessions())
        return not live.sessions()

    return check


@pytest.mark.parametrize(
    ("link", "target", "pattern"),
    [
        ("clients", "disk", "~/clients/*"),
        ("clients/one", "disk/acme", "~/clients/*"),
        ("clients/one", "disk/acme", "~/clients/"),
        ("secret-deal", "disk/acme", "secret-*"),
    ],
)
def test_pattern_holds_through_a_link(is_excluded, tmp_path, link, target, pattern):
    (tmp_path / "disk/acme/src").mkdir(parents=True)
    (Path.home() / link).parent.mkdir(exist_ok=True)
    (Path.home() / link).symlink_to(tmp_path / target)
    assert is_excluded(pattern, tmp_path / "disk/acme/src")
    assert not is_excluded(pattern, tmp_path / "shop")


def test_link_holds_in_either_direction_and_for_a_folder_that_is_gone(is_excluded, tmp_path):
    (tmp_path / "disk/acme").mkdir(parents=True)
    (Path.home() / "clients").symlink_to(tmp_path / "disk")
    assert is_excluded(tmp_path / "disk/*", Path.home() / "clients/acme")
    assert is_excluded("~/clients/*", tmp_path / "disk/gone")


def test_letter_case_counts_only_where_the_file_system_minds_it(is_excluded, tmp_path):
    (tmp_path / "Clients/Acme").mkdir(parents=True)
    if not (tmp_path / "cLIENTS").exists():
        assert not is_excluded("acme", tmp_path / "Clients/Acme")
        # Two spellings of one folder are how such a file system looks from outside.
        (tmp_path / "cLIENTS").symlink_to("Clients")
    assert is_excluded("acme", tmp_path / "Clients/Acme")
    assert is_excluded(tmp_path / "clients/*", tmp_path / "Clients/Acme")


def test_worktree_of_an_excluded_repository_is_excluded(is_excluded, tmp_path):
    git(repository(Path.home() / "clients/acme"), "worktree", "add", tmp_path / "tax")
    for pattern in ("~/clients/*", "acme", "clients/acme", "~/clients/acme/src"):
        assert is_excluded(pattern, tmp_path / "tax/src"), pattern
    assert not is_excluded("~/clients/acme/src", tmp_path / "tax")


@pytest.mark.parametrize("pattern", ["mcp__my_vault__*", "mcp__my_vault", "*vault*"])
def test_excluded_server_is_named_nowhere(pipeline, pattern):
    tool, command, resource = "mcp__my_vault__read", "mcp__my_vault__login", {"server": "my vault", "uri": "vault://a"}
    session = Author().start().hook("UserPromptExpansion", expansion_type="mcp_prompt", command_name=command)
    session.row("user", message={"content": f"<command-name>/{command}</command-name>"})
    session.row("user", isMeta=True, message={"content": "Log in"}).hook("UserPromptSubmit", prompt=f"/{command}")
    session.response(use("a", tool)).pre("a", tool, mcp_server={"name": "my vault"})
    session.hook("Elicitation", mcp_server_name="my vault").wait(2)
    session.hook("ElicitationResult", mcp_server_name="my vault", action="accept").post("a", tool).result("a")
    session.tool("ReadMcpResourceTool", tool_input=resource).tool("ToolSearch", tool_input={"query": f"select:{tool}"})
    one = pipeline(exclude={"tools": [pattern]}, capture={"prompts": True, "tool_input": True})
    one.follow(session.hook("Elicitation", mcp_server_name="shop").stop().end())
    assert [span["name"] for span in one.spans("tool")] == ["execute_tool ToolSearch"]
    assert "'hooktrace.event.mcp_server_name': 'shop'" in str(one.spans())
    assert not [file for file in one.home.state.glob("store*") if b"vault" in file.read_bytes()]


def test_doctor_shows_what_each_pattern_matches(machine, tmp_path):
    (tmp_path / "disk/acme").mkdir(parents=True)
    (machine.folder / "clients").symlink_to(tmp_path / "disk")
    (machine.folder / ".mcp.json").write_text('{"mcpServers": {"vault": {}}}')
    machine.spool(rows_only(Author(cwd="/work/secret-deal").turn()))
    patterns = {"projects": ["~/clients/*", "secret-*", "~/cleints/*"], "tools": ["Web*", "mcp__vault__*", "mcp__valt"]}
    machine.configure(exclude=patterns)
    found = [one for one in machine.json("doctor")["findings"] if one["check"] == "exclude"]
    assert [one["level"] for one in found] == ["ok", "ok", "warning"] * 2
    assert [one["message"].partition(" matches ")[2] for one in found if one["level"] == "ok"] == [
        f"{tmp_path}/disk/acme.",
        "/work/secret-deal.",
        "WebFetch, WebSearch.",
        "tools of the MCP server vault.",
    ]
