"""A cohort's entries, measured and aligned once, and kept by their content."""

import hashlib
import io
import json
import os
import warnings
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from threadpoolctl import threadpool_limits
from trimesh import Trimesh

from inference_core.anatomy.distances import variables
from inference_core.anatomy.jaw import Jaw
from inference_core.anatomy.registration import Registration, centroid_size
from inference_core.anatomy.template import load_template
from inference_core.arrays import Floats
from inference_core.errors import InputError, describe_failure
from inference_core.formats.cohorts.entry import Entry
from inference_core.formats.fingerprints import fingerprint
from inference_core.formats.specimens import content_digest
from inference_core.leftovers import write_whole
from inference_core.measuring import Review, Segmenter, measure_specimen
from inference_core.measuring_numbers import measure_points
from inference_core.methods.assessment import check_size
from inference_core.progress import Progress, silent, steps
from inference_core.report.drawing import thumbnail
from inference_core.version import code_digest

MAX_WORKERS = 4  # a CT takes 2 GB, and far more with Auto3DSeg
MIN_VALUES_TO_IDENTIFY = 8  # fewer whole millimetres coincide by chance
# Any change in these retires the cache.
_PREPARING_CODE = (
    "anatomy/*.py",
    "formats/*.py",
    "formats/dicom/*.py",
    "segmentation/*.py",
    "measuring.py",
    "osteometry.py",
    "study/specimens.py",
    "pretrained/*r.safetensors",
    "pretrained/template.safetensors",
)


@dataclass(frozen=True)
class Preparation:
    segmenter: Segmenter = field(default_factory=lambda: Segmenter("builtin", None))
    units: str | None = None
    label: int | str | None = None
    cache: Path | None = None


@dataclass(frozen=True)
class Specimen:
    entry: Entry
    digest: str | None = None  # of its content
    refusal: str | None = None
    measurements: dict[str, float] = field(default_factory=dict)
    landmarks: dict[str, Floats] = field(default_factory=dict)
    damaged: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    kind: str = ""  # mesh, mask, CT or landmarks
    thumbnail: bytes | None = None  # JPEG
    centroid_size: float | None = None  # of a whole jaw
    stored: Path | bytes = field(default=b"", repr=False)

    @property
    def is_whole(self) -> bool:
        return self.centroid_size is not None and not self.refusal

    def jaw(self) -> Jaw:
        """Read afresh each time: a large collection's surfaces would not fit in memory."""
        with _opened(self.stored) as arrays:
            fit = Registration(arrays["to_frame"], arrays["stretched"], arrays["fitted"])
            return Jaw(Trimesh(arrays["vertices"], arrays["faces"], process=False), fit, load_template())


def prepare(entries: Sequence[Entry], how: Preparation, progress: Progress = silent) -> list[Specimen]:
    """In the order given. What cannot be read or measured has a `refusal`."""
    if how.cache and any(entry.path for entry in entries):
        how.cache.mkdir(0o700, parents=True, exist_ok=True)
    ready: dict[str, Specimen] = {}
    waiting = []
    for entry in steps(entries, "Reading the collection", progress):
        specimen = _identified(entry, how.units)
        if entry.path and specimen.digest and not (specimen := _from_cache(specimen, how)).kind:
            waiting.append(specimen)
        ready[entry.name] = specimen
    ready |= {specimen.entry.name: specimen for specimen in _all_measured(waiting, how, progress)}
    return [_if_adult_size(specimen) for specimen in ready.values()]


def _all_measured(specimens: Sequence[Specimen], how: Preparation, progress: Progress) -> list[Specimen]:
    """In threads: nearly all the work is outside Python, and a killed run leaves no process behind."""
    workers = ThreadPoolExecutor(
        min(MAX_WORKERS, os.cpu_count() or 1) if how.segmenter.name == "builtin" else 1
    )
    # The DICOM reader silences warnings, which can quote tags. Among threads only an outer filter holds.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
        try:
            jobs = [workers.submit(_measured, specimen, how) for specimen in specimens]
            return [job.result() for job in steps(jobs, f"Preparing {len(jobs)} jaws", progress)]
        finally:
            workers.shutdown(cancel_futures=True)


