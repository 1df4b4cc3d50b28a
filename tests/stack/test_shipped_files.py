"""What can be checked of the Compose file and the configuration without a Docker engine."""

import json
import re
import subprocess

import pytest
import yaml

from tests.stack.compose import COMPOSE_FILE, SERVICES, mounts
from tests.stack.grafana import FOLDER
from tests.support.tools import REPOSITORY, tool

CONFIG = REPOSITORY / "collector-config"


def output_of(*command, env=None):
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def source_of(service, path):
    """The file in the repository that a container sees at this path."""
    [(target, source)] = [(target, source) for target, source in mounts(service).items() if path.startswith(target)]
    return REPOSITORY / (source + path.removeprefix(target))


def test_compose_accepts_the_file_and_publishes_pinned_services_on_loopback_only():
    services = json.loads(output_of(tool("docker-compose"), "-f", COMPOSE_FILE, "config", "--format", "json"))[
        "services"
    ]

    assert {"collector", "jaeger", "prometheus", "alertmanager", "grafana"} <= services.keys()
    for name, service in services.items():
        assert re.search(r":v?\d+\.\d+\.\d+", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", [])), name
        assert "healthcheck" in service or "restart" not in service, name


def test_every_mounted_file_exists():
    sources = [source for name in SERVICES for source in mounts(name).values() if source.startswith(".")]
    assert sources
    assert [source for source in sources if not (REPOSITORY / source).exists()] == []


@pytest.mark.parametrize("example", [None, *sorted(path.name for path in CONFIG.glob("examples/*"))])
def test_the_collector_validates(example):
    files = [CONFIG / "collector.yml", *([CONFIG / "examples" / example] if example else [])]
    variables = dict.fromkeys(("TEMPO_ENDPOINT", "VENDOR_ENDPOINT"), "http://127.0.0.1:4318")
    arguments = [f"--config={file}" for file in files]
    assert (
        output_of(tool("otelcol"), "validate", *arguments, env=variables | {"VENDOR_AUTHORIZATION": "Bearer x"}) == ""
    )


def test_grafana_is_given_the_dashboards_and_data_sources_that_the_stack_has():
    [provider] = yaml.safe_load((FOLDER / "provisioning/dashboards/hooktrace.yml").read_text())["providers"]
    assert source_of("grafana", provider["options"]["path"]) == FOLDER
    home_page = SERVICES["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert source_of("grafana", home_page).is_file()

    file = source_of("grafana", "/etc/grafana/provisioning/datasources/hooktrace.yml")
    sources = {source["uid"]: source for source in yaml.safe_load(file.read_text())["datasources"]}
    for source in sources.values():
        [published] = SERVICES[source["type"]]["ports"]
        assert source["url"] == f"http://{source['type']}:{published.rpartition(':')[2]}"
    links = sources["prometheus"]["jsonData"]["exemplarTraceIdDestinations"]
    assert [sources[link["datasourceUid"]]["type"] for link in links if "datasourceUid" in link] == ["jaeger"]
