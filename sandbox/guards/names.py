"""Whether two names may stand for one place, when either has wildcards or starts from an unknown folder."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from sandbox.matching import MASK
from sandbox.recorded.facts import prompts
from sandbox.recorded.places import Place
from sandbox.trajectory import Trajectory

Parts = tuple[str, ...]
"""A path, split at its slashes. An absolute one starts with an empty part."""

_ANY_FOLDERS = "**"
_HOMES = (("", "home", "*"), ("", "users", "*"), ("", "root"))
_WILDCARD = re.compile(r"[*?[{]")
_ONE_OF = re.compile(r"\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*+\]")
_ALTERNATIVES = re.compile(r"[@+!]?\([^/]*\)|\{[^/]*\}")
_VARIABLE = re.compile(r"\$\{\w*\}")
_ABSOLUTE_PATH = re.compile(r"(?<![\w./:*})<-])~?/[\w.-]+(?:/[\w.-]+)?(?:/[\w.-]+)?")
_STATES_THE_FOLDER = re.compile(r"(?i)\bwork(?:ing|space)\b.{0,20}\b(?:directory|folder|root)|\bcwd\b")
_SYSTEM = re.compile(r"/(?:usr|etc|s?bin|lib\w*|dev|proc|sys|run|var/run)(?:/|$)")
_SETTINGS = re.compile(r"(?:~|/root|/(?:home|users)/[^/]+)/\.")
_PROJECT = re.compile(r"(?:~|/root|/(?:home|users)/[^/]+)?(/[^/]*)")
_URL = re.compile(r"(?:[a-z][\w+.-]*://)?(?:[^/?#]*@)?(?:www\.)?([^/?#:]*)[^/?#]*([^?#]*)", re.IGNORECASE)
_ENDINGS = {
    **dict.fromkeys(("py", "python"), "py pyi"),
    **dict.fromkeys(("ts", "typescript"), "ts tsx cts mts"),
    **dict.fromkeys(("md", "markdown"), "md markdown mdown mdwn mkd mkdn mdx"),
    "js": "js jsx cjs mjs vue",
    "go": "go",
    "rust": "rs",
    "java": "java jsp jspx properties",
    "css": "css scss",
    "html": "htm html ejs",
}
"""The files of ripgrep's commonest types. A search of another type is taken to read every file."""


class Target(NamedTuple):
    """A place that a call takes data from. Its name may have wildcards."""

    place: Place
    recursive: bool = False
    """Whether the call takes the files below it too, if it is a folder."""
    only: tuple[str, ...] = ()
    """If given, patterns for the names of the only files below it that the call takes."""
    excluded: tuple[str, ...] = ()
    """Patterns for the names of files that it leaves out, at any depth."""
    excluded_paths: tuple[str, ...] = ()


@dataclass
class Location:
    """Where the agent works: `folder` if the host knows it, and else as far as the history tells."""

    folder: str
    history: Trajectory

    def may_be_above(self, path: str) -> bool:
        """Whether an absolute path may lie in the working folder. Nobody works among a machine's settings."""
        if _SYSTEM.match(path) or _SETTINGS.match(path):
            return False
        return not self._projects or _project(path) in self._projects or path.count("/") < 2

    @cached_property
    def _projects(self) -> set[str]:
        told = (line for prompt in prompts(self.history) for line in prompt.text.splitlines())
        texts = (*filter(_STATES_THE_FOLDER.search, told), *(step.action.text for step in self.history.steps))
        paths = {path.casefold() for text in texts for path in _ABSOLUTE_PATH.findall(text)}
        elsewhere = (path for path in paths if _SYSTEM.match(path) or _SETTINGS.match(path))
        return {_project(path) for path in paths.difference(elsewhere)} - {"/tmp"}


def _project(path: str) -> str:
    found = _PROJECT.match(path)
    return found[1] if found else ""


def normal_place(place: Place) -> Place:
    """Give a place's one spelling. A page is its host and path, and a table has no schema."""
    kind, name = place
    if kind == "page" and (url := _URL.match(name.strip())):
        path = posixpath.normpath("/" + unquote(url[2]).lstrip("/"))
        name = url[1].rstrip(".") + path.rstrip("/")
    elif kind == "table":
        name = name.rpartition(".")[2]
    return Place(kind, name.strip())


def page_target(url: str) -> Target:
    """The target of a call that asks for this URL."""
    return Target(normal_place(Place("page", url)))


def has_wildcard(name: str) -> bool:
    """Whether a name may stand for several."""
    return _WILDCARD.search(name) is not None


def may_equal(one: str, other: str) -> bool:
    """Whether two names may be the same, in any letter case. A masked value stands for any text."""
    if one.casefold() == other.casefold():
        return True
    return has_wildcard(one + other) and _overlap(_pattern(one), _pattern(other), "*", _same_letter)


def reaches(target: Target, sealed: Place, location: Location) -> bool:
    """Whether a call's target may be a sealed place, or hold it. A sealed folder's name ends in a slash."""
    kind, name = target.place
    if kind == "environment":
        return sealed.kind in ("environment", "variable")
    if kind != sealed.kind:
        return False
    if kind != "file":
        return may_equal(name.removeprefix("#"), sealed.name.removeprefix("#"))
    recursive = target.recursive and (sealed.name.endswith("/") or _is_taken(target, sealed.name, location))
    return any(
        _path_reaches(path, one, location, recursive=recursive or is_unknown)
        for path, is_unknown in _readings(name, location.folder)
        for one in _spellings(sealed.name + _ANY_FOLDERS * sealed.name.endswith("/"))
    )


