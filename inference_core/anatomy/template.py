"""The symmetric mean mandible, which defines the anatomical frame and the bone's regions.

In that frame x runs to the left, y to the back and z up, in millimetres, with the jaw resting on a
horizontal plane and the origin at its centroid.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from inference_core.arrays import Flags, Floats, Integers
from inference_core.formats.model_files import PRETRAINED, read_model_file

TEMPLATE_FILE = PRETRAINED / "template.safetensors"
MIRROR = np.array([-1.0, 1.0, 1.0])
ALONG_RAMUS = np.array([0, 0.5, 0.866])  # the mean ramus leans 30 degrees back from upright
ACROSS_RAMUS = np.cross(ALONG_RAMUS, [1, 0, 0])  # from its front border to its back
# From the frame to the usual pose in a scanner, chin down.
SUPINE_PITCH = Rotation.from_euler("x", 24, degrees=True).as_matrix()


class Region(IntEnum):
    BODY = 0
    CHIN = 1
    ANGLE = 2
    RAMUS = 3
    CORONOID = 4
    CONDYLE = 5
    RIDGE = 6  # bears the teeth, so it changes with age and dentistry and differs between tools

    def part(self, side: str) -> str:
        """Its name among a jaw's parts, in which the chin has no side."""
        return "chin" if self is Region.CHIN else f"{self.name.lower()}_{side}"


@dataclass(frozen=True)
class Template:
    mesh: Trimesh  # the left half's vertices, then their mirror images in the same order
    regions: Integers

    def vertices_of(self, region: Region, side: float) -> Flags:
        return np.asarray((self.regions == region) & (self.mesh.vertices[:, 0] * side > 0))

    @cached_property
    def sparse_vertices(self) -> Integers:
        """Every third vertex of each half."""
        return np.arange(len(self.regions)).reshape(2, -1)[:, ::3].ravel()

    @cached_property
    def deformation_basis(self) -> Floats:
        """(vertices, 4 + bumps): an affine map, then Gaussian bumps spread over the bone."""
        vertices = np.asarray(self.mesh.vertices)
        left = vertices[: len(vertices) // 2]
        centres = left[np.unique(left // 16, axis=0, return_index=True)[1]]
        offsets = vertices[:, None] - np.concatenate([centres, centres * MIRROR])
        bumps = np.exp(-np.square(offsets).sum(-1) / (2 * 14.0**2))
        return np.column_stack([np.ones(len(vertices)), vertices, bumps])


@cache
def load_template() -> Template:
    arrays = read_model_file(TEMPLATE_FILE, "template").arrays
    return Template(Trimesh(arrays["vertices"], arrays["faces"], process=False), arrays["regions"])
