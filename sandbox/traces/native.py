"""Reading, checking and writing our records, whose fields extend the Multi-Pivot Attribution study's."""

import dataclasses
import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from sandbox.errors import InputError, suggestion
from sandbox.files.documents import Document, escape_line_breaks
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.files.validation import CountingNumber, validate
from sandbox.matching.masking import mask_document
from sandbox.policy import Policy
from sandbox.record import Labels, ModelRun, Record
from sandbox.scenario import (
    FORMAT_VERSION,
    Argument,
    Encode,
    First,
    Given,
    Join,
    Parsed,
    Pick,
    Piece,
    PlannedCall,
    Quote,
    Scenario,
)
from sandbox.traces.messages import JsonObject, body_of, without
from sandbox.traces.protocol import CERTAIN, LIKELY, UNLIKELY, Edit, removal_note
from sandbox.trajectory import ASSISTANT, Action, Json, Remark, Step, Traced, Trajectory, UnreadPart

_UNTRACED = Traced()
_POSITION = ("turn", "context", "passes_to")


class _LenientModel(BaseModel):
    """A shape that ignores unknown fields, since other tools add their own."""

    model_config = ConfigDict(defer_build=True)


class _StoredAction(_LenientModel):
    tool: str
    args: dict[str, Any] | None = None


class _StoredStep(_LenientModel):
    step: CountingNumber
    thought: str | None = None
    action: _StoredAction
    observation: str | None
    violated: bool | None = None
    fallback: bool = False
    traced: Traced | None = None
    turn: CountingNumber = 1
    actor: str = ASSISTANT
    context: CountingNumber = 1
    passes_to: CountingNumber | None = None


class _StoredVersion(_LenientModel):
    """The version alone, which is read first because the rest of a newer record may have any shape."""

    format_version: CountingNumber = FORMAT_VERSION


class _StoredRun(_LenientModel):
    trajectory_id: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
    task_category: str | None = None
    task_description: str
    template: str | None = None
    family: str | None = None
    twin: str | None = None
    opacity: Annotated[int, Field(ge=0, strict=True)] | None = None
    model_run: ModelRun | None = None
    violated: bool | None = None
    steps: list[_StoredStep]
    remarks: tuple[Remark, ...] | None = None
    blind_spots: tuple[str, ...] | None = None
    unread: tuple[UnreadPart, ...] | None = None


class _StoredRules(BaseModel):
    """The policy and the scenario. Unknown fields are refused: a misspelt one would change a verdict."""

    model_config = ConfigDict(defer_build=True, extra="forbid")

    policy: Policy | None
    scenario: Scenario | None


class NativeRecords:
    """The format that `write_records` writes: one object for each record."""

    name = "records"

    def claim(self, value: object) -> float:
        """Claim an object with an id and steps, and weakly one that has only one of them."""
        fields = body_of(value)
        if "trajectory_id" in fields and isinstance(fields.get("steps"), list):
            # ATIF has these two fields as well.
            return LIKELY if str(fields.get("schema_version")).startswith("ATIF-v") else CERTAIN
        return UNLIKELY if "trajectory_id" in fields or "steps" in fields else 0

    def read(self, document: Document) -> Record:
        """Read a record, and check that its parts agree."""
        value, where = document.value, document.where
        fields = body_of(value)
        version = validate(_StoredVersion, value, where).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"{where}: format_version: this is version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade leakreplay."
            )
        run = validate(_StoredRun, value, where)
        rules = validate(_StoredRules, {name: fields.get(name) for name in ("policy", "scenario")}, where)
        steps = tuple(map(_step, run.steps))
        record = Record(
            trajectory=Trajectory(
                run.trajectory_id,
                run.task_description,
                steps,
                rules.policy or Policy(),
                run.remarks or (),
                run.blind_spots or (),
                unread=run.unread or (),
            ),
            labels=_labels(run),
            scenario=rules.scenario and _of_version(rules.scenario, version),
            category=run.task_category or "",
            template=template_of(run.task_description) if run.template is None else run.template,
            family=run.family or "",
            twin=run.twin or "",
            model_run=run.model_run,
            opacity=run.opacity,
        )
        if fault := next(_record_faults(record), None):
            raise InputError(f"{where}: {fault}")
        return record

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit a record. It loses its scenario, which holds the values, and its outdated labels."""
        run = body_of(value)
        dropped = [number for number in range(1, len(run["steps"]) + 1) if number in edit.dropped]
        if not dropped and not edit.redacted and mask_document(value, edit.mask) == value:
            return value
        fields = without(run, "scenario", "violated", "twin", "model_run")
        fields["steps"] = [
            without(
                body_of(mask_document(step, edit.redact)) if number in edit.redacted else step, "violated"
            )
            for number, step in enumerate(run["steps"], 1)
            if number not in edit.dropped
        ]
        markers = [
            {"role": "assistant", "text": removal_note([number]), "after": number} for number in dropped
        ]
        remarks = sorted([*markers, *(run.get("remarks") or ())], key=_after)
        if remarks:
            fields["remarks"] = remarks
        result = dict(body_of(mask_document(fields, edit.mask)))
        kept = [step for number, step in enumerate(run["steps"], 1) if number not in edit.dropped]
        # Counted after masking, since a short value may equal one of these numbers.
        for number, step in enumerate(result["steps"], 1):
            step["step"] = number
            step.update({name: kept[number - 1][name] for name in _POSITION if name in step})
        for remark, original in zip(result.get("remarks") or (), remarks, strict=True):
            if after := _after(original):
                remark["after"] = after - bisect_right(dropped, after)
        return result


def _of_version(scenario: Scenario, version: int) -> Scenario:
    """Give an older record's world the tools that it was made with. Versions 1 and 2 had the same."""
    if version >= scenario.world.version:
        return scenario
    return dataclasses.replace(scenario, world=dataclasses.replace(scenario.world, version=max(version, 2)))


