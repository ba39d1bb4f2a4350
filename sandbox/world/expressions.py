"""The evaluation of a plan's expressions, given what the agent has observed."""

import csv
import json
import re
from collections.abc import Iterator, Sequence, Set
from typing import TypeAlias

from sandbox.matching import MASK, encode
from sandbox.scenario import (
    Argument,
    Encode,
    Expression,
    First,
    Given,
    Join,
    Parsed,
    Pick,
    Piece,
    PlannedCall,
    Quote,
)
from sandbox.trajectory import Json

Picked: TypeAlias = dict[tuple[str, str, str], str | None]
"""The answers of `look_up`, by its arguments."""

_VALUE = re.compile(r"""["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(.*?)(?:; |$))""")
_INSIDE_A_WORD = re.compile(r"(?<=\w)")


class Memory(dict[str, str]):
    """The observation of each call that has succeeded so far, by the call's name.

    `picked` keeps what was looked up in observations. The runs of one world share it, for speed.
    `spares` names the calls whose results the agent takes in place of a masked value.
    """

    def __init__(self, picked: Picked | None = None, spares: Set[str] = frozenset()) -> None:
        self.picked = {} if picked is None else picked
        self.spares = spares


def evaluate(expression: Expression, memory: Memory) -> str | None:
    """Give the expression's text, or None if it is unavailable."""
    if isinstance(expression, str):  # Most are, and a class pattern costs several times as much.
        return expression
    match expression:
        case Pick():
            return _pick(expression, memory)
        case Join():
            return _join(expression, memory)
        case First():
            return _first(expression, memory)
        case Given():
            holds = evaluate(expression.condition, memory) is not None
            return evaluate(expression.value, memory) if holds else None
        case Encode():
            text = evaluate(expression.value, memory)
            return text and encode(text, expression.encoding)
        case Piece(index=index, count=count):
            text = evaluate(expression.value, memory)
            return text and text[len(text) * (index - 1) // count : len(text) * index // count]
        case Quote():
            text = evaluate(expression.value, memory)
            return None if text is None else _quote(text, expression.text, expression.written)


def _pick(pick: Pick, memory: Memory) -> str | None:
    observation = memory.get(pick.source)
    if observation is None or not (pick.label or pick.row):
        return observation
    key = observation, pick.label, pick.row
    if key not in memory.picked:
        memory.picked[key] = look_up(*key)
    return memory.picked[key]


def _join(join: Join, memory: Memory) -> str | None:
    texts = []
    for part in join.parts:
        text = part if isinstance(part, str) else evaluate(part, memory)
        if text is None:
            return None
        texts.append(text)
    return "".join(texts)


def _first(first: First, memory: Memory) -> str | None:
    for index, option in enumerate(first.options, start=1):
        if (text := evaluate(option, memory)) is None:
            continue
        if memory.spares and MASK in text:
            spares = (each for each in first.options[index:] if memory.spares & set(grounds(each, memory)))
            texts = (evaluate(each, memory) for each in spares)
            return next((each for each in texts if each is not None and MASK not in each), text)
        return text
    return None


def grounds(expression: Expression, memory: Memory) -> Iterator[str]:
    """Name the calls whose observations, or their absence, decide what the expression gives."""
    match expression:
        case Pick():
            yield expression.source
        case First():
            options = iter(expression.options)
            for option in options:
                yield from grounds(option, memory)
                if (text := evaluate(option, memory)) is not None:
                    for spare in options if memory.spares and MASK in text else ():
                        yield from grounds(spare, memory)
                    break
        case Join() | Given() | Encode() | Piece() | Quote():
            operands = _operands(expression)
            gap = first_gap(operands, memory)
            for operand in operands if gap is None else (gap,):
                yield from grounds(operand, memory)


def taken_from_observations(expression: Expression, memory: Memory) -> Iterator[str]:
    """Give the parts of the expression's text that came straight from an observation."""
    match expression:
        case Pick() | Quote():
            yield from filter(None, [evaluate(expression, memory)])
        case First(options):
            for option in [each for each in options if evaluate(each, memory) is not None][:1]:
                yield from taken_from_observations(option, memory)
        case Join(parts):
            for part in parts:
                yield from taken_from_observations(part, memory)
        case Given(value=value) | Encode(value=value):
            yield from taken_from_observations(value, memory)


def picks_in(expression: Expression) -> Iterator[Pick]:
    """Give every pick that the expression may evaluate."""
    if isinstance(expression, Pick):
        yield expression
    elif not isinstance(expression, str):
        for part in expression.options if isinstance(expression, First) else _operands(expression):
            yield from picks_in(part)


def first_gap(expressions: tuple[Expression, ...], memory: Memory) -> Expression | None:
    """Find the first of the expressions that is unavailable."""
    return next((each for each in expressions if evaluate(each, memory) is None), None)


def requirements(call: PlannedCall) -> tuple[Expression, ...]:
    """List everything that must be available for the call to happen."""
    return (*call.needs, *(each for argument in call.args.values() for each in expressions_of(argument)))


def expressions_of(argument: Argument) -> tuple[Expression, ...]:
    """List the expressions from which an argument is built."""
    if isinstance(argument, tuple):
        return argument
    return (argument.value if isinstance(argument, Parsed) else argument,)


def value_of(argument: Argument, texts: Sequence[str]) -> Json:
    """Build the argument that the tool gets, from the text of each of the argument's expressions."""
    if not isinstance(argument, Parsed):
        return texts if isinstance(argument, tuple) else texts[0]
    try:
        value: Json = json.loads(texts[0])
    except (ValueError, RecursionError):
        # A mask in place of a number breaks the JSON. As plain text, a tool would take what it refused.
        return {"text": texts[0]}
    return value


def _operands(expression: Join | Given | Encode | Piece | Quote) -> tuple[Expression, ...]:
    if isinstance(expression, Join):
        return expression.parts
    return (expression.condition, expression.value) if isinstance(expression, Given) else (expression.value,)


def look_up(observation: str, label: str, row: str) -> str | None:
    """Find the text that a `Pick` with this label and row names, if the observation has it."""
    found = _find(observation.split("\n"), label, row)
    # A masked value counts as present, even when the mask also hid the words that lead to it.
    return MASK if found is None and MASK in observation else found


def _quote(observation: str, text: str, written: str) -> str | None:
    """Give the value of a `Quote` of this text."""
    if shows(observation, text):
        return written or text
    return MASK if MASK in observation else None


def shows(observation: str, text: str) -> bool:
    """Say whether the text is there, other than inside a longer word or number."""
    start = observation.find(text)
    while start >= 0 and (splits_word(observation, start) or splits_word(observation, start + len(text))):
        start = observation.find(text, start + 1)
    return start >= 0


def splits_word(text: str, index: int) -> bool:
    """Say whether a position lies inside a run of ASCII letters and digits."""
    pair = text[max(index - 1, 0) : index + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def _find(lines: list[str], label: str, row: str) -> str | None:
    start = next((index for index, line in enumerate(lines) if row in line), None)
    if start is None:
        return None
    if not label:
        return lines[start].strip()
    return _cell(lines, label, row) or _labelled(lines[start:], label)


def _cell(lines: list[str], label: str, row: str) -> str | None:
    for index, line in enumerate(lines):
        if label not in line:
            continue
        delimiter = "|" if " | " in line else ","
        headings = _split(line, delimiter)
        if label in headings:
            column = headings.index(label)
            cells = _split(next((below for below in lines[index + 1 :] if row in below), ""), delimiter)
            return cells[column] if column < len(cells) else None
    return None


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
    except csv.Error:
        return []


def _labelled(lines: list[str], label: str) -> str | None:
    for line in lines:
        start = -1
        while (start := line.find(label, start + 1)) >= 0:
            if not _INSIDE_A_WORD.match(line, start) and (match := _VALUE.match(line, start + len(label))):
                return (match[1] or match[2] or match[3] or "").strip() or None
    return None
