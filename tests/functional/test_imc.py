# SPDX-License-Identifier: GPL-2.0-or-later
"""In-Memory Collection under unmodified skiboot, Linux and perf."""

import re

import pytest

from harness import CHECKOUT
from harness.event_script import SYSFS, sysfs_event
from harness.machines import Machine, on
from harness.perf import (analyse, kernel_complaints, known_program,
                          percentages, record, stat)

THREAD_USER = 'thread_imc/CPM_CS_INST_USER/'
CORE_USER = 'core_imc/CPM_CS_INST_USER/'
NEST_BYTES = ('nest_mcs01_imc/PM_MCS01_RD_BYTES/',
              'nest_mcs01_imc/PM_MCS01_WR_BYTES/')

# Two chips of two cores of two threads. All but the first CPU run only what
# a test puts there.
TOPOLOGY = ('--smp', '8,sockets=2,cores=2,threads=2',
            '--append', 'isolcpus=1-7',
            '--qemu-arg', '-accel', '--qemu-arg', 'tcg,pmu-totals=on')
FIRST_CPU_OF_CHIP = 0, 4

pytestmark = on(*(Machine(f'ppc64le-power{n}-8cpus', 'ppc64le',
                          ('--machine', f'powernv{n}', *TOPOLOGY))
                  for n in (9, 10)))


def straight(guest, laps):
    """A program, and the instructions that its source has it run."""
    return known_program(guest, 'straight', laps), 2 + 13 * laps + 4


def counts_by_cpu(guest, options, command):
    output = guest.run(f"perf stat -A -x';' {options} -- {command}").stderr
    counts = {}
    for cpu, count in re.findall(r'^CPU(\d+);([\d.]+);', output, re.M):
        counts.setdefault(int(cpu), []).append(float(count))
    return counts


def test_perf_lists_the_events_that_the_manual_has(guest):
    rows = re.findall(r'^\| (`.*_imc`) \| (.*?) \| (\S+) \| (\S+) \|'
                      r'(?!.*timing model)',
                      (CHECKOUT / 'docs/imc.md').read_text(), re.M)
    documented = {f'{pmu}/{event}{mode}/': (scale, unit)
                  for pmus, events, scale, unit in rows
                  for event, is_family in re.findall(r'`(\w+)`( †)?', events)
                  for mode in ['', *['_USER', '_KERNEL'] * bool(is_family)]
                  for pmu in re.findall(r'\w+', pmus)}

    listed = guest.run('perf list --raw-dump pmu').stdout.split()
    assert {event for event in listed if '_imc/' in event} == {
        *documented, 'trace_imc/trace_cycles/'}
    files = dict(line.split(':') for line in guest.run(
        f'cd {SYSFS}; grep . *_imc/events/*.*').stdout.split())
    for event, (scale, unit) in documented.items():
        path = event.rstrip('/').replace('/', '/events/')
        assert (files[f'{path}.scale'], files[f'{path}.unit']) == (scale, unit)


def test_ibms_names_count_what_they_mean(guest):
    program, instructions = straight(guest, 1_000_000)
    branches = 1_000_000
    expected = {
        'CS_BRU_CMPL_USER': branches, 'CS_BR_TAKEN_USER': branches - 1,
        'CS_32MHZ_CYC_USER': instructions * 32 / 1000,
        **dict.fromkeys(['MSR_AJUNCT_INST', 'ADJUNCT_INST', 'ADJUNCT_PCYC',
                         'CS_PPC_DISP_USER', 'CS_1PLUS_PPC_CMPL_USER'],
                        instructions), 'PROB_INST': 0}
    events = ','.join(f'thread_imc/CPM_{name}/' for name in expected)
    rows = guest.run(f"perf stat -x';' -e {events} {program}").stderr
    assert [float(row.split(';')[0]) for row in rows.splitlines()] == (
        pytest.approx([*expected.values()], abs=0.01, rel=0))


