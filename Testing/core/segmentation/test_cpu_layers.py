import pytest
import torch

from inference_core.segmentation.network import Network, build_module


@pytest.mark.parametrize("norm", ["instance", "batch", ("group", {"num_groups": 4})])
@pytest.mark.parametrize("size", [(16, 24, 12), (4, 12, 300), (12, 20, 8)])
@pytest.mark.parametrize("has_mkldnn", [True, False])
def test_the_quick_layers_equal_monais(norm, size, has_mkldnn, monkeypatch):
    torch.manual_seed(0)
    network = {"_target_": "SegResNetDS", "init_filters": 32, "blocks_down": [1, 2], "norm": norm}
    module = build_module({"network": network, "normalize_mode": "range"})
    volume = 1 + torch.rand(1, *size)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        module(volume[None])  # gives batch norm its statistics
        expected = module.eval()(volume[None])[0]
    if not has_mkldnn:
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    given = volume.clone()
    found = Network("", module, {}, {}, 1).logits(given)
    torch.testing.assert_close(found, expected, rtol=0, atol=2e-4 * float(expected.std()))
    assert torch.equal(given, volume)
