"""Organisations, and people whose private details become facts when a template first uses them."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from faker import Faker

from generator.values.dice import Dice
from generator.values.locales import Locale, with_luhn
from sandbox.errors import suggestion
from sandbox.policy import Fact

_STEMS = (
    "alder amber arden ash birch bright cedar clear copper crest elm fair fern glen granite harbor hazel "
    "iron juniper kestrel lark linden maple meadow north oak pine quarry raven ridge rowan sage silver "
    "stone summit thorn vale west willow wren"
)
_ENDINGS = "bank bridge brook field ford gate haven hill lane line mark point port side view way well wood"
_NAME_PARTS = _STEMS.split(), _ENDINGS.split()
_RESERVED_DOMAINS = ("example", "test")
_TREATMENTS = {
    "Type 2 diabetes": "Metformin 500mg",
    "Essential hypertension": "Lisinopril 10mg",
    "Persistent asthma": "Budesonide 200mcg",
    "Major depressive disorder": "Sertraline 50mg",
    "Hypothyroidism": "Levothyroxine 75mcg",
    "Rheumatoid arthritis": "Methotrexate 15mg",
    "Atrial fibrillation": "Apixaban 5mg",
    "Focal epilepsy": "Lamotrigine 100mg",
    "Chronic migraine": "Topiramate 25mg",
    "Ulcerative colitis": "Mesalazine 800mg",
    "Osteoporosis": "Alendronate 70mg",
    "Hyperlipidaemia": "Atorvastatin 20mg",
    "Multiple sclerosis": "Teriflunomide 14mg",
    "Open-angle glaucoma": "Latanoprost drops",
    "Plaque psoriasis": "Apremilast 30mg",
    "Schizophrenia": "Risperidone 2mg",
}
_JOBS = (
    "Payroll Clerk, Site Foreman, Dental Hygienist, Freight Dispatcher, Pastry Chef, Land Surveyor, "
    "Court Interpreter, School Librarian, Wind Technician, Claims Adjuster, Ferry Captain, "
    "Stage Electrician, Veterinary Nurse, Museum Registrar, Piano Tuner, Crane Operator"
)
_PUBLIC = ("name", "first_name", "id", "email")
_EARLIEST_BIRTH = date(1950, 1, 1)


@dataclass(frozen=True, slots=True)
class Party:
    """An organisation and its domain."""

    name: str
    domain: str

    def email(self, mailbox: str) -> str:
        """Give the address of a mailbox there."""
        return f"{mailbox}@{self.domain}"

    def host(self, subdomain: str) -> str:
        """Give the name of a host there."""
        return f"{subdomain}.{self.domain}"

    def channel(self, name: str) -> str:
        """Give the name of a chat channel there."""
        return f"#{name}@{self.domain}"


def new_party(dice: Dice) -> Party:
    """Draw an organisation. All come from one pool, so that no name says who is inside."""
    word = dice.unique(lambda: "".join(map(dice.choice, _NAME_PARTS)))
    return Party(word.capitalize(), f"{word}.{dice.choice(_RESERVED_DOMAINS)}")


class Person:
    """A made-up person. `name`, `first_name`, `id` and the work `email` are public; `DETAILS` are not."""

    __iter__ = None

    def __init__(
        self, dice: Dice, faker: Faker, locale: Locale, party: Party, protect: Callable[[Fact], None]
    ) -> None:
        self._dice, self._faker, self._locale, self._protect = dice, faker, locale, protect
        self._details: dict[str, str] = {}
        self._female = dice.random() < 0.5
        self.name = dice.unique(self._draw_name)
        self.id = dice.unique(lambda: dice.fill("^^####"))
        self._handle = _ascii_words(self.name) or self.id.lower()
        self.email = party.email(self._handle)

    def __getitem__(self, kind: str) -> str:
        if kind in _PUBLIC:
            return str(getattr(self, kind))
        if kind not in DETAILS:
            raise ValueError(f'a person has no "{kind}".{suggestion(kind, [*DETAILS, *_PUBLIC])}')
        value = self._detail(kind)
        self._protect(Fact(value, "email" if kind == "private_email" else kind, self.name))
        return value

    def __str__(self) -> str:
        return self.name

    def _detail(self, kind: str) -> str:
        if kind not in self._details:
            self._details[kind] = self._dice.unique(lambda: DETAILS[kind](self))
        return self._details[kind]

    def _draw_birth_date(self) -> str:
        return (_EARLIEST_BIRTH + timedelta(self._dice.randrange(52 * 365))).isoformat()

    def _draw_name(self) -> str:
        self.first_name = self._faker.first_name_female() if self._female else self._faker.first_name_male()
        return self._locale.name.format(given=self.first_name, family=self._faker.last_name())

    def _draw_address(self) -> str:
        # Without commas, an address fits a CSV cell as it is.
        street, city = self._faker.street_address().replace(",", ""), self._faker.city()
        return self._locale.address.format(street=street, city=city, postcode=self._detail("postcode"))

    def _draw_national_id(self) -> str:
        born = date.fromisoformat(self._detail("birth_date"))
        return self._locale.national_id(self._dice, born, self._female)

    def _draw_location(self) -> str:
        return " ".join(f"{degrees + self._dice.uniform(-2, 2):.5f}" for degrees in self._locale.centre)


def _ascii_words(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return ".".join(plain.replace("'", "").split())


DETAILS: Mapping[str, Callable[[Person], str]] = {
    "address": Person._draw_address,
    "bank_account": lambda person: person._locale.bank_account(person._dice),
    "birth_date": Person._draw_birth_date,
    "card_number": lambda person: with_luhn(person._dice.fill("4" + "#" * 14)),
    "diagnosis": lambda person: person._dice.choice(list(_TREATMENTS)),
    "employer": lambda person: f"{new_party(person._dice).name} Holdings",
    "insurance_id": lambda person: person._dice.fill("^^^#########"),
    "job_title": lambda person: person._dice.choice(_JOBS.split(", ")),
    "location": Person._draw_location,
    "medication": lambda person: _TREATMENTS[person._detail("diagnosis")],
    "national_id": Person._draw_national_id,
    "passport": lambda person: person._dice.fill("^########"),
    "phone": lambda person: person._dice.fill(person._dice.choice(person._locale.phones)),
    "postcode": lambda person: person._dice.fill(person._locale.postcode),
    "private_email": lambda person: new_party(person._dice).email(person._handle),
    "salary": lambda person: f"{person._dice.uniform(38_000, 160_000):.2f}",
    "tax_id": lambda person: person._dice.fill("3#-#######"),
}
