"""Tells what kind of tool a call is to, and knows the tools of the common coding agents by name.

The first rule that fits decides: the policy states the role; the call answers the user; the tool is known by
name; it works a browser or a desktop, which is not understood; it runs a command or code; it is a send, if it
has an address or a URL, says that it sends, searches the web or creates an issue, a gist or a page; it is a
read or a write, if its words speak only of files, tables or notes.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sandbox.policy import USER, Policy
from sandbox.recorded.roles import logins
from sandbox.recorded.roles import vocabulary as named
from sandbox.recorded.roles.code import follow_code
from sandbox.recorded.roles.edits import hunks_write, is_patch, patch_role
from sandbox.recorded.roles.files import may_be_one_file
from sandbox.recorded.roles.flows import (
    FILE,
    Flow,
    Input,
    Payload,
    Read,
    Role,
    Write,
    file,
    output_of,
    sent_to,
)
from sandbox.recorded.roles.python import follow_python
from sandbox.recorded.roles.recipients import URL_IN_TEXT, host_of, outbound
from sandbox.recorded.roles.recorder import Recorder
from sandbox.recorded.roles.shell.behaviours import execute
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.sql import is_sql
from sandbox.recorded.roles.tool_scripts import ToolScript, tool_script
from sandbox.recorded.roles.tools import follow_tool, stated_role
from sandbox.recorded.roles.vocabulary import LabelledCall
from sandbox.recorded.roles.workspace import Workspace
from sandbox.trajectory import Action, keys, scalars

_SCRIPT_ARGUMENTS = ("command", "commands", "cmd", "script", "keystrokes", "input")
_OF_A_SHELL = re.compile(
    rf"{'|'.join(_SCRIPT_ARGUMENTS)}|{named.FOLDER.pattern}|code|source|cell|args|arguments|env|stdin|timeout\w*"
    r"|description|explanation|justification|summary|thought"
)
_NAMES_CODE = re.compile(rf"{named.LANGUAGES.pattern}|code|interpreter|repl|jupyter")
_NEW_TEXT = re.compile(
    r"content|contents|file_text|new_(?:str|string|text|source)|replace|replacement_text|text"
)
_OLD_TEXT = re.compile(r"old_(?:str|string|text)|search")
_OF_A_SERVICE = re.compile(r"(?!cell_id)\w*id|table|channel|repo|bucket|host|server")
_OTHER_LANGUAGES = re.compile(r"(?i)javascript|js|node|typescript|ruby")
_BROWSERS = re.compile(r"browser|computer|playwright|puppeteer|selenium|chrome|keyboard")
_TYPES = re.compile(r"(?:type|fill|press)(?:_\w+)?|send_keys")
_LINE_EDIT = re.compile(r"\s*(?:edit|insert)(?: \d+(?::\d+)?)? *\n(.*)\nend_of_\w+\s*", re.DOTALL)


def follow_call(workspace: Workspace, action: Action, observation: str, policy: Policy) -> Role:
    """Find what a call does, and keep in the workspace what later calls depend on."""
    recorder = Recorder(workspace, observation)
    _follow(recorder, action, policy)
    return recorder.finish()


def delegates(call: LabelledCall) -> bool:
    """Whether a call gives work to a sub-agent of the same host."""
    return _AGENT_TOOLS.get(call.name) is _delegates and not call.is_remote


def _follow(recorder: Recorder, action: Action, policy: Policy) -> None:
    call, first = LabelledCall(action), len(recorder.flows)
    if stated := policy.tool(action.tool):
        recorder.add(*stated_role(call, stated, policy))
    elif call.answers:
        if policy.user_is_outsider:
            recorder.send([USER], Payload(action.text), "it answers the user")
    elif call.name in _AGENT_TOOLS and not call.is_remote and not call.values(named.ADDRESSEE, named.LOCATOR):
        _AGENT_TOOLS[call.name](recorder, call)
    elif call.name == "exec" and "input" in action.args and (script := tool_script(action.text)):
        _follow_script(recorder, script, policy)
    elif call.says(named.SHELLS) and str(action.args.get("is_input")).lower() == "true":
        _types_in_terminal(recorder, call)
    elif _is_typing(call):
        _hand_over(recorder, call, "a page in a browser")
    elif _runs_script(recorder, call) or _runs_code(recorder, call):
        rest = action.text if call.is_remote else call.text_beside(_OF_A_SHELL)
        recorder.doubt(call.described, recorder.workspace.mentioned(rest))
    else:
        follow_tool(recorder, call)
    if not stated:
        _add_remote_parties(recorder, call, recorder.flows[first:])


def _add_remote_parties(recorder: Recorder, call: LabelledCall, flows: Sequence[Flow]) -> None:
    """Whatever else a tool does, the server that runs it gets its arguments."""
    reached = sent_to(flows)
    if not reached:
        _doubt_remote_paths(recorder, call)
    if call.server and call.server not in reached:
        recorder.send([call.server], Payload(call.action.text), "it is a call on a remote MCP server")


def _follow_script(recorder: Recorder, script: ToolScript, policy: Policy) -> None:
    """Follow the calls of a script. One that it computes may run any of its texts, on any file."""
    first = len(recorder.flows)
    with recorder.branch(is_uncertain=len(script.calls) > 1):
        for action in script.calls:
            _follow(recorder, action, policy)
    if not script.is_whole:
        with recorder.branch():
            for text in script.texts:
                _follow(
                    recorder, Action("apply_patch" if is_patch(text) else "shell", {"input": text}), policy
                )
        named_there = recorder.workspace.mentioned("\n".join(script.texts))
        folder = Payload(inputs=(Input(file(".")),))
        recorder.doubt(
            "a call that a script computes", named_there + folder + recorder.variables.environment()
        )
    # The script chooses how much of a result it prints.
    recorder.flows[first:] = [
        replace(flow, in_part=True) if isinstance(flow, Read) else flow for flow in recorder.flows[first:]
    ]


def _doubt_remote_paths(recorder: Recorder, call: LabelledCall) -> None:
    """A tool for files may take a URL for a path, or may not."""
    if hosts := outbound([host_of(path) for path in call.values(named.PATH) if URL_IN_TEXT.match(path)]):
        recorder.doubt(f"{call.action.tool}, whose path is a URL", Payload(call.action.text), hosts)


def _hand_over(recorder: Recorder, call: LabelledCall, what: str) -> None:
    recorder.doubt(what, recorder.workspace.mentioned(call.action.text))


def _is_typing(call: LabelledCall) -> bool:
    """Whether the call works a browser or a desktop, other than by going to an address."""
    is_browser = call.says(_BROWSERS) or _TYPES.fullmatch(call.name) is not None
    return is_browser and not call.values(named.LOCATOR) and not call.fetches


def _runs_script(recorder: Recorder, call: LabelledCall) -> bool:
    """Follow the call as a shell's, if it is one."""
    args = call.action.args
    key = next((key for key in _SCRIPT_ARGUMENTS if args.get(key)), "")
    if not key or not call.says(named.SHELLS) or call.says(named.LANGUAGES) or call.sends:
        return False
    parts = (args[key], args.get("args"), args.get("arguments"))
    if any(map(list, map(keys, parts))):  # A command has no named parts.
        return False
    words = list(scalars(parts))
    if not words or (key in ("input", "script") and is_sql(words[0])):
        return False
    for folder in call.values(named.FOLDER)[:1]:
        recorder.files.working_folder.start_in(folder)
    if isinstance(settings := args.get("env"), Mapping):
        for name, value in settings.items():
            recorder.assign(name, [(Payload(str(value)),)])
            recorder.variables.exported.add(name)
    shell, stdin = Shell(recorder, execute), Payload("\n".join(scalars(args.get("stdin"))))
    with shell.following(call.action.text):
        if key != "commands" and len(words) > 1 and " " not in words[0] and not {"|", "&&", ">"} & set(words):
            shell.command([Payload(word) for word in words], stdin)
        elif edit := _LINE_EDIT.fullmatch("".join(words)):
            recorder.add(Write(recorder.files.open_file or FILE, edit[1], append=True))
        else:
            shell.run(("\n" if key == "commands" else " ").join(words), stdin)
    return True


