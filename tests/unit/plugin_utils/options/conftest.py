import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve


def _entry(content):
    if isinstance(content, dict):
        entries = {name: _entry(inner) for name, inner in content.items()}
        return {"kind": "directory", "text": None, "error": None, "entries": entries}
    if isinstance(content, OSError):
        return {"kind": "file", "text": None, "error": str(content), "entries": {}}
    return {"kind": "missing" if content is None else "file", "text": content, "error": None, "entries": {}}


@pytest.fixture(scope="session")
def read():
    """Resolves keyword variables. A file is its text, None if missing, a mapping if a directory, or an OSError."""

    def read(role="server", files=(), environ=(), **variables):
        entries = {path: _entry(content) for path, content in dict(files).items()}
        return resolve("h1", role, variables, dict(environ), entries)

    return read


@pytest.fixture(scope="session")
def clean(read):
    def clean(*arguments, **variables):
        settings = read(*arguments, **variables)
        assert settings.faults == ()
        return settings

    return clean


@pytest.fixture(scope="session")
def fault(read):
    """The one fault that the input has, as a line."""

    def fault(*arguments, **variables):
        (only,) = read(*arguments, **variables).faults
        assert only.host == "h1"
        return f"{only.variable}: {only.problem} {only.remedy}"

    return fault
