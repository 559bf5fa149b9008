# fetch URL CHECKSUM-URL PATH. The hosts have no curl, and installing it would hold the downloads up.
fetch() {
    python3 -I - "$@" <<'END'
import hashlib, os, sys
from urllib.request import urlopen
url, listing, path = sys.argv[1:]
digest = hashlib.sha256()
with urlopen(url) as source, open(path, "wb") as target:
    while block := source.read(1 << 20):
        digest.update(block)
        target.write(block)
assert digest.hexdigest().encode() in urlopen(listing).read(), url
os.chmod(path, 0o755)
END
}

# All at once. `wait -n` would miss a job that has failed already.
started=()
together() {
    "$@" </dev/null &
    started+=($!)
}
