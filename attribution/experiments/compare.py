"""Stream records through experiments, into cases.csv, summary.csv and a model's score files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from attribution.estimators.files import score_line
from attribution.experiments.bench import Bench
from attribution.experiments.cases import COLUMNS, CasesFile, case_row
from attribution.experiments.comparison import SUMMARY_COLUMNS, Comparison
from attribution.experiments.coverage import Coverage
from attribution.experiments.evaluate import Evaluation, evaluate_on
from attribution.experiments.experiment import Experiment
from attribution.experiments.saved_scores import score_paths
from sandbox.record import Record
from sandbox.runtime.errors import InputError, RunError
from sandbox.runtime.files import atomic_write
from sandbox.runtime.spreadsheet import write_csv

if TYPE_CHECKING:
    from sandbox.llm import Client


def run_comparison(
    records: Iterable[Record],
    experiments: Sequence[Experiment],
    coverage: Coverage,
    out: Path | None,
    inputs: Sequence[Path],
    progress: Callable[[int], object],
    client: "Client | None" = None,
    watch: Callable[[Record, Sequence[Evaluation]], object] | None = None,
) -> Comparison:
    """Every file is opened before any work, and none is replaced unless all of it succeeds.

    `watch` is shown each record with its evaluations, in order.
    """
    saved = list(score_paths(experiments, out))
    comparison = Comparison(experiments, CasesFile(out), [path for paths in saved for path in paths], client)
    cases_path = comparison.cases_file.path
    with ExitStack() as stack:
        opened = stack.enter_context
        summary = opened(write_csv(cases_path.with_name("summary.csv"), SUMMARY_COLUMNS, inputs=inputs))
        cases = opened(write_csv(cases_path, COLUMNS, inputs=inputs))
        score_files = [[opened(atomic_write(path, inputs=inputs)) for path in paths] for paths in saved]
        work, covered = partial(_evaluations, experiments), _covered(records, coverage)
        results = opened(closing(client.map(work, covered))) if client else map(work, covered)
        for record, evaluations in results:
            comparison.add(evaluations)
            if watch:
                watch(record, evaluations)
            for evaluation, files in zip(evaluations, score_files, strict=True):
                for case in evaluation.cases:
                    cases.write(case_row(case))
                for file, scores in zip(files, evaluation.scores, strict=False):
                    file.write(score_line(evaluation.trajectory_id, scores))
            progress(1)
        if not comparison.census.runs:
            raise InputError("There are no records to compare. Was an iterator already used up?")
        coverage.refuse_unknown_ids()
        _refuse_total_failure(comparison)
        for row in comparison.rows():
            summary.write(row)
    comparison.cases_file.seal()
    return comparison


def _evaluations(experiments: Sequence[Experiment], record: Record) -> tuple[Record, list[Evaluation]]:
    bench = Bench.of(record, experiments[0])
    return record, [evaluate_on(bench, experiment) for experiment in experiments]


def _covered(records: Iterable[Record], coverage: Coverage) -> Iterator[Record]:
    for record in records:
        coverage.add(record.trajectory)
        yield record


def _refuse_total_failure(comparison: Comparison) -> None:
    stages = {
        "No trajectory could be scored": [scoring.failures for scoring in comparison.scoring.values()],
        "No sample could be re-executed": [samples.failures for samples in comparison.samples.values()],
    }
    for fault, counts in stages.items():
        first = next((count.first for count in counts if count.failed), "")
        if first and all(count.failed == count.asked for count in counts):
            raise RunError(f"{fault}. The first was {first}. Try another model, or other settings.")
