import pytest
import torch

from inference_core.methods.pointnet.autoencoder import chamfer
from inference_core.methods.pointnet.learning import Schedule, best_epoch, seeded
from inference_core.methods.pointnet.set_abstraction import SetAbstraction, farthest_points
from Testing.standins.cohorts import taught_on_boxes


@pytest.mark.parametrize("architecture", ["flat", "hierarchical"])
def test_a_network_learns_an_obvious_difference(architecture):
    _, history = taught_on_boxes(architecture, Schedule(1e-3, epochs=8, patience=8))
    assert history[best_epoch(history)][1] < 0.4 < history[0][1]


def test_training_stops_early_and_keeps_its_best_epoch():
    encoder, history = taught_on_boxes("flat", Schedule(0.3, epochs=50, patience=2))
    assert len(history) == best_epoch(history) + 3 < 50
    best, _ = taught_on_boxes("flat", Schedule(0.3, epochs=max(best_epoch(history), 1), patience=2))
    torch.testing.assert_close(encoder.state_dict(), best.state_dict(), rtol=0, atol=0)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    schedule, checkpoint, epochs = Schedule(1e-3, epochs=4, patience=4), tmp_path / "run.pt", []

    def interrupt(stage, done):
        if done == 0.75:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        taught_on_boxes("flat", schedule, checkpoint=checkpoint, progress=interrupt)
    random_state = torch.get_rng_state()
    resumed = taught_on_boxes(
        "flat", schedule, checkpoint=checkpoint, progress=lambda _, done: epochs.append(4 * done)
    )
    straight = taught_on_boxes("flat", schedule)
    assert epochs == [3, 4]
    assert resumed[1] == straight[1] != taught_on_boxes("flat", schedule, seed=1)[1]
    torch.testing.assert_close(resumed[0].state_dict(), straight[0].state_dict(), rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_farthest_points_spread_out():
    line = torch.arange(9.0)[None, :, None].expand(1, 9, 3)
    assert farthest_points(line, 5).tolist() == [[0, 8, 4, 2, 6]]


def test_set_abstraction_sees_local_form_wherever_it_lies():
    with seeded(0):
        layer, cloud = SetAbstraction(16, 8, 0, 8, 8).double().eval(), torch.randn(2, 200, 3).double()
    here, moved = layer(cloud), layer(cloud + 5)
    torch.testing.assert_close(moved[..., :3], here[..., :3] + 5)
    torch.testing.assert_close(moved[..., 3:], here[..., 3:])
    assert not torch.allclose(layer(2 * cloud)[..., 3:], here[..., 3:])


def test_chamfer_and_its_gradient_are_those_of_all_pairs():
    with seeded(0):
        clouds, others = torch.randn(2, 2, 50, 3).double().requires_grad_()
    squares = torch.cdist(clouds, others).square()
    plain, quick = squares.amin(1).mean(1) + squares.amin(2).mean(1), chamfer(clouds, others)
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss.sum(), clouds)[0] for loss in (quick, plain)))
