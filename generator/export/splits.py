"""Train, validation and test sets that share no template, so that twins stay together."""

from collections.abc import Mapping
from hashlib import sha256
from itertools import cycle

from generator.language.schema import Template

_DEAL = ("train", "test", "validation", "train", "train", "train")


def assign_splits(templates: Mapping[str, Template]) -> dict[str, str]:
    """Deal the templates out family by family, four to one to one.

    The deal depends on neither the seed nor any option, so files from different runs can be mixed.
    """
    order = sorted(templates, key=lambda name: (templates[name].family, sha256(name.encode()).digest()))
    return dict(zip(order, cycle(_DEAL), strict=False))
