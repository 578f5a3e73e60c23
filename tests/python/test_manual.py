"""The ```python blocks of the library's page run in order, as one script, in an empty folder that holds data/."""

import re
import subprocess
import sys
from pathlib import Path

from conftest import ROOT


def test_the_examples_run():
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/library.md").read_text(), re.MULTILINE | re.DOTALL)
    Path("data").symlink_to(ROOT / "data")
    run = subprocess.run([sys.executable, "-c", "".join(blocks)], capture_output=True, text=True)
    assert blocks and run.returncode == 0, run.stderr
