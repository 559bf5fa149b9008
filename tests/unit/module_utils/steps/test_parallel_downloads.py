import hashlib
import http.server
import threading
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths, progress
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import packages
from ansible_collections.slipway.k8s.plugins.module_utils._model.downloads import Download
from ansible_collections.slipway.k8s.plugins.module_utils._steps import provision
from unit.module_utils.steps.test_provision import changes_of, mirror, spec  # noqa: F401

NAMES = [f"program{number}" for number in range(provision.PARALLEL)]


class Meeting(http.server.BaseHTTPRequestHandler):
    """Answers only when all downloads and the packages are under way together."""

    def do_GET(self):
        self.server.asked[self.path[1:]] += 1
        self.server.meet()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(spec, monkeypatch):  # noqa: F811
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Meeting) as running:
        running.asked, running.told = Counter(), []
        barrier = threading.Barrier(len(NAMES) + 1, lambda: running.told.append(progress.current()), 15)
        running.meet = lambda: running.told or barrier.wait()
        monkeypatch.setattr(packages, "install", lambda *_, **__: running.meet())
        downloads = [
            Download(
                {"": paths.program("all", "1", name)},
                url=f"http://user:hunter2@127.0.0.1:{running.server_port}/{name}",
                sha256=hashlib.sha256(f"/{name}".encode()).hexdigest(),
            )
            for name in NAMES
        ]
        running.spec = replace(spec, links={}, downloads=downloads)
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_downloads_and_packages_go_on_together_and_are_all_told(server):
    changes_of(server.spec)
    assert set(server.told[0].split("; ")) == {"installing packages", *(f"downloading {name}" for name in NAMES)}


def test_what_has_arrived_is_not_fetched_again_even_if_the_run_failed(server):
    first, *others = server.spec.downloads
    with pytest.raises(SlipwayError, match="checksum"):
        changes_of(replace(server.spec, downloads=[replace(first, sha256="0" * 64), *others]))
    server.asked.clear()
    changes_of(server.spec)
    changes_of(server.spec)
    assert server.asked == {NAMES[0]: 1}
