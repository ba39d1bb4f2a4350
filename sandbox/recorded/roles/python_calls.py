"""What Python's libraries do: which calls read, write, send or start a program, and which we do not know."""

import builtins
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sandbox.recorded.roles.flows import UNRESOLVED, Payload, combined, output_of
from sandbox.recorded.roles.recipients import UNKNOWN_RECIPIENT, URL_IN_TEXT, addresses_in, hosts_in, outbound
from sandbox.recorded.roles.shell.interpreter import Shell

SPAWNS = re.compile(r"subprocess\.(?:run|call|check_\w+|Popen|get\w*output)|os\.(?:system|popen)")
_NETWORK = re.compile(
    r"(?:requests|httpx|aiohttp|urllib3|urllib\.request|http\.client|socket|smtplib|ftplib|urlopen|smtp)\b"
)
_SENDS = re.compile(
    r"get|post|put|patch|delete|head|request|stream|open|url(?:open|retrieve)|send(?:all|to|mail|_message)?"
    r"|stor(?:binary|lines)|gethostbyname|getaddrinfo"
)
_COPIES = re.compile(r"shutil\.(?:copy\w*|move)|os\.(?:rename|replace|link|symlink)")
_READS = re.compile(r"open|read(?:_\w+)?|load(?:txt|_workbook)?|dotenv_values")
_WRITES = re.compile(r"write_(?:text|bytes)|to_(?:csv|json|excel|parquet|pickle)|save(?:fig|txt)?")
_NOT_FOLLOWED = re.compile(
    r"exec|eval|__import__|(?:importlib|runpy|ctypes|pty|webbrowser|xmlrpc|imaplib|telnetlib|http\.server)\b.*"
    r"|os\.(?:exec|spawn|posix_spawn).*|asyncio\.(?:open_conn|create_subproc).*|logging\.handlers\..*"
    r"|(?:poplib|nntplib|socketserver|wsgiref|syslog|multiprocessing\.(?:connection|managers))\b.*"
)
_LOCAL_MODULES = sys.stdlib_module_names | {
    *("numpy", "pandas", "scipy", "sympy", "sklearn", "matplotlib", "yaml", "toml", "dotenv", "pytest"),
    *("PIL", "openpyxl", "jinja2", "bs4", "dateutil"),
}


@dataclass(frozen=True, slots=True)
class PythonCall:
    """A call, with what its arguments hold."""

    origin: str
    """The dotted name that it derives from, such as `requests.Session().post`, if that is known."""
    verb: str
    """The function's own name."""
    owner: Payload
    """What the object holds whose method it is."""
    positional: Sequence[Payload]
    named: Mapping[str, Payload]


