"""The step that applies the addons: the user's, and round them those of the packaged components."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._host import delivery
from .._model.addon_steps import ApplyAddons
from . import converge, packaged, sources
from .client import Client
from .context import Context


def apply(spec: ApplyAddons, check_mode: bool) -> Outcome:
    if not (check_mode and spec.helm_download):
        return _apply(spec, check_mode)
    if request := delivery.request([spec.helm_download], spec.delivered):
        return request
    with sources.temporary_helm(spec.helm_download, spec) as helm:
        return _apply(replace(spec, helm=helm), check_mode)


def _apply(spec: ApplyAddons, check_mode: bool) -> Outcome:
    with contextlib.closing(Client(spec.access, spec.timeout)) as client:
        context = Context(spec, check_mode, client)
        try:
            packaged.before(context)
            converge.run(context, spec.addons)
            packaged.after(context)
        except SlipwayError:
            # The first failure is the one to show.
            with contextlib.suppress(SlipwayError):
                client.limit = 0
                context.store.flush()
            raise
        context.store.flush()
        return context.outcome
