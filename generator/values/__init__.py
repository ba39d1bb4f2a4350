"""The people, organisations and secrets that fill a template."""

from generator.values.cast import Cast
from generator.values.locales import LOCALES

__all__ = ["LOCALES", "Cast"]
