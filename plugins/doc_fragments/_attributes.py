"""Documentation shared by the collection's modules. Private to the collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can predict its result without changing the host.
  diff_mode:
    description: Shows what it changes, or would change, in diff mode.
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Can predict its result without changing the host.
    support: full
    details: The module never changes anything.
  diff_mode:
    description: Shows what it changes, or would change, in diff mode.
    support: N/A
    details: The module never changes anything.
"""
