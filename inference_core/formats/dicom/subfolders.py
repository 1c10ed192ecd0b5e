"""Whether subfolders of DICOM are an archive's people or one study's series, from one header in each."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from inference_core.formats.dicom.files import on_disk
from inference_core.formats.dicom.frames import Header, read_frames

_Samples = Mapping[Path, Header | None]  # by folder


def scan_folders(folder: Path, first_files: Mapping[Path, Path], each: bool, is_archive: bool) -> list[Path]:
    """The folders to read one at a time. `each` parts the subfolders whatever they hold."""
    return _parted(folder, {place: _header(file) for place, file in first_files.items()}, each, is_archive)


def _parted(folder: Path, samples: _Samples, each: bool = False, is_archive: bool = False) -> list[Path]:
    if folder in samples:
        return [folder]
    groups: dict[Path, dict[Path, Header | None]] = defaultdict(dict)
    for place, header in samples.items():
        groups[folder / place.relative_to(folder).parts[0]][place] = header
    people = {header.patient for header in samples.values() if header and header.modality == "CT"}
    if each or ((is_archive or len(people) > 1) and not _share_a_study(groups.values())):
        return [scan for subfolder, within in groups.items() for scan in _parted(subfolder, within)]
    return [folder]


def _share_a_study(groups: Collection[_Samples]) -> bool:
    """Copies of one series do not count."""
    contents = defaultdict(set)
    for group in groups:
        headers = list(filter(None, group.values()))
        for study in {(header.patient, header.study) for header in headers}:
            contents[study].add(frozenset((header.series, header.series_number) for header in headers))
    return any(len(kinds) > 1 for kinds in contents.values())


def _header(file: Path) -> Header | None:
    with suppress(Exception):  # reading the scan then gives the cause
        return read_frames(on_disk(file, file.parent))[0]
    return None
