# SPDX-License-Identifier: GPL-2.0-or-later
"""A pytest plugin that keeps outcomes in a file, across several runs.

Each line is `passed NAME`, `failed NAME` or `skipped NAME`, and is written at
once, so a run that is killed loses none. scripts/count-results adds them up.
"""

from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption('--results', type=Path, metavar='FILE',
                     help='add each outcome to FILE, and leave out the tests '
                     'that it has as passed or failed. With --collect-only, '
                     'enter each test as skipped')


def pytest_configure(config):
    if config.option.results:
        config.pluginmanager.register(Results(config))


class Results:
    def __init__(self, config):
        self.config = config
        self.path = config.option.results.absolute()
        self.path.touch()

    def add(self, outcome, name):
        # xdist passes each report on to its controller.
        if not hasattr(self.config, 'workerinput'):
            with self.path.open('a') as file:
                print(outcome, name, file=file)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        rows = (line.split(' ', 1)
                for line in self.path.read_text().splitlines())
        done = {name for outcome, name in rows if outcome != 'skipped'}
        items[:] = [item for item in items if item.nodeid not in done]
        for item in items:
            # xdist is about to add its group to the id.
            item.user_properties.append(('name', item.nodeid))
            if self.config.option.collectonly:
                self.add('skipped', item.nodeid)

    def pytest_runtest_logreport(self, report):
        if report.when == 'call' or not report.passed:
            self.add(report.outcome,
                     dict(report.user_properties).get('name', report.nodeid))

    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
