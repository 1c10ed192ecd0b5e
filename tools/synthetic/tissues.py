"""A person's head in Hounsfield units, with random densities, teeth and joints, before it is scanned."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from inference_core.arrays import Floats
from tools.synthetic.fields import noise
from tools.synthetic.people import Person, load_donor

AIR_HU, MUSCLE_HU, METAL_HU = -1000.0, 45.0, 9000.0
CLOSED_BITE_DEGREES = 1.3  # shuts the gap between the donor's arches


@dataclass(frozen=True)
class Traits:
    thinning_mm: float = 0.0  # radiotherapy contours are thicker than bone
    opening_degrees: float = 0.0
    share_of_teeth: float = 1.0
    fillings: int = 0
    has_plate: bool = False
    has_flesh: bool = True
    has_skull: bool = True

    @staticmethod
    def random(rng: np.random.Generator) -> "Traits":
        has_flesh = rng.random() < 0.9
        return Traits(
            thinning_mm=rng.uniform(0, 1.0),
            opening_degrees=rng.choice([0, rng.uniform(0, 4), rng.uniform(0, 18)]),
            share_of_teeth=rng.choice([1, rng.random(), 0], p=[0.5, 0.35, 0.15]),
            fillings=int(rng.choice([0, rng.integers(1, 9)])),
            has_plate=rng.random() < 0.05,
            has_flesh=has_flesh,
            has_skull=has_flesh or rng.random() < 0.5,
        )


@dataclass(frozen=True)
class Tissues:
    hounsfield: Tensor
    jaw_distance: Tensor  # signed, in millimetres: the bone with the roots in it, without the crowns
    upper_teeth: Tensor
    skull: Tensor
    fillings: Floats  # (n, 3) positions


def paint_head(person: Person, traits: Traits, at: Tensor, step: Floats, rng: np.random.Generator) -> Tissues:
    """`at` is a grid of positions in the head's frame, `step` millimetres apart."""
    canvas, donor = _Canvas(at.shape[:3], step, rng), load_donor()
    jaw = person.jaw.at(at)[0]
    if traits.thinning_mm:
        jaw += traits.thinning_mm * (1 + 0.3 * canvas.noise(15) + 0.25 * canvas.noise(4))
    in_donor = person.to_donor.at(at).permute(1, 2, 3, 0)
    hinge = torch.tensor(donor.hinge).float()
    swing = Rotation.from_euler("x", traits.opening_degrees - CLOSED_BITE_DEGREES, degrees=True)
    in_skull = (in_donor - hinge) @ torch.tensor(swing.as_matrix().T).float() + hinge
    skull, upper_teeth = donor.upper.at(in_skull)
    lower_teeth, canal = donor.lower.at(in_donor)
    flesh, air, other_bones = donor.neck.at(in_skull)

    to_left, to_right = (at - torch.tensor(centre).float() for centre in person.condyles)
    to_condyle = torch.where(at[..., :1] > 0, to_left, to_right)
    joint_gap = (rng.uniform(0.8, 3.0) + 0.5 * canvas.noise(9)).clamp(min=0.4)
    bones = torch.minimum(skull + 0.5 * canvas.noise(8) - rng.uniform(0, 0.7), other_bones)
    if rng.random() < 0.8:
        bones = torch.minimum(bones, _fossa(canvas, to_condyle, jaw - joint_gap))
    bones = torch.maximum(bones, joint_gap - jaw)

    if traits.has_flesh:
        outside = torch.minimum(flesh, torch.minimum(jaw - rng.uniform(6, 16), skull - 5))
        _paint_flesh(canvas, outside, air, jaw)
    if traits.has_skull:
        canvas.bone(bones, rng.uniform(0.5, 2.0) + 0.4 * canvas.noise(10), traits.has_flesh)
        behind_joint = torch.maximum(9 - to_condyle[..., 1], to_condyle.norm(dim=-1) - 32)
        cells = torch.maximum(1.2 * canvas.noise(rng.uniform(3, 9)), behind_joint)
        canvas.paint(torch.maximum(cells, bones + 0.8), AIR_HU)
    # The cortex thins to a film over the condyle's head.
    cortex = torch.lerp(
        torch.tensor(rng.uniform(0.15, 1.1)).float(),
        torch.tensor(rng.uniform(1.2, 3.2)).float(),
        (to_condyle.norm(dim=-1) / 14 - 0.6).clamp(0, 1),
    )
    canvas.bone(jaw, cortex * (0.3 * canvas.noise(12)).exp(), traits.has_flesh)
    canvas.paint(torch.maximum(canal, jaw + rng.uniform(-3, 2)), MUSCLE_HU if traits.has_flesh else AIR_HU)

    if traits.share_of_teeth < 1:
        lost = [canvas.noise(18) - 5 * (traits.share_of_teeth - 0.5) for _ in range(2)]
        lower_teeth, upper_teeth = (
            torch.maximum(lower_teeth, 4 * lost[0]),
            torch.maximum(upper_teeth, 4 * lost[1]),
        )
    if traits.share_of_teeth:
        canvas.teeth(lower_teeth, jaw)
        if traits.has_skull:
            canvas.teeth(torch.maximum(upper_teeth, -jaw), skull - 1)
    fillings = _paint_metal(canvas, person, traits, at, jaw)
    return Tissues(canvas.hounsfield, jaw, upper_teeth < 0, bones < 0, fillings)


