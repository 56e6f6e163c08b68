# SPDX-License-Identifier: GPL-2.0-or-later
"""Core PMU tests again, on POWER10, whose driver picks other counters."""

import pytest

import test_counting as counting
import test_sampling as sampling
from harness import Guest
from harness.perf import known_program, stat

pytestmark = pytest.mark.slow


@pytest.fixture
def arch():
    return 'ppc64le'


@pytest.fixture(scope='module')
def guest():
    with Guest('ppc64le', '--machine', 'powernv10', '--smp', 2) as guest:
        yield guest


@pytest.mark.parametrize('name', ['straight', 'calls', 'page_faults',
                                  'illegal_signals', 'migrations'])
def test_laps_add_what_the_source_says(guest, arch, name):
    counting.test_laps_add_what_the_source_says(lambda *_: guest, arch, 2,
                                                name)


def test_taken_branches(guest):
    # Here `branches` would need the same counter as the taken ones.
    assert stat(guest, 'r4d05e:u,r200fa:u',
                known_program(guest, 'calls', 1000)) == [6000, 5999]


test_whole_program = counting.test_a_whole_program_is_counted
test_user_and_kernel = counting.test_user_and_kernel_make_up_the_whole
test_no_option = counting.test_the_pmu_needs_no_option
test_each_sample = sampling.test_each_sample_is_where_its_period_ends
test_migrating_samples = (
    sampling.test_samples_survive_migration_and_system_calls)
test_branch_samples = sampling.test_branch_samples_follow_their_branch
test_report = sampling.test_report_and_annotate_show_where_instructions_went
test_kernel_call_graph = sampling.test_kernel_call_graph_reaches_user_code
