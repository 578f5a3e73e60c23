"""Applies a field with ITK-based programs. Each writes the moving image on the fixed image's grid."""

import os
import subprocess
from pathlib import Path

import numpy as np
from format_writers import Array, Scan, words


def run_tool(*command: object) -> None:
    # With a pool of threads, transformix now and then aborts as it exits.
    environment = os.environ | {"ITK_GLOBAL_DEFAULT_THREADER": "Platform"}
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr


def itk(program: str, moving: Path, field: Path, fixed: Scan, output: Path) -> None:
    run_tool(program, "resample", moving, field, output, "linear")


def plastimatch(moving: Path, field: Path, fixed: Scan, output: Path) -> None:
    run_tool("plastimatch", "warp", "--input", moving, "--xf", field, "--output-img", output, "--algorithm", "itk")


def transformix(moving: Path, field: Path, fixed: Scan, output: Path) -> None:
    parameters = {
        "Transform": '"DeformationFieldTransform"',
        "DeformationFieldFileName": f'"{field}"',
        "DeformationFieldInterpolationOrder": 1,
        "NumberOfParameters": 0,
        "FixedImageDimension": 3,
        "MovingImageDimension": 3,
        "Size": words(reversed(fixed.voxels.shape)),
        "Spacing": words(fixed.spacing),
        "Origin": words(fixed.origin),
        "Direction": words((fixed.axes / fixed.spacing).T.ravel()),
        "UseDirectionCosines": '"true"',
        "FinalBSplineInterpolationOrder": 1,
        "ResultImageFormat": '"nii"',
        "ResultImagePixelType": '"float"',
    }
    settings = output.with_name("transform.txt")
    settings.write_text("".join(f"({key} {value})\n" for key, value in parameters.items()))
    run_tool("transformix", "-in", moving, "-tp", settings, "-out", output.parent)
    output.with_name("result.nii").rename(output)


def transformix_points(transform: Path, points: Array) -> Array:
    folder = transform.parent
    (folder / "points.txt").write_text(f"point\n{len(points)}\n" + "\n".join(map(words, points)))
    run_tool("transformix", "-def", folder / "points.txt", "-tp", transform, "-out", folder)
    lines = (folder / "outputpoints.txt").read_text().splitlines()
    return np.array([line.split("OutputPoint = [")[1].split()[:3] for line in lines], float)
