"""The main command's further outputs: the report and the inverse."""

import base64
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from synthetic import Volume, grains

NAME = "<script>alert(1)<!-- &amp; {title}.nrrd"


@pytest.fixture
def page(volmatch):
    """A pair on reversed, anisotropic axes, with a bright block toward the left, the front and the head."""
    data = (100 * grains((44, 40, 25), 0)).astype("u1")
    data[:12, 28:, 18:] = 255
    axes = np.diag([-1, -1, 2.0])
    volmatch.save(NAME, Volume(data, axes))
    volmatch.save("moving.nrrd", Volume(data, axes, np.array([2.0, 0, 0])))
    outputs = "-o", "field.nrrd", "--report", "report.html", "--inverse", "inverse.nrrd"
    volmatch.summary = volmatch.json(NAME, "moving.nrrd", *outputs)
    return volmatch.folder / "report.html"


def test_the_inverse_lies_on_the_moving_grid(volmatch, page):
    inverse = volmatch.load("inverse.nrrd")
    assert np.allclose(inverse.origin, [2, 0, 0])
    assert np.linalg.norm(inverse.data - [-2, 0, 0], axis=-1).mean() < 0.1
    assert volmatch.summary["inverse"]["residual"]["max"] < 1e-3


def test_the_page_stands_alone_and_its_views_face_the_right_way(page):
    html = page.read_text()
    assert len(html) < 5e6 and "http" not in html.replace("http-equiv", "").split('id="pictures"')[0]
    assert html.count("<script") == 2
    assert html.index("The volumes matched") < html.index("<main>") < html.index("Smoothness")
    stacks = json.loads(re.search(r'id="pictures".*?>(.*?)</script>', html)[1])["stacks"]
    assert [(stack["width"], stack["height"]) for stack in stacks] == [(44, 40), (44, 50), (40, 50)]
    for stack, plane, corner in zip(stacks, (-2, 1, -2), (np.s_[2:8, -8:-2],) * 2 + (np.s_[2:8, 2:8],), strict=True):
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(stack["sections"][plane]["jpeg"]))), float)
        fixed, moving, warped = pixels.reshape(7, -1, stack["width"])[:3, : stack["height"]]
        assert fixed[corner].min() > 230
        assert np.abs(fixed - warped).mean() < 0.5 * np.abs(fixed - moving).mean()


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no Chromium")
def test_a_browser_draws_it_without_errors_and_a_file_name_stays_text(page):
    options = "--headless", "--no-sandbox", "--enable-logging=stderr", "--disable-background-networking"
    options += "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent / 'profile'}"
    browser = subprocess.run(["chromium", *options, "--dump-dom", page], capture_output=True, text=True, timeout=120)
    assert "CONSOLE" not in browser.stderr
    assert "<dd>&lt;script&gt;alert(1)&lt;!-- &amp;amp; {title}.nrrd</dd>" in browser.stdout
    assert len(re.findall(r'<canvas role="img"[^>]* width="760"', browser.stdout)) == 21


def test_the_report_is_checked_before_the_work(volmatch, micro_ct):
    assert ".html" in volmatch(*micro_ct.files, "-o", "field.nrrd", "--report", "report.pdf", status=2).stderr
    volmatch(*micro_ct.files, "-o", "field.nrrd", "--report", "nowhere/report.html", status=4)
    assert not list(volmatch.folder.iterdir())
