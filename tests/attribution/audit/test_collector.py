import gc

import pytest

from attribution.audit.collector import rare_collections


@pytest.fixture(autouse=True)
def _thresholds_restored():
    before = gc.get_threshold()
    yield
    gc.set_threshold(*before)


def test_the_callers_thresholds_come_back_after_an_error():
    gc.set_threshold(500, 7, 9)
    before, during = gc.get_threshold(), []

    @rare_collections()
    def fail():
        during.append(gc.get_threshold()[0])
        raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert during[0] > 500
    assert gc.get_threshold() == before


def test_collection_that_is_off_stays_off():
    gc.set_threshold(0)
    with rare_collections():
        assert gc.get_threshold()[0] == 0
