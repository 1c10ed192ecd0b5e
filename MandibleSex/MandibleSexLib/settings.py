"""The analyst's choices for one estimate, and the command's options that stand for them."""

from dataclasses import dataclass, replace
from pathlib import Path

from inference_core import InputError
from inference_core.methods.verdict import Rules
from inference_core.osteometry import excluded_keys


@dataclass(frozen=True)
class Settings:
    segmenter: str = "builtin"
    weights: str = ""  # Auto3DSeg's zip or folder, instead of the downloaded one
    whole_head: bool = False
    segment: str = ""  # the mandible's ID or name, where it cannot be found
    units: str = ""
    model: str = ""
    exclude: tuple[str, ...] = ()
    prior_female: float = Rules.prior_female
    threshold: float = Rules.threshold
    own_population: bool = False

    def __post_init__(self) -> None:
        if self.segmenter not in ("builtin", "auto3dseg"):
            raise InputError(f"Unknown segmenter {self.segmenter!r}. Use builtin or auto3dseg.")
        object.__setattr__(self, "exclude", tuple(sorted(excluded_keys(self.exclude))))
        for name in ("weights", "model"):  # the child works in another folder
            path = getattr(self, name)
            object.__setattr__(self, name, str(absolute(path)) if path else "")

    @property
    def drawing(self) -> tuple[str, bool]:
        """What a CT must be segmented again to change."""
        return self.segmenter, self.whole_head and self.segmenter == "auto3dseg"

    @property
    def effective(self) -> "Settings":
        """Without what cannot alter a result, or is compared on its own."""
        return replace(self, weights="", whole_head=self.drawing[1], exclude=())

    def segmenter_options(self, download: bool) -> list[str]:
        if self.segmenter == "builtin":
            return []
        weights = _file_option("weights", self.weights) or ["--download"] * download
        return ["--segmenter=auto3dseg", *weights, *["--whole-head"] * self.whole_head]

    def estimate_options(self) -> list[str]:
        return [
            f"--prior-female={self.prior_female}",
            f"--threshold={self.threshold}",
            *["--own-population"] * self.own_population,
            *[f"--units={self.units}"] * bool(self.units),
            *(f"--exclude={key}" for key in self.exclude),
            *_file_option("model", self.model),
        ]


def absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()


def _file_option(name: str, path: str) -> list[str]:
    if path and not Path(path).exists():
        raise InputError(f"The {name} file {path} is not there. Choose it again.")
    return [f"--{name}={path}"] if path else []
