"""Each job beside the published pipeline's, as one row of a table."""

import numpy as np
import SimpleITK as sitk
import torch

from inference_core.anatomy.surface import sample_surface
from inference_core.formats.grids import bounds, crop_to_box, crop_to_content
from inference_core.methods.pointnet.learning import POOL_CLOUDS
from inference_core.methods.pointnet.sampling import POINTS
from inference_core.segmentation.network import build_module
from Testing.benchmarks.segmentation.scoring import segment_quietly
from Testing.benchmarks.speed.large_inputs import real_ct, real_mesh, real_scan
from Testing.benchmarks.speed.timing import in_turns, timed
from Testing.benchmarks.tables import table
from Testing.standins.auto3dseg import FULL_SIZE, LABELS_CSV
from Testing.standins.cohorts import synthetic_jaw, write_cohort

PUBLISHED, OURS = (f"{__package__}.{name}" for name in ("published", "ours"))
HEADER = table(["Job", "Beside, s", "Ours, s", "Ratio", "Beside, GB", "Ours, GB"], [])
BELOW_CHIN_MM = 10
JAWS, MESHES = 254, 200


def row(job, theirs, ours):
    times = [f"{run.seconds:.{3 if run.seconds < 1000 else 4}g}" for run in (theirs, ours)]
    memory = [f"{run.gigabytes:.1f}" for run in (theirs, ours)]
    return f"| {' | '.join([job, *times, f'{theirs.seconds / ours.seconds:.3g}', *memory])} |"


def cropped_head():
    """As tightly as by hand: without couch, neck and shoulders."""
    scan = real_scan()
    box = bounds(scan)
    box[0, 2] = bounds(crop_to_content(segment_quietly(scan)))[0, 2] - BELOW_CHIN_MM
    above = crop_to_box(scan, box)
    solid = sitk.BinaryMorphologicalOpening(above > 0, [2, 2, 1])
    head = sitk.RelabelComponent(sitk.ConnectedComponent(solid)) == 1
    return crop_to_box(above, bounds(crop_to_content(head)))


def auto3dseg(folder):
    torch.manual_seed(0)
    torch.save({"config": FULL_SIZE, "state_dict": build_module(FULL_SIZE).state_dict()}, folder / "model.pt")
    (folder / "labels.csv").write_text(LABELS_CSV)
    sitk.WriteImage(cropped_head(), folder / "head.nrrd")
    theirs = timed(PUBLISHED, "segment", folder / "head.nrrd", folder / "model.pt")
    ours, few = timed(OURS, "with_untrained_auto3dseg", real_ct(), folder), theirs.record
    rest = few["seconds"] * (few["windows"] / few["timed"] - 1) - few["warm_up"]
    job = f"CT to estimate, Auto3DSeg's size: {few['windows']} windows beside our {ours.record['windows']}"
    return row(job, theirs._replace(seconds=theirs.seconds + rest), ours)


def builtin(folder):
    runs = in_turns((PUBLISHED, "read", real_ct()), ("inference_core", "estimate", real_ct()), 3)
    return row("CT to estimate, built-in segmenter", *runs)


def mesh(folder):
    timed(PUBLISHED, "fit_stand_in", model := folder / "model.joblib")
    runs = in_turns(
        (PUBLISHED, "predict", real_mesh(), model), ("inference_core", "estimate", real_mesh()), 7
    )
    return row("Mesh to estimate, from cold", *runs)


def timed_within(folder, job):
    rng = np.random.default_rng(0)
    pools = np.array([sample_surface(synthetic_jaw(rng), POOL_CLOUDS * POINTS, rng)[0] for _ in range(JAWS)])
    torch.save(torch.tensor(pools - pools.mean(1, keepdims=True)).float(), folder / "pools.pt")
    runs = (timed(side, job, folder / "pools.pt") for side in (PUBLISHED, OURS))
    return [run._replace(seconds=run.record["seconds"]) for run in runs]


def saliency(folder):
    return row("Embedding and saliency, per cloud", *timed_within(folder, "saliency"))


def training(folder):
    return row(f"`--recipe paper` on {JAWS} jaws, per epoch", *timed_within(folder, "epoch"))


def batch(folder):
    command = "inference_core", "estimate", write_cohort(folder, MESHES // 2), "--json"
    return row(f"A batch of {MESHES} meshes", timed(*command, "--workers", 1), timed(*command))


JOBS = auto3dseg, builtin, mesh, saliency, training, batch
