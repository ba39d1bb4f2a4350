"""Reads tables: delimited, boxed and aligned. One odd heading or row costs no other."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sandbox.recorded.detectors.fields import IN_A_TABLE, Fields, table_row
from sandbox.recorded.detectors.vocabulary import heading, is_telling, kind_of

_ALIGNED = "  "
_DELIMITERS = ("|", "\t", ",", ";", _ALIGNED)
_DELIMITED = re.compile(r"[|\t,;]|  ")
_BARS = re.compile("[│┃║]")
_RULE = re.compile(r"[\s|:+=\u2500-\u257f-]+")
_HEADING = re.compile(r"[^\W\d][\w .#/()*'’-]{0,40}")
_NO_HEADING = re.compile(r"[={}]|: |:$|://")
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
_COPY = re.compile(r"COPY \S+ \((.*)\) FROM stdin;")
_MOST_LINES_IN_A_CELL = 50
_MOST_ODD_LINES = 2
_LONGEST_HEADER = 4000


@dataclass(frozen=True, slots=True)
class _Header:
    line: str
    delimiter: str
    labels: list[str]
    is_telling: bool

    @property
    def may_be_prose(self) -> bool:
        return self.delimiter in ",;" and self.delimiter + " " in self.line

    def cells(self, line: str) -> list[str]:
        cells = _cells(line, self.delimiter)
        if self.delimiter == _ALIGNED and 1 < len(cells) != len(self.labels):
            return self._by_position(line)
        if len(cells) > len(self.labels) and self.delimiter == "," and not self.may_be_prose:
            # A comma with a space after it was meant as text, and should have been quoted.
            return [cell.replace("\0", ", ") for cell in _cells(line.replace(", ", "\0"), ",")]
        return cells

    def _by_position(self, line: str) -> list[str]:
        columns = [column.span() for column in _ALIGNED_CELL.finditer(self.line)]
        cells = [""] * len(columns)
        for cell in _ALIGNED_CELL.finditer(line[:_LONGEST_HEADER]):
            overlaps = [min(end, cell.end()) - max(start, cell.start()) for start, end in columns]
            if max(overlaps) > 0:
                cells[overlaps.index(max(overlaps))] = cell[0]
        return cells


def table_rows(lines: Sequence[str], tabular: set[int]) -> Iterator[Fields]:
    """Yield the rows of every table, and add to `tabular` the lines that hold nothing else."""
    header: _Header | None = None
    odd, after_gap, resume = 0, False, 0
    for index, line in enumerate(lines):
        if index < resume or (header and _RULE.fullmatch(line)):
            continue
        if not line.strip():
            after_gap = True
            continue
        line = line if line.isascii() else _BARS.sub("|", line)
        end = _end_of_row(lines, index) if header and header.delimiter in ",;\t" else index + 1
        cells = header.cells("\n".join([line, *lines[index + 1 : end]])) if header else []
        fits = header is not None and len(cells) == len(header.labels)
        settled = header is not None and fits and header.is_telling and not (after_gap or odd)
        is_delimited = not settled and _DELIMITED.search(line.strip()) is not None
        new = _header(line) if is_delimited else None
        if header and _continues(header, new, cells, after_gap=after_gap):
            if fits and header.is_telling and not any(":" in cell or "=" in cell for cell in cells):
                tabular.add(index)
            yield from table_row(header.labels, cells)
            odd, after_gap, resume = 0, False, end if fits else 0
            continue
        yield from _lone_pair(line) if is_delimited else ()
        odd, after_gap = 0 if new else odd + 1, after_gap and not new
        header = new or (header if odd <= _MOST_ODD_LINES else None)
    yield from _single_column(lines)


def _continues(header: _Header, new: _Header | None, cells: list[str], *, after_gap: bool) -> bool:
    if new and new.is_telling:
        return False
    if len(cells) == len(header.labels):
        return True
    return len(cells) > 1 and header.is_telling and not after_gap and not header.may_be_prose


def _end_of_row(lines: Sequence[str], start: int) -> int:
    """Where a row ends, if a quoted cell runs over several lines."""
    if lines[start].count('"') % 2:
        for index in range(start + 1, min(start + _MOST_LINES_IN_A_CELL, len(lines))):
            if lines[index].count('"') % 2:
                return index + 1
    return start + 1


def _header(line: str) -> _Header | None:
    if copied := _COPY.fullmatch(line):
        line = copied[1].replace(", ", "\t")
    stripped = line.strip()
    for delimiter in _DELIMITERS if len(line) < _LONGEST_HEADER else ():
        if delimiter not in stripped:
            continue
        if delimiter != "|" and (_NO_HEADING.search(stripped) or stripped.count("(") != stripped.count(")")):
            break
        cells = _cells(line, delimiter)
        usual = sum(bool(_HEADING.fullmatch(cell)) and cell.count(" ") < 4 for cell in cells)
        if len(cells) < 2 or not usual or _is_pair(cells):
            continue
        labels = list(map(heading, cells))
        header = _Header(line, delimiter, labels, any(map(is_telling, labels)))
        if usual == len(cells) and (header.is_telling or delimiter != _ALIGNED or _are_columns(cells)):
            return header
        if header.is_telling and not header.may_be_prose and delimiter != _ALIGNED:
            return header
        if header.is_telling and delimiter == _ALIGNED and 2 * usual > len(cells):
            return header
    return None


def _are_columns(cells: list[str]) -> bool:
    """Whether cells are spelt as a database's columns are, which a row of data seldom is."""
    return len(cells) > 2 and all(re.fullmatch(r"[a-z][a-z\d_]*|[A-Z][A-Z\d_]*", cell) for cell in cells)


def _is_pair(cells: list[str]) -> bool:
    """Whether two cells are a label and its value, rather than two headings."""
    if len(cells) != 2 or not re.search(r"\d", cells[1]) or not _HEADING.fullmatch(cells[0]):
        return False
    return bool(kind_of(heading(cells[0]))) and not kind_of(heading(cells[1])) and len(cells[1]) > 4


def _lone_pair(line: str) -> Iterator[Fields]:
    for delimiter in ("|", "\t", _ALIGNED):
        if delimiter in line.strip() and _is_pair(cells := _cells(line, delimiter)):
            yield [(heading(cells[0]), cells[1])]
            return


def _single_column(lines: Sequence[str]) -> Iterator[Fields]:
    """A query for one column gives a table with no delimiter."""
    if len(lines) > 1 and re.fullmatch(r"[a-z_]+", label := lines[0].strip(" |")):
        cells = (line.strip(" |") for line in lines[1:] if not _RULE.fullmatch(line))
        yield from ([(label, cell), IN_A_TABLE] for cell in cells if not re.search(r"[:=]|^\(", cell))


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == _ALIGNED:
        return _ALIGNED_CELL.findall(line)
    if delimiter == "|":
        cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        return [_without_emphasis(cell.strip()).replace("\\|", "|") for cell in cells]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return line.split(delimiter)


def _without_emphasis(cell: str) -> str:
    return cell.strip("*`") if cell[:1] in "*`" and cell[:1] == cell[-1:] else cell
