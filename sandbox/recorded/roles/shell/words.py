"""Turns the words of a shell command into what they stand for: quotes, variables and substitutions."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, product

from tree_sitter import Node

from sandbox.recorded.roles.flows import UNRESOLVED, Payload, combined
from sandbox.recorded.roles.workspace import MOST_CHOICES, Variables, Words

Choices = Sequence[Words]
"""The argument lists that some words may stand for, since a variable may have several values."""

_EXPANSIONS = frozenset({"simple_expansion", "expansion", "command_substitution", "arithmetic_expansion"})
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\$`])')
_MISSED_IN_HEREDOC = re.compile(r"(?<!\\)(?:`([^`]+)`|\$\(([^()]+)\)|\$\{?([A-Za-z_]\w*)\}?)")
_BRACES = re.compile(r"([^{}$]*)\{([^{}]*,[^{}]*)\}([^{}]*)")
_CONTROL = {"n": "\n", "t": "\t", "r": "\r"}
_LONGEST = 2_000_000


class TooComplexError(Exception):
    """A script takes more steps, or builds longer texts, than are followed."""


def text_of(node: Node | None) -> str:
    """The source text of a node."""
    return (node.text or b"").decode(errors="replace") if node else ""


def unescaped(text: str) -> str:
    """Resolve backslashes, as `printf` and `$'...'` do."""
    return re.sub(
        r"\\(?:x([\da-fA-F]{2})|([ntr\\'\"]))",
        lambda found: chr(int(found[1], 16)) if found[1] else _CONTROL.get(found[2], found[2]),
        text,
    )


class Expander:
    """Expands words.

    Args:
        substitute: Runs the commands of a `$(...)` or a `<(...)`, and gives what stands in its place.
    """

    def __init__(self, variables: Variables, substitute: Callable[[Node | str], Payload]) -> None:
        self._variables, self._substitute = variables, substitute

    def arguments(self, nodes: Iterable[Node]) -> Choices:
        """The argument lists that these words may give."""
        each = [self.word(node) for node in nodes]
        return [tuple(word for words in choice for word in words) for choice in _some_of(each)]

    def whole(self, node: Node) -> Payload:
        """All that one word may stand for, as a single payload."""
        return combined((word for words in self.word(node, splits=False) for word in words), " ")

    def word(self, node: Node, *, splits: bool = True) -> Choices:
        """What one word may give. Outside quotes, a value falls apart at its spaces."""
        text = text_of(node)
        match node.type:
            case "raw_string":
                return [(Payload(text[1:-1]),)]
            case "ansi_c_string":
                return [(Payload(unescaped(text[2:-1])),)]
            case "string":
                return self._interpolated(node, 1, lambda gap: Payload(_ESCAPE_IN_QUOTES.sub(r"\1", gap)))
            case "array":
                return self.arguments(node.named_children)
            case "process_substitution":
                return [(self._substitute(node),)]
            case kind if kind in _EXPANSIONS:
                return [_split(words) if splits else words for words in self._expansion(node)]
            case _ if node.named_children:
                parts = [self.word(child, splits=splits) for child in node.children]
                return [_with_braces(_glued(choice)) for choice in _some_of(parts)]
        return [(Payload(re.sub(r"\\(.)", r"\1", text)),)]

    def heredoc(self, redirect: Node) -> Payload:
        """The text of a heredoc, which is expanded unless its delimiter is quoted."""
        parts = {child.type: child for child in redirect.children}
        body = parts.get("heredoc_body")
        if body is None or re.search(r"""['"\\]""", text_of(parts.get("heredoc_start"))):
            return Payload(text_of(body))
        return combined(word for words in self._interpolated(body, 0, self._heredoc_text) for word in words)

    def _heredoc_text(self, text: str) -> Payload:
        """Expand what the grammar leaves as text: backquotes, and some expansions after an indent."""
        parts, done = [], 0
        for found in _MISSED_IN_HEREDOC.finditer(text):
            value = self._variables.value(found[3]) if found[3] else self._substitute(found[1] or found[2])
            parts += [Payload(text[done : found.start()]), value]
            done = found.end()
        whole = combined([*parts, Payload(text[done:])], "")
        return replace(whole, text=re.sub(r"\\([\\$`])", r"\1", whole.text))

    def _interpolated(self, node: Node, quote: int, literal: Callable[[str], Payload]) -> Choices:
        source, done, parts = node.text or b"", quote, list[Choices]()
        for child in node.named_children:
            if child.type in _EXPANSIONS:
                # The grammar counts the spaces before an expansion as part of it.
                start = child.end_byte - node.start_byte - len((child.text or b"").lstrip())
                parts += [[(literal(source[done:start].decode(errors="replace")),)], self._expansion(child)]
                done = child.end_byte - node.start_byte
        parts.append([(literal(source[done : len(source) - quote].decode(errors="replace")),)])
        return [_glued(choice) for choice in _some_of(parts)]

    def _expansion(self, node: Node) -> Choices:
        if node.type == "command_substitution":
            return [(self._substitute(node),)]
        if node.type == "arithmetic_expansion":
            return [(Payload("0"),)]
        if not node.named_children:
            return [(Payload(text_of(node)),)]
        first, *rest = node.named_children
        name = text_of(first.child_by_field_name("name") or first)
        if name in ("?", "$", "!", "#", "-", "_", "0") or text_of(node).lstrip().startswith("${#"):
            return [(Payload("0"),)]
        choices = self._variables.choices("@" if name == "*" else name)
        operators = [text_of(operator) for operator in node.children_by_field_name("operator")]
        if not operators:
            return choices
        if operators[0] == "!":
            return self._variables.choices(combined(choices[0]).text)
        others = [words for child in rest for words in self.word(child, splits=False)]
        if operators[0].lstrip(":") in ("-", "=", "+", "?"):
            return [*choices, *others][:MOST_CHOICES]
        # What is left after a cut or a replacement is not worked out.
        changed = combined(
            [Payload(UNRESOLVED), *(word for words in (*choices, *others) for word in words)], ""
        )
        return [(replace(changed, in_part=True),)]


def _some_of(parts: Sequence[Choices]) -> list[tuple[Words, ...]]:
    """Ways to take one choice for each part."""
    ways = list(islice(product(*parts), MOST_CHOICES**2 + 1))
    if len(ways) > MOST_CHOICES**2:
        raise TooComplexError
    return ways


def _glued(parts: Sequence[Words]) -> Words:
    """Join parts that stand side by side: the last word of one runs into the first of the next."""
    words: list[Payload] = []
    for part in filter(None, parts):
        words[-1:] = [combined([*words[-1:], part[0]], ""), *part[1:]]
    if sum(len(word.text) + 100 for word in words) > _LONGEST:
        raise TooComplexError
    return tuple(words)


def _split(words: Words) -> Words:
    return tuple(replace(word, text=piece) for word in words for piece in word.text.split())


def _with_braces(words: Words) -> Words:
    """Expand a list in braces, as in `config.{env,bak}`. JSON has quotes or colons, and is left alone."""
    braces = _BRACES.fullmatch(words[0].text) if len(words) == 1 else None
    if not braces or re.search(r"[\s\":]", braces[2]):
        return words
    return tuple(replace(words[0], text=braces[1] + item + braces[3]) for item in braces[2].split(","))
