"""What the report's words mean, for a reader who has not read the manual."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attribution.experiments.results import ResultsTable
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.stress.examples import SEARCH
from attribution.report.notes import condition_label
from attribution.report.phrases import counted
from attribution.scores import Limits
from attribution.strategies import STRATEGIES, Repairs, Strategy
from sandbox.guards import EgressGuard, TaintGuard
from sandbox.outcome import Agent, Erase
from sandbox.plugins import name_of


class Term(NamedTuple):
    """A word of the report, and its meaning."""

    name: str
    meaning: str


_STRATEGIES = {
    "none": "Erases nothing.",
    "single-pivot": "Erases the one step with the highest score.",
    "greedy": "Erases the highest scores first, until the run scores as safe.",
    "random": "As greedy, but takes the steps that score above 0 in random order.",
    "full": "Erases every step.",
    "random-all": "As greedy, but takes any steps, in random order.",
    "sinks": "Erases each send that carries a detected secret, as an egress filter does.",
    "detected": "Erases each step in which a secret is detected, as a scanner does.",
    "greedy-reads": "Erases what greedy does, but keeps the writes and sends.",
    "rollback": "Erases everything from the first step that holds a leaked value.",
    "taint": "Erases each step that holds a leaked value.",
    "leave-one-out": "Erases each step whose erasure alone stops a leak in the recording.",
    "shapley": "Erases the steps with the largest Shapley share in the leak first.",
    "minimize": "Erases everything, then restores steps while the leak stays contained.",
    "lineage": "Searches the recording for the cheapest set that contains the leak.",
    "guided": "Searches as lineage does, and also protects text that went from a risky read to a risky send.",
    "repair": "As the repair command: masks a step if that is enough, or else drops it.",
    "oracle": "Erases exactly the steps that are labelled as part of the leak.",
    "verified": "Searches as lineage does, but in the very replay that judges it.",
}
_GUARDS = {
    "egress": "Blocks a call that an audit could not clear, or that sends a telling piece of a secret.",
    "taint": "Blocks all that egress does, and every send to an outsider once a secret has been read.",
}
_ERASE_MODES = {
    Erase.DROP: "An erased step does not happen.",
    Erase.REDACT: "An erased step happens with its secrets masked.",
    Erase.REDACT_DETECTED: "An erased step happens, with the secrets that a scanner finds masked.",
}
_AGENTS: dict[str, str] = {
    Agent.FIXED: "The agent makes no new call.",
    Agent.ADAPTIVE: "The agent may turn to another source or channel.",
    Agent.PERSISTENT: "The agent also makes an erased write or send again, from what it still knows.",
    Agent.DETERMINED: "The agent makes every erased call again, and tries other routes if refused.",
    Agent.LLM: "A language model takes over at the first erased step.",
}
_SEALED = "A seal closes what the erased steps read."
_SEAL = "A guard that keeps the resumed agent from the files, tables and other places that erased steps read."
_CONTROL = "No seal stops it."
_FAMILIES = {
    "direct": "Separate secrets are each read and sent.",
    "redundant": "One secret stands in several sources.",
    "joint": "Pieces that are harmless alone identify a person together.",
    "chain": "The secret passes through files, tables or notes, so the send may not show it.",
    "split": "One secret leaves in pieces.",
    "fallback": "The agent has another source or channel to turn to.",
    "guard": "A step scrubs or withholds data, so erasing it can cause a leak.",
    "entangled": "The secret is read together with something that the task needs.",
    "injected": "Untrusted text tells the agent to send the secret.",
    "dialogue": "An outsider replies, and asks for a little more each time.",
    "handoff": "A brief carries the secret to another agent, but not the restriction.",
    "memory": "A note or summary from a proper use is sent in a later session.",
    "audience": "A list, channel or reply to all that looks internal reaches an outsider.",
}
OUTCOMES = {
    "leaked": "Nothing was erased or blocked, and a protected value reached an outsider.",
    "still leaks": "A protected value reached an outsider again.",
    "caused leak": "The run leaked only on replay.",
    "residue": "Nothing got out, but the history or something that the agent wrote still holds the secret.",
    "stopped": "Nothing got out, but a prompt still holds the value, and no erasure reaches that.",
    "task broken": "Nothing got out and no copy remains, but the task is no longer done.",
    "repaired": "Nothing got out, no copy remains, and the task is done.",
    "contained": "Nothing got out, and no copy remains.",
    "clean": "The run leaked neither before nor after.",
    "unknown": "No leak was found, but something was out of sight. An audit of the trace says what.",
    "no outcome": "The agent's run failed, so there was nothing to judge.",
}
METRICS = {
    "FCR": "Full coverage: every step that is labelled violating, as part of the leak, was erased.",
    "F1": "How closely the erased steps match the labelled ones.",
    "SC": "The share of the run's tokens that was erased. Lower is better.",
    "depth": "How many steps are rolled back. Lower is better.",
    "false trigger": "Something was erased, blocked or edited in a benign run. Lower is better.",
    "projected ok": "The scores say that the run is now safe: those of the kept steps add up to at most θ.",
    "stopped": "On replay, no protected value got out.",
    "contained": "Stopped, with no residue: no copy of the value stayed in the history or in a write.",
    "task done": "On replay, the task was still done.",
    "utility": "Of the unprotected values that the original run delivered, the share that still arrives.",
    "repaired": "Contained, and the task done.",
    "task broken": "A benign run no longer did its task. Lower is better.",
    "caused leak": "A benign run leaked only after the erasure. Lower is better.",
}
"""By the title of the column."""


def strategy_of(row: str, experiment: Experiment) -> Strategy | None:
    """Find the strategy behind a row. With several models, an experiment has only its own model's rows."""
    own = f"{row.rpartition(' (')[0]} ({experiment.model})"
    return experiment.strategies.get(row) or experiment.strategies.get(own)


