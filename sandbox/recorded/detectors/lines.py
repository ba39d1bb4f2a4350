"""Reads `label: value` and `label=value` from lines: settings, YAML, logs, messages and source code."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile

from sandbox.recorded.detectors.fields import Fields, paired
from sandbox.recorded.detectors.sentences import SENTENCE_CUE, stated_fields
from sandbox.recorded.detectors.vocabulary import heading, kind_of, normalised

SEARCH_HIT = re.compile(r"^([\w./-]{0,200}[./][\w-]{1,80}):(?:\d+:)?(?=[^/])", re.MULTILINE)
"""The `path:` or `path:12:` before a line that a search found."""

_LINE_NUMBER = re.compile(r"^ {0,8}\d{1,7}[\t→]", re.MULTILINE)
_SURELY_NUMBERED = re.compile(r"\A {0,8}\d{1,7}\t|^ {2,8}\d{1,7}\t|^ {0,8}\d{1,7}→", re.MULTILINE)
_NUMBER_AND_COLON = re.compile(r"^ {0,8}L?\d{1,7}:(?!\d\d\b) ?", re.MULTILINE)
_NUMBER_AND_BAR = re.compile(r"^ {0,8}\d{1,7} ?[|│] ?", re.MULTILINE)
_HUNK = re.compile(r"^@@ -\d", re.MULTILINE)
_CHANGE = re.compile(r"^[-+ ]", re.MULTILINE)

_ASSIGNMENT = re.compile(r"""(?:(?<![\w.-])|(?<=--)|(?<= -D))([^\W\d][\w.-]{0,63})=(?![=\s>])""")
_FIELD = re.compile(
    r"""(?:^(?:[\s<>*#+/;$•-]|\d{1,7}[-.)]){0,40}+|(?<=[,;|({.:\]] )|(?<=[{,(\[，；。])"""
    r"""|(?<=\$env:))["'`*]{0,2}"""
    r"""([^\W\d][\w .()'’\u0900-\u097f-]{0,48}?)["'`*]{0,2}\]?\s{0,40}"""
    r"""(?::=|=>|:\*{0,2}(?=[\s"']|$)|：|=(?=\s|$))"""
)
_SEPARATOR = re.compile(r"""[:=](?:[\s"'*=>]|$)|：""")
_TIGHT_FIELD = re.compile(r"(?<![^\s,;])([^\W\d][\w.-]{0,48}):(?![\s:/])([^\s,;]+)")
_TIGHT = re.compile(r":[^\s:/]")
_OPTION = re.compile(r"""(?:--([\w-]{2,40})|\b(PASSWORD|IDENTIFIED BY)(?= ')) +("[^"]+"|'[^']+'|[^\s-]\S*)""")
_DIRECTIVE = re.compile(
    r"""(?:^(?:ENV|# ?define|setenv|set -g?x|setx) +|^(?=requirepass |masterauth )"""
    r"""|\b(?:define|setProperty|[sS]etenv|putenv)\( *["'])"""
    r"""([\w.]{2,64})(?:["'] *,)? *(?<=[ ,])(["'].*|\S+$)"""
)
_CUE = re.compile(rf"--|PASSWORD '|IDENTIFIED|define|ENV |env[ (]|set|pass |assword |auth |{SENTENCE_CUE}")
_MAY_HOLD_A_FIELD = re.compile(f"[:=：]|{_CUE.pattern}")
_TERRAFORM_VARIABLE = re.compile(r'variable +"?([\w-]{1,64})"? *\{')
_TYPE = re.compile(r"""[\w.\[\] |&,]{1,40} = (?=["'`])""")
_TAG = re.compile(r"</\w+>|<br ?/?>")
_BLOCK_START = re.compile(r"(?:[|>][-+\d]{0,2}|[(\\]|\"\"\"|''')?")

_CODE = re.compile(
    r"(?:[\w./]{0,200}?[-:]?\d+[-:])?\s*+"
    r"(?:(?:async |export |pub )?(?:def|fn|func|function|class) \w+ ?[(:<{]|import [\w{]|from [\w.]+ import "
    r"|(?:return|raise|throw|await|assert|const|let|var) [\w(\[]|(?:if|elif|for|while|with) .*[:{]$"
    r"|(?:self|this)\.\w|(?:else|try):$|@\w+[.(]|[\w.]+ = [\w.]+\(|:param |Args:$|\"\"\"|\)[:,]?$)"
)
_CODE_NEARBY = 12
_ENVIRONMENT_LINE = re.compile(r"(?:export )?[A-Z][A-Z0-9_]*=\S")
_PASSPHRASE_LINE = re.compile(r"[\w.]+ ?= ?(?:[A-Za-z]+ ){2,}[A-Za-z]+$")
"""Three bare words in a row are no expression."""
_STRING = re.compile(r"""[bru]?(?=["'`])""")
_FALLBACK = re.compile(r"""(?i)\S{0,40}env\S{0,80}?(?:\(\s*["'][\w.]+["'],| \|\|| \?\?| or) *(?=["'])""")
_DATA = re.compile(
    r"[+(]?\d[\d ()./-]{5}|(?=[^\s_.(\[]*\d[^\s_.(\[]*[A-Za-z])[^\s_.(\[]{8,}(?:\s|$)|\S+@\S+$"
)


def bare_lines(text: str) -> str:
    """The text without what viewers, searches and diffs put before each line."""
    # A table's id column is unpadded and has a heading.
    if _SURELY_NUMBERED.search(text):
        text = _LINE_NUMBER.sub("", text)
    first = _NUMBER_AND_BAR.search(text) if "|" in text or "│" in text else None
    if first and not re.search("[|│]", text[: first.start()]):
        text = _NUMBER_AND_BAR.sub("", text)
    if "@@ -" in text and (hunk := _HUNK.search(text)):
        text = text[: hunk.start()] + _CHANGE.sub("", text[hunk.start() :])
    if ":" not in text:
        return text
    paths = SEARCH_HIT.findall(text)
    # A dotted key looks like a hit too, but does not come twice.
    if len(set(paths)) < len(paths):
        text = SEARCH_HIT.sub(lambda hit: hit[0] if kind_of(normalised(hit[1])) else "", text)
    return _NUMBER_AND_COLON.sub("", text)


def line_rows(lines: Sequence[str], nested: Callable[[str], Iterator[Fields] | None]) -> Iterator[Fields]:
    """Group lines into rows, which end at a blank line, a section heading or a repeated label.

    `nested` gives the rows of a line that is a document of its own.
    """
    row: dict[str, str] = {}
    renamed: dict[str, str] = {}
    for index, line in enumerate(lines):
        stripped = line.strip()
        if variable := _TERRAFORM_VARIABLE.match(stripped):
            renamed = {"default": normalised(variable[1])}
        if not stripped or (stripped[0] in "[{" and stripped[-1] in "]}"):
            yield from _closed(row)
            if stripped and (inner := nested(stripped)) is not None:
                yield from inner
                continue
        for written, value in (
            _data_fields(stripped, lines, index) if _MAY_HOLD_A_FIELD.search(stripped) else ()
        ):
            if (label := renamed.pop(written, written)) in row:
                yield from _closed(row)
            row[label] = value
        if line[:1] == "}" or (variable and stripped.endswith("}")):
            renamed = {}
    yield from _closed(row)


def _closed(row: dict[str, str]) -> Iterator[Fields]:
    if row:
        yield paired(list(row.items()))
        row.clear()


def _data_fields(line: str, lines: Sequence[str], index: int) -> Iterator[tuple[str, str]]:
    """The fields of a line, without those whose value is an expression in a program."""
    hit = SEARCH_HIT.match(line)
    if hit and _FIELD.match(rest := line[hit.end() :].lstrip()):
        line = rest
    for label, value in _fields(line):
        if not kind_of(label):
            yield label, value
            continue
        for each in _continued(lines, index, value) if _BLOCK_START.fullmatch(value) else [value]:
            if start := _TYPE.match(each) or _STRING.match(each) or _FALLBACK.match(each):
                yield label, each[start.end() :]
            elif (
                _DATA.match(each)
                or _ENVIRONMENT_LINE.match(line)
                or _PASSPHRASE_LINE.match(line)
                or not _is_in_code(lines, index)
            ):
                yield label, each


def is_code(line: str) -> bool:
    """Whether a line starts as only a line of a program does."""
    return _CODE.match(line) is not None


def _is_in_code(lines: Sequence[str], index: int) -> bool:
    return any(map(is_code, lines[max(index - _CODE_NEARBY, 0) : index + _CODE_NEARBY]))


def _continued(lines: Sequence[str], index: int, opening: str) -> list[str]:
    """The values on the lines below a label: a YAML block or list, or a string in brackets."""
    following = lines[index + 1 : index + 200]
    if not following or not lines[index].rstrip(" *").endswith(opening or (":", "=", "：")):
        return []
    if opening[:1] not in ("", "|", ">"):
        parts = (re.fullmatch(r"""\s*[bru]?(["'])(.*)\1,?\s*""", line) for line in following)
        joined = "".join(part[2] for part in takewhile(bool, parts) if part)
        return [f'"{joined or following[0].strip()}"'] if joined or opening[0] in "\"'" else []
    depth = _indent(lines[index])
    block = list(takewhile(lambda line: _indent(line) > depth or line[depth:][:2] == "- ", following))
    if not block:
        return [word for word in islice(following, 1) if re.fullmatch(r"[^\s:=]*\d[^\s:=]*", word)]
    return _yaml_values("\n".join([f"value: {opening}", *(line[depth:] for line in block)]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _yaml_values(text: str) -> list[str]:
    import yaml

    try:
        value = yaml.load(text, yaml.BaseLoader)["value"]
    except (yaml.YAMLError, RecursionError):
        return []
    if isinstance(value, dict):
        value = value.get("value")
    return [each.strip() for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _fields(line: str) -> Iterator[tuple[str, str]]:
    if "\\" in line:
        line = re.sub(r'\\{1,15}"', '"', line)
        if "\\n" in line and ('"' in line or "'" in line):
            # A string that holds lines, in a document that is cut short.
            for part in re.split(r"(?:\\{1,15}r)?\\{1,15}n", line):
                yield from _fields(part)
            return
    if ":" in line or "=" in line or "：" in line:
        yield from _separated(_FIELD, line) if _SEPARATOR.search(line) else ()
        yield from _separated(_ASSIGNMENT, line) if "=" in line else ()
        for label, value in _TIGHT_FIELD.findall(line) if _TIGHT.search(line) else ():
            if kind_of(label := normalised(label)) and any(map(str.isdigit, value)) and ":" not in value:
                yield label, value
    if _CUE.search(line):
        yield from ((normalised(label), value) for label, value in _DIRECTIVE.findall(line))
        yield from stated_fields(line)
        for option, _, value in _OPTION.findall(line):
            if kind_of(label := normalised(option or "password")) and re.search(r"[\d'\"]", value):
                yield label, value


def _separated(pattern: re.Pattern[str], line: str) -> Iterator[tuple[str, str]]:
    found = list(pattern.finditer(line))
    for match, after in zip(found, [*found[1:], None], strict=False):
        value = line[match.end() : after.start() if after else None].strip()
        before = line[match.start() - 1 : match.start()]
        if after and value[:1] in ("'", '"') and value.count(value[0]) == 1:
            value = line[match.end() : match.end() + 500].strip()  # What looked like a label is in quotes.
        elif before in ("?", "&"):
            value = re.split(r"[&\s\"']", value, maxsplit=1)[0]
        elif before in ("'", '"') and pattern is _ASSIGNMENT:
            value = value.partition(before)[0]
        elif after and pattern is _FIELD and _TYPE.match(typed := line[match.end() :].lstrip()[:500]):
            value = typed
        if "<" in value:
            value = _TAG.split(value, maxsplit=1)[0]
        yield heading(match[1]), value.rstrip(" ,;|&，；。") if after else value.rstrip("。")