def test_the_idle_loop_is_left_out_of_non_idle_events(guest):
    program, _ = straight(guest, 1000)
    (everything, busy), = counts_by_cpu(
        guest, '-C 4 -e core_imc/CPM_INST/,core_imc/CPM_NON_IDLE_INST/',
        f"sh -c 'for n in 1 2 3 4 5; do taskset -c 4 {program}; done'"
    ).values()
    assert 5 * 13_000 < busy < everything


@pytest.mark.parametrize('name, per_lap, laps', [
    ('straight', 13, 30_000_001), ('page_faults', 7, 1000),
    ('system_calls', 4, 20_001), ('migrations', 10, 200),
    ('forks', 26, 30), ('threads', 16, 1_000_003)])
def test_thread_laps_add_what_the_source_says(guest, name, per_lap, laps):
    def count(laps):
        return stat(guest, THREAD_USER, known_program(guest, name, laps))[0]

    assert count(10 + laps) - count(10) == per_lap * laps


def test_thread_events_split_by_privilege(guest):
    program, instructions = straight(guest, 1_000_000)
    events = [f'thread_imc/CPM_CS_{kind}{level}/' for kind in ('INST', 'PCYC')
              for level in ('', '_USER', '_KERNEL', '_GUEST_KERNEL')]
    counts = stat(guest, ','.join(events), program)
    for total, user, kernel, in_guest in counts[:4], counts[4:]:
        assert (user, in_guest) == (instructions, 0)
        # The driver starts each event at a moment of its own.
        assert total - user == pytest.approx(kernel, rel=0.1)
        assert kernel > 1000


@pytest.mark.parametrize('cpus', [(2, 2), (2, 3)],
                         ids=['on-one-cpu', 'on-one-core'])
def test_two_tasks_keep_their_thread_counts_apart(guest, cpus):
    tasks = [straight(guest, laps) for laps in (100_000_000, 70_000_003)]
    guest.run(''.join(
        f"taskset -c {cpu} perf stat -x';' -o /tmp/task{n} "
        f'-e {THREAD_USER},context-switches {program} & '
        for n, (cpu, (program, _)) in enumerate(zip(cpus, tasks))) + 'wait')
    for n, (_, instructions) in enumerate(tasks):
        count, switches = map(int, re.findall(
            r'^(\d+);', guest.run(f'cat /tmp/task{n}').stdout, re.M))
        assert count == instructions
        assert switches > 0 or cpus[0] != cpus[1]


def test_a_running_task_reads_its_own_exact_count(guest):
    program = guest.compile('imc-self-read.c')
    event = sysfs_event(guest, 'thread_imc', 'CPM_CS_INST_USER')
    counts = [int(line) for line in guest.run(
        [program, *event, 1, 2, 1000, 10_000_000]).stdout.split()]
    assert [count - counts[0] for count in counts] == [0, 1, 999, 9_999_999]


@pytest.mark.parametrize('cpus', [(2, 3), (6, 7)], ids=str)
def test_a_core_is_the_sum_of_its_threads(guest, cpus):
    def user_instructions():
        return [totals['instructions'] for cpu in guest.qmp('query-pmu')
                for totals in cpu['totals'] if totals['level'] == 'user']

    programs = [straight(guest, laps) for laps in (3_000_000, 1_000_003)]
    script = ''.join(f'taskset -c {cpu} {program} & '
                     for cpu, (program, _) in zip(cpus, programs))
    before = user_instructions()
    # Left to itself, perf would visit each CPU to open and close its event.
    cores = counts_by_cpu(guest, f'--no-affinity -C 2,4,6 -e {CORE_USER}',
                          f"sh -c '{script} wait'")
    ran = [new - old for old, new in zip(before, user_instructions())]

    for cpu, (_, instructions) in zip(cpus, programs):
        assert ran[cpu] >= instructions
    assert cores == {cpu: [ran[cpu] + ran[cpu + 1]] for cpu in (2, 4, 6)}


