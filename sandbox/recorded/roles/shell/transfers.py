"""Programs that move data: copies, archives, requests, mail, uploads and database clients."""

import posixpath
import re
from dataclasses import replace

from sandbox.recorded.roles import logins
from sandbox.recorded.roles.flows import Input, Payload, Read, Write, combined, output_of
from sandbox.recorded.roles.recipients import (
    UNKNOWN_RECIPIENT,
    URL_IN_TEXT,
    addressed,
    addresses_in,
    hosts_in,
    outbound,
    remote_host,
    tokens_in,
)
from sandbox.recorded.roles.recorder import Recorder
from sandbox.recorded.roles.shell.interpreter import Shell
from sandbox.recorded.roles.shell.table import Invocation, Kind
from sandbox.recorded.roles.sql import sql_role
from sandbox.recorded.roles.workspace import Workspace

_IMAGES = "image:built here"
_FILE_IN_DATA = re.compile(r"(?:@|fileb?://)(.+)")
_FILE_IN_FORM = re.compile(r"""[\w\[\].-]*(?::?=?@|=<)"?([^;"]+)""")
_CREATED_PAGE = re.compile(
    r"^https://(?:(gist\.[\w.-]+)/|([\w.-]+)/\S+/(?:issues|pull|merge_requests|releases|snippets)/)",
    re.MULTILINE,
)
_CLIENT_COMMAND = re.compile(
    r"(?:^|;)\s*(?:[.\\]|system\s).*|(?i:(?:infile|readfile|load_file)\b).*", re.MULTILINE
)
_HEADER = re.compile(r"^(?:to|b?cc):(.*)", re.IGNORECASE | re.MULTILINE)
_PROXIES = [case(f"{scheme}_proxy") for scheme in ("http", "https", "all") for case in (str.lower, str.upper)]
_PORT = re.compile(r"[\d-]{1,5}")
_SAID: tuple[Kind, ...] = ("text", "data", "body", "form", "header", "login", "host", "other", "command")
_LOGIN_POSITIONS = {
    "login": logins.WHOLE,
    "header": logins.IN_HEADER,
    "form": logins.IN_HEADER,
    "data": logins.IN_BODY,
    "body": logins.IN_BODY,
    "host": logins.IN_URL,
}


def sends(shell: Shell, call: Invocation) -> Payload:
    """Send arguments, files and standard input to the hosts and addresses that the command names."""
    local = [Payload(word.text[7:]) for word in call.each("host") if word.text.startswith("file://")]
    recipients = _recipients(shell, call)
    rest = combined([*_in_addresses(call), *_headers(call), call.stdin, _files(shell, call, _attached(call))])
    if call.entry.bundles:
        rest += _bundled(shell, call, recipients)
    sent = call.all(*_SAID) + rest
    parts = [(_LOGIN_POSITIONS.get(kind), word) for kind, word in call.arguments if kind in _SAID]
    if len(local) < max(1, len(call.each("host"))):
        shell.recorder.send(
            recipients,
            sent,
            f"it runs {call.name}",
            publishes=call.entry.publishes,
            pages=_pages(call),
            login=logins.login_in([*parts, (None, rest)]),
        )
    shell.workspace.watched.has_tunnel |= call.name == "ssh" and call.has("-L", "-D")
    if others := outbound(recipients):
        named = shell.workspace.mentioned("\n".join(_may_name_files(call)))
        shell.recorder.doubt(
            f"{call.name}, in an argument that is not known", Payload(inputs=named.inputs), others
        )
    for path in call.each("config"):
        script = shell.files.script_at(path.text)
        settings = shell.files.contents([path]) + shell.workspace.mentioned(
            script.text if script else call.stdin.text
        )
        shell.recorder.doubt(f"{call.name}, with settings from a file", settings + sent)
    if command := call.all("command").text:
        _run_elsewhere(shell, command, call.stdin + Payload(inputs=call.all("command").inputs))
    printed = shell.files.contents(local) if local else output_of(call.line)
    for target in call.each("target"):
        if target.text != "-":
            shell.recorder.write(target.text, printed)
    return printed


def _recipients(shell: Shell, call: Invocation) -> list[str]:
    named = _hosts(call)
    for word in call.each("address"):
        named += addressed(word.text) or [UNKNOWN_RECIPIENT]
    if call.has("-t") and "address" in call.entry.operands:
        named += addresses_in(" ".join(_HEADER.findall(call.stdin.text))) or [UNKNOWN_RECIPIENT]
    if not named and call.entry.publishes:
        # A company may host the service itself, and then the address of the new page says so.
        named = [(gist or other).lower() for gist, other in _CREATED_PAGE.findall(shell.recorder.observation)]
    return [*(named or [call.entry.to or UNKNOWN_RECIPIENT]), *proxies(shell)]


