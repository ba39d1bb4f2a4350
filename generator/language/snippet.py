"""One piece of template text, and the errors that point at its line."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple, TypeAlias, cast

from jinja2 import TemplateSyntaxError, Undefined, UndefinedError

from generator.language.jinja import (
    CompiledText,
    RenderBudget,
    as_text,
    compile_text,
    split_wordings,
    unknown_names,
)
from generator.language.references import References, UnreadError, has_reference
from generator.language.source import FileLine, YamlText
from sandbox.errors import InputError, suggestion

Scope: TypeAlias = Mapping[str, object]

_BARE_SETTING = re.compile("true|false|0|[1-9][0-9]{0,8}")
_TAG = re.compile(r"""(\{\{(?![-+])(?:[^{}'"]|'[^'\\]*'|"[^"\\]*")*(?<!-)\}\})""")
_NEEDS_WHOLE_COMPILE = re.compile(r"\{[{%#]|\{\Z|\[\[|\r")


class Snippet:
    """One scalar of a template file.

    Most are prose with wordings and `{{ }}` in it. Jinja2 compiles only those tags, which recur, and the
    whole text only if it has anything else, such as a loop. Compiling every text whole takes longer than
    generating the default dataset does.
    """

    def __init__(self, source: YamlText) -> None:
        self.source = str(source)
        self.where = source.where
        self._plain = "{" not in source and "[[" not in source

    def value(self, scope: Scope) -> object:
        """Render the text. One lone `{{ }}` gives the object that it names."""
        if self._plain:
            return self.source
        parts = self._parts
        return parts.value(scope) if isinstance(parts, _Code) else _text(parts, scope)

    def setting(self, scope: Scope) -> object:
        """Render as `value` does, but read a bare `true`, `false` or small whole number as such."""
        is_bare = self._plain and _BARE_SETTING.fullmatch(self.source)
        return json.loads(self.source) if is_bare else self.value(scope)

    def text(self, scope: Scope) -> str:
        """Render to text, which may refer to things `seen`."""
        return self.source if self._plain else self.printed(self.value(scope))

    def printed(self, value: object) -> str:
        """Convert this snippet's value, or an item of it, to text."""
        try:
            return as_text(value)
        except Exception as error:
            raise self.where.error(_cause(error, {})) from None

    def proofread(self, known: set[str]) -> None:
        """Refuse bad syntax and unknown names, in every branch."""
        if not self._plain:
            for code in _code_in([self._parts] if isinstance(self._parts, _Code) else self._parts):
                code.proofread(known)

    def fixed_text(self, scope: Scope) -> str:
        """Render text that exists before the agent runs, and so cannot rest on what it sees."""
        return self.source if self._plain else self.fixed(self.value(scope), scope)

    def fixed_texts(self, scope: Scope) -> list[str]:
        """Render as `fixed_text` does, but give each item if one lone `{{ }}` names a list."""
        value = self.value(scope)
        return [self.fixed(each, scope) for each in (value if isinstance(value, list) else [value])]

    def fixed(self, value: object, scope: Scope) -> str:
        """Convert this snippet's value, or an item of it, to text that rests on nothing `seen`."""
        if not has_reference(text := self.printed(value)):
            return text
        if (settled := cast("References", scope["_references"]).settled(text)) is None:
            raise self.where.error("only a step can use `seen`; this text is fixed before the run.")
        return settled

    @property
    def is_lone(self) -> bool:
        """Whether the text is one `{{ }}` and nothing else."""
        return not self._plain and isinstance(self._parts, _Code) and self._parts.is_lone

    @cached_property
    def _parts(self) -> "_Code | Sequence[_Part]":
        match _split_prose(self.source, self.where):
            case None:
                return _Code(self.source, self.where)
            case [_Code() as lone]:
                return lone
            case parts:
                return parts


class _Wordings(NamedTuple):
    """`[[Let me|I'll]]`, of which each record draws one."""

    choices: Sequence[Sequence["_Part"]]


_Part: TypeAlias = "str | _Code | _Wordings"


def _split_prose(source: str, where: FileLine) -> list[_Part] | None:
    """Split a text into literal text, tags and wordings, or give None if it has anything else."""
    parts, line = list[_Part](), where.line
    for wordings in split_wordings(source):
        choices = [list[_Part]() for _ in wordings]
        for choice, wording in zip(choices, wordings, strict=True):
            for index, piece in enumerate(_TAG.split(wording)):
                if index % 2:
                    choice.append(_Code(piece, FileLine(where.path, line)))
                elif _NEEDS_WHOLE_COMPILE.search(piece):
                    return None
                elif piece:
                    choice.append(piece)
                line += piece.count("\n")
        parts += choices[0] if len(choices) == 1 else [_Wordings(choices)]
    return parts


def _code_in(parts: Sequence[_Part]) -> Iterator["_Code"]:
    for part in parts:
        if isinstance(part, _Code):
            yield part
        elif isinstance(part, _Wordings):
            yield from _code_in([each for choice in part.choices for each in choice])


def _text(parts: Sequence[_Part], scope: Scope) -> str:
    texts = []
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, _Code):
            texts.append(part.text(scope))
        else:
            texts.append(_text(cast("Random", scope["_dice"]).choice(part.choices), scope))
    return "".join(texts)


class _Code:
    """Text for Jinja2, compiled when it is first needed."""

    def __init__(self, source: str, where: FileLine) -> None:
        self.source, self.where = source, where

    def value(self, scope: Scope) -> object:
        """Render the text. One lone `{{ }}` gives the object that it names."""
        compiled = self._compiled
        try:
            value = compiled.render(scope)
            # An undefined name fails only when it is used.
            return str(value) if isinstance(value, Undefined) else value
        except Exception as error:
            raise self._explain(error, scope) from None

    def text(self, scope: Scope) -> str:
        """Render a tag that stands among other text."""
        value = self.value(scope)
        try:
            return cast("RenderBudget", scope["_budget"]).printed(value)
        except Exception as error:
            raise self._explain(error, scope) from None

    def proofread(self, known: set[str]) -> None:
        """Refuse bad syntax and unknown names, in every branch."""
        _ = self._compiled  # Compiling reports bad syntax.
        for line, name, choices in unknown_names(self.source, known):
            raise self._line(line).error(f'"{name}" is not defined.{suggestion(name, sorted(choices))}')

    @property
    def is_lone(self) -> bool:
        """Whether the text is one `{{ }}` and nothing else."""
        return self._compiled.is_lone

    @cached_property
    def _compiled(self) -> CompiledText:
        try:
            return compile_text(self.source)
        except TemplateSyntaxError as error:
            raise self._line(error.lineno).error(f"bad Jinja2: {str(error.message).rstrip('.')}.") from None

    def _line(self, line_in_text: int) -> FileLine:
        return FileLine(self.where.path, self.where.line + line_in_text - 1)

    def _explain(self, error: Exception, scope: Scope) -> InputError:
        template, line, traceback = self._compiled.template, 1, error.__traceback__
        while traceback:
            if traceback.tb_frame.f_globals.get("__jinja_template__") == template:
                line = template.get_corresponding_lineno(traceback.tb_lineno)
            traceback = traceback.tb_next
        return self._line(line).error(_cause(error, scope))


def _cause(error: Exception, scope: Scope) -> str:
    if isinstance(error, UnreadError):
        return f'step "{scope["_step"]}" {error}' if "_step" in scope else f"this {error}"
    if isinstance(error, MemoryError):
        return "the result would be too large."
    if isinstance(error, RecursionError):
        return "this macro or loop calls itself without end."
    if isinstance(error, UndefinedError) and (name := re.fullmatch(r"'(\w+)' is undefined", str(error))):
        known = (each for each in scope if not each.startswith("_"))
        return f'"{name[1]}" is not defined.{suggestion(name[1], known)}'
    cause = re.sub(r"'(?:\w+\.)+(\w+) object'", lambda match: f"this {match[1].lower()}", str(error))
    return cause if cause.endswith((".", "?")) else f"{cause}."
