"""The page's controls, and what they set off."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from inference_core.anatomy.preparation import MILLIMETRES_PER_UNIT
from inference_core.app.web.estimation import Shown, estimate_upload
from inference_core.app.web.guard import MAX_UPLOAD_BYTES
from inference_core.app.web.storage import Storage
from inference_core.methods.verdict import Rules
from inference_core.osteometry import DEFINITIONS
from inference_core.report.presentation import title
from inference_core.report.sign_off import SignOff
from inference_core.report.web_views import render_heading

THEME = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # its own are downloaded
STYLE = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
OF_ONE_CASE = ("case", "series", "exclude")  # cleared after a result, or they would mark the next
DROP_HERE = f"A mesh, a mask or a zipped CT, up to {MAX_UPLOAD_BYTES // 10**9} GB"


def build(storage: Storage, fixed: Mapping[str, Any]) -> gr.Blocks:
    page = gr.Blocks(title="MandibleSex", analytics_enabled=False)
    with page:
        gr.HTML(render_heading(fixed["model"].caveat))
        with gr.Row():
            with gr.Column(scale=2):
                upload = gr.File(label=DROP_HERE, height=150)
                with gr.Accordion("Settings", open=False):
                    settings = _settings()
                verdict = gr.HTML(elem_id="verdict", min_height=90)
                report = gr.DownloadButton("Download the report", variant="primary", visible=False)
            with gr.Column(scale=3):
                jaw = gr.Model3D(
                    label="Drag to turn",
                    elem_id="jaw",
                    height=400,
                    interactive=False,
                    camera_position=(60, 70, 0.21),
                    clear_color=(0.2, 0.23, 0.28, 1),
                )
                measurements = gr.HTML(elem_id="measurements")

        def display(shown: Shown) -> dict[Any, object]:
            button = gr.update(value=shown.report and str(shown.report), visible=bool(shown.report))
            return {verdict: shown.verdict, measurements: shown.measurements, jaw: shown.jaw, report: button}

        def on_drop() -> dict[Any, object]:
            """The last result must not pass for the new file's."""
            return display(Shown()) | {upload: gr.update(interactive=False)}

        def on_upload(
            given: dict[Any, Any],
            request: gr.Request,
            progress: gr.Progress = gr.Progress(),  # noqa: B008, as Gradio finds it by its default
        ) -> dict[Any, object]:
            chosen = {name: value for name in settings if (value := given[settings[name]]) not in ("", None)}
            sign_off = SignOff(chosen.pop("case", ""), chosen.pop("analyst", ""))
            shown = estimate_upload(
                storage,
                Path(given[upload]),
                str(request.session_hash),
                {**fixed, **chosen},
                sign_off,
                lambda stage, done: progress(done, stage),
            )
            return display(shown) | ({settings[name]: None for name in OF_ONE_CASE} if shown.report else {})

        def on_close(request: gr.Request) -> None:
            storage.forget(str(request.session_hash))

        changed = [verdict, measurements, jaw, report]
        upload.upload(on_drop, None, [*changed, upload], show_progress="hidden").then(
            on_upload,
            {upload, *settings.values()},
            [*changed, *(settings[name] for name in OF_ONE_CASE)],
            concurrency_limit=None,
            show_progress_on=verdict,
        ).then(lambda: gr.update(value=None, interactive=True), None, upload, show_progress="hidden")
        page.unload(on_close)
    return page


def _settings() -> dict[str, Any]:
    """By the names that `estimate` and the report have for them."""
    gr.HTML("These apply to the next file that you drop.", padding=False)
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
