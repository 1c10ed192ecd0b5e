"""What the Slicer application sets up around `slicer-core`'s real scene, logics and 3D view."""

from types import SimpleNamespace

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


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
            "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic(),
        }
        for name, logic in logics.items():
            logic.SetMRMLApplicationLogic(self.logic)
            logic.SetMRMLScene(self.scene)
            self.logic.SetModuleLogic(name, logic)
        slicer.mrmlScene = self.scene
        slicer.app = SimpleNamespace(layoutManager=lambda: None)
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
        for kind in ("Camera", "View", "Model", "ColorLegend"):
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{kind}DisplayableManager"):
                factory.RegisterDisplayableManager(f"vtkMRML{kind}DisplayableManager")
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(self.node)

    def render(self):
        """From the front and left, as (rows, columns, 3) bytes."""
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
