"""What every step's spec has in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

from .._base.stamps import digest
from .serialization import dump


class Spec:
    """The input of one step on a host. Each subclass is a frozen dataclass."""

    # What does the work, as a dotted name below module_utils. It takes the spec and the check mode.
    function: ClassVar[str]
    # False for a step that changes nothing on its host, and so need not wait for another run there.
    takes_host_lock: ClassVar[bool] = True


class StampedSpec(Spec):
    """Of a step that leaves a stamp, and is left out of later runs while that holds."""

    stamp: ClassVar[str]
    # Fields that only help to do the work, and say nothing of its result.
    not_stamped: ClassVar[tuple[str, ...]] = ()

    def stamped(self) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key not in self.not_stamped}

    def is_done(self, stamps: Mapping[str, str]) -> bool:
        return stamps.get(self.stamp) == digest(self.stamped())


class BundleSpec(Spec):
    """Of a step that may ask the controller for files of the air-gap bundle."""

    # The bundle's directory on the controller. Empty without a bundle.
    bundle: str
    # Where the controller has put each file that the step asked for.
    delivered: Mapping[str, str]