def _identified(entry: Entry, units: str | None) -> Specimen:
    if entry.path is None and not entry.points:
        values = dict(entry.calipers)
        digest = fingerprint(values).sha256 if len(values) >= MIN_VALUES_TO_IDENTIFY else None
        return Specimen(entry, digest, None if values else "No measurement or landmark is given.", values)
    try:
        if entry.path:
            return Specimen(entry, content_digest(entry.path))
        found = measure_points(entry.points, entry.bone, units)
        values = variables(found.measurements, found.distances)
        return Specimen(
            entry, found.fingerprint.sha256, None, values, warnings=found.warnings, kind="landmarks"
        )
    except InputError as error:
        return Specimen(entry, refusal=str(error))


def _if_adult_size(specimen: Specimen) -> Specimen:
    try:
        check_size(specimen.measurements)
    except InputError as error:
        return replace(specimen, refusal=str(error))
    return specimen


def _cache_file(specimen: Specimen, how: Preparation) -> Path | None:
    if how.cache is None:
        return None
    weights = how.segmenter.weights and _weights_digest(Path(how.segmenter.weights))
    key = [specimen.digest, how.segmenter.name, weights, how.units, how.label, code_digest(_PREPARING_CODE)]
    return how.cache / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.npz"


_weights_digest: Callable[[Path], str] = cache(content_digest)


def _from_cache(specimen: Specimen, how: Preparation) -> Specimen:
    """Unchanged where the cache has no sound copy."""
    file = _cache_file(specimen, how)
    try:
        return _unpacked(specimen, file) if file else specimen
    except (OSError, EOFError, LookupError, ValueError, BadZipFile, zlib.error):
        return specimen


def _measured(specimen: Specimen, how: Preparation) -> Specimen:
    try:
        measured, jaw = measure_specimen(
            specimen.entry.path or "", how.segmenter, Review(()), how.units, how.label, None, silent
        )
    except Exception as error:  # one odd file must not end a collection's run
        return replace(specimen, refusal=describe_failure(error))
    header = {
        "measurements": measured.measurements,
        "landmarks": {name: place.tolist() for name, place in measured.landmarks.items()},
        "damaged": measured.damaged,
        "warnings": measured.warnings,
        "kind": "CT" if measured.segmenter else "mesh" if measured.mask is None else "mask",
        "centroid_size": jaw and centroid_size(jaw.aligned.vertices),
    }
    picture = b"" if measured.aligned is None else thumbnail(measured.aligned)
    arrays: dict[str, Any] = {"thumbnail": np.frombuffer(picture, np.uint8)}
    if jaw:
        arrays |= vars(jaw.registration)
        arrays |= {"vertices": jaw.surface.vertices, "faces": jaw.surface.faces.astype(np.int32)}
    np.savez(content := io.BytesIO(), header=json.dumps(header), **arrays)
    if file := _cache_file(specimen, how):
        write_whole(file, content.getvalue())
    return _unpacked(specimen, file or content.getvalue())


def _unpacked(specimen: Specimen, stored: Path | bytes) -> Specimen:
    with _opened(stored) as file:
        arrays = dict(file)  # reading them all checks their CRCs
    header = json.loads(arrays["header"].item())
    header["landmarks"] = {name: np.array(place) for name, place in header["landmarks"].items()}
    header |= {name: tuple(header[name]) for name in ("damaged", "warnings")}
    return replace(specimen, **header, thumbnail=arrays["thumbnail"].tobytes(), stored=stored)


def _opened(stored: Path | bytes) -> Any:
    return np.load(io.BytesIO(stored if isinstance(stored, bytes) else stored.read_bytes()))
