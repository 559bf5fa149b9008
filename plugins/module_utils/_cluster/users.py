"""Binds each person's role, and signs their certificates."""

from __future__ import annotations

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._kube import objects
from .._kube.access import admin_api, patiently
from .._kube.api import Api
from .._model.serialization import dump, load
from .._model.users import GROUP_PREFIX, Grant, User
from .._pki import pem

if TYPE_CHECKING:
    # Every survey imports this module, and would pay for defining them.
    from .._model.access_steps import GrantUsers, SignUser

RBAC = "rbac.authorization.k8s.io"
LABEL = "slipway.k8s/user"
RECORD = f"{paths.CONFIG_MAPS}/{paths.USERS_MAP}"
Grants = dict[str, Grant]
Object = dict[str, Any]


def _grants_in(record: Mapping[str, Any] | None) -> Grants:
    try:
        listed = [load(Grant, each) for each in json.loads(((record or {}).get("data") or {}).get("users", "[]"))]
    except (SlipwayError, ValueError, TypeError):
        # Nobody is then known, so each user gets a new identity.
        return {}
    return {each.user.name: each for each in listed}


def recorded(api: Api) -> list[Grant]:
    return list(_grants_in(api.get(RECORD)).values())


class _Record:
    def __init__(self, api: Api) -> None:
        self._api, self.live = api, api.get(RECORD)
        self.grants = _grants_in(self.live)

    def write(self, grants: Grants) -> None:
        """It fails if another run has written since, so that nobody's removal is undone."""
        if grants != self.grants or self.live is None:
            data = {"users": json.dumps(dump([grants[name] for name in sorted(grants)]), sort_keys=True)}
            if self.live:
                self.live = self._api.put(RECORD, {**self.live, "data": data})
            else:
                self.live = self._api.create(paths.CONFIG_MAPS, {"metadata": {"name": paths.USERS_MAP}, "data": data})
            self.grants = dict(grants)


def binding(grant: Grant, namespace: str) -> Object:
    """The role is in its name, as that of a binding cannot change."""
    metadata = {"name": f"{GROUP_PREFIX}{grant.user.name}:{grant.user.role}", "labels": {LABEL: "true"}}
    return {
        "apiVersion": f"{RBAC}/v1",
        "kind": "RoleBinding" if namespace else "ClusterRoleBinding",
        "metadata": {**metadata, **({"namespace": namespace} if namespace else {})},
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": grant.user.role},
        "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": grant.group}],
    }


def _bindings(api: Api, query: str = "") -> dict[str, Object]:
    listed = [
        {**item, "apiVersion": f"{RBAC}/v1", "kind": kind}
        for kind in ("ClusterRoleBinding", "RoleBinding")
        for item in api.items(f"/apis/{RBAC}/v1/{kind.lower()}s{query}")
    ]
    return {objects.path_of(item): item for item in listed}


def _is_bound(live: Mapping[str, Object], wanted: Object) -> bool:
    return live.get(objects.path_of(wanted), {}).get("subjects") == wanted["subjects"]


def _next_grant(
    user: User, before: Grant | None, live: Mapping[str, Object], uids: Mapping[str, str], outcome: Outcome
) -> Grant:
    fresh = Grant(user, f"{GROUP_PREFIX}{secrets.token_hex(8)}")
    if before is None:
        return fresh
    lasting = {name: uid for name, uid in before.bound.items() if uids.get(name) == uid}
    if not all(_is_bound(live, binding(before, name)) for name in lasting):
        outcome.notices.append(
            f"The access of {user.name} was revoked by hand, and their kubeconfigs stay dead. Take the name off "
            "slipway_users, or write a new file with the playbook kubeconfig."
        )
        return fresh
    kept = {name: uid for name, uid in lasting.items() if name in (user.namespaces or [""])}
    return replace(before, user=user, bound=kept if user.role == before.user.role else {})


def converge(api: Api, users: Sequence[User] | None, outcome: Outcome, check_mode: bool) -> Grants:
    record = _Record(api)
    if record.live is None and not users:
        return {}
    before, live = record.grants, _bindings(api, f"?labelSelector={LABEL}")
    uids = {"": "", **{each["metadata"]["name"]: each["metadata"]["uid"] for each in api.items("/api/v1/namespaces")}}
    listed = [each.user for each in before.values()] if users is None else users
    grants = {user.name: _next_grant(user, before.get(user.name), live, uids, outcome) for user in listed}
    for name in sorted({*before, *grants}):
        if name not in before or name not in grants or before[name].user != grants[name].user:
            outcome.change(f"{'record' if name in grants else 'remove'} the user {name}")
    # First, or a binding that this run deletes would look like one that was revoked by hand.
    if not check_mode:
        record.write(grants)
    places = {name: [each for each in grant.user.namespaces or [""] if each in uids] for name, grant in grants.items()}
    wanted = [binding(grants[name], namespace) for name in grants for namespace in places[name]]
    for path in live.keys() - set(map(objects.path_of, wanted)):
        objects.delete(api, live[path], outcome, check_mode)
    for item in wanted:
        if not _is_bound(live, item):
            objects.apply(api, item, outcome, check_mode)
    grants = {name: replace(grants[name], bound={each: uids[each] for each in places[name]}) for name in grants}
    if not check_mode:
        record.write(grants)
    _warn_of_other_bindings(api, before.keys() - grants.keys(), outcome)
    return grants


def _warn_of_other_bindings(api: Api, removed: set[str], outcome: Outcome) -> None:
    for item in _bindings(api).values() if removed else ():
        for subject in item.get("subjects") or ():
            if subject["kind"] == "User" and subject["name"] in removed:
                place = f" in {item['metadata']['namespace']}" if "namespace" in item["metadata"] else ""
                outcome.notices.append(
                    f"{objects.label_of(item)}{place} is not Slipway's, and still gives {subject['name']} access. "
                    "Delete it."
                )


def grant(spec: GrantUsers, check_mode: bool) -> Outcome:
    """After the addons, which may have brought a namespace or a role."""
    api, outcome = admin_api(spec.access), Outcome()
    grants = patiently("the API", lambda: converge(api, spec.users, outcome, check_mode), spec.timeout)
    for name, each in grants.items():
        for namespace in each.waiting:
            outcome.notices.append(
                f"The namespace {namespace} does not exist. {name} gets access in the run after it is made."
            )
        if not api.get(f"/apis/{RBAC}/v1/clusterroles/{each.user.role}"):
            outcome.notices.append(
                f"There is no ClusterRole {each.user.role}, so {name} can do nothing until there is."
            )
    return outcome


def sign(spec: SignUser, check_mode: bool) -> Outcome:
    # A survey reads the record too, and needs no `cryptography`.
    from . import certificates

    layout, record = spec.access.layout, _Record(admin_api(spec.access))
    found = record.grants.get(spec.leaf.name)
    if found is None or [found.group] != list(spec.leaf.groups):
        raise SlipwayError(f"The access of {spec.leaf.name} has changed while this run was under way. Run again.")
    certificate = certificates.sign(layout, spec.public_key, spec.leaf)
    until = max(found.until, pem.expiry_of(certificate.encode()))
    record.write({**record.grants, spec.leaf.name: replace(found, until=until)})
    return Outcome(output={"certificate": certificate, "ca": files.read_text(layout.key("ca.crt"))})
