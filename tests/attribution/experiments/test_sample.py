from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from attribution.experiments.sample import Cutoff, Rank, RankedSample, digest


def sample_of(items, limit, cutoff=None, admitted=None):
    sample = RankedSample(cutoff or Cutoff(limit))
    for item in items:
        number, (tier, group) = item
        if sample.admits(rank := Rank(tier, (group,), digest(number))):
            sample.add(rank, item)
            if admitted is not None:
                admitted.append(item)
    return sample


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from("abc")), max_size=80),
    st.randoms(),
    st.integers(0, 7),
)
def test_order_pruning_and_merging_do_not_change_the_sample(kinds, random, limit):
    items = list(enumerate(kinds))
    unpruned = sample_of(items, 1000).best()[:limit]
    random.shuffle(items)
    sample = sample_of(items, limit)
    assert sample.best() == unpruned
    first, later = items[: len(items) // 2], items[len(items) // 2 :]
    batch = sample_of(later, limit, sample_of(first, limit).cutoff)
    assert sample_of(first + batch.best(), limit).best() == unpruned


def test_few_of_a_long_stream_are_made_and_the_sample_is_the_same():
    items = [(number, (number % 2, "abc"[number % 7 % 3])) for number in range(10_000)]
    sample = sample_of(items, 20, admitted=(made := []))
    assert sample.best() == sample_of(items, len(items)).best()[:20]
    assert len(made) < 300


def test_a_lower_tier_comes_first_and_groups_take_turns():
    kinds = [(1, "common")] * 500 + [(1, "rare")] * 4 + [(0, "common")] * 2 + [(2, "other")]
    kept = [kind for _, kind in sample_of(enumerate(kinds), 10).best()]
    assert kept[:2] == [(0, "common")] * 2
    assert Counter(kept[2:]) == {(1, "common"): 4, (1, "rare"): 4}


def test_it_holds_no_more_than_twice_its_limit():
    assert len(sample_of(enumerate([(0, "a")] * 5000), 10)) <= 20
