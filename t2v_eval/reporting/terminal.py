"""Renders tables and paragraphs as plain text, at the terminal's width."""

import io
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from t2v_eval.reporting import words
from t2v_eval.reporting.grid import BEST_MEANS, Cell, Column, Grid, baseline_rows
from t2v_eval.reporting.leaderboards import Leaderboard
from t2v_eval.reporting.overview import overview

# In characters.
NAME_ROOM = 20  # that is kept for the names of a table of scores; longer ones wrap
SCORE_HEADING_WIDTH = 12
UNWRAPPED_HEADING = 20  # a column of numbers with a shorter heading keeps its width


def render(boards: Sequence[Leaderboard]) -> str:
    """Return the default report: an overview of each leaderboard."""
    blocks = [block for board in boards for block in overview(board, _terminal_width())]
    return show(block if isinstance(block, Grid) else lines(*block) for block in blocks)


def render_grids(grids: Sequence[Grid]) -> str:
    """Return the tables as text."""
    return show(grids)


def show(blocks: Iterable[Grid | RenderableType]) -> str:
    """Return tables and paragraphs as text, with a blank line between them."""
    renderables: list[RenderableType] = []
    for block in blocks:
        if isinstance(block, Grid):
            renderables += _grid_parts(block)
        else:
            renderables.append(block)
    return "\n\n".join(filter(None, map(_as_text, renderables))) + "\n"


def lines(*texts: str) -> Text:
    """Return a paragraph with a line for each text that is not empty. The texts are never read as markup."""
    return Text("\n".join(words.one_line(text) for text in texts if text), overflow="fold")


def _terminal_width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), 120)


def _as_text(renderable: RenderableType) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=_terminal_width(), color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _grid_parts(grid: Grid) -> Iterator[RenderableType]:
    """Yield a table's warnings and caption, the table in as many parts as its width needs, and its remarks."""
    legend = f" [Bracketed]: {BEST_MEANS}" if grid.has_best else ""
    yield lines(*map(str, grid.warnings), grid.caption + legend)
    show_groups = len({column.group for column in grid.columns if column.group}) > 1
    for columns in _column_blocks(grid, show_groups):
        yield _rich_table(grid, columns, show_groups)
    yield lines(*grid.remarks)


def _column_blocks(grid: Grid, show_groups: bool) -> list[list[Column]]:
    """Cut a table of scores into blocks that fit the terminal, each of which starts with the names.

    Any other table stays whole, and its text wraps.
    """
    if not any(column.kind == "score" for column in grid.columns):
        return [list(grid.columns)]
    names, *score_columns = grid.columns
    room = _terminal_width() - min(max(len(cell.text) for cell in names.cells), NAME_ROOM) - 2
    blocks: list[list[Column]] = [[]]
    used = 0
    for column in score_columns:
        cell_texts = [cell.interval() or cell.text for cell in column.cells]
        width = max(map(len, [*_heading_lines(column, show_groups), column.chance, *cell_texts])) + 2
        if blocks[-1] and used + width > room:
            blocks.append([])
            used = 0
        blocks[-1].append(column)
        used += width
    return [[names, *block] for block in blocks]


def _rich_table(grid: Grid, columns: Sequence[Column], show_groups: bool) -> Table:
    """Return these columns of the grid as a Rich table, with the baselines under the rows."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(
            lines(*_heading_lines(column, show_groups)),
            justify="left" if column.kind == "text" else "right",
            overflow="fold",
            no_wrap=column.kind == "score" or (column.kind == "number" and len(column.title) < UNWRAPPED_HEADING),
        )
    for row in range(grid.row_count):
        if row in grid.sections:
            table.add_row(lines(grid.sections[row]))
        table.add_row(*(_cell_text(column.cells[row]) for column in columns))
    for name, levels in baseline_rows(columns[1:]).items():
        table.add_row(lines(name), *map(lines, levels))
    return table


def _heading_lines(column: Column, show_group: bool) -> list[str]:
    """Return a column's heading. That of a score is wrapped, and with `show_group` follows the name of its group."""
    if column.kind != "score":
        return [column.title]
    group_lines = textwrap.wrap(column.group, SCORE_HEADING_WIDTH) if show_group else []
    return group_lines + textwrap.wrap(column.title, SCORE_HEADING_WIDTH)


def _cell_text(cell: Cell) -> Text:
    return lines(f"[{cell.text}]" if cell.best else cell.text, *cell.details())
