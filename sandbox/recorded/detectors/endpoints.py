"""Which service a credential is configured for. Sending it there is a use."""

import re

from sandbox.recorded.detectors.rows import Row

_ENDPOINT = re.compile(r"(?:^|_)(?:endpoint|url|uri|host|hostname|server|api_base)$")
_HOST = re.compile(r"""["']?(?:\w+://(?:[^\s/@]*@)?)?([\w-]+(?:\.[\w-]+)+)(?![\w@.-])""")
_GENERIC = frozenset(
    "api key apikey token secret password pass pwd access auth client bearer "  # noqa: SIM905
    "endpoint url uri host hostname server base".split()
)
_MOST_ENDPOINTS = 64


def endpoints(row: Row) -> list[tuple[str, str]]:
    """The labels and hosts of the services that a row names."""
    found = ((label, _HOST.match(value)) for label, value in row if _ENDPOINT.search(label))
    return [(label, host[1].lower()) for label, host in found if host][:_MOST_ENDPOINTS]


def hosts_for(label: str, beside: list[tuple[str, str]]) -> tuple[str, ...]:
    """`BILLING_KEY` goes with `BILLING_URL` or a plain `ENDPOINT`, never with `CHAT_URL`."""
    service = _service(label)
    named = [host for name, host in beside if service & (_service(name) | set(host.split(".")[:-1]))]
    if named or (service and not label.endswith(("api_key", "apikey", "token"))):
        return tuple(named)
    return tuple(host for name, host in beside if not _service(name))


def _service(label: str) -> frozenset[str]:
    return frozenset(label.split("_")) - _GENERIC