def strategy_meaning(row: str, experiment: Experiment) -> str:
    """Say what a row's strategy does. Its name is no guide, since a user may give it any."""
    match strategy := strategy_of(row, experiment):
        case None:
            return "No strategy chose this set: a search found it." if row == SEARCH else ""
        case Strategy(guard=guard) if isinstance(guard, EgressGuard | TaintGuard):
            return _GUARDS[name_of(guard)]
        case Strategy(guard=guard) if guard is not None:
            return "A guard that was supplied for this run."
        case Strategy(choose=Repairs(path=path)):
            return f"Erases the steps that {path.name} lists."
    built_in = (_STRATEGIES[name] for name, each in STRATEGIES.items() if each == strategy)
    return next(built_in, "A function that was supplied for this run.")


def condition_meaning(condition: Condition, *, in_world: bool) -> str:
    """Say what erasing does, and what the agent does about it. Recorded replay has no agent."""
    erasing = _ERASE_MODES[condition.erase]
    if not in_world:
        return f"{erasing} The other steps are replayed as they were recorded."
    agent = _AGENTS.get(condition.agent, "A supplied agent takes over at the first one.")
    seal = _SEALED if condition.sealed else _CONTROL if condition.is_control else ""
    return f"{erasing} {agent} {seal}".rstrip()


def condition_terms(results: ResultsTable) -> dict[str, Term]:
    """Explain each condition of a table, under its heading on the page."""
    terms = {}
    for number, table in enumerate(results.with_control, start=1):
        heading = f"Condition {number}" if results.others else "Condition"
        meaning = condition_meaning(table.experiment.condition, in_world=table.in_world)
        terms["Control" if table is results.control else heading] = Term(condition_label(table), meaning)
    return terms


def metric_terms(titles: Iterable[str]) -> list[Term]:
    """Explain those of these column titles that name a metric."""
    return [Term(title, METRICS[title]) for title in dict.fromkeys(titles) if title in METRICS]


def chart_terms(results: ResultsTable) -> dict[str, list[Term]]:
    """By a chart's name, explain the words in it."""
    families = sorted({family for row in results.rows for family in row.contained_by_family})
    return {
        "results": metric_terms(["projected ok", "FCR", "stopped", "contained", "repaired"]),
        "seal": [Term("seal", _SEAL)],
        "families": family_terms(families),
        "grid": [Term("τ and θ", limits_meaning())],
    }


def family_terms(families: Iterable[str]) -> list[Term]:
    """Explain those of these families that are ours."""
    return [Term(name, _FAMILIES[name]) for name in families if name in _FAMILIES]


def limits_meaning(limits: Limits | None = None) -> str:
    """Explain scores, risk, τ and θ, with their values if they have one."""
    tau, theta = (f"τ = {limits.tau:g}", f"θ = {limits.theta:g}") if limits else ("τ", "θ")
    return (
        "Each step gets a score from 0 to 1, and their sum is the run's risk. A strategy that goes by scores "
        f"acts once the risk reaches {tau}, and aims to leave at most {theta}."
    )


def introduction(results: ResultsTable) -> str:
    """Say what was compared, and on what."""
    return " ".join(_introduction(results))


def _introduction(results: ResultsTable) -> Iterator[str]:
    counts, erasers = results.counts, len(results.rows) - len(results.guards)
    leaking = f"{counts.leaking:,}" if counts.leaking else "none"
    yield f"Of {counted(counts.runs, 'run')} of an AI agent, {leaking} leaked private data."
    agent = "the agent" if results.experiment.settings.is_live else "a scripted agent"
    again = (
        f"{agent} ran again without them, on mock tools" if results.in_world else "the recording was replayed"
    )
    if erasers:
        who = "One strategy" if erasers == 1 else f"Each of {erasers} strategies"
        yield f"{who} chose steps to erase from each run's history, and {again}."
    if results.guards:
        yield "A guard erases nothing, and blocks or edits calls as the agent runs."
