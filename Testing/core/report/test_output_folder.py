import csv
import io

import pytest

from inference_core.report.output_folder import Slot, output_folder
from inference_core.report.rows import as_text, flatten, is_own_column
from inference_core.results import refusal_record
from Testing.standins.commands import read_table


def save(output, name, identity=None, reason="bad"):
    record = refusal_record(name, reason)
    output.add_row(record, output.add(Slot("scan", identity or name), record, None, None))


def test_two_runs_at_once_keep_each_others_rows(tmp_path):
    with output_folder(tmp_path) as one, output_folder(tmp_path) as other:
        for number in range(300):
            save([one, other][number % 2], str(number))
        assert one.staging.is_dir()
    assert sorted(int(row["input"]) for row in read_table(tmp_path)) == list(range(300))


def test_specimens_whose_short_hashes_coincide_stay_apart(tmp_path):
    with output_folder(tmp_path) as output:
        for name in "abab":
            save(output, name, "0" * 8 + name)
    assert [row["input"] for row in read_table(tmp_path)] == ["a", "b"]


def test_a_column_that_the_user_added_outlives_a_new_result(tmp_path):
    with output_folder(tmp_path) as output:
        save(output, "a")
    header, row = (table := tmp_path / "results.csv").read_text("utf-8-sig").splitlines()
    table.write_text(f"recorded_sex,{header}\nF,{row}\n")
    with output_folder(tmp_path) as output:
        save(output, "a", reason="worse")
    assert [(row["recorded_sex"], row["reason"]) for row in read_table(tmp_path)] == [("F", "worse")]


def test_no_column_of_a_result_passes_for_the_users(head_estimate):
    assert all(map(is_own_column, flatten(head_estimate.record("a") | refusal_record("a", "b"))))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text", ["=1+1", " +1", "-1", "@A1", "\t=1", "a;=1", "a\t@b", "a\n=1", 'a;"=1'])
def test_text_is_no_formula_whatever_separator_a_spreadsheet_expects(text, separator):
    csv.writer(saved := io.StringIO()).writerow(["x", as_text(text)])
    rows = csv.reader(saved.getvalue().splitlines(), delimiter=separator)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
