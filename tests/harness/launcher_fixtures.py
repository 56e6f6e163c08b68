# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures for tests that start the launcher themselves."""

import subprocess

import pytest

from .launcher import PERFVM, provision


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    provision('x86_64')
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def spawn():
    """Start the launcher with pipes, and end it with the test."""
    started = []

    def start(*arguments, **keywords):
        for stream in 'stdin', 'stdout', 'stderr':
            keywords.setdefault(stream, subprocess.PIPE)
        started.append(subprocess.Popen([PERFVM, *arguments], **keywords))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
