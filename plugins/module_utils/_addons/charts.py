"""Converges an addon that is a Helm chart. A release that is as it was asked for needs no download."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import io
import tarfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import SlipwayError
from .._kube.api import ApiError
from . import apply, chart_crds, helm_cli, releases, webhooks
from .context import HELM_MANAGER, Context
from .helm_cli import Helm
from .objects import CRD, CUSTOM, NAMESPACE, PRECIOUS, Item, Key, Object, dig, digest, is_object, stable_content
from .readiness import pods_problem
from .record import Entry, Record
from .releases import RELEASE, Revision

# A label on the release's Secret. It holds a digest of the values, so it is kept as secret as they are.
REQUEST_LABEL = "slipway.k8s/request"
KEEP = "helm.sh/resource-policy"
UNCHECKED = "The objects of the addon {} were not checked. Its chart may need CRDs that a real run creates first: {}"


def release_of(addon: Mapping[str, Any]) -> Key:
    return Key(*RELEASE, addon.get("namespace") or "default", addon["chart"].get("release") or addon["name"])


def converge(context: Context, addon: Mapping[str, Any], record: Record) -> list[Item] | None:
    """Returns the release's objects, or None where check mode cannot know them."""
    chart, release = addon["chart"], release_of(addon)
    last = releases.latest(context.client, release)
    current = last is not None and is_current(chart, last)
    ours = last is None or any(_installed(other.entries.get(release), last) for other in context.store.records.values())
    record.entries[release] = Entry("", ours, last.uid if last else "")
    record.manifest = []
    if not current:
        context.touched |= {release, Key(*NAMESPACE, "", release.namespace)}
        context.outcome.change(f"addon {record.name}: {'upgrade' if last else 'install'} the {release}")
        record.settled = False
    with helm_cli.session(context.spec, context.client.limit) as helm:
        if last is None or not current:
            items = _change(context, helm, chart, record, release, last)
            if context.check_mode:
                return items
            last = releases.latest(context.client, release)
            if last is None:
                raise SlipwayError(f"Helm reported success, but the {release} does not exist.")
        items = _items(context, helm, release, last.manifest)
    record.chart = {"name": last.chart("name"), "version": last.chart("version")}
    record.entries[release] = Entry("", ours, last.uid)
    _repair(context, record, release, items)
    return items


def is_current(chart: Mapping[str, Any], last: Revision) -> bool:
    """Helm carries labels over to an upgrade made by hand, so the revision is part of the digest."""
    label = last.secret["metadata"]["labels"].get(REQUEST_LABEL)
    return last.status == "deployed" and label == request(chart, last.number)


def request(chart: Mapping[str, Any], revision: int) -> str:
    names = ("chart", "repo", "version")
    source = _contents(chart["archive"]) if chart.get("archive") else [chart.get(name) or "" for name in names]
    return digest([source, chart.get("values") or {}, revision])


def _contents(archive: str) -> list[tuple[str, str]]:
    """An archive packed anew from the same files is the same chart."""
    try:
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(archive))) as packed:
            files = ((member.name, packed.extractfile(member)) for member in packed if member.isfile())
            return sorted((name, hashlib.sha256(file.read()).hexdigest()) for name, file in files if file)
    except (tarfile.TarError, OSError, EOFError):
        raise SlipwayError("its chart is not a .tgz archive.") from None


def _installed(entry: Entry | None, last: Revision) -> bool:
    if entry is None or not entry.created:
        return False
    return entry.uid == last.uid if entry.uid else REQUEST_LABEL in last.secret["metadata"]["labels"]


