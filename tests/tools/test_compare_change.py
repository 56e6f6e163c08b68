# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm compare-change, in checkouts as CI and people have them."""

import json
import os
import platform
import shutil
import subprocess

import pytest

from harness import perfvm
from harness.action import Repository

pytestmark = pytest.mark.skipif(platform.machine() != 'x86_64',
                                reason="they use the host's compiler")
BUILD = 'cc -O2 -g -o prog -DEXTRA=$(cat extra) prog.c'


@pytest.fixture
def origin(tmp_path):
    return Repository(tmp_path)


def compare_change(checkout, target='main', build=BUILD, **variables):
    return perfvm('compare-change', '--build', build, '--options=--model off',
                  target, 'suite.ini', '../results', cwd=checkout,
                  env={**os.environ, **variables})


def state_of(checkout):
    return {path: path.read_bytes() for path in checkout.rglob('*')
            if path.is_file()}


def test_edits_count_and_a_shallow_checkout_is_left_alone(origin):
    checkout = origin.pull_request('harmless')
    for number in range(5):
        origin.git('checkout', 'main')
        origin.commit('later', str(number))
    (checkout / 'extra').write_text('$(cat untracked)')
    (checkout / 'untracked').write_text('100000')
    before = state_of(checkout)
    result = compare_change(checkout, build=BUILD.replace(
        '$(cat extra)', '$(eval echo $(cat extra))'))
    assert result.returncode == 1 and 'checksum' in result.stdout
    assert state_of(checkout) == before
    base, new = (json.loads((checkout / f'../results/{side}.json').read_text())
                 for side in ('base', 'new'))
    assert base['commit'] == origin.git('rev-parse', 'main~5') != new['commit']
    assert './prog.c' in new['sources']


def test_a_failed_build_is_no_regression(origin):
    checkout = origin.pull_request('slower')
    result = compare_change(checkout, build='false')
    assert result.returncode == 125 and 'build of the new' in result.stderr
    assert compare_change(checkout, 'absent').returncode == 125


def test_a_forks_branch_is_not_the_target(origin):
    """The change is on the fork's own main."""
    base = origin.git('rev-parse', 'main')
    origin.git('checkout', 'main')
    origin.git('merge', 'slower')
    assert compare_change(origin.pull_request('main'),
                          CI_MERGE_REQUEST_TARGET_BRANCH_NAME='main',
                          CI_MERGE_REQUEST_DIFF_BASE_SHA=base).returncode == 1


def test_a_submodule_comes_from_the_checkout(origin, tmp_path):
    (tmp_path / 'private').mkdir()
    library = Repository(tmp_path / 'private')
    library.git('checkout', 'main')
    origin.git('checkout', 'main')
    origin.git('submodule', 'add', library.path, 'the lib')
    origin.commit('other', '')
    origin.git('clone', '--recurse-submodules', '.', tmp_path / 'checkout')
    shutil.rmtree(tmp_path / 'private')
    subprocess.run(['git', 'checkout', '-q', 'slower'], check=True,
                   cwd=tmp_path / 'checkout/the lib')
    result = compare_change(tmp_path / 'checkout', build=BUILD.replace(
        'extra', '"the lib/extra"'))
    assert result.returncode == 1 and 'checksum' in result.stdout
