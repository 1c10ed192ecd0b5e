"""A clean surface with its anatomical frame and regions: what every method starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from trimesh import Trimesh, transform_points

from inference_core.anatomy.registration import Registration, register
from inference_core.anatomy.template import Region, Template, load_template
from inference_core.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Jaw:
    surface: Trimesh  # in the input's own coordinates, in millimetres
    registration: Registration
    template: Template

    @cached_property
    def aligned(self) -> Trimesh:
        """The same surface in the anatomical frame."""
        vertices = transform_points(self.surface.vertices, self.registration.to_frame)
        return Trimesh(vertices, self.surface.faces, process=False)

    @cached_property
    def regions(self) -> Integers:
        """The `Region` of each vertex."""
        return np.asarray(self.template.regions[self._nearest_fitted[1]])

    @property
    def protrusions(self) -> Floats:
        """How far each vertex lies from the fitted template."""
        return self._nearest_fitted[0]

    @cached_property
    def gaps(self) -> Floats:
        """(2, template vertices): to the surface, after the supple fit and after the affine one."""
        fit = self.registration
        return np.asarray(KDTree(self.aligned.vertices).query([fit.fitted, fit.stretched])[0])

    @cached_property
    def _nearest_fitted(self) -> tuple[Floats, Integers]:
        distances, nearest = KDTree(self.registration.fitted).query(self.aligned.vertices)
        return distances, nearest

    @cached_property
    def stable_faces(self) -> Flags:
        """All faces but those of the tooth-bearing ridge and the teeth."""
        return np.asarray((self.regions[self.surface.faces] != Region.RIDGE).all(1))

    def vertices_of(self, region: Region, side: float) -> Flags:
        return np.asarray((self.regions == region) & (self.aligned.vertices[:, 0] * side > 0))

    def points_of(self, region: Region, side: float) -> Floats:
        """One side of a region, in the anatomical frame."""
        return np.asarray(self.aligned.vertices[self.vertices_of(region, side)])

    def faces_of(self, region: Region, side: float) -> Flags:
        regions, x = self._face_regions_and_x
        return np.asarray((regions == region) & (x * side > 0))

    @cached_property
    def _face_regions_and_x(self) -> tuple[Integers, Floats]:
        return self.regions[self.surface.faces[:, 0]], np.array(self.aligned.triangles_center[:, 0])

    def fitted_near(self, place: ArrayLike, reach_mm: float) -> Floats:
        """Where the template's vertices around a place of its own have come to lie on this jaw."""
        is_near = np.linalg.norm(self.template.mesh.vertices - place, axis=1) < reach_mm
        return np.asarray(self.registration.fitted[is_near])

    def from_frame(self, position: Floats) -> Floats:
        """A position in the anatomical frame, in the input's own coordinates."""
        return np.asarray(np.linalg.solve(self.registration.to_frame, [*position, 1.0])[:3])


def align_jaw(surface: Trimesh) -> Jaw:
    template = load_template()
    return Jaw(surface, register(surface, template), template)
