# SPDX-License-Identifier: GPL-2.0-or-later
"""What only AMD's PMU has, under the unmodified kernel and perf."""

import re
import socket
import time

import pytest

from harness import Guest, GuestError
from harness.known_counts import LAPS, check_laps
from harness.machines import FOUR_CPUS, X86, on
from harness.perf import (analyse, instruction_addresses, kernel_complaints,
                          known_program, perf_record, record, sample_addresses,
                          stat)
from harness.pmus import PMUS, X86_32_BIT
from harness.processes import wait_until

ARCH = 'x86_64'
X86_SOURCE = 'known-counts-x86.S'


def driver_description(guest):
    log = guest.run('dmesg').stdout
    assert 'AMD PMU driver' in log
    return (int(re.search(r'\.\.\. version: +(\d+)', log)[1]),
            int(re.search(r'\.\.\. generic \w+: +(\d+)', log)[1]))


@on(X86)
def test_the_default_is_zen_4_with_perfmon_v2(guest):
    assert driver_description(guest) == (2, PMUS[ARCH].counters)
    assert 'ex_ret_uncond_brnch_instr' in guest.run(
        'perf list --raw-dump').stdout
    assert guest.run('cat /proc/sys/kernel/nmi_watchdog').stdout == '0\n'


@on(X86)
@pytest.mark.parametrize('name', LAPS)
def test_32_bit_programs(guest, name):
    check_laps(guest, name, *X86_32_BIT, runs=3)


@on(X86)
def test_named_events(guest):
    laps = 1000
    program = known_program(guest, 'branches', laps, source=X86_SOURCE)
    expected = {
        'ex_ret_ops': 4 + 10 * laps + 4, 'ex_ret_brn_far': 1,
        'ex_ret_near_ret': 3 * laps, 'ex_ret_cond': laps,
        'ex_ret_ind_brch_instr': laps,
        'ex_ret_uncond_brnch_instr': 7 * laps + 1}
    assert stat(guest, ','.join(f'{name}:u' for name in expected),
                program) == [*expected.values()]


@on(X86)
def test_interrupts_are_counted_but_are_not_branches(guest):
    laps = 300_000_000
    interrupts, branches = stat(guest, 'r2c:u,branches:u',
                                known_program(guest, 'straight', laps))
    assert interrupts > 0 and branches == laps + 1


@on(X86)
def test_host_only_counts_and_guest_only_does_not(guest):
    assert stat(guest, 'branches:uH,branches:uG',
                known_program(guest, 'straight', 1000)) == [1001, 0]


@on(X86)
def test_rep_counts_once_across_page_faults(guest):
    laps, length = 1000, 8192
    program = known_program(guest, 'rep_faults', laps, source=X86_SOURCE)
    instructions, cycles, faults = stat(
        guest, 'instructions:u,cycles:u,page-faults:u', program)
    assert instructions == 4 + 4 * laps + 4
    assert cycles == instructions + laps * (length - 1)
    assert faults > 2


@on(X86)
def test_no_sample_lands_in_a_mov_ss_shadow(guest):
    laps, period = 100_000, 1001
    program = known_program(guest, 'mov_ss', laps, source=X86_SOURCE)
    loop = instruction_addresses(guest.dir / program, 'mov_ss')[4:9]
    record(guest, f'--per-thread -e instructions:u -c {period}', program)
    # One that is due there comes an instruction late, and the next on time.
    assert sample_addresses(guest) == [
        loop[[0, 2, 2, 3, 4][(n - 4) % 5]]
        for n in range(period, 4 + 5 * laps + 4, period)]


@on(X86)
def test_self_monitoring_is_exact(guest):
    laps = [1, 2, 1000, 54321]
    program = guest.compile('self-monitor-x86.c')
    assert guest.run([program, *laps]).stdout.split() == [
        str(3 + 2 * n + 1) for n in laps]


@on(FOUR_CPUS[ARCH])
def test_the_kernel_does_not_race_its_cpus_to_check_the_tsc(guest):
    """With more vCPUs than the host has, that times out, or hangs the boot."""
    assert 'clocksource: Watchdog' not in guest.run('dmesg').stdout


@on(FOUR_CPUS[ARCH])
def test_a_minute_of_sampling_on_four_cpus(guest):
    load = 'while :; do ls -lR /usr/bin /proc/sys >/dev/null; sleep 2; done'
    record(guest, '-a -F 250', f"""sh -c '
        for cpu in 1 2 4 8; do timeout 60 taskset $cpu sh -c "{load}" & done
        wait'""")
    cpus = set(re.findall(r'\d+', analyse(guest, 'script -F cpu')))
    assert len(cpus) == 4
    assert kernel_complaints(guest) == []


