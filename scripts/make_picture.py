#!/usr/bin/env python3
"""Makes docs/example.png: the middle axial slice of the follow-up CT sample, before and after, and the field."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from synthetic import Array, Volume

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "data" / "follow_up_ct"
WIDTH, HEIGHT, CAPTION = 380, 310, 34
MILLIMETRES_A_PIXEL = 0.37
ARROW_PITCH = 22


def overlay(fixed: Array, moving: Array) -> Image.Image:
    return Image.fromarray(np.stack([fixed, moving, fixed], -1).clip(0, 255).astype("u1"))


def with_arrows(picture: Image.Image, shifts: Array, where: Array) -> Image.Image:
    # Drawn large and then shrunk, for smooth lines.
    zoom = 3
    large = picture.resize((WIDTH * zoom, HEIGHT * zoom))
    pen = ImageDraw.Draw(large)
    for y in range(ARROW_PITCH // 2, HEIGHT, ARROW_PITCH):
        for x in range(ARROW_PITCH // 2, WIDTH, ARROW_PITCH):
            if where[y, x]:
                arrow = complex(*shifts[y, x, :2]) / MILLIMETRES_A_PIXEL
                tip = complex(x, y) + arrow
                for end in tip - arrow, tip - arrow * (0.3 + 0.17j), tip - arrow * (0.3 - 0.17j):
                    pen.line([zoom * part for part in (tip.real, tip.imag, end.real, end.imag)], "#ffd33d", 4)
    return large.reduce(zoom)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default=ROOT / "build" / "volmatch")
    files = SAMPLE / "fixed.nrrd", SAMPLE / "moving.nrrd"
    fixed, moving = map(Volume.load, files)
    rows, columns = np.indices((HEIGHT, WIDTH))
    points = fixed.centre() + MILLIMETRES_A_PIXEL * np.stack([columns - WIDTH / 2, rows - HEIGHT / 2, 0 * rows], -1)
    with tempfile.TemporaryDirectory() as folder:
        field = Path(folder) / "field.nrrd"
        subprocess.run([parser.parse_args().program, *files, "-o", field], check=True)
        shifts = Volume.load(field).sample(points)

    def shades(volume: Volume, places: Array) -> Array:
        low, high = np.percentile(volume.data, [2, 99.7])
        return np.asarray(255 * (volume.sample(places, 3) - low) / (high - low))

    reference = shades(fixed, points)
    dimmed = overlay(0.6 * reference, 0.6 * reference)
    panels = {
        "Before: fixed magenta, moving green": overlay(reference, shades(moving, points)),
        "After": overlay(reference, shades(moving, points + shifts)),
        "The field": with_arrows(dimmed, shifts, reference > 40),
    }
    picture = Image.new("RGB", (3 * WIDTH, HEIGHT + CAPTION))
    font = ImageFont.truetype("DejaVuSans.ttf", 17)
    for index, (caption, panel) in enumerate(panels.items()):
        picture.paste(panel, (index * WIDTH, CAPTION))
        ImageDraw.Draw(picture).text(((index + 0.5) * WIDTH, CAPTION / 2), caption, "white", font, "mm")
    picture.save(ROOT / "docs" / "example.png", optimize=True)


if __name__ == "__main__":
    main()
