import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from trimesh import Trimesh, creation, grouping

from inference_core.anatomy.topology import rim_edges, welded


@given(st.integers(0, 1000), st.sampled_from([0, 0.02, 0.5]))
def test_welding_and_rims_equal_trimeshs(seed, share_missing):
    rng, ball = np.random.default_rng(seed), creation.icosphere(3, 50)
    triangles = rng.permutation(ball.triangles[rng.random(len(ball.faces)) >= share_missing])
    soup = Trimesh(triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3), process=False)
    found, expected = welded(soup), Trimesh(soup.vertices, soup.faces)
    assert np.array_equal(found.vertices, expected.vertices)
    assert np.array_equal(found.faces, expected.faces)
    rims = expected.edges[grouping.group_rows(expected.edges_sorted, require_count=1)]
    assert np.array_equal(rim_edges(found), rims.reshape(-1, 2))
