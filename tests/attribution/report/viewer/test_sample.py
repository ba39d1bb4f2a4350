from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from attribution.report.viewer.sample import Rank, Sample, digest


def sample_of(items, limit):
    sample = Sample(limit)
    for item in items:
        number, (tier, group) = item
        sample.offer(Rank(tier, (group,), digest(number)), lambda item=item: item)
    return sample


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc")), max_size=80),
    st.randoms(),
    st.integers(0, 7),
)
def test_order_and_pruning_do_not_change_the_sample(kinds, random, limit):
    items = list(enumerate(kinds))
    unpruned = sample_of(items, 1000).best()[:limit]
    random.shuffle(items)
    sample = sample_of(items, limit)
    assert sample.best() == unpruned
    assert sample.offered == len(items)


def test_few_of_a_long_stream_are_made_and_the_sample_is_the_same():
    items = [(number, (number % 2, "abc"[number % 7 % 3])) for number in range(10_000)]
    sample, made = Sample(20), []
    for item in items:
        number, (tier, group) = item
        sample.offer(Rank(tier, (group,), digest(number)), lambda item=item: made.append(item) or item)
    assert sample.best() == sample_of(items, len(items)).best()[:20]
    assert len(made) < 300


def test_a_lower_tier_comes_first_and_groups_take_turns():
    kinds = [(1, "common")] * 500 + [(1, "rare")] * 4 + [(0, "common")] * 2 + [(2, "other")]
    kept = [kind for _, kind in sample_of(enumerate(kinds), 10).best()]
    assert kept[:2] == [(0, "common")] * 2
    assert Counter(kept[2:]) == {(1, "common"): 4, (1, "rare"): 4}


def test_it_holds_no_more_than_twice_its_limit():
    assert len(sample_of(enumerate([(0, "a")] * 5000), 10)) <= 20
