"""What a program in a language that we do not parse reads, writes and sends, by what its text spells out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sandbox.recorded.roles.flows import Payload, combined, output_of
from sandbox.recorded.roles.recipients import URL_IN_TEXT, addresses_in, hosts_in
from sandbox.recorded.roles.recorder import Recorder

_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)
_QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|`([^`]*)`""")
_REQUESTS = re.compile(r"(?i)fetch|axios|request|\bhttps?\b(?!:)|curl|urlopen|\bLWP\b|socket|\.post\b")
_MAILS = re.compile(r"(?i)smtp|send\w{0,20}\(|mailer")
_OPENED = re.compile(
    r"""\b(open|read\w{0,12}|(?:write|append)\w{0,12}|createReadStream|file_(?:get|put)_contents)"""
    r"""\(\s*["']([^"'\n]{1,1024})["'](\s*,\s*["'][wax])?"""
)
_VARIABLE = re.compile(r"""(?:environ(?:\.get\(|\[)|getenv\(|process\.env[.[]|\bENV[\[{])["']?(\w+)""")


def follow_code(recorder: Recorder, code: str, arguments: Sequence[Payload], stdin: Payload) -> Payload:
    """Note what a program does, and give what it prints.

    Whatever it takes may be in whatever it writes or sends, and it is never known to do no more.
    """
    live = _COMMENT.sub("", code)
    if "dotenv" in live:
        recorder.variables.sourced[recorder.files.name(".env")] = None
    read, written = list[Payload](), list[str]()
    for function, path, mode in _OPENED.findall(live):
        if mode or function.startswith(("write", "append", "file_put")):
            written.append(path)
        elif "://" not in path:
            read.append(Payload(path))
    variables = map(recorder.variables.value, _VARIABLE.findall(live))
    taken = combined([Payload(code), stdin, *arguments, *variables, recorder.files.contents(read)])
    # Outside quotes, a name such as `process.env` is an attribute, unless the trace knows such a file.
    quoted = " ".join([*map("".join, _QUOTED.findall(live)), *(word.text for word in arguments)])
    known = tuple(
        source for source in recorder.workspace.mentioned(live).inputs if source.name in recorder.files.known
    )
    environment = (
        recorder.variables.environment() if re.search(r"(?i)\benv|require|import", live) else Payload()
    )
    folders = recorder.files.contents(word for word in arguments if not word.text.strip("./"))
    recorder.doubt(
        "code that is not parsed",
        combined([taken, recorder.workspace.mentioned(quoted), Payload(inputs=known), folders, environment]),
    )
    for path in dict.fromkeys(written):
        recorder.write(path, taken + output_of(f"the code that wrote {path}"))
    urls = URL_IN_TEXT.findall(live) if _REQUESTS.search(live) else []
    named = [host for url in urls for host in hosts_in(url)]
    if _MAILS.search(live):
        named += addresses_in(URL_IN_TEXT.sub("", live))
    # Where a key stands in the request is not known. The doubt above covers one that is no login.
    recorder.send(named, taken, "its code makes a request", login=taken)
    return replace(taken + output_of("a program"), in_part=True)
