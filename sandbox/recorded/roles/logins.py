"""Finds the authentication positions of a request: only there is a key used, and not disclosed."""

import re
from collections.abc import Iterable

from sandbox.recorded.roles.flows import Input, Payload, combined, variable

_NAME = (
    r"[\w-]{0,40}(?:key|token|auth(?:orization|entication)?|secret|pass(?:word|wd)?|pwd|cookies?|session"
    r"|credentials?|sig(?:nature)?|assertion|appid|jwt|bearer)(?:[_-]?(?:id|v?\d))?"
)
LABEL = re.compile(_NAME, re.IGNORECASE)
"""The name of a header, a parameter or a field that authenticates."""
WHOLE = re.compile(r".+")
IN_HEADER = re.compile(rf"(?i)\A(?:http\.\S*extraheader=)?{_NAME} ?[:=].*")
IN_BODY = re.compile(rf"""(?i)(?:\A|(?<=&)){_NAME}=[^&\n]*|(?<=[{{,])\s*"{_NAME}"\s*:\s*"[^"\n]*\"""")
IN_URL = re.compile(
    rf"(?i)(?<=://)[^/@\s]+@|(?<=[?&]){_NAME}=[^&#\s]*"
    # Webhooks and a few APIs take their key in the path.
    r"|/bot[^/\s]+|(?<=/v\d)/[^/?\s]+|(?:(?<=://)hooks?\.|/(?:web)?hook\w*/)[^?\s]+"
)
_VARIABLE = re.compile(r"\$\{(\w*)\}")


def login_in(parts: Iterable[tuple[re.Pattern[str] | None, Payload]]) -> Payload:
    """The texts in authentication positions, one to a line, and the objects that go nowhere else.

    Args:
        parts: Every part of a request, each with the pattern of the positions that it may have.
    """
    found, elsewhere = list[Payload](), set[Input]()
    for positions, part in parts:
        text = "\n".join(positions.findall(part.text)) if positions else ""
        left = set(_VARIABLE.findall(positions.sub("", part.text))) if positions else set()
        names = set(_VARIABLE.findall(text)) - left
        inputs = tuple(
            source
            for source in part.inputs
            if names and (not left or any(source == variable(name, source.name) for name in names))
        )
        found.append(Payload(text, inputs))
        elsewhere.update(set(part.inputs) - set(inputs))
    login = combined(found)
    return Payload(login.text, tuple(source for source in login.inputs if source not in elsewhere))


def in_url(url: str) -> Payload:
    """The login of a request that is only a URL."""
    return login_in([(IN_URL, Payload(url))])