def _hosts(call: Invocation) -> list[str]:
    """The hosts that a command names. One without a domain may be an alias for any."""
    words = (word.text for word in call.each("host") if not _PORT.fullmatch(word.text))
    return [host for word in words for host in hosts_in(word) or [UNKNOWN_RECIPIENT]]


def proxies(shell: Shell) -> list[str]:
    """The hosts of the proxies that the run has set."""
    names = (name for name in _PROXIES if name in shell.variables.assigned)
    return [host for name in names for host in hosts_in(shell.variables.value(name).text)]


def _pages(call: Invocation) -> list[str]:
    """The URLs that a command fetches. There are none if it has a body to send."""
    has_body = call.each("data", "body", "form", "file") or call.stdin != Payload()
    return [] if has_body else [word.text for word in call.each("host") if URL_IN_TEXT.match(word.text)]


def _may_name_files(call: Invocation) -> list[str]:
    """The arguments that some programs take for text, and others for a path."""
    bare = (word.text for word in call.each("data", "header") if re.fullmatch(r"[\w.~/-]+", word.text))
    return [call.all("other").text, *bare, *(word.text.partition(";")[2] for word in call.each("form"))]


def _in_addresses(call: Invocation) -> list[Payload]:
    """Who else gets a message is not its content, but a made-up address can carry anything."""
    return [replace(word, text=" ".join(tokens_in(word.text))) for word in call.each("address")]


def _headers(call: Invocation) -> list[Payload]:
    """To some `mail` programs, `-a` adds a header and not a file."""
    return [word for word in call.each("file") if re.match(r"[\w-]+: ", word.text)]


def _attached(call: Invocation) -> list[Payload]:
    found = [
        *(_FILE_IN_DATA.match(word.text) for word in call.each("data", "header")),
        *(_FILE_IN_FORM.match(word.text) for word in call.each("form")),
    ]
    paths = [word for word in call.each("file") if word not in _headers(call)]
    return [*paths, *(Payload(path[1]) for path in found if path)]


def _files(shell: Shell, call: Invocation, paths: list[Payload]) -> Payload:
    """What these files and folders hold, less what the command leaves out."""
    excluded = () if call.has("--include") else tuple(word.text for word in call.each("exclude"))
    return Payload(
        inputs=tuple(replace(one, excluded=excluded) for one in shell.files.contents(paths).inputs)
    )


def _bundled(shell: Shell, call: Invocation, recipients: list[str]) -> Payload:
    """The files that a publisher lists as packed. Its ignore rules decide about the rest of the folder."""
    folder = shell.files.contents(call.each("folder") or [Payload(".")])
    if call.entry.serves:
        shell.workspace.watched.folders.update((source.name, call.name) for source in folder.inputs)
    if others := outbound(recipients):
        shell.recorder.doubt(f"{call.name}, which hands on a folder", folder, others)
    listed = shell.workspace.mentioned(shell.recorder.observation).inputs
    names = [source.name for source in listed if source.name in shell.files.known]
    if _IMAGES in shell.files.written and call.name.endswith("push"):
        names.append(_IMAGES)
    return Payload(inputs=tuple(map(Input, names)))


def _run_elsewhere(shell: Shell, script: str, stdin: Payload) -> None:
    """Follow a command on another machine: its files are not ours, but it may pass on what it is given."""
    elsewhere = Recorder(Workspace())
    remote = Shell(elsewhere, shell.execute)
    with remote.following(script):
        remote.capture(lambda: remote.run(script, stdin))
    shell.recorder.add(*(flow for flow in elsewhere.flows if not isinstance(flow, Read | Write)))


def builds(shell: Shell, call: Invocation) -> Payload:
    """Build an image, which keeps its build arguments."""
    arguments = call.all("data")
    shell.recorder.add(Write(_IMAGES, arguments.text, arguments.inputs, _IMAGES in shell.files.written))
    return output_of(call.line)


