"""PyTorch's tensors, in host memory and on a GPU if there is one."""

import numpy as np
import pytest
import volmatch
from conftest import assert_same_bytes, command

torch = pytest.importorskip("torch")
HAS_GPU = torch.cuda.is_available() and len(command("info")["devices"]) > 1
pytestmark = pytest.mark.parametrize("device", ["cpu", "cuda"] if HAS_GPU else ["cpu"])


def test_grid_sample_gives_the_warped_image(pair, device):
    moving = volmatch.Volume(
        torch.from_numpy(pair[1][1:, :, ::-1].astype("f4")).to(device), 2, (70, 0, 2), np.diag([-1, 1, 1])
    )
    result = volmatch.register(volmatch.Volume(pair[0], 2), moving)
    grid = result.to_sampling_grid(moving)
    sampled = torch.nn.functional.grid_sample(moving.voxels[None, None], grid, align_corners=True)[0, 0]
    inside = (grid[0].abs() <= 1).all(-1)
    assert grid.device.type == device and inside.float().mean() > 0.4
    assert (sampled - result.warp_image(moving).voxels)[inside].abs().max() < 1e-3


def test_a_tensor_comes_back_as_one_on_its_device(pair, result, device):
    for array in pair[1], np.stack(pair), np.stack(pair, -1):
        warped = result.warp_image(torch.from_numpy(array).to(device))
        assert warped.device.type == device
        assert_same_bytes(warped.cpu().numpy(), result.warp(array))
    corrected = volmatch.register_series(torch.from_numpy(np.stack(pair)).to(device), model="rigid").warped()
    assert corrected.device.type == device
    assert_same_bytes(corrected.cpu().numpy(), volmatch.register_series(np.stack(pair), model="rigid").warped())
