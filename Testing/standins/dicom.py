"""A synthetic DICOM series, written slice by slice as a scanner would."""

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

SHAPE = (40, 48)
PIXEL_SPACING = (1.5, 1.0)


def density(positions):
    """Linear in space, so that any misplaced voxel shows and interpolation is exact."""
    return np.asarray(positions) @ [3.0, 5.0, 7.0] - 600


def write_series(folder, depths, tilt_degrees=0.0, series=1, **tags):
    folder.mkdir(parents=True, exist_ok=True)
    tilt = np.radians(tilt_degrees)
    along_row, along_column = np.array([1.0, 0, 0]), np.array([0, np.cos(tilt), np.sin(tilt)])
    rows, columns = np.indices(SHAPE)[..., None]
    names = np.random.default_rng(0).permutation(len(depths))
    for name, depth in zip(names, depths, strict=True):
        corner = np.array([-20.0, 5.0, depth])
        positions = corner + rows * PIXEL_SPACING[0] * along_column + columns * PIXEL_SPACING[1] * along_row
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        dataset.set_pixel_data(np.rint(density(positions) + 1024).astype(np.uint16), "MONOCHROME2", 16)
        dataset.update(
            {
                "SOPClassUID": CTImageStorage,
                "SeriesInstanceUID": generate_uid(entropy_srcs=[str(series)]),
                "SeriesNumber": series,
                "Modality": "CT",
                "PatientID": "1",
                "ImagePositionPatient": corner.round(4).tolist(),
                "ImageOrientationPatient": np.round([*along_row, *along_column], 6).tolist(),
                "PixelSpacing": list(PIXEL_SPACING),
                "RescaleIntercept": -1024,
                "RescaleSlope": 1,
            }
            | tags
        )
        dataset.save_as(folder / f"IM{series}_{name}", enforce_file_format=True)
    return folder
