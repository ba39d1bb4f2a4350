"""Walks a shell script's syntax tree, and follows its data without running anything."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from sandbox.recorded.roles.files import SCREEN
from sandbox.recorded.roles.flows import FILE, OUTPUT, UNRESOLVED, Payload, Read, Write, combined, output_of
from sandbox.recorded.roles.recorder import Recorder
from sandbox.recorded.roles.shell.words import Expander, TooComplexError, text_of
from sandbox.recorded.roles.workspace import Words

_NOTHING = Payload()
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_BRANCHES = frozenset({"if_statement", "case_statement", "while_statement", "c_style_for_statement"})
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/")
_BEFORE_A_BACKSLASH = re.compile(r"(<<(?!<).{0,200}\n)(?=\\)")
"""The grammar takes a heredoc's first line for arguments if it starts with a backslash."""
_MOST_COMMANDS = 5000
_DEEPEST = 12


@cache
def _grammar() -> Language:
    return Language(tree_sitter_bash.language())


@dataclass(frozen=True, slots=True)
class _Streams:
    """The `exec` redirections of the shell's own input and output. They are reset after each call."""

    stdin: Payload = _NOTHING
    outputs: tuple[str, ...] = ()


class _Redirections(NamedTuple):
    """A command's input, the operator and path of each place for its output, and the paths for its errors."""

    stdin: Payload
    outputs: list[tuple[str, Payload]]
    errors: list[Payload]


