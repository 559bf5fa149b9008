import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_every_message_that_the_page_quotes_is_one_of_ours():
    nodes = (node for path in (ROOT / "plugins").rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    texts = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    quoted = re.findall(r'"([^"\n]+)"', (ROOT / "docs/guides/troubleshooting.md").read_text())
    assert quoted
    assert [message for message in quoted if message not in texts] == []
