# SPDX-License-Identifier: GPL-2.0-or-later
"""Git trees of upstream source, in which patches are edited as commits."""

import argparse
import re
import shutil
from functools import partial
from pathlib import Path
from typing import Callable

from .cache import write_if_changed
from .process import SetupError, run, run_main

# The tag of the commit that the patches apply to.
BASE = 'pristine'


def git(tree: Path, *arguments: str) -> str:
    return run('git', '-c', 'user.name=perfvm',
               '-c', 'user.email=perfvm@invalid', *arguments, cwd=tree)


def start(tree: Path, source: Path) -> None:
    if tree.exists():
        raise SetupError(f'{tree} exists already')
    shutil.copytree(source, tree, symlinks=True)
    git(tree, 'init', '--quiet')
    git(tree, 'config', 'gc.auto', '0')
    git(tree, 'add', '--force', '.')
    git(tree, 'commit', '--quiet', '--message=The source from Debian')
    git(tree, 'tag', BASE)


def check_out_base(tree: Path) -> None:
    if git(tree, 'status', '--porcelain', '--untracked-files=no'):
        raise SetupError(f'{tree} has changes that are not committed')
    git(tree, 'checkout', '--quiet', '--detach', BASE)


def patch_text(tree: Path, commit: str, *options: str) -> str:
    text = git(tree, 'format-patch', '-1', '--stdout', '--zero-commit',
               '--no-signature', *options, commit)
    # Blob ids would change with every edit of an earlier patch.
    return re.sub(r'^index \w+\.\.\w+.*\n', '', text, flags=re.M)


def essence(patch: str) -> str:
    """The patch without its line numbers and date, to detect real changes."""
    return re.sub(r'^(@@|Date:) .*', '', patch, flags=re.M)


def write_patch(path: Path, text: str) -> None:
    if not path.exists() or essence(path.read_text()) != essence(text):
        write_if_changed(path, text.encode())


def run_subcommand(description: str | None,
                   *actions: Callable[[Path], None]) -> None:
    """Run `SCRIPT ACTION TREE`. An action's docstring is its help."""
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(required=True)
    for action in actions:
        command = commands.add_parser(action.__name__, help=action.__doc__)
        command.add_argument('tree', metavar='TREE', type=Path)
        command.set_defaults(action=action)
    options = parser.parse_args()
    run_main(partial(options.action, options.tree.absolute()))
