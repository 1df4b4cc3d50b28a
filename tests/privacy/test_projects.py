"""A project is its repository, on folders that real git has made."""

import getpass
import re
import shutil
from pathlib import Path

import pytest

from hooktrace.claude import places
from tests.support.author import Author, rows_only
from tests.support.git import git, repository


def session_in(folder, branch="main"):
    session = Author(cwd=str(folder))
    session.file = f"projects/{client_name(folder)}/{session.session}"
    session.start().turn().end()
    for step in rows_only(session):
        step.record["gitBranch"] = branch
    return session


def client_name(folder):
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


def exported(one):
    return {span["attributes"].get("hooktrace.project") for span in one.spans()}


def test_subfolders_and_worktrees_are_one_project_live_and_imported(pipeline, tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", "../trees/tax")
    git(shop, "worktree", "add", ".claude/worktrees/own")
    folders = [shop, shop / "src", tmp_path / "trees/tax", tmp_path / "trees/tax/src", shop / ".claude/worktrees/own"]
    steps = [step for folder in (*folders, shop / "deleted/since") for step in session_in(folder)]
    live, imported = pipeline().catch_up(steps), pipeline()
    imported.write(rows_only(steps)).backfill()
    for one in (live, imported):
        assert ([session["project"] for session in one.sessions()], exported(one)) == (["shop"] * 6, {"shop"})
    assert list(live.metric("cost_usd_total")) == ["claude-opus-5-6,shop"]


def test_bare_repositories_submodules_and_plain_folders(tmp_path):
    shop = repository(tmp_path / "shop")
    git(tmp_path, "clone", "--bare", shop, "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", "../of-bare")
    git(tmp_path, "clone", "--bare", shop, "hub/.bare")
    git(tmp_path / "hub/.bare", "worktree", "add", "../one")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", repository(tmp_path / "lib"), "vendor/lib")
    git(shop / "vendor/lib", "worktree", "add", tmp_path / "of-lib")
    (tmp_path / "notes").mkdir()
    folders = ("of-bare/src", "hub/one", "shop/vendor/lib/src", "of-lib", "notes")
    found = [places.find(str(tmp_path / folder), "").project for folder in folders]
    assert [project.name for project in found] == ["bare", "hub", "lib", "lib", "notes"]
    assert found[2] == found[3]


def test_repository_of_dotfiles_is_not_the_project_of_everything_at_home():
    home = repository(Path.home())
    assert [places.find(str(folder), "").project.name for folder in (home, home / "src")] == ["~", "src"]


@pytest.mark.parametrize("removal", ["deleted", "removed", "merged"])
def test_worktree_that_is_gone_still_belongs_to_its_repository(pipeline, tmp_path, removal):
    shop, _ = repository(tmp_path / "work/shop"), repository(tmp_path / "work/other")
    worktree = tmp_path / "work" / ("scratch" if removal == "deleted" else "shop-2")
    git(shop, "worktree", "add", worktree, "-b", "fix/tax")
    git(worktree, "commit", "--allow-empty", "-m", "Fix")
    shutil.rmtree(worktree)
    if removal != "deleted":
        git(shop, "worktree", "prune")
    if removal == "merged":
        git(shop, "merge", "fix/tax")
        git(shop, "branch", "-d", "fix/tax")
    one = pipeline()
    deleted_clone = session_in(tmp_path / "work/shop-site")
    one.write(rows_only([*session_in(worktree / "src", "fix/tax"), *deleted_clone])).backfill()
    assert exported(one) == {"shop", "shop-site"}


def test_subfolder_of_a_repository_that_is_gone_joins_it_but_its_neighbour_does_not(pipeline):
    folders = {"/gone": "HEAD", "/gone/shop": "main", "/gone/shop/src/api": "main", "/gone/blog": "main"}
    one = pipeline()
    one.write(rows_only([step for place in folders.items() for step in session_in(*place)])).backfill()
    assert sorted(session["project"] for session in one.sessions()) == ["blog", "gone", "shop", "shop"]


@pytest.mark.parametrize(
    "home",
    [
        *("/home/ann", "/Users/ann/", "/var/home/ann", "/export/home/ann", "/mnt/c/Users/ann", "/root"),
        *("C:\\Users\\ann", "/System/Volumes/Data/Users/ann", f"/scratch/{getpass.getuser()}"),
    ],
)
def test_project_is_a_name_and_never_a_path_or_a_person(home):
    folders = (home, f"{home}/shop", f"{home}/shop/.claude/worktrees/tax/src")
    assert [places.find(folder, "").project.name for folder in folders] == ["~", "shop", "shop"]


def test_own_home_is_known_wherever_it_is_and_through_a_link(tmp_path, monkeypatch):
    (tmp_path / "ann").mkdir()
    (tmp_path / "link").symlink_to("ann")
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    assert places.find(str(tmp_path / "ann"), "").project.name == "~"


def test_namesakes_are_told_apart_on_the_machine_only(machine, backend):
    work, oss = repository(machine.folder / "work/api"), repository(machine.folder / "oss/api")
    machine.configure(destinations={"main": {"endpoint": backend.url}})

    def projects(*options):
        return sorted(one["project"] for one in machine.json("sessions", *options))

    machine.spool([*session_in(work), *session_in(work / "src")])
    machine.run("flush")
    assert projects() == projects("--project", "work/api") == ["api", "api"]
    machine.spool(late := session_in(oss))
    machine.run("flush")
    assert projects() == projects("--project", "api") == ["oss/api", "work/api", "work/api"]
    assert (projects("--project", "oss/api"), projects("--project", "pi")) == (["oss/api"], [])
    rows = machine.json("report", "--by", "project")["rows"]
    assert {row["key"]: row["turns"] for row in rows} == {"work/api": 2, "oss/api": 1}
    for wanted, count in (("api", 2), ("work/api", 1)):
        assert len(machine.json("report", "--by", "project", "--project", wanted)["rows"]) == count
    assert not [request for request in backend.seen if b"/api" in request.body]
    machine.run("purge", "--session", late.session, "--yes")
    assert projects() == ["api", "api"]


def test_rebuild_finds_a_repository_and_keeps_it_once_the_folder_is_gone(machine):
    (machine.folder / "shop/docs").mkdir(parents=True)
    machine.spool(session_in(machine.folder / "shop/docs"))
    machine.run("flush")
    found = [machine.json("sessions")[0]["project"]]
    for change in (repository, shutil.rmtree):
        change(machine.folder / "shop")
        machine.run("rebuild")
        found.append({span["attributes"]["hooktrace.project"] for span in machine.json("show")["spans"]})
    assert (found, machine.json("sessions")[0]["project"]) == (["docs", {"shop"}, {"shop"}], "shop")
