"""What a specimen or a model is of. Slicer's own process and `--help` import this: keep it light."""

from typing import Literal, get_args

Bone = Literal["mandible", "cranium", "other"]  # any other is known only by its landmarks
BONES = get_args(Bone)
NOUNS = {"mandible": "jaw", "cranium": "cranium", "other": "specimen"}
SUBJECTS = {"mandible": "the mandible", "cranium": "the cranium", "other": "a custom set of landmarks"}
