# SPDX-License-Identifier: GPL-2.0-or-later
"""The exact-counters device, on AArch64, whose SVE moves the most bytes."""

from harness.bare_metal import BareMetal, plugin_path
from harness.coresight import BUFFER, EXACT_COUNTERS, EXACT_COUNTERS_ON
from harness.processes import wait_until

RUN, COUNTS = EXACT_COUNTERS + 8, EXACT_COUNTERS + 0x800
BRANCHES, BYTES_READ, LOADS = 2, 10, 13
VECTOR_BYTES, PIECE_BYTES = 256, 16


def machine_with(assembly, *arguments):
    return BareMetal('aarch64', EXACT_COUNTERS_ON + assembly,
                     '-device', 'exact-counters,addr=1', *arguments)


def run(*events):
    return (f'set x15, {RUN}; mov x14, {sum(1 << n for n in events)}\n'
            'str x14, [x15]\n')


def read(register, event):
    return f'set x15, {COUNTS + 32 * event + 16}; ldr {register}, [x15]\n'


def report_growth(event, assembly):
    return (read('x0', event) + assembly + read('x1', event) +
            'sub x0, x1, x0; report x0\n')


def vector_loads(event, laps, blocks, *arguments):
    """How far the event grows over them and one read of the device."""
    with machine_with(f'''
            .arch armv8.2-a+sve
            write_register cpacr_el1, 0x330000; isb
            write_register zcr_el1, {VECTOR_BYTES // 16 - 1}; isb
            set x2, {BUFFER}
            ''' + run(event) + report_growth(event, f'''
            set_laps {laps}
        1:  .irp loads, {", ".join(map(str, blocks))}
            .rept \\loads; ldr z0, [x2]; .endr
            b . + 4
            .endr
            lap 1b
            '''), '-cpu', 'max,exact-pmu=on', *arguments) as machine:
        return machine.results()


def test_the_longest_vectors_lose_no_bytes():
    # More than a countdown of 32 bits could take, in 2^24 instructions.
    laps, loads = 90_000, 100
    assert vector_loads(BYTES_READ, laps, [loads]) == [
        laps * loads * VECTOR_BYTES + 8]


def test_a_block_of_the_longest_vectors_fits_in_the_models_log():
    # The short ones leave the log nearly full for the long ones.
    laps, blocks = 10, [120, 200, 100, 300, 110, 500]
    model = plugin_path('aarch64', 'perfvm-model')
    assert vector_loads(LOADS, laps, blocks, '-plugin', model) == [
        laps * sum(blocks) * VECTOR_BYTES // PIECE_BYTES + 1]


def add_snapshot_disk(machine):
    path = machine.dir / 'disk'
    path.touch()
    machine.qmp('blockdev-add', driver='file', filename=str(path),
                **{'node-name': 'file'})
    machine.qmp('blockdev-create', **{'job-id': 'format'},
                options={'driver': 'qcow2', 'file': 'file', 'size': 0})
    wait_until(lambda: machine.qmp('query-jobs')[0]['status'] == 'concluded')
    machine.qmp('blockdev-add', driver='qcow2', file='file',
                **{'node-name': 'disk'})


def test_events_run_on_after_loadvm():
    # Long enough for the engine to drop what nobody has asked it to keep.
    laps = 100_000_000
    with machine_with(run(BRANCHES) + 'checkpoint\n' + report_growth(
            BRANCHES, f'set_laps {laps}; 1: lap 1b\n')) as machine:
        machine.results()
        machine.qmp('stop')
        add_snapshot_disk(machine)
        # The second resets the machine, and then loads RUN.
        for command in 'savevm', 'loadvm':
            assert machine.qmp('human-monitor-command',
                               **{'command-line': f'{command} state'}) == ''
        machine.qmp('cont')
        assert machine.results() == [laps]
