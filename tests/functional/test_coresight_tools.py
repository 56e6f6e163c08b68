# SPDX-License-Identifier: GPL-2.0-or-later
"""The ways in which people use CoreSight trace, under the stock kernel."""

import re
from pathlib import Path

import pytest

from harness import Guest, opencsd, perfvm
from harness.machines import ETE, ETM, on, on_sinks
from harness.perf import analyse, kernel_complaints, percentages
from harness.qmp import await_migration
from harness.traced_guest import (ARCH, FIRST, Program, aux_records, decoded,
                                  event, kind_of, record)

DEVICES = '/sys/bus/coresight/devices'
TRUNCATED = 1

on_each_kind = on_sinks('tmc_etr0', 'trbe')


@on(ETM)
def test_a_plain_record_and_report_show_samples(guest):
    # Loading it from the share would make most of the trace.
    guest.run(f'cp {guest.compile("profile.c", "-static")} /tmp/profile')
    shares = percentages(guest.run(
        'cd /tmp; perf record -e cs_etm// ./profile 20000 >/dev/null && '
        'perf report --stdio').stdout)
    assert shares['three_quarters'] > shares['one_quarter'] > 0
    assert kernel_complaints(guest) == []


@on_each_kind
def test_report_and_inject_make_the_same_profile(guest, sink):
    program = guest.compile('profile.c')
    record(guest, f'--per-thread -e {event(sink)}', f'{program} 50000')
    shares = percentages(analyse(guest, 'report --stdio --itrace=i1009i'))
    assert shares['three_quarters'] == pytest.approx(
        3 * shares['one_quarter'], rel=0.05)

    analyse(guest, 'inject --itrace=i1009il --strip -o /tmp/injected')
    guest.run('mv /tmp/injected /tmp/perf.data')
    injected = percentages(analyse(guest, 'report --stdio --no-branch-stack'))
    for name in 'three_quarters', 'one_quarter':
        assert injected[name] == pytest.approx(shares[name], abs=2)
    stacks = analyse(guest, 'script -F brstack')
    depths = [len(stack.split()) for stack in stacks.splitlines()]
    # A stack starts afresh after each gap in the trace.
    assert depths.count(64) > 0.8 * len(depths)


FUNCTIONS = 'before', 'opening', 'between', 'closing', 'after'


@on_each_kind
@pytest.mark.parametrize('filters, expected', [
    ('filter between @ {0}', ['between']),
    ('filter before @ {0}, filter closing @ {0}', ['before', 'closing']),
    ('start opening @ {0}, stop closing @ {0}',
     ['opening', 'between', 'closing']),
], ids=['one', 'two', 'start-stop'])
def test_address_filters(guest, sink, filters, expected):
    program = Program(guest, FIRST)
    record(guest, f"--per-thread -e {event(sink)} "
           f"--filter '{filters.format(program)}'", f'{program} filters')
    traced = decoded(guest)
    names = {program.symbols[name]: name for name in FUNCTIONS}
    assert [names[address] for address in traced
            if address in names] == expected * 20
    if 'start' not in filters:
        assert len(traced) == len(expected) * (10 * 3 + 10 * 4)


@on_each_kind
def test_branch_broadcast_decodes_alike(guest, sink):
    program = Program(guest, FIRST)
    traces, sizes = [], []
    for terms in (), ('branch_broadcast',):
        record(guest, f'--per-thread -e {event(sink, *terms)}', f'{program} l')
        traces.append(decoded(guest))
        sizes.append(sum(size for size, _ in aux_records(guest)))
    assert traces[0] == traces[1] and len(traces[0]) > 10_000
    assert sizes[1] > 1.2 * sizes[0]


@on_each_kind
def test_a_snapshot_decodes_alike(guest, sink):
    program = Program(guest, FIRST)
    traces = []
    for mode in '', '-Se -m ,128K':
        record(guest, f'--per-thread {mode} -e {event(sink)}', f'{program} l')
        traces.append(decoded(guest))
    assert traces[0] == traces[1] and len(traces[0]) > 10_000


