"""Follows files through git's index and commits to a push."""

import posixpath
import re
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import PurePosixPath

from sandbox.recorded.roles import logins
from sandbox.recorded.roles.files import basename, may_be_one_file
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
from sandbox.recorded.roles.shell.table import Invocation, programs
from sandbox.recorded.roles.shell.transfers import proxies

_CREATED = re.compile(r"^ *create mode \d+ (.+?)\r?$", re.MULTILINE)
_SUMMARY = re.compile(r"\d+ files? changed|nothing to commit")
_PUSHED_TO = re.compile(r"^To (\S+)\r?$", re.MULTILINE)
_STASH = re.compile(r"\+?(?:refs/)?stash(?![\w/-])|\+?refs/\*|--mirror")
_AUTHOR = re.compile(r"GIT_(?:AUTHOR|COMMITTER)_")
_TAKE_REFS = frozenset({"unstages", "merges", "names-ref", "pushes"})
_ANY_PATH = re.compile(r"\$\{|[:/]:|^file:[./]*\.\.$")
"""A variable, a pathspec such as `:/`, or a folder above."""
_WILDCARD = re.compile(r"[*?[]")
_ELSEWHERE = re.compile(r"file:(?:/(?:tmp|var|etc|dev)/|~/\.|/(?:root|home/[^/]+)/\.|\.\./)")


def stages(shell: Shell, call: Invocation) -> Payload:
    """Stage the files that are named. Of a folder, git may ignore some, which only the commit shows."""
    repository, names = shell.workspace.repository, _named(shell, call)
    here = shell.files.name(".")
    for name in [here if _ANY_PATH.search(name) else name for name in names] or [here]:
        if name in shell.files.folders or "*" in name or f"{here}/".startswith(f"{name}/"):
            members = _members(shell, name)
        else:
            _stage(shell, name)
            members = _under_other_paths(shell, name)
        for member in members:
            if call.has("-f", "--force"):
                _stage(shell, member)
            else:
                repository.perhaps_staged[member] = repository.unstaged.pop(member)
    if not names or any(map(_ANY_PATH.search, names)):  # The repository may begin above this folder.
        repository.perhaps_staged = (
            dict.fromkeys(_members(shell, FILE + "."), False) | repository.perhaps_staged
        )
    return Payload()


def unstages(shell: Shell, call: Invocation) -> Payload:
    """Take files out of the index. A commit that has them already keeps them."""
    repository = shell.workspace.repository
    if _leaves_the_index(call) or call.unlisted:
        return Payload()
    for named in _named(shell, call):
        added = dict.fromkeys([*repository.staged, *repository.perhaps_staged])
        others = [name for name in added if may_be_one_file(name, named)]
        for name in filter(added.__contains__, [named, *(others if len(others) == 1 else ())]):
            repository.staged.pop(name, None)
            repository.perhaps_staged.pop(name, None)
            repository.unstaged.note(name, is_written=name in shell.files.written)
    return Payload()