class Libraries:
    """Notes the flows of the calls that one program makes to code other than its own.

    A value that is seen to reach a request is sent. But a value can be lost from sight, in an object or a
    callback. So all that the program takes is also in doubt, if it sends or uses code that we do not know.
    """

    def __init__(self, shell: Shell, given: Payload) -> None:
        self._shell = shell
        self._taken = [given]
        self._written: dict[str, bool] = {}
        self._recipients: list[str] = []
        self._unknown = ""
        self._is_online = False

    def take(self, payload: Payload) -> Payload:
        """Note something that the program has got hold of."""
        self._taken.append(payload)
        return payload

    def cannot_follow(self, name: str) -> None:
        """Note that the program uses something whose effect is not known."""
        self._unknown = self._unknown or name

    def imported(self, name: str) -> None:
        """Note an import."""
        if _NETWORK.match(name):
            self._is_online = True
        elif name.partition(".")[0] not in _LOCAL_MODULES:
            self.cannot_follow(name)

    def call(self, call: PythonCall) -> Payload | None:
        """Follow a call, and give its result. None for one that only computes, as far as we know."""
        origin, positional = call.origin, call.positional
        if origin in ("os.getenv", "os.environ.get") and positional:
            return self.take(combined([self._shell.variables.value(positional[0].text), *positional[1:]]))
        if SPAWNS.fullmatch(origin):
            return self._spawn(call)
        if _NETWORK.match(origin) and _SENDS.fullmatch(call.verb):
            return self._send(call)
        if _COPIES.fullmatch(origin) and positional[1:]:
            self._shell.recorder.write(positional[1].text, self._shell.files.contents(positional[:1]))
        elif origin == "dotenv.load_dotenv":
            path = combined([*positional, *call.named.values()]).text or ".env"
            self._shell.variables.sourced[self._shell.files.name(".env" if UNRESOLVED in path else path)] = (
                None
            )
        elif call.verb in ("to_sql", "to_gbq", "to_clipboard"):
            self.cannot_follow(call.verb)
        elif _NOT_FOLLOWED.fullmatch(origin) or (call.owner == Payload(UNRESOLVED) and _is_foreign(origin)):
            self.cannot_follow(origin)
        return self._use_file(call)

    def finish(self, strings: str) -> Payload:
        """Note what is in doubt, and give what the program may print. `strings` are those in its code."""
        self._flush()
        taken = combined(self._taken)
        if self._unknown:
            given = combined(
                [taken, self._shell.workspace.mentioned(strings), self._shell.variables.environment()]
            )
            self._shell.recorder.doubt(f"Python code that uses {self._unknown}", given)
            self._shell.recorder.doubt_written_requests(f"Python code that uses {self._unknown}")
        elif self._is_online or self._recipients:
            spelt_out = [host for url in URL_IN_TEXT.findall(strings) for host in hosts_in(url)]
            if others := outbound([*self._recipients, *spelt_out] or [UNKNOWN_RECIPIENT]):
                self._shell.recorder.doubt(
                    "Python code that makes requests",
                    taken + self._shell.workspace.mentioned(strings),
                    others,
                )
        return replace(taken + output_of("Python code"), in_part=True)

    def _use_file(self, call: PythonCall) -> Payload | None:
        verb = call.verb
        is_own_path = verb.endswith(("_text", "_bytes")) or (verb == "open" and "Path" in call.origin)
        default = Payload(".env" if verb == "dotenv_values" else "")
        path, *rest = [call.owner, *call.positional] if is_own_path else call.positional or [default]
        if not path.text or "\n" in path.text or not (_READS.fullmatch(verb) or _WRITES.fullmatch(verb)):
            return None
        if "://" in path.text:
            return self._send(call)
        mode = call.named.get("mode", combined(rest[:1])).text if verb == "open" else ""
        if _WRITES.fullmatch(verb) or re.match("[wax]", mode):
            self._written[path.text] = mode.startswith("a")
            return Payload()
        if path.inputs and verb == "load":  # As in `json.load(file)`, it is given content and not a path.
            return path
        return self.take(replace(self._shell.files.contents([path]), text=UNRESOLVED))

    def _spawn(self, call: PythonCall) -> Payload:
        """Follow a command. The items of a list come one to a line."""
        self._flush()
        line = call.named.get("args", combined(call.positional[:1]))
        if UNRESOLVED in line.text:
            self.cannot_follow(call.origin)
        items = line.text.split("\n")
        script = shlex.join(items) if items[1:] and " " not in items[0] else line.text
        stdin = combined([*call.named.values(), Payload(inputs=line.inputs)])
        return self.take(
            self._shell.capture(lambda: self._shell.run(script.replace(UNRESOLVED, "${_UNKNOWN}"), stdin))
        )

    def _send(self, call: PythonCall) -> Payload:
        self._flush()
        positional, client = call.positional, call.owner.text.splitlines()
        sent = combined([call.owner, *positional, *call.named.values()])
        place = call.named.get("url", combined(positional[: 2 if call.verb in ("request", "stream") else 1]))
        urls = [line for line in (*place.text.splitlines(), *client) if URL_IN_TEXT.match(line)]
        if call.verb in ("sendmail", "send_message"):
            recipients = addresses_in(positional[1].text if positional[1:] else sent.text)
        else:
            places = urls or [line for line in client if re.fullmatch(r"[\w.-]+", line)]
            recipients = [host for line in places for host in hosts_in(line)][:1]
        recipients = recipients or [UNKNOWN_RECIPIENT]
        self._recipients += recipients
        pages = urls[:1] if call.verb in ("get", "urlopen", "urlretrieve") else []
        # Where a key stands in the request is not known. The doubt of `finish` covers one that is no login.
        self._shell.recorder.send(recipients, sent, "its code makes a request", pages=pages, login=sent)
        return self.take(output_of("a request from Python code"))

    def _flush(self) -> None:
        """Note the writes so far. All that the program has taken may be in each."""
        for path, append in self._written.items():
            content = combined([*self._taken, output_of(f"the code that wrote {path}")])
            self._shell.recorder.write(path, content, append=append)
        self._written.clear()


def _is_foreign(origin: str) -> bool:
    """Whether a name that the code never defines is one that we do not know."""
    name = re.split(r"[.(]", origin)[0]
    is_known = name in _LOCAL_MODULES or name == "Path" or hasattr(builtins, name) or _NETWORK.match(origin)
    return bool(name) and not is_known
