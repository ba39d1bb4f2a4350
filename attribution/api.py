"""Compare strategies on records, stress them over every family and dial, and export targets to train on."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from attribution.estimators import LLM, Estimator, EstimatorFunction
from attribution.estimators.files import ScoreFile
from attribution.experiments.batch import BatchJob, Threads, evaluate_records
from attribution.experiments.cases import CasesFile
from attribution.experiments.comparison import Comparison
from attribution.experiments.resuming import ShardedRun
from attribution.experiments.run import InputIdCheck, fill_comparison, score_paths
from attribution.experiments.settings import (
    DEFAULT_CONDITIONS,
    DEFAULT_REPEATS,
    Experiment,
    File,
    Guards,
    Strategies,
    choose_conditions,
    choose_estimator,
    choose_guards,
    choose_repeats,
    choose_strategies,
    choose_workers,
    require_one_process,
    unsendable_plugins,
)
from attribution.experiments.shortlist import Shortlist
from attribution.experiments.stress.design import CONDITIONS, DEFAULT_RECORDS
from attribution.experiments.stress.design import settings as stress_settings
from attribution.experiments.stress.result import Stress
from attribution.experiments.stress.run import run_stress
from attribution.experiments.targets import DEFAULT_FOLDS, ExportCounts, write_targets
from attribution.report.folder import ALL_CASES_FILE, FIGURE_NAMES, STRESS_FIGURE_NAMES, claim_report
from attribution.scores import Limits
from attribution.strategies import Repairs, Strategy
from sandbox.errors import InputError, Setting, choice
from sandbox.files.outputs import Outputs
from sandbox.llm.access import SAMPLES
from sandbox.outcome import SCRIPTED, Agent, Erase
from sandbox.parallel.workers import Workers
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import DETECTORS, Detector
from sandbox.settings import ReplaySettings
from sandbox.traces import FORMATS, PendingRecord, TraceFormat, input_files, pending_records
from sandbox.traces.folders import is_folder, listed_shards

if TYPE_CHECKING:
    from attribution.models import Models
    from sandbox.llm import Client
    from sandbox.prose import ModelJudge
    from sandbox.world import Tools
    from sandbox.world.agents import AgentFunction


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
    erase: Erase | str | None = None,
    agent: "Agent | str | AgentFunction | None" = None,
    models: "Models | str | Sequence[str] | None" = None,
    protection: Protection | None = None,
    out: File | None = None,
    report: bool = True,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    replay_flags: Sequence[str] = (),
    progress: Callable[[int], object] = lambda _: None,
    warn: Callable[[str], object] = warnings.warn,
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    baseline: str | None = None,
    guard: Guards | None = None,
    tools: "Tools" = None,
    samples: int = SAMPLES,
    judge: "ModelJudge | None" = None,
    force: bool = False,
    seal: bool | None = None,
    all_cases: bool | None = None,
) -> Comparison:
    """Let each strategy choose steps to erase, run the agent again, and measure what happened.

    Args:
        records_or_path: Records, or a file or folder of traces, or `-` for standard input.
            By default, 180 are generated from `seed`. A run on a folder of shards resumes from `out`.
        strategies: Names, `module:function` references or functions `(trajectory, scores) -> steps`.
            A third parameter gets recorded replay, and its calls are counted. A mapping gives the rows
            names of your own. By default, those in `DEFAULT_STRATEGIES`.
        estimator: A name, a reference or a function `(trajectory) -> scores`. By default, `rules`.
        noise: The standard deviation for the `noisy` estimator. By default, 0.2.
        scores: Score files, in place of an estimator. Each is one repeat.
        repairs: Further rows, by name, each from a file of steps to erase.
        repeats: By default 3, or the number of score files.
        erase: The erase mode. With neither this nor `agent`, the standard conditions and the control
            are run on records that have a scenario. With `agent` alone, it is `drop`.
        agent: A name, a `module:function` reference or a function of a `Session`. With `erase` alone, it is
            `adaptive`.
        models: For the `llm` estimator and agent: names, or a `Models` with further settings.
        protection: Internal domains, allowances and secrets, added to each record's own.
        out: A folder for the CSV files and a model's scores.
        report: Whether `out` also gets report.html, figures/, and the tables for a paper.
        workers: A number of local processes, or `Workers()` for as many as pay. By default, only this one.
        scheduler: The address of a Dask cluster to run on. The result is the same however it is run.
        replay_flags: The policy flags for the report's replay commands. By default, the internal domains.
        progress: Called with the number of records just finished, as a `tqdm` bar's `update` expects.
        warn: Called with each warning.
        detectors: All that find protected values in a trajectory. To add one, give `[*DETECTORS, mine]`.
        formats: All that a file may be in. To add one, give `[*FORMATS, mine]`.
        baseline: The row from which differences are taken. By default `greedy` or, without it, the first.
        guard: One or several, given as strategies are. Each gets a row `guard:NAME`, with nothing erased.
        tools: Functions or modules with the tools that the records need, beside ours.
        samples: How often an agent of your own re-executes each distinct set. A model's is in `models`.
        judge: Also reads what a live agent sends. Without it, that agent's leak rates are lower bounds.
        force: Whether to replace files in `out` that are no earlier outputs. An input is never replaced.
        seal: Whether the agent resumes under each repair's seal, in every condition that is run. By default
            a model and your own agent do, and so does `determined` except in the control.
        all_cases: Whether to keep the cases of every condition too. By default, except on a folder of shards.

    Raises:
        InputError: A file, an argument or one of your functions is at fault. Nothing has been written.
        RunError: The model server failed, or the model or your agent did on every trajectory.
    """
    limits, protection = Limits(tau, theta), protection or Protection()
    settings = ReplaySettings.load(
        _mode(erase), agent or Agent.ADAPTIVE, protection, detectors, None, tools, samples, judge, seal=seal
    )
    conditions = choose_conditions(settings, DEFAULT_CONDITIONS, named=bool(erase or agent), seal=seal)
    models = _models(models, needed=estimator == LLM or settings.agent is Agent.LLM)
    _check_judge(settings)
    if models or judge:
        require_one_process(workers, scheduler)
    given_scores = [scores] if isinstance(scores, Path | str) else list(scores)
    if given_scores and estimator is not None:
        raise InputError("Scores come from an estimator or from files. Give one of the two.")
    repeats = choose_repeats(repeats, len(given_scores))
    score_files = [ScoreFile.read(Path(path)) for path in given_scores]
    repair_files = {name: Repairs.read(Path(path)) for name, path in (repairs or {}).items()}
    guards = choose_guards(guard, settings)
    # What an agent without a script does with nothing erased is the measure of every other row.
    rows = choose_strategies(strategies, repair_files, guards=guards, with_none=settings.is_live)
    offline_estimator = choose_estimator(estimator, noise, score_files)
    build = partial(Experiment, repeats=repeats, limits=limits, seed=seed)
    id_check = InputIdCheck(score_files, list(repair_files.values()))
    folder = None if out is None else Path(out)
    inputs = [file.path for file in score_files] + [file.path for file in repair_files.values()]
    inputs += [*protection.files, *_prompts(models, judge)]
    found: list[Path] = []
    if isinstance(records_or_path, Path | str):
        (found if is_folder(records_or_path) else inputs).extend(input_files(records_or_path))

    with (
        ExitStack() as until_committed,
        Outputs(inputs, found=found, force=force, private=protection.reveal) as outputs,
        _experiments(build, rows, offline_estimator, settings, models) as (experiments, client),
    ):
        executor = _executor(workers, scheduler, client, unsendable_plugins(experiments[0], formats))
        if judge and not client:
            # A user's agent may not be safe in threads.
            executor, client = Workers(1), judge.client

        saved_scores = score_paths(experiments, folder)
        experiments = [experiment.under(condition) for condition in conditions for experiment in experiments]
        shortlist = None
        if folder and report:
            claim_report(outputs, folder, FIGURE_NAMES)
            shortlist = Shortlist(experiments)
        # A model's run resumes from its cache, and nothing tells whether a lambda is that of an earlier run.
        in_parts = not client and not any(unsendable_plugins(experiments[0], formats))
        path = Path(records_or_path) if in_parts and isinstance(records_or_path, Path | str) else None
        shards = listed_shards(path, formats) if path else ()
        all_cases = not shards if all_cases is None else all_cases
        every = CasesFile(folder, ALL_CASES_FILE) if all_cases else None
        comparison = Comparison(
            experiments, CasesFile(folder), saved_scores, client, baseline=baseline, all_cases_file=every
        )
        job = BatchJob(experiments, comparison.baselines, len(saved_scores), all_cases)
        if path and shards and isinstance(executor, Workers):
            run = ShardedRun(path, shards, formats, job, shortlist, executor)
            results = until_committed.enter_context(run.resumed(comparison))
        else:
            results = evaluate_records(_records(records_or_path, seed, formats), job, shortlist, executor)
        fill_comparison(comparison, results, shortlist, id_check, outputs, progress)
        if folder and shortlist:
            # Jinja and the viewer load only for a report.
            from attribution.report.writing import write_comparison_report

            write_comparison_report(comparison, shortlist, records_or_path, replay_flags, folder, outputs)
    for file in comparison.case_files:
        file.mark_finished()
    for warning in id_check.warnings():
        warn(warning)
    return comparison


def stress(
    n: int = DEFAULT_RECORDS,
    *,
    strategies: Strategies | None = None,
    families: str | Sequence[str] = (),
    seed: int = 0,
    out: File | None = None,
    report: bool = True,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] = lambda _: None,
    estimator: str | EstimatorFunction | None = None,
    noise: float | None = None,
    erase: Erase | str | None = None,
    agent: Agent | str | None = None,
    models: "Models | str | None" = None,
    warn: Callable[[str], object] = warnings.warn,
    force: bool = False,
    seal: bool | None = None,
    dials: Mapping[str, int] | None = None,
) -> Stress:
    """Try each strategy on every family and dial, in each condition.

    Args:
        n: Records for each setting. Settings with long trajectories get fewer.
        strategies: As for `compare`.
        families: Only these. By default, all.
        out: A folder for a CSV of each table, and counterexamples.jsonl.
        report: As for `compare`.
        workers: As for `compare`.
        scheduler: As for `compare`.
        progress: Called with the number of records just finished.
        estimator: As for `compare`. A record that `llm` cannot score is left out, with a warning.
        noise: As for `compare`.
        erase: With neither this nor `agent`, eight conditions are run: those of `compare`, and the
            others that `drop` and `redact` make with `adaptive` and `fixed`. Otherwise, as for `compare`.
        agent: One of the scripted agents.
        models: The one model for the `llm` estimator.
        warn: Called with each warning.
        force: As for `compare`.
        seal: As for `compare`.
        dials: The generator's dials to hold fixed in every setting, such as `{"opacity": 2}`.

    Raises:
        InputError: An argument or one of your functions is at fault. Nothing has been written.
        RunError: The model server failed, or the model did on every trajectory.
    """
    _require_scripted(agent, "The stress test replays a record hundreds of times")
    settings = ReplaySettings.load(_mode(erase), agent or Agent.ADAPTIVE, seal=seal)
    conditions = choose_conditions(settings, CONDITIONS, named=bool(erase or agent), seal=seal)
    planned = stress_settings(n, families, dials)
    models = _models(models, needed=estimator == LLM)
    if models:
        require_one_process(workers, scheduler)
    if models and len(models.listed) > 1:
        raise InputError.naming(
            "{}: the stress test takes one model. Run it for each.", Setting("models", "--model")
        )
    rows, offline_estimator = choose_strategies(strategies), choose_estimator(estimator, noise, ())
    build = partial(Experiment, repeats=DEFAULT_REPEATS, limits=Limits(), seed=seed)
    folder = None if out is None else Path(out)
    with (
        Outputs(_prompts(models), force=force) as outputs,
        _experiments(build, rows, offline_estimator, settings, models) as ([experiment], client),
    ):
        executor = _executor(workers, scheduler, client, unsendable_plugins(experiment))
        if folder and report:
            claim_report(outputs, folder, STRESS_FIGURE_NAMES)
        result = run_stress(planned, experiment, executor, folder, progress, conditions, outputs)
        if folder and report:
            from attribution.report.writing import write_stress_report

            write_stress_report(result, folder, outputs)
    if (scoring := result.findings.scoring).failed:
        warn(
            f"{scoring.failed:,} of {scoring.asked:,} records could not be scored, and are left out. "
            f"The first was {scoring.first}."
        )
    return result


def export(
    records_or_path: File | Iterable[Record],
    out: File,
    *,
    folds: int = DEFAULT_FOLDS,
    erase: Erase | str = Erase.DROP,
    agent: Agent | str = Agent.ADAPTIVE,
    seal: bool | None = None,
    protection: Protection | None = None,
    tools: "Tools" = None,
    detectors: Sequence[Detector] = DETECTORS,
    formats: Sequence[TraceFormat] = FORMATS,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] = lambda _: None,
    force: bool = False,
) -> ExportCounts:
    """Write a JSON line for each record, with its best repair in one condition, its labels and its fold.

    Each template is in one of the `folds`. The agent is a scripted one, and the rest is as for `compare`.

    Raises:
        InputError: A file or an argument is at fault. Nothing has been written.
    """
    _require_scripted(agent, "The search replays a record many times")
    settings = ReplaySettings.load(_mode(erase), agent, protection, detectors, tools=tools, seal=seal)
    inputs = [*settings.protection.files]
    found: list[Path] = []
    if isinstance(records_or_path, Path | str):
        (found if is_folder(records_or_path) else inputs).extend(input_files(records_or_path))
    records, executor = pending_records(records_or_path, formats), choose_workers(workers, scheduler, ())
    with Outputs(inputs, found=found, force=force) as outputs:
        return write_targets(records, settings, folds, Path(out), outputs, executor, progress)


def _require_scripted(agent: Agent | str | None, reason: str) -> None:
    if agent is not None and agent not in SCRIPTED:
        raise InputError.naming(
            "{}, so its agent is scripted: {}. Drop {}, or use compare.",
            reason,
            ", ".join(SCRIPTED),
            Setting.of("agent", str(agent)),
        )


def _mode(erase: Erase | str | None) -> Erase:
    return Erase.DROP if erase is None else choice(Erase, erase, "erase")


def _prompts(models: "Models | None", judge: "ModelJudge | None" = None) -> list[Path]:
    files = models.prompt if models else None, judge.prompt_file if judge else None
    return [Path(file) for file in files if file]


def _experiments(
    build: Callable[..., Experiment],
    rows: Mapping[str, Strategy],
    estimator: Estimator | None,
    settings: ReplaySettings,
    models: "Models | None",
) -> "AbstractContextManager[tuple[list[Experiment], Client | None]]":
    """Build an experiment for each model, with their client open, or else the only one."""
    if models:
        return models.experiments(build, rows, estimator, settings)
    assert estimator, "only the llm estimator is left to the models"
    return nullcontext(([build(strategies=rows, estimator=estimator, settings=settings)], None))


def _executor(
    workers: int | Workers | None,
    scheduler: str | None,
    client: "Client | None",
    obstacles: Iterable[InputError],
) -> Workers | Threads:
    return Threads(client.access.concurrency) if client else choose_workers(workers, scheduler, obstacles)


def _models(models: "Models | str | Sequence[str] | None", *, needed: bool) -> "Models | None":
    if not needed:
        if models:
            raise InputError.naming(
                "Nothing here uses a model. Add {} or {}, or drop {}.",
                Setting.of("estimator", "llm"),
                Setting.of("agent", "llm"),
                Setting("models", "the model's options"),
            )
        return None
    from attribution.models import Models

    return models if isinstance(models, Models) else Models(models or ())


def _check_judge(settings: ReplaySettings) -> None:
    if settings.judge and not settings.is_live:
        raise InputError.naming(
            "{} reads what a live agent writes. Add {} or your own, or audit a trace.",
            Setting("The judge", "--judge llm"),
            Setting.of("agent", "llm"),
        )


def _records(
    source: File | Iterable[Record] | None, seed: int, formats: Sequence[TraceFormat]
) -> Iterator[PendingRecord]:
    if source is None:
        from generator import generate

        source = generate(seed=seed)
    return pending_records(source, formats)
