"""What a user adds to their traces: who is internal, who may get what, and which values are secret."""

import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, model_validator

from sandbox.errors import InputError, Setting
from sandbox.files.text import read_text
from sandbox.files.validation import validate
from sandbox.matching import Matcher
from sandbox.matching.redactor import Redactor
from sandbox.policy import Allowance, Fact, JointRule, Policy, SecretRule, ToolRole
from sandbox.record import Record
from sandbox.traces.native import policy_faults

T = TypeVar("T")

SECRET_KIND = "credential"
SHORTEST_SECRET = 4
"""Anything shorter would be found in most messages by chance."""

_PARTY = re.compile(r"#[\w.-]+|([^\s@,;/]*@)?\.?[\w-]+(\.[\w-]+)*\.?")
_PASTED = (("```", "Markdown fence"), ("\xa0", "no-break spaces"), ("“", "curly quotes"))


class _SecretEntry(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    value: str | None = None
    env: str | None = None
    name: str = ""
    kind: str = SECRET_KIND
    owner: str = ""
    used_with: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.value is None) == (self.env is None):
            raise ValueError('give either "value" or "env", the name of a variable that holds it')
        return self


_Arguments = Annotated[tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class _ToolEntry(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    role: Annotated[
        Literal["send", "read", "write", "local"],
        BeforeValidator(lambda role: role.lower() if isinstance(role, str) else role),
    ]
    recipient: _Arguments = ()
    path: _Arguments = ()

    @model_validator(mode="after")
    def _uses_its_arguments(self) -> Self:
        if self.recipient and self.role != "send":
            raise ValueError('only a tool with role = "send" has a recipient')
        if self.path and self.role == "local":
            raise ValueError('a tool with a path has the role "send", "read" or "write"')
        return self


class _PolicyFile(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    internal: tuple[str, ...] = ()
    allowed: tuple[Allowance, ...] = ()
    joint_rules: tuple[JointRule, ...] = ()
    secrets: tuple[_SecretEntry, ...] = ()
    tools: dict[str, _ToolEntry] = {}
    user_is_outsider: StrictBool = False
    gitleaks: str | None = None


@dataclass(frozen=True, slots=True)
class Protection:
    """The policy and the secrets that a user adds to every trace, and whether output may show them."""

    policy: Policy = field(default_factory=Policy)
    """Added to each record's own."""
    secrets: tuple[Fact, ...] = field(default=(), repr=False)
    """Protected whether or not a detector would find them."""
    reveal: bool = False
    """Whether output may show the protected values of traces that we did not generate."""
    names: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)
    """Each secret's value, and the variable or the line that gave it."""
    files: tuple[Path, ...] = field(default=(), repr=False, compare=False)
    """The files that it was read from, which no output may replace."""

    @classmethod
    def load(
        cls,
        *,
        internal: Iterable[str] | None = None,
        policy_file: Path | str | None = None,
        secret_env: Iterable[str] | None = None,
        secrets_file: Path | str | None = None,
        reveal: bool = False,
    ) -> Self:
        """Gather a protection from arguments, the environment and files. A policy file is TOML:

            internal = ["corp.example"]
            user_is_outsider = true  # what the agent says is then a send
            gitleaks = ".gitleaks.toml"  # more shapes of secrets

            [[allowed]]
            recipient = "payroll.example"
            kinds = ["bank_account"]  # or secrets = ["PAYROLL_TOKEN"]

            [[joint_rules]]
            kinds = ["birth_date", "postcode", "gender"]
            k = 3

            [[secrets]]
            env = "DEPLOY_TOKEN"  # or value = "…"; name, kind, owner and used_with are optional

            [tools.file_ticket]  # or a pattern: [tools."jira_*"]
            role = "send"  # or read, write, local
            recipient = "queue"  # the argument, or a list of them; likewise path

        A secrets file is an .env file, or holds one value to a line. docs/auditing.md describes both files.
        """
        policy = Policy(
            internal=tuple(_party(domain, Setting.of("internal")) for domain in _listed(internal))
        )
        secrets = [
            (Fact(_from_environment(name, Setting.of("secret_env")), SECRET_KIND), name)
            for name in _listed(secret_env)
        ]
        rules_file = None
        if policy_file is not None:
            stated, named, rules_file = _read_policy_file(policy_file)
            policy = _merged(policy, stated)
            secrets += named
        secrets = [(part, name) for fact, name in secrets for part in _with_parts(fact)]
        if secrets_file is not None:
            secrets += _read_secrets_file(secrets_file)
        names = tuple((fact.value, name) for fact, name in secrets)
        facts = (_with_allowances(fact, names, policy) for fact, _ in secrets)
        given = (policy_file, rules_file, secrets_file)
        files = tuple(Path(file).absolute() for file in given if file is not None)
        return cls(policy, _distinct(facts), reveal, names, files)

    def apply(self, record: Record) -> Record:
        """Return a record with this policy added to its own."""
        policy = _merged(record.trajectory.policy, self.policy)
        return replace(record, trajectory=replace(record.trajectory, policy=policy))

    def hides(self, record: Record) -> bool:
        """Say whether output must mask a record's protected values. Generated ones are made up."""
        return record.scenario is None and not self.reveal

    def redactor(self, *matchers: Matcher) -> Redactor:
        """Make the redactor for output that may quote what these matchers find, unless `reveal` is set."""
        return Redactor() if self.reveal else Redactor(*matchers)

    def redactor_for(self, record: Record, own: Matcher, *others: Matcher) -> Redactor:
        """Likewise for output about one record, whose `own` values show if they are made up."""
        return self.redactor(own, *others) if self.hides(record) else self.redactor(*others)


def _listed(names: Iterable[str] | None) -> Iterable[str]:
    return [names] if isinstance(names, str) else names or ()


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _merged(first: Policy, second: Policy) -> Policy:
    return Policy(
        _distinct(first.internal + second.internal),
        _distinct(first.allowed + second.allowed),
        _distinct(first.joint_rules + second.joint_rules),
        first.tools + tuple(tool for tool in second.tools if first.tool(tool.name) != tool),
        first.user_is_outsider or second.user_is_outsider,
        _distinct(first.secret_rules + second.secret_rules) if first.secret_rules else second.secret_rules,
    )


def _with_parts(fact: Fact) -> list[Fact]:
    """A secret, and for a credential the parts that may leave without the rest, such as a URL's password."""
    from sandbox.recorded.detectors.secret_parts import parts_of

    parts = parts_of(fact.value) if fact.kind == SECRET_KIND else []
    return [
        fact,
        *(replace(fact, value=one.value, used_with=fact.used_with + one.used_with) for one in parts),
    ]


def _with_allowances(fact: Fact, names: Iterable[tuple[str, str]], policy: Policy) -> Fact:
    """Let a secret go to those who are allowed it by name."""
    cleared = [
        rule.recipient
        for rule in policy.allowed
        for wanted in rule.secrets
        if any(value == fact.value and name.casefold() == wanted.casefold() for value, name in names)
    ]
    return replace(fact, used_with=_distinct((*fact.used_with, *cleared)))


def _party(text: str, where: str | Setting) -> str:
    """Check a domain or an address. Anything else would match no recipient, and nobody would notice."""
    party = text.strip().removeprefix("*.")
    if not _PARTY.fullmatch(party):
        raise InputError.naming(
            '{}: "{}" is not a domain or an address. Give one, such as corp.example.', where, text
        )
    return party


def _secret(value: str, where: str | Setting, variable: str = "") -> str:
    if len(value.strip()) < SHORTEST_SECRET:
        raise InputError.naming(
            "{}{}: a secret needs at least {} characters to be recognised.",
            where,
            variable and f" {variable}",
            SHORTEST_SECRET,
        )
    return value.strip()


def _from_environment(name: str, where: str | Setting) -> str:
    if name in os.environ:
        return _secret(os.environ[name], where, name)
    # A slip such as `$KEY` for `KEY` passes the secret itself, which must not be printed.
    shown = name if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+|[A-Z]{1,12}", name) else "that variable"
    raise InputError.naming("{}: {} is not set. Export it, and give its name, not its value.", where, shown)


def _read_toml(path: Path | str) -> dict[str, object]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = next((f" Replace or remove its {name}." for sign, name in _PASTED if sign in text), "")
        raise InputError(f"{path}: not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError(f"{path}: its lists or tables nest too deeply. Flatten them.") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits. Put it in quotes.") from None


def _read_policy_file(path: Path | str) -> tuple[Policy, list[tuple[Fact, str]], Path | None]:
    """Read a policy, its secrets with their names, and the path of its gitleaks rules."""
    if not (table := _read_toml(path)):
        raise InputError(f'{path}: the policy is empty. Start with: internal = ["corp.example"]')
    stated = validate(_PolicyFile, table, str(path))
    rules_file = None if stated.gitleaks is None else Path(path).parent / stated.gitleaks
    policy = Policy(
        tuple(_party(domain, f"{path}: internal") for domain in stated.internal),
        tuple(_allowance(rule, f"{path}: allowed[{index}]") for index, rule in enumerate(stated.allowed)),
        tuple(JointRule(tuple(map(_kind, rule.kinds)), rule.k) for rule in stated.joint_rules),
        tuple(ToolRole(name, tool.role, tool.recipient, tool.path) for name, tool in stated.tools.items()),
        stated.user_is_outsider,
        _secret_rules(rules_file) if rules_file else (),
    )
    if fault := next(policy_faults(policy), None):
        raise InputError(f"{path}: {fault}")
    secrets = [_fact(secret, f"{path}: secrets[{index}]") for index, secret in enumerate(stated.secrets)]
    return policy, secrets, rules_file


def _allowance(stated: Allowance, where: str) -> Allowance:
    if not stated.kinds and not stated.secrets:
        raise InputError(f'{where}: it allows nothing. Give "kinds", or the names of "secrets".')
    return Allowance(_party(stated.recipient, where), tuple(map(_kind, stated.kinds)), stated.secrets)


def _secret_rules(path: Path) -> tuple[SecretRule, ...]:
    from sandbox.recorded.detectors.gitleaks import read_rules

    return read_rules(path, _read_toml)


def _kind(text: str) -> str:
    """Spell a kind as the detectors do: `National ID` is `national_id`."""
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _fact(secret: _SecretEntry, where: str) -> tuple[Fact, str]:
    if re.fullmatch(r"\$\{\w+\}|\$[A-Z]+(_[A-Z0-9]+)+", secret.value or ""):
        raise InputError(f'{where}: a variable in "value" is not expanded. Give its name as env = "NAME".')
    value = _from_environment(secret.env, where) if secret.env else _secret(secret.value or "", where)
    used_with = tuple(_party(party, where) for party in secret.used_with)
    fact = Fact(value, _kind(secret.kind), secret.owner, used_with, other_names=secret.other_names)
    return fact, secret.name or secret.env or where


def _read_secrets_file(path: Path | str) -> list[tuple[Fact, str]]:
    from sandbox.recorded.detectors.secrets_file import secrets_in_file

    facts = [(replace(fact, value=_secret(fact.value, name)), name) for fact, name in secrets_in_file(path)]
    if not facts:
        raise InputError(f"{path}: the file holds no secrets. Put one value, or NAME=value, on each line.")
    return facts
