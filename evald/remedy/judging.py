"""A gate's verdict on one figure."""

from msgspec.structs import replace

from evald.remedy.gate_results import Check
from evald.remedy.rules import Rule
from evald.remedy.standing import Standing
from evald.report.parts import Difference, Metric
from evald.stats.sample_size import MOST_QUESTIONS, more_questions


def conditions(standing: Standing, min_usable: float, *, of_baseline: bool = False) -> list[Check]:
    """A poor baseline is no fault of the model's, so it cannot fail the gate."""
    prefix, line = "baseline " * of_baseline, standing.line
    finished = Check(rule=f"{prefix}finished", verdict="pass")
    usable = Check(
        rule=f"{prefix}usable >= {min_usable:.12g}",
        verdict="pass",
        value=standing.usable if line.rows > line.statuses.error else None,
        questions=line.questions,
        reason=f"{line.n:,} of {line.rows - line.statuses.error:,} have an answer and a confidence.",
    )
    if standing.remaining:
        reason = f"{standing.remaining:,} without a reply. Resume the run."
        return [
            replace(finished, verdict="inconclusive", reason=reason),
            replace(usable, verdict="inconclusive"),
        ]
    if standing.usable < min_usable:
        usable = replace(usable, verdict="inconclusive" if of_baseline else "fail")
    return [finished, usable]


def judge(rule: Rule, figure: Metric | Difference, questions: int, usable: float, doubt: str | None) -> Check:
    """`usable` is the share of new questions that would count. `doubt` says why no verdict can be given."""
    value, low, high = figure.value, figure.low, figure.high
    check = Check(
        rule=str(rule), verdict="inconclusive", value=value, low=low, high=high, questions=questions
    )
    if doubt:
        return replace(check, reason=doubt)
    if value is None or low is None or high is None:
        needs = "both right and wrong answers" if rule.metric == "auroc" else "more usable answers"
        return replace(check, reason=f"Undefined: it needs {needs}.")
    if rule.holds(low) == rule.holds(high):
        return replace(check, verdict="pass" if rule.holds(low) else "fail")
    reach = high - value if rule.bound > value else value - low
    more = more_questions(questions, reach, abs(rule.bound - value), usable) if rule.bound != value else None
    if more is None:
        return replace(
            check, reason=f"So near the bound that {MOST_QUESTIONS:,} more questions may not settle it."
        )
    leaning = "pass" if rule.holds(value) else "fail"
    reason = f"About {more:,} more questions should settle it as a {leaning}, if the value holds."
    return replace(check, more_questions=more, reason=reason)
