"""What the web page shows of a result: pieces of HTML, in which all text is escaped, and the jaw in 3D."""

from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import numpy as np
from matplotlib.colors import to_hex
from trimesh import Trimesh
from trimesh.exchange.gltf import export_glb
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from inference_core.report.pages import render_page
from inference_core.report.pictures import MAGNITUDE
from inference_core.report.presentation import SALIENCY_COLOURS, Record
from inference_core.results import Estimate

LISTED_SPECIMENS = 200
_VIEWS = "web_views.html"
_TO_GLTF = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / 1000  # metres, with y up and z to the front
_GAMMA = 2.2  # glTF's vertex colours are linear


def render_heading() -> str:
    return render_page(_VIEWS, view="heading")


def render_blank_sheets(columns: Mapping[str, Sequence[str]]) -> str:
    """A link for each bone, which holds the file itself."""
    sheets = {bone.lower(): quote(f"id,{','.join(names)}\r\n") for bone, names in columns.items()}
    return render_page(_VIEWS, view="blank sheets", sheets=sheets)


def render_refusal(name: str, reason: str) -> str:
    return render_page(_VIEWS, view="refusal", name=name, reason=reason)


def render_verdict(record: Record) -> str:
    return render_page(_VIEWS, view="verdict", record=record)


def render_measurements(record: Record, has_surface: bool) -> str:
    colours = map(to_hex, SALIENCY_COLOURS)
    return render_page(_VIEWS, view="measurements", record=record, colours=colours, has_surface=has_surface)


def render_summary(name: str, records: Sequence[Record]) -> str:
    counts = Counter(record.get("sex", "refused").capitalize() for record in records)
    caveats = dict.fromkeys(record["warnings"][0] for record in records if "sex" in record)
    return render_page(_VIEWS, view="summary", name=name, counts=counts, caveats=caveats)


def render_listing(records: Sequence[Record]) -> str:
    return render_page(_VIEWS, view="listing", records=records[:LISTED_SPECIMENS], total=len(records))


def painted_jaw(estimate: Estimate) -> bytes:
    """As GLB, upright."""
    assert estimate.aligned is not None
    vertices = estimate.aligned.vertices - estimate.aligned.bounds.mean(0)
    saliency = np.zeros(len(vertices)) if estimate.saliency is None else estimate.saliency
    visual = TextureVisuals(
        material=PBRMaterial(baseColorFactor=[0.6, 0.6, 0.6, 1.0], metallicFactor=0, roughnessFactor=0.8)
    )
    visual.vertex_attributes["color"] = np.rint(255 * MAGNITUDE.to_rgba(saliency) ** _GAMMA).astype(np.uint8)
    jaw = Trimesh(vertices @ _TO_GLTF.T, estimate.aligned.faces, visual=visual, process=False)
    return bytes(export_glb(jaw.scene(), include_normals=True))
