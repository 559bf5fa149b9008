"""Installs conda-forge packages: `python -m lab.conda PREFIX SPEC...`."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler


async def _install(prefix: Path, specs: list[str]) -> None:
    downloads = prefix / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    print("Downloading", ", ".join(specs), flush=True)
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    # rattler's native threads can outlive the interpreter and crash its shutdown.
    os._exit(0)
