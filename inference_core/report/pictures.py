"""The pictures of one result: its surface and saliency from four sides, and its outline over the CT."""

from functools import cached_property
from textwrap import fill

import numpy as np
import SimpleITK as sitk
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex
from matplotlib.figure import Figure
from trimesh import transform_points

from inference_core.anatomy.template import ALONG_RAMUS
from inference_core.arrays import Floats
from inference_core.formats.grids import AIR_HU, box_around, for_interpolation, resample_box
from inference_core.report.drawing import VIEWS, Drawing
from inference_core.report.presentation import BONE, SALIENCY_COLOURS, SEX_COLOURS, describe_verdict
from inference_core.results import Estimate

SLICE_HALF_SIZE_MM = (80.0, 66.0)
RAMUS_DEPTH_MM = 45.0
SLICE_PIXEL_MM = 0.4
BONE_WINDOW_HU = (-400, 1600)
MALE_TO_FEMALE = LinearSegmentedColormap.from_list(
    "", [SEX_COLOURS["male"], to_hex(BONE), SEX_COLOURS["female"]]
)
MAGNITUDE = ScalarMappable(Normalize(0, 1), LinearSegmentedColormap.from_list("", list(SALIENCY_COLOURS)))
_SIGNED = ScalarMappable(Normalize(-1, 1), MALE_TO_FEMALE)


class Pictures:
    """Each is None where the input does not allow it."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate

    def summary(self) -> Figure | None:
        """The saliency or the bare surface, under the result."""
        if not self._drawings:
            return None
        figure = self._views((14, 4.6), [self._estimate.saliency])
        rows = dict(describe_verdict(self._estimate.record("")))
        figure.suptitle(f"{rows['Estimate']}: P(female) {rows['P(female)']}", fontsize=14)
        figure.supxlabel(fill(" ".join(self._estimate.warnings), 170), fontsize=10, parse_math=False)
        return figure

    def surface(self) -> Figure | None:
        """Both saliency maps, or the bare surface."""
        magnitude, signed = self._estimate.saliency, self._estimate.signed_saliency
        if not self._drawings:
            return None
        return self._views((9, 2.1), [None]) if signed is None else self._views((9, 3.8), [magnitude, signed])

    def segmentation(self) -> Figure | None:
        scan, mask = self._estimate.scan, self._estimate.mask
        surface, to_frame = self._estimate.surface, self._estimate.to_anatomical_frame
        if scan is None or mask is None or surface is None or to_frame is None:
            return None
        mask = for_interpolation(mask, 1)
        figure, planes = Figure(figsize=(9, 2.6), layout="compressed"), _planes(surface.vertices, to_frame)
        for axes, (title, (across, up, place)) in zip(figure.subplots(1, 3), planes.items(), strict=True):
            grid_axes = np.column_stack([across, up, np.cross(across, up)])
            centre = [
                *np.percentile(surface.vertices @ grid_axes, [0, 100], axis=0).mean(0)[:2],
                place @ grid_axes[:, 2],
            ]
            box = box_around(np.array(centre), np.array([*SLICE_HALF_SIZE_MM, 0]))
            grey, inside = (
                sitk.GetArrayFromImage(resample_box(image, box, SLICE_PIXEL_MM, outside, grid_axes))[0]
                for image, outside in ((scan, AIR_HU), (mask, 0))
            )
            axes.imshow(grey, cmap="gray", vmin=BONE_WINDOW_HU[0], vmax=BONE_WINDOW_HU[1], origin="lower")
            axes.contour(inside, [0.5], colors="#ff3b1d", linewidths=0.6)
            axes.set_title(title)
            axes.set_axis_off()
        return figure

    @cached_property
    def _drawings(self) -> dict[str, Drawing]:
        aligned = self._estimate.aligned
        return {} if aligned is None else {title: Drawing(aligned, angles) for title, angles in VIEWS.items()}

    def _views(self, inches: tuple[float, float], maps: list[Floats | None]) -> Figure:
        """A row for each map: the magnitude first, then the signed one."""
        figure = Figure(figsize=inches, layout="constrained")
        half_size = np.max([drawing.size_mm for drawing in self._drawings.values()], 0) / 2
        rows = figure.subplots(len(maps), len(VIEWS), squeeze=False)
        for panels, values, scale in zip(rows, maps, (MAGNITUDE, _SIGNED), strict=False):
            colours = None if values is None else scale.to_rgba(values)[:, :3]
            for axes, (title, drawing) in zip(panels, self._drawings.items(), strict=True):
                drawing.paint(axes, half_size, colours)
                axes.set_title(title if scale is MAGNITUDE else "")
            if values is not None:
                ends = ["low", "high"] if scale is MAGNITUDE else ["male", "female"]
                bar = figure.colorbar(scale, ax=panels, shrink=0.75, pad=0.02)
                bar.set_ticks(scale.get_clim(), labels=ends)
                bar.set_label("Saliency" if scale is MAGNITUDE else "")
        return figure


def _planes(vertices: Floats, to_frame: Floats) -> dict[str, tuple[Floats, Floats, Floats]]:
    """Through the body, both rami and one ramus: each plane's two directions and a place on it."""
    left, back, up = to_frame[:3, :3]
    x, y, z = transform_points(vertices, to_frame).T
    along_ramus = ALONG_RAMUS @ to_frame[:3, :3]
    rear = y > y.max() - RAMUS_DEPTH_MM
    ramus = vertices[rear & (x * x[rear].mean() >= 0)]
    normal = np.linalg.eigh(np.cov(ramus.T))[1][:, 0]
    backward = np.cross(normal, up) / np.linalg.norm(np.cross(normal, up))
    backward *= np.sign(backward @ back)
    upward = np.cross(normal, backward) * np.sign(np.cross(normal, backward) @ up)
    return {
        "Body, from below": (left, -back, vertices[z < z.min() + 28].mean(0)),
        "Condyles, from the front": (left, along_ramus, vertices[y + z > (y + z).max() - 14].mean(0)),
        "One ramus": (backward, upward, ramus.mean(0)),
    }
