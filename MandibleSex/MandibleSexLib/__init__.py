"""The module's parts. In Slicer's own process they use only what Slicer bundles."""

import sys
from pathlib import Path

# `inference_core` and `Resources` lie beside the module once installed, and one folder up in a checkout.
_MODULE_FOLDER = Path(__file__).resolve().parent.parent
ROOT = _MODULE_FOLDER if (_MODULE_FOLDER / "inference_core").is_dir() else _MODULE_FOLDER.parent
RESOURCES = ROOT / "Resources"

if str(ROOT) not in sys.path:
    sys.path.append(str(ROOT))