def test_hotplugged_cpus_count():
    # Under TCG the kernel makes room only for CPUs that it saw at boot, and
    # QEMU starts no more than maxcpus vCPU threads in its life.
    with Guest(ARCH, '--smp', '2,maxcpus=3') as guest:
        slot, = [slot for slot in guest.qmp('query-hotpluggable-cpus')
                 if slot['props']['core-id'] == 1]
        program = known_program(guest, 'straight', 1000)
        online = '/sys/devices/system/cpu/cpu1/online'

        def bring_up_and_sample():
            guest.run(f'echo 1 >{online}')
            guest.run('taskset 2 ' + perf_record(
                '--per-thread -e branches:u -c 99', program))
            assert len(sample_addresses(guest)) == 1000 // 99

        guest.run(f'echo 0 >{online}')
        bring_up_and_sample()
        guest.qmp('device_del', id=slot['qom-path'])
        wait_until(lambda: len(guest.qmp('query-pmu')) == 1)
        assert stat(guest, 'branches:u', program) == [1001]
        guest.qmp('device_add', driver=slot['type'], **slot['props'])
        wait_until(lambda: guest.run(f'cat {online}', check=False).stdout)
        bring_up_and_sample()
        assert kernel_complaints(guest) == []


def gdb_packets(path, *packets):
    """Stop the guest, exchange packets with QEMU's stub, and let it go on."""
    with socket.socket(socket.AF_UNIX) as stub:
        stub.connect(str(path))
        replies = b''
        for packet in *packets, 'D':
            stub.sendall(b'+$%s#%02x' % (packet.encode(),
                                         sum(packet.encode()) % 256))
            while not (reply := re.search(rb'\$([^T]\w*)#..', replies)):
                replies += stub.recv(4096)
            replies = replies[reply.end():]
            yield reply[1].decode()


def test_the_nmi_watchdog_catches_only_a_stuck_cpu(tmp_path):
    stub = tmp_path / 'gdb'
    with Guest(ARCH, '--append', 'nmi_watchdog=panic,1 watchdog_thresh=1',
               '--qemu-arg', '-gdb',
               '--qemu-arg', f'unix:{stub},server=on,wait=off') as guest:
        def nmis():
            line = guest.run('grep NMI /proc/interrupts').stdout
            return int(line.split()[1])

        healthy = known_program(guest, 'straight', 200_000_000)
        start = nmis()
        while nmis() < start + 3:
            guest.run(healthy)
        assert kernel_complaints(guest) == []

        # No program may clear the interrupt flag, so a debugger does it.
        spinner = known_program(guest, 'straight', 2_000_000_000)
        loop = instruction_addresses(guest.dir / spinner, 'straight')
        guest.start(spinner)
        while True:
            guest.qmp('stop')
            state = guest.qmp('human-monitor-command',
                              **{'command-line': 'info registers'})
            if int(re.search(r'RIP=(\w+)', state)[1], 16) in loop:
                break
            guest.qmp('cont')
            time.sleep(0.1)
        assert [*gdb_packets(stub, 'P11=02000000')] == ['OK', 'OK']
        with pytest.raises(GuestError, match='Hard LOCKUP'):
            guest.finish()


GLOBAL_STATUS, GLOBAL_CTL = 0xc0000300, 0xc0000301
ENABLE, TOP_BIT = 1 << 22, 1 << 47
GENERATIONS = {
    'v2': (2, PMUS[ARCH].counters, []), 'core': (0, 6, []),
    'legacy': (0, 4, ['--cpu', 'phenom']),
}


def trace_letters(trace, generation):
    """One letter per event: S stops counters, o reads an overflow that is
    pending, I is its interrupt, and a dot is any other write."""
    for event, msr, value in re.findall(
            r'amd_pmu_(\w+) cpu 0(?: msr (\w+) value (\w+))?', trace):
        msr, value = int(msr or '0', 16), int(value or '0', 16)
        is_control = (0xc0010000 <= msr < 0xc0010004 or
                      0xc0010200 <= msr < 0xc0010220 and msr % 2 == 0)
        if generation == 'v2':
            stops = msr == GLOBAL_CTL and not value
            pending = msr == GLOBAL_STATUS and value
        else:
            stops = is_control and not value & ENABLE
            pending = not is_control and not value & TOP_BIT
        if event == 'interrupt':
            yield 'I'
        elif event == 'write':
            yield 'S' if stops else '.'
        elif event == 'read' and pending:
            yield 'o'


@pytest.mark.parametrize('generation', GENERATIONS)
def test_the_driver_waits_for_a_late_nmi(generation, tmp_path):
    version, counters, options = GENERATIONS[generation]
    trace = tmp_path / 'trace'
    with Guest(ARCH, *options, '--cpu-option', f'amd-pmu={generation}',
               '--fault', 'irq-latency=1000',
               '--qemu-arg', '-D', '--qemu-arg', trace) as guest:
        assert driver_description(guest) == (version, counters)
        assert stat(guest, 'instructions:u',
                    known_program(guest, 'straight', 1000)) == [13006]

        # Each context switch stops the counters, some just after an overflow.
        guest.qmp('trace-event-set-state', name='amd_pmu_*', enable=True)
        record(guest, "--per-thread -e '{instructions/period=20011/,"
               "branches/period=1000000000/,cycles/period=1000000000/}'",
               "bash -c 'for i in {1..600}; do read -t .001 <> <(:); done; :'")
        guest.qmp('trace-event-set-state', name='amd_pmu_*', enable=False)
        assert kernel_complaints(guest) == []

    letters = ''.join(trace_letters(trace.read_text(), generation))
    # The writes that stop three counters, then polls until the NMI comes.
    stops = {len(writes) for writes in re.findall(r'(S+)oo+I', letters)}
    assert stops and max(stops) == (1 if generation == 'v2' else 3)
