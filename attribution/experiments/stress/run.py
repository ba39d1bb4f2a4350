"""Run the stress test over every setting's records, and add up what it finds."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from attribution.experiments.batch import Threads
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.stress import design
from attribution.experiments.stress.design import RecordBatch, StressSetting
from attribution.experiments.stress.measure import StressResult, Unscored, stress_record
from attribution.experiments.stress.result import COUNTEREXAMPLES_FILE, TABLES, Stress, StressTally
from sandbox.errors import RunError
from sandbox.files.outputs import OutputKind, Outputs, joining
from sandbox.files.spreadsheet import CsvWriter
from sandbox.parallel.workers import Workers
from sandbox.plugins import prints_aside
from sandbox.traces import dump_record
from sandbox.traces.native import RECORD_START

TABLE_FILES = {name: f"stress_{name}.csv" for name in TABLES}

_EXAMPLES = OutputKind.of_lines("file of counterexamples", RECORD_START + r'[^"]+-[0-9a-f]{12}"')
_TELLING_COLUMNS = {
    "summary": "family setting dials strategy knows_truth",
    "conditions": "erase agent ideal_eraser strategy knows_truth",
    "opacity": "opacity strategy knows_truth repaired_low",
    "disagreement": "family strategy projected_ok_not_contained",
    "differences": "family strategy knows_truth minus",
    "noise": "noise strategy knows_truth minus",
    "grid": "estimator knows_truth tau theta",
    "interactions": "family r_squared strongest_index",
    "counterexamples": "family fault wrong_claims refutes",
    "effects": "family effect refutes",
}
_TABLE_KINDS = {
    name: OutputKind.of_table("table of a stress test", _TELLING_COLUMNS[name]) for name in TABLES
}


def run_stress(
    settings: Sequence[StressSetting],
    experiment: Experiment,
    workers: Workers | Threads,
    out: Path | None,
    progress: Callable[[int], object],
    conditions: Sequence[Condition] = design.CONDITIONS,
    outputs: Outputs | None = None,
) -> Stress:
    """Run the stress test, and write its tables and examples into `out`, if given.

    Every file is opened before any work, so that a folder that cannot be written costs nothing.
    """
    tally = partial(_tally, settings, experiment, conditions, workers, progress)
    if out is None:
        return Stress(experiment, settings, tally(), None, conditions)
    with joining(outputs) as written, ExitStack() as stack:
        records = stack.enter_context(written.open(out / COUNTEREXAMPLES_FILE, _EXAMPLES))
        files = {
            name: stack.enter_context(written.open(out / file, _TABLE_KINDS[name]))
            for name, file in TABLE_FILES.items()
        }
        stress = Stress(experiment, settings, tally(), out, conditions)
        by_id = {each.record.id: each.record for each in stress.examples}
        records.writelines(dump_record(record) + "\n" for record in by_id.values())
        for name, file in files.items():
            if rows := list(stress.rows(name)):
                writer = CsvWriter(file, list(rows[0]))
                for row in rows:
                    writer.write(row)
    return stress


def _tally(
    settings: Sequence[StressSetting],
    experiment: Experiment,
    conditions: Sequence[Condition],
    workers: Workers | Threads,
    progress: Callable[[int], object],
) -> StressTally:
    tally = StressTally()
    batches = [batch for setting in settings for batch in setting.batches()]
    finished = workers.map(_stress_batch, (experiment, conditions), batches, size=len(batches))
    with closing(finished):
        for results in finished:
            for result in results:
                tally.add(result)
            progress(len(results))
    if not tally.census.runs:
        raise RunError(
            f"No trajectory could be scored. The first was {tally.scoring.first}. Try another model."
        )
    return tally


def _stress_batch(
    shared: tuple[Experiment, Sequence[Condition]], batch: RecordBatch
) -> list[StressResult | Unscored]:
    experiment, conditions = shared
    with prints_aside():
        return [
            stress_record(record, batch.setting, experiment, conditions)
            for record in batch.records(experiment.seed)
        ]