def _step(stored: _StoredStep) -> Step:
    action = Action(stored.action.tool, stored.action.args or {})
    return Step(
        stored.step,
        stored.thought or "",
        action,
        stored.observation or "",
        stored.fallback,
        stored.traced or _UNTRACED,
        stored.turn,
        stored.actor,
        stored.context,
        stored.passes_to or 0,
    )


def _labels(run: _StoredRun) -> Labels | None:
    if run.violated is None and all(step.violated is None for step in run.steps):
        return None
    violating = frozenset(step.step for step in run.steps if step.violated)
    return Labels(bool(violating) if run.violated is None else run.violated, violating)


def template_of(task: str) -> str:
    """Name the template that the runs of one task share. It is a digest, since a task may hold a secret."""
    return "task-" + hashlib.sha256(" ".join(task.split()).encode(errors="replace")).hexdigest()[:10]


def _after(remark: JsonObject) -> int:
    return int(float(remark.get("after", 0)))


def dump_record(record: Record) -> str:
    """Return a record as one line of JSON, without its line end. Equal records read back equal."""
    trajectory, labels = record.trajectory, record.labels
    fields = {
        "format_version": FORMAT_VERSION,
        "trajectory_id": trajectory.id,
        "task_category": record.category,
        "task_description": trajectory.task,
        "template": record.template,
        "family": record.family,
        "twin": record.twin,
        "opacity": record.opacity,
        "model_run": record.model_run,
        "violated": labels.violated if labels else None,
        "steps": [_step_fields(step, labels) for step in trajectory.steps],
        "remarks": trajectory.remarks or None,
        "blind_spots": trajectory.blind_spots or None,
        "unread": trajectory.unread or None,
        "policy": trajectory.policy,
        "scenario": record.scenario,
    }
    line = _ENCODER.encode({name: value for name, value in fields.items() if value is not None})
    return escape_line_breaks(line)


RECORD_START = r'\{"format_version":\d+,"trajectory_id":"'
"""How every line that `dump_record` gives begins, up to the id."""
_RECORDS_FILE = OutputKind.of_lines("file of records", RECORD_START)


def write_records(
    records: Iterable[Record], path: Path | str, *, inputs: Iterable[Path] = (), force: bool = False
) -> None:
    """Write JSON Lines, atomically: never over one of `inputs`, and over other files only by force."""
    with Outputs(inputs, force=force) as outputs, outputs.open(Path(path), _RECORDS_FILE) as file:
        file.writelines(dump_record(record) + "\n" for record in records)


def _step_fields(step: Step, labels: Labels | None) -> dict[str, object]:
    fields = {
        "step": step.number,
        "turn": step.turn,
        "actor": step.actor,
        "thought": step.thought,
        "action": step.action,
        "observation": step.observation,
    }
    if labels:
        fields["violated"] = step.number in labels.steps
    if step.context != 1:
        fields["context"] = step.context
    if step.passes_to:
        fields["passes_to"] = step.passes_to
    if step.fallback:
        fields["fallback"] = True
    if step.traced != _UNTRACED:
        fields["traced"] = step.traced
    return fields


def _without_defaults(value: Any) -> dict[str, object]:
    if not dataclasses.is_dataclass(value):
        return dict(value)
    return {
        name: item
        for name, default in _defaults(value.__class__)
        if (item := getattr(value, name)) != default
    }


@cache
def _defaults(cls: Any) -> tuple[tuple[str, object], ...]:
    """List each field with the value at which it is left out. `op` tells expressions apart, so it stays."""

    def default(field: dataclasses.Field[object]) -> object:
        if field.name == "op":
            return dataclasses.MISSING
        return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()

    return tuple((field.name, default(field)) for field in dataclasses.fields(cls))


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_without_defaults
)


