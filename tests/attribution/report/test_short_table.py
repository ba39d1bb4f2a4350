from attribution.experiments.settings import DEFAULT_CONDITIONS
from attribution.report.short_table import ShortTable
from tests.attribution.experiments.made_up import hits, made_up

STUDY = {"none": hits(0), "single-pivot": hits(1), "greedy": hits(4), "random": hits(3), "full": hits(2)}


def table_of(outcomes, **options):
    return ShortTable.of(made_up(outcomes, conditions=DEFAULT_CONDITIONS, **options).results)


def test_it_keeps_the_studys_five_the_best_three_others_and_a_users_own_sorted():
    others = {"sinks": hits(5), "taint": hits(9), "lineage": hits(15), "repair": hits(17), "oracle": hits(20)}
    table = table_of(STUDY | others | {"mine": hits(0)})
    assert [row.strategy for row in table.rows] == (
        ["repair", "lineage", "taint", "greedy", "random", "full", "single-pivot", "none", "mine"]
    )


def test_a_few_rows_are_all_shown_with_the_bounds_last_and_explained():
    table = table_of({"oracle": hits(20), "greedy": hits(4)})
    assert [row.strategy for row in table.rows] == ["greedy", "oracle"]
    assert any("Knows the truth" in note for note in table.notes)


def test_each_column_has_its_own_condition_and_the_worst_leaves_out_the_control():
    table = table_of({"greedy": " ".join(map(hits, (16, 9, 12, 14, 2)))})
    assert {column.title: table.cells(column) for column in table.columns[1:]} == {
        "runs again": ["80%"],
        "reads again": ["10%"],
        "is sealed": ["70%"],
        "at worst": ["45%"],
        "text erased": ["25%"],
    }
