# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures for all tests, their order, and their set-up."""

import collections

import pytest

from harness import CHECKOUT, Guest, GuestPool, provision, sanitized_launcher

pytest_plugins = ['harness.by_arch', 'harness.results']

DEFAULT_KERNEL = Guest.default_kernel
COSTLY_FOLDERS = [CHECKOUT / 'tests' / name
                  for name in ('functional', 'fuzz', 'kernel', 'tools')]
# These take one lock, for which a second worker would only wait.
BUILDERS_OF_LINUX = 'test_developer_loop', 'test_precompiled', 'test_series'


def pytest_addoption(parser):
    parser.addoption('--kernel', help='boot this in the tests of '
                     'tests/end-to-end/, tests/functional/ and tests/kernel/')
    parser.addoption('--quick', action='store_true',
                     help='leave out the folders of costly tests')
    parser.addoption('--set-up', action='store_true',
                     help='build what the tests need, and run none')
    parser.addoption('--fuzz-seeds', type=int, default=4, metavar='N',
                     help='how many seeds each test of tests/fuzz/ tries')


def pytest_ignore_collect(collection_path, config):
    return (config.option.quick and collection_path in COSTLY_FOLDERS) or None


def pytest_generate_tests(metafunc):
    if metafunc.definition.path.parent.name == 'fuzz':
        metafunc.parametrize('seed', range(metafunc.config.option.fuzz_seeds))


@pytest.fixture(scope='session')
def sanitized_build():
    """A Meson build of the launcher with AddressSanitizer and UBSan."""
    return sanitized_launcher.build()


@pytest.fixture(scope='module', autouse=True)
def default_kernel(request):
    Guest.default_kernel = request.config.option.kernel or DEFAULT_KERNEL


@pytest.fixture(scope='session')
def guests():
    """guests(arch, *options) boots a guest, or reuses an equal one."""
    pool = GuestPool()
    yield pool
    pool.close()


@pytest.fixture
def guest(guests, request):
    """The machine that @on() names."""
    return guests(request.param.arch, *request.param.options)


def parameter(item, name):
    return hasattr(item, 'callspec') and item.callspec.params.get(name)


def group_of(item):
    """Tests of one group run one after another, on one worker."""
    if machine := parameter(item, 'guest'):
        return machine.name
    if item.path.stem in BUILDERS_OF_LINUX:
        return 'linux-tree'
    if 'guests' in item.fixturenames and (arch := parameter(item, 'arch')):
        return f'{item.path.stem}-{arch}'
    return item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Large groups go first, so that the workers end at about one time."""
    sizes = collections.Counter(map(group_of, items))
    items.sort(key=lambda item: (-sizes[group_of(item)], group_of(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))


def builds_for(item):
    if 'sanitized_build' in item.fixturenames:
        yield sanitized_launcher.build,
    if machine := parameter(item, 'guest'):
        if '--package' in machine.options:
            yield provision, machine.arch, *machine.options
    if hasattr(item.module, 'set_up'):
        yield item.module.set_up,


def pytest_runtestloop(session):
    if session.config.option.set_up:
        for build, *arguments in dict.fromkeys(
                step for item in session.items for step in builds_for(item)):
            build(*arguments)
        return True
