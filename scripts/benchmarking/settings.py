"""What the parts of the benchmark are given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from synthetic import Volume

Pair = Sequence[Path]


@dataclass(frozen=True)
class Settings:
    programs: Path
    older: Path | None
    device: str
    scale: float
    runs: int
    only: str
    scratch: Path
    lung: Pair | None
    brain: Pair | None
    oversampled: Pair | None
    pairs: Sequence[Pair]
    elastix: Sequence[Path]

    def wants(self, row: str) -> bool:
        return re.search(self.only, row) is not None

    def scaled(self, side: float) -> int:
        return max(round(side * self.scale), 8)

    def as_raw(self, pair: Pair) -> Pair:
        """Uncompressed copies, so that no program is timed on gzip. They replace those of the last call."""
        return [Volume.load(path).save(self.scratch / f"raw{index}.nrrd") for index, path in enumerate(pair)]

    def elastix_command(self, pair: Pair) -> list[object]:
        parameters = [word for path in self.elastix for word in ("-p", path)]
        return ["elastix", "-f", pair[0], "-m", pair[1], "-out", self.scratch, *parameters]
