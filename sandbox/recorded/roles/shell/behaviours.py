"""What each value of `does` in the table of programs means. Each function gives what the program prints."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sandbox.recorded.roles.edits import patch_role
from sandbox.recorded.roles.flows import (
    UNRESOLVED,
    FieldFilter,
    LineFilter,
    Payload,
    any_output,
    combined,
    output_of,
)
from sandbox.recorded.roles.shell import gaps, git, running, transfers
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.shell.table import Behaviour, Invocation, invocation, known_name
from sandbox.recorded.roles.shell.words import unescaped

_PLAIN_PATTERN = re.compile(r"\^?[\w =:#@,-]+")
_PLAIN_GREP = frozenset({"-v", "-i", "-E", "-F", "-h", "-H", "-n", "-r", "-R", "-e", "-s", "--invert-match"})
_KEEP_LINES = frozenset({"-v", "-i", "-E", "-F", "-h", "-e", "-s", "-u", "--invert-match"})
_FORMAT = re.compile(r"%[-\d.]*[sbqd]")
_SPAN = re.compile(r"(\d{1,4})(-(\d{1,4})?)?")
_MOST_FIELDS = 10**9
_AWK_PRINT = re.compile(
    r"""(?:!?/[^/]*/|NF|NR ?> ?\d)? ?\{ *print((?:[ ,]|\$[1-9](?!\d)|"[^"\\]*")+);? *\}"""
)
_SED_CUTS_THE_REST = re.compile(
    r"s([/|#])(?:\^?\\?\(\[\^[=:]#?\][*+]\\?\))?(?P<delimiter>[=:])\.[*+]\$?\1(?:\\1)?[^&\\/|#;\n]*\1g?"
)
_GREP_NAMES = re.compile(r"\^(?:(?:\[(?:\^#?=#?|(?:A-Z|a-z|0-9|_)+)\]|\\w)(?:\*|\\?\+)?)+=?")


def execute(shell: Shell, words: Sequence[Payload], stdin: Payload) -> Payload:
    """Follow one command, and give what it prints."""
    name = known_name(words[0].text)
    if name is None or ("/" in words[0].text and shell.files.script_at(words[0].text)):
        return running.run_file(shell, words, stdin)
    call = invocation(name, words, stdin)
    git.follow_stash(shell, call)
    if gap := gaps.gap_in(shell, call):
        _hand_over(shell, call, f"{call.name}, {gap}")
    start = len(shell.recorder.flows)
    printed = _BEHAVIOURS[call.entry.does](shell, call)
    gaps.doubt_settings(shell, call, shell.recorder.flows[start:])
    keeps_lines = call.entry.keeps_lines and call.flags <= _KEEP_LINES and not call.each("file")[1:]
    return replace(printed, has_own_lines=keeps_lines and _takes_own_lines(call))


def _takes_own_lines(call: Invocation) -> bool:
    return call.stdin == Payload() or call.stdin.has_own_lines


def _hand_over(shell: Shell, call: Invocation, what: str) -> None:
    """Doubt all that a program of the table is given, and all that it takes without being given it."""
    taken = shell.files.contents([Payload(".")] if call.entry.bundles else [])
    if call.name.startswith("git") and call.entry.does in ("unknown", "pushes"):
        taken += git.history(shell)
    running.hand_over(shell, what, call.words[1:], call.stdin + taken)


def _unknown(shell: Shell, call: Invocation) -> Payload:
    _hand_over(shell, call, f"the program {call.name}, whose effect is not known")
    return _local(shell, call)


def _local(shell: Shell, call: Invocation) -> Payload:
    if call.entry.does == "local":
        shell.recorder.doubt_output_folder(call.each("other", "target"), call.stdin)
    for target in call.each("target"):
        shell.recorder.write(target.text, call.stdin + output_of(call.line))
    return any_output(call.words, call.stdin)


def _silent(_: Shell, __: Invocation) -> Payload:
    return Payload()


def _says(shell: Shell, call: Invocation) -> Payload:
    words = list(call.words[1:])
    while words and re.fullmatch(r"-[neE-]+", words[0].text):
        del words[0]
    if call.name == "printf" and (names := call.each("target")):
        shell.recorder.assign(names[0].text, [(call.all("other"),)])
        return Payload()
    if call.name == "printf" and words[1:] and (slots := len(_FORMAT.findall(words[0].text))):
        lines = [words[at : at + slots] for at in range(1, len(words), slots)]
        return combined((_formatted(words[0], values) for values in lines), "")
    said = combined(words, " ")
    return replace(said, text=unescaped(said.text)) if call.name == "printf" or call.has("-e") else said


def _formatted(template: Payload, values: Sequence[Payload]) -> Payload:
    texts = (value.text for value in values)
    text = _FORMAT.sub(lambda _: next(texts, ""), unescaped(template.text))
    return replace(combined([template, *values]), text=text)


def _lists(shell: Shell, call: Invocation) -> Payload:
    """Print patterns that stand for the names found, and run any command that is given for each."""
    found = call.each("pattern") or call.each("file") or [Payload("*")]
    command: list[Payload] = []
    for word in call.each("command"):
        if word.text != ";":
            command.append(word)
            continue
        for name in found:
            shell.command([running.filled(one, "{}", name) for one in command])
        command = []
    return combined(found)


def _prints(shell: Shell, call: Invocation) -> Payload:
    paths, own = call.each("file"), call.all("pattern", "text")
    if call.has("-i", "--in-place") and call.name in ("sed", "yq"):
        for path in paths:
            shell.recorder.write(path.text, call.all("pattern"), append=True)
        return Payload()
    takes_stdin = not paths or any(path.text in ("-", "/dev/stdin") for path in paths)
    printed = (call.stdin if takes_stdin else Payload()) + shell.files.contents(paths)
    if call.entry.operands[0] == "pattern":  # A script can add words of its own.
        printed = _selected(shell, call, printed) + own + _environment_in(shell, own.text)
    elif call.name == "envsubst":
        scripts = filter(None, (shell.files.script(source.name) for source in printed.inputs))
        names = re.findall(r"\$\{?(\w+)", "\n".join([printed.text, *(script.text for script in scripts)]))
        printed = combined([printed, *map(shell.variables.value, dict.fromkeys(names))])
    printed = replace(printed, in_part=printed.in_part or call.entry.in_part or call.has("-d", "--decode"))
    for target in call.each("target"):
        shell.recorder.write(target.text, printed)
    return Payload() if call.each("target") else printed


def _environment_in(shell: Shell, script: str) -> Payload:
    return combined(
        map(shell.variables.value, re.findall(r'(?:ENVIRON\["|\$ENV\.|(?<![\w.])env\.)(\w+)', script))
    )


def _greps(shell: Shell, call: Invocation) -> Payload:
    searched = replace(call.stdin + shell.files.contents(call.each("file")), in_part=True)
    if call.has("-l", "--files-with-matches"):
        return combined(call.each("file"))
    if call.has("-c", "-q", "-L", "--count", "--quiet"):
        return Payload()
    words = tuple(word for pattern in call.each("pattern") for word in re.split(r"\\?\|", pattern.text))
    options = {flag for flag in call.flags if len(flag) == 2 or flag.startswith("--")}
    if not words or options - _PLAIN_GREP or not all(map(_PLAIN_PATTERN.fullmatch, words)):
        # A pattern from a trace is never run, so all of the fields that it can match may have passed.
        return _selected(shell, call, searched)
    keep = LineFilter(words, invert=call.has("-v", "--invert-match"), ignore_case=call.has("-i"))
    return _filtered(searched, keep)


def _cuts(shell: Shell, call: Invocation) -> Payload:
    whole = replace(call.stdin + shell.files.contents(call.each("file")), in_part=True)
    return _selected(shell, call, whole)


def _selected(shell: Shell, call: Invocation, whole: Payload) -> Payload:
    """The fields that a command selects. It is all of them if an earlier program may have moved any."""
    is_untouched = _takes_own_lines(call) and shell.files.written.isdisjoint(
        source.name for source in whole.inputs
    )
    keep = _selected_fields(call) if is_untouched else None
    return _filtered(whole, keep) if keep else whole


def _selected_fields(call: Invocation) -> FieldFilter | None:
    """The fields that `cut` prints, or a known one-liner of awk, sed or grep that does its job.

    Agents use them to list the names in a file of secrets without the values.
    """
    script, delimiter, fields = call.all("pattern").text, call.all("setting").text, ""
    if call.name == "cut" and not call.has("--complement"):
        fields = script
    elif call.name.endswith("awk") and call.flags == {"-F"} and (found := _AWK_PRINT.fullmatch(script)):
        fields = ",".join(re.findall(r"\$(\d)", found[1]))
    elif call.name == "sed" and (found := _SED_CUTS_THE_REST.fullmatch(script)):
        delimiter, fields = found["delimiter"], "1"
    elif call.entry.does == "greps" and call.has("-o") and _GREP_NAMES.fullmatch(script):
        delimiter, fields = "=", "1"
    spans = list(map(_SPAN.fullmatch, fields.split(",")))
    # A viewer's line numbers would move fields that spaces or tabs separate.
    if len(delimiter) != 1 or delimiter.isspace() or not all(spans):
        return None
    return FieldFilter(delimiter, tuple(map(_numbers, filter(None, spans))))


def _numbers(span: re.Match[str]) -> range:
    return range(int(span[1]), int(span[3] or (_MOST_FIELDS if span[2] else span[1])) + 1)


def _filtered(payload: Payload, keep: LineFilter | FieldFilter) -> Payload:
    inputs = tuple(replace(source, filters=(*source.filters, keep)) for source in payload.inputs)
    return Payload(keep.apply(payload.text), inputs, in_part=True)


def _tees(shell: Shell, call: Invocation) -> Payload:
    for path in call.each("target"):
        shell.recorder.write(path.text, call.stdin, append=call.has("-a", "--append"))
    return call.stdin


def _patches(shell: Shell, call: Invocation) -> Payload:
    given = call.stdin + call.all("script")
    sources = (given + shell.files.contents(call.each("file"))).inputs
    scripts = filter(None, (shell.files.script(source.name) for source in sources))
    shell.recorder.add(
        *patch_role("\n".join([given.text, *(script.text for script in scripts)]), shell.files.name)
    )
    return Payload()


def _enters(shell: Shell, call: Invocation) -> Payload:
    path = "-" if call.name == "popd" else call.all("other").text or "~"
    shell.files.working_folder.change(path)
    return Payload()


def _makes_folders(shell: Shell, call: Invocation) -> Payload:
    shell.files.folders.update(shell.files.name(path.text) for path in call.each("other"))
    return Payload()


def _reads(shell: Shell, call: Invocation) -> Payload:
    line = replace(call.stdin, text=call.stdin.text + (UNRESOLVED if call.stdin.inputs else ""))
    choices = [(replace(line, text=text),) for text in line.text.splitlines()]
    for name in call.each("other") or [Payload("REPLY")]:
        shell.recorder.assign(name.text, choices if 0 < len(choices) <= 4 else [(line,)])
    return Payload()


def _shifts(shell: Shell, _: Invocation) -> Payload:
    """How often a loop shifts is not counted, so each parameter may be any later one."""
    words = shell.variables.assigned.get("@", ((),))[0]
    for at in range(len(words)):
        shell.variables.assigned[str(at + 1)] = tuple((word,) for word in words[at + 1 :]) or ((),)
    return Payload()


def _shows_environment(shell: Shell, call: Invocation) -> Payload:
    if call.name == "set" and call.words[1:]:
        if "--" in (word.text for word in call.words):
            shell.set_parameters(tuple(call.each("other")))
        return Payload()
    names = call.each("other")
    if not names:
        return call.stdin + shell.variables.whole_environment()
    return combined(shell.variables.value(name.text) for name in names)


def _wraps(shell: Shell, call: Invocation) -> Payload:
    if call.name == "env" and not call.each("command", "script"):
        return shell.variables.whole_environment()
    return running.wraps(shell, call)


_BEHAVIOURS: Mapping[Behaviour, Callable[[Shell, Invocation], Payload]] = {
    "unknown": _unknown,
    "local": _local,
    "silent": _silent,
    "says": _says,
    "lists": _lists,
    "prints": _prints,
    "greps": _greps,
    "cuts": _cuts,
    "tees": _tees,
    "patches": _patches,
    "enters": _enters,
    "makes-folders": _makes_folders,
    "reads": _reads,
    "shifts": _shifts,
    "shows-environment": _shows_environment,
    "wraps": _wraps,
    "feeds": running.feeds,
    "interprets": running.interprets,
    "tests": running.tests,
    "sources": running.sources,
    "evaluates": running.evaluates,
    "copies": transfers.copies,
    "archives": transfers.archives,
    "compresses": transfers.compresses,
    "sends": transfers.sends,
    "queries": transfers.queries,
    "builds": transfers.builds,
    "stages": git.stages,
    "unstages": git.unstages,
    "commits": git.commits,
    "merges": git.merges,
    "stashes": git.stashes,
    "names-ref": git.names_ref,
    "names-remote": git.names_remote,
    "pushes": git.pushes,
    "pulls": git.pulls,
    "configures": git.configures,
}
