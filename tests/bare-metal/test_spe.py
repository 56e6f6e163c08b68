# SPDX-License-Identifier: GPL-2.0-or-later
"""Arm's Statistical Profiling Extension, on bare metal."""

import pytest

from harness import opencsd, spe
from harness.bare_metal import BareMetal, bare_results, faults, plugin_path
from harness.coresight import BUFFER, PAGE, RAM_END
from harness.spe import PMBPTR, PMBSR, PMSFCR, PMSICR, STOP

WORDS, UART, GIC_PENDING = 0x42000000, 0x09000000, 0x08000200
NON_SECURE_EL1 = 1 << 63 | 1 << 61
SERVICE, EXTERNAL, ABORT = 1 << 17, 1 << 18, 0x24 << 26
RETIRED, L1D_REFILL = 1 << 1, 1 << 3
IRQ_LINE, PPI_5 = f'report_word {GIC_PENDING}\n', 1 << 21
END = f'{STOP}report_register {PMBPTR}\n'


def model():
    return '-plugin', f'{plugin_path("aarch64", "perfvm-model")},prefetch=off'


def loop(laps, step='next_word'):
    """Four instructions lead in, and a lap has five."""
    return f'''set_laps {laps}; set_number POINTER, {WORDS}
        lap: load; store; {step}; lap lap\n'''


class Sampled(BareMetal):
    def __init__(self, assembly, *arguments, cpu='pmu-dither=off'):
        super().__init__('aarch64', assembly, '-d', 'guest_errors', *arguments,
                         cpu=f'spe=on,{cpu}')
        self.lap = opencsd.symbols(self.dir / 'test').get('lap')

    def records(self, end):
        path = self.dir / 'memory'
        self.qmp('pmemsave', val=BUFFER, size=end - BUFFER, filename=str(path))
        return spe.decode(path.read_bytes())

    def places(self, records):
        return [(record['pc'] - NON_SECURE_EL1 - self.lap) // 4
                for record in records]


def test_it_is_announced_only_with_the_property():
    version = 'mrs x0, id_aa64dfr0_el1; ubfx x0, x0, 32, 4; report x0\n'
    assert bare_results('aarch64', version) == [0]
    # An event's bit can be set in a filter only if records may have it.
    identity = version + f'''write_register {spe.PMSEVFR}, -1
        report_register {spe.PMSEVFR}; report_register {spe.PMSIDR}
        report_register {spe.PMBIDR}'''
    old, events, *ids = bare_results('aarch64', identity, cpu='spe=on')
    assert (old, events >> 19, ids) == (3, 0, [0x2605f, 6])
    new, events, *ids = bare_results('aarch64', identity,
                                     cpu='spe=on,spe-v1p4=on')
    assert (new, events >> 19, ids) == (5, 3, [0x202605f, 6])


@pytest.mark.parametrize('options', [(), model()], ids=['alone', 'model'])
def test_each_record_describes_the_instruction_that_ends_its_interval(options):
    control = spe.AT_EL1 | spe.CONTEXT | spe.PHYSICAL | spe.TIME
    with Sampled('write_register contextidr_el1, 77\n' +
                 spe.start(control=control) + loop(2000) + END,
                 *options) as machine:
        records = machine.records(*machine.results())
    assert len(records) == 10005 // 256
    for n, record in enumerate(records, 1):
        lap, place = divmod(256 * n - 5, 5)
        assert machine.places([record]) == [place]
        assert record['context'] == 77 and record['events'] & RETIRED
        if place < 2:
            assert record['memory'] == place
            assert record['virtual'] == WORDS + 8 * lap == (
                record['physical'] - (1 << 63))
        if place == 0:
            misses = bool(options) and lap % 8 == 0
            assert record['source'] == (0xe * misses if options else 0xff)
            assert bool(record['events'] & L1D_REFILL) == misses
            assert record['total'] - record['translation'] == (
                29 + 200 * misses)
        assert record.get('target') == (
            machine.lap + NON_SECURE_EL1 if place == 4 else None)
    times = [record['time'] for record in records]
    assert times == sorted(times)


