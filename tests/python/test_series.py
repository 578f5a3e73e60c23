"""`register_series` gives the bytes of `volmatch batch`."""

import json
import pickle
from pathlib import Path

import nibabel
import numpy as np
import pytest
import volmatch
from conftest import assert_same_bytes, command, load


@pytest.fixture
def frames(pair):
    frames = np.stack([pair[0][:-2], pair[1][:-2], pair[1][1:-1]])
    nibabel.save(nibabel.Nifti1Image(frames.T, np.diag([-1, -1, 1, 1])), "series.nii")
    return frames


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({"model": "rigid", "reference": 1, "workers": 2}, "--model rigid --reference 1"),
        ({"model": "rigid", "reference": "mean"}, "--model rigid --reference mean"),
        ({"incremental": True, "uncertainty": True}, "--incremental --uncertainty"),
    ],
)
def test_each_frame_and_the_corrected_series(frames, keywords, options):
    command("batch", "series.nii", "-o", "out", "--warped", *options.split())
    corrected, shares = np.asarray(nibabel.load("out/warped.nii").dataobj), []
    series = volmatch.register_series(nibabel.load("series.nii"), progress=shares.append, **keywords)
    assert shares == [1 / 3, 2 / 3, 1] and series.summary["pairs"] == 3
    assert_same_bytes(np.asarray(series.warped().dataobj), corrected)
    for frame, result in enumerate(series.results):
        folder = Path(f"out/frame_{frame:04}")
        record = json.loads((folder / "result.json").read_text())
        assert result.linear[:3].tolist() == record["linear_part"] and result.summary.get("increment") == record.get(
            "increment"
        )
        if "incremental" in keywords:
            assert_same_bytes(result.field, load(folder / "field.nrrd"))
            assert_same_bytes(result.uncertainty, load(folder / "uncertainty.nrrd"))


def test_a_series_keeps_its_frames_and_can_be_pickled(frames):
    command("batch", "series.nii", "-o", "out", "--warped", "--model", "rigid")
    corrected = np.asarray(nibabel.load("out/warped.nii").dataobj).T
    of_array, of_file = (volmatch.register_series(each, model="rigid") for each in (frames, "series.nii"))
    assert np.array_equal(of_array.reference, frames[0])
    shift = volmatch.Transform([[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    shift.save("shift.tfm")
    command("warp", "series.nii", "shift.tfm", "--like", "series.nii", "--motion", "out", "-o", "shifted.nii")
    for motion in of_file, "out":
        assert np.array_equal(
            shift.warp("series.nii", like="series.nii", motion=motion).T, nibabel.load("shifted.nii").dataobj
        )

    frames[:] = 0
    Path("series.nii").unlink()
    twin = pickle.loads(pickle.dumps(of_array))
    for warped in of_array.warped(), twin.warped(), of_file.warped().voxels:
        assert_same_bytes(warped, corrected)
    assert_same_bytes(twin.results[1].field, volmatch.compose(of_array.results[1], like=frames[0]).field)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"reference": 3}, "`reference` 3"),
        ({"reference": "last"}, "`reference`"),
        ({"out": "f.nrrd"}, "many results"),
        ({"region": "0:9,0:9,0:9"}, "`region`"),
    ],
)
def test_what_a_series_cannot_do(frames, keywords, words):
    with pytest.raises(volmatch.InputError, match=words):
        volmatch.register_series(frames, **keywords)


def test_an_exception_of_the_callback_ends_a_chain_of_frames(frames):
    with pytest.raises(ZeroDivisionError):
        volmatch.register_series(frames, model="rigid", chain=True, progress=lambda _: 1 / 0)
