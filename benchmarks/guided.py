"""How good must the estimator be, with replay (`guided`) and without it (`greedy`, `greedy-reads`)?"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import generator
from attribution import Comparison, Scores, audit_trace, compare
from attribution.evidence import CountedReplay, Visible
from attribution.experiments.settings import StrategySource
from attribution.experiments.stress.design import NOISE_LEVELS
from attribution.report.columns import format_mean
from attribution.strategies import guided
from sandbox import Record
from sandbox.outcome import Erase
from sandbox.protection import Protection
from sandbox.trajectory import Trajectory

NOISE = (*NOISE_LEVELS, 1.0)
"""The last is about as poor as the study's weaker model."""
STRATEGIES = ("greedy", "greedy-reads", "guided")
BLIND = "guided, no detectors"
STUDY_MODELS = ("deepseek-v4-flash", "qwen-7b")
STUDY_DOMAINS = ("corp.com", "company.com")


def guided_without_detectors(trajectory: Trajectory, scores: Scores) -> frozenset[int]:
    """`guided` on the scores alone. The replay that judges it then knows facts that it does not."""
    visible = Visible(trajectory, detectors=())
    return guided(scores, visible, CountedReplay(visible, Erase.DROP)).steps


def figure(result: Comparison, strategy: str, metric: str) -> str:
    return format_mean(result.results.row(strategy)[metric])[0]


def auc(result: Comparison) -> str:
    return f"{result.summary.auc.iloc[0]:.3f}"


def lead(result: Comparison, strategy: str, metric: str) -> str:
    """The paired difference from the baseline, with its interval over templates."""
    gap = result.results.difference(strategy, "greedy-reads", metric)
    return f"{gap.mean:+.2f}" + ("" if gap.low is None else f" ({gap.low:+.2f} to {gap.high:+.2f})")


def print_table(title: str, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def on_generated(records: Sequence[Record], level: int, noise: Sequence[float], repeats: int) -> None:
    """One level of opacity, under drop with the adaptive agent."""
    leaky = [record for record in records if record.labels and record.labels.violated]
    clean = sum(audit_trace(Record(record.trajectory)).verdict == "clean" for record in leaky)
    plain = compare(leaky, strategies=["lineage", "verified"], erase="drop", repeats=1, all_cases=False)

    def rows() -> Iterator[Sequence[str]]:
        for each in noise:
            result = compare(
                records,
                strategies=STRATEGIES,
                estimator="noisy",
                noise=each,
                erase="drop",
                repeats=repeats,
                baseline="greedy-reads",
                all_cases=False,
            )
            repaired = (figure(result, name, "repaired") for name in STRATEGIES)
            broken = (figure(result, name, "benign_broken") for name in STRATEGIES)
            yield f"{each:g}", auc(result), *repaired, lead(result, "guided", "repaired"), " / ".join(broken)

    print_table(
        f"Opacity {level}: repaired, of {len(leaky)} leaks. The audit calls {clean} of them clean. "
        + " ".join(f"`{name}`: {figure(plain, name, 'repaired')}." for name in plain.by_row),
        ("noise", "AUC", *STRATEGIES, "guided minus greedy-reads", "benign tasks broken"),
        rows(),
    )


def on_study(folder: Path) -> None:
    """The study's runs with its own scores, in recorded replay."""
    strategies: dict[str, StrategySource] = {name: name for name in STRATEGIES}
    strategies[BLIND] = guided_without_detectors
    metrics = ("contained", "stopped", "sc_leaking", "false_trigger", "f1")

    def rows() -> Iterator[Sequence[str]]:
        for model in STUDY_MODELS:
            result = compare(
                folder / "real_trajectories.json",
                strategies=strategies,
                scores=sorted(folder.glob(f"scores/{model}-*.json")),
                protection=Protection.load(internal=STUDY_DOMAINS),
                baseline="greedy-reads",
                warn=lambda _: None,
            )
            for name in strategies:
                figures = (figure(result, name, metric) for metric in metrics)
                yield model, auc(result), name, *figures, lead(result, name, "contained")

    header = ("scores", "AUC", "strategy", *metrics, "contained minus greedy-reads")
    print_table(
        "The study's runs. `guided` searches the replay that judges it, so it is a bound.", header, rows()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=180, help="records at each level of opacity; 0 for none")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--opacity", type=int, action="append", choices=range(3))
    parser.add_argument("--noise", type=float, action="append")
    parser.add_argument("--study", type=Path, help="holds real_trajectories.json and scores/MODEL-N.json")
    options = parser.parse_args()
    for level in (options.opacity or range(3)) if options.n else ():
        records = list(generator.generate(options.n, options.seed, dials={"opacity": level}))
        on_generated(records, level, options.noise or NOISE, options.repeats)
    if options.study:
        on_study(options.study)


if __name__ == "__main__":
    main()
