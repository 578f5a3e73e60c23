"""Two scans of one sample pass through a linear filter, whose width is stated and can be set."""

import numpy as np
import pytest
from measures import jacobians

from synthetic import Volume, add_noise, deformed, grains, linear_map, smooth_noise, with_waves

SOURCE = Volume(smooth_noise((44, 112, 44), 1.2, 1))


def shifts_under(volmatch, wave, noise, *options):
    fixed, _ = deformed(SOURCE, SOURCE, lambda points: points + 0.2 + wave[..., None] * [0, 0, 1])
    scans = [v.with_data(add_noise(v.data, noise, seed)) for seed, v in enumerate((fixed, SOURCE))]
    return volmatch.field(*scans, *options).data[..., 2].copy()


def share_kept(volmatch, still, height, wavelength, noise, *options):
    """`still` has the same noise and no wave."""
    wave = height * np.cos(2 * np.pi * SOURCE.points()[..., 1] / wavelength)
    found, wave = ((shifts_under(volmatch, wave, noise, *options) - still)[6:-6, :, 6:-6]), wave[6:-6, :, 6:-6]
    return (found * wave).sum() / (wave * wave).sum()


@pytest.mark.parametrize("noise", [0.1, 0.3])
def test_a_wave_as_long_as_the_resolution_is_kept_at_any_height(volmatch, noise):
    still = shifts_under(volmatch, 0 * SOURCE.data, noise)
    resolution = volmatch.summary["resolution"]
    for height in 0.02, 0.5:
        assert 0.85 < share_kept(volmatch, still, height, resolution, noise) < 1
    assert share_kept(volmatch, still, 0.02, resolution / 3, noise) < 0.5


@pytest.mark.parametrize("resolution", [18, 56])
def test_the_resolution_can_be_set(volmatch, resolution):
    option = "--resolution", resolution
    still = shifts_under(volmatch, 0 * SOURCE.data, 0.1, *option)
    assert volmatch.summary["resolution"] == pytest.approx(resolution)
    assert share_kept(volmatch, still, 0.03, resolution, 0.1, *option) == pytest.approx(0.9, abs=0.05)


def test_a_resolution_that_the_voxels_do_not_allow_is_stated_as_it_is(volmatch, micro_ct):
    result = volmatch(*micro_ct.files, "--resolution", 1e-6, "-o", "field.nrrd")
    assert "--resolution is finer than the fit" in result.stderr


def test_the_summary_states_the_spread_of_the_log_jacobian(volmatch):
    solid = Volume(grains((56, 56, 56), 1))
    fixed, truth = deformed(solid, solid, with_waves(linear_map(np.eye(3), solid.centre()), 1, 50))
    volmatch.field(fixed, solid)
    assert volmatch.summary["jacobian"]["sd_log"] == pytest.approx(np.log(jacobians(truth)).std(), rel=0.15)
