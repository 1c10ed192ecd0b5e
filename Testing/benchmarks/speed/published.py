"""The published pipeline, written plainly and without our package: `JOB ARGUMENT...` prints a JSON line."""

import json
import sys
from time import perf_counter

import torch
from torch import nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
POINTS, BATCH, OVERLAP = 4096, 8, 0.625
TIMED_WINDOWS = 2 if DEVICE.type == "cpu" else 30


class PointNet(nn.Module):
    def __init__(self):
        super().__init__()
        widths = (3, 64), (64, 128), (128, 256)
        layers = [(nn.Conv1d(*pair, 1), nn.BatchNorm1d(pair[1]), nn.ReLU()) for pair in widths]
        self.shared, self.extents = nn.Sequential(*sum(layers, ())), nn.Linear(3, 32)
        self.mixer, self.head = (
            nn.Sequential(nn.Linear(288, 256), nn.ReLU(), nn.Dropout(0.5)),
            nn.Linear(256, 2),
        )

    def embed(self, clouds):
        extents = self.extents(clouds.amax(1) - clouds.amin(1))
        return self.mixer(torch.cat([self.shared(clouds.mT).max(2).values, extents], 1))

    def forward(self, clouds):
        return self.head(self.embed(clouds))


def now():
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return perf_counter()


def read(series):
    import monai  # noqa: F401
    import SimpleITK as sitk

    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(series))
    return {"size": image.GetSize()}


@torch.no_grad()
def segment(head, checkpoint):
    """Auto3DSeg's steps up to its first few windows."""
    import SimpleITK as sitk
    from monai import data, inferers, transforms
    from monai.networks.nets import SegResNetDS

    config, weights = torch.load(checkpoint).values()
    network = SegResNetDS(**{key: value for key, value in config["network"].items() if key != "_target_"})
    network.load_state_dict(weights)
    network.eval().to(DEVICE, memory_format=torch.channels_last_3d)
    image, (low, high), size = sitk.ReadImage(head), config["intensity_bounds"], config["roi_size"]
    voxels = torch.tensor(sitk.GetArrayFromImage(image).T).float()[None]
    voxels = data.MetaTensor(voxels, torch.diag(torch.tensor([*image.GetSpacing(), 1])))
    voxels = transforms.CropForeground(margin=10, allow_smaller=True)(voxels)
    voxels = torch.sigmoid(2 * (voxels - low) / (high - low) - 1)
    voxels = transforms.Spacing(config["resample_resolution"])(voxels).as_tensor()[None].to(DEVICE)
    steps = [int(side * (1 - OVERLAP)) for side in size]
    windows = data.utils.dense_patch_slices(voxels.shape[2:], size, steps)

    def run(count):
        start = now()
        for window in windows[:count]:
            with torch.autocast(DEVICE.type, enabled=DEVICE.type == "cuda"):
                inferers.sliding_window_inference(
                    voxels[(..., *window)], size, 1, network, OVERLAP, "gaussian"
                )
        return now() - start

    warm_up = run(DEVICE.type == "cuda")
    return {
        "windows": len(windows),
        "timed": TIMED_WINDOWS,
        "seconds": run(TIMED_WINDOWS),
        "warm_up": warm_up,
    }


def fit_stand_in(path):
    """Untrained weights take as long as trained ones."""
    import joblib
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    regression = make_pipeline(StandardScaler(), LogisticRegression()).fit(torch.randn(20, 256), [0, 1] * 10)
    joblib.dump((PointNet().state_dict(), regression), path)


@torch.no_grad()
def predict(mesh, model):
    import joblib
    import trimesh

    (weights, regression), network = joblib.load(model), PointNet().eval().to(DEVICE)
    network.load_state_dict(weights)
    points = torch.tensor(trimesh.load_mesh(mesh).sample(POINTS)).float().to(DEVICE)
    return {
        "p_female": float(regression.predict_proba(network.embed(points[None] - points.mean(0)).cpu())[0, 1])
    }


def saliency(pools):
    """Seconds for each cloud, at the best of three sizes of batch."""
    clouds, network, times = torch.load(pools)[:32, ::4].contiguous(), PointNet().eval().to(DEVICE), []
    for size in (1, 8, 32) * 3:
        start = now()
        for batch in clouds.split(size):
            points = batch.to(DEVICE).detach().requires_grad_()
            torch.autograd.grad(network(points).softmax(1).amax(1).sum(), points)[0].cpu()
        times.append((now() - start) / len(clouds))
    return {"seconds": min(times)}


def epoch(pools):
    """Seconds for the quickest of three, with its validation."""
    from scipy.spatial.transform import Rotation

    clouds, network, times = torch.load(pools)[:, ::4].contiguous(), PointNet().to(DEVICE), []
    jaws = torch.utils.data.TensorDataset(clouds, torch.arange(len(clouds)) % 2)
    training, validation, _ = torch.utils.data.random_split(jaws, [len(jaws) - 100, 50, 50])
    optimizer = torch.optim.Adam(network.parameters(), 3e-4)
    for _ in range(3):
        start = now()
        network.train()
        for batch, sexes in torch.utils.data.DataLoader(training, BATCH, shuffle=True):
            turns = Rotation.from_euler("xyz", 10 * torch.rand(len(batch), 3).numpy() - 5, degrees=True)
            batch = batch @ torch.tensor(turns.as_matrix()).float() + 0.005 * torch.randn_like(batch)
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(batch.to(DEVICE)), sexes.to(DEVICE)).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            for batch, sexes in torch.utils.data.DataLoader(validation, BATCH):
                nn.functional.cross_entropy(network(batch.to(DEVICE)), sexes.to(DEVICE)).item()
        times.append(now() - start)
    return {"seconds": min(times)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
