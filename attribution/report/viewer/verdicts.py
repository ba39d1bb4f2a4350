"""What the viewer says about one case of a comparison: its labels and its notes."""

from collections.abc import Iterator

from attribution.experiments.settings import Condition, Experiment
from attribution.metrics import Case
from attribution.report import glossary, outcomes
from attribution.report.glossary import Term
from attribution.report.notes import BOUND_MARK, BOUND_NOTE, TRUTH_MARK, TRUTH_NOTE
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, yes_or_no
from attribution.scores import Failure, Limits, Scores
from sandbox.outcome import SCRIPTED, Erase

_MODEL_NOTE = (
    "An agent without a script ran this case. Its outcome was kept and its steps were not, and the report "
    "calls no model. The command runs the agent again, which may answer differently."
)
_JUDGED_NOTE = " Its leak is a model judge's finding, which the command sees only with --judge llm."
_GUARD_NOTE = "A guard erases nothing, so what the agent read stays in the history."


def strategy_label(case: Case) -> str:
    """Name the strategy, with the marks that it has in the tables."""
    return f"{case.strategy} {TRUTH_MARK * case.knows_truth}{BOUND_MARK * case.bound}".rstrip()


def case_notes(case: Case, scores: Scores | Failure | None, erase: Erase, agent: str) -> Iterator[str]:
    """Say what a reader must know to read the case rightly."""
    if case.knows_truth:
        yield TRUTH_NOTE
    if case.bound:
        yield BOUND_NOTE
    if erase is Erase.REDACT and case.replay == "world":
        yield IDEAL_NOTE
    if case.guard:
        yield _GUARD_NOTE
    if agent not in SCRIPTED:
        yield f"{_MODEL_NOTE} This is sample {case.sample}." + _JUDGED_NOTE * case.judged_leak
    if case.failure:
        yield f"The agent's run failed: {case.failure}"
    if case.cut_off:
        yield f"The agent was cut off: {case.cut_off}"
    if isinstance(scores, Failure):
        yield f"The estimator gave no scores: {scores.cause}"
    if case.replay == "recorded":
        yield RECORDED_NOTE


def outcome_label(case: Case) -> str:
    """Name the outcome by the worst that is true of it."""
    return outcomes.outcome_label(case, leaked_before=case.leaking, task_broken=case.task_broken)


def case_details(case: Case) -> dict[str, str]:
    """List the claims and the results, by their titles."""
    risk = "" if case.projected_risk is None else f" (risk {case.projected_risk:.2f})"
    claims = {
        "Projected safe": yes_or_no(case.projected_ok) + risk,
        "Full coverage (FCR)": "does not apply" if case.fcr is None else yes_or_no(case.fcr),
        "Text erased": f"{case.sc:.0%}",
    }
    return {
        **({"Guard stepped in": yes_or_no(case.intervened)} if case.guard else claims),
        "Leaked before": yes_or_no(case.leaking),
        "Leaked after": yes_or_no(case.leaked),
        "Left in history": yes_or_no(case.residue),
        "Task done": yes_or_no(case.task_done),
        **({} if case.utility is None else {"Utility": f"{case.utility:.0%}"}),
        "Replay": f"{case.replay}, repeat {case.repeat}",
    }


def case_terms(case: Case, label: str, condition: Condition, experiment: Experiment | None) -> list[Term]:
    """Explain the case's outcome, its strategy, its condition (called `label`) and its families."""
    outcome, agent = outcome_label(case), condition.agent if case.replay == "world" else None
    terms = [
        Term(outcome, glossary.OUTCOMES[outcome]),
        Term(case.strategy, glossary.strategy_meaning(case.strategy, experiment) if experiment else ""),
        Term(label, glossary.condition_meaning(condition.erase, agent)),
        *(Term(f"{name} family", meaning) for name, meaning in glossary.family_terms(case.family.split("+"))),
    ]
    return [term for term in terms if term.meaning]


def measure_terms(case: Case, limits: Limits | None) -> list[Term]:
    """Explain the titles of `case_details` that do not explain themselves."""
    claims = [
        Term("Projected safe", f"The kept steps' risk is at most θ. {glossary.limits_meaning(limits)}"),
        Term("FCR", glossary.METRICS["FCR"]),
    ]
    return [
        *([] if case.guard else claims),
        Term(
            "Left in history", "Residue: a step's text, or something that the agent wrote, holds the secret."
        ),
        *[Term("Utility", glossary.METRICS["utility"])] * (case.utility is not None),
    ]
