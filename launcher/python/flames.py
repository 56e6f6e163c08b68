# SPDX-License-Identifier: GPL-2.0-or-later
"""A tree of call stacks, and its picture: an SVG that has no script."""

import zlib
from typing import Dict, Iterable, Iterator, NamedTuple, Tuple
from xml.etree.ElementTree import Element, SubElement, tostring

from .common import printable

WIDTH, MARGIN, HEADING, ROW = 1200, 10, 52, 18
FONT_SIZE, CHARACTER_WIDTH = 12, 7.3
NARROWEST = 0.2
HUES = {'user': 28, 'kernel': 205, 'command': 120}


class Frame(NamedTuple):
    name: str
    kind: str


class Node:
    def __init__(self) -> None:
        self.weight = 0
        self.callees: Dict[Frame, Node] = {}

    def add(self, stack: Iterable[Frame], weight: int) -> None:
        node = self
        node.weight += weight
        for frame in stack:
            node = node.callees.setdefault(frame, Node())
            node.weight += weight


def boxes(root: Node, scale: float) -> Iterator[Tuple[Frame, int, int, int]]:
    """Each frame that is wide enough to see, its depth, start and weight."""
    pending = [(root, 0, 0)]
    while pending:
        node, depth, start = pending.pop()
        for frame in sorted(node.callees):
            callee = node.callees[frame]
            if callee.weight * scale >= NARROWEST:
                yield frame, depth, start, callee.weight
                pending.append((callee, depth + 1, start))
            start += callee.weight


def colour(frame: Frame) -> str:
    """A function keeps its shade from one graph to the next."""
    shade = zlib.crc32(frame.name.encode())
    return (f'hsl({HUES[frame.kind] + shade % 21 - 10},'
            f'{45 if frame.kind == "command" else 80}%,{68 + shade % 13}%)')


def fitted(name: str, width: float) -> str:
    room = int((width - 6) / CHARACTER_WIDTH)
    if len(name) <= room:
        return name
    return f'{name[:room - 1]}…' if room > 2 else ''


def add_text(parent: Element, text: str, x: float, y: float,
             **attributes: str) -> None:
    SubElement(parent, 'text', attributes, x=f'{x:.1f}',
               y=f'{y:.1f}').text = text


def draw(root: Node, title: str, unit: str) -> str:
    scale = (WIDTH - 2 * MARGIN) / root.weight
    visible = list(boxes(root, scale))
    rows = 1 + max((depth for _, depth, _, _ in visible), default=0)
    height = HEADING + rows * ROW + MARGIN
    svg = Element('svg', {
        'xmlns': 'http://www.w3.org/2000/svg', 'width': str(WIDTH),
        'height': str(height), 'viewBox': f'0 0 {WIDTH} {height}',
        'font-family': 'monospace', 'font-size': str(FONT_SIZE)})
    SubElement(svg, 'rect', width='100%', height='100%', fill='white')
    add_text(svg, printable(title), MARGIN, 22, style='font-size:17px')
    add_text(svg, f'{root.weight:,} {printable(unit)}. Callers are below; the '
             'kernel is blue.', MARGIN, 40, fill='#555')
    for frame, depth, start, weight in visible:
        name = printable(frame.name)
        x, width = MARGIN + start * scale, weight * scale
        y = HEADING + (rows - 1 - depth) * ROW
        group = SubElement(svg, 'g')
        SubElement(group, 'title').text = (
            f'{name} ({weight:,}, {100 * weight / root.weight:.2f}%)')
        SubElement(group, 'rect', x=f'{x:.1f}', y=str(y), fill=colour(frame),
                   width=f'{max(width - 0.5, NARROWEST):.1f}',
                   height=str(ROW - 1))
        if fitted(name, width):
            add_text(group, fitted(name, width), x + 3, y + FONT_SIZE + 1)
    return tostring(svg, encoding='unicode') + '\n'
