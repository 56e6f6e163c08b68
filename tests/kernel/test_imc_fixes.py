# SPDX-License-Identifier: GPL-2.0-or-later
"""A reproducer for each defect of the IMC driver that we patch."""

import errno
import subprocess

import pytest

from harness import Guest
from harness.event_script import (SYSFS, TASK, run_steps, set_online,
                                  sysfs_event)
from harness.perf import kernel_complaints, known_program, record

pytestmark = pytest.mark.parametrize('arch', ['ppc64le'])

BUSY, INVALID = str(errno.EBUSY), str(errno.EINVAL)
BUFFER_SIZE = 8192


@pytest.fixture
def guest(guests, arch):
    """Without its patch, a defect may spoil the guest for the next test."""
    guest = guests(arch, '--smp', '2,cores=2,threads=1')
    yield guest
    if not guest.kernel.startswith('bundled'):
        guest.close()


def core(guest, cpu):
    return 'open', *sysfs_event(guest, 'core_imc', 'CPM_CS_INST'), cpu


def thread(guest):
    return 'open', *sysfs_event(guest, 'thread_imc', 'CPM_CS_INST'), TASK


def imc_counters(guest):
    """The control of these is LDBAR."""
    return [counter for cpu in guest.qmp('query-pmu')
            for counter in cpu['counters'] if counter['name'] == 'CPM_CS_INST']


def test_trace_refuses_what_a_record_lacks(guest):
    program = known_program(guest, 'straight', 1_000_000)
    result = guest.run('perf record -o /tmp/perf.data -g '
                       f'-e trace_imc/trace_cycles/ {program}', check=False)
    assert result.returncode and kernel_complaints(guest) == []


def test_core_events_release_a_core_that_went_offline(guest):
    assert run_steps(guest, core(guest, 1), core(guest, 1), set_online(1, 0),
                     ('close', 0), ('close', 1), set_online(1, 1),
                     thread(guest)) == ['0'] * 3


def test_hotplug_does_not_end_the_exclusion_of_modes(guest):
    assert run_steps(guest, thread(guest), thread(guest), set_online(1, 0),
                     set_online(1, 1), ('close', 0),
                     core(guest, 0)) == ['0', '0', BUSY]


def test_a_refused_core_event_leaves_the_engine_off(guest):
    assert run_steps(guest, thread(guest), core(guest, 0)) == ['0', BUSY]
    assert not any(counter['running'] for counter in imc_counters(guest))


def test_core_and_thread_events_do_not_deadlock(guest):
    core_type, config = sysfs_event(guest, 'core_imc', 'CPM_CS_INST')
    guest.run([guest.compile('imc-lock-race.c'), core_type, thread(guest)[1],
               config, 1500], timeout=120)
    assert kernel_complaints(guest) == []


def test_disabling_a_thread_event_leaves_the_others_counting(guest):
    laps = 1_000_000
    # A context switch would start the posting again, and hide the defect.
    before, after = map(int, run_steps(
        guest, ('real-time',), thread(guest), thread(guest), ('disable', 0),
        ('read', 1), ('spin', laps), ('read', 1))[2:])
    assert after - before > laps / 2


def test_trace_mode_ends_with_its_event(guest):
    record(guest, '-e trace_imc/trace_cycles/', 'true')
    assert not any(counter['control'] >> 62 for counter in imc_counters(guest))


def test_an_offset_must_name_a_counter_in_the_buffer(guest):
    kind = thread(guest)[1]
    assert run_steps(guest, *(
        ('open', kind, offset, TASK) for offset in
        (BUFFER_SIZE - 8, BUFFER_SIZE - 4, BUFFER_SIZE))) == [
            '0', INVALID, INVALID]


CATALOG = '''/dts-v1/;
/ {
    compatible = "ibm,opal-in-memory-counters";
    #address-cells = <1>; #size-cells = <1>;
    none: no-events { };
    one: events { event { reg = <0 8>; event-name = "INST"; }; };
    core@18 {
        compatible = "ibm,imc-counters"; type = <4>; size = <0x2000>;
        reg = <0x18 8>; events-prefix = "CPM_"; events = <&none>;
    };
    thread {
        compatible = "ibm,imc-counters"; type = <1>; size = <0x2000>;
        events-prefix = "CPM_"; events = <&one>;
    };
};
'''


def test_a_catalog_may_lack_events_but_not_a_base(arch, tmp_path):
    subprocess.run(['dtc', '-q', '-o', tmp_path / 'catalog.dtb'], check=True,
                   input=CATALOG, text=True)
    with Guest(arch, '--machine-option',
               f'imc-catalog={tmp_path}/catalog.dtb') as guest:
        assert [name for name in guest.run(f'ls {SYSFS}').stdout.split()
                if name.endswith('_imc')] == ['core_imc']


@pytest.mark.kernel('bundled-lockdep')
def test_a_cpu_comes_online_while_its_sibling_traces(arch):
    with Guest(arch, '--smp', '2,threads=2') as guest:
        guest.run('''
            # Tasks that share an event hand it over without the lock.
            taskset -c 0 perf record -q -NB --no-inherit -o /dev/null \\
                -e trace_imc/trace_cycles/ perf bench sched pipe -l 999999999 &
            until grep -qs sched-pipe /proc/[0-9]*/comm; do sleep 0.1; done
            for state in $(yes 0 1 | head -n 60); do
                echo $state >/sys/devices/system/cpu/cpu1/online
            done
            # One end of the pipe may be gone before its turn.
            killall -9 perf sched-pipe || true''')
        assert kernel_complaints(guest) == []
