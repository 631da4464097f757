"""`evald calibrate` and `evald gate`: their speed beside scikit-learn, and their promises by simulation.

python bench/remedy.py speed
python bench/remedy.py promises [--trials N]
python bench/remedy.py study SCORES_WIDE.csv
The peer cross-fits with CalibratedClassifierCV, and bootstraps Brier and AUROC with scikit-learn's metrics.
It is timed in this process, on a few resamples scaled to evald's 1,000, and gives no ECE and no threshold.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from harness.clients import EVALD_COMMAND
from harness.markdown import print_table, verdict
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

import evald
from tests.remedy import simulation
from tests.remedy.simulation import WORLDS, table

PEER_RESAMPLES = 5
RULES = ["brier <= baseline + 0.02", "auroc >= baseline - 0.05"]


def cpu(work):
    """The less of two runs: the first loads the libraries."""
    seconds = []
    for _ in range(2):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def command_cpu(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([EVALD_COMMAND, *map(str, arguments)], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peer_bootstrap(*models):
    def resample():
        for _ in range(PEER_RESAMPLES):
            at = np.random.default_rng().integers(len(models[0][0]), size=len(models[0][0]))
            for confidence, correct in models:
                brier_score_loss(correct[at], confidence[at])
                roc_auc_score(correct[at], confidence[at])

    return cpu(resample) * 1000 / PEER_RESAMPLES


def speed_rows(folder, questions, continuous):
    rng, world = np.random.default_rng(0), WORLDS["overconfident"]
    new, old = (world.draw(rng, questions) for _ in range(2))
    if continuous:
        new, old = ((stated - rng.random(questions) / 10, correct) for stated, correct in (new, old))
    ours, theirs, saved = folder / "new.csv", folder / "old.csv", folder / "map.json"
    table(*new).write_csv(ours)
    table(*old).write_csv(theirs)
    peer = CalibratedClassifierCV(LogisticRegression(), cv=2, ensemble=False)
    fitting = cpu(lambda: cross_val_predict(peer, new[0][:, None], new[1], method="predict_proba"))
    resampling = peer_bootstrap(new, old)
    timings = {
        "calibrate": (
            command_cpu("calibrate", ours, "--target-error", 0.3, "--out", saved),
            cpu(lambda: evald.calibrate(ours, target_error=0.3)),
            fitting + resampling,
        ),
        "gate": (
            command_cpu("gate", ours, "--baseline", theirs, *(f"--require={rule}" for rule in RULES)),
            cpu(lambda: evald.gate(ours, baseline=theirs, require=RULES)),
            resampling,
        ),
    }
    name = f"{questions:,} questions" + ", continuous" * continuous
    for job, (command, python, rival) in timings.items():
        ratio = rival / python
        yield [
            job,
            name,
            f"{command:.2f}",
            f"{python:.3f}",
            f"{rival:.1f}",
            f"{ratio:.0f}x",
            verdict(ratio >= 2),
        ]


def speed(_):
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        sizes = [(300, False), (100_000, False), (100_000, True)]
        rows = [row for size in sizes for row in speed_rows(Path(scratch), *size)]
        calibrator = evald.load_calibrator(Path(scratch, "map.json"))
    print_table(["job", "input", "command, CPU s", "Python, CPU s", "peer, CPU s", "ratio", "2x"], rows)
    many = np.random.default_rng(0).random(1_000_000)
    one = cpu(lambda: [calibrator(0.9) for _ in range(1000)]) * 1000
    print(f"A map takes {one:.0f} µs for a number, {cpu(lambda: calibrator(many)) * 1000:.0f} ms for 1e6.")
    return all(row[-1] == verdict(True) for row in rows)


def promises(options):
    trials, rows, broken = options.trials, [], []
    for name, world in WORLDS.items():
        outcomes = [simulation.threshold_outcomes(world, n, 0.2, 20 * trials) for n in (60, 300, 3000)]
        outcomes.append(simulation.threshold_outcomes(world, 300, 0.2, trials, samples=5))
        rows.append([name, *(f"{given:.1%}, {failed:.1%}" for given, failed in outcomes)])
        broken += [failed for _, failed in outcomes]
    broken.append(simulation.mixed_threshold_failures(300, trials))
    print_table(["target 20%: given, broken", "60 questions", "300", "3,000", "300 x 5 samples"], rows)
    print(f"Three useless kinds combined: broken in {broken[-1]:.1%}.\n")

    rows = []
    for name in ("overconfident", "informative", "calibrated, continuous", "useless, tenths"):
        for method in ("platt", "isotonic"):
            covered = simulation.gain_coverage(WORLDS[name], 300, method, trials)
            rows.append([f"{name}, {method}", *(f"{share:.0%}" for share in covered.values())])
    print_table(["the interval holds the true change", "Brier", "ECE", "AUROC"], rows)

    rows, ways = [], [{}, {"fraction": 0.25}, {"value_holds": False}]
    for metric, gap in {"accuracy": 0.04, "brier": 0.025, "ece": 0.04, "auroc": 0.04}.items():
        for paired in (False, True):
            setting = WORLDS["overconfident"], metric, gap, 300, trials // 2
            shares = (simulation.settling(*setting, paired=paired, **way) for way in ways)
            rows.append([metric + " against a baseline" * paired, *(f"{share:.0%}" for share in shares)])
    print_table(
        ["settled by the questions asked for", "if the value holds", "by a quarter", "in truth"], rows
    )
    return max(broken) <= 0.05


def study(options):
    included = [line.model for line in evald.summarize(options.scores).models if not line.excluded]
    rows = []
    for method in ("platt", "isotonic"):
        models = evald.calibrate(options.scores, model=included, method=method, target_error=0.1).models
        gains = [[getattr(model, name) for model in models] for name in ("brier", "ece", "auroc")]
        medians = (
            " to ".join(
                f"{statistics.median(getattr(g, side).value for g in of):.3f}" for side in ("before", "after")
            )
            for of in gains
        )
        counts = (
            sum(model.brier.change.high < 0 for model in models),
            sum(model.brier_minus_constant.high < 0 for model in models),
            sum(model.auroc.change.low > 0 for model in models),
            sum(model.threshold.at_least is not None for model in models),
            f"{min(model.threshold.lowest_target for model in models):.1%}",
        )
        rows.append([f"{method}, {len(models)} models", *medians, *map(str, counts)])
    counted = ["better Brier", "beat a constant", "better AUROC", "10% assured", "lowest target"]
    print_table(["map", "median Brier", "ECE", "AUROC", *counted], rows)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.set_defaults(run=speed)
    parts = parser.add_subparsers()
    commands = {run: parts.add_parser(run.__name__) for run in (speed, promises, study)}
    for run, command in commands.items():
        command.set_defaults(run=run)
    commands[promises].add_argument("--trials", type=int, default=200)
    commands[study].add_argument("scores", type=Path)
    options = parser.parse_args()
    sys.exit(not options.run(options))
