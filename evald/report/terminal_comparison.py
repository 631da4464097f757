"""A comparison as plain text."""

from collections.abc import Iterator, Sequence

from evald.report.comparison import Comparison
from evald.report.layout import Column, blocks
from evald.report.options import COMPARED
from evald.report.parts import Difference, Rank
from evald.report.terminal import column, estimate, p_value, signed, wrapped


def format_comparison(comparison: Comparison, width: int, *, all_pairs: bool = False) -> str:
    """For two models, every metric. For more, the ranking and, if asked, every pair on its metric."""
    shown = {line.model: line.identity.display_name for line in comparison.models}
    notes = ["Each difference is on the questions that both models have; its 95% interval is not adjusted."]
    if len(comparison.pairs) == 1:
        (pair,) = comparison.pairs
        differences = [getattr(pair, metric) for metric in COMPARED]
        parts = [
            wrapped(f"First: {shown[pair.first]}. Second: {shown[pair.second]}.", width),
            *_differences(["metric", *COMPARED.values()], differences, width, adjusted=False),
        ]
        notes.append(
            "* p is under 0.05. Each metric is tested on its own. Lower is better for Brier and ECE."
        )
        notes.append("accuracy (all): with the answers that came without a confidence.")
    else:
        parts = [*_ranking(comparison, shown, width)]
        if all_pairs:
            names = column(
                "first - second", comparison.pairs, lambda p: f"{shown[p.first]} - {shown[p.second]}"
            )
            differences = [getattr(pair, comparison.metric) for pair in comparison.pairs]
            parts += _differences(names, differences, width, adjusted=True)
        steps = [rank for rank in comparison.ranking if rank.versus_next]
        if any(_verdict(rank) == "not tested" for rank in steps):
            notes.append("not tested: the two share too few questions, or the metric is undefined on those.")
        if any(_verdict(rank).endswith("worse") for rank in steps):
            notes.append("worse: on the questions that both have, the next model is the better.")
        notes += [
            f"* p is under 0.05 after Holm's adjustment over all {len(comparison.pairs):,} pairs.",
            "tied: cannot be told apart from the next model. could be: the ranks that the tests leave open.",
        ]
    return "\n\n".join([*parts, "\n".join(wrapped(note, width) for note in notes + comparison.notes)])


def _ranking(comparison: Comparison, shown: dict[str, str], width: int) -> Iterator[str]:
    ranks, label = comparison.ranking, COMPARED[comparison.metric]
    figures = {line.model: getattr(line, comparison.metric) for line in comparison.models}
    place = [
        column("rank", ranks, lambda rank: rank.rank),
        column("could be", ranks, lambda rank: f"{rank.best_rank}-{rank.worst_rank}"),
        column(label, ranks, lambda rank: estimate(figures[rank.model])),
    ]
    step = [
        column("minus the next", ranks, lambda rank: signed(rank.versus_next) if rank.versus_next else ""),
        column("Holm p", ranks, _verdict),
    ]
    yield wrapped(f"Models ranked by {label}: value and 95% interval", width)
    yield from blocks(column("model", ranks, lambda rank: shown[rank.model]), [place, step], width)


def _verdict(rank: Rank) -> str:
    if rank.versus_next is None:
        return ""
    if rank.versus_next.p_holm is None:
        return "not tested"
    if rank.tied_with_next and rank.versus_next.significant:
        return p_value(rank.versus_next.p_holm) + " * worse"
    return p_value(rank.versus_next.p_holm) + (" tied" if rank.tied_with_next else " *   ")


def _differences(names: Column, rows: Sequence[Difference], width: int, *, adjusted: bool) -> list[str]:
    figures = [
        column("questions", rows, lambda row: row.questions),
        column("first", rows, lambda row: "n/a" if row.first is None else f"{row.first:.3f}"),
        column("second", rows, lambda row: "n/a" if row.second is None else f"{row.second:.3f}"),
    ]
    tests = [
        column("difference", rows, signed),
        column(
            "Holm p" if adjusted else "p",
            rows,
            lambda row: p_value(row.p_holm) + (" *" if row.significant else "  "),
        ),
    ]
    return blocks(names, [figures, tests], width)
