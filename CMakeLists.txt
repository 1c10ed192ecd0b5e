cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(MandibleSex)

set(EXTENSION_CONTRIBUTORS "The MandibleSex developers")
set(EXTENSION_DESCRIPTION "Estimates sex from the mandible in a head CT, and shows the saliency on the bone.")
set(EXTENSION_DEPENDS "PyTorch")

# The Extensions Manager links to the repository that the package is built from.
execute_process(COMMAND git remote get-url origin WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REGEX REPLACE "(\\.git)?/$|\\.git$" "" origin "${origin}")
if(origin MATCHES "github\\.com[:/](.+)")
  set(EXTENSION_HOMEPAGE "https://github.com/${CMAKE_MATCH_1}")
  set(pictures "https://raw.githubusercontent.com/${CMAKE_MATCH_1}/main/Resources")
  set(EXTENSION_ICONURL "${pictures}/Icons/MandibleSex.png")
  set(EXTENSION_SCREENSHOTURLS "${pictures}/Screenshots/demo-3d-view.png ${pictures}/Screenshots/panel.png")
endif()

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(MandibleSex)

# These need a call of their own: listed by the module as ../inference_core, they build but do not install.
slicerMacroBuildScriptedModule(
  NAME MandibleSexCore
  SCRIPTS
    inference_core/__init__.py
    inference_core/__main__.py
    inference_core/anatomy/__init__.py
    inference_core/anatomy/completeness.py
    inference_core/anatomy/corrections.py
    inference_core/anatomy/correspondence.py
    inference_core/anatomy/cranium.py
    inference_core/anatomy/distances.py
    inference_core/anatomy/fragments.py
    inference_core/anatomy/jaw.py
    inference_core/anatomy/landmarks.py
    inference_core/anatomy/mandibulometer.py
    inference_core/anatomy/measurements.py
    inference_core/anatomy/phantom.py
    inference_core/anatomy/preparation.py
    inference_core/anatomy/registration.py
    inference_core/anatomy/remains.py
    inference_core/anatomy/sections.py
    inference_core/anatomy/shells.py
    inference_core/anatomy/surface.py
    inference_core/anatomy/template.py
    inference_core/anatomy/topology.py
    inference_core/anatomy/wear.py
    inference_core/app/__init__.py
    inference_core/app/cli.py
    inference_core/app/extras.py
    inference_core/app/installation.py
    inference_core/app/options.py
    inference_core/app/runs.py
    inference_core/app/startup.py
    inference_core/app/study_commands.py
    inference_core/app/terminal.py
    inference_core/app/web/__init__.py
    inference_core/app/web/controls.py
    inference_core/app/web/estimation.py
    inference_core/app/web/guard.py
    inference_core/app/web/page.py
    inference_core/app/web/server.py
    inference_core/app/web/storage.py
    inference_core/arrays.py
    inference_core/bones.py
    inference_core/craniometry.py
    inference_core/device.py
    inference_core/errors.py
    inference_core/formats/__init__.py
    inference_core/formats/cohorts/__init__.py
    inference_core/formats/cohorts/entry.py
    inference_core/formats/cohorts/files.py
    inference_core/formats/cohorts/landmarks.py
    inference_core/formats/cohorts/reading.py
    inference_core/formats/cohorts/sheets.py
    inference_core/formats/cohorts/table.py
    inference_core/formats/conventions.py
    inference_core/formats/dicom/__init__.py
    inference_core/formats/dicom/files.py
    inference_core/formats/dicom/frames.py
    inference_core/formats/dicom/series.py
    inference_core/formats/dicom/subfolders.py
    inference_core/formats/dicom/volume.py
    inference_core/formats/drafts.py
    inference_core/formats/fingerprints.py
    inference_core/formats/folders.py
    inference_core/formats/grids.py
    inference_core/formats/headings.py
    inference_core/formats/images.py
    inference_core/formats/landmark_formats.py
    inference_core/formats/landmarks.py
    inference_core/formats/masks.py
    inference_core/formats/mesh_formats.py
    inference_core/formats/meshes.py
    inference_core/formats/model_files.py
    inference_core/formats/points.py
    inference_core/formats/recorded.py
    inference_core/formats/scans.py
    inference_core/formats/segment_names.py
    inference_core/formats/specimens.py
    inference_core/formats/stacks.py
    inference_core/formats/stamps.py
    inference_core/formats/tables.py
    inference_core/formats/typed_values.py
    inference_core/leftovers.py
    inference_core/measuring.py
    inference_core/measuring_numbers.py
    inference_core/methods/__init__.py
    inference_core/methods/assessment.py
    inference_core/methods/calibration.py
    inference_core/methods/model.py
    inference_core/methods/osteometric/__init__.py
    inference_core/methods/osteometric/allowances.py
    inference_core/methods/osteometric/discriminant.py
    inference_core/methods/osteometric/linear.py
    inference_core/methods/osteometric/selection.py
    inference_core/methods/osteometric/variables.py
    inference_core/methods/pointnet/__init__.py
    inference_core/methods/pointnet/autoencoder.py
    inference_core/methods/pointnet/classifier.py
    inference_core/methods/pointnet/encoder.py
    inference_core/methods/pointnet/layers.py
    inference_core/methods/pointnet/learning.py
    inference_core/methods/pointnet/reading.py
    inference_core/methods/pointnet/saliency.py
    inference_core/methods/pointnet/sampling.py
    inference_core/methods/pointnet/set_abstraction.py
    inference_core/methods/pointnet/supervised.py
    inference_core/methods/verdict.py
    inference_core/osteometry.py
    inference_core/pipeline.py
    inference_core/progress.py
    inference_core/report/__init__.py
    inference_core/report/case_report.py
    inference_core/report/drawing.py
    inference_core/report/exploration_report.py
    inference_core/report/jaw_views.py
    inference_core/report/output_folder.py
    inference_core/report/pages.py
    inference_core/report/pictures.py
    inference_core/report/presentation.py
    inference_core/report/results_table.py
    inference_core/report/rows.py
    inference_core/report/sign_off.py
    inference_core/report/specimen_files.py
    inference_core/report/study_plots.py
    inference_core/report/study_report.py
    inference_core/report/web_views.py
    inference_core/report/workflow_plots.py
    inference_core/results.py
    inference_core/segmentation/__init__.py
    inference_core/segmentation/auto3dseg.py
    inference_core/segmentation/auto3dseg_run.py
    inference_core/segmentation/auto3dseg_store.py
    inference_core/segmentation/builtin.py
    inference_core/segmentation/calibration.py
    inference_core/segmentation/coverage.py
    inference_core/segmentation/cpu_layers.py
    inference_core/segmentation/network.py
    inference_core/segmentation/outliner.py
    inference_core/segmentation/pieces.py
    inference_core/segmentation/refiner.py
    inference_core/segmentation/runner.py
    inference_core/segmentation/segmenter.py
    inference_core/segmentation/windows.py
    inference_core/segmentation/winograd.py
    inference_core/study/__init__.py
    inference_core/study/batches/__init__.py
    inference_core/study/batches/batch.py
    inference_core/study/batches/cluster.py
    inference_core/study/batches/job.py
    inference_core/study/batches/processes.py
    inference_core/study/choices.py
    inference_core/study/collection.py
    inference_core/study/confounding.py
    inference_core/study/duplicates.py
    inference_core/study/evaluation.py
    inference_core/study/exploration.py
    inference_core/study/findings.py
    inference_core/study/metrics.py
    inference_core/study/predictions.py
    inference_core/study/recipes.py
    inference_core/study/reference_sample.py
    inference_core/study/specimens.py
    inference_core/study/splits.py
    inference_core/study/study_folder.py
    inference_core/study/training.py
    inference_core/study/workflow.py
    inference_core/version.py
  RESOURCES
    Resources/Icons/MandibleSex.png
    Resources/UI/MandibleSex.ui
    inference_core/app/web/page.css
    inference_core/pretrained/README.md
    inference_core/pretrained/cranium.safetensors
    inference_core/pretrained/locator.safetensors
    inference_core/pretrained/outliner.safetensors
    inference_core/pretrained/pointnet.safetensors
    inference_core/pretrained/refiner.safetensors
    inference_core/pretrained/template.safetensors
    inference_core/report/case_report.html
    inference_core/report/exploration_report.html
    inference_core/report/page.html
    inference_core/report/study_report.html
    inference_core/report/tables.html
    inference_core/report/web_views.html
    inference_core/report/workflow_report.html
    pyproject.toml
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
