"""What `evald gate --json` prints, and the same as Markdown."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from msgspec import Struct

from evald.remedy.options import Kind
from evald.report.parts import about
from evald.report.terminal import outwards
from evald.store.score_origin import Source
from evald.text import printable

Verdict = Literal["pass", "fail", "inconclusive"]


class Check(Struct, frozen=True, kw_only=True):
    """One rule, or one of the two conditions that every gate has: finished, and usable."""

    rule: str
    verdict: Verdict
    value: Annotated[float | None, about("For a rule on the baseline, the model's minus the baseline's.")] = (
        None
    )
    low: Annotated[float | None, about("The lower end of the 95% interval.")] = None
    high: float | None = None
    questions: Annotated[int | None, about("The questions behind the value.")] = None
    more_questions: Annotated[int | None, about("So many more would probably settle it.")] = None
    reason: Annotated[str | None, about("A sentence on the verdict.")] = None


class Gated(Struct, frozen=True, kw_only=True):
    """One model."""

    model: str
    baseline: Annotated[str | None, about("The model that it was compared with.")]
    verdict: Verdict
    checks: list[Check]


class GateResult(Struct, frozen=True, kw_only=True):
    """Fails if any check fails, and passes only if all pass."""

    format_version: int
    evald_version: str
    verdict: Verdict
    kind: Kind
    sources: Annotated[list[Source], about("How each input was read.")]
    baseline_sources: list[Source]
    notes: Annotated[list[str], about("Sentences on questions that were not paired.")]
    models: list[Gated]

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        """So that `assert evald.gate(...)` means what it seems to."""
        return self.passed

    def markdown(self) -> str:
        parts = [f"## evald gate: {self.verdict}", *map("\n".join, map(_section, self.models))]
        parts.append(
            f"Judged on {self.kind} confidence. A rule passes or fails only if its whole 95% interval does."
            + " Against a baseline, the value is the model's minus the baseline's."
            * any(gated.baseline is not None for gated in self.models)
        )
        # Notes hold names and ids, so they go in a code block.
        notes = "\n".join(f"    {printable(note).lstrip()}" for note in self.notes)
        return "\n\n".join(filter(None, [*parts, notes])) + "\n"


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def _section(gated: Gated) -> Iterator[str]:
    against = "" if gated.baseline is None else f" against the baseline {_code(gated.baseline)}"
    yield f"### {_code(gated.model)}{against}: {gated.verdict}\n"
    yield "| Rule | Verdict | Value | 95% interval | Questions | Note |"
    yield "|:--|:--|--:|--:|--:|:--|"
    for check in gated.checks:
        form = "+.3f" if "baseline" in check.rule and check.low is not None else ".3f"
        cells = [
            f"`{check.rule}`",
            check.verdict if check.verdict == "pass" else f"**{check.verdict}**",
            "" if check.value is None else format(check.value, form),
            ""
            if check.low is None or check.high is None
            else " to ".join(format(end, form) for end in outwards(check.low, check.high, 3)),
            "" if check.questions is None else f"{check.questions:,}",
            check.reason or "",
        ]
        yield f"| {' | '.join(cells)} |"


def _code(text: str) -> str:
    """Escapes alone would still let a forge turn an address, an @name or a #number into a link."""
    text = printable(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"
