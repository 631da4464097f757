"""Fit maps to a model's answers with scikit-learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import sklearn
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from evald.remedy.calibrator import FORMAT_VERSION, PADDING, Calibrator, Curve, Logistic, Term, features
from evald.remedy.options import Kind, Method
from evald.stats.inputs import Flags, Floats, Integers
from evald.version import __version__


class Fitter:
    """A model's usable rows. Rows with the same confidences are fitted as one, with a weight."""

    def __init__(self, model: str, rows: pl.DataFrame, kinds: Sequence[Kind], method: Method) -> None:
        self._model, self._kinds, self._method = model, list(kinds), method
        names = [*kinds, *(f"{kind}_agrees" for kind in kinds[1:])]
        inputs = pl.struct(names) if kinds[1:] else pl.col(names)
        self._input_of_row: Integers = (
            rows.select(inputs.rank("dense") - 1).to_series().cast(pl.Int64).to_numpy()
        )
        example = np.zeros(self._input_of_row.max() + 1, np.int64)
        example[self._input_of_row] = np.arange(rows.height)
        self._inputs: dict[str, Any] = {name: rows[name].to_numpy()[example] for name in names}
        self._features = np.column_stack(features(self._inputs, {kind: PADDING[kind] for kind in kinds}))
        self.correct: Flags = rows["correct"].to_numpy()
        # Numbered in the order of their ids, so that the order of the rows changes nothing.
        self.questions: Integers = (rows["question_id"].rank("dense") - 1).cast(pl.Int64).to_numpy()

    def fit(self, chosen: Flags) -> Calibrator:
        """To the chosen rows."""
        count, right = len(self._features), self.correct[chosen]
        rows = np.bincount(self._input_of_row[chosen], minlength=count)
        seen = rows > 0
        questions = int(np.count_nonzero(np.bincount(self.questions[chosen])))
        # A question weighs 1 on average, however often it was asked.
        scale = questions / len(right)
        weights: Floats = rows[seen] * np.float64(scale)
        hits: Floats = np.bincount(self._input_of_row[chosen], right, count)[seen] * np.float64(scale)
        # Platt's targets, a little inside 0 and 1: no sample proves that an answer is certain.
        total_hits, total_misses = hits.sum(), weights.sum() - hits.sum()
        hits = hits * (total_hits + 1) / (total_hits + 2) + (weights - hits) / (total_misses + 2)

        def calibrator(method: Method, logistic: Logistic | None, curve: Curve | None) -> Calibrator:
            return Calibrator(
                format="evald-calibrator",
                format_version=FORMAT_VERSION,
                evald_version=__version__,
                model=self._model,
                questions=questions,
                kinds=self._kinds,
                method=method,
                logistic=logistic,
                curve=curve,
                threshold=None,
            )

        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            if self._method == "isotonic" and len(self._kinds) == 1:
                return calibrator("isotonic", None, _curve(self._inputs[self._kinds[0]][seen], weights, hits))
            platt = calibrator("platt", self._logistic(self._features[seen], weights, hits), None)
            if self._method == "platt":
                return platt
            return calibrator(
                "isotonic", platt.logistic, _curve(platt.chances(self._inputs)[seen], weights, hits)
            )

    def cross_fit(self, folds: Integers) -> Floats:
        """Each row's chance under the map that was fitted to the other folds."""
        chances = np.empty(len(folds))
        for fold in range(folds.max() + 1):
            held_out = folds == fold
            chances[held_out] = self.fit(~held_out).chances(self._inputs)[self._input_of_row[held_out]]
        return chances

    def scores(self, calibrator: Calibrator) -> Floats:
        """For each row, what a threshold applies to."""
        return calibrator.scores(self._inputs)[self._input_of_row]

    def _logistic(self, values: Floats, weights: Floats, hits: Floats) -> Logistic:
        # The default penalty, a standard normal prior on each weight, steadies those that few rows bear on.
        fitted = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(
            np.vstack([values, values]),
            np.repeat([1, 0], len(values)),
            np.concatenate([hits, weights - hits]),
        )
        intercept, (own, *others) = float(fitted.intercept_[0]), fitted.coef_[0].tolist()
        if not others and (own < 0 or len(values) == 1):
            # More confidence never maps to less: the best such map is level.
            intercept, own = float(np.log(hits.sum() / (weights - hits).sum())), 0.0
        groups = [[own], *(others[start : start + 3] for start in range(0, len(others), 3))]
        terms = zip(self._kinds, groups, strict=True)
        return Logistic(
            intercept=intercept,
            terms=[Term(kind=kind, padding=PADDING[kind], weights=w) for kind, w in terms],
        )


def _curve(scores: Floats, weights: Floats, hits: Floats) -> Curve:
    fitted = IsotonicRegression().fit(scores, hits / weights, weights)
    return Curve(x=fitted.X_thresholds_.tolist(), y=np.maximum.accumulate(fitted.y_thresholds_).tolist())
