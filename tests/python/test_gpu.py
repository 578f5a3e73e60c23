"""PyTorch's tensors on a real GPU."""

import numpy as np
import pytest
import volmatch
from conftest import assert_same_bytes, command, load, sample
from python_benchmark import bytes_across_the_bus

torch = pytest.importorskip("torch")
if not torch.cuda.is_available() or len(command("info")["devices"]) == 1:
    pytest.skip("there is no GPU", allow_module_level=True)


def on_gpu(array):
    return torch.from_numpy(array).cuda()


FORMS = {
    "uint8": lambda tensor: tensor,
    "int64": lambda tensor: tensor.long(),
    "float32": lambda tensor: tensor.float(),
    "float64": lambda tensor: tensor.double(),
    "transposed": lambda tensor: tensor.permute(2, 0, 1).contiguous().permute(1, 2, 0),
    "gaps": lambda tensor: tensor.repeat_interleave(2, dim=2)[:, :, 1::2],
}


@pytest.mark.parametrize("form", FORMS)
def test_any_tensor_gives_the_same_field(pair, result, form):
    fixed, moving = (FORMS[form](on_gpu(volume)) for volume in pair)
    out = torch.empty(result.field.shape, device="cuda")
    own = volmatch.register(fixed, moving, out=out)
    assert_same_bytes(out.cpu().numpy(), result.field)
    assert_same_bytes(own.warp(moving.float()), result.warp(pair[1].astype("f4")))


@pytest.mark.parametrize(
    "options", [{}, {"region": np.s_[4:24, 2:30, 6:30]}, {"memory": "4M"}, {"device": "cpu"}, {"report": "r.html"}]
)
def test_a_masked_tensor_with_any_options(pair, options):
    mask = pair[0] > 20
    expected = volmatch.register(*pair, fixed_mask=mask, **options)
    found = volmatch.register(*map(on_gpu, pair), fixed_mask=on_gpu(mask), **options)
    assert_same_bytes(found.field, expected.field)


def test_a_tensor_is_read_once_its_stream_has_made_it(pair, result):
    fixed, moving = map(on_gpu, pair)
    late = torch.zeros_like(fixed)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(fixed)
        assert_same_bytes(volmatch.register(late, moving).field, result.field)


def test_no_volume_crosses_the_bus():
    arrays = [np.tile(load(file), (2, 2, 2)).astype("f4") for file in sample("micro_ct")]
    tensors, out = list(map(on_gpu, arrays)), torch.empty(*arrays[0].shape, 3, device="cuda")
    up, down = bytes_across_the_bus(lambda: volmatch.register(*arrays))
    own_up, own_down = bytes_across_the_bus(lambda: volmatch.register(*tensors, out=out))
    assert up - own_up > 1.9 * arrays[0].nbytes
    assert down - own_down > 2.9 * arrays[0].nbytes
