slicerMacroBuildScriptedModule(
  NAME MandibleSex
  SCRIPTS
    MandibleSex.py
    MandibleSexLib/__init__.py
    MandibleSexLib/dependencies.py
    MandibleSexLib/logic.py
    MandibleSexLib/panel.py
    MandibleSexLib/scene.py
    MandibleSexLib/worker.py
  WITH_GENERIC_TESTS
  )
