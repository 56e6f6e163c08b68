# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures for all tests, and their order."""

import re
import subprocess

import pytest

from harness import ARCHES, CHECKOUT, Guest, GuestPool


def pytest_addoption(parser):
    parser.addoption('--kernel', help='boot this in all functional tests and '
                     'in those of tests/kernel/, on every architecture')
    parser.addoption('--quick', action='store_true',
                     help='leave out the cases that are marked slow')
    parser.addoption('--fuzz-seeds', type=int, default=4, metavar='N',
                     help='how many seeds each test of tests/fuzz/ tries')


def pytest_generate_tests(metafunc):
    if metafunc.definition.path.parent.name == 'fuzz':
        metafunc.parametrize('seed',
                             range(metafunc.config.getoption('fuzz_seeds')))


@pytest.fixture(scope='session')
def sanitized_build(tmp_path_factory):
    """A Meson build of the launcher with AddressSanitizer and UBSan."""
    directory = tmp_path_factory.mktemp('sanitized')
    subprocess.run(['/usr/bin/meson', 'setup',
                    '-Db_sanitize=address,undefined',
                    '-Dc_args=-fno-sanitize-recover=all', directory, CHECKOUT],
                   check=True)
    return directory


@pytest.fixture(scope='module', autouse=True)
def default_kernel(request):
    """tests/kernel/ is about the bundled one."""
    usual = 'bundled' if request.path.parent.name == 'kernel' else 'stock'
    Guest.default_kernel = request.config.getoption('kernel') or usual


@pytest.fixture(scope='session')
def guests():
    """guests(arch, *options) boots a guest, or reuses an equal one."""
    pool = GuestPool()
    yield pool
    pool.close()


def group_of(item):
    """The architecture that a test has as a parameter, or else its file."""
    values = item.callspec.params.values() if hasattr(item, 'callspec') else ()
    arches = [value for value in values
              if isinstance(value, str) and value in ARCHES]
    return arches[0] if arches else item.path.stem


def spares(mark, item):
    case = item.callspec.id if hasattr(item, 'callspec') else ''
    return 'keep' in mark.kwargs and re.search(mark.kwargs['keep'], case)


def is_slow(item):
    return not all(spares(mark, item) for mark in item.iter_markers('slow'))


def check_that_each_keep_matches(items):
    """A renamed case would otherwise drop out of CI unnoticed."""
    marked = [(mark, item) for item in items
              for mark in item.iter_markers('slow') if 'keep' in mark.kwargs]
    matching = {id(mark) for mark, item in marked if spares(mark, item)}
    for mark, item in marked:
        if id(mark) not in matching:
            raise pytest.UsageError(f'{item.path.name}: {item.originalname} '
                                    f'has no case "{mark.kwargs["keep"]}"')


def builds_a_kernel(item):
    return item.path.parent.name == 'kernel' and group_of(item) in ARCHES


def deselect(config, items, is_unwanted):
    config.hook.pytest_deselected(items=list(filter(is_unwanted, items)))
    items[:] = [item for item in items if not is_unwanted(item)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Keep tests that can share a guest together, and on one worker."""
    if not config.getoption('kernel'):
        deselect(config, items, builds_a_kernel)
    if config.getoption('quick'):
        check_that_each_keep_matches(items)
        deselect(config, items, is_slow)
    items.sort(key=lambda item: (group_of(item) not in ARCHES, group_of(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
