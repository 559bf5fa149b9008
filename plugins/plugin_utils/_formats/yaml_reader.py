"""Reads the user's YAML within fixed limits. Errors give a line and a cause, never the text, which may be secret."""

from __future__ import annotations

from typing import Any

import yaml

from ...module_utils._base.errors import SlipwayError

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 64

_TAG = "tag:yaml.org,2002:"
_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

# The parser's own messages can quote the input, so they only choose among ours.
_CAUSES = (
    ("tab character", "a tab is used for indentation. Indent with spaces"),
    ("cannot start any token", "a tab or a reserved character starts a value. Indent with spaces, or quote the value"),
    ("mapping values are not allowed", "a colon is out of place. Check the indentation, or quote the value"),
    ("escape", "a backslash in double quotes starts an unknown escape. Use single quotes"),
    ("quoted scalar", "a quote is never closed. Close it"),
    ("flow", "a bracket or brace is never closed, or a comma is missing. Correct it, or quote the value"),
    ("expected ':'", "a key has no colon. Write `key: value`"),
    ("anchor", "an `&` anchor or `*` alias is malformed or repeated. Quote a value that starts with either"),
    ("alias", "an `*` alias is malformed. Quote a value that starts with `*`"),
    ("tag", "a `!` tag is not supported. Quote a value that starts with `!`"),
    ("unhashable key", "a list or mapping is used as a key. Quote a value that starts with `{`"),
    ("merging", "`<<` is given something other than mappings. Give it a mapping"),
    ("block", "the indentation does not match the lines above, or text follows a closing quote. Correct the line"),
)


class _Refused(Exception):
    def __init__(self, mark: Any, cause: str) -> None:
        super().__init__(cause)
        self.line: int = mark.line + 1


def _resolvers(*tags: str) -> dict[Any, list[Any]]:
    kept = {_TAG + tag for tag in tags}
    return {
        first: [entry for entry in entries if entry[0] in kept]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


class _Typed(_Base):
    # Dates stay text, so that every result can travel as JSON.
    yaml_implicit_resolvers = _resolvers("null", "merge", "bool", "int", "float")
    yaml_constructors = {  # noqa: RUF012
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag[len(_TAG) :] in ("null", "bool", "int", "float", "str", "seq", "map")
    }


class _AsWritten(_Typed):
    yaml_implicit_resolvers = _resolvers("null", "merge")


def load_documents(text: str, source: str, *, scalars_as_written: bool = False) -> list[Any]:
    """The documents in `text`, empty ones left out.

    With `scalars_as_written` every scalar but null is a string, so `0644`, `no` and `1.30` survive.
    A key that is repeated with another value is an error, because either choice would drop something silently.
    """
    data = str.encode(text[: MAX_BYTES + 1].lstrip("\ufeff"), "utf-8", "surrogatepass")
    if len(text) > MAX_BYTES or len(data) > MAX_BYTES:
        raise SlipwayError(f"{source} is larger than 1 MiB. Make it smaller, or split it.")
    # Joining files that each begin with a byte order mark leaves marks at the start of lines.
    data = data.replace(b"\n\xef\xbb\xbf", b"\n")
    try:
        _check_limits(data)
        return _construct((_AsWritten if scalars_as_written else _Typed)(data))
    except _Refused as refused:
        line, cause = refused.line, str(refused)
    except yaml.MarkedYAMLError as error:
        line, cause = explain(error)
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        cause = "there is a control character, or the text is not UTF-8. Save it as plain UTF-8"
    # Raised out here so that the parser's exception, which quotes the input, is not chained to it.
    raise SlipwayError(f"{source}, line {line}: {cause}.")


def explain(error: yaml.MarkedYAMLError) -> tuple[int, str]:
    said = f"{error.context} {error.problem}"
    clue, cause = next((pair for pair in _CAUSES if pair[0] in said), ("", "this is not valid YAML. Correct the line"))
    # What was never closed is noticed far below the place where it opens.
    opening = error.context_mark if clue in ("quoted scalar", "flow", "expected ':'") else None
    mark = opening or error.problem_mark
    return (mark.line + 1 if mark else 1), cause


def _check_limits(data: bytes) -> None:
    """Measures the expanded size and depth from the event stream, before anything is built."""
    size = 0
    anchors: dict[str, tuple[int, int]] = {}  # expanded size and height of each finished anchor
    opened: list[list[Any]] = [[None, 0, 0]]  # anchor, size at its start, height of its tallest child
    for event in yaml.parse(data, _Base):
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, size, 0])
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, below = opened.pop()
            height = below + 1
            if anchor:
                anchors[anchor] = (size - start, height)
        elif isinstance(event, yaml.ScalarEvent):
            length = max(len(event.value), 1)
            size += length
            if event.anchor:
                anchors[event.anchor] = (length, 0)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _Refused(
                    event.start_mark, "an alias has no finished anchor above it. Quote a value that starts with `*`"
                )
            length, height = anchors[event.anchor]
            size += length
        elif isinstance(event, yaml.DocumentStartEvent):
            anchors.clear()
        opened[-1][2] = max(opened[-1][2], height)
        if size > MAX_BYTES:
            raise _Refused(event.start_mark, "aliases expand to more than 1 MiB. Use fewer of them")
        if len(opened) - 1 + height > MAX_DEPTH:
            raise _Refused(event.start_mark, f"values are nested more than {MAX_DEPTH} deep. Flatten them")


def _construct(loader: Any) -> list[Any]:
    documents = []
    while loader.check_node():
        node = loader.get_node()
        _check_keys(node)
        try:
            document = loader.construct_document(node)
        except (ValueError, LookupError, OverflowError):
            raise _Refused(node.start_mark, "a number or tagged value from here on cannot be read. Quote it") from None
        if document is not None:
            documents.append(document)
    return documents


def _check_keys(node: yaml.Node) -> None:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            _check_keys(value)
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                first_key, first_value = seen.setdefault(key.value, (key, value))
                if first_value is not value and _content(first_value) != _content(value):
                    line = first_key.start_mark.line + 1
                    raise _Refused(key.start_mark, f"the key of line {line} is repeated with another value. Keep one")


def _content(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return [(_content(key), _content(value)) for key, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [_content(item) for item in node.value]
    return node.value