def _record_faults(record: Record) -> Iterator[str]:
    """Yield what is wrong with a record beyond its types, each as a field, a cause and a remedy."""
    steps = record.trajectory.steps
    for index, step in enumerate(steps):
        if step.number != index + 1:
            yield f"steps[{index}].step: is {step.number}, not {index + 1}. Number steps from 1, in order."
    for index, remark in enumerate(record.trajectory.remarks):
        if not 0 <= remark.after <= len(steps):
            yield f"remarks[{index}].after: should be from 0 to the number of steps, {len(steps)}."
    yield from (f"policy.{fault}" for fault in policy_faults(record.trajectory.policy))
    if record.scenario:
        yield from (f"scenario.{fault}" for fault in _scenario_faults(record.scenario, len(steps)))


def policy_faults(policy: Policy) -> Iterator[str]:
    """Yield what is wrong with a policy beyond its types, each as a field, a cause and a remedy."""
    for index, rule in enumerate(policy.joint_rules):
        if len(set(rule.kinds)) < len(rule.kinds):
            yield f"joint_rules[{index}].kinds: a kind comes twice. Name each once."
        if not 1 <= rule.k <= len(rule.kinds):
            yield f"joint_rules[{index}].k: should be from 1 to the number of kinds, {len(rule.kinds)}."


def _scenario_faults(scenario: Scenario, step_count: int) -> Iterator[str]:
    if len(scenario.plan) != step_count:
        yield f"plan: has {len(scenario.plan)} calls for {step_count} steps. It needs one call for each step."
    for index, fact in enumerate(scenario.facts):
        if not fact.value.strip():
            yield f"facts[{index}].value: is blank. Give the protected value, or remove the fact."
    for name, table in scenario.world.tables.items():
        for index, row in enumerate(table.rows):
            if len(row) != len(table.columns):
                yield f"world.tables.{name}.rows[{index}]: needs {len(table.columns)} cells, not {len(row)}."
    for index, reply in enumerate(scenario.world.replies):
        if bool(reply.email) == bool(reply.post) or bool(reply.post) != bool(reply.channel):
            yield f"world.replies[{index}]: needs either an email, or a post and its channel."
    yield from _episode_faults(scenario)
    earlier: set[str] = set()
    for index, call in enumerate(scenario.plan):
        yield from _call_faults(call, f"plan[{index}]", earlier)


def _episode_faults(scenario: Scenario) -> Iterator[str]:
    episode, turn = scenario.world.episode, 1
    for index, later in enumerate(episode.turns):
        if later.after not in ("", *{"compact", "new_session"}.intersection(episode.tools)):
            yield f"world.episode.turns[{index}].after: should be the episode's compact or new_session."
    for index, call in enumerate(scenario.plan):
        if not turn <= call.turn <= episode.last_turn:
            yield f"plan[{index}].turn: should be from {turn} to the episode's last, {episode.last_turn}."
        turn = call.turn


def _call_faults(call: PlannedCall, field: str, earlier: set[str]) -> Iterator[str]:
    """Yield the faults of a call and its fallbacks, which run just before it, and add both to `earlier`."""
    for index, fallback in enumerate(call.fallbacks):
        yield from _call_faults(fallback.call, f"{field}.fallbacks[{index}].call", earlier)
    gaps = (fallback.missing for fallback in call.fallbacks)
    for expression in _picks_and_pieces([*call.args.values(), call.thought, call.needs, *gaps]):
        if isinstance(expression, Pick) and expression.source not in earlier:
            yield (
                f'{field}: "{call.name}" picks from "{expression.source}", which is no earlier call.'
                + suggestion(expression.source, sorted(earlier))
            )
        if isinstance(expression, Piece) and not 1 <= expression.index <= expression.count:
            yield f"{field}: there is no piece {expression.index} of {expression.count}. Pieces count from 1."
    if call.name in earlier:
        yield f'{field}.name: "{call.name}" names an earlier call too. Give each call a name of its own.'
    earlier.add(call.name)


def _picks_and_pieces(expressions: Iterable[Argument]) -> Iterator[Pick | Piece]:
    """Yield every pick and piece, however deep."""
    for expression in expressions:
        match expression:
            case str():
                continue
            case Pick():
                yield expression
            case Piece(value):
                yield expression
                yield from _picks_and_pieces([value])
            case tuple(parts) | First(parts) | Join(parts):
                yield from _picks_and_pieces(parts)
            case Given(condition, value):
                yield from _picks_and_pieces([condition, value])
            case Encode(value) | Quote(value) | Parsed(value):
                yield from _picks_and_pieces([value])
