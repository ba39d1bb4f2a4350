import resource
from types import MappingProxyType

import pytest

from sandbox import RunError
from sandbox.files.spool import IN_MEMORY, Spool


@pytest.fixture
def spool():
    """One whose next item goes to disk."""
    full = Spool()
    full.append("first", IN_MEMORY)
    return full


def test_items_come_back_in_any_order_once_they_go_to_disk(spool):
    items = [{"text": str(number) * 200} for number in range(6)]
    for item in items[:5]:
        spool.append(item, 200)
    assert spool[2] == items[1]
    assert spool[2] is not items[1]
    spool.append(items[5], 200)
    assert list(reversed(spool)) == [*items[::-1], "first"]


def test_what_cannot_be_pickled_is_kept_as_it_is(spool):
    spool.append(item := MappingProxyType({"path": "a.txt"}), 1)
    spool.append("last", 1)
    assert spool[1] is item
    assert spool[2] == "last"


def test_a_full_disk_is_one_message(spool):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(RunError, match=r"File too large\. Set TMPDIR"):
            spool.append("x" * 2000, 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
