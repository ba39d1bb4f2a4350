"""Splits a shell script into pipelines of commands. It never fails: a trace may hold any text."""

import re
from dataclasses import dataclass, field

# shlex cannot tell a quoted `>` from an operator, and knows neither heredocs nor `$(...)`.
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<operator>&&|\|\||\d?>&\d|[\d&]?>>?|<<<|<<-?|[|;&<\n()])"""
    r"""|(?P<word>(?:\$\([^()]*\)|`[^`]*`|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s|;&<>()])+)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_TAKES_A_WORD = frozenset({">", ">>", "1>", "1>>", "&>", "&>>", "2>", "2>>", "<", "<<", "<<-", "<<<"})


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    stdin_files: list[str] = field(default_factory=list)
    stdin_text: str = ""
    stdout: str | None = None
    append: bool = False


def pipelines(script: str) -> list[list[Command]]:
    script = script.replace("\\\n", " ")
    found = [[Command()]]
    heredocs: list[tuple[Command, str]] = []
    position, redirection = 0, ""
    while token := _TOKEN.search(script, position):
        position, text, command = token.end(), token[0], found[-1][-1]
        if token.lastgroup == "word":
            if redirection in ("<<", "<<-"):
                heredocs.append((command, _unquote(text)))
            else:
                _add(command, redirection, _unquote(text))
            redirection = ""
        elif text in _TAKES_A_WORD:
            redirection = text
        elif text == "|":
            found[-1].append(Command())
        elif token.lastgroup == "operator" and ">" not in text:
            while text == "\n" and heredocs:
                position = _read_heredoc(script, position, *heredocs.pop(0))
            found.append([Command()])
    return found


def _add(command: Command, redirection: str, word: str) -> None:
    if not redirection:
        command.words.append(word)
    elif redirection == "<":
        command.stdin_files.append(word)
    elif redirection == "<<<":
        command.stdin_text = word
    elif not redirection.startswith("2"):
        command.stdout, command.append = word, redirection.endswith(">>")


def _read_heredoc(script: str, start: int, command: Command, delimiter: str) -> int:
    end = re.compile(rf"^[ \t]*{re.escape(delimiter)}[ \t\r]*$", re.MULTILINE).search(script, start)
    command.stdin_text = script[start : end.start() if end else None]
    return end.end() if end else len(script)


def _unquote(word: str) -> str:
    return _QUOTED.sub(
        lambda match: match[1] or match[3] or re.sub(r'\\(["\\$`])', r"\1", match[2] or ""), word
    )
