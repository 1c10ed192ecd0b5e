"""A cohort as a study uses it: one specimen for each adult, and the reason for each that is left out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from inference_core.bones import BONES, Bone
from inference_core.errors import InputError
from inference_core.formats.cohorts.entry import Entry
from inference_core.formats.cohorts.files import is_there
from inference_core.formats.cohorts.reading import read_cohort
from inference_core.formats.cohorts.table import Layout
from inference_core.formats.typed_values import ADULT_YEARS
from inference_core.measuring import Segmenter, SegmenterName
from inference_core.progress import Progress
from inference_core.study.confounding import find_confounders
from inference_core.study.duplicates import find_people
from inference_core.study.specimens import Preparation, Specimen, prepare

CACHE_NAME = "mandiblesex-cache"
NO_SEX = "No sex is recorded."
NOT_ADULT = f"Younger than {ADULT_YEARS}."
NOT_FOUND = "The file was not found."
NO_FILE = "No file is given."
SHOWN_NAMES = 3

PathName = str | PathLike[str]


@dataclass(frozen=True)
class Cohort:
    """A table or a folder of specimens, and how to read it."""

    path: PathName
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading of `file`, `sex` and so on
    female: str | int | None = None  # the code of female; the one other code is male
    sheet: str | None = None
    units: str | None = None
    label: int | str | None = None
    segmenter: SegmenterName = "builtin"
    weights: PathName | None = None
    cache: PathName | None = None  # by default beside the output, and nowhere if nothing is written
    landmarks: PathName | None = None  # a file or folder with those of the table's specimens
    bone: Bone | None = None  # where the cohort could be of two

    @classmethod
    def of(cls, cohort: "Cohort | PathName") -> "Cohort":
        return cohort if isinstance(cohort, Cohort) else cls(cohort)

    def entries(self) -> list[Entry]:
        if self.bone not in (None, *BONES):
            raise InputError(f"Unknown bone {self.bone!r}. Use one of: {', '.join(BONES)}.")
        female, landmarks = None if self.female is None else str(self.female), self.landmarks
        layout = Layout(
            dict(self.columns),
            female,
            self.sheet,
            Path(landmarks).expanduser() if landmarks else None,
            self.bone,
        )
        return read_cohort(Path(self.path).expanduser(), layout)

    def preparation(self, out: Path | None) -> Preparation:
        cache = Path(self.cache).expanduser() if self.cache else out and out.resolve().parent / CACHE_NAME
        segmenter = Segmenter(self.segmenter, Path(self.weights).expanduser() if self.weights else None)
        return Preparation(segmenter, self.units, self.label, cache)


@dataclass(frozen=True)
class Collection:
    people: list[Specimen]
    copies: dict[str, list[Specimen]]  # by the name in `people`: all that person's specimens
    left_out: dict[str, str]  # why, by name
    refused: dict[str, str]  # the same, of `people`
    confounders: dict[str, str]
    warnings: list[str]

    @property
    def bone(self) -> Bone:
        return self.people[0].entry.bone

    @property
    def landmarks(self) -> list[str]:
        """Those given, of a bone that is neither mandible nor cranium."""
        given = (name for person in self.people for name in person.entry.points)
        return list(dict.fromkeys(given)) if self.bone == "other" else []

    @property
    def cache(self) -> Path | None:
        """Where the jaws' surfaces were kept."""
        return next((one.stored.parent for one in self.people if isinstance(one.stored, Path)), None)


def gather(entries: Sequence[Entry], how: Preparation, least: int, progress: Progress) -> Collection:
    """`least` people of each sex are needed. With 0, a recorded sex is not."""
    has_files = any(entry.path for entry in entries)
    left_out = {entry.name: why for entry in entries if (why := _why_not(entry, has_files, least > 0))}
    kept = [entry for entry in entries if entry.name not in left_out]
    require(list({(entry.person, entry.sex): entry for entry in kept}.values()), least, "people", left_out)
    specimens = prepare(kept, how, progress)
    progress("Looking for duplicates", 0)
    numbers, disputed = find_people(specimens)
    by_person: dict[int, list[Specimen]] = {}
    for number, specimen in zip(numbers, specimens, strict=True):
        by_person.setdefault(number, []).append(specimen)
    copies = {max(own, key=_soundness).entry.name: own for own in by_person.values()}
    people = [specimen for specimen in specimens if specimen.entry.name in copies]
    left_out |= {
        other.entry.name: _why_repeated(person, other)
        for person in people
        for other in copies[person.entry.name]
        if other is not person
    }
    refused = {person.entry.name: person.refusal for person in people if person.refusal}
    usable = [person for person in people if not person.refusal]
    require([person.entry for person in usable], least, "usable specimens", left_out | refused)
    confounders = find_confounders(usable) if least else {}
    warnings = [
        *(
            f"Sex is confounded with {factor} ({detail}). The figures may show that difference, not sex."
            for factor, detail in confounders.items()
        ),
        *(
            f"{specimens[one].entry.name} and {specimens[other].entry.name} seem to be one jaw, but differ "
            "in recorded sex. Check them."
            for one, other in disputed
        ),
        *describe_reasons("Left out", left_out),
        *describe_reasons("Refused", refused),
        *describe_reasons(
            "In", {one.entry.name: one.warnings[0] for one in usable if one.entry.points and one.warnings}
        ),
    ]
    return Collection(people, copies, left_out, refused, confounders, warnings)


def require(entries: Iterable[Entry], least: int, what: str, reasons: Mapping[str, str]) -> None:
    counts = Counter(entry.sex for entry in entries)
    if counts and min(counts["male"], counts["female"]) >= least:
        return
    need = (
        f"{least} of each sex are needed, but there are {counts['male']} male and {counts['female']} female"
    )
    problem = f"Too few {what}: {need}." if least else f"The cohort has no {what}."
    advice = "Give a table with the columns file and sex, or name the files like M_57_004.stl."
    causes = describe_reasons("Not used:", reasons)[:SHOWN_NAMES]
    raise InputError(" ".join([problem, *causes, *[advice] * (not counts and NO_SEX in reasons.values())]))


def describe_reasons(lead: str, reasons: Mapping[str, str]) -> list[str]:
    """A line for each kind of reason, the commonest first. A reason's kind is its first sentence."""
    kinds: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        kinds.setdefault(reason.partition(". ")[0], []).append(name)
    lines = []
    for kind, names in sorted(kinds.items(), key=lambda item: -len(item[1])):
        more = f" and {len(names) - SHOWN_NAMES} more" if len(names) > SHOWN_NAMES else ""
        reason = reasons[names[0]] if len({reasons[name] for name in names}) == 1 else f"{kind}."
        lines.append(f"{lead} {', '.join(names[:SHOWN_NAMES])}{more}: {reason}")
    return lines


def _why_not(entry: Entry, has_files: bool, needs_sex: bool) -> str | None:
    if needs_sex and entry.sex is None:
        return NO_SEX
    if entry.age is not None and entry.age < ADULT_YEARS:
        return NOT_ADULT
    if entry.path is None:
        return NO_FILE if has_files else None
    return None if is_there(entry.path) else NOT_FOUND


def _soundness(specimen: Specimen) -> tuple[bool, bool, bool]:
    return specimen.is_whole, not specimen.refusal, specimen.entry.sex is not None


def _why_repeated(used: Specimen, other: Specimen) -> str:
    if other.entry.person == used.entry.person:
        return f"Each person counts once. This is another specimen of {used.entry.name}."
    sameness = "content" if other.digest == used.digest else "shape"
    return f"A duplicate. It has the {sameness} of {used.entry.name}."
