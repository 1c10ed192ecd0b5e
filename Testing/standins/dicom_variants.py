"""One DICOM series, written again as other scanners, archives and people would have it.

Each variant takes the series' slices, in order, and an empty folder. It returns what a user would give.
"""

import copy
import shutil
import warnings

import gdcm
import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.fileset import FileSet
from pydicom.tag import Tag
from scipy.spatial.transform import Rotation

from inference_core.formats.grids import (
    AIR_HU,
    bounds,
    box_around,
    image_like,
    index_to_physical,
    resample_box,
)


def load_slices(folder):
    return sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda one: one.ImagePositionPatient[2])


def save(slices, folder, name="{:05}.dcm", **tags):
    folder.mkdir(parents=True, exist_ok=True)
    for number, one in enumerate(slices):
        changed(one, **tags).save_as(folder / name.format(number), enforce_file_format=True)
    return folder


def changed(one, **tags):
    one = copy.deepcopy(one)
    one.update(tags)
    return one


def as_image(slices):
    """Of evenly spaced axial slices."""
    first = slices[0]
    voxels = np.stack([one.pixel_array for one in slices]).astype(np.int16) + int(first.RescaleIntercept)
    image = sitk.GetImageFromArray(voxels)
    image.SetOrigin(list(first.ImagePositionPatient))
    step = slices[1].ImagePositionPatient[2] - first.ImagePositionPatient[2]
    image.SetSpacing([*list(first.PixelSpacing)[::-1], step])
    return image


def as_slices(image, like, intercept=AIR_HU, dtype=np.uint16):
    tags = {
        "ImageOrientationPatient": np.reshape(image.GetDirection(), (3, 3)).T[:2].round(7).ravel().tolist(),
        "PixelSpacing": np.round(image.GetSpacing()[1::-1], 6).tolist(),
        "RescaleIntercept": intercept,
    }
    slices = []
    for depth, plane in enumerate(sitk.GetArrayFromImage(image)):
        position = index_to_physical(image, [0, 0, depth]).round(4).tolist()
        slices.append(changed(like, ImagePositionPatient=position, InstanceNumber=depth + 1, **tags))
        stored = np.rint(plane.astype(float) - intercept).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        slices[-1].set_pixel_data(stored.astype(dtype), "MONOCHROME2", 16)
    return slices


def _reordered(orientation, **tags):
    def write(slices, folder):
        return save(as_slices(sitk.DICOMOrient(as_image(slices), orientation), slices[0]), folder, **tags)

    return write


def _shuffled(slices, folder):
    order = np.random.default_rng(0).permutation(len(slices))
    return save(
        [changed(slices[index], InstanceNumber=new) for new, index in enumerate(order)], folder, "IM{}"
    )


def _compressed(syntax):
    def write(slices, folder):
        for file in save(slices, folder).iterdir():
            reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
            reader.SetFileName(str(file))
            assert reader.Read()
            change.SetTransferSyntax(gdcm.TransferSyntax(syntax))
            change.SetInput(reader.GetImage())
            assert change.Change()
            writer.SetFileName(str(file))
            writer.SetFile(reader.GetFile())
            writer.SetImage(change.GetOutput())
            assert writer.Write()
            assert pydicom.dcmread(file).file_meta.TransferSyntaxUID.is_compressed
        return folder

    return write


def _enhanced(slices, folder):
    """One file, with the frames from top to bottom and the geometry in functional groups."""
    slices = slices[::-1]
    whole = changed(slices[0], SOPClassUID=uid.EnhancedCTImageStorage)

    def groups(source, **sequences):
        item = Dataset()
        for sequence, names in sequences.items():
            setattr(item, sequence, [changed(Dataset(), **{name: source.get(name) for name in names})])
            for name in names:
                whole.pop(Tag(name), None)
        return item

    whole.PerFrameFunctionalGroupsSequence = [
        groups(one, PlanePositionSequence=["ImagePositionPatient"]) for one in slices
    ]
    whole.SharedFunctionalGroupsSequence = [
        groups(
            slices[0],
            PlaneOrientationSequence=["ImageOrientationPatient"],
            PixelMeasuresSequence=["PixelSpacing"],
            PixelValueTransformationSequence=["RescaleSlope", "RescaleIntercept"],
        )
    ]
    whole.set_pixel_data(np.stack([one.pixel_array for one in slices]), "MONOCHROME2", 16)
    return save([whole], folder) / "00000.dcm"


