"""What the action and lookup plugins need of Ansible: inventory, run state and calls to hosts."""

from . import bytecode

bytecode.keep()
