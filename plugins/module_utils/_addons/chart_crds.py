"""The objects in a chart's crds directory, which are created where missing and never changed.

That is what Helm 3 does. Helm 4 applies them over the cluster's, so an older copy would take fields out of a schema.
"""

from __future__ import annotations

import io
import re
import tarfile
import zlib
from collections.abc import Sequence

from .._base.errors import SlipwayError
from .._kube.api import Api, ApiError
from . import apply
from .client import Client
from .context import HELM_MANAGER
from .objects import Item

# A path in an archive: the chart or a subchart, one of its directories, and the rest.
_PLACE = re.compile(r"[^/]+/(?:charts/[^/]+/)*([^/]+)/(.+)")


def without_templates(archive: bytes) -> tuple[bytes, bool]:
    """The chart and its subcharts without their templates, and whether any has a crds directory.

    Rendered, this gives the CRDs of the enabled subcharts alone, even if a template refuses to render without them.
    """
    given, packed, has_crds = io.BytesIO(archive), io.BytesIO(), False
    try:
        with tarfile.open(None, "r", given) as source, tarfile.open(None, "w:gz", packed, compresslevel=1) as target:
            for member in source:
                file = source.extractfile(member) if member.isfile() else None
                place = _PLACE.fullmatch(member.name)
                directory, rest = place.groups() if place else ("", "")
                if file is None or directory == "templates":
                    continue
                data, found = file.read(), directory == "crds"
                if directory == "charts" and rest.endswith(".tgz") and not rest.startswith(("_", ".")):
                    data, found = without_templates(data)
                has_crds = has_crds or found
                entry = tarfile.TarInfo(member.name)
                entry.size = len(data)
                target.addfile(entry, io.BytesIO(data))
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise SlipwayError("its chart, or a subchart in it, is not a .tgz archive.") from None
    return packed.getvalue(), has_crds


def create(client: Client, items: Sequence[Item]) -> None:
    """Returns once the API serves their kinds."""

    def post(api: Api, item: Item) -> None:
        collection = client.path(item.key, item.version).rpartition("/")[0]
        try:
            api.create(f"{collection}?fieldManager={HELM_MANAGER}", item.body)
        except ApiError as error:
            if "already exists" not in str(error):
                raise

    def send(item: Item) -> None:
        try:
            client.ask(lambda api: post(api, item))
        except ApiError as error:
            raise apply.refusal(item, error) from None

    def runner(some: Sequence[Item]) -> None:
        client.each(send, some)

    apply.apply_all(client, items, runner)
