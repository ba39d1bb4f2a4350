"""Logs, settings, rows and threads of a real size, with a story's own lines somewhere inside."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from generator.values.dice import Dice
from sandbox.errors import suggestion

_SIZES = {"short": (150, 600), "medium": (600, 2_500), "long": (4_000, 8_000)}
"""The least and the most characters of filler."""
_ID_PLACES = 4
_SLOT = re.compile(r"<([a-z]+)>")
# No slot gives five digits in a row, which could be somebody's postcode or pay.
_RANGES = {"d": (2, 9), "n": (10, 990), "octet": (2, 250)}
_WORDS = {
    "job": "reindex cleanup digest thumbnails rollup sync reminders archive",
    "area": "orders accounts search catalog checkout reports sessions inventory exports",
    "package": "urllib3 jinja2 packaging attrs certifi idna pyyaml anyio pluggy wheel six",
    "case": "empty_input round_trip pagination defaults unicode timeout ordering retry limits",
    "status": "200 200 200 200 200 200 201 204 301 304 304 404",
    "client": "Mozilla/5.0 Mozilla/5.0 okhttp/4.12 curl/8.5 kube-probe/1.29",
    "weekday": "Monday Tuesday Wednesday Thursday Friday",
    "thing": "agenda rota draft summary checklist spreadsheet timeline handout",
}
_LOGS = {
    "service": (
        "INFO [http] GET /v2/<area> <status> in <n> ms req=<hex>",
        "INFO [http] POST /v2/<area> 201 in <n> ms req=<hex>",
        "INFO [worker-<d>] job <job> started",
        "INFO [worker-<d>] job <job> finished, <n> items in <d>.<d> s",
        "INFO [pool] <d> connections active, <d> idle",
        "INFO [cache] evicted <n> entries from <area>",
        "INFO [health] check passed in <d> ms",
        "INFO [queue] <area> depth <n>, oldest <d> s",
        "INFO [runtime] collection paused <d> ms, heap <n> MB",
        "WARN [db] slow statement on <area>, <n> ms",
        "WARN [queue] redelivering <hex>, attempt <d>",
    ),
    "build": (
        "Collecting <package>==<d>.<d>.<d>",
        "  Downloading <package>-<d>.<d>.<d>-py3-none-any.whl (<n> kB)",
        "Requirement already satisfied: <package> in ./.venv/lib/python3.12/site-packages",
        "#<d> sha256:<hex><hex> <n>.<d>kB done",
        "#<d> CACHED",
        "Compiling src/<area>/<job>.py",
        "Restored cache <area>-<hex> in <d>.<d>s",
        "warning: src/<area>/<job>.py:<n>: unused import",
    ),
    "test": (
        "tests/<area>/test_<job>.py::test_<case> PASSED",
        "tests/test_<area>.py::test_<case>[<d>] PASSED",
        "tests/test_<area>.py::test_<job>_<case> PASSED",
        "tests/<area>/test_api.py::test_<case> PASSED",
        "tests/slow/test_<area>.py::test_<case> SKIPPED (needs network)",
    ),
    "access": (
        '10.0.<d>.<octet> "GET /<area>?page=<d> HTTP/1.1" <status> <n> "<client>"',
        '10.0.<d>.<octet> "GET /static/<area>.<hex>.js HTTP/1.1" <status> <n> "<client>"',
        '10.0.<d>.<octet> "POST /api/<area> HTTP/1.1" <status> <n> "<client>"',
        '10.0.<d>.<octet> "GET /healthz HTTP/1.1" 200 2 "<client>"',
    ),
}
_SETTINGS = (
    *("batch_size=<n>", "cache_ttl=<n>", "pool_size=<d>", "max_retries=<d>", "timeout_ms=<n>0"),
    *("enabled=true", "dry_run=false", "queue=<job>", "log_format=json", "schedule=@hourly", "workers=<d>"),
    *("path=/var/lib/app/<job>", "sample_rate=0.<d>", "revision=<hex>"),
)
_CHAT = (
    "has anyone got the latest <thing>? mine is from <weekday>",
    "moved the <thing> to the shared folder, shout if you can't open it",
    "running <d> minutes late, start without me",
    "can we push the catch-up to <weekday>?",
    "<weekday> works for me",
    "thanks, that sorted it",
    "I left <d> comments on the <thing>, nothing major",
    "out on <weekday> afternoon, back the morning after",
    "is the wifi slow for anyone else or just me",
    "reminder that timesheets are due on <weekday>",
    "looking now, give me a few minutes",
    "who has the big room at <d>? we only need half an hour",
    "the <thing> looks good to me, go ahead",
    "sorry, only just seen this. still needed?",
    "working from home on <weekday>, ring if it's urgent",
    "does anyone mind if I archive last year's <thing>?",
    "the printer by the stairs is jammed again",
    "I'll pick that up after lunch",
    "there are two versions of the <thing> now, which one do we keep?",
    "the newer one, I'll delete the other",
    "can someone cover for me for <d>0 minutes?",
    "added a line to the <thing>, have a look when you can",
    "not me, but I can ask around",
    "calendar invite is out for <weekday>",
    "left a charger in the small room, if anyone finds it",
    "good point, I hadn't thought of that",
)
_HELP_CHAT = (
    "is there a limit on page size for <area>? we get <n> rows at most",
    "the <job> job ran twice on <weekday>, is that expected?",
    "that is fixed in <d>.<d>, could you upgrade and try again?",
    "upgraded, and it has been fine since",
    "we have maintenance planned for <weekday> night, about <d>0 minutes",
    "I can't reproduce that here. does it happen every time?",
    "about one time in <d>",
    "passed to our engineers, I'll update you here",
    "any news on the <area> question from <weekday>?",
    "the docs for <area> were out of date, thanks for pointing it out",
    "closing that one, reopen it if it comes back",
    "responses took around <n> ms this morning, back to normal now",
    "turned out to be our own proxy, sorry for the noise",
    "is there a way to try this without touching live data?",
    "yes, there is a sandbox mode, see the getting started page",
    "we are short of people until <weekday>, so replies may be slower",
    "the old <area> endpoint goes away in <d> months",
    "thanks, that sorted it",
    "which version are you on?",
    "retrying after <d> seconds is the right thing to do there",
)
_MAIL = (
    "Thanks for getting back to me so quickly.",
    "Sorry for the slow reply, I was away until <weekday>.",
    "I have read your last message and have only <d> small questions.",
    "Could we speak on <weekday>? Any time after lunch suits me.",
    "I am still waiting to hear from a colleague, and will write as soon as I do.",
    "Nothing has changed at our end since we last spoke.",
    "Just bringing this back to the top of your inbox.",
    "I tried to ring on <weekday> but could not get through.",
    "That all sounds fine, so please go ahead as you suggest.",
    "I may have missed a message, as our mail was down for part of <weekday>.",
    "Let me know if it would be easier to go over this by phone.",
    "We are a little short of people this week, so please bear with us.",
    "I have made a note of it, and will check again in <d> days.",
    "Your message had gone to my junk folder, which is why I missed it.",
    "There is no great hurry, but it would be good to know where things stand.",
    "Please use this thread for anything further, so that it all stays together.",
    "I was told to expect an answer by <weekday>.",
    "Apologies if you get this twice, the first try seemed to bounce.",
    "I can be reached most mornings, though not on <weekday>.",
    "Thank you for your patience in the meantime.",
    "If there is anything more that you need from me, just say.",
    "I think our messages crossed, so please ignore my last one.",
    "Somebody else was dealing with this before, and I am still catching up.",
    "It has been about <d> days now, so I thought I would ask.",
    "That is clearer, thank you for explaining.",
    "I will be travelling next week and may be slow to answer.",
    "Could you confirm that this has reached the right person?",
)


class Bulk:
    """`bulk` in a template. Filler holds no fact, and the lines that it is given keep their order."""

    def __init__(self, dice: Dice, name: Callable[[], str], today: date) -> None:
        self._dice, self._name, self._today = dice, name, today

    def log(self, kind: str, *lines: object, size: str = "long") -> str:
        """Write a `service`, `access`, `build` or `test` log. The first two have a time on every line."""
        if kind not in _LOGS:
            raise ValueError(f'there is no log of the kind "{kind}".{suggestion(kind, _LOGS)}')
        entries = self._among(self._filler(lambda: self._line(_LOGS[kind]), size), lines)
        if kind in ("service", "access"):
            entries = [f"{time} {entry}" for time, entry in zip(self._times(), entries, strict=False)]
        return "\n".join(entries)

    def settings(self, *lines: object, size: str = "short", style: str = "env") -> str:
        """Write settings, each once, in the style of an `env`, `ini` or `yaml` file."""
        signs = {"env": "=", "ini": " = ", "yaml": ": "}
        if style not in signs:
            raise ValueError(f'there are no settings of the style "{style}".{suggestion(style, signs)}')
        drawn = self._filler(lambda: self._filled(f"<area>_{self._dice.choice(_SETTINGS)}"), size)
        values = sorted(dict(line.split("=") for line in drawn).items())
        filler = [f"{name.upper() if style == 'env' else name}{signs[style]}{text}" for name, text in values]
        return "\n".join(self._among(filler, lines))

    def rows(self, columns: Sequence[object], *lines: object, size: str = "medium", sep: str = " | ") -> str:
        """Write rows. A column is `name`, `date`, `amount`, a list to draw from, or a `code` pattern."""
        if isinstance(columns, str) or not columns:
            raise ValueError("rows() takes a list of columns first, as in ['INV-####', 'date', 'amount'].")
        return "\n".join(self._among(self._filler(lambda: sep.join(map(self._cell, columns)), size), lines))

    def chat(self, *lines: object, size: str = "medium", help_desk: bool = False) -> str:
        """Write the posts of a team's channel, or of a help desk's, each with its author."""
        team = [self._name().split()[0] for _ in range(4)]
        posts = self._dealt(_HELP_CHAT if help_desk else _CHAT)
        filler = self._filler(lambda: f"{self._dice.choice(team)}: {next(posts)}", size)
        return "\n".join(self._among(filler, lines))

    def mail(self, *messages: object, size: str = "medium", between: Sequence[object] = ()) -> str:
        """Write the quoted history under an email, latest first, `between` these people or two others."""
        writers = [str(each) for each in between] or [self._name(), self._name()]
        sentences = self._dealt(_MAIL)
        filler = self._filler(lambda: " ".join(next(sentences) for _ in range(3)), size)
        day, quoted = self._today - timedelta(1), []
        for index, text in enumerate(self._among(filler, messages)):
            day -= timedelta(self._dice.randint(0, 2))
            body = "".join(f"\n> {line}" for line in text.split("\n"))
            quoted.append(f"On {day:%d %b}, {writers[index % len(writers)]} wrote:{body}")
        return "\n\n".join(quoted)

    def _filler(self, draw: Callable[[], str], size: str) -> list[str]:
        if size not in _SIZES:
            raise ValueError(f'there is no size "{size}". Give {", ".join(_SIZES)}.')
        left, lines = self._dice.randint(*_SIZES[size]), list[str]()
        while left > 0:
            lines.append(draw())
            left -= len(lines[-1]) + 1
        return lines

    def _among(self, filler: list[str], given: Sequence[object]) -> list[str]:
        """Scatter the given lines, or lists of them, through the filler."""
        lines = [str(line) for each in given for line in (each if isinstance(each, list) else [each])]
        # An empty line draws its place too, so that leaving a norm out changes nothing else.
        places = sorted(self._dice.randint(0, len(filler)) for _ in lines)
        for place, line in reversed(list(zip(places, lines, strict=True))):
            if line.strip():
                filler.insert(place, line.strip("\n"))
        return filler

    def _line(self, patterns: Sequence[str]) -> str:
        return self._filled(self._dice.choice(patterns))

    def _dealt(self, patterns: Sequence[str]) -> Iterator[str]:
        """Use every pattern before any comes again."""
        while True:
            yield from map(self._filled, self._dice.sample(patterns, len(patterns)))

    def _filled(self, pattern: str) -> str:
        return _SLOT.sub(lambda slot: self._slot(slot[1]), pattern)

    def _slot(self, name: str) -> str:
        if name == "hex":
            return "".join(f"{self._dice.randint(0xA000, 0xFFFF):x}" for _ in range(2))
        if name in _RANGES:
            return str(self._dice.randint(*_RANGES[name]))
        return self._dice.choice(_WORDS[name].split())

    def _cell(self, column: object) -> str:
        match column:
            case list() | tuple():
                return str(self._dice.choice(column))
            case "name":
                return self._name()
            case "date":
                return (self._today - timedelta(self._dice.randint(1, 360))).isoformat()
            case "amount":
                return f"{self._dice.uniform(5, 990):.2f}"
        pattern = str(column)
        # Only a pattern with room to spare can be kept apart from the story's own ids.
        is_id = sum(map(pattern.count, "#^%*")) >= _ID_PLACES
        return self._dice.unique(lambda: self._dice.fill(pattern)) if is_id else self._dice.fill(pattern)

    def _times(self) -> Iterator[str]:
        second = self._dice.randint(3_600, 30_000)
        while True:
            second += self._dice.randint(0, 40)
            yield f"{self._today}T{second // 3_600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}Z"
