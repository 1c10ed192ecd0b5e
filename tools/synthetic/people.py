"""Each contoured jaw, with the skull and teeth of the one dental label map (the donor) warped around it.

Positions are in the head's frame: the jaw's anatomical frame, pitched as in a scanner.
"""

import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from inference_core.anatomy.jaw import Jaw, align_jaw
from inference_core.anatomy.surface import mask_to_mesh, outer_surfaces
from inference_core.anatomy.template import SUPINE_PITCH, Region
from inference_core.arrays import Floats
from inference_core.formats.grids import bounds, box_around, image_like, resample_box
from inference_core.osteometry import SIDES
from tools.reference_data import CHECKPOINTS, data_folder, whole_masks
from tools.synthetic.fields import Field, ellipsoid, grid_positions, signed_distance

HELD_OUT_PEOPLE = 12
HEAD_BOX = np.array([[-120.0, -130.0, -130.0], [120.0, 170.0, 170.0]])
SKULL, MANDIBLE, UPPER_TEETH, LOWER_TEETH, CANAL = range(1, 6)


@dataclass(frozen=True)
class Person:
    jaw: Field  # signed distance
    to_donor: Field  # the corresponding position in the donor's head
    surface: Floats  # points on the jaw
    regions: np.ndarray  # of those points
    condyles: Floats  # (2, 3): the centres of their heads
    crowns: Floats  # points in the lower teeth


@dataclass(frozen=True)
class Donor:
    """Signed distances."""

    upper: Field  # skull, upper teeth
    lower: Field  # lower teeth, canal
    neck: Field  # flesh, airway, other bones
    hinge: Floats


def split() -> tuple[list[Path], list[Path]]:
    """Every mask of the training people, and one mask of each held-out person."""
    masks = whole_masks()
    held_out = masks.person.isin(
        np.random.default_rng(0).permutation(masks.person.unique())[:HELD_OUT_PEOPLE]
    )
    return list(masks.file[~held_out]), list(masks[held_out].drop_duplicates("person").file)


def load_person(mask_file: Path | None) -> Person:
    """None gives the donor's own jaw."""
    stored = CHECKPOINTS / "people" / f"{'-'.join(mask_file.parts[-2:]) if mask_file else 'donor'}.pickle"
    if not stored.exists():
        person = _build_person(sitk.ReadImage(mask_file) > 0 if mask_file else _donor_jaw())
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(pickle.dumps(person))
    loaded: Person = pickle.loads(stored.read_bytes())
    return loaded


@cache
def load_donor() -> Donor:
    labels, jaw = _donor_labels(), _aligned_donor()

    def distances(box: Floats, step: float, *values: int) -> Field:
        fields = [_distance_field(labels == value, jaw, box, step) for value in values]
        return Field(torch.cat([field.values for field in fields]).float(), fields[0].box)

    upper = distances(np.array([[-90.0, -85, -25], [90, 105, 125]]), 0.7, SKULL, UPPER_TEETH)
    lower = distances(np.array([[-60.0, -70, -50], [60, 40, 40]]), 0.5, LOWER_TEETH, CANAL)
    return Donor(upper, lower, _neck(), _condyle_centres(jaw).mean(0))


