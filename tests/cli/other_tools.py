"""Applies a field with ITK-based programs. Each writes the moving image on the fixed image's grid."""

import subprocess
from pathlib import Path

from format_writers import Scan, words


def run_tool(*command: object) -> None:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True)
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
