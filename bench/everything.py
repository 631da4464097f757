"""Time every feature through the command line, Python and HTTP, at the usual size and at ten times that.

    python bench/everything.py [--only report export ...]
    python bench/everything.py --million

Each figure is one run of one fresh process, imports included, against a mock that answers at once.
Growth is the larger size's figure over the usual size's. Above ten, it is faster than the input's.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from harness.features import COMMAND, FEATURES, PYTHON, Feature
from harness.markdown import print_table
from harness.mock import Settings, running_mock
from harness.workspace import Cost, Size, Workspace

USUAL, MORE_QUESTIONS, MORE_MODELS = Size(300, 48), Size(3000, 48), Size(300, 480)
MILLION = Size(20_834, 48)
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


def print_growth(larger: Size, rows: list[tuple[Feature, Cost, Cost]]) -> bool:
    """Whether CPU time and memory grew no faster than the input."""
    lines, worst = [], 0.0
    for feature, usual, large in rows:
        growth = (large.cpu / usual.cpu, large.peak_mb / usual.peak_mb)
        worst = max(worst, *growth)
        factors = [f"{factor:.1f}" + " FAULT" * (factor > 10) for factor in growth]
        lines.append([feature.name, feature.interface, *cells(usual), *cells(large), *factors])
    if lines:
        print(f"Questions x models: {USUAL}, then {larger}\n")
        headings = [*COST_HEADINGS, *(f"10x {heading}" for heading in COST_HEADINGS)]
        print_table(["feature", "interface", *headings, "CPU growth", "memory growth"], lines)
    return worst <= 10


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
            usual = [(feature, measure(feature, space(USUAL))) for feature in features]
            longer = [(feature, cost, measure(feature, space(MORE_QUESTIONS))) for feature, cost in usual]
            wider = [
                (feature, cost, measure(feature, space(MORE_MODELS)))
                for feature, cost in usual
                if feature.pairs
            ]
            linear = print_growth(MORE_QUESTIONS, longer) & print_growth(MORE_MODELS, wider)
    print(f"The benchmark took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return int(not linear)


if __name__ == "__main__":
    sys.exit(main())
