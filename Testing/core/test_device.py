import pytest
import torch

from inference_core import device


@pytest.fixture(autouse=True)
def another_device(monkeypatch):
    monkeypatch.setattr(device, "best_device", lambda: torch.device("meta"))
    device._warn_once.cache_clear()


def failing_with(error):
    def work(on):
        if on != device.CPU:
            raise error
        return "done"

    return work


@pytest.mark.parametrize(
    "error",
    [torch.cuda.OutOfMemoryError("CUDA out of memory."), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")],
)
def test_the_cpu_takes_over_from_a_full_gpu_and_says_so_once(error, caplog):
    assert [device.on_best_device(failing_with(error)) for _ in range(2)] == ["done", "done"]
    assert caplog.messages == [device.OUT_OF_MEMORY]


def test_other_faults_are_not_hidden():
    with pytest.raises(RuntimeError, match="shapes"):
        device.on_best_device(failing_with(RuntimeError("shapes differ")))
