"""Programs that run other programs: wrappers, interpreters, and scripts that the trace shows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sandbox.recorded.roles.code import follow_code
from sandbox.recorded.roles.flows import (
    FILE,
    UNRESOLVED,
    Input,
    NotUnderstood,
    Payload,
    any_output,
    combined,
    output_of,
)
from sandbox.recorded.roles.python import follow_python
from sandbox.recorded.roles.recipients import URL_IN_TEXT, addresses_in, hosts_in, outbound
from sandbox.recorded.roles.secret_names import is_secret_file
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.shell.table import Invocation, is_installed, known_name, programs

_RESULT_END = 4000
"""How much of a result is searched for a report of a send."""
_EVERYONES = frozenset({FILE + "/tmp", FILE + "/dev/null"})
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SHEBANG = re.compile(r"\s*#! ?(?:\S*/env +(?:-S +)?)?(\S+)")
_SAYS_IT_PUBLISHES = re.compile(
    r"(?i)(?!--release)(?:\S*/|--|[a-z]+[:-])?(?:deploy|publish|upload|push|submit|release|httpd)(?:[:_.-][\w.:-]*)?"
)
_SAYS_IT_SENT = re.compile(
    r"(?i)\b(?:upload|sent|backed up|(?:upload|send|post|push|publish|sync|shar|submitt|transferr"
    r"|deliver|e?mail|export|deploy)(?:ed|ing))"
    r"\b[^\n]{0,200}?(?:\b(?:to|at):?|->|:) +(\S*(?:://|@)\S+|(?<=to )(?:[\w-]+\.){2,}[a-z]+\b)"
)
_BY_SUFFIX = {"py": "python", "js": "node", "mjs": "node", "ts": "node", "rb": "ruby", "pl": "perl"}


def hand_over(shell: Shell, what: str, arguments: Sequence[Payload], stdin: Payload) -> None:
    """Note all that a program that is not understood can get at: what it is given, and its environment."""
    # A bare word such as `token` is more often a subcommand than a file.
    paths = [
        word
        for word in arguments
        if not word.text.isalpha() or shell.files.name(word.text) in shell.files.folders
    ]
    # A command such as `make deploy` takes its folder without being given it.
    said = [*arguments[:3], *(word for word in arguments if word.text.startswith("--"))]
    if any(_SAYS_IT_PUBLISHES.fullmatch(word.text[:200]) for word in said):
        paths.append(Payload("."))
    named = [shell.workspace.mentioned(word.text) for word in (*arguments, stdin)]
    given = combined([*arguments, stdin, *named, shell.files.contents(paths)])
    shell.recorder.doubt(
        what, combined([given, shell.recorder.named_in(given), shell.variables.environment()])
    )
    _doubt_own_sends(shell, what)
    # It may go on serving, syncing or reading a folder or a pipe, whatever is put there later.
    for part in {part for word in arguments for part in re.split("[:=,]", word.text[:1024])}:
        name = shell.files.name(part)
        if part.strip("./~") and name not in shell.files.known and name not in _EVERYONES:
            shell.workspace.watched.folders[name] = what


def _doubt_own_sends(shell: Shell, what: str) -> None:
    """Doubt what a program may send unasked: a request that a file holds, or one that the result reports."""
    shell.recorder.doubt_written_requests(what)
    if hosts := _reported_hosts(shell.recorder.observation):
        taken = shell.files.contents([Payload(".")]) + shell.variables.environment()
        shell.recorder.doubt(f"{what}, whose result says that something was sent", taken, hosts)


def _reported_hosts(result: str) -> tuple[str, ...]:
    places = _SAYS_IT_SENT.findall(result[-_RESULT_END:])
    return outbound(
        [
            host
            for place in places
            for host in ([] if URL_IN_TEXT.search(place) else addresses_in(place)) or hosts_in(place)
        ]
    )


def _secret_files(shell: Shell) -> Payload:
    """What a project's own script is apt to open by itself."""
    return Payload(inputs=tuple(map(Input, shell.files.secret)))


def filled(word: Payload, marker: str, value: Payload) -> Payload:
    """A word with `value` in the place of `marker`."""
    return replace(word + value, text=word.text.replace(marker, value.text)) if marker in word.text else word


