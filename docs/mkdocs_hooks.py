"""Lets a page link to a file outside docs/, such as an example, both in the repository and on the site.

The site gets a copy of each such file, as text that a browser shows.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

# Every page that has such a link is one folder below docs/.
OUTSIDE = re.compile(r"\]\(\.\./\.\./([^)#\s]+)[^)]*\)")


def _copy(name):
    return f"repository/{name}.txt"


def on_files(files, config):
    root = Path(config.docs_dir).parent
    names = {name for page in files.documentation_pages() for name in OUTSIDE.findall(page.content_string)}
    for name in sorted(names):
        # A missing file is left for mkdocs to report as a broken link.
        if (root / name).is_file():
            files.append(File.generated(config, _copy(name), abs_src_path=str(root / name)))
    return files


def on_page_markdown(markdown, page, config, files):
    folder = posixpath.dirname(page.file.src_uri)
    return OUTSIDE.sub(lambda link: f"]({posixpath.relpath(_copy(link[1]), folder)})", markdown)
