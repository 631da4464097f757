"""Which models score better, and why."""

from collections.abc import Sequence
from functools import partial

from evald.report.content.blocks import Block, LeftOut, Section
from evald.report.content.planning import Planned
from evald.report.content.subject import Subject, name, names
from evald.report.content.tables import Cell, Column, Table, estimates, numbers, texts
from evald.report.content.wording import listed, p_value
from evald.report.figures.axes import around
from evald.report.figures.forests import forest, places
from evald.report.figures.rows import MOST_ROWS
from evald.report.parts import Rank

_BRIER = Planned("Figure S4", "figure_s4_brier", "Brier score")
_PLACES = Planned("Figure 6", "figure_6_ranking", "Ranks that the data leave open")
_AUROC = Planned("Figure S3", "figure_s3_auroc", "Telling right answers from wrong ones")


def ranking(subject: Subject) -> Section:
    shown, none = subject.shown, subject.why_none_shown
    briers = [(model, model.brier, model.brier_parts.uncertainty.value) for model in shown]
    reach = [end for _, brier, constant in briers for end in (brier.value, brier.high, constant)]
    brier = partial(
        forest,
        axis=around("Brier score (lower is better)", [0, 0.25, *reach]),
        score="Brier",
        reference="Always stating its own accuracy",
        guides=[0.25],
    )
    brier_caption = (
        "The mean squared gap between confidence and correctness. Always stating 50% scores 0.25. The "
        "diamond is the fairer test: a model whose point lies to the right of it would score better by "
        "stating its overall accuracy for every answer."
    )
    aurocs = [(model, model.auroc, None) for model in shown if model.auroc.value is not None]
    aurocs.sort(key=lambda entry: -(entry[1].value or 0))
    reach = [end for _, auroc, _ in aurocs for end in (auroc.value, auroc.low, auroc.high)]
    auroc = partial(
        forest,
        axis=around("AUROC (higher is better)", [0.45, 0.75, *reach]),
        score="AUROC",
        guides=[0.5, 0.7],
    )
    auroc_caption = (
        "The AUROC is how often a right answer has more confidence than a wrong one, with ties counting "
        "half. 0.5 is chance, and 0.7 is a common bar for a useful signal."
    )
    if unrated := listed((name(model) for model in shown if model.auroc.value is None), 5):
        auroc_caption += f" Not shown, since all answers were right or all were wrong: {unrated}."
    why = "The AUROC needs both right and wrong answers from one model." if shown else none
    blocks: list[Block] = [
        *_BRIER.drawn(brier, briers, brier_caption, most=MOST_ROWS, otherwise=none),
        *_places(subject),
        _ranks(subject),
        _parts(subject),
        *_AUROC.drawn(auroc, aurocs, auroc_caption, most=MOST_ROWS, otherwise=why),
    ]
    return Section("ranking", "Scores and ranking", blocks)


def _why_unranked(subject: Subject) -> str:
    return subject.shareable(subject.report.absent.get("ranking", subject.why_none_shown))


def _places(subject: Subject) -> Sequence[Block]:
    by_name, ranks = {model.model: model for model in subject.models}, subject.report.ranking
    caption = (
        "The point is the model's rank by Brier score, and the bar covers the ranks that no significant "
        "difference rules out (paired tests, adjusted by Holm's method). A line joins neighbours that cannot "
        "be told apart."
    )
    return _PLACES.drawn(
        partial(places, count=len(ranks)),
        [(by_name[rank.model], rank) for rank in ranks],
        caption,
        most=MOST_ROWS,
        otherwise=_why_unranked(subject),
    )


def _ranks(subject: Subject) -> Table | LeftOut:
    label, title, ranks = "Table 2", "Ranking by Brier score", subject.report.ranking
    if not ranks:
        return LeftOut(label, title, _why_unranked(subject))
    by_name = {model.model: model for model in subject.models}
    models, gaps = [by_name[rank.model] for rank in ranks], [rank.versus_next for rank in ranks]
    possible = Column(
        "Possible ranks",
        [
            Cell("–".join(map(str, dict.fromkeys((r.best_rank, r.worst_rank)))), order=r.best_rank)
            for r in ranks
        ],
        {"best_rank": [rank.best_rank for rank in ranks], "worst_rank": [rank.worst_rank for rank in ranks]},
    )
    return Table(
        label,
        "table_2_ranking",
        title,
        "Each model is compared with the next on the questions for which both have a confidence; a negative "
        "difference favours the first. The p-values are adjusted by Holm's method over all pairs of models, "
        "and the 95% intervals are not. Possible ranks: those that no significant difference rules out. "
        "Neighbours that cannot be told apart may still differ.",
        [
            names(models),
            numbers("rank", "Rank", (rank.rank for rank in ranks)),
            possible,
            estimates("brier", "Brier", (model.brier for model in models)),
            estimates("difference", "Difference from next", gaps),
            numbers("shared_questions", "Shared questions", (gap.questions if gap else None for gap in gaps)),
            numbers("p_holm", "Adjusted p", (gap.p_holm if gap else None for gap in gaps), p_value),
            texts("against_next", "Against next", map(_verdict, ranks)),
        ],
    )


def _verdict(rank: Rank) -> str | None:
    if rank.versus_next is None:
        return None
    if rank.versus_next.p_holm is None:
        return "not tested"
    if not rank.tied_with_next:
        return "better"
    return "worse where shared" if rank.versus_next.significant else "cannot be told apart"


def _parts(subject: Subject) -> Table | LeftOut:
    label, title, shown = "Table 3", "What the Brier score is made of", subject.shown
    if not shown:
        return LeftOut(label, title, subject.why_none_shown)
    parts = [model.brier_parts for model in shown]
    return Table(
        label,
        "table_3_brier_parts",
        title,
        "Brier score = miscalibration − discrimination + uncertainty, by isotonic regression, with 95% "
        "intervals. Miscalibration is what recalibrating the confidences could remove, and discrimination "
        "what they would then be worth. Uncertainty is the score of always stating the model's own accuracy; "
        "skill is 1 − Brier / uncertainty, so below 0 that constant does better.",
        [
            names(shown),
            estimates("brier", "Brier", (model.brier for model in shown)),
            *(
                estimates(key, key.capitalize(), [getattr(own, key) for own in parts])
                for key in ("miscalibration", "discrimination", "uncertainty", "skill")
            ),
        ],
    )
