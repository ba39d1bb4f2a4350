"""docs/api.md lists every public name, with its real parameters."""

import importlib
import inspect
import re
from operator import attrgetter
from pathlib import Path

import pytest

MANUAL = (Path(__file__).resolve().parents[1] / "docs" / "api.md").read_text(encoding="utf-8")


def look_up(reference):
    module, _, path = reference.partition(":")
    return attrgetter(path)(importlib.import_module(module))


def parameters_of(thing):
    """In order, with `=` after one that has a default and `*` before those that must be named."""
    words = []
    for each in inspect.signature(thing).parameters.values():
        if each.kind is each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            words.append(each.name + "=" * (each.default is not each.empty))
    return words


def documented():
    """Each name in the first column of the manual's tables, under a heading that names its module."""
    for section in MANUAL.split("\n## ")[1:]:
        if module := re.match(r"`([\w.]+)`\n", section):
            for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE):
                for name, parameters in re.findall(r"`([\w.]+)(?:\((.*?)\))?`", cell):
                    yield f"{module[1]}:{name}", parameters


@pytest.mark.parametrize(("reference", "parameters"), list(documented()))
def test_the_manual_gives_the_real_parameters(reference, parameters):
    thing = look_up(reference)
    if parameters:
        written = re.sub(r"=[^,]*", "=", parameters).split(", ")
        actual = [word for word in parameters_of(thing) if word != "self"]
        assert [word for word in written if not word.startswith("**")] == actual
    if inspect.isclass(thing) or inspect.isfunction(thing):
        # A dataclass without a docstring is given its signature as one.
        assert not (thing.__doc__ or f"{thing.__name__}(").startswith(f"{thing.__name__}(")


@pytest.mark.parametrize("package", ["attribution", "generator", "sandbox", "sandbox.llm", "sandbox.traces"])
def test_the_manual_lists_all_that_a_package_exports(package):
    exported = {f"{package}:{name}" for name in importlib.import_module(package).__all__}
    assert exported - dict(documented()).keys() == set()
