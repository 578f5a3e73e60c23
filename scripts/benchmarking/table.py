"""Prints Markdown tables row by row, so that a run that is cut short still shows what it measured."""

from collections.abc import Sequence


class Table:
    def __init__(self, title: str, first_width: int, headings: Sequence[str]) -> None:
        self.widths = [first_width, *(max(len(heading), 8) for heading in headings[1:])]
        print(f"\n{title}\n")
        self.add(*headings)
        self.add(*("-" * width for width in self.widths))

    def add(self, name: str, *cells: str) -> None:
        rest = (cell.rjust(width) for cell, width in zip(cells, self.widths[1:], strict=True))
        print("|", " | ".join([name.ljust(self.widths[0]), *rest]), "|", flush=True)


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    return (f"{value:.0f}" if value >= 100 else f"{value:.3g}") + unit
