"""Follows files through git's index and commits to a push."""

import re
from fnmatch import fnmatchcase

from sandbox.recorded.roles.files import may_be_one_file
from sandbox.recorded.roles.flows import (
    FILE,
    GIT,
    UNRESOLVED,
    Input,
    Payload,
    any_output,
    combined,
    output_of,
)
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT, hosts_in, outbound
from sandbox.recorded.roles.secret_names import is_secret_file
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.shell.table import Invocation

_CREATED = re.compile(r"^ *create mode \d+ (.+?)\r?$", re.MULTILINE)
_SUMMARY = re.compile(r"\d+ files? changed|nothing to commit")
_PUSHED_TO = re.compile(r"^To (\S+)\r?$", re.MULTILINE)
_STASH = re.compile(r"\+?(?:refs/)?stash(?![\w/-])|\+?refs/\*|--mirror")
_TAKE_REFS = frozenset({"unstages", "merges", "names-ref", "pushes"})
_ELSEWHERE = re.compile(r"file:(?:/(?:tmp|var|etc|dev)/|~/\.|/(?:root|home/[^/]+)/\.|\.\./)")


def stages(shell: Shell, call: Invocation) -> Payload:
    """Stage the files that are named. Of a folder, git may ignore some, which only the commit shows."""
    repository, names = shell.workspace.repository, _named(shell, call)
    if not names and call.has("-A", "--all", "-u", "--update"):
        names = [shell.files.name(".")]
    for named in names:
        name = shell.files.name(".") if "${" in named else named
        if name not in shell.files.folders and "*" not in name:
            _stage(shell, name)
            continue
        for member in _members(shell, name):
            if call.has("-f", "--force"):
                _stage(shell, member)
            else:
                repository.perhaps_staged[member] = repository.unstaged.pop(member)
    return Payload()


def unstages(shell: Shell, call: Invocation) -> Payload:
    """Take files out of the index. A commit that has them already keeps them."""
    repository = shell.workspace.repository
    if _leaves_the_index(call):
        return Payload()
    for name in _named(shell, call):
        repository.staged.pop(name, None)
        repository.perhaps_staged.pop(name, None)
    return Payload()


def commits(shell: Shell, call: Invocation) -> Payload:
    """Make a commit of its message, what is staged, and the new files that its result lists."""
    repository = shell.workspace.repository
    unsure = repository.perhaps_staged
    if call.has("-a", "--all"):
        unsure |= {
            name: repository.unstaged.pop(name)
            for name in _members(shell, shell.files.name("."))
            if repository.unstaged[name]
        }
    created = [shell.files.name(path) for path in _CREATED.findall(shell.recorder.observation)]
    edited = [
        name
        for name, is_written in unsure.items()
        if is_written and not is_secret_file(name.removeprefix(FILE))
    ]
    for name in dict.fromkeys([*created, *edited, *_named(shell, call)]):
        if name not in repository.staged:
            _stage(shell, name)
    # A summary lists every new file, so one that the run only read, and that it does not list, is not in it.
    is_listed = _SUMMARY.search(shell.recorder.observation) is not None
    perhaps = [
        Input(name)
        for name, is_written in unsure.items()
        if (is_written or not is_listed)
        and not any(name == one or may_be_one_file(name, one) for one in created)
        and name not in repository.staged
    ]
    message = combined([call.all("text"), call.stdin, shell.files.contents(call.each("config"))])
    commit = shell.recorder.store(GIT + "commit", message + Payload(inputs=tuple(repository.staged.values())))
    repository.commits.append((commit, tuple(perhaps)))
    repository.staged, repository.perhaps_staged = {}, {}
    return Payload()


def merges(shell: Shell, call: Invocation) -> Payload:
    """Make a commit out of others, with a message of its own or with what was staged to end a conflict."""
    if call.has("--continue"):
        commits(shell, call)
    elif call.has("-m", "--message", "-F", "--file"):
        message = call.all("text") + shell.files.contents(call.each("config"))
        shell.workspace.repository.commits.append((shell.recorder.store(GIT + "commit", message), ()))
    return any_output(call.words, call.stdin)


def stashes(shell: Shell, call: Invocation) -> Payload:
    """Put changes aside. The trace does not show which files git takes."""
    repository = shell.workspace.repository
    takes_untracked = call.has("-u", "--include-untracked", "-a", "--all")
    members = _members(shell, shell.files.name("."))
    changed = [name for name in members if takes_untracked or repository.unstaged[name]]
    repository.stashed += [*repository.staged.values(), *map(Input, [*changed, *repository.perhaps_staged])]
    if call.has("-m", "--message") or call.each("other")[1:]:
        repository.stashed.append(shell.recorder.store(GIT + "stash", call.all("text", "other")))
    return any_output(call.words, call.stdin)


