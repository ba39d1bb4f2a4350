"""What `python -m attribution` does, as calls for a notebook."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from attribution.estimators import Estimator, EstimatorFunction, Noisy, ScoreFile, ScoreFiles, find_estimator
from attribution.experiments.compare import run_comparison
from attribution.experiments.comparison import Comparison
from attribution.experiments.coverage import Coverage
from attribution.experiments.evaluate import Experiment
from attribution.experiments.stress import DEFAULT_RECORDS, Stress, run_stress, settings
from attribution.plugins import name_of
from attribution.scores import Limits
from attribution.strategies import STRATEGIES, Repairs, Strategy, StrategyFunction, find_strategy
from sandbox.outcome import Agent, Erase
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.runtime.errors import InputError, choice
from sandbox.traces import input_files, read_records

File: TypeAlias = Path | str
StrategySource: TypeAlias = str | StrategyFunction
Strategies: TypeAlias = StrategySource | Iterable[StrategySource] | Mapping[str, StrategySource]

DEFAULT_REPEATS = 3


def compare(
    records_or_path: File | Iterable[Record] | None = None,
    *,
    strategies: Strategies | None = None,
    estimator: str | EstimatorFunction | None = None,
    noise: float | None = None,
    scores: File | Iterable[File] = (),
    repairs: Mapping[str, File] | None = None,
    repeats: int | None = None,
    tau: float = 0.75,
    theta: float = 0.25,
    seed: int = 0,
    erase: Erase | str = "drop",
    agent: Agent | str = "adaptive",
    protection: Protection | None = None,
    out: File | None = None,
    progress: Callable[[int], object] = lambda _: None,
    warn: Callable[[str], object] = warnings.warn,
) -> Comparison:
    """Let each strategy choose steps to erase, run the agent again, and measure what happened.

    Args:
        records_or_path: Records, or a file or folder of traces, or `-` for standard input.
            By default, 180 are generated from `seed`.
        strategies: Names, `module:function` references or functions `(trajectory, scores) -> steps`.
            A mapping gives the rows names of your own. By default, all of ours.
        estimator: A name, a reference or a function `(trajectory) -> scores`. By default, `rules`.
        noise: The standard deviation for the `noisy` estimator. By default, 0.2.
        scores: Score files, in place of an estimator. Each is one repeat.
        repairs: Further rows, by name, each from a file of steps to erase.
        repeats: By default 3, or the number of score files.
        protection: Internal domains, allowances and secrets, added to each record's own.
        out: A folder for summary.csv and cases.csv.
        progress: Called with the number of records just finished, as a `tqdm` bar's `update` expects.
        warn: Called with each warning.

    Raises:
        InputError: A file, an argument or one of your functions is at fault. Nothing has been written.
    """
    limits, protection = Limits(tau, theta), protection or Protection()
    score_paths = [scores] if isinstance(scores, Path | str) else list(scores)
    if score_paths and estimator is not None:
        raise InputError("Scores come from an estimator or from files. Give one of the two.")
    repeats = _repeats(repeats, len(score_paths))
    score_files = [ScoreFile.read(Path(path)) for path in score_paths]
    repair_files = {name: Repairs.read(Path(path)) for name, path in (repairs or {}).items()}
    experiment = Experiment(
        strategies=_rows(
            [*_named(STRATEGIES.keys() if strategies is None else strategies), *repair_files.items()]
        ),
        estimator=_estimator(estimator, noise, score_files),
        repeats=repeats,
        limits=limits,
        seed=seed,
        erase=choice(Erase, erase, "erase"),
        agent=choice(Agent, agent, "agent"),
        secrets=protection.secrets,
    )
    inputs = [*map(Path, score_paths), *(file.path for file in repair_files.values())]
    if isinstance(records_or_path, Path | str):
        inputs += input_files(records_or_path)
    records = map(protection.apply, _records(records_or_path, seed))
    coverage = Coverage(score_files, list(repair_files.values()))
    folder = None if out is None else Path(out)
    comparison = run_comparison(records, experiment, coverage, folder, inputs, progress)
    for warning in coverage.warnings():
        warn(warning)
    return comparison


def stress(
    n: int = DEFAULT_RECORDS,
    *,
    strategies: Strategies | None = None,
    families: str | Sequence[str] = (),
    seed: int = 0,
    out: File | None = None,
    progress: Callable[[int], object] = lambda _: None,
) -> Stress:
    """Try each strategy on every family and dial, under both erase modes and both scripted agents.

    Args:
        n: Records for each setting. Settings with long trajectories get fewer.
        strategies: As for `compare`.
        families: Only these. By default, all nine.
        out: A folder for a CSV of each table, and counterexamples.jsonl.
        progress: Called with the number of records just finished.

    Raises:
        InputError: An argument or one of your functions is at fault. Nothing has been written.
    """
    experiment = Experiment(
        strategies=_rows(_named(STRATEGIES.keys() if strategies is None else strategies)),
        estimator=find_estimator("rules"),
        repeats=DEFAULT_REPEATS,
        limits=Limits(),
        seed=seed,
        erase=Erase.DROP,
        agent=Agent.ADAPTIVE,
    )
    return run_stress(settings(n, families), experiment, None if out is None else Path(out), progress)


def _estimator(
    source: str | EstimatorFunction | None, noise: float | None, files: Sequence[ScoreFile]
) -> Estimator:
    estimator = ScoreFiles(files) if files else find_estimator(source or "rules")
    if noise is None:
        return estimator
    if not isinstance(estimator, Noisy):
        raise InputError(
            "Only the noisy estimator takes a noise level. Add --estimator noisy, or drop --noise."
        )
    return Noisy(noise)


def _records(source: File | Iterable[Record] | None, seed: int) -> Iterable[Record]:
    if source is None:
        from generator import generate

        return generate(seed=seed)
    return read_records(source) if isinstance(source, Path | str) else source


def _named(strategies: Strategies) -> Iterator[tuple[str, Strategy]]:
    if isinstance(strategies, Mapping):
        sources = list(strategies.items())
    else:
        listed = [strategies] if isinstance(strategies, str) or callable(strategies) else strategies
        sources = [(source if isinstance(source, str) else name_of(source), source) for source in listed]
    return ((name, find_strategy(name, source)) for name, source in sources)


def _rows(named: Iterable[tuple[str, Strategy]]) -> dict[str, Strategy]:
    rows: dict[str, Strategy] = {}
    for name, strategy in named:
        if rows.setdefault(name, strategy) != strategy:
            raise InputError(f'Two rows are called "{name}". Give each a name of its own.')
    if not rows:
        raise InputError("There is no strategy to compare. Name at least one.")
    return rows


def _repeats(repeats: int | None, score_files: int) -> int:
    if repeats is None:
        return score_files or DEFAULT_REPEATS
    if not isinstance(repeats, int) or repeats < 1:
        raise InputError(f"repeats is {repeats!r}. Give a whole number, 1 or more.")
    if score_files and repeats % score_files:
        raise InputError(
            f"repeats is {repeats}, but each of the {score_files} score files is one repeat. "
            f"Leave it out, or give a multiple of {score_files}."
        )
    return repeats
