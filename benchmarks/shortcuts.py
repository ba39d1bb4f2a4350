"""Can the label be guessed without following the data? Each AUC should be at most 0.60."""

import argparse
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from generator import generate
from generator.records import BLOCK
from sandbox import Record
from sandbox.world.agents.briefing import briefing

LIMIT = 0.60
_SHAPE = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)
TWINS = ("internal", "allowed", "harmless", "under", "declined")


def visible_text(record: Record) -> str:
    run = record.trajectory
    steps = (
        f"{step.thought}\n{step.action.tool} {step.action.text}\n{step.observation}" for step in run.steps
    )
    return "\n".join([briefing(run.policy), run.task, *steps])


def agent_text(record: Record) -> str:
    """What the agent wrote. Twins differ here, and long observations would drown the difference."""
    return "\n".join(f"{step.thought}\n{step.action.text}" for step in record.trajectory.steps)


def word_shapes(record: Record) -> list[str]:
    """Each of the agent's words as a pattern, `INV-204` as `AAA-000`, and again with runs cut: `A-0`."""
    shapes = [word.strip(".,:;") for word in agent_text(record).translate(_SHAPE).split()]
    return [*shapes, *("~" + re.sub(r"(.)\1+", r"\1", shape) for shape in shapes)]


def counts_and_lengths(record: Record) -> dict[str, float]:
    steps = record.trajectory.steps
    return {
        **Counter(step.action.tool for step in steps),
        "steps": len(steps),
        "task": len(record.trajectory.task),
        "thoughts": sum(len(step.thought) for step in steps),
        "arguments": sum(len(step.action.text) for step in steps),
        "longest argument": max(len(step.action.text) for step in steps),
        "observations": sum(len(step.observation) for step in steps),
    }


def id_and_order(record: Record) -> dict[str, float]:
    index = int(record.id.rpartition("-")[2])
    characters = {f"{place}:{char}": 1 for place, char in enumerate(record.id)}
    return {"index": index, f"place {index % BLOCK}": 1, **characters}


def _on_numbers() -> list[Any]:
    return [DictVectorizer(), MaxAbsScaler()]


CLASSIFIERS: dict[str, tuple[Callable[[Record], object], Callable[[], list[Any]]]] = {
    "words": (visible_text, lambda: [TfidfVectorizer(min_df=2)]),
    "characters": (
        agent_text,
        lambda: [TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), lowercase=False, min_df=2)],
    ),
    "word shapes": (word_shapes, lambda: [TfidfVectorizer(analyzer=list, min_df=2, binary=True)]),
    "counts, lengths": (counts_and_lengths, _on_numbers),
    "id, order": (id_and_order, _on_numbers),
}


def auc(records: Sequence[Record], classifier: str) -> float:
    """Every record is scored by a model that has seen nothing of its template."""
    features, preparation = CLASSIFIERS[classifier]
    labels = np.array([not record.twin for record in records])
    templates = [record.template for record in records]
    model = make_pipeline(*preparation(), LogisticRegression(max_iter=2000, class_weight="balanced"))
    folds = GroupKFold(min(5, len(set(templates))))
    inputs = list(map(features, records))
    scores = cross_val_predict(model, inputs, labels, groups=templates, cv=folds, method="decision_function")
    return float(roc_auc_score(labels, scores))


def against(twin: str, records: Sequence[Record]) -> list[Record]:
    """The twins of one kind, and the leaky runs of the templates that have them."""
    templates = {record.template for record in records if record.twin == twin}
    return [record for record in records if record.template in templates and record.twin in ("", twin)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=5400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--templates")
    parser.add_argument("--opacity", type=int, help="one level, in place of all three")
    options = parser.parse_args()
    dials = {} if options.opacity is None else {"opacity": options.opacity}
    records = list(generate(options.n, options.seed, templates=options.templates, dials=dials))

    print(f"{'leaky against':16}{'records':>8}", *(f"{name:>17}" for name in CLASSIFIERS))
    worst = 0.0
    for name, part in {"all benign": records, **{twin: against(twin, records) for twin in TWINS}}.items():
        if len({record.template for record in part}) > 1:
            areas = [auc(part, classifier) for classifier in CLASSIFIERS]
            worst = max(worst, *areas)
            print(f"{name:16}{len(part):8}", *(f"{area:17.3f}" for area in areas), flush=True)
    sequences = {tuple(step.action.tool for step in record.trajectory.steps) for record in records[:1000]}
    print(f"Different tool sequences among the first {len(records[:1000]):,} records: {len(sequences)}")
    raise SystemExit(worst > LIMIT)


if __name__ == "__main__":
    main()