class _Canvas:
    def __init__(self, shape: torch.Size, step: Floats, rng: np.random.Generator) -> None:
        self.hounsfield, self.step, self.rng = torch.full(shape, AIR_HU), step, rng
        self._cortex_hu = rng.uniform(950, 1950)

    def noise(self, grain_mm: float) -> Tensor:
        return noise(self.hounsfield.shape, self.step, grain_mm, self.rng)

    def paint(self, distance: Tensor, value: Tensor | float) -> None:
        """Where the signed distance is negative, with the partial volume of its edge."""
        share = (0.5 - distance / float(self.step.mean())).clamp_(0, 1)
        self.hounsfield.lerp_(torch.as_tensor(value, dtype=torch.float32), share)

    def bone(self, distance: Tensor, cortex_mm: Tensor, has_marrow: bool) -> None:
        rng = self.rng
        self.paint(distance, self._cortex_hu * rng.uniform(0.85, 1.1) * (1 + 0.09 * self.noise(15)))
        lightest = -80 if has_marrow else AIR_HU
        trabeculae = rng.uniform(40, 200) * self.noise(10) + rng.uniform(20, 200) * self.noise(1.5)
        spongy = (rng.uniform(lightest + 80, 650) + trabeculae).clamp(min=lightest)
        self.paint(distance + cortex_mm.clamp(min=0.15), spongy)

    def teeth(self, distance: Tensor, bone_distance: Tensor) -> None:
        rng = self.rng
        self.paint(distance, rng.uniform(1300, 1900))
        self.paint(torch.maximum((distance + 0.5).abs() - 0.5, 2.5 - bone_distance), rng.uniform(2000, 3000))
        self.paint(distance + rng.uniform(1.6, 3), rng.uniform(100, 900))  # pulp


def _fossa(canvas: _Canvas, to_condyle: Tensor, beyond_gap: Tensor) -> Tensor:
    """Bone over and behind the condyle, where the label map is thin or has holes."""
    rng = canvas.rng
    over = to_condyle[..., 2] + rng.uniform(0, 0.9) * to_condyle[..., 1] + rng.uniform(-2, 3)
    thickness = rng.uniform(1, 7) * (0.4 * canvas.noise(10)).exp()
    reach = to_condyle.norm(dim=-1) - rng.uniform(13, 20)
    return torch.stack([beyond_gap - thickness, -over, reach]).amax(0)


def _paint_flesh(canvas: _Canvas, outside: Tensor, airway: Tensor, jaw: Tensor) -> None:
    rng = canvas.rng
    canvas.paint(outside, MUSCLE_HU + rng.normal(0, 15) + 10 * canvas.noise(12))
    fat = 3 * (canvas.noise(rng.uniform(6, 20)) + rng.uniform(0, 1.2))
    canvas.paint(torch.maximum(torch.minimum(fat, -outside - 7), outside + 1.5), rng.uniform(-120, -60))
    if rng.random() < 0.35:  # vessels with contrast run where two noises are both near zero
        vessels = 6 * torch.hypot(canvas.noise(22), canvas.noise(22)) - rng.uniform(0.8, 2.5)
        canvas.paint(torch.stack([vessels, outside + 5, 1 - jaw]).amax(0), rng.uniform(120, 480))
    gas = 3 * (canvas.noise(rng.uniform(6, 18)) + rng.uniform(1.2, 4))
    canvas.paint(
        torch.minimum(torch.maximum(airway, 4 - jaw), torch.maximum(gas, rng.uniform(-1, 4) - jaw)), AIR_HU
    )


def _paint_metal(canvas: _Canvas, person: Person, traits: Traits, at: Tensor, jaw: Tensor) -> Floats:
    rng = canvas.rng
    fillings = rng.choice(person.crowns, traits.fillings) + rng.uniform(0, [0, 0, 6], (traits.fillings, 3))
    for centre in torch.tensor(fillings).float():
        canvas.paint((at - centre).norm(dim=-1) - rng.uniform(1.5, 3.8), METAL_HU)
    if traits.has_plate:
        strip = 8 * canvas.noise(40).abs() - 2
        canvas.paint(torch.maximum((jaw - 0.8).abs() - 0.8, strip), METAL_HU / 2)
    return np.asarray(fillings)
