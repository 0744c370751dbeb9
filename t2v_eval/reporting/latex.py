"""Tables for a paper. They need only booktabs, and compile under pdfLaTeX with its default fonts."""

import unicodedata
from collections.abc import Iterator, Sequence

from t2v_eval.core import Estimate
from t2v_eval.metrics.catalog import describe
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.leaderboards import Entry, Leaderboard

PREAMBLE = "% Needs \\usepackage{booktabs}\n"
MODELS_ACROSS = 3
MOST_TAGS = 16
SYMBOLS = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # these would be read as arguments of the row before
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "-": "-{}"},
    **{"\u2013": "--", "\u2014": "---", "\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def render(boards: Sequence[Leaderboard]) -> str:
    tables = [table for board in boards for table in (*_corrected(board), _leaderboard(board), *_details(board))]
    return PREAMBLE + "\n".join(tables)


def escape(text: str) -> str:
    """Escape text so that TeX prints it and never runs it. A character the default fonts lack is given as U+XXXX."""
    return "".join(map(_character, unicodedata.normalize("NFC", words.one_line(text))))


def table(caption: str, columns: str, headers: Sequence[str], *sections: Sequence[Sequence[str]]) -> str:
    """A booktabs table. `caption` and `headers` are plain text; the sections' cells are LaTeX."""
    body = "\\midrule\n".join("".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in sections if rows)
    return (
        f"\\begin{{table}}[t]\n\\centering\\small\n\\caption{{{escape(caption)}}}\n"
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{' & '.join(map(escape, headers))} \\\\\n\\midrule\n"
        f"{body}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n"
    )


def _character(character: str) -> str:
    if character in SYMBOLS or character.isascii():
        return SYMBOLS.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[U+{ord(character):04X}]}}"


def _leaderboard(board: Leaderboard) -> str:
    first = board.entries[0].run
    rows = []
    for entry in board.entries:
        score = entry.run.metrics["completion"]
        value = escape(words.percent(score.value))
        value = f"\\textbf{{{value}}}" if entry.rank == 1 and not board.warnings else value
        counts = f"{entry.scored} / {len(entry.run.videos)}"
        rows.append([str(entry.rank or "--"), escape(entry.name), value, escape(words.interval(score)), counts])
    caption = [
        *board.warnings,
        f"Completion (%) on {board.title}.",
        words.rules(first),
        words.RANKS * bool(board.differences),
    ]
    caption += [*(words.judge_error(*one) for one in board.calibrations), *board.notes]
    return table(" ".join(caption), "rlrrr", ["Rank", "Model", "Completion", "95% interval", "Scored"], rows)


def _corrected(board: Leaderboard) -> Iterator[str]:
    if rows := [list(map(escape, trust.row(one.corrected_rank, one.name, one.run))) for one in board.labelled]:
        caption = [*board.warnings, f"Completion and the judge's errors (%, with 95% intervals) on {board.title}."]
        yield table(
            " ".join([*caption, words.CORRECTED, words.RANKS * bool(board.corrected)]), "rlrrr", trust.HEADERS, rows
        )


def _details(board: Leaderboard) -> Iterator[str]:
    tags = board.parts("tag")
    for start in range(0, len(board.entries), MODELS_ACROSS):
        entries: Sequence[Entry] = board.entries[start : start + MODELS_ACROSS]
        metrics = [
            [escape(describe(name).title), *(_cell(entry.run.metrics.get(name)) for entry in entries)]
            for name in board.metrics
        ]
        by_tag = [
            [escape(f"Completion: {tag}"), *(_cell(entry.part("tag", tag)) for entry in entries)]
            for tag in (tags if len(tags) <= MOST_TAGS else ())
        ]
        corrected = [
            [escape(f"{describe(name).title}, corrected"), *(_cell(entry.run.corrected.get(name)) for entry in entries)]
            for name in board.metrics
            if any(name in entry.run.corrected for entry in entries)
        ]
        caption = f"Scores (%) with 95% intervals on {board.title}."
        yield table(
            caption, "l" + "r" * len(entries), ["", *(entry.name for entry in entries)], metrics, corrected, by_tag
        )


def _cell(score: Estimate | None) -> str:
    if score is None or score.value is None:
        return "--"
    return f"{words.percent(score.value)} {{\\scriptsize({escape(words.interval(score))})}}"
