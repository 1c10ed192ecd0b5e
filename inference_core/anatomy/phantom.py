"""A synthetic head CT: the mean mandible among geometric stand-ins for the rest. It is nobody's scan."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from trimesh import Trimesh

from inference_core.anatomy.surface import sample_surface
from inference_core.anatomy.template import SUPINE_PITCH, load_template
from inference_core.arrays import Flags
from inference_core.formats.grids import AIR_HU

SPACING_MM = 1.0
ORIGIN = np.array([-110.0, -100.0, -100.0])
SIZE = (221, 270, 280)
SOFT_TISSUE_HU, MARROW_HU, CORTEX_HU, COUCH_HU = 40, 450, 1400, 250

Triple = tuple[float, float, float]


def mean_jaw_in_head() -> Trimesh:
    """The phantom's true mandible."""
    mesh = load_template().mesh
    return Trimesh(mesh.vertices @ SUPINE_PITCH.T, mesh.faces, process=False)


def synthetic_head() -> sitk.Image:
    """Head, neck and couch in Hounsfield units, LPS."""
    rng = np.random.default_rng(0)
    voxels = np.full(SIZE, AIR_HU, np.float32)

    def paint(value: int, centre: Triple, radii: Triple) -> None:
        """An ellipsoid, and its mirror image."""
        for middle in {centre, (-centre[0], *centre[1:])}:
            first = np.floor((np.subtract(middle, radii) - ORIGIN) / SPACING_MM).clip(0, SIZE).astype(int)
            last = np.ceil((np.add(middle, radii) - ORIGIN) / SPACING_MM).clip(0, SIZE).astype(int)
            box = tuple(map(slice, first, last))
            axes = zip(np.ogrid[box], ORIGIN, middle, radii, strict=True)
            distance = sum(
                ((index * SPACING_MM + start - mid) / radius) ** 2 for index, start, mid, radius in axes
            )
            voxels[box][distance < 1] = value

    voxels[:, -14:-10] = COUCH_HU
    paint(SOFT_TISSUE_HU, (0, 48, 88), (80, 102, 84))  # scalp
    paint(SOFT_TISSUE_HU, (0, 12, 15), (75, 80, 78))  # face
    paint(SOFT_TISSUE_HU, (0, -32, -22), (42, 32, 34))  # chin
    paint(SOFT_TISSUE_HU, (0, 55, -50), (60, 62, 140))  # neck
    paint(SOFT_TISSUE_HU, (0, -68, 40), (14, 18, 24))  # nose
    paint(CORTEX_HU, (0, 48, 102), (73, 95, 64))  # vault
    paint(SOFT_TISSUE_HU, (0, 48, 102), (67, 89, 58))  # brain
    paint(MARROW_HU, (0, -22, 22), (30, 30, 9))  # palate
    paint(CORTEX_HU, (24, -22, 46), (19, 20, 18))  # sinus walls
    paint(AIR_HU, (24, -22, 46), (17, 18, 16))
    paint(AIR_HU, (0, 30, -20), (11, 7, 60))  # airway
    for level in range(-90, 30, 17):
        paint(MARROW_HU + 200, (0, 62, level), (22, 20, 7))  # vertebra
        paint(SOFT_TISSUE_HU, (0, 67, level), (10, 7, 12))

    bone = _solid(mean_jaw_in_head(), rng)
    voxels[bone] = CORTEX_HU
    voxels[ndimage.minimum_filter(bone, 5)] = MARROW_HU
    voxels = ndimage.gaussian_filter(voxels, 0.7) + 15 * rng.standard_normal(SIZE, np.float32)
    image = sitk.GetImageFromArray(voxels.clip(AIR_HU).astype(np.int16).T)
    image.SetOrigin(ORIGIN.tolist())
    image.SetSpacing([SPACING_MM] * 3)
    return image


def _solid(jaw: Trimesh, rng: np.random.Generator) -> Flags:
    points, faces = sample_surface(jaw, 300_000, rng)
    # Every voxel that the shell crosses becomes bone, so the shell is drawn a little inside.
    indices = np.rint((points - ORIGIN) / SPACING_MM - 0.6 * jaw.face_normals[faces]).astype(int)
    solid = np.zeros(SIZE, bool)
    solid[tuple(indices.T)] = True
    box = tuple(map(slice, indices.min(0), indices.max(0) + 1))
    solid[box] = ndimage.binary_fill_holes(solid[box])
    return solid
