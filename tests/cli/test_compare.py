import numpy as np
import pytest
from field_cases import field_of, grid, save_in_microns, textured, wavy
from scipy import ndimage
from scipy.spatial import distance

from synthetic import Volume, linear_map, rotation, smooth_noise


def test_fields_differ_by_the_length_of_the_difference(volmatch):
    field = field_of(wavy())
    volmatch.save("a.nrrd", field)
    assert volmatch("compare", "a.nrrd", "a.nrrd").stdout.endswith("Equal\n")
    field.data[3, 4, 5] += [0.3, 0, -0.4]
    save_in_microns(volmatch.folder / "b.nrrd", field)
    difference = volmatch.json("compare", "a.nrrd", "b.nrrd", status=1)["difference"]
    assert difference["max"] == pytest.approx(0.5, abs=1e-5)
    assert difference["rms"] == pytest.approx(0.5 / np.sqrt(field.data.size / 3), rel=1e-3)
    assert "Different" in volmatch("compare", "a.nrrd", "b.nrrd", "--tolerance", 0.49, status=1).stdout
    volmatch("compare", "a.nrrd", "b.nrrd", "--tolerance", 0.51)
    volmatch("compare", "a.nrrd", "b.nrrd", "--tolerance", 0.001, "--by", "mean")


def test_images_of_any_type_are_compared_by_value_and_missing_voxels_count(volmatch):
    image = textured("i2")
    volmatch.save("a.nrrd", image)
    image = image.with_data(image.data.astype("f4"))
    volmatch.save("b.nrrd", image)
    assert "dice" not in volmatch.json("compare", "a.nrrd", "b.nrrd")
    image.data[1, 1, 1] = np.nan
    volmatch.save("b.nrrd", image)
    assert volmatch.json("compare", "a.nrrd", "b.nrrd", "--tolerance", 1000, status=1)["missing_in_one"] == 1
    volmatch("compare", "b.nrrd", "b.nrrd")


def test_a_moved_grid_is_a_difference(volmatch):
    for volume in textured(), field_of(lambda points: points + 1):
        volmatch.save("a.nrrd", volume)
        volmatch.save("b.nrrd", Volume(volume.data, volume.axes, volume.origin + 0.1))
        assert volmatch.json("compare", "a.nrrd", "b.nrrd", status=1)["grids"] == "different"


def test_a_coarser_field_is_interpolated(volmatch):
    mapping, fine = linear_map(rotation((1, 0, 0), 5), np.zeros(3)), grid((13, 9, 9))
    volmatch.save("a.nrrd", field_of(mapping, fine))
    volmatch.save("b.nrrd", field_of(mapping, Volume(fine.data[::4, ::4, ::4], fine.axes * 4, fine.origin)))
    assert volmatch.json("compare", "a.nrrd", "b.nrrd", "--tolerance", 1e-4)["voxels"] == fine.data.size


def test_label_maps_get_dice(volmatch):
    a, b = np.zeros((2, 40, 4, 4), "u2")
    a[0:10], b[2:12] = 1, 1
    a[20:30], b[20:30] = 300, 300
    volmatch.save("a.nrrd", Volume(a))
    volmatch.save("b.nrrd", Volume(b))
    assert volmatch.json("compare", "a.nrrd", "b.nrrd", status=1)["dice_by_label"] == {"1": 0.8, "300": 1}
    volmatch("compare", "a.nrrd", "b.nrrd", "--labels", "--tolerance", 0.15, status=1)
    volmatch("compare", "a.nrrd", "b.nrrd", "--labels", "--tolerance", 0.15, "--by", "mean")
    volmatch.save("b.nrrd", Volume(b / 7))
    assert "not both label maps" in volmatch("compare", "a.nrrd", "b.nrrd", "--labels", status=3).stderr


def surface(region):
    return region & ~ndimage.binary_erosion(region)


def assert_surface_distances(summary, label, distances):
    found = [summary[f"{key}_by_label"][str(label)] for key in ("mean_surface_distance", "hausdorff_95", "hausdorff")]
    assert found == pytest.approx([distances.mean(), np.percentile(distances, 95), distances.max()], abs=1e-9)


def test_surface_distances_are_those_of_a_distance_map(volmatch):
    spacing, shape = np.array([0.8, 1.1, 2.0]), (30, 26, 18)
    a, b = (np.digitize(smooth_noise(shape, 3, seed), [-0.5, 0.8]).astype("i2") * 5 for seed in (1, 2))
    a[3, 3, 3] = 9
    volmatch.save("a.nrrd", grid().with_data(a))
    volmatch.save("b.nrrd", grid().with_data(b))
    summary = volmatch.json("compare", "a.nrrd", "b.nrrd", "--labels", status=1)
    assert list(summary["hausdorff_by_label"]) == ["5", "10"] and summary["dice_by_label"]["9"] == 0
    for label in 5, 10:
        one, other = surface(a == label), surface(b == label)
        distances = np.concatenate(
            [ndimage.distance_transform_edt(~to, spacing)[start] for start, to in ((one, other), (other, one))]
        )
        assert_surface_distances(summary, label, distances)


@pytest.mark.parametrize("types", [("i1", "f4"), ("f8", "i2")])
def test_surface_distances_on_a_sheared_grid_are_those_of_all_pairs(volmatch, types):
    axes, shape = np.array([[0.8, 0.3, 0], [-0.1, 1.1, 0.7], [0.2, 0, 2.0]]), (14, 12, 9)
    maps = [np.digitize(smooth_noise(shape, 2, seed), [-0.5, 0.5]) * 3 - 3 for seed in (3, 4)]
    for name, labels, kind in zip(("a.nrrd", "b.nrrd"), maps, types, strict=True):
        volmatch.save(name, Volume(labels.astype(kind), axes))
    summary = volmatch.json("compare", "a.nrrd", "b.nrrd", "--labels", status=1)
    assert list(summary["hausdorff_by_label"]) == ["-3", "3"]
    for label in -3, 3:
        pairs = distance.cdist(*(np.argwhere(surface(labels == label)) @ axes.T for labels in maps))
        assert_surface_distances(summary, label, np.concatenate([pairs.min(0), pairs.min(1)]))