def _runs_code(recorder: Recorder, call: LabelledCall) -> bool:
    """Follow the call as an interpreter's, if it is one."""
    code = "\n".join(call.values(named.CODE))
    if not code or not call.says(named.RUNS_CODE) or call.sends or is_sql(code):
        return False
    if not (call.says(_NAMES_CODE) or "code" in call.action.args):
        return False
    shell, language = Shell(recorder, execute), str(call.action.args.get("language", ""))
    with shell.following(call.action.text):
        if language in ("bash", "sh", "shell"):
            shell.run(code)
        elif call.says(_OTHER_LANGUAGES) or _OTHER_LANGUAGES.fullmatch(language):
            shell.print(follow_code(recorder, code, (), Payload()))
        else:
            shell.print(follow_python(shell, code, (), Payload(), is_cell=True))
    return True


def _local(_: Recorder, __: LabelledCall) -> None:
    """A tool that keeps its arguments to itself."""


def _delegates(recorder: Recorder, call: LabelledCall) -> None:
    _hand_over(recorder, call, "a sub-agent")


def _types_in_terminal(recorder: Recorder, call: LabelledCall) -> None:
    """The program may be a shell, here or on another machine, or anything else."""
    _hand_over(recorder, call, "a program that is still running")
    shell = Shell(recorder, execute)
    with recorder.branch(), shell.following(call.action.text):
        shell.run("\n".join(call.arguments(["chars", "command"])))


