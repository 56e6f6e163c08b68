# SPDX-License-Identifier: GPL-2.0-or-later
"""perf decodes the very instructions that QEMU's own logs say have run."""

import re

import pytest

from harness.logged_guest import (MODES, LoggedGuest,
                                  assert_threads_are_traced, only)
from harness.perf import kernel_complaints
from harness.processes import wait_until
from harness.traced_guest import (FIRST, PAUSED, SINKS, TRIGGERS, Program,
                                  decoded, event, record, record_command)

RCU_BARRIER = 'echo 1 >/sys/module/rcutree/parameters/do_rcu_barrier'


def name_of(machine):
    return '{}-{}'.format(*machine)


@pytest.fixture(scope='module', ids=name_of,
                params=[(sink, vcpus) for vcpus in (1, 4) for sink in SINKS])
def vm(request, guests, tmp_path_factory):
    return LoggedGuest(guests, tmp_path_factory.getbasetemp(), *request.param)


@pytest.mark.parametrize('mode', ['per-thread', 'system-wide'])
def test_loops_calls_faults_signals_and_exec(vm, mode):
    first, second = vm.first, vm.second
    code = first.between('tour', 'after_exec'), second.between('after_exec',
                                                               'threads')
    vm.forget()
    record(vm.guest, f'{MODES[mode]} -e {event(vm.sink)}',
           f'{first} tour {second} e', cpu=vm.vcpus - 1)
    traced, executed = only(decoded(vm.guest), *code), only(vm.executed(),
                                                            *code)

    # The plugin logs attempts, and trace only those that succeed.
    retries = {first.symbols[f'faults_{how}']: count for how, count in
               [('once', 10), ('by_signal', 10), ('for_good', 0)]}
    assert {address: traced.count(address) for address in retries} == retries
    assert len(executed) > 25_000
    assert ([address for address in traced if address not in retries] ==
            [address for address in executed if address not in retries])


def test_threads_system_wide(vm):
    assert_threads_are_traced(vm, 'system-wide')


# The stock driver loses trace when CPUs share a TMC in this mode. That case
# is in tests/kernel/test_coresight_fixes.py.
@pytest.mark.parametrize('vm', [*((sink, 1) for sink in SINKS), ('trbe', 4)],
                         indirect=True, ids=name_of)
def test_threads_per_process(vm):
    assert_threads_are_traced(vm, 'per-process')


def set_log(guest, items):
    guest.qmp('human-monitor-command', **{'command-line': f'log {items}'})


class Doubtful(int):
    """The address of a block that may not have run."""


def blocks_entered(log, cpu):
    """What `-d exec` logged, less the blocks that an interrupt kept out."""
    addresses, latest = [], {}
    for number, block, address in re.findall(
            r'^(?:Trace (\d+):|Stopped .* before) (\w+) \[(?:\w+/)?(\w+)', log,
            re.M):
        if number:
            latest[int(number)] = block
            addresses += [int(address, 16)] * (int(number) == cpu)
        elif latest.get(cpu) == block:
            # The line names no CPU, and several may spin in the same block.
            if list(latest.values()).count(block) > 1:
                addresses[-1] = Doubtful(addresses[-1])
            else:
                addresses.pop()
                del latest[cpu]
    return addresses


def assert_same_path(instructions, blocks, vectors):
    """Trace may jump only to the next block, and must visit every block."""
    # A loop's head can be passed before it begins a block, so keep every
    # number of blocks that may have been entered so far.
    entered, previous = {0}, 0
    for address in instructions:
        following = set(entered) if address == previous + 4 else set()
        for n in entered | {n + 1 for n in entered if n < len(blocks) and
                            isinstance(blocks[n], Doubtful)}:
            # A block may be entered again to retry an instruction.
            while blocks[n:n + 1] == [previous] != [address]:
                n += 1
            # One whose first instruction faults runs nothing.
            if address in vectors and blocks[n:n + 1] != [address]:
                n += 1
            if blocks[n:n + 1] == [address]:
                following.add(n + 1)
        assert following, (f'{previous:#x} -> {address:#x}, not',
                           [hex(block) for block in blocks[max(entered):][:3]])
        entered, previous = following, address
    assert len(blocks) in entered


def stretch(addresses, program):
    start = addresses.index(program.symbols['kernel_begin'])
    end = addresses.index(program.symbols['kernel_end'])
    return addresses[start:end + 1]


def test_user_and_kernel_together(vm):
    guest, cpu = vm.guest, vm.vcpus - 1
    if vm.vcpus == 1:
        program, mode = vm.first, '--per-thread'
    else:
        program, mode = Program(guest, FIRST, '-DNAP'), '-a'
    vectors = int(guest.run("grep -m1 ' vectors$' /proc/kallsyms")
                  .stdout.split()[0], 16)
    vm.forget()

    both = event(vm.sink, PAUSED, 'contextid', levels='')
    recording = record_command(f'{mode} --kcore -e {both} {TRIGGERS}',
                               f'{program} k </proc/$$/fd/0', cpu)
    # perf can't decode modules, so their callbacks must have run by then.
    guest.start(f'set -o pipefail; {recording} | '
                f'{{ read; {RCU_BARRIER} && echo; }}')
    assert guest.process.stdout.read(1) == b'\n'
    # The log is long, so it runs only between the program's two reads.
    set_log(guest, 'exec,nochain')
    guest.process.stdin.write(b'.')
    last_block = f'/{program.symbols["kernel_end"]:016x}/'
    wait_until(lambda: last_block in vm.new_log())
    set_log(guest, 'plugin,guest_errors')
    guest.process.stdin.write(b'.')
    guest.finish()

    blocks = stretch(blocks_entered(vm.new_log(), cpu), program)
    traced = stretch(decoded(guest), program)
    assert sum(address >> 63 for address in traced) > 5000
    assert_same_path(traced, blocks, range(vectors, vectors + 2048, 128))
    assert kernel_complaints(guest) == []
