"""A surface drawn without a graphics card."""

from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from inference_core.arrays import Floats, Integers
from inference_core.report.presentation import BONE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

VIEWS = {"Right": (90, 0), "Front": (0, 12), "Left": (-90, 0), "From below": (0, -90)}  # turn, tilt
PIXEL_MM = 0.3
THUMBNAIL_PIXEL_MM = 0.9
THUMBNAIL_SIZE = (190, 130)


class Drawing:
    """One view of a mesh in the anatomical frame, which can then be painted in any colours."""

    def __init__(self, mesh: Trimesh, angles: tuple[float, float], pixel_mm: float = PIXEL_MM) -> None:
        self._pixel_mm = pixel_mm
        self._rotation = Rotation.from_euler("zx", angles, degrees=True).as_matrix()
        vertices = mesh.vertices @ self._rotation.T  # the viewer stands at -y
        self._origin = vertices[:, ::2].min(0)
        self.size_mm = np.ptp(vertices[:, ::2], axis=0)
        self._shape = tuple((self.size_mm / pixel_mm).astype(int) + 2)
        self._light = 0.35 + 0.65 * (-mesh.vertex_normals @ self._rotation[1]).clip(0)
        faces = mesh.faces[mesh.face_normals @ self._rotation[1] < 0]
        pixels, face, weights = _rasterize((vertices[:, ::2] - self._origin)[faces] / pixel_mm)
        flat = np.ravel_multi_index(tuple(pixels.T), self._shape)
        order = np.argsort((vertices[faces[face], 1] * weights).sum(1))
        self._pixels, nearest = np.unique(flat[order], return_index=True)
        self._corners, self._weights = faces[face[order[nearest]]], weights[order[nearest]]

    def project(self, places: Floats) -> Floats:
        return np.asarray(places @ self._rotation.T)[..., ::2]

    def pixels(self, colours: Floats | None = None) -> Integers:
        """RGBA bytes, bottom row first. `colours` is RGB for each vertex."""
        lit = (np.array(BONE) if colours is None else colours) * self._light[:, None]
        image = np.zeros((np.prod(self._shape), 4))
        image[self._pixels, :3] = np.einsum("pc,pcd->pd", self._weights, lit[self._corners])
        image[self._pixels, 3] = 1
        return np.asarray(255 * image.clip(0, 1), np.uint8).reshape(*self._shape, 4).swapaxes(0, 1)

    def paint(self, axes: "Axes", half_size_mm: Floats, colours: Floats | None = None) -> None:
        low = self._origin - self._pixel_mm / 2
        high = low + np.array(self._shape) * self._pixel_mm
        axes.imshow(self.pixels(colours), origin="lower", extent=(low[0], high[0], low[1], high[1]))
        across, up = ((low + high) / 2)[:, None] + np.outer(half_size_mm, [-1, 1])
        axes.set(xlim=across, ylim=up)
        axes.set_axis_off()


def thumbnail(mesh: Trimesh) -> bytes:
    """A small JPEG, at one scale for every jaw."""
    jaw = Image.fromarray(Drawing(mesh, (35, 15), THUMBNAIL_PIXEL_MM).pixels()[::-1])
    page = Image.new("RGB", THUMBNAIL_SIZE, "white")
    page.paste(jaw, ((page.width - jaw.width) // 2, (page.height - jaw.height) // 2), jaw)
    page.save(content := BytesIO(), "jpeg", quality=80)
    return content.getvalue()


def _rasterize(triangles: Floats) -> tuple[Integers, Integers, Floats]:
    """Every pixel centre inside each (3, 2) triangle: the pixel, the triangle and its barycentric weights."""
    low = np.ceil(triangles.min(1)).astype(int)
    sizes = (np.floor(triangles.max(1)).astype(int) - low + 1).clip(0)
    counts = sizes.prod(1)
    face = np.repeat(np.arange(len(triangles)), counts)
    within = np.arange(len(face)) - np.repeat(counts.cumsum() - counts, counts)
    pixels = low[face] + np.column_stack(np.divmod(within, sizes[face, 1]))
    x, y = (triangles[face] - pixels[:, None]).transpose(2, 0, 1)
    areas = np.roll(x, -1, 1) * np.roll(y, -2, 1) - np.roll(x, -2, 1) * np.roll(y, -1, 1)
    inside = ((areas >= 0).all(1) | (areas <= 0).all(1)) & areas.any(1)
    return pixels[inside], face[inside], areas[inside] / areas[inside].sum(1, keepdims=True)
