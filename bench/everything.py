"""Time every feature through the command line, Python and HTTP, at the usual size and at ten times that.

    python bench/everything.py [--only report export ...]
    python bench/everything.py --million

Each figure is one run of one fresh process, imports included, against a mock that answers at once.
Growth is the larger size's figure over the usual size's. The exit status is 1 if any outgrows its job.
"""

import argparse
import sys
import tempfile
import time
from math import comb
from pathlib import Path

from harness.features import COMMAND, FEATURES, MOST_COMPARED, PYTHON, TENFOLD, Feature
from harness.markdown import print_table
from harness.mock import Settings, running_mock
from harness.workspace import Cost, Size, Workspace

USUAL, LONGER, MILLION = Size(300, 48), Size(3000, 48), Size(20_834, 48)
MAKERS = {feature.makes: feature for feature in FEATURES}
COST_HEADINGS = ("wall s", "CPU s", "peak MB")


def measure(feature: Feature, space: Workspace) -> Cost:
    for name in feature.needs:
        if (space.folder / name).exists():
            continue
        if name in MAKERS:
            measure(MAKERS[name], space)
        else:
            space.write_input(name)
    space.remove(feature.makes)
    cost = {COMMAND: space.command, PYTHON: space.python}.get(feature.interface, space.http)(feature.action)
    space.expect(feature.expect)
    print(f"{feature.name}, {feature.interface}, {space.size}: {', '.join(cells(cost))}", file=sys.stderr)
    return cost


def cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.peak_mb:.0f}"]


def print_growth(usual: dict[Feature, Cost], space: Workspace, factor: float, unit: str) -> bool:
    """Measure the features at a size of `factor` times the work. False if CPU time or memory grows more."""
    lines, worst = [], 0.0
    for feature, small in usual.items():
        large = measure(feature, space)
        growth = (large.cpu / small.cpu, large.peak_mb / small.peak_mb)
        worst = max(worst, *growth)
        shown = [f"{times:.1f}" + " FAULT" * (times > factor) for times in growth]
        lines.append([feature.name, feature.interface, *cells(small), *cells(large), *shown])
    if lines:
        print(f"Questions x models: {USUAL}, then {space.size}, which is {factor:.0f} times the {unit}\n")
        headings = [*COST_HEADINGS, *(f"then {heading}" for heading in COST_HEADINGS)]
        print_table(["feature", "interface", *headings, "CPU growth", "memory growth"], lines)
    return worst <= factor


def warm_up(space: Workspace) -> None:
    """Compile the bytecode and the kernels and list the fonts, so that no measured run pays for that."""
    space.write_input("questions.jsonl")
    space.remove("out")
    space.command("batch questions.jsonl {all} {mock} --out out")
    space.command("calibrate out")
    space.python("import compileall; compileall.compile_dir(evald.__path__[0], quiet=1)")
    space.http(lambda daemon, _: None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", metavar="START", help="the features whose names start so")
    parser.add_argument("--million", action="store_true", help="a million requests, and the work on that run")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep inputs and runs here, to use again")
    options = parser.parse_args()
    features = [feature for feature in FEATURES if feature.million or not options.million]
    names = dict.fromkeys(feature.name for feature in features)
    for start in options.only or ():
        if not any(name.startswith(start) for name in names):
            parser.error(f"no feature starts with {start!r}. They are: {'; '.join(names)}")
    features = [feature for feature in features if feature.name.startswith(tuple(options.only or [""]))]
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch,
        running_mock(Settings(varied=True)) as mock,
    ):

        def space(size: Size) -> Workspace:
            return Workspace((options.keep or Path(scratch)).resolve(), size, mock)

        warm_up(space(Size(60, 2)))
        if options.million:
            rows = [[feature.name, *cells(measure(feature, space(MILLION)))] for feature in features]
            print(f"Questions x models: {MILLION}\n")
            print_table(["feature", *COST_HEADINGS], rows)
            linear = True
        else:
            usual = {feature: measure(feature, space(USUAL)) for feature in features}
            linear = print_growth(usual, space(LONGER), LONGER.questions / USUAL.questions, "questions")
            for models, factor, unit in (
                (TENFOLD, TENFOLD / USUAL.models, "models"),
                (MOST_COMPARED, comb(MOST_COMPARED, 2) / comb(USUAL.models, 2), "pairs"),
            ):
                chosen = {feature: cost for feature, cost in usual.items() if feature.wide == models}
                linear &= print_growth(chosen, space(Size(USUAL.questions, models)), factor, unit)
    print(f"The benchmark took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return int(not linear)


if __name__ == "__main__":
    sys.exit(main())