def _build_person(mask: sitk.Image) -> Person:
    jaw = _align(mask)
    surface = jaw.aligned.vertices @ SUPINE_PITCH.T
    distance = _distance_field(mask, jaw, box_around(np.array([surface.min(0), surface.max(0)]), 22), 0.6)
    warp = RBFInterpolator(
        _matching_points(jaw), _matching_points(_aligned_donor()), kernel="linear", degree=1, smoothing=15
    )
    positions = grid_positions(HEAD_BOX, np.ptp(HEAD_BOX, axis=0) // 5)
    warped = warp(positions.reshape(-1, 3).numpy()).reshape(positions.shape)
    to_donor = Field(torch.from_numpy(warped).float().permute(3, 0, 1, 2).contiguous(), HEAD_BOX)

    near = grid_positions(distance.box, np.ptp(distance.box, axis=0) // 2)
    teeth = load_donor().lower.at(to_donor.at(near).permute(1, 2, 3, 0))[0]
    crowns = near[(teeth < -0.5) & (distance.at(near)[0] > 1)].numpy()
    return Person(distance, to_donor, surface[::10], jaw.regions[::10], _condyle_centres(jaw), crowns)


def _align(mask: sitk.Image) -> Jaw:
    return align_jaw(outer_surfaces(mask_to_mesh(mask))[0])


def _distance_field(mask: sitk.Image, jaw: Jaw, box: Floats, step: float) -> Field:
    from_frame = np.linalg.inv(jaw.registration.to_frame)
    axes = from_frame[:3, :3] @ SUPINE_PITCH.T
    shift = from_frame[:3, 3] @ axes
    share = sitk.SmoothingRecursiveGaussian(mask, (0.3 * np.array(mask.GetSpacing())).tolist())
    fine = resample_box(share, box + shift, step, 0, axes)
    fine = sitk.SmoothingRecursiveGaussian(fine, 0.25 * max(mask.GetSpacing()))
    distance = signed_distance(sitk.BinaryFillhole(fine > 0.5))
    return Field(distance[None].half().contiguous(), bounds(fine, axes) - shift)


def _matching_points(jaw: Jaw) -> Floats:
    """The same places on any jaw."""
    vertices = np.asarray(jaw.aligned.vertices)
    fitted = jaw.registration.fitted[jaw.template.sparse_vertices[::4]]
    return np.asarray(vertices[KDTree(vertices).query(fitted)[1]] @ SUPINE_PITCH.T)


def _condyle_centres(jaw: Jaw) -> Floats:
    condyles = [jaw.points_of(Region.CONDYLE, side) @ SUPINE_PITCH.T for side in SIDES.values()]
    return np.array([points[points[:, 2] > points[:, 2].max() - 9].mean(0) for points in condyles])


@cache
def _donor_labels() -> sitk.Image:
    labels: sitk.Image = sitk.ReadImage(data_folder() / "label-maps" / "dental-cbct.nii.gz")
    return labels


@cache
def _donor_jaw() -> sitk.Image:
    """Solid: with its marrow, canal and sockets filled, and without the crowns."""
    labels = _donor_labels()
    bone = sitk.BinaryMorphologicalClosing((labels == MANDIBLE) | (labels == CANAL), [7] * 3)
    with_teeth = ndimage.binary_fill_holes(sitk.GetArrayFromImage(bone | (labels == LOWER_TEETH)))
    solid = sitk.GetArrayFromImage(bone) | (with_teeth & (sitk.GetArrayFromImage(labels) != LOWER_TEETH))
    return image_like(labels, ndimage.binary_closing(solid, iterations=4).astype(np.uint8))


@cache
def _aligned_donor() -> Jaw:
    return _align(_donor_jaw())


def _neck() -> Field:
    """What the label map lacks, as ellipsoids."""
    at = grid_positions(HEAD_BOX, np.ptp(HEAD_BOX, axis=0) // 1.5)

    def union(*shapes: tuple[tuple[float, ...], tuple[float, ...]]) -> torch.Tensor:
        return torch.stack([ellipsoid(at, *shape) for shape in shapes]).amin(0)

    scalp, face, neck = (
        ((0, 45, 85), (78, 100, 84)),
        ((0, 10, 15), (68, 70, 70)),
        ((0, 55, -50), (58, 62, 140)),
    )
    flesh = union(scalp, face, neck, ((0, -62, 45), (14, 18, 24)))
    air = union(((0, 26, -10), (11, 7, 60)), ((22, -22, 42), (13, 15, 15)), ((5, -20, 45), (3, 35, 18)))
    vault = torch.maximum(
        (ellipsoid(at, (0, 45, 88), (68, 90, 72))).abs() - 3, 105 - at[..., 2].maximum(at[..., 1])
    )
    levels = range(-110, 25, 17)
    spine = torch.maximum(
        union(*(((0, 58, level), (23, 20, 7)) for level in levels)), -ellipsoid(at, (0, 63, 0), (11, 8, 900))
    )
    hyoid = torch.maximum(ellipsoid(at, (0, 16, -44), (20, 22, 40)).abs() - 2.2, (at[..., 2] + 44).abs() - 3)
    hyoid = torch.maximum(hyoid, at[..., 1] - 24)
    styloid = ellipsoid(at, (38, 46, 18), (2.2, 2.2, 18))
    return Field(torch.stack([flesh, air, torch.stack([vault, spine, hyoid, styloid]).amin(0)]), HEAD_BOX)
