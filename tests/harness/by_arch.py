# SPDX-License-Identifier: GPL-2.0-or-later
"""A pytest plugin that shares the tests out among one job per architecture."""

import functools

from .launcher import ARCHES


def pytest_addoption(parser):
    parser.addoption('--arch', choices=ARCHES,
                     help="run only this architecture's share of the tests")


def named_in(text):
    return [arch for arch in ARCHES if arch in text]


@functools.lru_cache(maxsize=None)
def arch_of_file(path):
    named = named_in(path.read_text())
    return named[0] if len(named) == 1 else ARCHES[0]


def arch_of(item):
    """A test that needs another guest too sets that up itself."""
    machine = hasattr(item, 'callspec') and item.callspec.params.get('guest')
    if machine:
        return machine.arch
    return [*named_in(item.nodeid), arch_of_file(item.path)][0]


def pytest_collection_modifyitems(config, items):
    if config.option.arch:
        items[:] = [item for item in items
                    if arch_of(item) == config.option.arch]