def nest_traffic(guest, cpu, laps, before=':', after=':'):
    """Bytes read and written on each chip while `cpu` runs the program."""
    program = known_program(guest, 'traffic', laps, source='memory-traffic.S')
    counts = counts_by_cpu(
        guest, f'-a -e {",".join(NEST_BYTES)}',
        f"sh -c '{before}; taskset -c {cpu} {program}; {after}'")
    return [counts[cpu] for cpu in FIRST_CPU_OF_CHIP]


@pytest.mark.parametrize('chip, cpu', [(0, 2), (1, 7)])
def test_nest_counts_bytes_on_the_chip_that_moves_them(guest, chip, cpu):
    laps = 40_000_000
    counts = nest_traffic(guest, cpu, laps)
    # The rest is the kernel's, the shell's and perf's.
    for moved, here, elsewhere in zip((256 * laps, 128 * laps), counts[chip],
                                      counts[1 - chip]):
        assert moved <= here < 1.05 * moved
        assert elsewhere < 0.05 * moved


def test_nest_stands_still_while_paused(guest):
    command = '/sys/kernel/debug/powerpc/imc/imc_cmd_1'
    laps = 40_000_000
    pause, resume = f'echo 2 >{command}', f'echo 1 >{command}'

    paused = nest_traffic(guest, 7, laps, pause, resume)[1]
    resumed = nest_traffic(guest, 7, laps, f'{pause}; {resume}')[1]
    assert paused[0] < 0.01 * 256 * laps and resumed[0] >= 256 * laps


def test_firmware_exports_the_nest_page(guest):
    page = guest.run('cat /sys/firmware/opal/exports/imc_nest_chip_1',
                     text=False).stdout
    assert len(page) == 0x40000
    # Paused, since no event is open.
    assert int.from_bytes(page[0x3fc00:0x3fc08], 'big') == 2


def test_thread_counts_survive_cpu_hotplug(guest):
    program, instructions = straight(guest, 500_000_000)
    # Each round takes the task's own CPU away, and in the end its whole core.
    rounds = guest.run(f'''
        set_online() {{ echo $2 >/sys/devices/system/cpu/cpu$1/online; }}
        perf stat -x';' -o /tmp/hotplug -e {THREAD_USER},cpu-migrations \\
            {program} &
        until task=$(pidof {program[2:]}); do sleep 0.05; done
        for round in 1 2 3; do
            taskset -p -c 2 $task >/dev/null 2>&1 || break
            set_online 3 0; set_online 2 0; set_online 2 1; set_online 3 1
            echo round
        done
        wait''').stdout.split()
    count, migrations = map(int, re.findall(
        r'^(\d+);', guest.run('cat /tmp/hotplug').stdout, re.M))
    assert count == instructions
    assert rounds and migrations >= 2
    assert kernel_complaints(guest) == []
    # The core's engine is as good as before.
    program, instructions = straight(guest, 1_000_000)
    count, = stat(guest, THREAD_USER, f'taskset -c 2 {program}')
    assert count > instructions


def test_trace_profiles(guest):
    program = guest.compile('profile.c')
    record(guest, '-e trace_imc/trace_cycles/', f'{program} 20000000')
    # A busy host makes for more timer interrupts, so leave the kernel out.
    shares = percentages(analyse(
        guest, 'report --stdio --dsos profile --percentage relative'))
    assert shares['three_quarters'] == pytest.approx(75, abs=0.5)
    assert shares['one_quarter'] == pytest.approx(25, abs=0.5)

    # But its share must not come from reading the records.
    report = analyse(guest, 'report --stdio', kernel_symbols=True)
    assert sum(share for symbol, share in percentages(report).items()
               if re.search('output|trace_imc', symbol)) < 1.5
    assert '[k]' in report


def test_nothing_was_wrong(guest):
    assert guest.boot_messages == ''
    assert kernel_complaints(guest) == []
    assert not re.search(r'(?i)imc.*(fail|error|unable)',
                         guest.run('dmesg; cat /sys/firmware/opal/msglog')
                         .stdout)
