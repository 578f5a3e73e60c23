#!/usr/bin/env python3
"""Fits the weights of the verdict's score to the table that `volmatch_sweep --force --signs TABLE` writes.

It prints them for core/registration/tuning/tuning.h, and how they do on kinds of pair that they were not fitted to.
"""

import argparse
import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from synthetic import Array

NAMES = [
    "significance_weight",
    "correlation_weight",
    "outline_weight",
    "margin_weight",
    "turn_weight",
    "least_evidence",
]
# A wrong match goes unnoticed, and a refusal does not.
WRONG_MATCH_COST = 10
RIDGE = 0.03
MOST_SCORED_MARGIN = 2.4


@dataclass(frozen=True)
class Row:
    name: str
    related: bool
    terms: tuple[float, ...]

    @property
    def kind(self) -> str:
        """The first word of the case's name, such as `belly`."""
        return re.split("[_+]", self.name)[0]


def terms_of(row: dict[str, str]) -> tuple[float, ...]:
    """As in Signs::score."""
    versine = 1 - np.cos(np.radians(float(row["turn_degrees"])))
    return (
        np.log1p(max(float(row["significance"]), 0)),
        float(row["correlation"]),
        -np.log1p(max(float(row["with_outlines"]), 0)),
        np.log(min(float(row["margin"]), MOST_SCORED_MARGIN)),
        -versine / (versine + 0.1),
        -1,
    )


def read(table: Path) -> list[Row]:
    """A related pair whose fit is far off teaches neither answer, and one that two seeds share counts once."""
    with table.open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["related"] == row["found"]]
    return list(dict.fromkeys(Row(row["case"], row["related"] == "1", terms_of(row)) for row in rows))


def fit(rows: list[Row]) -> Array:
    """Logistic regression, with no weight below 0."""
    signed = np.array([np.array(row.terms) * (1 if row.related else -1) for row in rows])
    costs = np.array([1 if row.related else WRONG_MATCH_COST for row in rows])

    def loss(weights: Array) -> float:
        return float(costs @ np.logaddexp(0, -signed @ weights) + RIDGE * weights[:-1] @ weights[:-1])

    return np.asarray(minimize(loss, np.ones(len(NAMES)), bounds=[(0, None)] * len(NAMES)).x)


def errors_in_words(weights: Array, rows: list[Row]) -> str:
    related = np.array([row.related for row in rows])
    matched = np.array([row.terms for row in rows]) @ weights >= 0
    return (
        f"{np.sum(related & ~matched)} of {related.sum()} related pairs refused, "
        f"{np.sum(~related & matched)} of {np.sum(~related)} unrelated ones matched"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    rows = read(parser.parse_args().table)
    weights = fit(rows)
    for name, weight in zip(NAMES, weights, strict=True):
        print(f"{name} = {weight:.2f}")
    print("All kinds:", errors_in_words(weights, rows))
    kinds = sorted({row.kind for row in rows})
    for own in (kinds[0::2], kinds[1::2]):
        seen, unseen = ([row for row in rows if (row.kind in own) == is_own] for is_own in (True, False))
        half = fit(seen)
        print(f"\nFitted to {', '.join(own)}: {np.round(half, 1)}")
        print(f"  On those: {errors_in_words(half, seen)}\n  On the others: {errors_in_words(half, unseen)}")


if __name__ == "__main__":
    main()