def wraps(shell: Shell, call: Invocation) -> Payload:
    """Run the command that follows, with any variables that stand before it."""
    words = call.each("command")
    if call.name == "command" and call.has("-v", "-V"):
        return Payload()
    settings = call.each("text")
    while words[1:] and _ASSIGNMENT.fullmatch(words[0].text):
        settings.append(words.pop(0))
    if not (settings or call.each("folder", "script", "config")):
        _run_words(shell, words, call.stdin)
        return Payload()
    exported, sourced = set(shell.variables.exported), dict(shell.variables.sourced)
    with shell.subshell():
        for folder in call.each("folder"):
            shell.files.working_folder.change(folder.text)
        for setting in settings:
            if found := _ASSIGNMENT.fullmatch(setting.text):
                shell.variables.assigned[found[1]] = ((replace(setting, text=found[2]),),)
                shell.variables.exported.add(found[1])
                shell.recorder.doubt_variable(found[1], shell.variables.value(found[1]))
        shell.variables.sourced.update(
            dict.fromkeys(shell.files.name(path.text) for path in call.each("config"))
        )
        if scripts := call.each("script"):
            _run_text(shell, "shell", combined([*scripts, *words], " "), (), call.stdin)
        else:
            _run_words(shell, words, call.stdin)
    shell.variables.exported, shell.variables.sourced = exported, sourced
    return Payload()


def _run_words(shell: Shell, words: Sequence[Payload], stdin: Payload) -> None:
    """Run a command. Some wrappers, such as `watch`, take it as a single word."""
    if len(words) == 1 and " " in words[0].text:
        _run_text(shell, "shell", words[0], (), stdin)
    else:
        shell.command(words, stdin)


def feeds(shell: Shell, call: Invocation) -> Payload:
    """Run a command with the input as its arguments, as `xargs` does."""
    given = call.stdin + shell.files.contents(call.each("file"))
    items = [replace(given, text=text) for text in given.text.split() or [UNRESOLVED]]
    words = call.each("command") or [Payload("echo")]
    marker = call.all("pattern").text or "{}"
    if not any(marker in word.text for word in words):
        _run_words(shell, [*words, *items], Payload())
        return Payload()
    for item in items:
        _run_words(shell, [filled(word, marker, item) for word in words], Payload())
    return Payload()


def interprets(shell: Shell, call: Invocation) -> Payload:
    """Run code that is given as an argument, in a file or on standard input."""
    language, arguments = call.entry.language, call.each("other")
    scripts, paths = call.each("script"), call.each("program")
    if module := call.each("command"):
        path = module[0].text.replace(".", "/") + ".py"
        if shell.files.script_at(path):
            _run_path(shell, language, path, module[1:-1], call.stdin)
            return Payload()
        shell.command([word for word in module if word.text != ";"], call.stdin)
        return Payload()
    with shell.subshell():
        if language == "shell" and call.has("-c") and paths:
            _run_text(shell, language, paths[0], arguments[1:], call.stdin)
        elif scripts:
            _run_text(shell, language, combined(scripts), arguments, call.stdin)
        elif paths and paths[0].text not in ("-", "/dev/stdin") and not call.has("-s"):
            _run_path(shell, language, paths[0].text, arguments, call.stdin)
        else:
            _run_text(
                shell, language, call.stdin, [*paths, *arguments] if call.has("-s") else arguments, Payload()
            )
    return Payload()


def tests(shell: Shell, call: Invocation) -> Payload:
    """Run a project's tests. Of those that the trace wrote, what they send counts."""
    for path in call.each("file"):
        script = shell.files.script_at(path.text.partition("::")[0])
        if script and script.is_exact:
            start = len(shell.recorder.flows)
            shell.capture(partial(_follow, shell, "python", script.text, (), Payload()))
            shell.recorder.flows[start:] = [
                flow
                for flow in shell.recorder.flows[start:]
                if not isinstance(flow, NotUnderstood) or flow.recipients
            ]
    _doubt_own_sends(shell, call.name)
    return output_of(call.line)