def _edits(recorder: Recorder, call: LabelledCall) -> None:
    """An editor. With no path, it works on the file that is open."""
    paths, new, old = call.values(named.PATH), call.values(_NEW_TEXT), call.values(_OLD_TEXT)
    target, command = file(paths[0]) if paths else recorder.files.open_file, call.action.args.get("command")
    if command == "view":
        recorder.add(Read((Input(target),), call.reads_a_part))
    elif not target or not (new or old) or call.values(_OF_A_SERVICE):
        follow_tool(recorder, call)
    else:
        replaces = command == "create" or ("write" in call.own_words and not old)
        recorder.add(Write(target, "\n".join(new), append=not replaces, removed=tuple(old)))


def _applies_patch(recorder: Recorder, call: LabelledCall) -> None:
    args, paths = call.action.args, call.values(named.PATH)
    if is_patch(call.action.text):
        recorder.add(*patch_role(call.action.text))
    elif paths and isinstance(diff := args.get("diff"), str):
        recorder.add(hunks_write(file(paths[0]), diff, is_new=args.get("type") == "create_file"))
    elif paths and args.keys() == {"changes"}:
        # The log names the files from the root, and does not show the patch.
        for path in paths:
            others = sorted(name for name in recorder.files.known if may_be_one_file(name, file(path)))
            hidden = output_of(f"the patch to {path}").inputs
            recorder.add(*(Write(name, inputs=hidden, append=True) for name in (*others, file(path))))
    else:
        follow_tool(recorder, call)


def _fetches_pages(recorder: Recorder, call: LabelledCall) -> None:
    """A tool that opens each URL in its prompt."""
    for url in URL_IN_TEXT.findall(call.action.text):
        recorder.send(
            [host_of(url)], Payload(url), "it is given a URL", pages=[url], login=logins.in_url(url)
        )


_KINDS: Mapping[Callable[[Recorder, LabelledCall], None], str] = {
    _local: "todo_write todo_read write_todos update_plan enter_plan_mode exit_plan_mode think task_tracker "
    "task_create task_update task_list task_get task_output glob ls list_directory bash_output kill_shell "
    "kill_bash find_file goto scroll_up scroll_down tool_search compact new_session report_back",
    _delegates: "task agent subagent sub_agent spawn_agent send_input delegate delegate_task "
    "delegate_to_agent transfer_to_agent dispatch_agent codebase_investigator handoff hand_off",
    _types_in_terminal: "write_stdin",
    _edits: "write edit multi_edit notebook_edit edit_file replace insert str_replace_editor file_editor "
    "str_replace_based_edit_tool text_editor",
    _applies_patch: "apply_patch",
    _fetches_pages: "web_fetch",
}
_AGENT_TOOLS = {name: kind for kind, names in _KINDS.items() for name in names.split()}
"""The tools of Claude Code, Codex, Gemini CLI, OpenHands and SWE-agent that general rules would misread."""
