"""The one training loop: augmented clouds, early stopping, and a checkpoint after each epoch."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor, nn

from inference_core.anatomy.template import MIRROR
from inference_core.device import best_device, on_best_device
from inference_core.leftovers import write_whole
from inference_core.progress import Progress

BATCH = 8
POOL_CLOUDS = 4  # a jaw's pool holds this many clouds' worth of points, in the order of its faces
NOISE_MM = 0.005
_NORM_CLOUDS = 32

Losses = Callable[[Tensor, Tensor], Tensor]  # from clouds and the indices of their jaws
History = list[tuple[float, float]]  # each epoch's loss in training and in validation; the first is the start


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    epochs: int
    patience: int
    degrees: float = 5.0  # of rotation about each axis
    keeps_norms: bool = False  # batch norm stays as it is, and dropout is off


@dataclass(frozen=True)
class Lesson:
    pools: Sequence[Tensor]  # (POOL_CLOUDS * points, 3) for each jaw
    training: Sequence[int]
    validation: Sequence[int]
    seed: int
    checkpoint: Path | None
    progress: Progress


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Repeatable within, and the caller's random state is left as it was."""
    needs_switch = best_device().type == "cuda" and not torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        if needs_switch:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True, warn_only=True)
        try:
            yield
        finally:
            if needs_switch:
                torch.use_deterministic_algorithms(False)


def learn(network: nn.Module, losses: Losses, schedule: Schedule, lesson: Lesson) -> History:
    """The network ends on the CPU, as in its best epoch."""
    start = deepcopy(network.state_dict())

    def attempt(device: torch.device) -> History:
        try:
            network.load_state_dict(start)
            return _learn(network, losses, schedule, lesson, device)
        finally:
            network.cpu()

    return on_best_device(attempt)


def _learn(
    network: nn.Module, losses: Losses, schedule: Schedule, lesson: Lesson, device: torch.device
) -> History:
    optimizer = torch.optim.Adam(network.to(device).parameters(), schedule.learning_rate)

    def batches(jaws: Tensor, degrees: float | None) -> Iterator[tuple[Tensor, Tensor]]:
        for batch in jaws.tensor_split(-(-len(jaws) // BATCH)):
            clouds = torch.stack([draw_cloud(lesson.pools[jaw]) for jaw in batch.tolist()])
            yield (clouds if degrees is None else _augmented(clouds, degrees)).to(device), batch

    def train(jaws: Tensor) -> float:
        total = 0.0
        network.train(not schedule.keeps_norms)
        for clouds, batch in batches(jaws, schedule.degrees):
            optimizer.zero_grad()
            (loss := losses(clouds, batch).mean()).backward()
            optimizer.step()
            total += loss.item() * len(batch)
        return total / len(jaws)

    @torch.no_grad()
    def score(jaws: Sequence[int]) -> float:
        network.eval()
        with seeded(lesson.seed):
            return float(torch.cat([losses(*batch) for batch in batches(torch.tensor(jaws), None)]).mean())

    history: History = []
    best = network.state_dict()
    if lesson.checkpoint and lesson.checkpoint.exists():
        history, best, latest, moments = torch.load(lesson.checkpoint, "cpu", weights_only=True)
        network.load_state_dict(latest)
        optimizer.load_state_dict(moments)
    while (epoch := len(history)) <= min(schedule.epochs, best_epoch(history) + schedule.patience):
        lesson.progress("training the network", epoch / schedule.epochs)
        # Each epoch has its own seed, so a resumed run is the same run.
        with seeded(int(np.random.SeedSequence([lesson.seed, epoch]).generate_state(1)[0])):
            order = torch.tensor(lesson.training)[torch.randperm(len(lesson.training))]
            loss = train(order) if epoch else None
            if not schedule.keeps_norms:
                # Running averages lag behind the weights by more than jaws differ from each other.
                sample = (clouds for clouds, _ in batches(order[:_NORM_CLOUDS], schedule.degrees))
                torch.optim.swa_utils.update_bn(sample, network)
        history.append((score(lesson.training) if loss is None else loss, score(lesson.validation)))
        if best_epoch(history) == epoch:
            best = deepcopy(network.state_dict())
        if lesson.checkpoint:
            torch.save([history, best, network.state_dict(), optimizer.state_dict()], content := io.BytesIO())
            write_whole(lesson.checkpoint, content.getvalue())
    network.load_state_dict(best)
    network.eval()
    return history


def best_epoch(history: History) -> int:
    return min(range(len(history)), key=lambda epoch: history[epoch][1], default=0)


def draw_cloud(pool: Tensor) -> Tensor:
    points = len(pool) // POOL_CLOUDS
    return pool[torch.arange(points) * POOL_CLOUDS + torch.randint(POOL_CLOUDS, (points,))]


def _augmented(clouds: Tensor, degrees: float) -> Tensor:
    """Mirrored too, since an estimate averages a jaw with its mirror image."""
    angles = degrees * (2 * torch.rand(len(clouds), 3) - 1)
    turns = Rotation.from_euler("xyz", angles.numpy(), degrees=True).as_matrix()
    turns[torch.rand(len(clouds)).numpy() < 0.5] *= MIRROR
    return clouds @ torch.tensor(turns).float() + NOISE_MM * torch.randn_like(clouds)
