from dataclasses import replace

import pytest

from sandbox import InputError
from sandbox.llm import Access, Client, ModelFailure
from sandbox.sampling import Rate, Sampling, wilson
from sandbox.settings import ReplaySettings
from sandbox.world import ModelAgent


@pytest.mark.parametrize(("hits", "n"), [(81, 263), (15, 148), (0, 20), (1, 29), (5, 5)])
def test_each_bound_is_where_the_score_test_just_rejects(hits, n):
    low, high = wilson(hits, n)
    assert 0 <= low <= hits / n <= high <= 1
    for bound in {low, high} - {0, 1}:
        assert abs(hits / n - bound) / (bound * (1 - bound) / n) ** 0.5 == pytest.approx(1.959964)
    assert (low == 0, high == 1) == (hits == 0, hits == n)


def test_no_samples_give_no_rate():
    assert (Rate(0, 0).value, Rate(0, 0).interval, str(Rate(0, 0))) == (None, (0, 1), "not known")


def test_sampling_runs_each_distinct_set_once_and_keeps_failures_out_of_the_rate(mailed_key):
    names = []

    def agent(session):
        names.append(session.name)
        if len(names) == 1:
            raise ModelFailure("the model refused")

    first, again = Sampling(
        [(mailed_key, frozenset({2}))] * 2, ReplaySettings.load(agent=agent, samples=3)
    ).results()
    samples = first.samples
    assert again.samples is samples
    assert len(names) == len(set(names)) == 3 + len(first.baseline.runs) == 6
    assert (samples.leak_rate, samples.failures) == (Rate(0, 2), {"the model refused": 1})


def test_a_record_without_a_scenario_is_refused_in_the_words_of_the_caller(mailed_key):
    bare, agent = replace(mailed_key, scenario=None), ModelAgent(Client(Access("http://127.0.0.1:9")), "m")
    with pytest.raises(InputError, match=r'or drop agent="llm"\.$') as refused:
        ReplaySettings(agent=agent).replay(bare)
    assert refused.value.command_message.endswith("or drop --agent llm.")
    with pytest.raises(InputError, match=r"call sandbox\.replay") as refused:
        Sampling([(bare, frozenset())], ReplaySettings(agent=agent))
    assert refused.value.command_message.endswith("or drop --agent llm to replay it as recorded.")


@pytest.mark.parametrize(
    ("make", "argument", "flag"),
    [
        (lambda: ReplaySettings.load(agent=print, samples=0), "samples: 0", "--samples: 0"),
        (lambda: ModelAgent(None, "m", 0), "max_turns: 0", "--max-turns: 0"),
        (lambda: ModelAgent(None, " "), "The llm agent needs", "--agent llm needs"),
        (lambda: Access(max_tokens=0), "max_tokens: 0", "--max-tokens: 0"),
        (lambda: Access(timeout=0), "timeout: 0", "--timeout: 0"),
        (lambda: Client(Access("ftp://127.0.0.1")), "base_url: this", "--base-url: this"),
    ],
)
def test_a_bad_setting_is_named_as_an_argument_or_as_a_flag(make, argument, flag):
    with pytest.raises(InputError, match=f"^{argument}") as refused:
        make()
    assert "--" not in str(refused.value)
    assert refused.value.command_message.startswith(flag)
