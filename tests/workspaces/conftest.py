import pytest

from tests.support.workspace import Workspace


@pytest.fixture
def repo(tmp_path):
    return Workspace(tmp_path / "shop")