class Shell:
    """Follows the commands of one call, and notes their flows in the recorder.

    Every branch is followed, since a trace does not say which were taken.

    Args:
        execute: Follows one program, and gives what it prints. It may run more commands in this shell.
    """

    def __init__(
        self, recorder: Recorder, execute: Callable[["Shell", Sequence[Payload], Payload], Payload]
    ) -> None:
        self.recorder, self.execute = recorder, execute
        self.workspace, self.files, self.variables = recorder.workspace, recorder.files, recorder.variables
        self._expander = Expander(self.variables, self._substitute)
        self._streams = _Streams()
        self._captured: list[Payload] | None = None
        self._readers: list[tuple[Node, str]] = []
        """Each `>(...)` that waits for what is written to its path."""
        self._stdin = _NOTHING
        self._commands = self._depth = 0

    @contextmanager
    def following(self, text: str) -> Iterator[None]:
        """Take `text` as not understood if it proves too long or too deeply nested to follow."""
        try:
            yield
        except (TooComplexError, RecursionError):
            whole = self.workspace.mentioned(text) + self.files.contents([Payload(".")])
            self.recorder.doubt("a script that is too complex to follow", whole)

    def run(self, script: str, stdin: Payload = _NOTHING) -> None:
        """Follow a script."""
        joined = script.replace("\\\r\n", "").replace("\\\n", "")
        source = _BEFORE_A_BACKSLASH.sub(r"\1 ", joined).encode(errors="replace")
        root = Parser(_grammar()).parse(source + b"\n").root_node
        if root.has_error:
            self.recorder.doubt("a command that does not parse", self.workspace.mentioned(script) + stdin)
        with self.nested():
            self._statement(root, stdin)

    def command(self, words: Sequence[Payload], stdin: Payload = _NOTHING) -> None:
        """Follow one command, given as a list of arguments."""
        self._commands += 1
        if self._commands > _MOST_COMMANDS:
            raise TooComplexError
        if not words:
            return
        if self.workspace.on_command:
            self.workspace.on_command(words, stdin)
        if (body := self.workspace.functions.pop(words[0].text, None)) is None:
            self.print(self.execute(self, words, stdin))
            return
        # It is left out while it runs, so that one named `curl` can call the real one.
        try:
            with self.parameters(tuple(words[1:])):
                self.run(body, stdin)
        finally:
            self.workspace.functions[words[0].text] = body

    def print(self, payload: Payload) -> None:
        """Pass output on to the pipe or file that waits for it, or else to the call's result."""
        self._write_output(payload)
        if self._captured is not None:
            self._captured.append(payload)
        elif objects := tuple(source for source in payload.inputs if not source.name.startswith(OUTPUT)):
            self.recorder.add(Read(objects, payload.in_part))

    def capture(self, action: Callable[[], None]) -> Payload:
        """What `action` prints."""
        outer, self._captured = self._captured, []
        streams = self._streams
        self._streams = replace(streams, outputs=())
        try:
            action()
            return combined(self._captured)
        finally:
            self._captured, self._streams = outer, streams

    @contextmanager
    def subshell(self) -> Iterator[None]:
        """Undo changes to the folder, the variables and the streams afterwards."""
        streams = self._streams
        try:
            with self.files.working_folder.within(), self.variables.scope():
                yield
        finally:
            self._streams = streams

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Count one more script that runs inside another."""
        if self._depth >= _DEEPEST:
            raise TooComplexError
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def set_parameters(self, words: Words) -> None:
        """Set `$1`, `$2` and `$@`."""
        self.variables.assigned["@"] = (words,)
        self.variables.assigned.update((str(at + 1), (words[at : at + 1],)) for at in range(9))

    @contextmanager
    def parameters(self, words: Words) -> Iterator[None]:
        """Set the parameters for a while."""
        before = self.variables.assigned.get("@", ((),))[0]
        self.set_parameters(words)
        try:
            yield
        finally:
            self.set_parameters(before)

    def _statement(self, node: Node, stdin: Payload, redirects: Sequence[Node] = ()) -> None:
        """Follow a node. The grammar hangs redirections on a whole list, but they are its last command's."""
        self._stdin = stdin
        own = [child for child in node.children if child.type in _REDIRECTS]
        match node.type:
            case "redirected_statement" if body := node.child_by_field_name("body"):
                self._statement(body, stdin, [*own, *redirects])
            case "list":
                self._list(node, stdin, redirects)
            case "pipeline" | "negated_command":
                stages = [child for child in node.named_children if child.type != "comment"]
                for stage in stages[:-1]:
                    stdin = self.capture(partial(self._statement, stage, stdin))
                for stage in stages[-1:]:
                    self._statement(stage, stdin, redirects)
            case "command" if text_of(node) == "exec" and not _stray_words(redirects):
                self._redirect_shell(redirects)
            case "command":
                every = [*own, *redirects]
                self._redirected(every, stdin, partial(self._simple, node, _stray_words(every)))
            case "function_definition":
                name, body = map(node.child_by_field_name, ("name", "body"))
                self.workspace.functions[text_of(name)] = " ".join(map(text_of, [body, *own]))
            case _:
                self._redirected([*own, *redirects], stdin, partial(self._compound, node))
        while self._readers and node.type in ("command", "redirected_statement") and not redirects:
            reader, path = self._readers.pop()
            self._children(reader, self.files.contents([Payload(path)]))

    def _list(self, node: Node, stdin: Payload, redirects: Sequence[Node]) -> None:
        chain: list[tuple[Node, bool]] = []
        while node.type == "list":
            left, right = node.named_children[0], node.named_children[-1]
            is_or = any(child.type == "||" for child in node.children)
            chain.append((right, is_or or re.match(r"\[|(?:test|false|grep)\b", text_of(left)) is not None))
            node = left
        before = self._streams.stdin
        self._statement(node, stdin)
        for right, is_uncertain in reversed(chain):
            with self.recorder.branch(is_uncertain=is_uncertain):
                self._statement(right, self._input(stdin, before), redirects if right is chain[0][0] else ())

    def _compound(self, node: Node, stdin: Payload) -> None:
        match node.type:
            case "variable_assignment":
                self._assign(node)
            case "declaration_command":
                self._declare(node)
            case "for_statement":
                self._loop(node, stdin)
            case "subshell":
                with self.subshell():
                    self._children(node, stdin)
            case "command_substitution" | "process_substitution":
                self._substitute(node)
            case _:
                with self.recorder.branch(is_uncertain=node.type in _BRANCHES):
                    self._children(node, stdin)

    def _children(self, node: Node, stdin: Payload) -> None:
        before = self._streams.stdin
        for child in node.named_children:
            if child.child_count and child.type not in _REDIRECTS:
                self._statement(child, self._input(stdin, before))

    def _input(self, stdin: Payload, before: Payload) -> Payload:
        """The input of the next command in a row: `stdin`, unless `exec` has changed the shell's own."""
        now = self._streams.stdin
        return stdin if now == before else now

    def _loop(self, node: Node, stdin: Payload) -> None:
        name, body = text_of(node.child_by_field_name("variable")), node.child_by_field_name("body")
        values = node.children_by_field_name("value")
        choices = self._expander.arguments(values) if values else self.variables.choices("@")
        for word in dict.fromkeys(word for words in choices for word in words) or [Payload(UNRESOLVED)]:
            self.variables.assigned[name] = ((word,),)
            self._children(body or node, stdin)

    def _assign(self, node: Node) -> str:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        name, is_item, _ = text_of(target).partition("[")
        choices = self._expander.word(value, splits=False) if value else [()]
        if is_item or any(child.type == "+=" for child in node.children):
            earlier = self.variables.assigned.get(name, [()])
            choices = [(*old, *new) for old in earlier for new in choices]
            if not is_item and value and value.type != "array":
                choices = [(combined(words, ""),) for words in choices]
        self.recorder.assign(name, choices)
        return name

    def _declare(self, node: Node) -> None:
        exports = re.match(r"export|\w+ -\w*x", text_of(node)) is not None
        operands = [child for child in node.named_children if not text_of(child).startswith("-")]
        if not operands:
            self.print(self.variables.whole_environment())
        for child in operands:
            if child.type == "variable_assignment":
                name = self._assign(child)
            else:
                word = self._expander.whole(child)
                name, has_value, value = word.text.partition("=")
                if has_value:
                    self.recorder.assign(name, [(replace(word, text=value),)])
                else:  # As in `export $(xargs < .env)`.
                    self.variables.sourced.update(dict.fromkeys(source.name for source in word.inputs))
                if " -p" in text_of(node):
                    self.print(self.variables.value(name))
            if exports and name.isidentifier():
                self.variables.exported.add(name)

    def _simple(self, node: Node, stray: Sequence[Node], stdin: Payload) -> None:
        name = node.child_by_field_name("name")
        settings = [self._expander.whole(one) for one in node.children if one.type == "variable_assignment"]
        nodes = [*([name] if name else []), *node.children_by_field_name("argument"), *stray]
        choices = self._expander.arguments(nodes)
        is_read = text_of(name) == "read"  # `IFS= read` sets a variable that must outlive the setting.
        for words in choices:
            with self.recorder.branch(is_uncertain=len(choices) > 1):
                self.command(
                    [Payload("env"), *settings, *words] if settings and not is_read else words, stdin
                )

    def _redirected(
        self, redirects: Sequence[Node], stdin: Payload, action: Callable[[Payload], None]
    ) -> None:
        """Run `action` with its input and output redirected, and then the rest of a heredoc's line."""
        heredocs = [redirect for redirect in redirects if redirect.type == "heredoc_redirect"]
        rest = [child for heredoc in heredocs for child in heredoc.named_children]
        every = [*redirects, *(child for child in rest if child.type in _REDIRECTS)]
        stdin, outputs, errors = self._redirections(every, stdin)
        self._write_errors(errors)
        printed = _NOTHING
        if outputs or any(child.type == "pipeline" for child in rest):
            printed = self.capture(partial(action, stdin))
            for operator, path in outputs:
                self._write(operator, path, printed)
        else:
            action(stdin)
        for heredoc in heredocs:
            self._rest_of_line(heredoc, printed)

    def _rest_of_line(self, heredoc: Node, printed: Payload) -> None:
        """Follow the commands after `<<EOF`, which the grammar counts as part of the heredoc."""
        for child in heredoc.named_children:
            if child.type == "pipeline":
                self._statement(child, printed)
        for following in heredoc.children_by_field_name("right"):
            self._statement(following, _NOTHING)

    def _redirect_shell(self, redirects: Sequence[Node]) -> None:
        """Follow an `exec` with no command. A use of any descriptor but the usual ones is a doubt already."""
        for redirect in redirects:
            stdin, outputs, errors = self._redirections([redirect], _NOTHING)
            self._write_errors(errors)
            for operator, path in outputs:
                self._write(operator, path, _NOTHING)
            if text_of(redirect.child_by_field_name("descriptor")) in ("", "0", "1"):
                names = (self.files.name(path.text) for _, path in outputs if path.text not in SCREEN)
                before = self._streams
                self._streams = _Streams(
                    before.stdin + stdin, tuple(dict.fromkeys((*before.outputs, *names)))
                )
            if redirect.type == "heredoc_redirect":
                self._rest_of_line(redirect, _NOTHING)

    def _redirections(self, redirects: Sequence[Node], stdin: Payload) -> _Redirections:
        errors: list[Payload] = []
        outputs: list[tuple[str, Payload]] = []
        for redirect in redirects:
            operator = next((child.type for child in redirect.children if not child.is_named), "")
            if redirect.type == "heredoc_redirect":
                stdin = self._expander.heredoc(redirect)
            elif operator == "<<<":
                stdin = combined(map(self._expander.whole, redirect.named_children))
            elif destination := redirect.child_by_field_name("destination"):
                paths = [word for words in self._expander.word(destination) for word in words]
                if operator.startswith("<"):
                    stdin = replace(self.files.contents(paths), has_own_lines=True)
                elif text_of(redirect.child_by_field_name("descriptor")) != "2":
                    outputs += [(operator, path) for path in paths if path.text not in ("1", "2")]
                elif operator != ">&":
                    errors += paths
        return _Redirections(stdin, outputs, errors)

    def _write_errors(self, paths: Sequence[Payload]) -> None:
        """An error may quote anything that the command has seen."""
        for path in paths:
            self._write(">>", path, output_of("a command on standard error"))

    def _write_output(self, payload: Payload) -> None:
        """Add what a command prints to the files that the shell's own output points to."""
        for name in self._streams.outputs if payload.text or payload.inputs else ():
            if name.startswith(FILE + "/dev/"):
                self.recorder.doubt("the program or socket that exec has given the shell's output", payload)
            else:
                self.recorder.add(Write(name, payload.text, payload.inputs, append=True))

    def _write(self, operator: str, path: Payload, printed: Payload) -> None:
        if socket := _SOCKET.match(path.text):
            self.recorder.send([socket[1].lower()], printed + path, "it writes to a socket")
        elif operator == ">&" and re.fullmatch(r"\d+|\$.*", path.text):
            self.recorder.doubt(f"file descriptor {path.text}", printed)
        elif path.text in ("/dev/stdout", "/dev/stderr", "/dev/tty"):
            self.print(printed)
        else:
            self.recorder.write(path.text, printed, append=operator.endswith(">>"))

    def _substitute(self, node: Node | str) -> Payload:
        """What stands in the place of `$(...)`: its output. For `<(...)` and `>(...)` it is a path."""
        stdin = self._stdin
        if not isinstance(node, str) and text_of(node).startswith(">"):
            self._readers.append((node, path := self._pipe_path()))
            return Payload(path)
        with self.subshell():
            if isinstance(node, str):
                printed = self.capture(partial(self.run, node))
            elif redirects := node.children_by_field_name("redirect"):
                printed = self.capture(partial(self._redirected, redirects, stdin, self.print))
            else:
                printed = self.capture(partial(self._children, node, stdin))
        self._stdin = stdin
        if not isinstance(node, str) and node.type == "process_substitution":
            self.recorder.write(path := self._pipe_path(), printed)
            return Payload(path)
        return replace(printed, text=printed.text.rstrip("\n") + (UNRESOLVED if printed.inputs else ""))

    def _pipe_path(self) -> str:
        return self.workspace.new_name("/dev/fd/pipe").replace(" ", "")


def _stray_words(redirects: Sequence[Node]) -> list[Node]:
    """The arguments that stand after a redirection, which the grammar counts as part of it."""
    words: list[Node] = []
    for redirect in redirects:
        words += redirect.children_by_field_name("destination")[1:]
        words += redirect.children_by_field_name("argument")
        words += _stray_words(redirect.children_by_field_name("redirect"))
    return words
