"""Renders tables for a paper. They need only booktabs, and compile under pdfLaTeX with its default fonts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil
from typing import Literal

from t2v_eval.metrics.paired import Difference
from t2v_eval.reporting import words
from t2v_eval.reporting.grid import BEST_MEANS, Cell, Column, Grid, baseline_rows
from t2v_eval.reporting.latex_layout import COLUMN_WIDTH, LONGEST_WORD, TableStyle, choose_layout, column_groups

PREAMBLE = "% Needs \\usepackage{booktabs}\n"
LINES_PER_PAGE = 36
ALIGNMENTS = {"text": "l", "number": "r", "score": "c"}
SYMBOLS = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # these would be read as arguments of the row before
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"\u2013": "--", "\u2014": "---", "\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
# The LaTeX command for each combining accent.
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def render(grids: Sequence[Grid]) -> str:
    """Return the tables as LaTeX source, to be put into a document with `\\input`."""
    return PREAMBLE + "\n".join(table for grid in grids for table in _floats(grid))


def escape(text: str) -> str:
    """Escape text so that TeX prints it and never runs it. A character the default fonts lack is given as U+XXXX."""
    escaped = ""
    for piece in map(_escape_character, unicodedata.normalize("NFC", words.one_line(text))):
        if escaped.endswith("-") and piece.startswith("-"):
            escaped += "{}"  # or TeX would join the hyphens into a dash
        escaped += piece
    return escaped


def prose(text: str) -> str:
    """Return paragraphs of plain text as LaTeX."""
    return "\n\n".join(map(_escape_breakable, text.split("\n\n"))) + "\n"


def _escape_character(character: str) -> str:
    if character in SYMBOLS or character.isascii():
        return SYMBOLS.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[U+{ord(character):04X}]}}"


def _escape_breakable(text: str) -> str:
    """Escape text, and let a long word such as a hub id break after a slash or an underscore, or else anywhere."""
    escaped = []
    # The pattern's group makes every second part a long word.
    for index, part in enumerate(re.split(rf"([^\s-]{{{LONGEST_WORD + 1},}})", words.one_line(text))):
        if index % 2:
            pieces = re.findall(r".{1,13}?(?:[/_:@]|$)|.{1,8}", part)
            escaped.append("\\allowbreak{}".join(map(escape, pieces)))
        else:
            escaped.append(" ".join(map(escape, part.split(" "))))
    return "".join(escaped)


def _floats(grid: Grid) -> Iterator[str]:
    """Yield the grid as one `table` environment, or as several if it is too wide or too long for a page."""
    style, blocks = choose_layout(grid)
    for number, (columns, rows) in enumerate(product(blocks, _rows_by_page(grid, style)), 1):
        tabular = _tabular(grid, columns, rows, style)
        if number == 1:
            comments = "".join(f"% {_comment(remark)}\n" for remark in grid.remarks)
            yield comments + _float(tabular, _caption(grid, style), grid.label, style)
        else:
            caption = f"The table before, continued: {grid.title}." if grid.title else "The table before, continued."
            yield _float(tabular, caption, f"{grid.label}-part{number}" if grid.label else "", style)


def _caption(grid: Grid, style: TableStyle) -> str:
    """Return the grid's warnings and caption, and what its bold type and rounded intervals mean, as plain text."""
    sentences = [*(warning.text for warning in grid.warnings), grid.caption]
    if grid.has_best:
        sentences.append(f"Bold: {BEST_MEANS}")
    if style.intervals == "rounded" and any(cell.interval() for column in grid.columns for cell in column.cells):
        sentences.append("Intervals are rounded outwards.")
    return " ".join(sentences)


