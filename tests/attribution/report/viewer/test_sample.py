from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from attribution.report.viewer.sample import Rank, Sample, digest


def sample_of(items, limit):
    sample = Sample(limit)
    for item in items:
        number, (tier, group) = item
        sample.offer(Rank(tier, (group,), digest(number)), item)
    return sample


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc")), max_size=80), st.randoms())
def test_order_and_batches_do_not_change_the_sample(kinds, random):
    items = list(enumerate(kinds))
    unpruned = sample_of(items, 1000).best()[:7]
    random.shuffle(items)
    cut = random.randint(0, len(items))
    merged = sample_of(items[:cut], 7)
    merged.merge(sample_of(items[cut:], 7))
    assert merged.best() == sample_of(items, 7).best() == unpruned
    assert merged.offered == len(items)


def test_a_lower_tier_comes_first_and_groups_take_turns():
    kinds = [(1, "common")] * 500 + [(1, "rare")] * 4 + [(0, "common")] * 2 + [(2, "other")]
    kept = [kind for _, kind in sample_of(enumerate(kinds), 10).best()]
    assert kept[:2] == [(0, "common")] * 2
    assert Counter(kept[2:]) == {(1, "common"): 4, (1, "rare"): 4}


def test_it_holds_no_more_than_twice_its_limit():
    assert len(sample_of(enumerate([(0, "a")] * 5000), 10)) <= 20
