"""The files that guidance comes in, and guidance that cannot be used."""

import numpy as np
import pytest
from guidance_cases import balls, save_points, scattered, wavy_pair

from synthetic import Volume

FIXED, MOVING, MAPPING = wavy_pair(32, 1)
MARKS = scattered(FIXED, 6).round(2)
PARTNERS = MAPPING(MARKS).round(2)
PAIR = "fixed.nrrd", "moving.nrrd", "-o", "field.nrrd"


def save_pair(volmatch, spacing=1, origin=0):
    for name, volume in (("fixed", FIXED), ("moving", MOVING)):
        volmatch.save(f"{name}.nrrd", Volume(volume.data, spacing * np.eye(3), origin + np.zeros(3)))
    save_points(volmatch.folder / "p.csv", MARKS * spacing + origin)
    save_points(volmatch.folder / "q.csv", PARTNERS * spacing + origin)


def assert_same_as_plain(volmatch, *files):
    plain, other = (volmatch.json(*PAIR, "--landmarks", *each)["landmarks"] for each in (("p.csv", "q.csv"), files))
    assert other["residuals"] == pytest.approx(plain["residuals"], abs=1e-4)


def napari_tables(volmatch, unit=""):
    for name, points in (("a.csv", MARKS), ("b.csv", PARTNERS)):
        rows = "".join(f"{index}.0,{z},{y},{x}\n" for index, (x, y, z) in enumerate(points))
        (volmatch.folder / name).write_text(f"index,axis-0{unit},axis-1{unit},axis-2{unit}\n{rows}")
    return "a.csv", "b.csv"


def bigwarp_table(volmatch, spacing):
    pairs = zip(PARTNERS * spacing, MARKS * spacing, strict=True)
    rows = [[f"Pt-{index}", "true", *moving, *fixed] for index, (moving, fixed) in enumerate(pairs)]
    rows += [["Pt-6", "false", 1, 2, 3, 4, 5, 6], ["Pt-7", "true", 1, 2, 3, *["Infinity"] * 3]]
    (volmatch.folder / "big.csv").write_text("".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    return "big.csv", "big.csv"


def test_napari_tables_are_read_where_a_voxel_is_one_unit(volmatch):
    save_pair(volmatch)
    assert_same_as_plain(volmatch, *napari_tables(volmatch))


def test_napari_tables_must_name_their_unit_elsewhere(volmatch):
    save_pair(volmatch, 0.5, 30)
    assert "axis-0 (voxel)" in volmatch(*PAIR, "--landmarks", *napari_tables(volmatch), status=3).stderr
    assert_same_as_plain(volmatch, *napari_tables(volmatch, " (voxel)"))


def test_one_table_of_bigwarp_gives_both_lists(volmatch):
    save_pair(volmatch, 0.5)
    assert_same_as_plain(volmatch, *bigwarp_table(volmatch, 0.5))
    save_pair(volmatch, 0.5, 30)
    assert "origin" in volmatch(*PAIR, "--landmarks", *bigwarp_table(volmatch, 0.5), status=3).stderr


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--landmarks p.csv short.csv", 3, "has 6 points and short.csv has 5"),
        ("--landmarks p.csv outside.csv", 3, "outside.csv: point 1"),
        ("--labels one.nrrd two.nrrd", 3, "no label in common"),
        ("--labels one.nrrd moving.nrrd", 3, "moving.nrrd"),
        ("--labels one.nrrd away.nrrd", 3, "wholly outside"),
        ("--bodies empty.nrrd", 3, "no label"),
        ("--bodies one.nrrd --model rigid", 2, "linear model"),
        ("--bodies one.nrrd --along j", 2, "--along"),
        ("--body-table table.csv", 2, "--bodies"),
        ("--along j --model affine", 2, "linear model"),
        ("--along y", 2, "--along"),
        ("--bodies one.nrrd --body-table one.nrrd", 2, "one.nrrd"),
    ],
)
def test_guidance_that_cannot_be_used_is_refused(volmatch, options, status, words):
    save_pair(volmatch)
    save_points(volmatch.folder / "short.csv", PARTNERS[1:])
    save_points(volmatch.folder / "outside.csv", PARTNERS + 100)
    ball = balls(FIXED, [FIXED.centre()], 6).data
    for name, data in {"one": ball, "two": 2 * ball, "empty": 0 * ball}.items():
        volmatch.save(f"{name}.nrrd", Volume(data))
    volmatch.save("away.nrrd", Volume(ball, origin=np.full(3, 500.0)))
    assert words in volmatch(*PAIR, *options.split(), status=status).stderr
    assert not (volmatch.folder / "field.nrrd").exists()
