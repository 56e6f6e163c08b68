# SPDX-License-Identifier: GPL-2.0-or-later
"""The links that packages' scripts would have update-alternatives make."""

import os
import re
from pathlib import Path
from typing import Iterable

from .process import progress, run

# Its link, name, target and priority, and the rest of the command.
INSTALL = re.compile(r'^[^#\n]*update-alternatives[^\n]*?--install'
                     r'\s+(\S+)\s+(\S+)\s+(\S+)\s+([^\s;]+)([^;\n]*)', re.M)
SLAVE = re.compile(r'--slave\s+(\S+)\s+\S+\s+(\S+)')

Links = list[tuple[str, str]]


def script_of(package: Path) -> str:
    script = run('sh', '-c', 'dpkg-deb --info "$0" postinst || true', package)
    return re.sub(r'\\\n|["\']', ' ', script)


def chosen_links(packages: Iterable[Path]) -> Links:
    """The scripts are read, not run, so a link has to be written out."""
    best: dict[str, tuple[int, Links]] = {}
    for package in packages:
        is_computed = False
        for link, name, target, priority, rest in INSTALL.findall(
                script_of(package)):
            if '$' in link + target or not re.fullmatch(r'-?\d+', priority):
                is_computed = True
                continue
            offer = int(priority), [(link, target), *SLAVE.findall(rest)]
            best[name] = max(offer, best.get(name, offer))
        if is_computed:
            progress(f'{package.name.partition("_")[0]} computes the links to '
                     'its programs as it is installed, so run those by their '
                     'full paths')
    return [pair for _, links in best.values() for pair in links]


def below(root: Path, name: str) -> Path:
    return root / re.sub(r'^/(?=s?bin/|lib)', 'usr/', name).lstrip('/')


def add_links(packages: Iterable[Path], root: Path) -> None:
    for link, target in chosen_links(packages):
        path = below(root, link)
        # An absolute link on the way would lead to the host's own files.
        if (os.path.lexists(below(root, target)) and
                path.parent.resolve().is_relative_to(root.resolve())):
            path.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(path):
                path.symlink_to(target)
