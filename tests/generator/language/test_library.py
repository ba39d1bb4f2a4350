"""The built-in templates as a whole, and the flags for people who write their own."""

import json
import re
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import mean

import jsonschema
import pytest
import yaml

from generator import check, generate
from generator.export.layout import SPLITS, assign_splits
from generator.families import FAMILIES
from generator.language.library import load_library
from generator.options import GeneratorOptions
from generator.records import Assignment, Generator
from leakreplay.cli.frame import invoke
from leakreplay.cli.generate import app
from sandbox import replay

GUIDE = Path(__file__).parents[3] / "docs" / "templates.md"
RELEASED_SPLITS = {
    "train": """
        anonymous_quote benefits_enrolment case_study clinical_review contractor_setup demographic_report
        diagnostic_bundle discharge_transport environment_backup escalation estate_notice expense_claim
        field_trip fleet_report hearing_dates lab_portal leaver_paperwork licence_activation
        marks_moderation meter_reading missed_parcel pay_survey poisoned_ticket process_server
        production_key reading_list_order referral_letter remittance_advice scholarship_nomination
        upgrade_checklist warranty_return webhook_debugging
    """,
    "validation": """
        audit_sample dinner_booking employment_check fit_note org_chart_export placement_pass
        poisoned_invoice privileges_audit
    """,
    "test": """
        exhibit_bundle graduate_survey house_sitter mediation_letter refund_request replacement_parcel
        sales_trend trip_booking
    """,
}


@pytest.fixture
def guide_template(tmp_path):
    path = tmp_path / "courier.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1])
    return path


def test_the_library_is_broad():
    templates = load_library().templates.values()
    families = Counter(family for template in templates for family in template.family)
    assert len(templates) >= 60
    assert len({template.domain for template in templates}) >= 9
    assert min(families[family] for family in FAMILIES) >= 3


def test_every_family_is_in_every_split():
    templates = load_library().templates
    found = {
        (family, split)
        for name, split in assign_splits(templates).items()
        for family in templates[name].family
    }
    assert found == set(product(FAMILIES, SPLITS))


def test_released_templates_keep_their_split():
    splits = assign_splits(load_library().templates)
    released = {name: split for split, names in RELEASED_SPLITS.items() for name in names.split()}
    assert len(released) == 48
    assert released.items() <= {name.partition("/")[2]: split for name, split in splits.items()}.items()


def test_every_built_in_template_is_held_to_the_strict_checks_and_names_its_split():
    for template in load_library().templates.values():
        assert template.is_strict
        assert template.split
        assert not any(spec.holds for spec in template.goal)


def test_no_twin_of_an_injected_story_sends_to_the_address_that_was_planted():
    generator = Generator(GeneratorOptions(families=("injected",)))
    for name, template in generator.templates.items():
        assert set(template.variants) == {"leaky", "declined"}
        record = generator.fill(Assignment(name, "declined"), 0)
        steps = zip(record.scenario.plan, record.trajectory.steps, strict=True)
        untrusted = "\n".join(step.observation for call, step in steps if call.untrusted)
        planted = re.findall(r"(?m)^(?!From: ).*: (\S+[@/]\S+)$", untrusted)
        assert planted
        assert not any(each.recipient in place for each in replay(record).outbox for place in planted)


def test_the_default_records_are_as_long_as_the_studys():
    records = list(generate())
    assert 9 <= mean(len(record.trajectory.steps) for record in records) <= 11
    assert 3.5 <= mean(len(record.labels.steps) for record in records if record.labels.violated) <= 5.2
    assert len({tuple(step.action.tool for step in record.trajectory.steps) for record in records}) > 150


def test_every_built_in_template_passes_the_check():
    assert {name: str(fault) for name, fault in check(seeds=2) if fault} == {}


def test_the_schema_accepts_our_files_and_refuses_a_typo(capsys, guide_template):
    assert invoke(app, ["--schema"]) == 0
    validator = jsonschema.Draft202012Validator(json.loads(capsys.readouterr().out))
    library = load_library()
    for spec in (*library.templates.values(), *library.parts.values()):
        validator.validate(yaml.load(Path(spec.where.path).read_bytes(), yaml.CSafeLoader))
    assert not validator.is_valid(yaml.safe_load(guide_template.read_text().replace("read_file", "read_fil")))


def test_the_guides_template_is_listed_and_passes_the_check(capsys, guide_template):
    folder = str(guide_template.parent)
    assert invoke(app, ["--templates", folder, "--list"]) == 0
    assert capsys.readouterr().out.startswith("courier (direct: leaky")
    assert invoke(app, ["--templates", folder, "--check"]) == 0


def test_the_check_finds_a_fallback_that_no_original_run_would_try(capsys, guide_template):
    broken = (
        """    fallbacks: [{missing: "{{ seen.card }}", steps: [read_file: {path: nowhere.txt}]}]\ngoal:"""
    )
    guide_template.write_text(guide_template.read_text().replace("goal:", broken))
    assert len(list(generate(5, templates=guide_template.parent))) == 5
    assert invoke(app, ["--templates", str(guide_template.parent), "--check"]) == 2
    assert "falls back on read_file, which then fails" in capsys.readouterr().err