def _rows_by_page(grid: Grid, style: TableStyle) -> list[list[int]]:
    """Return the indices of the rows that go on each page."""
    name_columns, _ = grid.split_names()
    least_lines = 2 if _has_two_line_cells(grid, style) else 1
    pages: dict[int, list[int]] = {0: []}
    line_count = 0
    for row in range(grid.row_count):
        name_widths = [style.text_width(column.cells[row].text) for column in name_columns]
        line_count += max(least_lines, ceil(max(name_widths, default=0) / style.max_name_width))
        if row in grid.sections:
            line_count += 1 + ceil(style.text_width(grid.sections[row]) / style.max_width)
        pages.setdefault((line_count - 1) // LINES_PER_PAGE, []).append(row)
    return [rows for rows in pages.values() if rows] or [[]]


def _has_two_line_cells(grid: Grid, style: TableStyle) -> bool:
    return style.intervals != "beside" and any(cell.details() for column in grid.columns for cell in column.cells)


def _float(tabular: str, caption: str, label: str, style: TableStyle) -> str:
    """Put a `tabular` into a float, which spans both columns of a paper if it is too wide for one."""
    environment = "table*" if style.max_width > COLUMN_WIDTH else "table"
    lines = [
        f"\\begin{{{environment}}}[tp]",
        f"\\centering\\{style.font_size}\\setlength{{\\tabcolsep}}{{{style.column_gap / 2:g}pt}}",
        "\\setlength{\\belowcaptionskip}{4pt}\\setlength{\\emergencystretch}{6em}",
        f"\\caption{{{_escape_breakable(caption)}}}",
    ]
    if label:
        lines.append(f"\\label{{{label}}}")
    return "\n".join([*lines, tabular, f"\\end{{{environment}}}\n"])


def _tabular(grid: Grid, columns: Sequence[Column], rows: Sequence[int], style: TableStyle) -> str:
    """Return a `tabular` of the grid's names and these of its other columns and rows, with the baselines below."""
    name_columns, _ = grid.split_names()
    wraps = any(style.longest_name(grid, column) > style.max_name_width for column in name_columns)
    name_alignment = f"p{{{style.max_name_width:g}pt}}" if wraps else "l"
    alignment = name_alignment * len(name_columns) + "".join(ALIGNMENTS[column.kind] for column in columns)

    body = f"{_header(name_columns, columns, style)}\\midrule\n"
    has_two_line_cells = _has_two_line_cells(grid, style)
    for row in rows:
        if row != rows[0] and row in grid.sections:
            body += "\\midrule\n"
        elif row != rows[0] and has_two_line_cells:
            body += "\\addlinespace[2pt]\n"
        if row in grid.sections:
            body += _section_row(grid.sections[row], len(name_columns) + len(columns))
        names = [_name_cell(column.cells[row].text, wraps) for column in name_columns]
        body += _row([*names, *(_cell(column, row, style) for column in columns)])
    if baselines := baseline_rows(columns):
        body += "\\midrule\n"
        for name, levels in baselines.items():
            body += _row([_name_cell(name, wraps), *map(_baseline_cell, levels)])
    return f"\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}"


def _header(name_columns: Sequence[Column], columns: Sequence[Column], style: TableStyle) -> str:
    """Return the row of column titles, under a row of group titles if there are groups."""

    def wrapped(title: str, width: float) -> str:
        return _stack([escape(line) for line in style.wrap_heading(title, width)], "b")

    titles = [escape(column.title) for column in name_columns]
    titles += [wrapped(column.title, style.column_width(column)) for column in columns]
    if not any(column.group for column in columns):
        return _row(titles)
    group_titles = [""] * len(name_columns)
    rules, first = "", len(name_columns) + 1
    for group in column_groups(columns):
        name = group[0].group
        group_titles.append(f"\\multicolumn{{{len(group)}}}{{c}}{{{wrapped(name, style.group_width(group))}}}")
        if name:
            rules += f"\\cmidrule(lr){{{first}-{first + len(group) - 1}}}"
        first += len(group)
    return f"{_row(group_titles)}{rules}\n{_row(titles)}"


def _section_row(heading: str, column_count: int) -> str:
    return _row([f"\\multicolumn{{{column_count}}}{{p{{0.9\\linewidth}}}}{{\\emph{{{_escape_breakable(heading)}}}}}"])


def _name_cell(name: str, wraps: bool) -> str:
    return f"\\raggedright {_escape_breakable(name)}" if wraps else escape(name)


def _cell(column: Column, row: int, style: TableStyle) -> str:
    """Return a cell's text, with its interval or further lines in small type beside or below it."""
    cell = column.cells[row]
    text, details = _typeset(cell, style)
    if column.kind == "number":
        text = text.replace("-", "$-$")
    if cell.best:
        text = f"\\textbf{{{text}}}"
    if not details:
        return text
    if style.intervals != "beside":
        return _stack([text, f"{{\\scriptsize {details}}}"], "t", gap="[-2pt]")
    if cell.interval():
        details = f"({details})"
    return f"{text} {{\\scriptsize {details}}}"


def _typeset(cell: Cell, style: TableStyle) -> tuple[str, str]:
    """Return a cell's first line and its details as LaTeX. A difference is set as mathematics, for its signs."""
    details = " ".join(cell.details(rounded=style.intervals == "rounded"))
    if isinstance(cell.content, Difference):
        return "$" + cell.text.replace("*", "^{*}") + "$", f"${details}$"
    return escape(cell.text), escape(details)


def _baseline_cell(level: str) -> str:
    """Return a floor's or chance's level. A range is set in small type, like an interval."""
    return f"{{\\scriptsize {escape(level)}}}" if words.NONE in level else level


def _stack(lines: Sequence[str], align: Literal["t", "b"], gap: str = "") -> str:
    """Return the lines as one cell, whose top or bottom line is level with the rest of its row."""
    if len(lines) == 1:
        return lines[0]
    stacked = f"\\\\{gap}".join(lines)
    return f"\\begin{{tabular}}[{align}]{{@{{}}c@{{}}}}{stacked}\\end{{tabular}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _comment(text: str) -> str:
    """Return the text as one line of ASCII, for a LaTeX comment."""
    return words.one_line(text).replace(words.NONE, "-").encode("ascii", "replace").decode()
