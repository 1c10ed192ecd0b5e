"""The page's widgets."""

from typing import Any

import gradio as gr

from inference_core.anatomy.preparation import MILLIMETRES_PER_UNIT
from inference_core.app.web.estimation import Shown
from inference_core.app.web.guard import MAX_UPLOAD_BYTES
from inference_core.craniometry import MEASUREMENTS
from inference_core.methods.verdict import Rules
from inference_core.osteometry import DEFINITIONS
from inference_core.report.presentation import title
from inference_core.report.web_views import render_blank_sheets

DROP_HERE = f"A mesh, a mask, a zipped CT, landmarks or a sheet, up to {MAX_UPLOAD_BYTES // 10**9} GB"
FORMS = {"Cranium": list(MEASUREMENTS), "Mandible": list(DEFINITIONS)}


class Form:
    def __init__(self, bone: str) -> None:
        with gr.Tab(bone):
            gr.HTML("In millimetres or degrees. Scroll for more; any may stay blank.", padding=False)
            with gr.Group(elem_classes="fields"):
                # Text, as a browser's number field drops a decimal comma.
                self.fields = {name: gr.Textbox(label=title(name), max_lines=1) for name in FORMS[bone]}
            with gr.Row():
                self.submit = gr.Button(f"Estimate from the {bone.lower()}", variant="primary", scale=2)
                self.clear = gr.Button("Clear", min_width=60)


class Controls:
    def __init__(self) -> None:
        with gr.Row():
            with gr.Column(scale=2):
                with gr.Tab("File"):
                    self.upload = gr.File(label=DROP_HERE, height=150)
                    gr.HTML(render_blank_sheets(FORMS), padding=False)
                self.forms = [Form(bone) for bone in FORMS]
                with gr.Accordion("Settings", open=False):
                    self.settings = _settings()
                self.verdict = gr.HTML(elem_id="verdict", min_height=90)
                with gr.Row():
                    self._report = gr.DownloadButton("Download the report", variant="primary", visible=False)
                    self._sheet = gr.DownloadButton("Download the sheet", visible=False)
            with gr.Column(scale=3):
                self._jaw = gr.Model3D(
                    label="Drag to turn",
                    elem_id="jaw",
                    height=400,
                    interactive=False,
                    camera_position=(60, 70, 0.21),
                    clear_color=(0.2, 0.23, 0.28, 1),
                )
                self._details = gr.HTML(elem_id="measurements")

    @property
    def results(self) -> list[Any]:
        return list(self.showing(Shown()))

    def showing(self, shown: Shown) -> dict[Any, object]:
        downloads = {self._report: shown.report, self._sheet: shown.sheet}
        return {
            self.verdict: shown.verdict,
            self._details: shown.details,
            self._jaw: gr.update(value=shown.jaw, visible=bool(shown.jaw) or not shown.details),
            **{
                button: gr.update(value=file and str(file), visible=bool(file))
                for button, file in downloads.items()
            },
        }


def _settings() -> dict[str, Any]:
    """By the names that `estimate` and the report have for them."""
    gr.HTML("These apply to the next estimate.", padding=False)
    with gr.Row():
        labels = {
            "case": gr.Textbox(label="Case", max_lines=1),
            "analyst": gr.Textbox(label="Analyst", max_lines=1),
        }
    return labels | {
        "units": gr.Dropdown([("Millimetres or metres", ""), *MILLIMETRES_PER_UNIT], value="", label="Units"),
        "label": gr.Textbox(
            label="Label", info="The mandible's value or name in a mask of several", max_lines=1
        ),
        "series": gr.Textbox(label="Series", info="A DICOM series' number, instead of the best", max_lines=1),
        "exclude": gr.Dropdown(
            [(title(name), name) for name in DEFINITIONS], value=[], multiselect=True, label="Do not trust"
        ),
        "prior_female": gr.Number(Rules.prior_female, label="Prior of female", step=0.05),
        "threshold": gr.Number(Rules.threshold, label="Probability that a call needs", step=0.01),
        "own_population": gr.Checkbox(label="The case is from the model's own population"),
    }
