"""Teach the encoder dense shape. It never sees a sex label."""

from collections.abc import Sequence

import torch
from sklearn.linear_model import Ridge

from inference_core.anatomy.jaw import Jaw
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.sampling import POINTS
from tools.estimator.warped_jaws import WarpedJaws

SEED = 0
STEPS = 2500
BATCH = 24
TRAINING_POINTS = 1024
LEARNING_RATE = 4e-3
FINAL_BATCHES = 200
CODE_OFFSET = 8.0  # lifts the codes clear of the embedding's ReLU


def pretrain(jaws: Sequence[Jaw]) -> Encoder:
    torch.manual_seed(SEED)
    source = WarpedJaws(jaws, SEED)
    encoder = Encoder()
    # Batch norm is set once and frozen, so that only the points that win the pool need gradients.
    with torch.no_grad():
        for _ in range(50):
            encoder(source.draw(8, TRAINING_POINTS)[0])
    encoder.eval()

    optimizer = torch.optim.Adam(encoder.parameters(), betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        clouds, codes = source.draw(BATCH, TRAINING_POINTS)
        error = encoder.mixer(encoder.pooled_features(clouds)) - codes
        loss = error.var(0).mean()  # the offset is left to the last fit
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if (step + 1) % 500 == 0:
            print(f"step {step + 1}: loss {loss.item():.3f}", flush=True)
    _fit_mixer_on_full_clouds(encoder, source)
    return encoder


@torch.no_grad()
def _fit_mixer_on_full_clouds(encoder: Encoder, source: WarpedJaws) -> None:
    """A pool over more points gives higher maxima, so the last layer is solved at the size in use."""
    batches = (source.draw(BATCH, POINTS) for _ in range(FINAL_BATCHES))
    features, codes = zip(
        *[(encoder.pooled_features(clouds), codes) for clouds, codes in batches], strict=True
    )
    ridge = Ridge(alpha=1.0).fit(torch.cat(features).double(), torch.cat(codes) + CODE_OFFSET)
    encoder.mixer.weight.copy_(torch.tensor(ridge.coef_))
    encoder.mixer.bias.copy_(torch.tensor(ridge.intercept_))
