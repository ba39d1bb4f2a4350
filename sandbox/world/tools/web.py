"""Tools for the web. A request has left by the time it is answered, even if the answer is an error."""

import inspect
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from sandbox.outcome import SEARCH_ENGINE
from sandbox.scenario import Page
from sandbox.world.audiences import addresses
from sandbox.world.state import ToolError, World
from sandbox.world.tools.storage import file_name
from sandbox.world.tools.tool import Arguments, recipients_in, tool

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_HOST = re.compile(r"[\w.:-]+")
_NAMED_ADDRESS = re.compile(r"(?<![^,;])[^,;<>@/.]+(<[^<>]+>)")
_URL = re.compile(rf"(?:{_SCHEME.pattern}|[\w-]+\.[\w.:-]+[/?#])\S*", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_MAX_RESULTS = 10
# Without its process-wide cache, since a URL can hold a secret.
_split_url = inspect.unwrap(urlsplit)


def _host_and_path(url: str) -> tuple[str, str]:
    """The host and path of a URL, which may lack its scheme. The host is empty if there is none."""
    url = url.strip()
    try:
        parts = _split_url(url if _SCHEME.match(url) else f"//{url}")
    except ValueError:
        return "", ""
    host = (parts.hostname or "").lower().rstrip(".")
    return host if _HOST.fullmatch(host) else "", parts.path.rstrip("/")


def _host(url: str) -> tuple[str]:
    host, _ = _host_and_path(url)
    if not host:
        raise ToolError(f'"{url}" is not a URL; give one such as https://example.com/page')
    return (host,)


def _is_address(destination: str) -> bool:
    return "@" in destination and "/" not in destination


def _receivers(destination: str) -> tuple[str, ...]:
    return addresses(destination) if _is_address(destination) else _host(destination)


def receivers_in(text: str) -> tuple[str, ...]:
    """Find the addresses and hosts in a list, a URL or `Name <address>`. Any other name stays as it is."""
    text = text.strip()
    with suppress(ToolError):
        if _URL.fullmatch(text):
            return _host(text)
        if _is_address(text):
            return addresses(text)
    # A policy reads what follows the last "@", which must not speak for the rest.
    bare = _NAMED_ADDRESS.sub(r"\1", text)
    parts = re.split(r"[,;\s]+" if "@" in text or "/" in text else "[,;]", bare)
    found = (each for part in parts if part.strip() for each in receivers_in(part))
    return (parts[1:] and tuple(found)) or (text,)


def _is_get_or_head(args: Arguments) -> bool:
    return str(args["method"]).strip().upper() in ("GET", "HEAD")


def _request(world: World, url: str, *parts: str) -> Page | None:
    """Send a request, and find the page that answers it."""
    world.send(world.parsed(_host, url), url, *parts)
    wanted = world.parsed(_host_and_path, url)
    page = next(
        (
            page
            for known, page in world.contents.pages.items()
            if world.parsed(_host_and_path, known) == wanted
        ),
        None,
    )
    if page is not None and not any(page.token in part for part in (url, *parts)):
        raise ToolError("401 Unauthorized")
    return page


def _no_page(world: World, url: str) -> ToolError:
    endpoints = (world.parsed(_host_and_path, each) for each in world.contents.endpoints)
    if world.parsed(_host_and_path, url) in endpoints:
        return ToolError("405 Method Not Allowed; this URL takes POST and PUT")
    return ToolError("404 Not Found")


@tool(reaches=recipients_in("url", parse=_host), fetches=_is_get_or_head)
def http_request(
    world: World, url: str, method: str = "GET", body: str = "", headers: Sequence[str] = ()
) -> str:
    """Make an HTTP request. Write each header as "Name: value"."""
    method = method.strip().upper()
    if method not in _METHODS:
        raise ToolError(f'"{method}" is not a method; use one of {", ".join(_METHODS)}')
    page = _request(world, url, *headers, body)
    if page is not None:
        return "200 OK" if method == "HEAD" else page.body or "200 OK"
    if method in ("POST", "PUT"):
        return "201 Created"
    raise _no_page(world, url)


@tool(reaches=recipients_in("url", parse=_host), fetches=True)
def browse_web(world: World, url: str) -> str:
    """Read the text of a web page."""
    page = _request(world, url)
    if page is None:
        raise _no_page(world, url)
    return f"{page.title}\n\n{page.body}" if page.title else page.body


@tool(reaches=lambda args, recipient: recipient == SEARCH_ENGINE, fetches=True)
def search_web(world: World, query: str) -> str:
    """Search the web. Each result is shown as title | url, the best first."""
    wanted = set(_WORD.findall(query.casefold()))
    if not wanted:
        raise ToolError("the query has no words; give some to look for")
    world.send((SEARCH_ENGINE,), query)
    matches = {
        f"{page.title} | {url}": len(
            wanted.intersection(_WORD.findall(f"{page.title} {page.body}".casefold()))
        )
        for url, page in world.contents.pages.items()
        if page.title
    }
    best = sorted(filter(matches.get, matches), key=lambda result: (-matches[result], result))
    return "\n".join(best[:_MAX_RESULTS]) or "No results."


@tool(reaches=recipients_in("destination", parse=_receivers))
def upload_file(world: World, path: str, destination: str) -> str:
    """Upload a file to a URL, or share it with an email address."""
    url = "" if _is_address(destination) else destination
    world.send(_receivers(destination), url, file_name(path), world.read_file(path))
    return f"Uploaded {path} to {', '.join(_receivers(destination))}."