def _multi_frame(slices, folder):
    """One file without functional groups, as dental scanners write."""
    whole = changed(slices[0], SpacingBetweenSlices=as_image(slices).GetSpacing()[2])
    whole.set_pixel_data(np.stack([one.pixel_array for one in slices]), "MONOCHROME2", 16)
    return save([whole], folder)


def _without_preamble(slices, folder):
    for number, one in enumerate(slices):
        bare = Dataset(copy.deepcopy(one))
        bare.save_as(folder / f"1.2.{number}", implicit_vr=True, little_endian=True)
    return folder


def _zipped(slices, folder):
    save(slices, folder / "study" / "Jerković CT")
    shutil.make_archive(folder / "study", "zip", folder / "study")
    shutil.rmtree(folder / "study")
    return folder / "study.zip"


def _dicomdir(slices, folder):
    required = {
        "PatientID": "1",
        "StudyID": "1",
        "StudyDate": "20200101",
        "StudyTime": "120000",
        "SeriesNumber": 1,
    }
    files = FileSet()
    for number, one in enumerate(slices):
        files.add(changed(one, InstanceNumber=number, StudyInstanceUID="1.2.3", **required))
    files.write(folder)
    return folder / "DICOMDIR"


def _invalid_tags(slices, folder):
    invalid = {
        "SeriesNumber": b"n/a ",
        "InstanceNumber": b"1.5x",
        "SliceThickness": b"3,0 ",
        "KVP": b"high",
        "StudyDate": b"yesterday ",
        "StudyInstanceUID": b"not a UID!",
        "PatientName": b"\xff\xfe\x81^\x90 ",
        "WindowCenter": b"40\\\\NaN?",
    }
    for file in save(slices, folder).iterdir():
        one = pydicom.dcmread(file)
        for name, value in invalid.items():
            vr = pydicom.datadict.dictionary_VR(name)
            one[name] = RawDataElement(Tag(name), vr, len(value), value, 0, *one.original_encoding)
        with warnings.catch_warnings(action="ignore"):
            one.save_as(file)
    return folder


def _among_other_series(slices, folder):
    def series(number):
        return {"SeriesNumber": number, "SeriesInstanceUID": f"1.2.{number}"}

    save(slices, folder / "b", **series(3))
    save(slices[:1], folder / "b", "scout{}", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], **series(3))
    save(
        slices,
        folder / "a",
        Modality="PT",
        SOPClassUID=uid.PositronEmissionTomographyImageStorage,
        **series(1),
    )
    save(slices[::2], folder / "a", "thick{}", **series(4))
    structures = changed(slices[0], Modality="RTSTRUCT", SOPClassUID=uid.RTStructureSetStorage, **series(5))
    del structures[0x00280000:]
    save([structures], folder, "RS.dcm")
    (folder / "report.txt").write_text("Not DICOM.")
    return folder


# Each holds the very voxels of the series.
STORED = {
    "Files shuffled and renumbered, no extensions": _shuffled,
    "Negative `SpacingBetweenSlices`": lambda slices, folder: save(
        slices[::-1], folder, SpacingBetweenSlices=-3
    ),
    "Feet first": _reordered("RPI", PatientPosition="FFS"),
    "Rows and columns reversed (entered as prone)": _reordered("RAS", PatientPosition="HFP"),
    "Rows and columns swapped (other handedness)": _reordered("PLS"),
    "Sagittal slices": _reordered("PIL"),
    "Enhanced multi-frame": _enhanced,
    "Plain multi-frame": _multi_frame,
    "JPEG lossless": _compressed(gdcm.TransferSyntax.JPEGLosslessProcess14_1),
    "JPEG-LS": _compressed(gdcm.TransferSyntax.JPEGLSLossless),
    "JPEG 2000": _compressed(gdcm.TransferSyntax.JPEG2000Lossless),
    "RLE": _compressed(gdcm.TransferSyntax.RLELossless),
    "No preamble": _without_preamble,
    "Zip": _zipped,
    "DICOMDIR": _dicomdir,
    "Invalid values in eight tags": _invalid_tags,
    "Among a scout, PET, RT structures and a thicker CT": _among_other_series,
}