def _marks(release: Key) -> dict[str, dict[str, str]]:
    """How Helm tells that an object is part of a release."""
    notes = {"meta.helm.sh/release-name": release.name, "meta.helm.sh/release-namespace": release.namespace}
    return {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": notes}


def _belongs(live: Object, release: Key) -> bool:
    return _marks(release)["annotations"].items() <= (live["metadata"].get("annotations") or {}).items()


def _objects(parsed: Any) -> list[Object]:
    members = parsed.get("items") if isinstance(parsed, dict) and str(parsed.get("kind")).endswith("List") else None
    return [body for body in members or [parsed] if is_object(body)]


def _parse(helm: Helm, manifest: str) -> list[Object]:
    return [body for parsed in helm.parse(releases.documents(manifest)) for body in _objects(parsed)]


def _items(context: Context, helm: Helm, release: Key, manifest: str) -> list[Item]:
    bodies = _parse(helm, manifest)
    context.client.declare(bodies)
    for metadata in (body["metadata"] for body in bodies):
        metadata.update({part: {**(metadata.get(part) or {}), **marks} for part, marks in _marks(release).items()})
    items = [context.client.item(body, release.namespace) for body in bodies]
    return list({item.key: item for item in items}.values())


def _note(context: Context, record: Record, release: Key, items: Sequence[Item], live: Mapping[Key, Object]) -> None:
    for item in items:
        found = live.get(item.key)
        ours = record.entries[release].created and (found is None or _belongs(found, release))
        ours = ours or (found is not None and context.created(item.key, found))
        kept = dig(item.body, "metadata", "annotations", KEEP) == "keep"
        record.entries[item.key] = Entry(item.version, ours and not kept, found["metadata"]["uid"] if found else "")
    context.wanted[record.name] = _wanted(record, release, items)


def _wanted(record: Record, release: Key, items: Sequence[Item]) -> set[Key]:
    return {release, *(key for key, entry in record.entries.items() if entry.beside), *(item.key for item in items)}


def _change(
    context: Context, helm: Helm, chart: Mapping[str, Any], record: Record, release: Key, last: Revision | None
) -> list[Item] | None:
    client, values = context.client, chart.get("values") or {}
    # With no version named, a changed value is no reason to move to a newer chart.
    same_chart = last is not None and last.chart("name") == str(chart.get("chart")).rpartition("/")[2]
    archive = helm.fetch(chart, chart.get("version") or (last.chart("version") if last and same_chart else ""))
    kubernetes = dig(client.get("/version"), "gitVersion")

    def render() -> list[Item]:
        return _items(context, helm, release, helm.render(release, archive, values, kubernetes))

    if last and last.status.startswith(("pending", "uninstalling")) and not context.check_mode:
        if any(key.sort in webhooks.CONFIGURATIONS for key in record.entries):
            # The chart's own webhook may be what kept Helm from writing the release, and would refuse us too.
            with contextlib.suppress(SlipwayError):
                items = render()
                _refuse_others_objects(context, helm, release, last, items, apply.read(context, items))
                _mend_webhooks(context, record, release, items)
        # Helm refuses to work on a release that a killed run left under way.
        last.content["info"].update(status="failed", description="Interrupted")
        releases.rewrite(client, release, last)
    missing = _missing_crds(context, record, release, _parse(helm, helm.crds(release, archive, values, kubernetes)))
    try:
        items = render()
    except SlipwayError as error:
        # A chart may insist on CRDs that come with it or, in check mode, with an earlier addon.
        if context.check_mode and any(key.sort == CRD for key in context.touched):
            context.outcome.notices.append(UNCHECKED.format(record.name, error))
            return None
        if not missing:
            raise
        context.save(record)
        chart_crds.create(client, missing)
        missing, items = [], render()
    namespace = client.item({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": release.namespace}}, "")
    live = apply.read(context, [namespace, *items])
    _refuse_others_objects(context, helm, release, last, items, live)
    if namespace.key not in live:
        record.entries[namespace.key] = Entry(namespace.version, created=True, beside=True)
    _note(context, record, release, items, live)
    context.save(record)
    for item, (before, after) in zip(items, client.each(lambda item: _foresee(context, item, live), items)):
        if stable_content(before) != stable_content(after):
            context.report(record.name, item.key, before, after)
    if context.check_mode:
        return items
    _mend_webhooks(context, record, release, items)
    chart_crds.create(client, missing)
    _hand_over(context, record, release, items, live)
    label = f"{REQUEST_LABEL}={request(chart, releases.next_number(client, release))}"
    try:
        helm.upgrade(release, archive, values, label, new_namespace=namespace.key not in live)
    except SlipwayError as error:
        pods = client.items(f"/api/v1/namespaces/{release.namespace}/pods?labelSelector=job-name")
        raise SlipwayError("\n".join(filter(None, (str(error), pods_problem(client, pods))))) from None
    client.rediscover()
    return items


def _missing_crds(context: Context, record: Record, release: Key, definitions: Sequence[Object]) -> list[Item]:
    """Of the objects in the chart's crds directories, those that are to be created. They are reported and recorded."""
    context.client.declare(definitions)
    items = {item.key: item for item in (context.client.item(body, release.namespace) for body in definitions)}
    present = apply.read(context, list(items.values()))
    missing = [item for key, item in items.items() if key not in present]
    for item in missing:
        record.entries[item.key] = Entry(item.version, created=True, beside=True)
        if item.key not in context.touched:
            context.report(record.name, item.key, None, item.body)
    return missing


def _mend_webhooks(context: Context, record: Record, release: Key, items: Sequence[Item]) -> None:
    context.wanted[record.name] = _wanted(record, release, items)
    webhooks.correct(context, record, items, HELM_MANAGER)
    # Helm begins by writing a Secret like this one.
    metadata = {"name": f"sh.helm.release.v1.{release.name}.v0", "labels": {"owner": "helm", "name": release.name}}
    revision = context.client.item({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}, release.namespace)
    webhooks.revive(context, record, items, HELM_MANAGER, also=[revision])


def _refuse_others_objects(
    context: Context, helm: Helm, release: Key, last: Revision | None, items: Sequence[Item], live: Mapping[Key, Object]
) -> None:
    """Helm's own check, made before anything changes and in check mode too. Helm skips what the release has already."""
    problems = {item.key: _obstacle(context, release, item.key, live.get(item.key)) for item in items}
    if last and any(problems.values()):
        problems.update({item.key: "" for item in _items(context, helm, release, last.manifest)})
    found = [f"{key} {problem}" for key, problem in problems.items() if problem]
    if found:
        more = f" So it is with {len(found) - 1} more of the chart's objects." if len(found) > 1 else ""
        raise SlipwayError(found[0] + more)


def _obstacle(context: Context, release: Key, key: Key, live: Object | None) -> str:
    for name, keys in context.wanted.items():
        if key in keys and release not in keys and name not in context.unknown:
            entry = context.store.records[name].entries.get(key) if name in context.store.records else None
            if entry and not entry.beside and any(other.sort == RELEASE for other in keys):
                return f"is in the chart of the addon {name} too. Turn it off in the values of one of them."
    marks = _marks(release)
    if live is None or (context.created(key, live) and not _belongs(live, release)):
        return ""
    if _belongs(live, release) and marks["labels"].items() <= (live["metadata"].get("labels") or {}).items():
        return ""
    label, notes = (" and ".join(map("=".join, marks[part].items())) for part in ("labels", "annotations"))
    return (
        f"exists, and cannot be imported into the {release}. Delete it, turn it off in the chart's values, or give it "
        f"the label {label} and the annotations {notes}."
    )


def _foresee(context: Context, item: Item, live: Mapping[Key, Object]) -> tuple[Object | None, Object]:
    try:
        return apply.dry_run(context.client, item, live.get(item.key), HELM_MANAGER)
    except ApiError as error:
        # Other refusals may end once a hook has run, or a CRD has changed.
        if context.check_mode and error.status == 422 and item.key not in live and item.key.wave != CUSTOM:
            raise apply.refusal(item, error) from None
        return live.get(item.key), item.body


def _hand_over(
    context: Context, record: Record, release: Key, items: Sequence[Item], live: Mapping[Key, Object]
) -> None:
    """Lets Helm adopt objects from another addon, and leaves objects that the chart has dropped to our own pruning."""
    client, wanted = context.client, context.wanted[record.name]

    def mark(key: Key, version: str, metadata: Mapping[str, Any]) -> None:
        client.ask(lambda api: api.patch(client.path(key, version), {"metadata": metadata}))

    for item in items:
        found = live.get(item.key)
        if found and not _belongs(found, release) and context.created(item.key, found):
            mark(item.key, item.version, _marks(release))
    dropped = {
        key: entry.version
        for key, entry in record.entries.items()
        if key not in wanted and key.sort != RELEASE
        if entry.created or key.sort in PRECIOUS or context.wanted_elsewhere(key, record.name)
    }
    for key, found in client.read(dropped).items():
        if _belongs(found, release):
            mark(key, dropped[key], {"annotations": {KEEP: "keep"}})


def _repair(context: Context, record: Record, release: Key, items: Sequence[Item]) -> None:
    """Drift is put back under Helm's name, from the release's own manifest: no hook runs, and no revision is made."""
    client = context.client
    live = apply.read(context, items)

    def drift(item: Item) -> tuple[Object | None, Object | None]:
        if item.key not in live:
            return None, None if dig(item.body, "spec", "ttlSecondsAfterFinished") is not None else item.body
        try:
            return client.ask(lambda __: apply.dry_run(client, item, live[item.key], HELM_MANAGER))
        except ApiError as error:
            # Helm 3 lets through fields that an apply refuses.
            if "failed to create typed" in str(error):
                return None, None
            raise apply.refusal(item, error) from None

    due = []
    for item, (before, after) in zip(items, client.each(drift, items)):
        if stable_content(before) != stable_content(after):
            due.append(item)
            context.report(record.name, item.key, before, after)
    record.settled = record.settled and not due
    _note(context, record, release, items, live)
    if due and not context.check_mode:
        context.save(record)
        apply.apply_all(client, due, lambda some: apply.apply_directly(client, some, HELM_MANAGER))
        _note(context, record, release, items, client.read({item.key: item.version for item in items}))
    unseen = {key: entry.version for key, entry in record.entries.items() if entry.beside and not entry.uid}
    for key, found in client.read(unseen).items():
        record.entries[key] = replace(
            record.entries[key], created=context.created(key, found), uid=found["metadata"]["uid"]
        )
    context.save(record)


def uninstall(context: Context, record: Record, release: Key, needed: Collection[Key]) -> None:
    client = context.client
    last = releases.latest(client, release)
    if last is None:
        return
    if not _installed(record.entries[release], last):
        context.outcome.notices.append(f"Addon {record.name} did not install the {release}, so that was kept.")
        record.entries.update(
            {key: replace(entry, created=False) for key, entry in record.entries.items() if key not in needed}
        )
        return
    context.outcome.change(f"addon {record.name}: uninstall the {release}")
    if context.check_mode:
        return
    if not helm_cli.find(context.spec):
        context.outcome.notices.append(f"This server has no Helm, so the {release} was removed without its hooks.")
        releases.erase(client, release)
        return
    with helm_cli.session(context.spec, client.limit) as helm:
        texts = releases.documents(last.manifest)
        items = [[client.item(body, release.namespace) for body in _objects(one)] for one in helm.parse(texts)]
        live = client.read({item.key: item.version for some in items for item in some})

        def stays(key: Key) -> bool:
            return key not in live or key.sort in PRECIOUS or key in needed or not _belongs(live[key], release)

        # Helm deletes all that its stored manifest names, whatever the live object says, so the rest is taken out.
        spared = [any(stays(item.key) for item in some) for some in items]
        if any(spared):
            last.content["manifest"] = "".join(f"---\n{text}\n" for text, spare in zip(texts, spared) if not spare)
            releases.rewrite(client, release, last)
        helm.uninstall(release)
