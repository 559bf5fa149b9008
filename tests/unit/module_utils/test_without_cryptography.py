import subprocess
import sys
from pathlib import Path

SCRIPT = """
import sys
sys.modules["cryptography"] = None
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._backup import age
from ansible_collections.slipway.k8s.plugins.module_utils._pki import sealing, x509
for use in (x509.new_key, lambda: sealing.unseal("", b"")):
    try:
        use()
    except SlipwayError as error:
        print(error)
"""


def test_a_host_without_it_is_told_what_to_install():
    collections = Path(__file__).parents[3] / "collections"
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=collections, capture_output=True, text=True)
    assert done.stdout.count("Install python3-cryptography") == 2, done.stderr
