"""From a mask or a mesh to a clean, aligned, measured and checked mandible."""