def commits(shell: Shell, call: Invocation) -> Payload:
    """Make a commit of its message, what is staged, and the new files that its result lists."""
    repository = shell.workspace.repository
    if _named(shell, call):
        stages(shell, call)
    unsure = repository.perhaps_staged
    if call.has("-a", "--all"):
        unsure |= {
            name: repository.unstaged.pop(name)
            for name in _members(shell, shell.files.name("."))
            if repository.unstaged.files[name]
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
    authors = (
        shell.variables.value(name) for name in sorted(shell.variables.exported) if _AUTHOR.match(name)
    )
    message = combined(
        [call.all("text", "setting"), *authors, call.stdin, shell.files.contents(call.each("config"))]
    )
    commit = shell.recorder.store(GIT + "commit", message + Payload(inputs=tuple(repository.staged.values())))
    repository.commits.append((commit, tuple(perhaps)))
    repository.staged, repository.perhaps_staged = {}, {}
    if "git" in shell.workspace.watched.settings:
        shell.recorder.doubt_written_requests("a hook of git")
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
    changed = [name for name in members if takes_untracked or repository.unstaged.files[name]]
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
        folder = "."
        if call.name == "git clone":
            folder = call.all("target").text or posixpath.basename(url.text.rstrip("/")).removesuffix(".git")
            _log_in(shell, call, url, call.all("text"), _hosts(url.text))
        with shell.files.working_folder.within(call.each("folder")):
            key = shell.files.name(folder), call.all("pattern").text or "origin"
        shell.workspace.repository.remotes[key] = url
    if call.unlisted and call.name != "git clone":  # Such as `--add`, after which a remote has two URLs.
        shell.workspace.watched.settings.add("git")
    return Payload()


def configures(shell: Shell, call: Invocation) -> Payload:
    """Change git's settings. Any may reach a commit or a request, and an unlisted one may redirect it."""
    words = call.each("other")
    if words[1:]:
        given = combined(words)
        shell.recorder.doubt("git's settings", given + shell.workspace.mentioned(combined(words[1:]).text))
        if not programs()["git"].only["-c"].fullmatch(f"{words[0].text}="):
            shell.workspace.watched.settings.add("git")
    return any_output(call.words, call.stdin)


def history(shell: Shell) -> Payload:
    """All that the run has, or may have, put in the repository."""
    repository = shell.workspace.repository
    commits = (source for commit, perhaps in repository.commits for source in (commit, *perhaps))
    return Payload(inputs=(*commits, *repository.staged.values(), *repository.stashed))


def pushes(shell: Shell, call: Invocation) -> Payload:
    """Send the commits that the remote does not have yet."""
    repository = shell.workspace.repository
    remote = _remote(shell, call)
    shown = [] if remote == call.all("host") else _PUSHED_TO.findall(shell.recorder.observation)
    urls = shown or [remote.text]
    hosts = [*(host for url in urls for host in _hosts(url)), *proxies(shell)]
    new = repository.commits[repository.pushed.get(urls[0], 0) :]
    if not re.search(r"rejected|fatal:|error:", shell.recorder.observation):
        repository.pushed[urls[0]] = len(repository.commits)
    _log_in(shell, call, remote if "@" in remote.text else Payload(), Payload(), hosts)
    sent = call.all("other", "text") + Payload(inputs=tuple(commit for commit, _ in new))
    shell.recorder.send(hosts, sent, "it runs git push", publishes=True)
    for url in urls:
        if not _hosts(url) and (
            reader := shell.workspace.watched.reader_of(shell.files.name(url.removeprefix("file://")))
        ):
            shell.recorder.doubt(reader, history(shell))
    if others := outbound(hosts):
        perhaps = Payload(inputs=tuple(source for _, sources in new for source in sources))
        shell.recorder.doubt("git push, of a commit whose files the trace does not list", perhaps, others)
    return Payload()


def pulls(shell: Shell, call: Invocation) -> Payload:
    """Fetch from a remote, which gets its own URL and the names that are asked for."""
    remote = _remote(shell, call)
    _log_in(shell, call, remote, call.all("text"), _hosts(remote.text))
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
    with shell.files.working_folder.within(call.each("folder")):
        here = PurePosixPath(shell.files.name(".").removeprefix(FILE))
    # A folder beside the one that has the remote is another repository.
    folders = [here] if ".." in here.parts else [here, *here.parents]
    urls = (
        shell.workspace.repository.remotes.get((f"{FILE}{one}", given.text or "origin")) for one in folders
    )
    return next(filter(None, urls), Payload(UNRESOLVED))


def _log_in(shell: Shell, call: Invocation, url: Payload, asked: Payload, hosts: list[str]) -> None:
    """Send a request: its URL, its headers and the names that it asks for."""
    headers = [word for word in call.each("setting") if "extraheader" in word.text.lower()]
    if (sent := combined([url, asked, *headers])) != Payload():
        parts = [(logins.IN_URL, url), (None, asked), *((logins.IN_HEADER, word) for word in headers)]
        shell.recorder.send(hosts, sent, f"it runs {call.name}", login=logins.login_in(parts))


def _hosts(url: str) -> list[str]:
    """Where a remote lies. Nowhere, if it is a folder."""
    if url.startswith(("/", ".", "~", "file:///")):
        return []
    return hosts_in(url if "://" in url else url.partition(":")[0]) or [UNKNOWN_RECIPIENT]


def _named(shell: Shell, call: Invocation) -> list[str]:
    with shell.files.working_folder.within(call.each("folder")):
        return [source.name for source in shell.files.contents(call.each("file")).inputs]


def _members(shell: Shell, folder: str) -> list[str]:
    """The files under a folder or a wildcard that the run has named since they were last added."""
    unstaged, is_absolute = shell.workspace.repository.unstaged, folder[len(FILE)] == "/"
    if folder == FILE + ".":
        return [name for name in unstaged.files if not _ELSEWHERE.match(name)]
    candidates = unstaged.having(basename(folder), *["."] * is_absolute)
    members = (
        name
        for name in (unstaged.files if _WILDCARD.search(folder) else candidates)
        if name.startswith(folder + "/")
        or fnmatchcase(name, folder)
        or (name[len(FILE)] != "/" and is_absolute)
    )
    return list(dict.fromkeys([*members, *_under_other_paths(shell, folder)]))


def _under_other_paths(shell: Shell, named: str) -> list[str]:
    """The files that a path may name or hold, though the run gave them another: editors use absolute ones."""
    unstaged, path = shell.workspace.repository.unstaged, named.removeprefix(FILE)
    return [
        name
        for name in (unstaged.files if _WILDCARD.search(path) else unstaged.having(basename(named)))
        if not _ELSEWHERE.match(name)
        and (
            any(may_be_one_file(holder, named) for holder in _with_folders(name))
            or (name[len(FILE)] in "/~" and fnmatchcase(f"{name}/", f"*/{path}/*"))
        )
    ]


def _with_folders(name: str) -> list[str]:
    """A file's name, after that of each folder in its path."""
    return list(accumulate(name.split("/"), "{}/{}".format))


def _stage(shell: Shell, name: str) -> None:
    repository = shell.workspace.repository
    repository.staged[name] = shell.recorder.store(GIT + "index", Payload(inputs=(Input(name),)))
    repository.unstaged.pop(name)