@on_each_kind
def test_context_ids_name_each_thread(guest, sink):
    program = Program(guest, FIRST)
    record(guest, f'-a -e {event(sink, "timestamp=0")}', f'{program} m')
    rows = [line.split() for line in analyse(
        guest, 'script --itrace=b -F tid,ip').splitlines()]
    owners = [{tid for tid, address in rows if int(address, 16) in
               program.between(f'thread{n}', f'thread{n}_end')}
              for n in (1, 2, 3)]
    assert [len(tids) for tids in owners] == [1, 1, 1]
    assert len(set.union(*owners)) == 3


@on_each_kind
def test_trace_times_lie_between_those_of_other_events(guest, sink):
    program = Program(guest, FIRST)
    record(guest, f'-T -e {event(sink)} -e syscalls:sys_enter_getppid',
           f'{program} windows')
    rows = [line.split() for line in analyse(
        guest, 'script --ns --itrace=b -F time,event,ip').splitlines()]
    calls = [float(row[0][:-1]) for row in rows if 'getppid' in row[1]]
    branches = [float(row[0][:-1]) for row in rows if 'branch' in row[1]
                and int(row[-1], 16) == program.symbols['window']]
    assert len(calls) == len(branches) == 100
    # perf estimates the time of a branch from that of a timestamp nearby.
    assert all(call - 1e-5 < branch < later
               for call, branch, later in zip(calls, branches, calls[1:]))


@on_each_kind
def test_a_cpu_traces_again_after_hotplug(guest, sink):
    program = Program(guest, FIRST)
    traces = []
    for _ in range(2):
        record(guest, f'--per-thread -e {event(sink)}', f'{program} l', cpu=1)
        traces.append(decoded(guest))
        # And the CPU goes away while it is being traced.
        record(guest, f'-a -e {event(sink)}', "sh -c 'for n in 0 1; do "
               "echo $n >/sys/devices/system/cpu/cpu1/online; done'")
    assert traces[0] == traces[1] and len(traces[0]) > 10_000
    assert kernel_complaints(guest) == []


def resident_kib(guest):
    """Of QEMU, which is the launcher's child."""
    pid = guest.process.pid
    child = Path(f'/proc/{pid}/task/{pid}/children').read_text().split()[0]
    return int(re.search(r'RssAnon:\s+(\d+)',
                         Path(f'/proc/{child}/status').read_text())[1])


@on_each_kind
def test_host_memory_does_not_grow_with_the_trace(guest, sink):
    def run(laps):
        program = Program(guest, FIRST, f'-DLONG_LAPS={laps}')
        record(guest, f'--per-thread -Se -m ,128K -e {event(sink)}',
               f'{program} l')
        return resident_kib(guest)

    # The guest touches new pages whatever it does; this trace is 150 MB.
    short = run(1_000_000)
    assert run(30_000_000) - short < 50_000


@pytest.mark.parametrize('sink', ['tmc_etr0', 'trbe'])
def test_a_trace_survives_live_migration(sink, tmp_path):
    options = ('--coresight', kind_of(sink), '--memory', '512M', '--smp', 2,
               '--append', 'isolcpus=1')
    state = f'file:{tmp_path}/state'
    # The program writes a line, and then waits for a byte, twice. perf
    # comes after it, as it would decode taskset with the program's mappings.
    start = f'''cd /tmp; rm -rf ready finished; exec 3<>input 4<>ctl 5<>ack
        (taskset -c 1 ./program k <&3; echo stop >&4) &>ready &
        until [ -s ready ]; do sleep 0.1; done
        (perf record -N -B --no-bpf-event -C 1 -e {event(sink)} \\
            --control fd:4,5; touch finished) &>/dev/null &
        echo ping >&4; read <&5; printf . >&3'''
    finish = '''cd /tmp; printf . >input
        until [ -e finished ]; do sleep 0.1; done'''

    with Guest(ARCH, *options) as source:
        program = Program(source, FIRST)
        source.run(f'cp {program} /tmp/program; cd /; umount {source.dir}; '
                   'mkfifo /tmp/{input,ctl,ack}')
        source.run(start)
        source.qmp('migrate-set-parameters', **{'max-bandwidth': 1 << 40})
        source.qmp('migrate', uri=state)
        await_migration(source)

    with Guest(ARCH, *options, '--qemu-arg=-incoming',
               f'--qemu-arg={state}') as target:
        traces = []
        for commands in [finish], [start, finish]:
            for command in commands:
                target.run(command)
            traces.append(decoded(target, '--comms program'))
    migrated, undisturbed = traces
    assert migrated == undisturbed
    assert program.symbols['kernel_end'] in migrated
    assert migrated[-1] == program.symbols['read_byte'] - 4


