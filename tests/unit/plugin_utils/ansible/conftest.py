import pytest
from ansible import constants


@pytest.fixture
def own_run(tmp_path, monkeypatch):
    """An empty state of the run."""
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))