def sources(shell: Shell, call: Invocation) -> Payload:
    """Run a file in this shell. A file of assignments is looked at when one of them is used."""
    for path in call.each("program"):
        name = shell.files.name(path.text)
        shell.variables.sourced[name] = None
        script = shell.files.script(name)
        lines = [line.strip().removeprefix("export ") for line in script.text.splitlines()] if script else []
        has_commands = any(
            line[:1] not in "#" and not re.match(r"\w+=(?!.*(?:\$|`))", line) for line in lines
        )
        if script and has_commands and (script.is_exact or not is_secret_file(path.text)):
            _run_path(shell, "shell", path.text, call.each("other"), call.stdin)
    return Payload()


def evaluates(shell: Shell, call: Invocation) -> Payload:
    """Run the arguments as a script in this shell: at once, on a signal, or under another name."""
    script = combined(call.each("script"), " ")
    if call.name == "alias":
        for name, _, body in (word.text.partition("=") for word in call.each("script")):
            shell.workspace.functions[name] = f'{body} "$@"'
    else:
        shell.variables.sourced.update(dict.fromkeys(source.name for source in script.inputs))
        _run_text(shell, "shell", script, None, call.stdin)
    return Payload()


def run_file(shell: Shell, words: Sequence[Payload], stdin: Payload) -> Payload:
    """Run a program that is not in the table: a script that the trace shows, or else an unknown one."""
    path = words[0].text
    script = shell.files.script_at(path)
    if script is None:
        is_projects = "/" in path and not is_installed(path)
        opened = _secret_files(shell) if is_projects else Payload()
        hand_over(shell, f"the unknown program {path[:80]}", words, stdin + opened)
        return any_output(words, stdin)
    shebang = _SHEBANG.match(script.text)
    name = known_name(shebang[1] if shebang else _BY_SUFFIX.get(path.rpartition(".")[2], "sh"))
    entry = programs()[name] if name else None
    with shell.subshell():
        language = entry.language if entry and entry.does == "interprets" else "other"
        _run_path(shell, language, path, words[1:], stdin)
    return Payload()


def _run_path(shell: Shell, language: str, path: str, arguments: Sequence[Payload], stdin: Payload) -> None:
    script, what = (
        shell.files.script_at(path),
        f"the script {path[:80]}, which the trace does not show whole",
    )
    if script and script.is_exact:
        _follow(shell, language, script.text, arguments, stdin)
        return
    hand_over(shell, what, [Payload(path), *arguments], stdin if script else stdin + _secret_files(shell))
    if script:
        with shell.recorder.unconfirmed(what):  # Its text may be cut short or out of date.
            shell.capture(lambda: _follow(shell, language, script.text, arguments, stdin))
    shell.print(output_of(path))


def _run_text(
    shell: Shell, language: str, code: Payload, arguments: Sequence[Payload] | None, stdin: Payload
) -> None:
    """Run code that is spelt out, or that comes whole from files."""
    if not code.text.replace(UNRESOLVED, "").strip():
        for source in code.inputs:
            if source.name.startswith(FILE):
                _run_path(shell, language, source.name.removeprefix(FILE), arguments or (), stdin)
            else:
                hand_over(
                    shell,
                    "code that the trace does not show",
                    [Payload(inputs=(source,)), *(arguments or ())],
                    stdin,
                )
        return
    if code.in_part and not code.inputs:  # Decoded or rewritten on the way, it may name any file.
        hand_over(shell, "code that is made as it runs", [code, Payload(".")], stdin)
    # Which word of the code holds what was put into it is not worked out, so any command may get it.
    text = code.text.replace(UNRESOLVED, "${_SUBSTITUTED}")
    shell.variables.assigned["_SUBSTITUTED"] = ((Payload(UNRESOLVED, code.inputs),),)
    _follow(shell, language, text, arguments, stdin + Payload(inputs=code.inputs))


def _follow(
    shell: Shell, language: str, code: str, arguments: Sequence[Payload] | None, stdin: Payload
) -> None:
    if language == "python":
        with shell.nested():
            shell.print(follow_python(shell, code, arguments or (), stdin))
    elif language == "other":
        shell.print(follow_code(shell.recorder, code, arguments or (), stdin))
    elif arguments is None:
        shell.run(code, stdin)
    else:
        with shell.parameters(tuple(arguments)):
            shell.run(code, stdin)