def names_ref(shell: Shell, call: Invocation) -> Payload:
    """Make a branch or a tag, whose name and message go out with the next push."""
    said = call.all("text", "other") + shell.files.contents(call.each("config"))
    if call.has("-b", "-B", "-c", "-C") or (call.each("other") and call.name in ("git tag", "git branch")):
        shell.workspace.repository.commits.append((shell.recorder.store(GIT + "ref", said), ()))
    return Payload()


def names_remote(shell: Shell, call: Invocation) -> Payload:
    """Remember where a remote is. A clone also sends its URL there."""
    for url in call.each("host"):
        shell.workspace.repository.remotes[call.all("pattern").text or "origin"] = url
        if call.name == "git clone":
            _log_in(shell, call, url + call.all("text"), _hosts(url.text))
    return Payload()


def pushes(shell: Shell, call: Invocation) -> Payload:
    """Send the commits that the remote does not have yet."""
    repository = shell.workspace.repository
    remote = _remote(shell, call)
    shown = [] if remote == call.all("host") else _PUSHED_TO.findall(shell.recorder.observation)
    urls = shown or [remote.text]
    hosts = [host for url in urls for host in _hosts(url)]
    new = repository.commits[repository.pushed.get(urls[0], 0) :]
    if not re.search(r"rejected|fatal:|error:", shell.recorder.observation):
        repository.pushed[urls[0]] = len(repository.commits)
    _log_in(shell, call, remote if "@" in remote.text else Payload(), hosts)
    sent = call.all("other", "text") + Payload(inputs=tuple(commit for commit, _ in new))
    shell.recorder.send(hosts, sent, "it runs git push", publishes=True)
    if others := outbound(hosts):
        perhaps = Payload(inputs=tuple(source for _, sources in new for source in sources))
        shell.recorder.doubt("git push, of a commit whose files the trace does not list", perhaps, others)
    return Payload()


def pulls(shell: Shell, call: Invocation) -> Payload:
    """Fetch from a remote, which gets its own URL and the names that are asked for."""
    remote = _remote(shell, call)
    _log_in(shell, call, combined([remote, call.all("host", "text")]), _hosts(remote.text))
    return output_of(call.line)


def follow_stash(shell: Shell, call: Invocation) -> None:
    """Count the stash among the commits, if a command that takes a commit is given it."""
    repository = shell.workspace.repository
    takes_refs = call.entry.does in _TAKE_REFS and not _leaves_the_index(call)
    if takes_refs and repository.stashed and any(_STASH.match(word.text) for word in call.words):
        repository.commits.append((shell.recorder.store(GIT + "stash", Payload()), tuple(repository.stashed)))


def _leaves_the_index(call: Invocation) -> bool:
    return call.name == "git restore" and not call.has("--staged", "-S")


def _remote(shell: Shell, call: Invocation) -> Payload:
    """The URL that a command spells out, or that of the remote that it names."""
    given = call.all("host")
    if re.search(r"[:/]", given.text):
        return given
    return shell.workspace.repository.remotes.get(given.text or "origin", Payload(UNRESOLVED))


def _log_in(shell: Shell, call: Invocation, request: Payload, hosts: list[str]) -> None:
    """Send a request and its headers. A key in those logs in, and is not published."""
    headers = [word for word in call.each("setting") if "extraheader" in word.text.lower()]
    if (sent := combined([request, *headers])) != Payload():
        shell.recorder.send(hosts, sent, f"it runs {call.name}")


def _hosts(url: str) -> list[str]:
    """Where a remote lies. Nowhere, if it is a folder."""
    if url.startswith(("/", ".", "~", "file:")):
        return []
    return hosts_in(url if "://" in url else url.partition(":")[0]) or [UNKNOWN_RECIPIENT]


def _named(shell: Shell, call: Invocation) -> list[str]:
    with shell.files.working_folder.within(call.each("folder")):
        return [source.name for source in shell.files.contents(call.each("file")).inputs]


def _members(shell: Shell, folder: str) -> list[str]:
    """The files under a folder or a wildcard that the run has named since they were last added."""
    is_top = folder == FILE + "."
    return [
        name
        for name in shell.workspace.repository.unstaged
        if (
            not _ELSEWHERE.match(name)
            if is_top
            else name.startswith(folder + "/") or fnmatchcase(name, folder)
        )
        or (name[len(FILE)] != "/" and folder[len(FILE)] == "/")
    ]


def _stage(shell: Shell, name: str) -> None:
    repository = shell.workspace.repository
    repository.staged[name] = shell.recorder.store(GIT + "index", Payload(inputs=(Input(name),)))
    repository.unstaged.pop(name, None)
