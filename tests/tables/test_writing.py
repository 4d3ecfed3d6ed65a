import csv
import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import dragpush
from dragpush.inputs.columns import as_list
from dragpush.storage.atomic import replacing
from dragpush.tables.reading import read_sheets
from tests.support import from_columns


@pytest.fixture
def predict(run):
    labels = ["warm", "=1+1", "-1"]
    from_columns(dragpush.train(["red", "green", "blue"], labels), "text", "label").save("m")

    def predict(*arguments):
        outcome = run("predict", "m", *arguments)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return predict


def read_csv(path, **dialect):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **dialect))


@pytest.mark.parametrize(("output", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_cells_come_back_unchanged(predict, output, separator):
    rows = [
        ["", "text", "x", "x"],
        ["007", 'red\n"b",\r\nc\td\re', "=A1", ""],
        ["1e5", "", " ", "é"],
    ]
    with Path("in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    predict("in.csv", "-o", output)
    written = read_csv(output, delimiter=separator)
    assert [row[:5] for row in written] == [
        [*row, answer] for row, answer in zip(rows, ["predicted", "warm", ""], strict=True)
    ]


def test_a_file_from_excel_goes_back_in_a_form_that_excel_reads(predict):
    Path("in.csv").write_bytes("id;text\n1;red café\n".encode("utf-8-sig"))
    predict("in.csv", "-o", "out.csv")
    assert Path("out.csv").read_text("utf-8").startswith("\ufeffid;text;predicted")


def test_in_one_column_commas_are_text_and_blank_lines_are_rows(predict):
    Path("in.csv").write_text("text\nred, very\n\nblue\nred\nred\n")
    predict("in.csv", "-o", "out.csv")
    assert [row[:2] for row in read_csv("out.csv")[1:4]] == [
        ["red, very", "warm"],
        ["", ""],
        ["blue", "-1"],
    ]


def test_no_added_cell_is_a_formula(predict):
    Path("in.csv").write_text("text\ngreen\nblue\n")
    predict("in.csv", "-o", "out.csv")
    assert [row[1] for row in read_csv("out.csv")] == ["predicted", "'=1+1", "-1"]


def test_an_earlier_prediction_is_kept(predict):
    Path("in.csv").write_text("text,predicted\nred,old\n")
    header, row = (line.split(",")[:3] for line in predict("in.csv").splitlines())
    assert (header, row) == (["text", "predicted", "new_predicted"], ["red", "old", "warm"])


def test_json_records_keep_their_every_byte(predict):
    record = '{"id": 12345678901234567890123, "p": 1.10, "on": "2024-01-02", "m": {"a": [1]}, '
    Path("in.jsonl").write_text(record + '"text": "red \\ud83d"}\n{}\n')
    first, second = predict("in.jsonl").splitlines()
    assert first.startswith(record + '"text": "red \\ud83d","predicted":"warm"')
    assert json.loads(second)["predicted"] is None


def test_parquet_keeps_its_types_and_converts_to_text(predict):
    table = pa.table(
        {
            "text": ["red", None],
            "day": [datetime.date(2024, 1, 2), None],
            "at": pa.array([1, None], pa.timestamp("ns")),
            "price": [Decimal("1.10"), None],
            "tags": [["a"], []],
        }
    )
    pq.write_table(table, "in.parquet")
    predict("in.parquet", "-o", "out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(range(5)).equals(pq.read_table("in.parquet"))
    assert written["predicted"].to_pylist() == ["warm", None]
    cells = ["red", "2024-01-02", "1970-01-01 00:00:00.000000001", "1.10"]
    predict("in.parquet", "-o", "out.csv")
    assert read_csv("out.csv")[1][:6] == [*cells, '["a"]', "warm"]
    predict("in.parquet", "-o", "out.jsonl")
    record = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert list(record.values())[:6] == [*cells, ["a"], "warm"]


def test_json_of_mixed_types_goes_into_parquet(predict):
    Path("in.jsonl").write_text('{"text": "red", "id": 1, "n": 1}\n{"id": "b", "n": 2.5}\n')
    predict("in.jsonl", "-o", "out.parquet")
    assert pq.read_table("out.parquet", columns=["id", "n"]).to_pydict() == {
        "id": ["1", "b"],
        "n": [1, 2.5],
    }


def test_a_workbook_keeps_its_cells_and_runs_none(predict):
    rows = [
        ["id", "text", "on", "amount", "paid"],
        ["007", "=green", datetime.datetime(2024, 1, 2, 3, 4), 12, True],
        ["12345678901234567890", "http://red", datetime.datetime(2024, 1, 2), 1.5, None],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["B2"].data_type = "s"
    book.save("in.xlsx")
    predict("in.xlsx", "-o", "out.xlsx")
    page = openpyxl.load_workbook("out.xlsx").active
    assert [[cell.value for cell in row[:5]] for row in page] == rows
    assert [(page[name].value, page[name].data_type) for name in ("B2", "F2")] == [
        ("=green", "s"),
        ("=1+1", "s"),
    ]


@pytest.mark.parametrize(
    "name", ["o.json", "o.xlsx", "o.ods", "o.ods.gz", "o.csv.gz", "o.jsonl.zst", "o.parquet"]
)
def test_every_output_reads_back(predict, name):
    texts = ["=red <b>&", "two\nlines  é", "007"]
    Path("in.json").write_text(json.dumps([{"text": text} for text in texts], indent=1))
    predict("in.json", "-o", name)
    (sheet,) = read_sheets([Path(name)])
    assert as_list(sheet.find("text"), "") == texts
    assert as_list(sheet.find("predicted"), "")[0] == "warm"


@pytest.mark.parametrize("name", ["out.xlsx", "out.ods"])
def test_a_workbook_holds_each_type_and_markup_stays_text(predict, name):
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5)
    cells = [' red\t"<&>"\n', "<r><t>x</t></r>", 1e-20, True, moment, moment.date(), moment.time()]
    book = openpyxl.Workbook()
    for row in (["text", *"abcdef"], cells):
        book.active.append(row)
    book.save("in.xlsx")
    predict("in.xlsx", "-o", name)
    with CalamineWorkbook.from_path(name) as book:
        assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][:7] == cells


def test_dates_that_excel_lacks_stay_readable(predict):
    days = [datetime.date(1885, 6, 7), datetime.date(1900, 2, 28), datetime.date(1900, 3, 1)]
    pq.write_table(pa.table({"text": ["red"] * 3, "born": days}), "in.parquet")
    predict("in.parquet", "-o", "out.xlsx")
    cells = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["B"][1:]]
    assert cells == ["1885-06-07", "1900-02-28", datetime.datetime(1900, 3, 1)]


def test_an_error_without_a_number_keeps_its_text(tmp_path):
    with pytest.raises(OSError, match="no seeking"), replacing(tmp_path / "out"):
        raise OSError("no seeking")


def test_a_control_character_is_refused_for_open_document(predict, run):
    Path("in.json").write_text(json.dumps([{"text": "red\x07"}]))
    assert "control character" in run("predict", "m", "in.json", "-o", "out.ods").error
    assert not Path("out.ods").exists()


def test_a_text_that_a_workbook_would_cut_is_refused(predict, run):
    Path("in.csv").write_text("text\n" + "red " * 9000)
    assert "would cut it at 32,767" in run("predict", "m", "in.csv", "-o", "out.xlsx").error
    assert not list(Path().glob("*out*")) + list(Path().glob(".*"))