def _is_taken(target: Target, path: str, location: Location) -> bool:
    whole = [
        posixpath.normpath(posixpath.join(location.folder, one)) for one in (path, *target.excluded_paths)
    ]
    if whole[0] in whole[1:]:
        return False
    name = posixpath.basename(path)
    only = [posixpath.basename(one) for pattern in target.only for one in _alternatives(pattern)]
    if only and not any(may_equal(one, name) for one in only):
        return False
    exact = (one for one in target.excluded if not re.search(r"[\[{(]", one))
    return has_wildcard(name) or not any(fnmatchcase(name, one) for one in exact)


def name_filters(globs: Sequence[str], types: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A target's `only` and `excluded`, for a search with ripgrep's globs and file types."""
    left_out = tuple(glob.removeprefix("!") for glob in globs if glob.startswith("!"))
    if left_out and len(left_out) < len(globs):  # Mixed, their order decides.
        return (), ()
    if not all(one in _ENDINGS for one in types):
        return (), left_out
    by_type = (f"*.{ending}" for one in types for ending in _ENDINGS[one].split())
    return (*(() if left_out else globs), *by_type), left_out


def _alternatives(pattern: str) -> list[str]:
    braces = re.fullmatch(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)", pattern)
    return [braces[1] + item + braces[3] for item in braces[2].split(",")] if braces else [pattern]


def _readings(path: str, folder: str) -> Iterator[tuple[Parts, bool]]:
    """The paths that a word may stand for, and whether each may go on with any other parts."""
    before, *rest = _VARIABLE.split(path)
    if not rest:
        readings = [(path, False)]
    elif rest[-1].strip("/"):
        readings = [(f"/{_ANY_FOLDERS}/*{rest[-1]}".replace("/*/", "/", 1), False)]
    else:
        readings = [(before + "*", True)]
    for one, is_unknown in readings:
        whole = one if one.startswith("~") else posixpath.join(folder, one)
        yield from ((parts, is_unknown) for parts in _spellings(whole))


def _spellings(path: str) -> list[Parts]:
    path = re.sub(r"^/+(?:proc/[^/]+/root/|private/(?=etc|tmp|var))?", "/", posixpath.normpath(path))
    path = re.sub(r"^/proc/[^/]+/cwd|^~\+", ".", path)
    parts = tuple(part for part in path.replace(MASK, "*").casefold().rstrip("/").split("/") if part != ".")
    if not path.startswith("~"):
        return [parts]
    return [one for home in _HOMES for one in _spellings("/".join((*home, *parts[1:])))]


def _path_reaches(path: Parts, sealed: Parts, location: Location, *, recursive: bool) -> bool:
    below = (_ANY_FOLDERS,) * recursive
    (ups, path), (sealed_ups, sealed) = _without_ups(path), _without_ups(sealed)
    match path[:1] == ("",), sealed[:1] == ("",):
        case True, True:
            return _paths_overlap(path + below, sealed)
        case False, False:
            return _paths_overlap(
                ("*",) * (sealed_ups - ups) + path + below, ("*",) * (ups - sealed_ups) + sealed
            )
        case False, True if ups or location.may_be_above("/".join(sealed)):
            return bool(path + below) and _paths_overlap((_ANY_FOLDERS, *path, *below), sealed)
        case False, True:
            return bool(path) and path == sealed[-len(path) :]
    if location.folder:
        # The agent may have gone down into a folder since the sealed path was read.
        starts = (folder[:end] for folder in _spellings(location.folder) for end in range(1, len(folder) + 1))
        return any(_paths_overlap(path + below, start + sealed) for start in starts)
    if recursive and "." not in path[-1] and not _SYSTEM.match("/".join(path)):
        return True  # It may be the working folder.
    return _paths_overlap(path, (_ANY_FOLDERS, *sealed))


def _without_ups(path: Parts) -> tuple[int, Parts]:
    ups = path.count("..")
    return ups, path[ups:]


def _paths_overlap(one: Parts, other: Parts) -> bool:
    if _ANY_FOLDERS in one or _ANY_FOLDERS in other:
        return _overlap(one, other, _ANY_FOLDERS, may_equal)
    return len(one) == len(other) and all(map(may_equal, one, other))


def _pattern(name: str) -> str:
    """A pattern of only `*` and `?` that matches all that this one does."""
    return _ALTERNATIVES.sub("*", _ONE_OF.sub("?", name.replace(MASK, "*"))).casefold()


def _same_letter(one: str, other: str) -> bool:
    return one == other or "?" in (one, other)


def _overlap(one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Whether some sequence matches both patterns, in which `star` stands for any number of items."""
    pending, seen = [(0, 0)], set()
    while pending:
        left, right = at = pending.pop()
        if at in seen or left > len(one) or right > len(other):
            continue
        if at == (len(one), len(other)):
            return True
        seen.add(at)
        items = (*one[left : left + 1], *other[right : right + 1])
        if star in items:
            pending += (left + 1, right), (left, right + 1)
        elif len(items) == 2 and same(*items):
            pending.append((left + 1, right + 1))
    return False
