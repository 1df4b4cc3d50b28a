import time
from contextlib import closing

import pytest

from hooktrace.home import Home
from hooktrace.store import database, series
from hooktrace.tracing.metrics import COST, LABEL_CAPS, METRICS, Count
from hooktrace.tracing.spans import DAY
from tests.support.author import Author
from tests.support.backend import attributes


@pytest.fixture
def db(tmp_path):
    with closing(database.connect(Home.at(tmp_path))) as db:
        yield db


def spend(db, *projects):
    series.add(db, [Count(COST.name, ("model", project)) for project in projects])
    return {project: cost for (_, project), cost in series.totals(db, COST).items()}


def test_label_value_that_is_long_unused_gives_up_its_place(db, monkeypatch):
    first, *others = (f"p{number}" for number in range(LABEL_CAPS["project"]))
    now = time.time_ns()
    assert spend(db, first, *others, "late")["other"] == 1
    monkeypatch.setattr(time, "time_ns", lambda: now + 20 * DAY)
    spend(db, *others)
    monkeypatch.setattr(time, "time_ns", lambda: now + 40 * DAY)
    assert spend(db, "late", "later") == dict.fromkeys(others, 2) | {"late": 1, "other": 2}


def test_series_keep_their_meaning_when_a_metric_gains_or_reorders_labels(db, monkeypatch):
    spend(db, "shop")
    changed = COST._replace(labels=("project", "speed", "model"))
    monkeypatch.setitem(METRICS, COST.name, changed)
    assert series.totals(db, changed) == {("shop", "", "model"): 1}


def test_former_teams_series_end_once_they_have_long_stood_still(db):
    for team in "ab":
        series.set_constant_labels(db, {"team": team})
        spend(db, "shop")
    series.expire(db, time.time_ns() + 40 * DAY)
    assert [dict(labels)["team"] for labels in series.read(db)[COST.name]] == ["b"]


def test_totals_stay_with_the_team_that_they_were_counted_for(machine, backend):
    for team in "aba":
        machine.configure(team=team, destinations={"main": {"endpoint": backend.url}})
        machine.run("flush")
        machine.spool(Author().start().turn().end())
        machine.run("flush")
    turns = {"a": [], "b": []}
    for request in filter(lambda request: request.metrics, backend.accepted):
        for point in request.metrics["hooktrace_turns_total"].sum.data_points:
            if attributes(point)["outcome"] == "ok":
                turns[attributes(point)["team"]].append(point.as_double)
    assert {team: (values[0], values[-1], values == sorted(values)) for team, values in turns.items()} == {
        "a": (0, 2, True),
        "b": (0, 1, True),
    }
