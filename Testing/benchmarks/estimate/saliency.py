"""Whether the saliency is repeatable, and whether it depends on the model."""

import numpy as np
import pandas as pd
import torch
from scipy.spatial import KDTree

from inference_core.anatomy.template import Region
from inference_core.methods.pointnet.encoder import Encoder
from inference_core.methods.pointnet.reading import embed, read_jaw, sample_clouds
from inference_core.methods.verdict import Rules
from Testing.benchmarks.estimate.people import for_each_person
from Testing.benchmarks.tables import table
from tools.estimator.fitting import model_without
from tools.estimator.reference_jaws import prepared

PATCH_MM = 5.0
PUSH_MM = 1.0
PUSHES = 4


def correlation(jaw, first, second):
    stable = jaw.regions != Region.RIDGE
    return np.corrcoef(first[stable], second[stable])[0, 1]


def effect_of_pushing(model, jaw, vertex):
    """The score's change when a patch around the vertex, and its mirror image, swell outward."""
    clouds, centre = sample_clouds(jaw)[:4].numpy(), np.array(jaw.aligned.vertices[vertex])
    folded = np.concatenate([np.abs(clouds[..., :1]), clouds[..., 1:]], -1)
    weights = np.exp(
        -0.5 * np.square((folded - [abs(centre[0]), *centre[1:]]) / PATCH_MM).sum(-1, keepdims=True)
    )
    normals = jaw.aligned.vertex_normals[KDTree(jaw.aligned.vertices).query(clouds)[1]]
    before, after = (
        model.classifier.score(embed(model.encoder, torch.tensor(points).float()))
        for points in (clouds, clouds + PUSH_MM * weights * normals)
    )
    return abs(after - before)


def check_person(person):
    model, jaw = model_without(person.fold), prepared(person.file).whole_jaw
    torch.manual_seed(person.name)
    first, second, random = (
        read_jaw(encoder, model.classifier, jaw, Rules(), seed).saliency
        for encoder, seed in ((model.encoder, 0), (model.encoder, 1), (Encoder().eval(), 0))
    )
    rng = np.random.default_rng(person.name)
    salient, anywhere = (
        np.mean(
            [effect_of_pushing(model, jaw, vertex) for vertex in rng.choice(np.flatnonzero(places), PUSHES)]
        )
        for places in (first.magnitude == 1, jaw.regions != Region.RIDGE)
    )
    return {
        "Correlation between two seeds": correlation(jaw, first.magnitude, second.magnitude),
        "The same for the signed map": correlation(jaw, first.signed, second.signed),
        "Correlation with a random encoder's map": correlation(jaw, first.magnitude, random.magnitude),
        "The same for the signed map, with a random encoder": correlation(jaw, first.signed, random.signed),
        "Effect of a swelling at the most salient places, over that at random ones": salient / anywhere,
        **{f"Share of the {region}": share for region, share in first.by_region.items()},
    }


def report(map):
    figures = pd.DataFrame(for_each_person(map, check_person)).quantile([0.5, 0, 1]).T
    return table(
        ["Over the 43 jaws", "Median", "Lowest", "Highest"],
        [(title, *(f"{value:.2f}" for value in row)) for title, row in figures.iterrows()],
    )
