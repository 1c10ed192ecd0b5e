from inference_core.app.cli import app

app(prog_name="mandiblesex")
