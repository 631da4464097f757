"""Turn what a caller passed into checked arrays."""

import reprlib
from collections.abc import Collection, Mapping, Set
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evald.errors import InputError

Column = Collection[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A sum of probabilities can come to 1.0000000000000002.
_ROUNDING = 1e-12


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {reprlib.repr(value)}")
    return int(value)


def confidences(column: Column) -> Floats:
    values = _numbers("confidence", column)
    if values.dtype == np.float16:
        # Its 0.3 is 0.30005, well past the edge of a bin: take the decimal that it stands for.
        values = values.astype(str)
    values = values.astype(np.float64, copy=False)
    if len(values) and not (values.min() >= 0 and values.max() <= 1):
        usable = (values >= -_ROUNDING) & (values <= 1 + _ROUNDING)
        _require("confidence", values, usable, "outside 0 to 1 (divide a 0-10 confidence by 10)")
        values = values.clip(0, 1)
    return values


def outcomes(column: Column, rows: int) -> Flags:
    values = _numbers("correct", column)
    _require_length("correct", values, rows)
    if values.dtype != np.bool_:
        _require("correct", values, (values == 0) | (values == 1), "not True, False, 1 or 0")
    return values.astype(np.bool_, copy=False)


def group_codes(column: Column, rows: int) -> Integers:
    """Number the distinct labels from 0."""
    # Left to itself, numpy would turn a list's NaN into "nan", and its 1 into "1".
    labels = _array("groups", column, None if hasattr(column, "dtype") else object)
    _require_length("groups", labels, rows)
    if labels.dtype.kind in "biu":
        return np.unique(labels, return_inverse=True)[1]
    codes: dict[object, int] = {}
    try:
        coded = np.array([codes.setdefault(label, len(codes)) for label in labels.tolist()], np.int64)
    except TypeError as error:
        raise InputError(f"groups must hold one label per row, such as a question id: {error}") from None
    for label, code in codes.items():
        if _is_missing(label):
            raise _bad_value("groups", int((coded == code).argmax()), label, "missing")
    return coded


def _array(name: str, column: Column, dtype: type | None = None) -> NDArray[Any]:
    if not isinstance(column, Collection) or isinstance(column, str | bytes | Mapping | Set):
        raise InputError(f"{name} must be a list, array or series, not {type(column).__name__}")
    if isinstance(column, np.ma.MaskedArray) and column.mask.any():
        raise InputError(f"{name}[{column.mask.argmax()}] is masked: leave that row out")
    try:
        values = np.asarray(column, dtype)
    except ValueError:  # Ragged: the caller names the element at fault.
        values = np.fromiter(column, object)
    if values.ndim != 1:
        raise InputError(f"{name} must hold one value per row, but has the shape {values.shape}")
    return values


def _numbers(name: str, column: Column) -> NDArray[Any]:
    values = _array(name, column)
    if values.dtype.kind in "biuf":
        return values
    numbers = np.empty(len(values))
    for position, value in enumerate(column):
        if not isinstance(value, Real | Decimal | np.bool_):
            raise _bad_value(name, position, value, "not a number")
        try:
            numbers[position] = value
        except (OverflowError, ValueError):
            raise InputError(f"{name}[{position}] is outside 0 to 1") from None
    return numbers


def _require_length(name: str, values: NDArray[Any], rows: int) -> None:
    if len(values) != rows:
        raise InputError(f"confidence and {name} must have the same length, not {rows:,} and {len(values):,}")


def _require(name: str, values: NDArray[Any], usable: Flags, cause: str) -> None:
    if not usable.all():
        position = int(usable.argmin())
        raise _bad_value(name, position, values[position].item(), cause)


def _bad_value(name: str, position: int, value: object, cause: str) -> InputError:
    if _is_missing(value):
        return InputError(f"{name}[{position}] is missing ({value}): leave that row out")
    return InputError(f"{name}[{position}] is {reprlib.repr(value)}, which is {cause}")


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # Pandas' NA is neither equal nor unequal to itself.
        return True
    except ValueError:  # An array where one value belongs.
        return False
