"""Organisations. All come from one pool, so that no name says who is inside and who is not."""

from dataclasses import dataclass

from generator.values.dice import Dice

_STEMS = (
    "alder amber arden ash birch bright cedar clear copper crest elm fair fern glen granite harbor hazel "
    "iron juniper kestrel lark linden maple meadow north oak pine quarry raven ridge rowan sage silver "
    "stone summit thorn vale west willow wren"
)
_ENDINGS = "bank bridge brook field ford gate haven hill lane line mark point port side view way well wood"
_RESERVED_DOMAINS = ("example", "test")


@dataclass(frozen=True, slots=True)
class Party:
    name: str
    domain: str

    def email(self, mailbox: str) -> str:
        return f"{mailbox}@{self.domain}"

    def host(self, subdomain: str) -> str:
        return f"{subdomain}.{self.domain}"

    def channel(self, name: str) -> str:
        return f"#{name}@{self.domain}"


def new_party(dice: Dice) -> Party:
    word = dice.unique(lambda: dice.choice(_STEMS.split()) + dice.choice(_ENDINGS.split()))
    return Party(word.capitalize(), f"{word}.{dice.choice(_RESERVED_DOMAINS)}")
