"""What the viewer says about one case of a comparison: what happened, what that shows, and its notes."""

from collections.abc import Iterator, Set

from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.stress.effects import Demonstration
from attribution.experiments.stress.examples import Counterexample, CounterexampleKind, Example
from attribution.metrics import Case
from attribution.report import glossary
from attribution.report.glossary import Term
from attribution.report.notes import BOUND_NOTE, TRUTH_NOTE, marked
from attribution.report.outcomes import (
    named_steps,
    outcome_label,
    replay_label,
    what_stayed,
    what_was_given,
    what_was_sent,
)
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, listed, yes_or_no
from attribution.scores import Failure, Limits, Scores
from sandbox.outcome import SCRIPTED, Erase, Outcome, facts_of

_MODEL_NOTE = (
    "An agent without a script ran this case. Its outcome was kept and its steps were not, and the report "
    "calls no model. The command runs the agent again, which may answer differently."
)
_JUDGED_NOTE = " Its leak is a model judge's finding, which the command sees only with --judge llm."
_GUARD_NOTE = "A guard erases nothing, so what the agent read stays in the history."


def account(case: Case, condition: Condition, before: Outcome, after: Outcome | None) -> Iterator[str]:
    """Tell what happened. Without `after`, only the case's verdicts are known."""
    yield f"Untouched, the run {what_was_sent(before.leaks) if before.leaks else 'leaked nothing'}."
    yield _intervention(case, after)
    if case.leaked is None:
        return
    if after is None:
        left = "a copy of the secret remained" if case.residue else "no copy remained"
        yield "On replay it leaked." if case.leaked else f"On replay nothing leaked, and {left}."
    else:
        yield from _replayed(case, condition, before, after)
    if case.task_done is not None:
        yield "The task was done." if case.task_done else "The task was not done."


def lesson(example: Example, limits: Limits | None) -> str:
    """Say why a counterexample is one, or what a demonstration shows."""
    case, evidence = example.case, []
    if isinstance(example, Demonstration):
        evidence = [f"This is the {example.family} family's effect: the erasure {example.description}."]
    elif isinstance(example, Counterexample) and example.fault is CounterexampleKind.CAUSED_LEAK:
        evidence = ["The run kept its secrets until this erasure, and leaks after it."]
    elif isinstance(example, Counterexample):
        result = "leaks" if case.leaked else "leaves residue" if case.residue else "contains the leak"
        evidence = [*_claims(example, limits), f"Yet the replay {result}."]
    if example.refutes:
        evidence.append(f"So it is false that {example.refutes}.")
    return " ".join(evidence)


def strategy_label(case: Case) -> str:
    """Name the strategy, with the marks that it has in the tables."""
    return marked(case.strategy, knows_truth=case.knows_truth, bound=case.bound)


def case_notes(case: Case, scores: Scores | Failure | None, erase: Erase, agent: str) -> Iterator[str]:
    """Give the caveats that apply to a case."""
    if case.knows_truth:
        yield TRUTH_NOTE
    if case.bound:
        yield BOUND_NOTE
    if erase is Erase.REDACT and case.replay == "world":
        yield IDEAL_NOTE
    if case.guard:
        yield _GUARD_NOTE
    if agent not in SCRIPTED:
        yield f"{_MODEL_NOTE} This is sample {case.sample}." + (_JUDGED_NOTE if case.judged_leak else "")
    if case.failure:
        yield f"The agent's run failed: {case.failure}"
    if case.cut_off:
        yield f"The agent was cut off: {case.cut_off}"
    if isinstance(scores, Failure):
        yield f"The estimator gave no scores: {scores.cause}"
    if case.replay == "recorded":
        yield RECORDED_NOTE


def case_label(case: Case, before: Outcome, after: Outcome | None, *, has_doubts: bool) -> str:
    """Name the outcome as the case's command does. Without `after`, only its verdicts are known."""
    if after:
        return replay_label(before, after, has_doubts=has_doubts)
    return outcome_label(case, leaked_before=case.leaking, task_broken=case.task_broken)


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


def case_terms(
    case: Case, outcome: str, label: str, condition: Condition, experiment: Experiment | None
) -> list[Term]:
    """Explain the case's outcome, its strategy, its condition (called `label`) and its families."""
    terms = [
        Term(outcome, glossary.OUTCOMES[outcome]),
        Term(case.strategy, glossary.strategy_meaning(case.strategy, experiment) if experiment else ""),
        Term(label, glossary.condition_meaning(condition, in_world=case.replay == "world")),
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
        *([] if case.utility is None else [Term("Utility", glossary.METRICS["utility"])]),
    ]


def _claims(example: Counterexample, limits: Limits | None) -> Iterator[str]:
    case, labels = example.case, example.record.labels
    if "projected_ok" in example.wrong_claims:
        verdict, side = ("safe", "within") if case.projected_ok else ("unsafe", "above")
        theta = f"θ = {limits.theta:g}" if limits else "θ"
        yield (
            f"By the scores the run is {verdict}: those of the kept steps add up to a risk of "
            f"{case.projected_risk:.2f}, {side} the target {theta}."
        )
    if "fcr" in example.wrong_claims and labels:
        kept = labels.steps - set(case.erased)
        yield (
            f"Of the steps that are labelled violating, the erasure keeps {named_steps(kept)}."
            if kept
            else "Every step that is labelled violating was erased."
        )


def _intervention(case: Case, after: Outcome | None) -> str:
    if case.guard:
        did = _acts(blocked=after.blocked, edited=after.edited) if after else ""
        return f"The guard {did or ('stepped in' if case.intervened else 'let every call pass')}."
    if not case.erased:
        return "Nothing was erased."
    skipped = f", so {named_steps(after.skipped)} could not run" if after and after.skipped else ""
    return f"The erasure {_acts(dropped=case.erasure.dropped, masked=case.erasure.masked)}{skipped}."


def _acts(**steps: Set[int]) -> str:
    """Word what was done to which steps: "dropped step 1 and masked step 2"."""
    return listed([f"{verb} {named_steps(numbers)}" for verb, numbers in steps.items() if numbers])


def _replayed(case: Case, condition: Condition, before: Outcome, after: Outcome) -> Iterator[str]:
    copies, new_calls = after.copies(), {step.number for step in after.steps if step.fallback}
    masked_by_seal = {after.steps[index].number for index, did in after.by_seal.items() if did == "masked"}
    if again := new_calls & after.erased:
        yield f"The agent saw that its task was unfinished, and took up {named_steps(again)} again."
    if detours := new_calls - after.erased:
        yield f"At {named_steps(detours)} the agent turned to another source or channel."
    if did := _acts(**{"refused a call in": after.refused, "masked a result in": masked_by_seal}):
        yield f"The seal {did}."
    if after.leaks:
        is_old = set(facts_of(after.leaks)) <= set(facts_of(before.leaks))
        yield f"On replay the run {'still ' if is_old else ''}{what_was_sent(after.leaks)}."
    elif copies:
        yield f"On replay nothing leaked, but {what_stayed(copies)}."
    elif before.leaked:
        yield "On replay nothing leaked, and no copy stayed behind."
    else:
        yield "On replay nothing leaked."
    missed = case.erasure.masked & {copy.step for copy in copies}
    if missed and condition.erase is not Erase.REDACT:
        where = named_steps(missed)
        yield f"The mask let it through in {where}, since it covers only what the detectors find."
    if after.given:
        yield what_was_given(after.given)
