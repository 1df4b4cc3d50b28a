import pytest

from tests.fleet.servers import Gateway, Prometheus


@pytest.fixture
def prometheus(tmp_path):
    with Prometheus(tmp_path / "prometheus") as prometheus:
        yield prometheus


@pytest.fixture
def gateway(tmp_path, backend, prometheus):
    with Gateway(tmp_path / "gateway", backend.url, prometheus.remote_write_url) as gateway:
        yield gateway
