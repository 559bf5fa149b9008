"""Installs pip into one of ansible-test's environments, from the package index.

ansible-test otherwise downloads such a script from Ansible's own site, which a machine behind a package cache cannot.
"""

import ensurepip
import runpy
import sys
from pathlib import Path

sys.path.insert(0, str(next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))))
wanted = [word for word in sys.argv[1:] if word not in ("--no-setuptools", "--no-wheel")]
sys.argv[1:] = ["install", "--ignore-installed", *wanted]
runpy.run_module("pip", run_name="__main__", alter_sys=True)
