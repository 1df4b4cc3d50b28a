"""The manual's scrape configuration, in the real Prometheus."""

import urllib3
import yaml

from tests.fleet.pages import examples
from tests.support.author import Author
from tests.support.machine import eventually
from tests.support.service import Service, free_port
from tests.support.tools import tool


def test_prometheus_scrapes_with_the_manuals_configuration_also_after_a_new_daemon(machine, tmp_path):
    daemon, port = f"127.0.0.1:{free_port()}", free_port()
    machine.env["HOOKTRACE_LISTEN"] = daemon
    machine.run("flush")
    (text,) = examples("metrics", "Scraping", "yaml")
    settings = yaml.safe_load(text.replace("/home/you", str(machine.folder)).replace("127.0.0.1:7464", daemon))
    settings["scrape_configs"].append({"job_name": "no-token", "static_configs": [{"targets": [daemon]}]})
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(settings | {"global": {"scrape_interval": "1s"}}))

    def ask(route, **fields):
        reply = urllib3.request("GET", f"http://127.0.0.1:{port}/api/v1/{route}", fields=fields)
        return reply.json()["data"] if reply.status == 200 else {"result": []}

    def turns():
        rows = ask("query", query='hooktrace_turns_total{outcome="ok"}')["result"]
        return [(row["metric"]["job"], row["value"][1]) for row in rows]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"]
    with Service([tool("prometheus"), *flags], tmp_path, [port]):
        for count in ("1", "2"):
            machine.run("stop")
            machine.spool(Author().start().turn().end())
            machine.run("flush")
            eventually(lambda count=count: turns() == [("hooktrace", count)], timeout=60)
        eventually(lambda: any("401" in target["lastError"] for target in ask("targets")["activeTargets"]))
