"""A client that keeps fetching a page while the cluster is worked on."""

import threading
import urllib.request


class Visitor(threading.Thread):
    def __init__(self, url):
        super().__init__(daemon=True)
        self.url, self.problems, self.done = url, [], threading.Event()

    def problem(self):
        try:
            with urllib.request.urlopen(self.url, timeout=5) as response:
                return "" if response.read().strip() == b"web" else "another page"
        except OSError as error:
            return repr(error)

    def run(self):
        while not self.done.wait(0.2):
            self.problems.append(self.problem())

    def assert_served(self):
        assert self.is_alive() and self.problems
        assert not list(filter(None, self.problems))