FILTERS = {
    'loads': ({PMSFCR: 2 | 1 << 17}, {0}),
    'stores-and-branches': ({PMSFCR: 2 | 1 << 16 | 1 << 18}, {1, 4}),
    'events': ({PMSFCR: 1, spe.PMSEVFR: L1D_REFILL | RETIRED}, {0}),
    'not-events': ({PMSFCR: 8, spe.PMSNEVFR: L1D_REFILL}, {1, 2, 3, 4}),
    'latency': ({PMSFCR: 4, spe.PMSLATFR: 30}, {0, 1}),
    'more-latency': ({PMSFCR: 4, spe.PMSLATFR: 31}, {0}),
}


@pytest.mark.parametrize('name', FILTERS)
def test_filters(name):
    settings, places = FILTERS[name]
    with Sampled(''.join(f'write_register {register}, {value}\n'
                         for register, value in settings.items()) +
                 spe.start() + loop(1024, 'next_page') + END,
                 *model()) as machine:
        found = machine.places(machine.records(*machine.results()))
    assert sorted(found) == sorted([*places] * 4)


def test_dither_reaches_every_instruction_and_keeps_the_mean():
    program = spe.start(1280) + loop(256_000, 'nop') + END
    for cpu, places in ('pmu-dither=off', 1), ('pmu-dither=on', 5):
        with Sampled(program, cpu=cpu) as machine:
            found = machine.places(machine.records(*machine.results()))
        assert len(set(found)) == places
        assert len(found) == pytest.approx(1000, abs=3)


def test_the_countdown_runs_at_enabled_levels_and_can_be_restored():
    nops = '.rept 100; nop; .endr\n'
    state = f'{END}report_register {PMSICR}\n'
    with Sampled(spe.start(control=1) + nops + state +
                 spe.start() + nops + state +
                 f'write_register {PMSICR}, 50\n'
                 f'write_register {spe.PMSCR}, 2\n{nops}{state}') as machine:
        assert machine.results() == [BUFFER, 256, BUFFER, 256 - 101,
                                     BUFFER + 64, 256 - 51]


BUFFERS = {
    'full': (BUFFER, PAGE, SERVICE | 1, BUFFER + PAGE),
    'empty': (BUFFER, 0, SERVICE | 1, BUFFER),
    'a-device': (UART, PAGE, SERVICE | ABORT | EXTERNAL | 0x10, UART),
    'past-the-end-of-ram': (RAM_END - PAGE, 2 * PAGE,
                            SERVICE | ABORT | EXTERNAL | 0x10, RAM_END),
}


@pytest.mark.parametrize('name', BUFFERS)
def test_a_buffer_that_takes_no_more_stops_sampling_and_interrupts(name):
    address, size, status, pointer = BUFFERS[name]
    with Sampled(spe.start(address=address, size=size) + loop(10_000, 'nop') +
                 f'{END}report_register {PMBSR}\n{IRQ_LINE}'
                 f'msr {PMBSR}, xzr\n{IRQ_LINE}') as machine:
        assert machine.results() == [pointer, status, PPI_5, 0]
        assert ('spe: the pointer' in machine.log()) == bool(status & ABORT)


def test_discard_mode_writes_nothing_and_a_fault_loses_the_interrupt():
    with Sampled(spe.start(size=4) + loop(1000) + END +
                 spe.start(size=0) + 'set_laps 999; 1: lap 1b\n' +
                 f'report_register {PMBSR}\n{IRQ_LINE}',
                 *faults(irq_loss=100)) as machine:
        assert machine.results() == [BUFFER, SERVICE | 1, 0]


def test_el2_has_its_own_controls():
    with Sampled(spe.start(control=0) + 'write_register s3_4_c9_c9_0, 2\n' +
                 loop(1000) + 'msr s3_4_c9_c9_0, xzr\n' + END, '-machine',
                 'virtualization=on') as machine:
        records = machine.records(*machine.results())
    assert [record['pc'] >> 61 & 3 for record in records] == [2] * 19


def test_migration_loses_no_instruction_and_reset_stops_sampling():
    half = f'write_register {spe.PMSCR}, 2; set_laps 1000; 1: lap 1b; {STOP}'
    with Sampled(f'report_register {spe.PMBLIMITR}\n' + spe.start(control=0) +
                 f'{half}checkpoint\n{half}{END}report_register {PMSICR}'
                 ) as machine:
        assert machine.results() == [0]
        machine.migrate()
        assert machine.results() == [BUFFER + 64 * (4006 // 256),
                                     256 - 4006 % 256]
        machine.reset()
        assert machine.results() == [0]
