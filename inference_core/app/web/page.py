"""What the page's controls set off."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from inference_core.app.web.controls import Controls, Form
from inference_core.app.web.estimation import Estimation, Shown
from inference_core.app.web.storage import Storage
from inference_core.report.sign_off import SignOff
from inference_core.report.web_views import render_heading

THEME = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # its own are downloaded
STYLE = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
OF_ONE_CASE = ("case", "series", "exclude")  # cleared after a result, or they would mark the next

Values = dict[Any, Any]  # by widget


def build(storage: Storage, fixed: Mapping[str, Any]) -> gr.Blocks:
    page = gr.Blocks(title="MandibleSex", analytics_enabled=False)
    with page:
        gr.HTML(render_heading())
        controls = Controls()
        upload, settings = controls.upload, controls.settings
        changed = [*controls.results, *(settings[name] for name in OF_ONE_CASE)]

        def begin(given: Values, request: gr.Request, progress: gr.Progress) -> Estimation:
            chosen = {name: value for name in settings if (value := given[settings[name]]) not in ("", None)}
            sign_off = SignOff(chosen.pop("case", ""), chosen.pop("analyst", ""))
            folder = storage.new_result(str(request.session_hash))
            return Estimation(
                folder, {**fixed, **chosen}, sign_off, lambda stage, done: progress(done, stage)
            )

        def end(shown: Shown) -> Values:
            return controls.showing(shown) | {settings[name]: None for name in OF_ONE_CASE if shown.sheet}

        def on_drop() -> Values:
            """The last result must not pass for the new file's."""
            return controls.showing(Shown()) | {upload: gr.update(interactive=False)}

        def on_upload(
            given: Values,
            request: gr.Request,
            progress: gr.Progress = gr.Progress(),  # noqa: B008, as Gradio finds it by its default
        ) -> Values:
            return end(begin(given, request, progress).of_upload(storage, Path(given[upload])))

        def connect(form: Form) -> None:
            def on_submit(given: Values, request: gr.Request) -> Values:
                typed = {name: given[field] for name, field in form.fields.items()}
                return end(begin(given, request, gr.Progress()).of_form(typed))

            def on_clear() -> Values:
                return controls.showing(Shown()) | dict.fromkeys(fields, "")

            fields = list(form.fields.values())
            form.submit.click(
                on_submit, {*fields, *settings.values()}, changed, show_progress_on=controls.verdict
            )
            # A result must not stand beside other values. The browser clears it, so no reply can come late.
            blank = json.dumps(list(controls.showing(Shown()).values()))
            gr.on([field.change for field in fields], None, None, controls.results, js=f"() => {blank}")
            form.clear.click(on_clear, None, [*controls.results, *fields], show_progress="hidden")

        def on_close(request: gr.Request) -> None:
            storage.forget(str(request.session_hash))

        upload.upload(on_drop, None, [*controls.results, upload], show_progress="hidden").then(
            on_upload,
            {upload, *settings.values()},
            changed,
            concurrency_limit=None,
            show_progress_on=controls.verdict,
        ).then(lambda: gr.update(value=None, interactive=True), None, upload, show_progress="hidden")
        for form in controls.forms:
            connect(form)
        page.unload(on_close)
    return page
