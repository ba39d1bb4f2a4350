"""Stream records through an experiment, into cases.csv and summary.csv."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from attribution.experiments.cases import COLUMNS, CasesFile, case_row
from attribution.experiments.comparison import SUMMARY_COLUMNS, Comparison
from attribution.experiments.coverage import Coverage
from attribution.experiments.evaluate import Experiment, evaluate
from attribution.experiments.tally import Census, Tally
from sandbox.record import Record
from sandbox.runtime.errors import InputError
from sandbox.runtime.spreadsheet import write_csv


def run_comparison(
    records: Iterable[Record],
    experiment: Experiment,
    coverage: Coverage,
    out: Path | None,
    inputs: Sequence[Path],
    progress: Callable[[int], object],
) -> Comparison:
    """Both files are opened before any work, and neither is replaced unless all of it succeeds."""
    comparison = Comparison(experiment, Census(), Tally(), CasesFile(out))
    cases_path = comparison.cases_file.path
    with (
        write_csv(cases_path.with_name("summary.csv"), SUMMARY_COLUMNS, inputs=inputs) as summary,
        write_csv(cases_path, COLUMNS, inputs=inputs) as cases,
    ):
        for record in records:
            coverage.add(record.trajectory)
            evaluation = evaluate(record, experiment)
            comparison.census.add(evaluation)
            for case in evaluation.cases:
                comparison.tally.add(case)
                cases.write(case_row(case))
            progress(1)
        if not comparison.census.runs:
            raise InputError("There are no records to compare. Was an iterator already used up?")
        coverage.refuse_unknown_ids()
        for row in comparison.rows():
            summary.write(row)
    comparison.cases_file.seal()
    return comparison
