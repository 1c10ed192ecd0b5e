"""Nodes to and from files, in world coordinates, through storage nodes, which need no application."""

from pathlib import Path
from typing import Any

import slicer
import vtk

from inference_core import InputError
from MandibleSexLib.scene.geometry import transform_to_world

MESH_KINDS = {
    "stl": "STL",
    "ply": "PLY",
    "vtp": "VTK XML, with the saliency",
    "vtk": "VTK, with the saliency",
}
MESH_SUFFIXES = tuple(f".{suffix}" for suffix in MESH_KINDS)
COORDINATE_SYSTEMS = ("LPS", "RAS")


def write_mesh(
    surface: Any, node: slicer.vtkMRMLDisplayableNode, path: Path, coordinates: str = "LPS"
) -> None:
    """`surface` is in the node's own coordinates. The file's header names the coordinate system."""
    if path.suffix.lower() not in MESH_SUFFIXES or coordinates not in COORDINATE_SYSTEMS:
        raise InputError(f"A mesh is saved as {', '.join(MESH_SUFFIXES)}, in LPS or RAS.")
    if surface is None or not (surface.GetNumberOfPolys() or surface.GetNumberOfStrips()):
        raise InputError(f"{node.GetName()} has no surface: it is empty, a point cloud or a volume mesh.")
    to_world = vtk.vtkTransformPolyDataFilter()
    to_world.SetInputData(surface)
    to_world.SetTransform(transform_to_world(node))
    to_world.Update()
    model, storage = slicer.vtkMRMLModelNode(), slicer.vtkMRMLModelStorageNode()
    model.SetAndObservePolyData(to_world.GetOutput())
    storage.SetCoordinateSystem(getattr(storage, f"CoordinateSystem{coordinates}"))
    storage.SetFileName(str(path))
    path.write_bytes(b"")  # names the cause, where VTK would only print one
    if not storage.WriteData(model):
        path.unlink(missing_ok=True)
        raise OSError(f"Cannot write {path}. The disk may be full.")


def read_into(node: slicer.vtkMRMLStorableNode, storage: slicer.vtkMRMLStorageNode, path: Path) -> None:
    """The storage node stays out of the scene: its file is about to be deleted."""
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        raise OSError(f"Cannot read the result {path.name}.")
