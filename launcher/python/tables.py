# SPDX-License-Identifier: GPL-2.0-or-later
"""Tables, as text or Markdown. Columns after the first `names` are numbers."""

import re
from typing import List, Sequence

from .common import printable

Rows = Sequence[Sequence[str]]


def text_table(rows: Rows, names: int = 1) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ''.join('  '.join(
        cell.ljust(width) if i < names else cell.rjust(width)
        for i, (cell, width) in enumerate(zip(row, widths))).rstrip() + '\n'
        for row in cells)


def markdown_code(text: str) -> str:
    """Within backticks nothing is markup, a link or a mention."""
    longest = max(map(len, re.findall('`+', text)), default=0)
    padded = f' {text} ' if longest else text
    fence = '`' * (longest + 1)
    return fence + re.sub(r'(\\*)\|', r'\1\1\\|', printable(padded)) + fence


def markdown_table(rows: Rows, names: int = 1) -> str:
    heading, *body = rows
    lines: List[Sequence[str]] = [
        heading, ['---' if i < names else '--:' for i in range(len(heading))],
        *([markdown_code(cell) if i < names and cell else cell
           for i, cell in enumerate(row)] for row in body)]
    return ''.join(f'| {" | ".join(line)} |\n' for line in lines)
