# SPDX-License-Identifier: GPL-2.0-or-later
"""The exact-counters device and its driver."""

import errno
import re

import pytest

from harness import CHECKOUT
from harness.event_script import (HARDWARE, INSTRUCTIONS, SYSFS, TASK,
                                  run_steps, sysfs_event)
from harness.known_counts import LAPS
from harness.perf import kernel_complaints, known_program, stat
from harness.pmus import PMUS

everywhere = pytest.mark.parametrize('arch', PMUS)
# For what only the driver and perf's core decide.
anywhere = pytest.mark.parametrize('arch', ['aarch64'])


@pytest.fixture
def guest(guests, arch):
    return guests(arch, '--smp', 2)


def exact(guest, names, command, levels='u', options=''):
    events = ','.join(f'exact/{name}/{levels}' for name in names)
    return dict(zip(names, stat(guest, events, command, options)))


@everywhere
def test_the_events_are_those_of_the_manual(guest):
    page = (CHECKOUT / 'docs/exact-counters.md').read_text()
    rows = re.findall(r'^\| (`.*`) \| (exact|modelled) \|', page, re.M)
    assert set(guest.run(f'ls {SYSFS}/exact/events').stdout.split()) == {
        name for names, _ in rows for name in re.findall(r'\w+', names)}


@everywhere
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


@everywhere
def test_accesses_have_one_name_everywhere(guest):
    names = 'loads', 'stores', 'bytes_read', 'bytes_written'
    assert [*exact(guest, names, known_program(guest, 'page_faults', 300))
            .values()] == [300, 300, 1200, 1200]


def assert_laps_add_up(guest, name):
    lap = LAPS[name]
    few, many = (stat(guest, 'exact/retired_insns/u',
                      known_program(guest, name, laps))[0]
                 for laps in (lap.few, lap.many))
    assert many - few == lap.instructions * (lap.many - lap.few)


@everywhere
def test_counts_follow_a_task_between_cpus(guest):
    assert_laps_add_up(guest, 'migrations')


@anywhere
@pytest.mark.parametrize('name', ['forks', 'threads'])
def test_children_inherit_an_event(guest, name):
    assert_laps_add_up(guest, name)


@everywhere
def test_user_and_kernel_make_up_the_whole_exactly(guest):
    user, kernel, both = stat(
        guest, ','.join(f'exact/retired_insns/{levels}'
                        for levels in ('u', 'k', '')),
        known_program(guest, 'system_calls', 1000))
    assert (user, both) == (4006, user + kernel) and kernel > 20 * 1000


@everywhere
@pytest.mark.parametrize('groups', [1, 20], ids=['alone', 'taking-turns'])
def test_a_hardware_group_starts_and_stops_on_one_instruction(guest, groups):
    # perf would take such a group apart.
    member = 'open', *sysfs_event(guest, 'exact', 'retired_insns'), TASK
    leaders = range(0, 3 * groups, 3)
    steps = [step for n in leaders for step in (
        ('open', HARDWARE, INSTRUCTIONS, TASK), ('disable', n),
        ('join', n), member, ('join', n), member, ('enable', n))]
    steps += [('spin', 10_000_000), *(('disable', n) for n in leaders),
              *(('read', n + place) for place in (1, 2) for n in leaders)]
    lines = [*map(int, run_steps(guest, *steps))]
    errors, first, second = (lines[:3 * groups], lines[3 * groups:-groups],
                             lines[-groups:])
    assert not any(errors) and sum(first) > 10_000_000
    assert first == second


REMOVE = (r'''echo 1 >$(grep -l 0x9e7f /sys/bus/pci/devices/*/device |
                        sed 's/device$/remove/')''')
RESCAN = 'echo 1 >/sys/bus/pci/rescan'


@everywhere
@pytest.mark.parametrize('cpu', [TASK, 0], ids=['task', 'cpu'])
def test_the_device_may_be_removed_under_an_open_event(guest, cpu):
    laps = 1_000_000
    event = 'open', *sysfs_event(guest, 'exact', 'retired_insns'), cpu
    work = 'run', f'taskset -c 0 {known_program(guest, "straight", laps)}'
    steps = ('spin', laps), work
    opened, kept, refused, reopened, later, fresh = map(int, run_steps(
        guest, event, *steps, ('run', REMOVE), ('read', 0), event,
        ('run', RESCAN), event, *steps, ('read', 0), ('close', 0),
        ('read', 2)))
    assert (opened, refused, reopened) == (0, errno.ENODEV, 0)
    assert later == kept > laps < fresh
    assert kernel_complaints(guest) == []


@anywhere
def test_a_task_may_fork_once_the_device_is_gone(guest):
    program = known_program(guest, 'straight', 10_000_000)
    (guest.dir / 'remove').write_text(f'{REMOVE} && {program} && {RESCAN}')
    row = guest.run("perf stat -x';' -e exact/retired_insns/u sh remove")
    percent_running = float(row.stderr.split(';')[4])
    assert 0 < percent_running < 100
    assert kernel_complaints(guest) == []


@everywhere
def test_counting_per_cpu(guest):
    laps = 100_000_000
    output = guest.run(
        "perf stat -a -A -x';' -e exact/retired_insns/u,exact/interrupts/ "
        f'taskset -c 1 {known_program(guest, "straight", laps)}').stderr
    first, second, _, interrupts = map(
        int, re.findall(r'^CPU\d;(\d+);', output, re.M))
    assert first < 0.02 * 13 * laps and 1 <= second / (13 * laps) < 1.02
    assert interrupts > 0


@anywhere
def test_sampling_is_refused(guest):
    assert guest.run('perf record -o /tmp/perf.data -e exact/retired_insns/ '
                     'true', check=False).returncode
    assert kernel_complaints(guest) == []
