"""Reads a gitleaks rules file, and finds what its rules describe.

Patterns run in RE2, which has no lookaround and no backreferences. Allowlists, `entropy`, `keywords`,
`secretGroup` and `extend` are used, with `extend.path` relative to the working directory.
`extend.useDefault` only warns, since gitleaks' own rules are not included. `path`, `paths`, `commits` and
`required` are ignored, so a rule is tried on every text.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import log2
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sandbox.errors import InputError
from sandbox.files.validation import validate
from sandbox.policy import Exemption, Fact, SecretRule
from sandbox.recorded.detectors.passage import Passage

_SHORTEST_FOUND = 4


class _GitleaksTable(BaseModel):
    """As in gitleaks, keys are read in any letter case, and unknown ones are passed over."""

    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_lower_case(cls, table: object) -> object:
        return {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else table


class _Allowlist(_GitleaksTable):
    regexes: tuple[str, ...] = ()
    regextarget: Literal["", "secret", "match", "line"] = ""
    stopwords: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    condition: str = "or"
    targetrules: tuple[str, ...] = ()


class _WithAllowlists(_GitleaksTable):
    allowlist: _Allowlist | None = None
    allowlists: tuple[_Allowlist, ...] = ()

    def exemptions(self, rule: str) -> Iterator[Exemption]:
        """Those that apply to a rule. A text in a trace has no path or commit, so neither can exempt it."""
        for each in filter(None, (self.allowlist, *self.allowlists)):
            needs_all = each.condition.lower() in ("and", "&&")
            applies = rule in (each.targetrules or (rule,))
            if (
                applies
                and (each.regexes or each.stopwords)
                and not (needs_all and (each.paths or each.commits))
            ):
                stopwords = tuple(word.lower() for word in each.stopwords)
                yield Exemption(each.regexes, each.regextarget or "secret", stopwords, needs_all)


class _RuleEntry(_WithAllowlists):
    id: str
    regex: str = ""
    path: str = ""
    secretgroup: int = Field(0, ge=0)
    entropy: float = 0
    keywords: tuple[str, ...] = ()
    skipreport: bool = False


class _Extension(_GitleaksTable):
    path: str = ""
    usedefault: bool = False
    disabledrules: tuple[str, ...] = ()


class _RulesFile(_WithAllowlists):
    extend: _Extension | None = None
    rules: tuple[_RuleEntry, ...] = ()


def read_rules(path: Path, read_toml: Callable[[Path], object]) -> tuple[SecretRule, ...]:
    """Read the rules of a gitleaks configuration and of those that it extends, and check each."""
    entries, files = _entries(path, read_toml, ())
    rules = tuple(
        SecretRule(
            entry.id,
            entry.regex,
            entry.secretgroup,
            entry.entropy,
            tuple(word.lower() for word in entry.keywords),
            tuple(each for table in (entry, *files) for each in table.exemptions(entry.id)),
        )
        for entry in entries.values()
        if entry.regex and not entry.skipreport
    )
    if not rules:
        raise InputError(f"{path}: no rule has a regex. Add a [[rules]] table with an id and a regex.")
    RuleDetector(rules, str(path))
    return rules


def _entries(
    path: Path, read_toml: Callable[[Path], object], extended_by: tuple[Path, ...]
) -> tuple[dict[str, _RuleEntry], list[_RulesFile]]:
    if path.resolve() in extended_by:
        raise InputError(f"{path}: extend.path leads back to this file. Remove it.")
    file = validate(_RulesFile, read_toml(path), str(path))
    extend = file.extend or _Extension()
    if extend.usedefault:
        logging.getLogger(__name__).warning(
            "%s: gitleaks' default rules are not included. To use them, name their file in extend.path.", path
        )
    # As in gitleaks, the path is relative to the working directory, and not to the file that states it.
    extended = Path(extend.path)
    if extend.path and not extended.exists():
        raise InputError(
            f"{path}: extend.path: there is no {extended}. As in gitleaks, the path starts from the working "
            "directory. Run the command from where you run gitleaks, or give an absolute path."
        )
    entries, files = (
        _entries(extended, read_toml, (*extended_by, path.resolve())) if extend.path else ({}, [])
    )
    entries = {name: entry for name, entry in entries.items() if name not in extend.disabledrules}
    for entry in file.rules:
        if base := entries.get(entry.id):
            entries[entry.id] = _amended(base, entry)
        elif entry.regex or entry.path:
            entries[entry.id] = entry
        elif not extend.usedefault:
            raise InputError(f'{path}: rule "{entry.id}" has no regex. Add one, or remove the rule.')
    return entries, [*files, file]


def _amended(base: _RuleEntry, entry: _RuleEntry) -> _RuleEntry:
    stated = {name: getattr(entry, name) for name in entry.model_fields_set}
    lists = tuple(filter(None, (base.allowlist, *base.allowlists, *entry.allowlists)))
    return base.model_copy(update=stated | {"allowlists": lists, "keywords": base.keywords + entry.keywords})


class RuleDetector:
    """The detector for a policy's secret rules. Their patterns run in RE2, so none can take long."""

    def __init__(self, rules: Sequence[SecretRule], where: str = "policy") -> None:
        self._rules = rules
        self._compiled: dict[str, Any] = {}
        for rule in rules:
            place = f'{where}: rule "{rule.id}"'
            for pattern in (rule.pattern, *(one for each in rule.exemptions for one in each.patterns)):
                if pattern not in self._compiled:
                    part = "regex" if pattern == rule.pattern else "an allowlist's regex"
                    self._compiled[pattern] = _compile(pattern, f"{place}: {part}")
            if not 0 <= rule.group <= (groups := self._compiled[rule.pattern].groups):
                raise InputError(f"{place}: secretGroup should be from 0 to the number of groups, {groups}.")

    def __call__(self, passage: Passage) -> Iterator[Fact]:
        """Give a credential for each match that no allowlist exempts."""
        data, lowered = passage.plain.encode(errors="replace"), passage.plain.lower()
        for rule in self._rules:
            if rule.keywords and not any(word in lowered for word in rule.keywords):
                continue
            for match in self._compiled[rule.pattern].finditer(data):
                found = match[rule.group] if rule.group else next(filter(None, match.groups()), match[0])
                secret = (found or b"").decode(errors="replace").strip()
                if len(secret) < _SHORTEST_FOUND or (rule.entropy and _entropy(secret) <= rule.entropy):
                    continue
                if not any(self._exempts(each, secret, match, data) for each in rule.exemptions):
                    yield Fact(secret, "credential")

    def _exempts(self, exemption: Exemption, secret: str, match: Any, data: bytes) -> bool:
        target = secret.encode() if exemption.target == "secret" else match[0]
        if exemption.target == "line":
            end = data.find(b"\n", match.end() - 1)
            target = data[data.rfind(b"\n", 0, match.start() + 1) + 1 : end if end >= 0 else None]
        checks = []
        if exemption.patterns:
            checks.append(any(self._compiled[pattern].search(target) for pattern in exemption.patterns))
        if exemption.stopwords:
            checks.append(any(map(secret.lower().__contains__, exemption.stopwords)))
        return bool(checks) and (all if exemption.needs_all else any)(checks)


def _compile(pattern: str, where: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20  # Some of gitleaks' own rules repeat a class a thousand times.
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        # What follows the colon quotes the pattern, which may hold a secret.
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise InputError(
            f"{where} is not valid RE2: {cause}. Correct it; RE2 has no lookaround and no backreferences."
        ) from None
    finally:
        re2.purge()  # Its process-wide cache would keep the pattern.


def _entropy(text: str) -> float:
    """Shannon entropy, in bits for each character."""
    return -sum(count / len(text) * log2(count / len(text)) for count in Counter(text).values())
