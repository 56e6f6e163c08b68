# SPDX-License-Identifier: GPL-2.0-or-later
"""The exact-counters device and its driver, on every architecture."""

import re

import pytest

from harness import CHECKOUT
from harness.event_script import SYSFS
from harness.known_counts import LAPS
from harness.perf import kernel_complaints, known_program, stat
from harness.pmus import PMUS

pytestmark = pytest.mark.parametrize('arch', PMUS)


@pytest.fixture
def guest(guests, arch):
    return guests(arch, '--smp', 2)


def exact(guest, names, command, levels='u', options=''):
    events = ','.join(f'exact/{name}/{levels}' for name in names)
    return dict(zip(names, stat(guest, events, command, options)))


def test_the_events_are_those_of_the_manual(guest):
    page = (CHECKOUT / 'docs/exact-counters.md').read_text()
    rows = re.findall(r'^\| (`.*`) \| (exact|modelled) \|', page, re.M)
    assert set(guest.run(f'ls {SYSFS}/exact/events').stdout.split()) == {
        name for names, _ in rows for name in re.findall(r'\w+', names)}


def test_every_event_counts_at_once(guest, arch):
    names = guest.run(f'ls {SYSFS}/exact/events').stdout.split()
    counts = exact(guest, names, known_program(guest, 'calls', 1000),
                   options='--no-scale')
    far = PMUS[arch].system_call_branches
    expected = {
        'core_cycles': 10_008, 'retired_insns': 10_008,
        'retired_branches': 6000 + far, 'taken_branches': 5999 + far,
        'conditional_branches': 1000, 'indirect_branches': 1000,
        'calls': 2000, 'returns': 2000, 'far_branches': far}
    assert {name: counts[name] for name in expected} == expected
    assert counts['l1i_misses'] > 0 < counts['branch_misses'] < 100


def test_accesses_have_one_name_everywhere(guest):
    names = 'loads', 'stores', 'bytes_read', 'bytes_written'
    assert [*exact(guest, names, known_program(guest, 'page_faults', 300))
            .values()] == [300, 300, 1200, 1200]


@pytest.mark.parametrize('name', ['forks', 'threads', 'migrations'])
def test_counts_follow_tasks(guest, name):
    lap = LAPS[name]
    few, many = (stat(guest, 'exact/retired_insns/u',
                      known_program(guest, name, laps))[0]
                 for laps in (lap.few, lap.many))
    assert many - few == lap.instructions * (lap.many - lap.few)


def test_user_and_kernel_make_up_the_whole_exactly(guest):
    user, kernel, both = stat(
        guest, ','.join(f'exact/retired_insns/{levels}'
                        for levels in ('u', 'k', '')),
        known_program(guest, 'system_calls', 1000))
    assert (user, both) == (4006, user + kernel) and kernel > 20 * 1000


def test_counting_per_cpu(guest):
    laps = 100_000_000
    output = guest.run(
        "perf stat -a -A -x';' -e exact/retired_insns/u,exact/interrupts/ "
        f'taskset -c 1 {known_program(guest, "straight", laps)}').stderr
    first, second, _, interrupts = map(
        int, re.findall(r'^CPU\d;(\d+);', output, re.M))
    assert first < 0.02 * 13 * laps and 1 <= second / (13 * laps) < 1.02
    assert interrupts > 0


def test_sampling_is_refused(guest):
    assert guest.run('perf record -o /tmp/perf.data -e exact/retired_insns/ '
                     'true', check=False).returncode
    assert kernel_complaints(guest) == []
