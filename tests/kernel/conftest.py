# SPDX-License-Identifier: GPL-2.0-or-later
"""Choose each test's kernel, which scripts/kernel-builds must have built."""

import pytest

from harness import Guest
from provision import bundled
from provision.architectures import ARCHITECTURES


def pytest_configure(config):
    config.addinivalue_line('markers', 'kernel(flavour): the bundled kernel '
                            'that the test needs')


def arch_of(item):
    parameters = item.callspec.params if hasattr(item, 'callspec') else {}
    return parameters.get('arch', getattr(item.cls, 'ARCH', None))


def kernel_of(item):
    chosen = item.config.getoption('kernel') or 'bundled'
    mark = item.get_closest_marker('kernel')
    return mark.args[0] if mark and chosen == 'bundled' else chosen


def pytest_runtest_setup(item):
    """This runs before the fixtures of any scope."""
    arch, kernel = arch_of(item), kernel_of(item)
    if arch and kernel in bundled.FLAVOURS and not bundled.is_cached(
            ARCHITECTURES[arch], kernel):
        pytest.skip(f'not built: scripts/kernel-builds build {arch} {kernel}')


@pytest.fixture(autouse=True)
def own_kernel(request, monkeypatch):
    monkeypatch.setattr(Guest, 'default_kernel', kernel_of(request.node))
