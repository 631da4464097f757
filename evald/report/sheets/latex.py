"""A table as a LaTeX longtable that fits the width of the text it is put into."""

import re

from evald.report.content.tables import Cell, Column, Table

_PREAMBLE = (
    "% Needs \\usepackage{array,booktabs,longtable} and, with pdfLaTeX, \\usepackage[T1]{fontenc}.\n"
    "% Letters outside the Latin alphabet need XeLaTeX or LuaLaTeX, and a font that has them."
)
_SYMBOLS = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # or a row's end takes them for its arguments
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "–": "--",
        "×": r"$\times$",
    }
)
_LIGATURE = re.compile(r"(?<=([-',]))(?=\1)")
_UNBROKEN = 24  # characters of a name that a column makes room for
_BREAK = re.compile(rf"[^-\s]{{{_UNBROKEN // 2},{_UNBROKEN}}}(?<=[/_.:])|[^-\s]{{{_UNBROKEN}}}")
_MOST_CHARS = 90  # in a line; a wider table has each interval under its value


def escape(text: str) -> str:
    return "{}".join(part.translate(_SYMBOLS) for part in _LIGATURE.split(text)[::2])


def table(table: Table) -> str:
    stacked = sum(_need(column, stacked=False) for column in table.columns) > _MOST_CHARS
    needs = [_need(column, stacked, 13 if place else 19) for place, column in enumerate(table.columns)]
    total = sum(needs)
    # A digit is half an em wide.
    size = "small" + "".join(
        rf"\ifdim\linewidth<{total / 2}em\{smaller}\fi" for smaller in ("footnotesize", "scriptsize", "tiny")
    )
    shapes = "".join(
        rf">{{{_alignment(column, column is table.columns[0])}\arraybackslash}}"
        rf"p{{\dimexpr{need / total - 0.0005:.4f}\linewidth-2\tabcolsep\relax}}"
        for column, need in zip(table.columns, needs, strict=True)
    )
    heading = " & ".join(escape(column.heading) for column in table.columns)
    head = rf"\toprule {heading} \\ \midrule"
    lines = [
        _PREAMBLE,
        rf"\begingroup\{size}\setlength{{\tabcolsep}}{{2pt}}\setlength{{\LTpost}}{{4pt}}",
        rf"\begin{{longtable}}{{{shapes}}}",
        rf"\caption{{{escape(table.title)}}}\label{{tab:{table.file}}} \\",
        rf"{head} \endfirsthead",
        rf"{head} \endhead",
        r"\bottomrule \endfoot",
    ]
    ending = r" \\ \addlinespace[2pt]" if stacked else r" \\"
    for index, row in enumerate(table.rows):
        if (group := table.group_starting_at(index)) is not None:
            lines.append(
                rf"\multicolumn{{{len(row)}}}{{l}}{{\rule{{0pt}}{{3ex}}\textbf{{{escape(group)}}}}} \\*"
            )
        first, *others = (_cell(cell, stacked) for cell in row)
        lines.append(" & ".join([first + " (excluded)" * table.is_excluded(index), *others]) + ending)
    lines += [r"\end{longtable}", rf"\noindent {escape(table.caption)}\par", r"\endgroup"]
    return "\n".join(lines) + "\n"


def _alignment(column: Column, first: bool) -> str:
    return r"\raggedleft" if column.numeric else r"\raggedright" + r"\leftskip=0.6em" * (not first)


def _cell(cell: Cell, stacked: bool) -> str:
    if cell.interval:
        gap = r" \linebreak " if stacked else " "
        return rf"{escape(cell.text)}{gap}\mbox{{({escape(cell.interval)})}}"
    return r"\allowbreak{}".join(map(escape, _BREAK.sub("\\g<0>\0", cell.text).rstrip("\0").split("\0")))


def _need(column: Column, stacked: bool, wraps_at: int = _UNBROKEN) -> int:
    """Its width in characters, with a gap. Long texts and headings wrap."""
    sizes = [len(word) for word in column.heading.split()]
    for cell in column.cells:
        if cell.interval:
            sizes.append(len(cell.interval) + 1 + (len(cell.text) + 2) * (not stacked))
        else:
            words = (min(len(word) + 2, _UNBROKEN) for word in re.split(r"[\s-]", cell.text))
            sizes += [*words, min(len(cell.text), wraps_at)]
    return max(sizes, default=0) + 1
