"""How often each 95% interval of a model's figures holds the truth: the tables of docs/statistics.md.

python bench/interval_coverage.py [--trials N]
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.stats.simulation import METRICS, MODELS, PARTS, SUBSETS, simulate

FLOOR = 0.93
FIGURES = (*METRICS, *PARTS, *SUBSETS)
# Questions, samples of each, and the chance that a sample repeats its question's usual reply.
DESIGNS = {
    "n = 300": (300, 1, 0.0),
    "n = 50": (50, 1, 0.0),
    "n = 3,000": (3000, 1, 0.0),
    "300 questions x 3, often alike": (300, 3, 0.8),
    "60 questions x 5, often alike": (60, 5, 0.8),
    "60 questions x 5, identical": (60, 5, 1.0),
}


def print_table(first_heading: str, rows: dict[str, list[tuple[float, float]]]) -> None:
    print(f"| {first_heading} | {' | '.join(FIGURES)} |\n{'|---' * (len(FIGURES) + 1)}|")
    for name, figures in rows.items():
        cells = [f"{share:.1%}" + ("" if np.isnan(width) else f" ({width:.2f})") for share, width in figures]
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="simulated studies per model and design")
    trials = parser.parse_args().trials
    worst = {}
    for design, shape in DESIGNS.items():
        rows = {
            name: list(simulate(model, trials, *shape, FIGURES).values()) for name, model in MODELS.items()
        }
        print_table(design, rows)
        shares, widths = np.array(list(rows.values())).T
        worst[design] = list(zip(shares.min(axis=1), np.nanmedian(widths, axis=1), strict=True))
    print_table("lowest coverage (median width)", worst)
    return int(np.array(list(worst.values()))[:, :, 0].min() < FLOOR)


if __name__ == "__main__":
    sys.exit(main())
