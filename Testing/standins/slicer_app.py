"""What the Slicer application sets up around `slicer-core`'s real scene, logics and 3D view."""

from types import SimpleNamespace

import numpy as np
import pydicom
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_from_hierarchy(scene, _event, node):
    """The application's plugins do this."""
    hierarchy = scene and not scene.IsClosing() and scene.GetFirstNodeByClass("vtkMRMLSubjectHierarchyNode")
    if hierarchy and (item := hierarchy.GetItemByDataNode(node)):
        hierarchy.RemoveItem(item, False, False)


class Application:
    def __init__(self, cache_folder):
        self.scene = slicer.vtkMRMLScene()
        cache, transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        cache.SetRemoteCacheDirectory(str(cache_folder))
        transfers.SetCacheManager(cache)
        self.scene.SetDataIOManager(transfers)
        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        logics = {
            "Colors": slicer.vtkSlicerColorLogic(),
            "Volumes": slicer.vtkSlicerVolumesLogic(),
            "Markups": slicer.vtkSlicerMarkupsLogic(),
            "Tables": slicer.vtkSlicerTablesLogic(),
            "Models": slicer.vtkSlicerModelsLogic(),
            "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic(),
        }
        for name, logic in logics.items():
            logic.SetMRMLApplicationLogic(self.logic)
            logic.SetMRMLScene(self.scene)
            self.logic.SetModuleLogic(name, logic)
        self.scene.AddObserver(self.scene.NodeAboutToBeRemovedEvent, _remove_from_hierarchy)
        labels = slicer.vtkMRMLColorTableNode()  # the application reads it from a file
        labels.SetTypeToRandom()
        labels.SetSingletonTag("FileGenericColors.txt")
        labels.SetSaveWithScene(False)
        self.scene.AddNode(labels)
        slicer.mrmlScene = self.scene
        slicer.app = SimpleNamespace(
            layoutManager=lambda: None, testingEnabled=lambda: False, topLevelWidgets=list
        )
        slicer.modules = SimpleNamespace(
            **{
                name.lower(): SimpleNamespace(logic=lambda logic=logic: logic)
                for name, logic in logics.items()
            }
        )

    def load_volume(self, files, name):
        file_list = vtk.vtkStringArray()
        for file in files:
            file_list.InsertNextValue(str(file))
        return slicer.modules.volumes.logic().AddArchetypeVolume(str(files[0]), name, 0, file_list)

    def load_series(self, folder, name):
        """As the DICOM module does: a regular volume, under a grid that puts each slice where it belongs."""
        headers = [pydicom.dcmread(file, stop_before_pixels=True) for file in folder.iterdir()]
        normal = np.cross(*np.reshape(headers[0].ImageOrientationPatient, (2, 3)))
        headers.sort(key=lambda header: normal @ header.ImagePositionPatient)
        volume = self.load_volume([header.filename for header in headers], name)
        volume.GetIJKToRASMatrix(to_ras := vtk.vtkMatrix4x4())
        columns, rows, depth = volume.GetImageData().GetDimensions()
        regular = np.array([to_ras.MultiplyDoublePoint([0, 0, k, 1])[:3] for k in range(depth)])
        shifts = np.array([header.ImagePositionPatient for header in headers]) * [-1, -1, 1] - regular
        if np.abs(shifts).max() > 1e-3:
            spacing = np.multiply(volume.GetSpacing(), [columns, rows, 1])
            grid = grid_transform(np.tile(shifts[:, None, None], (1, 2, 2, 1)), volume.GetOrigin(), spacing)
            volume.GetIJKToRASDirectionMatrix(axes := vtk.vtkMatrix4x4())
            grid.SetGridDirectionMatrix(axes)
            self.put_under(volume, grid)
        return volume

    def load_model(self, path):
        return slicer.modules.models.logic().AddModel(str(path))

    def load_segmentation(self, path):
        """From a label map, or from a mesh, which then stays a surface."""
        node, logic = (
            self.scene.AddNewNodeByClass("vtkMRMLSegmentationNode"),
            slicer.modules.segmentations.logic(),
        )
        node.CreateDefaultDisplayNodes()
        if path.suffix == ".stl":
            node.SetSourceRepresentationToClosedSurface()
            assert logic.ImportModelToSegmentationNode(source := self.load_model(path), node)
        else:
            source = slicer.modules.volumes.logic().AddArchetypeVolume(str(path), "Labels", 1)
            assert logic.ImportLabelmapToSegmentationNode(source, node)
        self.scene.RemoveNode(source)
        return node

    def put_under(self, node, transform):
        parent = self.scene.AddNewNodeByClass("vtkMRMLTransformNode", "Correction")
        parent.SetAndObserveTransformToParent(transform)
        node.SetAndObserveTransformNodeID(parent.GetID())

    def reopen(self, path):
        assert self.scene.WriteToMRB(str(path))
        self.scene.Clear()
        assert self.scene.ReadFromMRB(str(path), False)

    def erase(self, segmentation, segment_id, centre, radius):
        """A ball, through Segment Editor's own logic."""
        volume = segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())
        state = self.scene.AddNewNodeByClass("vtkMRMLSegmentEditorNode")
        editor = slicer.vtkSlicerSegmentEditorLogic()
        editor.SetMRMLScene(self.scene)
        editor.SetSegmentEditorNode(state)
        editor.SetSegmentationNode(segmentation)
        editor.SetSourceVolumeNode(volume)
        editor.SetCurrentSegmentID(segment_id)
        assert editor.ResetModifierLabelmapToDefault()
        brush = editor.GetModifierLabelmap()
        brush.GetImageToWorldMatrix(to_world := vtk.vtkMatrix4x4())
        matrix = slicer.util.arrayFromVTKMatrix(to_world)
        middle = np.linalg.solve(matrix, [*centre, 1])[:3] - brush.GetExtent()[::2]
        k, j, i = np.ogrid[tuple(map(slice, brush.GetDimensions()[::-1]))]
        squares = [
            ((index - at) * step) ** 2
            for index, at, step in zip((i, j, k), middle, brush.GetSpacing(), strict=True)
        ]
        vtk_to_numpy(brush.GetPointData().GetScalars())[:] = (sum(squares) < radius**2).ravel()
        brush.Modified()
        editor.ModifySegmentByLabelmap(
            segmentation, segment_id, brush, editor.ModificationModeRemove, False, False
        )
        self.scene.RemoveNode(state)


