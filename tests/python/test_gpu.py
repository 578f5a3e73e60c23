"""PyTorch's tensors on a real GPU."""

import logging
import multiprocessing
import pickle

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
    assert_same_bytes(own.warp(moving.float()).cpu().numpy(), result.warp(pair[1].astype("f4")))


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


def test_warp_and_strain_of_tensors_move_no_volume():
    arrays = [np.tile(load(file), (2, 2, 2)).astype("f4") for file in sample("micro_ct")]
    field = np.moveaxis(np.sin(np.indices(arrays[0].shape) / 9), 0, -1).astype("f4", order="C")
    on_host, transform, image = volmatch.Transform(field), volmatch.Transform(on_gpu(field)), on_gpu(arrays[1])
    for call in (
        lambda transform, image: transform.warp(image),
        lambda transform, image: transform.warp(image, interpolation="cubic"),
        lambda transform, image: transform.to_sampling_grid(image),
        lambda transform, _: transform.strain(),
        lambda transform, _: transform.strain("jacobian", window=3),
    ):
        assert_same_bytes(call(transform, image).cpu().numpy(), call(on_host, arrays[1]))
        assert sum(bytes_across_the_bus(lambda call=call: call(transform, image))) < arrays[1].nbytes / 10


def test_the_strain_of_a_tensor_with_a_jump_or_a_mask(result):
    field = result.field.copy()
    field[14:, :, :, 0] += 3
    for keywords in {}, {"mask": np.indices(field.shape[:3])[1] // 20 + 1}:
        found = volmatch.Transform(on_gpu(field)).strain(**keywords)
        assert_same_bytes(found.cpu().numpy(), volmatch.Transform(field).strain(**keywords))


def test_a_result_on_the_gpu_can_be_pickled(pair, result):
    own = volmatch.register(*pair, out=torch.empty(result.field.shape, device="cuda"))
    assert_same_bytes(pickle.loads(pickle.dumps(own)).field, result.field)


def register_with_notes(pair):
    notes, logger = [], logging.getLogger("volmatch")
    logger.setLevel(logging.INFO)
    logger.addFilter(lambda record: notes.append(record.getMessage()))
    return volmatch.register(*pair), " ".join(notes)


def test_a_forked_child_takes_the_cpu_and_says_why(pair, result):
    assert volmatch.register(*pair, device="cuda").matched
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found, notes = pool.apply_async(register_with_notes, [pair]).get(120)
        with pytest.raises(volmatch.DeviceError, match="spawn"):
            pool.apply_async(volmatch.register, pair, {"device": "cuda"}).get(120)
    assert found.summary["device"] == "cpu" and "fork" in notes
    assert_same_bytes(found.field, result.field)
