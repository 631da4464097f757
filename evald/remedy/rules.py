"""A gate's rules, as people type them. Imports nothing heavy, so that a bad one is refused at once."""

import operator
import re
from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from evald.errors import InputError
from evald.remedy.options import one_of
from evald.report.options import COMPARED, LOWER_IS_BETTER

_TESTS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "–": "-", ",": "."})
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?%?"
_RULE = re.compile(rf"([a-z_-]+)([<>]=?)(?:({_NUMBER})|baseline([+-]{_NUMBER})?)")
_MAX_LENGTH = 200
_EXAMPLES = "'brier <= 0.2' or 'accuracy >= baseline - 0.03', in quotes"


class Rule(Struct, frozen=True):
    """The metric, or if `relative` the metric minus the baseline's, must stand so to the bound."""

    metric: str
    relation: str
    bound: float
    relative: bool

    def __str__(self) -> str:
        if not self.relative:
            return f"{self.metric} {self.relation} {self.bound:.12g}"
        margin = f" {'+' if self.bound > 0 else '-'} {abs(self.bound):.12g}" if self.bound else ""
        return f"{self.metric} {self.relation} baseline{margin}"

    def holds(self, value: float) -> bool:
        return bool(_TESTS[self.relation](value, self.bound))


def parse_rules(texts: Sequence[str], *, has_baseline: bool) -> list[Rule]:
    rules = list(dict.fromkeys(map(_parse, texts)))
    if not rules:
        raise InputError(f"a gate needs at least one rule. Give --require {_EXAMPLES}")
    relative = [rule for rule in rules if rule.relative]
    if relative and not has_baseline:
        raise InputError(f"the rule '{relative[0]}' needs --baseline or --baseline-model")
    if has_baseline and not relative:
        raise InputError("no rule uses the baseline. Add one, such as 'brier <= baseline + 0.02'")
    return rules


def _parse(text: str) -> Rule:
    # Spaces go, but for those inside a number: "0.2 5" is a slip, not 0.25.
    compact = re.sub(r"(?<![\d.]) | (?![\d.])", "", " ".join(text.lower().translate(_SPELLINGS).split()))
    if len(text) > _MAX_LENGTH or not (match := _RULE.fullmatch(compact)):
        raise InputError(f"cannot read the rule {text[:_MAX_LENGTH]!r}. Write it as {_EXAMPLES}")
    name, relation, absolute, margin = match.groups()
    metric = one_of("metric", name.replace("-", "_"), list(COMPARED))
    number = absolute or margin or "0"
    bound = float(Decimal(number.removesuffix("%")) / (100 if number.endswith("%") else 1))
    if abs(bound) > 1 or (margin and abs(bound) == 1):
        raise InputError(f"in the rule {text!r}, the number must be on 0 to 1, or have a % sign")
    if metric != "mean_confidence" and relation.startswith("<") != (metric in LOWER_IS_BETTER):
        better, sign = ("lower", "<=") if metric in LOWER_IS_BETTER else ("higher", ">=")
        raise InputError(f"the rule {text!r} would pass only worse models: {better} is better. Use {sign}")
    return Rule(metric, relation, bound, relative=absolute is None)
