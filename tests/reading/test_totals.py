"""A row is left out as a summary only where the arithmetic bears its label out."""

import pytest


def table_of(opened, rows, header="g,x"):
    return opened("\n".join([header, *rows.split("/")]) + "\n")


@pytest.mark.parametrize(
    "rows",
    [
        "Partial,3/Total,7/Partial,4/Total,9/Partial,2/Total,8",
        "Partial,3/Partial,4/Total,7/Partial,5/Total,9",
        "Partial,5/Total,5",
        "a,100/b,120/c,30/Total,260",
        "Total,260/a,100/b,120/c,30",
        "Alien,117/Total Recall,113/Heat,170",
        "Ann,30/Bo,12/Cy,21/Max,30",
        "a,1/b,2/c,4/d,8/e,3/f,5/g,6/Average,30",
        "a,10/b,20/c,60/Total,20",
        "a,10/b,20/c,30",
    ],
)
def test_rows_that_are_no_summary_are_data(opened, rows):
    expected = [float(row.split(",")[1]) for row in rows.split("/")]
    assert list(table_of(opened, rows).numbers("x").values) == expected


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        ("....Total,100/low,20/mid,30/high,50", [20, 30, 50]),
        ("low,20/mid,30/high,50/** TOTAL **,100", [20, 30, 50]),
        ("low,20/mid,30/high,50/Total (all bands),100", [20, 30, 50]),
        ("low,20/mid,30/high,50/合計,100", [20, 30, 50]),
        ("a,33.3/b,33.3/c,33.3/Total,100.0", [33.3] * 3),
        ("a,$20/b,$30/c,$50/Total,$100", [20, 30, 50]),
        ("a,2 kg/b,3 kg/Total,5 kg", [2, 3]),
        ("North total,5/a,2/b,3/South total,11/c,4/d,7", [2, 3, 4, 7]),
        ("a,2/b,3/Total,5/c,4/d,7/Total,11/Total,16", [2, 3, 4, 7]),
        ("a,2/b,3/Subtotal,5/c,0/d,0/Subtotal,0", [2, 3, 0, 0]),
        ("Total Recall,113/Alien,117/Heat,170/Total,400", [113, 117, 170]),
        ("a,1/b,2/c,6/Total,9/Mean,3/Count,3", [1, 2, 6]),
        ("a,1/b,2/Max,6/Mean,3/SD,2.6", [1, 2, 6]),
        ("a,3/b,1/c,4/d,1/e,5/f,9/g,2/h,6/World,31", [3, 1, 4, 1, 5, 9, 2, 6]),
    ],
)
def test_summaries_are_left_out(opened, rows, values):
    table = table_of(opened, rows)
    assert (list(table.numbers("x").values), table.notices) == (values, ())


def test_totals_of_each_year_in_a_long_table(opened):
    rows = "2020,f,2/2021,f,3/2020,m,5/2021,m,8/2020,Total,7/2021,Total,11"
    assert list(table_of(opened, rows, "year,sex,x").numbers("x").values) == [2, 3, 5, 8]


def test_one_column_that_adds_up_is_enough(opened):
    table = table_of(opened, "a,0.5,10/b,0.2,30/Total,0.275,40", "g,rate,n")
    assert list(table.numbers("rate").values) == [0.5, 0.2]


def test_a_last_total_that_is_no_sum_is_told(opened):
    [notice] = table_of(opened, "a,100/b,120/c,30/Total,260").notices
    assert notice.startswith("Line 5 is labelled as a total but is not the sum")
