import resource
from types import MappingProxyType

import pytest

from attribution.report.viewer.shelf import Shelf
from sandbox import RunError


@pytest.fixture
def shelf(monkeypatch):
    monkeypatch.setattr("attribution.report.viewer.shelf.IN_MEMORY", 500)
    return Shelf()


def test_values_come_back_in_any_order_once_they_have_moved_to_disk(shelf):
    values = [{"text": str(number) * 200} for number in range(6)]
    fetches = [shelf.put(value) for value in values[:5]]
    assert fetches[1]() == values[1]
    fetches.append(shelf.put(values[5]))
    assert [fetch() for fetch in fetches[::-1]] == values[::-1]


def test_what_cannot_be_pickled_is_kept_as_it_is(shelf):
    value = MappingProxyType({"path": "a.txt"})
    assert shelf.put(value)() is value


def test_a_full_disk_is_one_message(shelf):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(RunError, match=r"File too large\. Set TMPDIR"):
            shelf.put("x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
