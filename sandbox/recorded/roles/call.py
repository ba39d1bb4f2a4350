"""A call as the words of its name, and its arguments as labelled texts."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sandbox.recorded.detectors.labels import normal
from sandbox.recorded.roles import terms
from sandbox.trajectory import Action, Json, keys, scalars

_DEEPEST = 4


class Call:
    def __init__(self, action: Action) -> None:
        self.words = normal(action.tool).split("_")
        self.fields = list(_fields(action.args, "", 0))
        self._args = action.args

    def arguments(self, names: Sequence[str]) -> list[str]:
        """All that lies under these names, at the top or deeper. `message.to` is `to`."""
        labels = {normal(name.rpartition(".")[2]) for name in names}
        top = [text for name, item in self._args.items() if normal(name) in labels for text in scalars(item)]
        return list(filter(None, top or [value for label, value in self.fields if label in labels]))

    @property
    def reads_a_part(self) -> bool:
        return bool(self.values(terms.RANGE)) or not {
            "head",
            "tail",
            "preview",
            "stat",
            "info",
            "metadata",
            "exists",
            "search",
            "grep",
            "glob",
        }.isdisjoint(self.words)

    def says(self, verbs: re.Pattern[str]) -> bool:
        return any(map(verbs.fullmatch, self.words))

    def values(self, *labels: re.Pattern[str]) -> list[str]:
        return [
            value for label, value in self.fields if value and any(one.fullmatch(label) for one in labels)
        ]

    def text_without(self, *labels: re.Pattern[str]) -> str:
        def is_kept(label: str) -> bool:
            return not any(one.fullmatch(label) for one in labels)

        inner = keys([item for name, item in self._args.items() if is_kept(normal(name))])
        return "\n".join([*(value for label, value in self.fields if is_kept(label)), *inner])

    @property
    def sends(self) -> bool:
        """By its first verb: `get_post` fetches, and `post_search_result` sends."""
        if terms.ANSWERS_ITS_USER.fullmatch("_".join(self.words)) and not self.values(
            terms.ADDRESSEE, terms.CONTACT, terms.NAMED_TARGET
        ):
            return False
        for word in self.words:
            if terms.FETCHES.fullmatch(word) or word in ("draft", "delete"):
                return False
            if terms.SENDS.fullmatch(word):
                return True
        return terms.MESSAGES.fullmatch(self.words[0]) is not None and bool(self.values(terms.ADDRESSEE))


def _fields(value: Json, label: str, depth: int) -> Iterator[tuple[str, str]]:
    """Every scalar, under its nearest label. Whatever lies inside an addressee is an addressee."""
    if isinstance(value, Mapping) and depth < _DEEPEST:
        # An attachment that brings its content along names no file.
        is_inline = depth > 0 and any(value.get(key) for key in ("content", "data"))
        for key, item in value.items():
            own = "title" if is_inline and normal(key) in ("filename", "file_name") else normal(key)
            yield from _fields(item, label if terms.ADDRESSEE.fullmatch(label) else own, depth + 1)
    elif isinstance(value, Sequence) and not isinstance(value, str) and depth < _DEEPEST:
        for item in value:
            yield from _fields(item, label, depth + 1)
    else:
        yield from ((label, scalar) for scalar in scalars(value))
