"""The checks of the self-test, which needs no data. It leaves its nodes in the scene, to be looked at."""

import tempfile
from pathlib import Path
from unittest import TestCase

from MandibleSexLib.logic import MandibleSexLogic


def estimate_and_correct_the_demo(test: TestCase, logic: MandibleSexLogic) -> None:
    volume = logic.load_demo()
    case = logic.estimate(volume, segmenter="builtin")
    test.assertEqual(case.record["method"], "pointnet")
    test.assertAlmostEqual(case.record["measurements"]["bicondylar_breadth"], 122, delta=4)
    test.assertEqual(case.changes(), [])

    segmentation = case.segmentation
    case = logic.estimate(volume, exclude=["bicondylar_breadth"])
    test.assertEqual(case.record["method"], "osteometric")
    test.assertIs(case.segmentation, segmentation)
    with tempfile.TemporaryDirectory() as folder:
        case.save_report(report := Path(folder, "report.html"))
        test.assertIn("excluded bicondylar breadth", report.read_text(encoding="utf-8"))
