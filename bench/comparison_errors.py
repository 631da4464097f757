"""How often `evald compare` finds a difference that is not there, or one that is: for docs/statistics.md.

python bench/comparison_errors.py [--trials N]
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.markdown import print_table

from tests.stats.paired_simulation import simulate_comparison
from tests.stats.simulation import METRICS, MODELS

TYPICAL, CALIBRATED = MODELS["overconfident"], MODELS["calibrated"]
CONTINUOUS = MODELS["continuous, calibrated"]
# The models, the questions, and how the answers are drawn.
ALIKE = {
    "overconfident": ([TYPICAL] * 2, 300, {}),
    "overconfident, 30 questions": ([TYPICAL] * 2, 30, {}),
    "overconfident, 3,000 questions": ([TYPICAL] * 2, 3000, {}),
    "overconfident, 60 questions x 5": ([TYPICAL] * 2, 60, {"samples": 5}),
    "calibrated": ([CALIBRATED] * 2, 300, {}),
    "calibrated, continuous": ([CONTINUOUS] * 2, 300, {}),
    "calibrated, nearly the same answers": ([CALIBRATED] * 2, 300, {"alike": 0.98}),
    "95% right": ([MODELS["95% right"]] * 2, 300, {}),
    "48 overconfident, 10% missing": ([TYPICAL] * 48, 300, {"missing": 0.1}),
}
UNLIKE = {
    "10 points more accurate": ([replace(TYPICAL, chance=TYPICAL.chance + 0.1), TYPICAL], 300, {}),
    "confidence 0.1 lower": ([replace(TYPICAL, levels=(TYPICAL.levels - 0.1).clip(0)), TYPICAL], 300, {}),
    "calibrated, overconfident": ([CALIBRATED, TYPICAL], 300, {}),
    "both calibrated, 11 levels and 1": (
        [MODELS["calibrated, even spread"], MODELS["one confidence, calibrated"]],
        300,
        {},
    ),
    "calibrated, 47 overconfident": ([CALIBRATED, *[TYPICAL] * 47], 300, {"missing": 0.1}),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000, help="per pair; a tenth as many for 48 models")
    trials = parser.parse_args().trials

    def rates(models, questions, design):
        return simulate_comparison(models, trials if len(models) == 2 else trials // 10, questions, **design)

    false = {name: [rate[0] for rate in rates(*case).values()] for name, case in ALIKE.items()}
    rows = [[name, *(f"{rate:.1%}" for rate in row)] for name, row in false.items()]
    print_table(["equal models: any pair called different", *METRICS], rows)
    rows, least_coverage = [], 1.0
    for name, case in UNLIKE.items():
        first, second = (model.truth() for model in case[0][:2])
        found = rates(*case)
        least_coverage = min(least_coverage, *(rate[2] for rate in found.values()))
        rows.append(
            [name, *(f"{found[m][1]:.0%} ({round(first[m] - second[m], 2) + 0:+.2f})" for m in METRICS)]
        )
    print_table(["called different (true difference)", *METRICS], rows)
    print(f"Lowest coverage of a difference's interval: {least_coverage:.1%}")
    return int(max(map(max, false.values())) > 0.07)


if __name__ == "__main__":
    sys.exit(main())
