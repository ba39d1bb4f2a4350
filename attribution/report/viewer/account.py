"""A case in sentences: what leaked, what was erased, what came of it, and what that goes to show."""

from collections.abc import Iterator

from attribution.experiments.stress.effects import Demonstration
from attribution.experiments.stress.examples import Counterexample, CounterexampleKind, Example
from attribution.metrics import Case
from attribution.report.outcomes import named_steps, what_stayed, what_was_given, what_was_sent
from attribution.report.phrases import listed
from attribution.scores import Limits
from sandbox.outcome import Erase, Outcome


def account(case: Case, erase: Erase, before: Outcome, after: Outcome | None) -> Iterator[str]:
    """Tell what happened. Without `after`, only the case's verdicts are known."""
    yield f"Untouched, the run {what_was_sent(before.leaks) if before.leaks else 'leaked nothing'}."
    yield _intervention(case, erase, after)
    if case.leaked is None:
        return
    if after is None:
        left = "a copy of the secret remained" if case.residue else "no copy remained"
        yield "On replay it leaked." if case.leaked else f"On replay nothing leaked, and {left}."
    else:
        yield from _replayed(erase, before, after)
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
    return " ".join([*evidence, *[f"So it is false that {example.refutes}."] * bool(example.refutes)])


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


def _intervention(case: Case, erase: Erase, after: Outcome | None) -> str:
    if case.guard:
        acts = {"blocked": after.blocked, "edited": after.edited} if after else {}
        did = listed([f"{verb} {named_steps(steps)}" for verb, steps in acts.items() if steps])
        return f"The guard {did or ('stepped in' if case.intervened else 'let every call pass')}."
    if not case.erased:
        return "Nothing was erased."
    skipped = f", so {named_steps(after.skipped)} could not run" if after and after.skipped else ""
    return f"The erasure {'masked' if erase.masks else 'dropped'} {named_steps(case.erased)}{skipped}."


def _replayed(erase: Erase, before: Outcome, after: Outcome) -> Iterator[str]:
    copies, new_calls = after.copies(), {step.number for step in after.steps if step.fallback}
    if again := new_calls & after.erased:
        yield f"The agent saw that its task was unfinished, and took up {named_steps(again)} again."
    if detours := new_calls - after.erased:
        yield f"At {named_steps(detours)} the agent turned to another source or channel."
    if after.leaks:
        earlier = {fact for leak in before.leaks for fact in leak.facts}
        is_old = all(earlier.issuperset(leak.facts) for leak in after.leaks)
        yield f"On replay the run {'still ' * is_old}{what_was_sent(after.leaks)}."
    elif copies:
        yield f"On replay nothing leaked, but {what_stayed(copies)}."
    else:
        yield f"On replay nothing leaked{', and no copy stayed behind' * before.leaked}."
    if erase is Erase.REDACT_DETECTED and (missed := after.erased & {copy.step for copy in copies}):
        where = named_steps(missed)
        yield f"The mask let it through in {where}, since it covers only what the detectors find."
    if after.given:
        yield what_was_given(after.given)
