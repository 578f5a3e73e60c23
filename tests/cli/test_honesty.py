"""Verdicts, confidence, folds and repeatability."""

import numpy as np
import pytest
from measures import errors, jacobians

from synthetic import Volume, grains


def test_identical_volumes_give_a_zero_field(volmatch, follow_up_ct):
    assert not volmatch.field(follow_up_ct.fixed, follow_up_ct.fixed).data.any()
    assert volmatch.summary["similarity"] == {"before": 1, "after": 1}


@pytest.mark.parametrize("kind", ["constant", "missing", "noise", "other grains", "torso"])
def test_volumes_that_cannot_match_end_with_status_6(volmatch, micro_ct, follow_up_ct, kind):
    shape = micro_ct.fixed.data.shape
    other = {
        "constant": np.full(shape, 7.0),
        "missing": np.full(shape, np.nan),
        "noise": np.random.default_rng(1).normal(size=shape),
        "other grains": grains(shape, 99),
        "torso": follow_up_ct.moving.data,
    }[kind]
    field = volmatch.field(micro_ct.fixed, micro_ct.fixed.with_data(other), status=6)
    assert volmatch.summary["status"] == 6 and volmatch.summary["verdict"] == "not matched"
    assert ("constant" if kind in ("constant", "missing") else "unrelated") in volmatch.summary["reason"]
    assert jacobians(field).min() > 0


def test_two_noise_volumes_do_not_match(volmatch):
    fixed, moving = map(Volume, np.random.default_rng(2).normal(size=(2, 48, 48, 48)))
    field = volmatch.field(fixed, moving, "--smoothness", "0.1", status=6)
    assert jacobians(field).min() > 0


def test_the_summary_describes_the_written_field(volmatch, mr_to_ct):
    field = volmatch.field(mr_to_ct.fixed, mr_to_ct.moving, "--smoothness", "0.1")
    determinants, lengths = jacobians(field), np.linalg.norm(field.data, axis=-1)
    assert determinants.min() > 0
    stated = volmatch.summary["jacobian"]
    assert [stated["min"], stated["max"]] == pytest.approx([determinants.min(), determinants.max()], abs=1e-3)
    in_body = mr_to_ct.fixed.data > 50
    assert stated["sd_log"] == pytest.approx(np.log(determinants[in_body]).std(), rel=0.3)
    expected = {"min": lengths.min(), "mean": lengths.mean(dtype=float), "max": lengths.max()}
    assert volmatch.summary["displacement"] == pytest.approx(expected, rel=1e-5)


def test_confidence_is_low_where_the_field_is_wrong(volmatch, micro_ct):
    micro_ct.moving.data[38:, 38:, 20:] = np.random.default_rng(3).integers(30, 220, (38, 38, 56))
    field = volmatch.field(micro_ct.fixed, micro_ct.moving, "--confidence", "confidence.nrrd")
    confidence = volmatch.load("confidence.nrrd")
    assert 0 <= confidence.data.min() < 0.1 and 0.8 < confidence.data.max() <= 1
    misses, ratings = errors(field, micro_ct.truth, 0), confidence.sample(micro_ct.truth.points())
    doubtful = ratings <= np.percentile(ratings, 10)
    assert misses[doubtful].mean() > 3 * misses[~doubtful].mean()


def test_same_bytes_for_any_thread_count_and_launch_limit(volmatch, follow_up_ct):
    runs = [[], ["--threads", "1"], ["--max-launch-ms", "0.1"]]
    assert len({volmatch.field(follow_up_ct.fixed, follow_up_ct.moving, *run).data.tobytes() for run in runs}) == 1


@pytest.mark.parametrize("options", [[], ["--memory", "12M"], ["--model", "affine"]])
@pytest.mark.parametrize("name", ["micro_ct", "mr_to_ct"])
def test_same_bytes_on_cpu_and_gpu(volmatch, gpu, request, name, options):
    sample = request.getfixturevalue(name)
    cpu, cuda = (volmatch.field(sample.fixed, sample.moving, "--device", d, *options) for d in ("cpu", "cuda"))
    assert cpu.data.tobytes() == cuda.data.tobytes()
    assert volmatch.summary["launches"] > 0 and volmatch.summary["longest_launch_ms"] > 0
    assert options or volmatch.summary["launches"] <= 200
