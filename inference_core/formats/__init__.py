"""Files in and out: scans, meshes and model files."""
