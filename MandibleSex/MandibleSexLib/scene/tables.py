"""Results as table nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import slicer
import vtk

from inference_core.report.presentation import describe
from inference_core.report.rows import as_text, columns_of, flatten

RECORD_ATTRIBUTE = "MandibleSex.Result"
OUT_OF_DATE = "Out of date"


def out_of_date(changes: Sequence[str]) -> str:
    return f"This result is out of date. Changed: {', '.join(changes)}."


def show_record(table: slicer.vtkMRMLTableNode, record: Mapping[str, Any], changes: Sequence[str]) -> None:
    stale = [(OUT_OF_DATE, out_of_date(changes))] if changes else []
    labels, texts = zip(*stale, *describe(record), strict=True)
    cells = [as_text(text) for text in texts]
    if cells != [table.GetCellText(row, 1) for row in range(table.GetNumberOfRows())]:
        _fill(table, {"Item": labels, "Value": cells})


def show_records(table: slicer.vtkMRMLTableNode, records: Sequence[Mapping[str, Any]]) -> None:
    rows = [flatten(record) for record in records]
    cells = {name: [row.get(name) for row in rows] for name in columns_of(rows)}
    _fill(table, {name: ["" if cell is None else str(cell) for cell in cells[name]] for name in cells})


def _fill(table: slicer.vtkMRMLTableNode, columns: Mapping[str, Sequence[str]]) -> None:
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for title, cells in columns.items():
            column = vtk.vtkStringArray()
            column.SetName(title)
            for cell in cells:
                column.InsertNextValue(cell.encode(errors="backslashreplace").decode())
            table.AddColumn(column)
        table.SetUseColumnTitleAsColumnHeader(True)
        table.SetLocked(True)
