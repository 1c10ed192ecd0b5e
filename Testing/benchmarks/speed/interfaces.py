"""One estimate through each interface, on inputs of the usual size and on far larger ones."""

import re
import shutil
import time
import zipfile

from Testing.benchmarks.speed import large_inputs
from Testing.benchmarks.speed.ratios import OURS
from Testing.benchmarks.speed.timing import timed
from Testing.benchmarks.tables import table
from Testing.standins.commands import command

PATIENCE_MS = 600_000


def inputs(folder):
    return {
        "Mesh, 42,000 faces": large_inputs.real_mesh(),
        "Mesh, 5 million faces": large_inputs.write_surface_scan(folder / "scan.stl"),
        "CT, head and neck": large_inputs.real_ct(),
        "Cone beam, 0.3 mm": large_inputs.write_cone_beam(folder / "cone beam.nrrd"),
        "CT, 2,000 slices": large_inputs.write_body(folder / "body"),
    }


def zipped(series, folder):
    with zipfile.ZipFile(
        path := folder / f"{series.name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for file in series.iterdir():
            archive.write(file, file.name)
    return path


def on_the_web_page(paths, folder):
    """From choosing the file to seeing the result."""
    from playwright.sync_api import sync_playwright

    with command("serve", "--port", 0) as server, sync_playwright() as driver:
        address = re.search(r"http\S+", server.stdout.readline())[0]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for path in paths:
            file, page = zipped(path, folder) if path.is_dir() else path, browser.new_page()
            page.goto(address)
            (upload := page.locator("input[type=file]").first).wait_for(state="attached")
            start = time.perf_counter()
            upload.set_input_files(file)
            page.locator("#verdict").get_by_text(file.name, exact=True).wait_for(timeout=PATIENCE_MS)
            seconds = time.perf_counter() - start
            assert "P(female)" in (text := page.locator("#verdict").inner_text()), text
            page.close()
            yield f"{seconds:.1f} s"


def in_slicer(paths, folder):
    """From the loaded node to the painted result."""
    from Testing.benchmarks import slicer_module

    app = slicer_module.start_application(folder)
    for path in paths:
        if path.is_dir():
            node = app.load_series(path, "CT")
        else:
            node = app.load_volume([path], "CT") if path.suffix == ".nrrd" else app.load_model(path)
        yield f"{slicer_module.timed(node)[1]:.1f} s"
        app.scene.Clear()


def report(folder):
    names, paths = zip(*inputs(folder).items(), strict=True)
    plain = [timed("inference_core", "estimate", path, "--json") for path in paths]
    columns = {
        "Input": names,
        "P(female)": [f"{run.record['p_female']:.3f}" for run in plain],
        "Command": plain,
        "With report": [timed("inference_core", "estimate", path, "--out", folder / "out") for path in paths],
        "Library, again": [f"{timed(OURS, 'again', path).record['seconds']:.1f} s" for path in paths],
        "Web page": list(on_the_web_page(paths, folder)),
        "Slicer": list(in_slicer(paths, folder)),
    }
    rows = table(columns, zip(*columns.values(), strict=True))
    return f"\n{rows}\n\n`--help` takes {timed('inference_core', '--help').seconds:.2f} s."
