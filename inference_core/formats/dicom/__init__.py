"""DICOM folders and zips: files → frames → series of each patient → one volume."""
