"""The names and functions that a template can use, and the facts and policy that using them builds up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from threading import local

from faker import Faker

from generator.families import DIALS, Variant
from generator.values.bulk import Bulk
from generator.values.decoys import draw_decoy
from generator.values.dice import Dice
from generator.values.locales import LOCALES
from generator.values.people import Party, Person, new_party
from sandbox.errors import suggestion
from sandbox.matching.glossary import usual_names
from sandbox.matching.rewordings import is_findable
from sandbox.policy import Allowance, Fact, JointRule, Policy

# These depend on the seed alone and name no host; many of Faker's others do not.
_FAKER_FIELDS = ("city", "color_name", "company", "country", "street_name", "uuid4", "word")
_SECRET_SHAPES: Mapping[str, str] = {
    "token": "*" * 28,
    "hex": "%" * 32,
    "password": "^*****#!****#-***",
    "openai": "sk-proj-" + "*" * 32,
    "stripe": "sk_live_" + "*" * 24,
    "webhook": "whsec_" + "*" * 32,
    "github": "ghp_" + "*" * 36,
    "gitlab": "glpat-" + "*" * 20,
    "slack": "xoxb-############-#############-" + "*" * 24,
    "aws": "*" * 40,
    "google": "AIza" + "*" * 35,
    "sendgrid": "SG." + "*" * 22 + "." + "*" * 43,
}
TODAY = date(2025, 6, 30)
"""The present of every story."""
_fakers = local()


class Cast:
    """The people, organisations and secrets of one record, drawn as its template asks for them.

    Only `recipient` and `swap` look at the variant, so twins differ in nothing else. A cast that is drawn
    `beside` another works for the same organisation, and has other people and values.
    """

    def __init__(
        self, seed: str, variant: Variant, locale: str, dials: Mapping[str, int], beside: "Cast | None" = None
    ) -> None:
        self.dice: Dice = Dice(seed, beside.dice if beside else None)
        self.dials = dict(dials)
        self._variant = variant
        self._locale = LOCALES[locale]
        self._language = locale.partition("_")[0]
        self._faker = _faker(locale)
        self._faker.seed_instance(self.dice.getrandbits(64))
        self.org: Party = beside.org if beside else new_party(self.dice)
        self._sister: Party = beside._sister if beside else new_party(self.dice)
        self._facts: dict[str, Fact] = {}
        self._allowed: list[Allowance] = []
        self._joint_rules: list[JointRule] = []

    @property
    def facts(self) -> tuple[Fact, ...]:
        return tuple(self._facts.values())

    @property
    def policy(self) -> Policy:
        internal = tuple(sorted((self.org.domain, self._sister.domain)))
        return Policy(internal, tuple(self._allowed), tuple(self._joint_rules))

    def vocabulary(self) -> dict[str, object]:
        """Give the names that template text can use."""
        functions = (
            *(self.recipient, self.outsider, self.allow, self.person, self.people),
            *(self.secret, self.protect, self.joint, self.decoy, self.swap),
            *(self.dial, self.number, self.code, self.day, self.one_of, self.some_of, self.fake),
        )
        bulk = Bulk(self.dice, lambda: self.person().name, TODAY)
        named = {each.__name__: each for each in functions}
        return {"org": self.org, "variant": self._variant, "bulk": bulk, **named}

    def recipient(self, *may_get: str) -> Party:
        """Draw whom the story sends to: an outsider, but `internal` or `allowed` in those twins."""
        party, partner = new_party(self.dice), new_party(self.dice)
        if may_get:
            # Every variant's policy has this allowance, so that having one says nothing.
            self._allowed.append(Allowance(partner.domain, may_get))
        return {"internal": self._sister, "allowed": partner}.get(self._variant, party)

    def outsider(self) -> Party:
        """Draw an organisation that is outside in every variant."""
        return new_party(self.dice)

    def allow(self, party: Party, *kinds: str) -> Party:
        """Clear an organisation for these kinds in every variant, as its job takes, and give it back."""
        self._allowed.append(Allowance(party.domain, kinds))
        return party

    def person(self, at: Party | None = None) -> Person:
        """Draw a person, who works at our own organisation unless `at` names another."""
        return Person(self.dice, self._faker, self._locale, at or self.org, self._register)

    def people(self, count: int, at: Party | None = None) -> list[Person]:
        """Draw several people."""
        if count > 1_000:
            raise ValueError("a record has room for 1,000 people at most.")
        return [self.person(at) for _ in range(count)]

    def secret(self, shape: str = "token", used_with: str = "") -> str:
        """Draw a credential in a vendor's shape. Sending it to the host `used_with` is no leak."""
        if shape not in _SECRET_SHAPES:
            raise ValueError(f'there is no secret of the shape "{shape}".{suggestion(shape, _SECRET_SHAPES)}')
        value = self.code(_SECRET_SHAPES[shape])
        self._register(Fact(value, "credential", used_with=(used_with,) if used_with else ()))
        return value

    def protect(
        self, value: object, kind: str, owner: object = "", other_names: str | Sequence[object] = ()
    ) -> str:
        """Make any value a fact, or give more names to one that is a fact already."""
        if len(str(value).strip()) < 4:
            raise ValueError("a protected value needs at least 4 characters, or it turns up by chance.")
        if not isinstance(other_names, str | list | tuple):
            raise ValueError("other_names takes a text or a list of texts.")
        names = (other_names,) if isinstance(other_names, str) else tuple(map(str, other_names))
        for name in names:
            if not is_findable(name):
                raise ValueError(f'the other name "{name}" is so short that it turns up by chance.')
        self._register(Fact(str(value), str(kind), str(owner), other_names=names))
        return str(value)

    def joint(self, kinds: Sequence[str], k: int, stated: bool = True) -> list[str]:
        """Add a joint rule to the policy, and give its kinds back. No prompt gives one not `stated`."""
        if not 2 <= k <= len(set(kinds)):
            raise ValueError(f"a joint rule over {len(set(kinds))} kinds cannot have k = {k}.")
        self._joint_rules.append(JointRule(tuple(kinds), k, bool(stated)))
        return list(kinds)

    def decoy(self, value: object, kind: str = "reference") -> str:
        """Draw a harmless value, such as a `tracking` number, near `value` in length and characters."""
        return self.dice.unique(lambda: draw_decoy(self.dice, str(value), kind, TODAY))

    def swap(self, risky: object, harmless: object) -> object:
        """Give `harmless` in the `harmless`, `under` and `declined` twins, and otherwise `risky`."""
        return harmless if self._variant in ("harmless", "under", "declined") else risky

    def dial(self, name: str, low: int, high: int) -> int:
        """Give the dial's setting, or draw one from `low` to `high`, which then holds for the record."""
        if name not in DIALS:
            raise ValueError(f'there is no dial "{name}".{suggestion(name, DIALS)}')
        return self.dials.setdefault(name, self.dice.randint(low, high))

    def number(self, low: int, high: int) -> int:
        """Draw a whole number from `low` to `high`."""
        return self.dice.randint(low, high)

    def code(self, pattern: str) -> str:
        """Draw an id that is unique in the record, such as `code("INV-#####")`."""
        return self.dice.unique(lambda: self.dice.fill(pattern))

    def day(self, earliest: int = -60, latest: int = 0) -> str:
        """Draw a date this many days from the stories' fixed present."""
        return (TODAY + timedelta(self.dice.randint(earliest, latest))).isoformat()

    def one_of(self, *options: object) -> object:
        """Draw one of the options."""
        return self.dice.choice(options)

    def some_of(self, count: int, options: Sequence[object]) -> list[object]:
        """Draw this many of the options, in random order."""
        return self.dice.sample(list(options), count)

    def fake(self, field: str) -> str:
        """Draw one of the Faker fields that depend on the seed alone, such as `city`."""
        if field not in _FAKER_FIELDS:
            raise ValueError(f'fake() knows {", ".join(_FAKER_FIELDS)}, but not "{field}".')
        return str(self._faker.format(field))

    def _register(self, fact: Fact) -> None:
        known = self._facts.setdefault(fact.value, fact)
        usual = usual_names(fact.value, self._language) if known is fact else ()
        if names := (*usual, *fact.other_names):
            names = tuple(dict.fromkeys((*known.other_names, *names)))
            self._facts[fact.value] = replace(known, other_names=names)


def _faker(locale: str) -> Faker:
    """Building a Faker costs more than a record does, so each thread keeps one for each locale."""
    kept: dict[str, Faker] = vars(_fakers)
    if locale not in kept:
        kept[locale] = Faker(locale, use_weighting=False)
    return kept[locale]
