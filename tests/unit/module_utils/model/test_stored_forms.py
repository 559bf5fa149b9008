"""Hosts hold these files and digests of them. A change of form would restart or rewrite things on every cluster.

The samples and digests come from the code of 0.2.0. The manifest has one start condition of each kind, and wanted.json
has two of a server's certificates. Never regenerate them with later code.
"""

import json
from pathlib import Path
from typing import get_args

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.stamps import digest
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import SnapshotSettings
from ansible_collections.slipway.k8s.plugins.module_utils._model.checks import Check
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import IssueCertificates
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump, load

MANIFEST_DIGEST = "2f06cab825a8b96cad306eb611b4bce432248a96b341624d5db8bd2e0d97a89b"
WANTED_DIGEST = "23c74ece370d16c5b2b4ee798ec41bd65534836e4556faecff90456fe7b24490"


def sample(name):
    return json.loads((Path(__file__).parent / "stored_by_0.2.0" / f"{name}.json").read_text())


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("manifest", Component),
        ("server-node", NodeRecord),
        ("agent-node", NodeRecord),
        ("wanted", IssueCertificates),
        ("snapshot", SnapshotSettings),
        ("upkeep", Access),
    ],
)
def test_a_file_is_written_back_as_it_was(name, kind):
    written = dump(load(kind, sample(name)))
    assert written == sample(name)
    # Unlike ==, this tells 0 from false and 1 from 1.0.
    assert digest(written) == digest(sample(name))


def test_a_manifest_with_every_kind_of_check_keeps_its_digest():
    component = load(Component, sample("manifest"))
    assert set(map(type, component.start_conditions)) == set(get_args(Check))
    assert digest(component.manifest()) == MANIFEST_DIGEST


def test_the_certificates_stamp_still_holds():
    assert load(IssueCertificates, sample("wanted")).is_done({"certificates": WANTED_DIGEST})