def grid_transform(shifts, origin, spacing):
    """`shifts` are (k, j, i, 3)."""
    grid = vtk.vtkImageData(dimensions=shifts.shape[2::-1], origin=tuple(origin), spacing=tuple(spacing))
    grid.point_data.SetScalars(numpy_to_vtk(shifts.reshape(-1, 3).astype(float), deep=True))
    transform = slicer.vtkOrientedGridTransform()
    transform.SetDisplacementGridData(grid)
    return transform


class ThreeDView:
    """As in Slicer, it must exist before the nodes that it shows."""

    SIZE = (900, 620)

    def __init__(self, application):
        self.window, self.renderer = vtk.vtkRenderWindow(), vtk.vtkRenderer()
        self.window.SetOffScreenRendering(True)
        self.window.SetSize(*self.SIZE)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        node = slicer.vtkMRMLViewNode()
        node.SetLayoutName("1")
        node.SetBoxVisible(False)
        node.SetAxisLabelsVisible(False)
        self.node = application.scene.AddNode(node)

        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(application.logic)
        for kind in ("Camera", "View", "Model", "ColorLegend", "Markups"):
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{kind}DisplayableManager"):
                factory.RegisterDisplayableManager(f"vtkMRML{kind}DisplayableManager")
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(self.node)

    def render(self):
        """From the front and left, as (rows, columns, 3) bytes."""
        self.window.Render()
        camera = self.renderer.GetActiveCamera()
        camera.SetFocalPoint(0, 0, 0)
        camera.SetPosition(-0.75, 1.0, 0.2)
        camera.SetViewUp(0, 0, 1)
        self.renderer.ResetCamera()
        camera.Zoom(1.45)
        camera.SetWindowCenter(0.3, -0.1)  # clear of the legend
        self.window.Render()
        capture = vtk.vtkWindowToImageFilter(input=self.window)
        capture.ReadFrontBufferOff()
        capture.Update()
        pixels = np.array(vtk_to_numpy(capture.GetOutput().GetPointData().GetScalars()))
        return pixels.reshape(*self.SIZE[::-1], 3)[::-1]

    def close(self):
        self.managers.SetMRMLDisplayableNode(None)
        self.window.Finalize()
