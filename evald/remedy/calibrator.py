"""A fitted map from confidence to the chance of being right, and its file. Applying it needs only numpy."""

import os
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from evald.errors import InputError, StorageError
from evald.remedy.options import Kind, Method
from evald.stats import inputs
from evald.stats.inputs import Flags, Floats

FORMAT_VERSION = 1
MAX_BYTES = 16 << 20
# Keeps the log odds of 0 and 1 finite. Token probabilities differ mostly in their distance from 1.
PADDING: dict[Kind, float] = {"stated": 0.02, "token": 1e-6, "agreement": 0.02}

_Share = Annotated[float, Meta(ge=0, le=1)]
_Weight = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Term(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a kind adds to the log odds. For a confidence c, x is log((c + padding) / (1 - c + padding))."""

    kind: Kind
    padding: Annotated[float, Meta(ge=1e-12, le=1)]
    weights: Annotated[
        list[_Weight],
        Meta(
            description="For the first kind, that of x. For another, three: that of x where it chose the "
            "first kind's answer, that of x where it chose another, and a constant added in that case."
        ),
    ]


class Logistic(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The chance is 1 / (1 + exp(-(intercept + the terms)))."""

    intercept: _Weight
    terms: list[Term]


class Curve(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Straight between these points, and level beyond them."""

    x: list[_Share]
    y: list[_Share]

    def __post_init__(self) -> None:
        if not 0 < len(self.x) == len(self.y):
            raise ValueError("a curve needs as many x as y, and at least one")
        if any(a >= b for a, b in pairwise(self.x)) or any(a > b for a, b in pairwise(self.y)):
            raise ValueError("a curve's x must rise, and its y must not fall")


class Cutoff(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which answers to keep, so that with 95% assurance at most `target_error` of them are wrong."""

    target_error: Annotated[float, Meta(gt=0, lt=1)]
    on: Annotated[
        Literal["confidence", "chance"],
        Meta(description="With one kind, its confidence as given. With several, the map's result."),
    ]
    at_least: Annotated[_Share | None, Meta(description="Null if no threshold meets the target: keep none.")]


class Calibrator(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The chance that the answer of the first of `kinds` is right: `logistic`, then `curve`."""

    format: Literal["evald-calibrator"]
    format_version: Annotated[int, Meta(ge=1)]
    evald_version: str
    model: str
    questions: Annotated[int, Meta(ge=1, description="The questions that it was fitted to.")]
    kinds: Annotated[list[Kind], Meta(min_length=1)]
    method: Method
    logistic: Annotated[Logistic | None, Meta(description="Null for an isotonic map of one kind.")]
    curve: Annotated[Curve | None, Meta(description="Null for a Platt map.")]
    threshold: Annotated[Cutoff | None, Meta(description="Null if no target error was given.")]

    def __post_init__(self) -> None:
        several = len(self.kinds) > 1
        if len(set(self.kinds)) < len(self.kinds):
            raise ValueError("a kind is repeated")
        if (self.curve is None) != (self.method == "platt"):
            raise ValueError("an isotonic map has a curve, and a Platt map has none")
        shape = [(kind, 3 if place else 1) for place, kind in enumerate(self.kinds)]
        found = [(term.kind, len(term.weights)) for term in self.logistic.terms] if self.logistic else []
        if found != shape * (several or self.method == "platt"):
            raise ValueError("its terms do not match its kinds")
        if self.threshold and (self.threshold.on == "chance") != several:
            raise ValueError("its threshold does not match its kinds")

    def __call__(self, confidence: Any, **others: Any) -> Any:
        """The chance of being right: a float for a number, an array for a list, array or series.

        `confidence` is the first kind's, on 0 to 1. Each other kind takes two arguments, such as `token`, its
        confidence in its own answer, and `token_agrees`, whether that is the first kind's answer too.
        """
        chances = self.chances(self._columns(confidence, others))
        return float(chances[0]) if _is_single(confidence) else chances

    def accepts(self, confidence: Any, **others: Any) -> Any:
        """Whether the answer passes the threshold for the target error. The arguments are those of a call."""
        if self.threshold is None:
            raise InputError("this calibrator has no threshold. Fit it again with a target error")
        scores = self.scores(self._columns(confidence, others))
        kept = scores >= (np.inf if self.threshold.at_least is None else self.threshold.at_least)
        return bool(kept[0]) if _is_single(confidence) else kept

    def chances(self, columns: Mapping[str, Any]) -> Floats:
        """For checked arrays, named by kind."""
        chances: Floats = columns[self.kinds[0]]
        if self.logistic:
            terms = self.logistic.terms
            values = features(columns, {term.kind: term.padding for term in terms})
            weights = [weight for term in terms for weight in term.weights]
            odds = sum((weight * value for weight, value in zip(weights, values, strict=True)), 0.0)
            chances = _tidy(0.5 + 0.5 * np.tanh((self.logistic.intercept + odds) / 2))
        return _tidy(np.interp(chances, self.curve.x, self.curve.y)) if self.curve else chances

    def scores(self, columns: Mapping[str, Any]) -> Floats:
        """What a threshold applies to."""
        return self.chances(columns) if len(self.kinds) > 1 else _tidy(columns[self.kinds[0]])

    def save(self, path: str | os.PathLike[str]) -> None:
        """An earlier calibrator there is replaced whole. Any other file is left alone."""
        from evald.store.layout import replacing

        try:
            _check_replaceable(Path(path))
            target = Path(path).resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as file:
                file.write(msgspec.json.format(msgspec.json.encode(self)) + b"\n")
        except (OSError, StorageError) as error:
            cause = getattr(error.__context__, "strerror", None) or getattr(error, "strerror", error)
            raise InputError(f"{path}: cannot write there: {cause}") from None

    def _columns(self, confidence: Any, others: Mapping[str, Any]) -> dict[str, Any]:
        needed = [name for kind in self.kinds[1:] for name in (kind, f"{kind}_agrees")]
        if others.keys() != set(needed):
            raise InputError(
                f"this calibrator takes the {self.kinds[0]} confidence first, and by name "
                f"{', '.join(needed) or 'nothing'}; it was given {', '.join(others) or 'none'}"
            )
        columns: dict[str, Any] = {}
        for name, given in {self.kinds[0]: confidence, **others}.items():
            columns[name] = _checked(name, given)
            if _is_single(given) != _is_single(confidence) or len(columns[name]) != len(
                columns[self.kinds[0]]
            ):
                raise InputError(f"{name} must hold one value for each confidence")
        return columns


def features(columns: Mapping[str, Any], paddings: Mapping[Kind, float]) -> list[Floats]:
    """What the weights of the terms multiply, in their order."""
    values: list[Floats] = []
    for kind, padding in paddings.items():
        odds = np.log((columns[kind] + padding) / (1 - columns[kind] + padding))
        if values:
            differs = 1.0 - columns[f"{kind}_agrees"]
            values += [odds * (1 - differs), odds * differs, differs]
        else:
            values.append(odds)
    return values


def _tidy(values: Floats) -> Floats:
    # Float error must not move a value across a threshold or split a tie.
    return values.round(12)


def _is_single(given: Any) -> bool:
    return isinstance(given, str | bytes) or not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0


def _checked(name: str, given: Any) -> Floats | Flags:
    single = _is_single(given)
    column = [given.item() if isinstance(given, np.ndarray) else given] if single else given
    try:
        if name.endswith("_agrees"):
            return inputs.outcomes(column, len(column))
        return inputs.confidences(column)
    except InputError as error:
        role, label = ("correct", name) if name.endswith("_agrees") else ("confidence", f"{name} confidence")
        message = str(error).removeprefix(role)
        raise InputError(label + (message.removeprefix("[0]") if single else message)) from None


class _Header(Struct):
    format: Literal["evald-calibrator"]
    format_version: int


def load_calibrator(path: str | os.PathLike[str]) -> Calibrator:
    """The map that `evald calibrate --out` saved. Call it with a confidence, or an array of them."""
    try:
        text = _read(path)
        if (version := msgspec.json.decode(text, type=_Header).format_version) > FORMAT_VERSION:
            raise InputError(
                f"{path} is in calibrator format {version}, from a newer evald; upgrade to use it"
            )
        return msgspec.json.decode(text, type=Calibrator)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not an evald calibrator: {error}") from None


def _check_replaceable(path: Path) -> None:
    """A slip in the name must not cost the user a score table or a run's manifest."""
    try:
        if path.exists() and not (path.is_file() and not path.stat().st_size):
            msgspec.json.decode(_read(path) if path.is_file() else "", type=_Header)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InputError(
            f"{path} exists and is not a calibrator. Remove it, or choose another name"
        ) from None


def _read(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"give the path of a calibrator file, not {type(path).__name__}")
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is not an evald calibrator: it is over {MAX_BYTES >> 20} MB")
    return content.decode("utf-8-sig")
