"""Tables for a paper. They need only booktabs, and compile under pdfLaTeX with its default fonts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise, product
from math import ceil

from t2v_eval.metrics.paired import Difference
from t2v_eval.reporting import words
from t2v_eval.reporting.grid import Cell, Column, Grid, baselines
from t2v_eval.reporting.latex_fitting import COLUMN, LONGEST_WORD, PAGE, Style, fit

PREAMBLE = "% Needs \\usepackage{booktabs}\n"
MOST_LINES = 36
SYMBOLS = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # these would be read as arguments of the row before
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"\u2013": "--", "\u2014": "---", "\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def render(grids: Sequence[Grid]) -> str:
    return PREAMBLE + "\n".join(table for grid in grids for table in _tables(grid))


def escape(text: str) -> str:
    """Escape text so that TeX prints it and never runs it. A character the default fonts lack is given as U+XXXX."""
    characters = list(map(_character, unicodedata.normalize("NFC", words.one_line(text))))
    # Hyphens in a row would be joined into a dash.
    return "".join(one + "{}" * (one[-1] == after[:1] == "-") for one, after in pairwise([*characters, ""]))


def prose(text: str) -> str:
    """Paragraphs of plain text, as LaTeX."""
    return "\n\n".join(map(_breakable, text.split("\n\n"))) + "\n"


def table(caption: str, columns: str, headers: Sequence[str], *sections: Sequence[Sequence[str]]) -> str:
    """A booktabs table. `caption` and `headers` are plain text; the sections' cells are LaTeX."""
    body = "\\midrule\n".join("".join(map(_row, rows)) for rows in ([list(map(escape, headers))], *sections) if rows)
    return _float(caption, columns, body, Style(PAGE if len(columns) > 4 else COLUMN, "beside"))


def _character(character: str) -> str:
    if character in SYMBOLS or character.isascii():
        return SYMBOLS.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[U+{ord(character):04X}]}}"


def _float(caption: str, columns: str, body: str, style: Style, label: str = "") -> str:
    kind = "table*" if style.room > COLUMN else "table"
    lines = [
        f"\\begin{{{kind}}}[tp]",
        f"\\centering\\{style.size}\\setlength{{\\tabcolsep}}{{{style.gutter / 2:g}pt}}",
        "\\setlength{\\belowcaptionskip}{4pt}\\setlength{\\emergencystretch}{6em}",
        f"\\caption{{{_breakable(caption)}}}",
        *[f"\\label{{{label}}}"] * bool(label),
        f"\\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}",
        f"\\end{{{kind}}}\n",
    ]
    return "\n".join(lines)


def _tables(grid: Grid) -> Iterator[str]:
    """The grid as one table, or as several if it is too wide or too long for a page."""
    style, blocks = fit(grid)
    warnings = [warning.removesuffix(words.ADD_SHARED) for warning in grid.warnings]
    caption = " ".join([*warnings, grid.caption, *["Intervals are rounded outwards."] * (style.intervals == "brief")])
    name_lines = [ceil(style.text_width(name) / style.widest_name) for name in grid.rows]
    wrapped = max(name_lines) > 1
    names = f"p{{{style.widest_name:g}pt}}" if wrapped else "l"
    ends = list(accumulate(max(lines, 1 + (style.intervals != "beside")) for lines in name_lines))
    pages = [list(own) for _, own in groupby(range(len(ends)), lambda at: (ends[at] - 1) // MOST_LINES)]
    for number, (columns, page) in enumerate(product(blocks, pages), 1):
        rows = [
            _row([_name(grid.rows[at], wrapped), *(_cell(column.cells[at], style) for column in columns)])
            for at in page
        ]
        space = "\\addlinespace[2pt]\n" * (style.intervals != "beside")
        body = f"{_head(columns, style)}\\midrule\n{space.join(rows)}"
        if below := baselines(columns):
            body += "\\midrule\n" + "".join(_row([_name(name, wrapped), *map(_level, own)]) for name, *own in below)
        label = grid.label and grid.label + f"-part{number}" * (number > 1)
        said = caption if number == 1 else f"The table before, continued: {grid.title}."
        remarks = "".join(f"% {_comment(remark)}\n" for remark in grid.remarks) * (number == 1)
        yield remarks + _float(said, names + "c" * len(columns), body, style, label)


def _head(columns: Sequence[Column], style: Style) -> str:
    def heading(title: str, room: float) -> str:
        return _stack(list(map(escape, style.heading(title, room))), "b")

    titles = _row(["Model", *(heading(one.title, style.column_width(one)) for one in columns)])
    if not any(column.group for column in columns):
        return titles
    above, rules, start = [""], "", 2
    for group, members in groupby(columns, lambda column: column.group):
        own = list(members)
        above.append(f"\\multicolumn{{{len(own)}}}{{c}}{{{heading(group, style.group_width(own))}}}")
        rules += f"\\cmidrule(lr){{{start}-{start + len(own) - 1}}}" * bool(group)
        start += len(own)
    return f"{_row(above)}{rules}\n{titles}"


def _name(name: str, wrapped: bool) -> str:
    return f"\\raggedright {_breakable(name)}" if wrapped else escape(name)


def _cell(cell: Cell, style: Style) -> str:
    value, interval = cell.value, cell.interval(style.intervals == "brief")
    if isinstance(cell.score, Difference):
        value, interval = "$" + value.replace("*", "^{*}") + "$", "$" + interval + "$"
    else:
        value, interval = escape(value), escape(interval)
    value = f"\\textbf{{{value}}}" if cell.best else value
    if not (interval or cell.out_of):
        return value
    if style.intervals == "beside":
        return f"{value} {{\\scriptsize {cell.out_of or f'({interval})'}}}"
    return _stack([value, f"{{\\scriptsize {interval or cell.out_of}}}"], "t", "[-2pt]")


def _level(level: str) -> str:
    return f"{{\\scriptsize {escape(level)}}}" if words.NONE in level else level


def _stack(lines: Sequence[str], side: str, gap: str = "") -> str:
    stacked = f"\\\\{gap}".join(lines)
    return f"\\begin{{tabular}}[{side}]{{@{{}}c@{{}}}}{stacked}\\end{{tabular}}" if lines[1:] else stacked


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _breakable(text: str) -> str:
    """Escaped text in which a long name, such as a hub id, may break after a slash or an underscore, or anywhere."""
    parts = re.split(rf"([^\s-]{{{LONGEST_WORD + 1},}})", words.one_line(text))
    return "".join(
        "\\allowbreak{}".join(map(escape, re.findall(r".{1,13}?(?:[/_:@]|$)|.{1,8}", part)))
        if at % 2
        else " ".join(map(escape, part.split(" ")))
        for at, part in enumerate(parts)
    )


def _comment(text: str) -> str:
    return words.one_line(text).replace(words.NONE, "-").encode("ascii", "replace").decode()