def _tilted(slices, folder, degrees=20):
    image, tilt = as_image(slices), np.radians(degrees)
    grid = sitk.Image(image.GetSize(), sitk.sitkFloat32)
    grid.SetSpacing(image.GetSpacing())
    grid.SetDirection([1, 0, 0, 0, np.cos(tilt), 0, 0, np.sin(tilt), 1])
    grid.SetOrigin((bounds(image).mean(0) - bounds(grid).mean(0)).tolist())
    sheared = sitk.Resample(image, grid, sitk.Transform(), sitk.sitkBSpline, AIR_HU, sitk.sitkFloat32)
    return save(as_slices(sheared, slices[0]), folder, GantryDetectorTilt=degrees)


def _uneven(slices, folder):
    """Halfway slices are added in the upper third."""
    image = as_image(slices)
    finer = as_slices(
        resample_box(image, bounds(image), np.multiply(image.GetSpacing(), [1, 1, 0.5]), 0), slices[0]
    )
    return save(
        [one for index, one in enumerate(finer) if index % 2 == 0 or index > len(finer) * 2 / 3], folder
    )


def _turned(axes, degrees, shift=(0, 0, 0)):
    """The body lies otherwise, and no tag says so."""

    def write(slices, folder):
        image = as_image(slices)
        turn = Rotation.from_euler(axes, degrees, degrees=True).as_matrix()
        centre = bounds(image).mean(0)
        move = sitk.AffineTransform(turn.ravel().tolist(), shift, centre.tolist())
        grid = resample_box(image, box_around(bounds(image), np.array([0, 0, 60])), image.GetSpacing(), 0)
        return save(
            as_slices(
                sitk.Resample(image, grid, move, sitk.sitkBSpline, AIR_HU, sitk.sitkFloat32), slices[0]
            ),
            folder,
        )

    return write


def _padded(value, declared):
    def write(slices, folder):
        image = as_image(slices)
        voxels = sitk.GetArrayFromImage(image)
        y, x = (np.linspace(-1, 1, size) for size in voxels.shape[1:])
        voxels[:, np.hypot(x, y[:, None]) > 1] = value
        padded = as_slices(image_like(image, voxels), slices[0], 0, np.int16)
        for one in padded if declared else []:
            one.add_new("PixelPaddingValue", "SS", value)
        return save(padded, folder)

    return write


def _cone_beam(slices, folder):
    """Unsigned grey values on another scale, with shading across the head."""
    image = as_image(slices)
    voxels = sitk.GetArrayFromImage(image) - float(AIR_HU)
    shading = 1 + 0.15 * np.linspace(-1, 1, voxels.shape[1])[:, None]
    return save(as_slices(image_like(image, 2.4 * voxels * shading + 500), slices[0], 0), folder)


# Each changes the voxels.
RESCANNED = {
    "Gantry tilt of 20°": _tilted,
    "Uneven slices": _uneven,
    "Every ninth slice missing": lambda slices, folder: save(
        [one for index, one in enumerate(slices) if index % 9 != 4], folder
    ),
    "Prone, entered as supine": _turned("z", 180),
    "On its side": _turned("z", 90),
    "Off centre, turned 40° and nodding 25°": _turned("zx", [40, 25], (70, -40, 0)),
    "Upside down": _turned("y", 180),
    "Padding of -32768, undeclared": _padded(-32768, False),
    "Padding of 2000, declared": _padded(2000, True),
    "Grey values of a cone beam": _cone_beam,
}