@on(ETM)
def test_a_trace_that_overflows_its_sink_is_marked(guest):
    record(guest, f'--per-thread -e {event("tmc_etf0")}',
           f'{Program(guest, FIRST, "-DLONG_LAPS=3000000")} l')
    assert any(flags & TRUNCATED for _, flags in aux_records(guest))


@on(ETM)
@pytest.mark.parametrize('sink, buffer_mode', [
    ('tmc_etr0', 'flat'), ('tmc_etr0', 'tmc-sg'), ('tmc_etf0', None)])
def test_sysfs_capture_decodes_with_the_packet_lister(guest, sink,
                                                      buffer_mode):
    program = Program(guest, FIRST)
    record(guest, f'--per-thread -e {event(sink)}', f'{program} l')
    expected = decoded(guest)

    preference = f'{DEVICES}/tmc_etr0/buf_mode_preferred'
    trace_id, axictl = guest.run(f'''set -e; cd {DEVICES}
        echo {buffer_mode or 'auto'} >{preference}
        echo 1 >etm1/reset
        echo 0 >etm1/addr_idx
        echo {FIRST:#x} {program.symbols['logged_end']:#x} >etm1/addr_range
        echo 1 >{sink}/enable_sink
        echo 1 >etm1/enable_source
        cat etm1/mgmt/trctraceid tmc_etr0/mgmt/axictl
        cd - >/dev/null
        taskset -c 1 {program} l
        echo 0 >{DEVICES}/etm1/enable_source
        cat /dev/{sink} >capture
        echo 0 >{DEVICES}/{sink}/enable_sink
        echo auto >{preference}
    ''').stdout.split()
    if buffer_mode:
        assert bool(int(axictl, 16) & 0x80) == (buffer_mode == 'tmc-sg')
    listing = opencsd.decode((guest.dir / 'capture').read_bytes(),
                             guest.dir / program.path,
                             TRCTRACEIDR=int(trace_id, 16))
    assert listing.instructions == expected


@on(ETM, ETE)
def test_every_sysfs_file_can_be_read(guest):
    guest.run(f'cat {DEVICES}/*/mgmt/* {DEVICES}/*/trcidr/* >/dev/null')
    assert kernel_complaints(guest) == []


def test_funnels_cascade_for_many_cpus(guests):
    guest = guests(ARCH, '--smp', 9)
    assert len(guest.run(f'ls -d {DEVICES}/funnel*').stdout.split()) == 3
    program = Program(guest, FIRST)
    for cpu in 7, 8:
        record(guest, '--per-thread -e cs_etm//u', f'{program} l', cpu)
        assert program.symbols['logged_end'] - 4 in decoded(guest)


def test_the_launcher_can_leave_it_out():
    listing = perfvm('run', '--arch', ARCH, '--coresight', 'off', '--', 'ls',
                     '/sys/bus/event_source/devices', check=True).stdout
    assert 'cs_etm' not in listing and 'armv8_pmuv3' in listing


@pytest.mark.parametrize('arguments, complaint', [
    (('--arch', ARCH, '--coresight', 'on'), 'etm, ete or off'),
    (('--arch', 'x86_64', '--coresight', 'etm'), 'needs --arch aarch64')])
def test_the_launcher_refuses_a_bad_choice(arguments, complaint):
    result = perfvm('run', *arguments, '--', 'true')
    assert result.returncode and complaint in result.stderr