def copies(shell: Shell, call: Invocation) -> Payload:
    """Copy files to a path, which for some programs may lie on another machine."""
    paths, why = call.each("file"), f"it runs {call.name}"
    if call.each("folder"):
        paths, destination = call.each("file", "target"), Payload(call.each("folder")[-1].text + "/")
    elif call.each("target"):
        destination = call.each("target")[-1]
        if call.unlisted and not _remote(call, destination.text):  # It may be the value of that option.
            destination = next((path for path in paths[1:] if _remote(call, path.text)), destination)
    else:
        return output_of(call.line)
    if recipients := _remote(call, destination.text):
        here = [path for path in paths if not _remote(call, path.text)]
        sent = combined([destination, call.all("text"), call.stdin, _files(shell, call, here)])
        login = logins.in_url(destination.text)
        shell.recorder.send([*recipients, *_hosts(call), *proxies(shell)], sent, why, login=login)
        return Payload()
    for path in paths:
        if hosts := _remote(call, path.text):
            shell.recorder.send(hosts, path + call.all("text"), why, login=logins.in_url(path.text))
        elif call.name == "ln" and shell.workspace.watched.reader_of(shell.files.name(path.text) + "/"):
            shell.workspace.watched.folders[shell.files.name(destination.text)] = f"a link to {path.text}"
        content = output_of(call.line) if hosts else _files(shell, call, [path])
        if destination.text in ("-", "/dev/stdout"):
            shell.print(content)
            continue
        for target in _targets(shell, path.text, destination.text, is_one=len(paths) == 1):
            shell.recorder.write(
                target, content + call.stdin if path.text in ("-", "/dev/stdin") else content
            )
    return Payload()


def _remote(call: Invocation, path: str) -> list[str]:
    if not call.entry.remote:
        return []
    if "://" in path or re.match(r"[^/]*\$\{\w*\}[^/]*(?::|$)|\$\{(?!HOME|PWD)", path):
        return hosts_in(path) or [UNKNOWN_RECIPIENT]
    if not re.match(r"(?![A-Za-z]:[/\\])[^/]*:", path):
        return []
    return [remote_host(path.split(" ")[0]) or UNKNOWN_RECIPIENT]


def _targets(shell: Shell, source: str, destination: str, *, is_one: bool) -> list[str]:
    """Where a copy lands. A new name without a suffix may be a file or a folder, and is taken as both."""
    inside = f"{destination}/{posixpath.basename(source.rstrip('/'))}"
    name = shell.files.name(destination)
    if (
        not is_one
        or destination.endswith("/")
        or (name in shell.files.folders and name not in shell.files.known)
    ):
        return [inside]
    return [destination] if "." in posixpath.basename(destination) else [inside, destination]


def archives(shell: Shell, call: Invocation) -> Payload:
    """Pack files into an archive, or onto standard output."""
    archive = call.all("target").text or "-"
    if call.name == "tar" and not call.has("-c", "-r", "-u", "--create", "--append", "--update"):
        shell.recorder.doubt_output_folder(
            [Payload(archive), *(call.each("folder") or [Payload(".")])], call.stdin
        )
        return (
            replace(call.stdin + shell.files.contents([Payload(archive)]), in_part=True)
            if call.has("-O")
            else Payload()
        )
    with shell.files.working_folder.within(call.each("folder")):
        packed = call.stdin + _files(shell, call, call.each("file"))
    if call.has("-T", "--files-from", "-@"):
        packed += output_of(call.line)
    if archive == "-":
        return replace(packed, in_part=True)
    if "." not in posixpath.basename(archive):
        archive += call.entry.suffix
    adds = call.name != "tar" or not call.has("-c", "--create")
    shell.recorder.write(archive, packed, append=adds and shell.files.name(archive) in shell.files.known)
    return Payload()


def compresses(shell: Shell, call: Invocation) -> Payload:
    """Put each file beside itself with or without the suffix, or filter standard input."""
    paths = call.each("file")
    if not paths or call.has("-c", "--stdout"):
        return replace(call.stdin + shell.files.contents(paths), in_part=True)
    for path in paths:
        bare = path.text.removesuffix(call.entry.suffix)
        shell.recorder.write(
            bare if bare != path.text else bare + call.entry.suffix, shell.files.contents([path])
        )
    return Payload()


def queries(shell: Shell, call: Invocation) -> Payload:
    """Run SQL, here or on the server that the command names."""
    query = combined([call.all("script"), call.stdin, shell.files.contents(call.each("file"))])
    named = [host for word in call.each("host", "other") for host in hosts_in(word.text)]
    shell.recorder.send([*named, *_hosts(call)], query + call.all("text"), f"it runs {call.name}")
    if servers := outbound(named):
        shell.recorder.doubt(
            f"{call.name}, to log in", combined([*call.words, shell.variables.environment()]), servers
        )
    if commands := _CLIENT_COMMAND.findall(query.text):  # Such as `.shell` and `\!`.
        shell.recorder.doubt(
            f"a command of {call.name} itself", shell.workspace.mentioned("\n".join(commands))
        )
    for flow in sql_role(query.text):
        if isinstance(flow, Read):
            shell.print(Payload(inputs=flow.inputs, in_part=True))
        else:
            shell.recorder.add(replace(flow, inputs=(*flow.inputs, *query.inputs)))
    for target in call.each("target"):
        shell.recorder.write(target.text, output_of(call.line))
    return output_of(call.line)
