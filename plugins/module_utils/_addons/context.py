"""What the parts of one run over the addons share."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.progress import doing
from .._kube.api import FIELD_MANAGER
from .._model.addon_steps import ApplyAddons
from .client import UNANSWERED, Client
from .objects import Key, Object, managed_by, shown
from .record import Entry, Record, Store

HELM_MANAGER = "helm"
WEBHOOK_REMEDY = "That webhook does not answer. Correct what serves it, or give it `failurePolicy: Ignore` for one run."
# Past this many characters, changes are named without a diff.
MOST_DIFF = 16 * 1024 * 1024


class Context:
    def __init__(self, spec: ApplyAddons, check_mode: bool, client: Client) -> None:
        self.spec, self.check_mode, self.client = spec, check_mode, client
        self.outcome = Outcome()
        self.store = Store(client)
        # The objects of each listed addon, as far as they are known. A chart's are known once it has had its turn.
        self.wanted: dict[str, set[Key]] = {}
        # The charts that will change, and have not had their turn.
        self.unknown: set[str] = set()
        # What this run has changed or, in check mode, would have.
        self.touched: set[Key] = set()
        self._diff_size = 0

    def with_spec(self, spec: ApplyAddons) -> Context:
        """For another owner's addons, in the same run."""
        other = copy.copy(self)
        other.spec, other.wanted, other.unknown = spec, {}, set()
        return other

    def save(self, record: Record) -> None:
        if self.check_mode:
            self.store.records[record.name] = record
        else:
            self.store.save(record)

    def report(self, addon: str, key: Key, before: Object | None, after: Object | None) -> None:
        verb = "create" if before is None else "delete" if after is None else "update"
        texts = shown(key, before, after) if self._diff_size < MOST_DIFF else ("", "")
        self._diff_size += sum(map(len, texts))
        self.touched.add(key)
        self.outcome.change(f"addon {addon}: {verb} {key}", *texts)

    def created(self, key: Key, live: Object) -> bool:
        """Whether some addon made this very object."""
        entries = (record.entries.get(key) for record in self.store.records.values())
        return any(entry and made(entry, live) for entry in entries)

    def wanted_elsewhere(self, key: Key, addon: str) -> bool:
        return any(key in keys for name, keys in self.wanted.items() if name != addon)

    @contextlib.contextmanager
    def working_on(self, name: str, limit: float | None = None) -> Iterator[None]:
        """Errors name the addon, and waits have its limit."""
        earlier, self.client.limit = self.client.limit, limit or self.client.limit
        try:
            with doing(f"addon {name}"):
                yield
        except SlipwayError as error:
            remedy = f"\n{WEBHOOK_REMEDY}" if UNANSWERED in str(error) else ""
            raise SlipwayError(f"Addon {name}: {error}{remedy}") from None
        finally:
            self.client.limit = earlier


def made(entry: Entry, live: Object) -> bool:
    """Whether an addon created this object. A killed run records no UID, and the field managers then tell."""
    if not entry.created:
        return False
    if entry.uid:
        return bool(entry.uid == live["metadata"]["uid"])
    return managed_by(live, FIELD_MANAGER) or managed_by(live, HELM_MANAGER)
