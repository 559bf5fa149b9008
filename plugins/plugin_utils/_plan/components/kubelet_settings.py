"""What the operator has told a node's kubelet, in arguments, a file or patches."""

from __future__ import annotations

import json
import re

from ..state.node import Node
from ..state.survey_request import argument_key, argument_value
from . import patches


def written(node: Node) -> str:
    """The text of its configuration file and of its patches. Only the kubelet itself can merge these."""
    own = node.host.survey.text_of(argument_value(node["kubelet-arg"], "config"))
    return own + json.dumps(patches.listed(node.host, patches.KUBELET))


def feature_gate(node: Node, name: str) -> bool | None:
    """None if it is left at its default."""
    arguments = ",".join(item for item in node["kubelet-arg"] if argument_key(item) == "feature-gates")
    states = re.findall(rf"\b{name}\W+(true|false)\b", f"{written(node)} {arguments}", re.IGNORECASE)
    return states[-1].lower() == "true" if states else None
