import pytest

from tests.stack.compose import Stack


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path / "stack") as stack:
        yield stack
