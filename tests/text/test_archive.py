"""The archive keeps transcripts past the client's cleanup."""

import json
import os
import shutil
import time

import pytest

from hooktrace import config
from hooktrace.archive import copies, restoring
from hooktrace.config import loading
from hooktrace.demo.script import Step
from hooktrace.errors import HooktraceError
from hooktrace.ingest import archiving
from hooktrace.store import purging
from hooktrace.text import resuming
from hooktrace.tracing.spans import DAY, HOUR
from tests.support.author import Author
from tests.support.machine import eventually
from tests.text.work import Reading, append, call, debugging, delegate, found, imported, transcript

ON = {"enabled": True}


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def archived(pipeline):
    assert not archiving.update(pipeline.home, pipeline.config).problems
    return {copy.origin.session_id for copy in copies.every(pipeline.home)}


def test_text_search_rebuild_and_restore_outlive_the_cleanup(pipeline):
    author = delegate(debugging())
    one = imported(pipeline(archive=ON), author)
    large_result = one.claude / author.file / "tool-results/big.txt"
    large_result.parent.mkdir()
    large_result.write_bytes(os.urandom(1_200_000))
    before, labels, spans = contents(one.claude), Reading(one, author).labels, one.spans()
    assert archived(one) == {author.session}
    assert {path.stat().st_mode & 0o077 for path in (one.home.archive, *one.home.archive.rglob("*"))} == {0}
    shutil.rmtree(one.claude / "projects")

    assert archived(one) == {author.session}
    assert Reading(one, author).labels == labels
    assert found(one, "walrus flaky") == [author.session]
    assert resuming.how(Reading(one, author).source).command.startswith(f"hooktrace restore {author.session} && cd ")
    assert (one.rebuild().without_transcript, one.spans()) == (0, spans)
    restoring.restore(copies.find(one.home, author.session))
    assert contents(one.claude) == before


def test_restore_never_replaces_a_newer_file_or_writes_a_damaged_copy(pipeline):
    author = debugging()
    one = imported(pipeline(archive=ON), author)
    archived(one)
    file, copy = transcript(one, author), copies.find(one.home, author.session)
    whole = file.read_bytes()
    for newer, conflicts in ((whole + b"{}\n", []), (whole[:100], [file]), (b"other\n", [file])):
        file.write_bytes(newer)
        assert (restoring.restore(copy)[1:], file.read_bytes()) == (([], conflicts), newer)
    file.unlink()
    packed = copy.transcript.read_bytes()
    copy.transcript.write_bytes(packed[:200] + b"XXXX" + packed[204:])
    with pytest.raises(HooktraceError, match="damaged"):
        restoring.restore(copy)
    assert list(file.parent.iterdir()) == []


def test_new_file_after_the_cleanup_does_not_replace_the_copy(pipeline):
    author = debugging()
    one = imported(pipeline(archive=ON), author)
    archived(one)
    transcript(one, author).unlink()
    author.clear()
    archived(imported(one, call(author.wait(600).prompt("Later on"), command="ls")))
    transcript(one, author).unlink()
    assert found(one, "flaky later") == [author.session]


def test_limits_keep_the_latest(pipeline):
    authors = [call(debugging(start=time.time_ns() - n * DAY), result=os.urandom(300_000).hex()) for n in (1, 3, 5)]
    one, ids = imported(pipeline(archive=ON), *authors), [author.session for author in authors]
    assert archived(one) == set(ids)
    assert archived(one.configure(archive=ON | {"max_days": 4})) == set(ids[:2])
    assert archived(one.configure(archive=ON | {"max_mb": 0.5})) == set(ids[:1])


@pytest.mark.parametrize("exclude", [{"tools": ["Grep"]}, {"projects": ["/home/dev/vault"]}])
@pytest.mark.parametrize("is_added_later", [False, True])
def test_session_with_anything_excluded_has_no_copy(pipeline, exclude, is_added_later):
    plain, touched = debugging(), debugging()
    touched.cwd = "/home/dev/vault"
    one = imported(pipeline(archive=ON), plain, call(touched, "Grep", pattern="secret"))
    if is_added_later:
        assert len(archived(one)) == 2
        shutil.rmtree(one.claude / "projects")
    assert archived(one.configure(archive=ON, exclude=exclude)) == {plain.session}


def test_purge_takes_the_copy_and_those_of_forks_for_good(pipeline):
    parent, other = debugging(start=time.time_ns() - 9 * HOUR), debugging()
    fork = Author(parent.now + HOUR)
    rows = [step for step in parent if step.file]
    fork += [Step(step.at, step.record | {"sessionId": fork.session}, f"{fork.file}.jsonl") for step in rows]
    one = imported(imported(pipeline(archive=ON), parent, other), call(fork.prompt("Another way")))
    assert len(archived(one)) == 3
    purging.purge_sessions(one.db, [parent.session], parent.now + HOUR)
    archiving.purge(one.home, one.db, {parent.session})
    assert [copy.origin.session_id for copy in copies.every(one.home)] == [other.session]
    parent.clear()
    one.catch_up(parent.wait(7200).start("resume").turn().end())
    assert archived(one) == {other.session}


def test_system_file_can_lock_it_off(pipeline, tmp_path, monkeypatch):
    one = pipeline()
    one.home.config_file.write_text("[archive]\nenabled = true\n")
    monkeypatch.setattr(loading, "SYSTEM_FILE", tmp_path / "system.toml")
    assert config.load(one.home, {}).archive.enabled
    loading.SYSTEM_FILE.write_text("[archive]\nlocked = true\n")
    assert not config.load(one.home, {}).archive.enabled


def test_daemon_archives_and_backfill_fills_a_new_store_from_the_copies(machine):
    author = delegate(debugging().wait(1)).stop().end()
    machine.configure(archive=ON)
    machine.spool(author)
    machine.run("reconcile")
    file = machine.settings.parent / f"{author.file}.jsonl"
    eventually(lambda: (copy := copies.find(machine.home, author.session)) and len(copy.files()) == 2)
    append(file, type="custom-title", customTitle="Kept")
    machine.run("flush")
    (before,) = machine.json("sessions", "--text")
    machine.run("stop")
    shutil.rmtree(machine.settings.parent / "projects")
    for part in machine.home.state.glob("store.db*"):
        part.unlink()

    machine.run("backfill")
    (after,) = json.loads(machine.run("search", "walrus", "--json", "--text").stdout)
    assert [after[key] for key in ("title", "tool_calls", "cost_usd")] == ["Kept", 4, pytest.approx(before["cost_usd"])]
    assert "Restored 2 files" in machine.run("restore", author.session[:6]).stdout
    assert machine.run("resume").stdout == f"cd /home/dev/shop && claude --resume {author.session}\n"
    machine.run("purge", "--session", author.session[:6], "--yes")
    assert contents(machine.home.archive) == {}
    machine.run("backfill")
    assert contents(machine.home.archive)
    machine.run("purge", "--yes")
    assert not machine.home.archive.exists()
