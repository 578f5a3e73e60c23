import csv
import json
import subprocess

import numpy as np
import pytest
from field_cases import field_of, grid, wavy

from synthetic import rotation

POINTS = np.array([[10.5, -20.25, 30], [8.125, -17, 33.5]])
SHIFT = np.array([1, 2, -3])
RAS = np.array([-1, -1, 1])


def run(volmatch, text, *options, name="in.csv", output="out.csv", status=0):
    (volmatch.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    if not (volmatch.folder / "field.nrrd").exists():
        volmatch.save("field.nrrd", field_of(lambda points: points + SHIFT))
    return volmatch("points", name, "field.nrrd", "-o", output, *options, status=status)


def rows(volmatch):
    with (volmatch.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def coordinates(volmatch, names="xyz"):
    return np.array([[float(row[name]) for name in names] for row in rows(volmatch)])


def as_csv(points):
    return "x,y,z\n" + "".join(",".join(map(str, point)) + "\n" for point in points.tolist())


@pytest.mark.parametrize("degrees", [6, 150])
def test_agrees_with_itk_and_comes_back(volmatch, itk_apply, degrees):
    field = volmatch.save("field.nrrd", field_of(wavy(rotation((0, 1, 1), degrees))))
    indices = np.random.default_rng(0).uniform(-0.5, np.array(grid().data.shape) - 0.5, (300, 3))
    points = indices @ grid().axes.T + grid().origin
    text = as_csv(points).removeprefix("x,y,z\n").replace(",", " ")
    itk = np.loadtxt(subprocess.check_output([itk_apply, "points", field], input=text, text=True).splitlines())
    run(volmatch, as_csv(points))
    assert np.allclose(coordinates(volmatch), itk, atol=1e-6)
    assert {row["outside_field"] for row in rows(volmatch)} == {"0"}
    run(volmatch, (volmatch.folder / "out.csv").read_text(), "--inverse")
    # ITK's outer half voxel does not turn with the rest, so far turned it has no inverse.
    checked = ((indices > 1) & (indices < np.array(grid().data.shape) - 2)).all(1) | (degrees < 45)
    assert np.allclose(coordinates(volmatch)[checked], points[checked], atol=1e-3)
    assert list(rows(volmatch)[0]) == ["x", "y", "z", "outside_field"]


def test_points_outside_are_flagged_and_left_out_of_the_errors(volmatch):
    points = np.vstack([POINTS, [500, 0, 0]])
    (volmatch.folder / "truth.csv").write_text(as_csv(points + SHIFT + [[0, 3, 4], [1, 0, 0], [99, 0, 0]]))
    result = run(volmatch, as_csv(points), "--truth", "truth.csv", "--json", "summary.json")
    assert "mean 3, median 3" in result.stdout and "1 of 3 points are outside" in result.stderr
    assert [row["outside_field"] for row in rows(volmatch)] == ["0", "0", "1"]
    assert [float(row["distance_to_truth"]) for row in rows(volmatch)] == [5, 1, 99]
    assert json.loads((volmatch.folder / "summary.json").read_text())["error"]["rms"] == pytest.approx(13**0.5)
    assert "has 2 points" in run(volmatch, as_csv(POINTS), "--truth", "truth.csv", status=3).stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffx;y;z\r\n10,5;-20,25;30\r\n8,125;-17;33,5\r\n;;\r\n",
        'Landmarks, "second" reading\n\nx,y,z,\n\n10.5, -20.25 ,30,\n8.125,\u221217,+3.35E+01',
        "sep=;\nx;y;z\n10.5;-20.25;30\n8.125;-17;33.5\n",
        "z\tx\ty\r30\t10,5\t-20,25\r33,5\t8,125\t-17\r",
        'x,y,z\n"10,5","-20,25","30"\n# checked twice\nx,y,z\n"8,125","-17","33,5"\n',
        "10.5,-20.25,30\n8.125,-17,33.5\n",
        "2\n  10.5   -20.25  30\n8.125 -17 33.5\n",
        "# CoordinateSystem = RAS\n# columns = id,x,y,z\n1,-10.5,20.25,30,2,0\n2,-8.125,17,33.5,2,0\n",
        "# Fiducial List file a\n# color = 0,1,1\n# columns = label,x,y,z\nA,-10.5,20.25,30\nB,-8.125,17,33.5\n",
        "# CoordinateSystem = 1\n# columns = x,y,z,associatedNodeID\n10.5,-20.25,30,,2,0\n,,,,0,0\n8.125,-17,33.5,,2,0",
        "label,x,y,z,defined\nA,10.5,-20.25,30,1\nB,0,0,0,0\nC,8.125,-17,33.5,1\n",
        "point\n2\n10.5 -20.25 30\n8.125 -17 33.5\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_points(volmatch, text):
    run(volmatch, text)
    assert np.allclose(coordinates(volmatch), POINTS + SHIFT)


@pytest.mark.parametrize(
    "names, scale",
    [
        (["X (um)", "Y (µm)", "Z [cm]"], [1000, 1000, 0.1]),
        (["x (micrometres)", "y_in", "z in metres"], [1000, 1, 0.001]),
        ("RAS", RAS),
        (["pos_x", "pos_y", "pos_z"], 1),
    ],
)
def test_headings_give_the_axes_and_the_unit(volmatch, names, scale):
    run(volmatch, as_csv(POINTS * scale).replace("x,y,z", ",".join(names)))
    assert np.allclose(coordinates(volmatch, names), (POINTS + SHIFT) * scale)


def test_other_columns_stay_text(volmatch):
    run(volmatch, 'id;x;y;z;note;=size\n007;10;-20;30;"a; ""b""\nZoë";-1,5\n1E3;10;-20;30;=1+1;@A1\n')
    assert [[row["id"], row["note"], row["'=size"]] for row in rows(volmatch)] == [
        ["007", 'a; "b"\nZoë', "-1,5"],
        ["1E3", "'=1+1", "'@A1"],
    ]


@pytest.mark.parametrize(
    "text, message",
    [
        ("x,y,z\n1,2,3\n4,five,6\n", "line 3: 'five' in column y"),
        ("x,y,z\n1,2,nan\n", "line 2: 'nan'"),
        ("x,y,z\r\n1,2,3\r\n\r\n4,,6\r\n", "line 4: '' in column y is empty"),
        ("x,y,z\n10,5,-20,25,30,0\n", "decimal commas"),
        ("x\ty\tz\n1,234\t2\t3\n", "decimal mark or a thousands mark"),
        ("1,10,-20,30\n", "which of its 4 numbers"),
        ("slice,row,column\n1,2,3\n", "line 1: this is neither"),
        ("fixed x,fixed y,fixed z,moving x,moving y,moving z\n1,2,3,4,5,6\n", "both 'fixed x' and 'moving x'"),
        ("x (px),y (px),z (px)\n1,2,3\n", "not in the field's unit"),
        ('x,y,z,note\n1,2,3,"open\n4,5,6,"shut"\n', "line 2: a quotation mark"),
        ("x,y,z\n1,2,3\n".encode("utf-16"), "UTF-16"),
        ("index\n1\n10 20 30\n", "line 1: its points are voxel indices"),
        ("# CoordinateSystem = 2\n# columns = id,x,y,z\nA,1,2,3\n", "line 1: its points are voxel indices"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "it is a mesh"),
        ("OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "it is a mesh"),
        ("x,y,z\n", "no points"),
        ("", "no columns named x, y and z"),
    ],
)
def test_what_could_be_misread_is_refused(volmatch, text, message):
    assert message in run(volmatch, text, status=3).stderr
    assert not (volmatch.folder / "out.csv").exists()


def test_a_mesh_is_neither_read_nor_written(volmatch):
    assert "it is a mesh" in run(volmatch, "v 1 2 3\n", name="in.obj", status=3).stderr
    assert ".csv" in run(volmatch, as_csv(POINTS), output="out.stl", status=2).stderr


@pytest.mark.parametrize("system, signs", [("LPS", 1), ("RAS", RAS)])
def test_markups_keep_their_axes_and_everything_else(volmatch, system, signs):
    def document(points, last_description):
        placed = [{"label": f"F-{index}", "position": point} for index, point in enumerate((points * signs).tolist())]
        placed[-1]["description"] = last_description
        unplaced = {"label": "later", "position": "", "positionStatus": "undefined"}
        markup = {"coordinateSystem": system, "controlPoints": [unplaced, *placed], "display": {"opacity": 0.5}}
        return {"markups": [markup]}

    points = np.vstack([POINTS, [500, 0, 0]])
    text = json.dumps(document(points, "far"))
    run(volmatch, text, name="in.mrk.json", output="out.mrk.json")
    written = json.loads((volmatch.folder / "out.mrk.json").read_text(), parse_float=lambda text: round(float(text), 5))
    assert written == document(points + SHIFT, "far [outside the field]")
    run(volmatch, text, name="in.mrk.json")
    assert np.allclose(coordinates(volmatch), points + SHIFT) and rows(volmatch)[1]["label"] == "F-1"


def test_a_table_becomes_markups_and_other_json_is_refused(volmatch):
    run(volmatch, "Name,x,y,z\napex,10,-20,30\n", output="out.mrk.json")
    (point,) = json.loads((volmatch.folder / "out.mrk.json").read_text())["markups"][0]["controlPoints"]
    assert point["label"] == "apex" and np.allclose(point["position"], [11, -18, 27])
    for text in "[1, 2]", '{"markups": [{"controlPoints": [{"position": [1, 2]}]}]}', "[" * 100_000:
        assert "not a 3D Slicer markups file" in run(volmatch, text, name="in.json", status=3).stderr


@pytest.mark.parametrize("name", ["Total", "Grand total:", "SUM"])
def test_a_row_of_sums_is_left_out_with_a_warning(volmatch, name):
    table = "label,x,y,z\n" + "".join(f"total knee,{x},{y},{z}\n" for x, y, z in POINTS)
    assert "line 4" in run(volmatch, f"{table}{name},18.625,-37.25,63.5\n", "--quiet").stderr
    assert np.allclose(coordinates(volmatch), POINTS + SHIFT)


def test_a_row_of_sums_without_a_name_gets_a_warning(volmatch):
    points = np.array([*POINTS, POINTS[0] + 1])
    assert "sum of the rows" in run(volmatch, as_csv(np.array([*points, points.sum(0)]))).stderr
