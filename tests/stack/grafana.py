"""Asks what the committed dashboards ask, with their variables filled in as Grafana fills them."""

import json
import shlex
import time
from string import Template

from tests.support.tools import REPOSITORY

FOLDER = REPOSITORY / "dashboards/grafana"
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
PANELS = {(name, panel["title"]): panel for name, dashboard in DASHBOARDS.items() for panel in dashboard["panels"]}


class Viewer:
    def __init__(self, stack, seconds=3600, step=30, **chosen):
        self._stack, self._seconds, self._step = stack, seconds, step
        variables = [variable for dashboard in DASHBOARDS.values() for variable in dashboard["templating"]["list"]]
        self._values = {variable["name"]: variable.get("allValue") or variable["query"] for variable in variables}
        self._values |= {"__range": f"{seconds}s", "__interval": f"{step}s", "__interval_ms": step * 1000} | chosen

    def _filled(self, text):
        return Template(text).substitute(self._values)

    def series(self, target):
        """Values by legend."""
        expression = self._filled(target["expr"])
        if target["instant"]:
            result = [one | {"values": [one["value"]]} for one in self._stack.query(expression)]
        else:
            # Grafana rounds both ends down to a whole step.
            end = int(time.time()) // self._step * self._step
            period = {"start": end - self._seconds, "end": end, "step": self._step}
            result = self._stack.prometheus("query_range", query=expression, **period)["result"]
        legend = Template(target["legendFormat"].replace("{{", "${").replace("}}", "}"))
        return {legend.substitute(one["metric"]): [float(value) for _, value in one["values"]] for one in result}

    def shown(self, dashboard, title):
        """A panel's values by legend, with a chart's steps added up. For a single figure, that number or None."""
        panel = PANELS[dashboard, title]
        totals = {name: sum(values) for target in panel["targets"] for name, values in self.series(target).items()}
        return totals.get("__auto") if panel["type"] == "stat" else totals

    def exemplar_traces(self, target):
        period = {"start": time.time() - self._seconds, "end": time.time()}
        found = self._stack.prometheus("query_exemplars", query=self._filled(target["expr"]), **period)
        return [exemplar["labels"] for series in found for exemplar in series["exemplars"]]

    def traces(self, target):
        tags = dict(pair.split("=") for pair in shlex.split(target["tags"]))
        search = {"service": self._filled(target["service"]), "tags": json.dumps(tags), "limit": target["limit"]}
        return [trace["traceID"] for trace in self._stack.jaeger("traces", **search)]
