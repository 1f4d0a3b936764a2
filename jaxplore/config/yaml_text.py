"""From a file's bytes to mappings, lists and text, or to a message that names the line and the cause."""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, ClassVar

import yaml

from jaxplore.config.arguments import PREFIX, read_argument, read_arguments, read_key
from jaxplore.config.numbers import TypedList
from jaxplore.config.yaml_limits import Meter
from jaxplore.errors import UsageError

# Web pages and word processors put these where YAML needs a plain space or colon.
_ODD_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000]"
_LOOKALIKE = re.compile(rf"^ *({_ODD_SPACE}|\t)|[:-]({_ODD_SPACE}|\t)|(\uff1a)")
_COLON_AND_ODD_SPACE = re.compile(f":({_ODD_SPACE})")


class MergedSection(dict):
    """A mapping with a `<<`. Its keys other than `own` came from an anchor, and are there to be overridden."""

    own: frozenset[str] = frozenset()


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to read, so that `1e-4` is a number and a variant can be `off`."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, content: bytes, meter: Meter) -> None:
        super().__init__(content)
        self._meter = meter
        self._own_keys: dict[yaml.Node, frozenset[str]] = {}

    def get_event(self) -> yaml.Event:
        event = super().get_event()
        self._meter.count(event)
        return event

    def compose_document(self) -> Any:
        document = super().compose_document()
        _tag_arguments(document, ".", set())
        return document

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if not node.style and (odd := _COLON_AND_ODD_SPACE.search(node.value)):
            raise _error(node, _naming(odd[1]))
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        node.value = _with_numbers_whole(node.value)
        for (_, above), (key, _) in itertools.pairwise(node.value):
            if above.value == "" and isinstance(key.value, str) and (indent := re.match(_ODD_SPACE, key.value)):
                raise _error(key, _naming(indent[0]))
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _error(key, "a key must be a word, not a list or a section")
        if any(key.value == "<<" for key, _ in node.value):
            self._own_keys[node] = frozenset(key.value for key, _ in node.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep=True)
        except (ValueError, LookupError, AttributeError):
            raise _error(node, f"this is not a valid {node.tag.rpartition(':')[2]}") from None
        if node in self._own_keys:
            value = MergedSection(value)
            value.own = self._own_keys[node]
        elif isinstance(value, list) and all(isinstance(item, yaml.ScalarNode) for item in node.value):
            commas = ["," if _touch(*pair) else ", " for pair in itertools.pairwise(node.value)]
            if "," in commas:
                value = TypedList(value)
                value.text = "".join(comma + item.value for comma, item in zip(["", *commas], node.value, strict=True))
        return value


_TextLoader.add_constructor("!argument", lambda _, node: read_argument(node.value))
_TextLoader.add_constructor("!key", lambda _, node: read_key(node.value))
_TextLoader.add_constructor("!arguments", lambda _, node: read_arguments(node.value))


def _tag_arguments(node: Any, path: str, seen: set[tuple[int, bool]]) -> None:
    """Nothing later knows the types of a task's own arguments, and only here is it known which were in quotes."""
    is_argument = f".{PREFIX}" in path
    if (id(node), is_argument) in seen:
        return
    seen.add((id(node), is_argument))
    if isinstance(node, yaml.MappingNode):
        _refuse_repeated_keys(node, ignores_case=not is_argument)
        for key, value in node.value:
            if is_argument and not path.endswith(f".{PREFIX}") and key.tag.endswith(":str") and not key.style:
                key.tag = "!key"
            _tag_arguments(value, f"{path}{key.value.strip().casefold()}.", seen)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _tag_arguments(item, path.removeprefix(".sweep"), seen)
    elif is_argument and node.tag.endswith(":str") and not node.style and not path.endswith(f".{PREFIX}"):
        node.tag = "!arguments" if path.startswith(".sweep.") else "!argument"


def _refuse_repeated_keys(node: yaml.MappingNode, ignores_case: bool) -> None:
    seen = set()
    for key, _ in node.value:
        if (name := key.value.casefold() if ignores_case else key.value) in seen:
            raise _error(key, f"{key.value!r} appears twice")
        seen.add(name)


def load(content: bytes, name: str) -> Any:
    meter = Meter()
    try:
        # LibYAML finds a file too large ten times sooner. It cannot do the reading, since it rejects `{a:[1]}`.
        with contextlib.suppress(yaml.YAMLError):
            for event in yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
                meter.count(event)
        meter = Meter()
        return _TextLoader(content, meter).get_single_data()
    except UsageError as error:
        raise UsageError(f"{name}, line {meter.line}: {error}") from None
    except yaml.MarkedYAMLError as error:
        line, problem = next(_causes(error))
        raise UsageError(f"{name}, line {line + 1}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        if error.encoding == "unicode" and error.character:
            raise UsageError(f"{name} holds the control character U+{error.character:04X}. Delete it.") from None
        raise UsageError(f"{name} is not UTF-8 text.") from None
    except (ValueError, OverflowError):
        raise UsageError(f"{name}, line {meter.line}: a \\U escape names no character. Use single quotes.") from None


def _causes(error: yaml.MarkedYAMLError) -> Iterator[tuple[int, str]]:
    """Lines and what is wrong in them, the likeliest first. YAML may stumble only a line after the cause."""
    mark = error.problem_mark
    last = mark.line if mark else 0
    if mark and isinstance(error, yaml.scanner.ScannerError | yaml.parser.ParserError):
        lines = (mark.buffer or "").splitlines()[: last + 1]
        code = [(number, text) for number, line in enumerate(lines) if (text := line.partition("#")[0].rstrip(" \0"))]
        for number, text in code[-2:]:
            if odd := _LOOKALIKE.search(text):
                yield number, _naming("".join(odd.groups("")))
    context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    yield last, f"{error.problem}{context}"


def _naming(character: str) -> str:
    wanted = "colon" if character == "\uff1a" else "space"
    return f"replace the {unicodedata.name(character, 'tab').lower()} (U+{ord(character):04X}) with a plain {wanted}"


def _error(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _touch(left: yaml.Node, right: yaml.Node) -> bool:
    """Whether nothing but a comma lies between two unquoted scalars."""
    plain = all(isinstance(node, yaml.ScalarNode) and node.value and not node.style for node in (left, right))
    return plain and right.start_mark.index == left.end_mark.index + 1


def _with_numbers_whole(pairs: list[tuple[yaml.Node, yaml.Node]]) -> list[tuple[yaml.Node, yaml.Node]]:
    """YAML reads `{frames: 1,000}` as the value 1 and a key 000. Here it means what it does without braces."""
    joined = pairs[:1]
    for key, value in pairs[1:]:
        owner, number = joined[-1]
        if value.value == "" and _touch(number, key) and key.value[0].isdecimal():
            joined[-1] = owner, yaml.ScalarNode(key.tag, f"{number.value},{key.value}", number.start_mark, key.end_mark)
        else:
            joined.append((key, value))
    return joined
