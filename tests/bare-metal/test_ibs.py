# SPDX-License-Identifier: GPL-2.0-or-later
"""AMD's Instruction-Based Sampling, on bare metal."""

import pytest

from harness import amd
from harness.amd import (IBS_DATA, IBS_DATA2, IBS_DATA3, IBS_FETCH_CTL,
                         IBS_LINEAR, IBS_LVT, IBS_OP_CTL, IBS_PHYSICAL,
                         IBS_RIP, IBS_TARGET, OP_VALID, report_msrs, start_ops)
from harness.bare_metal import faults, plugin_path

EXACT = 'pmu-ibs=on,pmu-dither=off'
WORDS = 0x100000
LOAD, STORE, L1_MISS, L2_MISS, ADDRESSES_VALID, FOUR_BYTES = (
    1, 2, 1 << 7, 1 << 20, 3 << 17, 3 << 22)
TAKEN_BRANCH = 1 << 35 | 1 << 37


def model(*options):
    return '-plugin', ','.join([str(plugin_path('x86_64', 'perfvm-model')),
                                'prefetch=off', *options])


def loop(laps, step='next_word'):
    """Four instructions lead in, and a lap has five."""
    return f'''set_laps {laps}; set_pointer {WORDS}
        1: load; 2: store; 3: {step}; 4: dec LAPS; 5: jnz 1b\n'''


def test_it_is_announced_only_with_the_property():
    program = '''mov $0x80000001, %eax; cpuid; and $0x400, %ecx; report %ecx
                 mov $0x8000001b, %eax; cpuid; report %eax
              ''' + f'report_msr {amd.IBS_CONTROL}; report {IBS_LVT}'
    assert amd.results(program, cpu=EXACT) == [0x400, 0xbff, 0x100, 0x10000]
    assert amd.results(program) == [0, 0, 0, 0]


@pytest.mark.parametrize('options', [(), model()], ids=['alone', 'model'])
def test_the_instruction_that_ends_the_period_is_described(options):
    periods = range(160, 240, 16)
    results = amd.results(f'report_msr {IBS_DATA3}\n' + ''.join(
        start_ops(period) + loop(100) +
        f'report ${(period - 5) % 5 + 1}b; report $1b\n' +
        report_msrs(IBS_OP_CTL, IBS_RIP, IBS_DATA, IBS_DATA3, IBS_LINEAR,
                    IBS_PHYSICAL, IBS_TARGET) for period in periods),
        *options, cpu=EXACT)[1:]
    for n, period in enumerate(periods):
        (label, first, control, rip, data, data3, linear, physical,
         target) = results[9 * n:9 * n + 9]
        lap, place = divmod(period - 5, 5)
        assert control & OP_VALID and control & amd.OP_ENABLE
        assert rip == label
        assert data >> 32 << 32 == TAKEN_BRANCH * (place == 4)
        assert target == first * (place == 4)
        assert linear == physical == (WORDS + 8 * lap) * (place < 2)
        assert data3 == (place < 2) * (
            (LOAD, STORE)[place % 2] | ADDRESSES_VALID | FOUR_BYTES |
            (0 if options else L1_MISS | L2_MISS))


def test_the_count_is_live_and_can_be_written():
    body = '.rept 100; nop; .endr\n'
    running, written = amd.results(
        start_ops(4096) + body + report_msrs(IBS_OP_CTL) +
        start_ops(4096, 4000 << 32) + body + report_msrs(IBS_OP_CTL),
        cpu=EXACT)
    assert (running >> 32, running & OP_VALID) == (102, 0)
    assert written & OP_VALID


def test_with_timing_the_load_that_stalls_is_tagged():
    periods = range(2000, 2000 + 16 * 20, 16)
    results = amd.results(''.join(
        start_ops(period, 0) + loop(30, 'next_page').replace(
            str(WORDS), str(WORDS + 64 * n)) + 'report $1b\n' +
        report_msrs(IBS_RIP, IBS_DATA2, IBS_DATA3)
        for n, period in enumerate(periods)), *model('timing=on'), cpu=EXACT)
    samples = [results[n:n + 4] for n in range(0, len(results), 4)]
    # The other four instructions have a fiftieth of the cycles.
    loads = [(source, data3 >> 32 & 0xffff)
             for label, rip, source, data3 in samples if rip == label]
    assert len(loads) >= 18 and set(loads) == {(3, 200)}


def test_the_l3_filter_passes_only_misses():
    hits, misses, source = amd.results(
        loop(200) + start_ops(16, amd.OP_L3_MISSES) + loop(1) +
        start_ops(160, amd.OP_L3_MISSES) + loop(2000, 'nop') +
        report_msrs(IBS_OP_CTL) + start_ops(176, amd.OP_L3_MISSES) +
        loop(1000, 'next_page') + report_msrs(IBS_OP_CTL, IBS_DATA2),
        *model(), cpu=EXACT)
    assert (hits & OP_VALID, misses & OP_VALID, source) == (0, OP_VALID, 3)


def test_a_fetch_is_described():
    control, linear, physical, label = amd.results(
        f'report_msr {amd.IBS_FETCH_PHYSICAL}\n'
        f'write_msr {IBS_FETCH_CTL}, {amd.FETCH_ENABLE | 2}\n'
        '.rept 30; nop; .endr; jmp 1f; .balign 256; 1: nop\n' +
        report_msrs(IBS_FETCH_CTL, amd.IBS_FETCH_LINEAR,
                    amd.IBS_FETCH_PHYSICAL) + 'report $1b',
        *model(), cpu=EXACT)[1:]
    complete, l1, physical_valid, l2, l3 = (
        1 << n for n in (50, 51, 52, 58, 61))
    assert linear == physical == label
    assert control == (2 | 2 << 16 | 201 << 32 | amd.FETCH_ENABLE |
                       amd.FETCH_VALID | complete | l1 | physical_valid | l2 |
                       l3)


def sampling(period, laps, middle=''):
    """The handler counts in ESI, and sums the addresses' low bits in EDI."""
    return f'''
        handle 2, nmi; movl $0x400, {IBS_LVT}; xor %esi, %esi; xor %edi, %edi
        {start_ops(period)} {middle}
        set_laps {laps}; 1: nop; nop; lap 1b
        write_msr {IBS_OP_CTL}, 0; report %esi; report %edi; done
    nmi: inc %esi; mov ${IBS_RIP}, %ecx; rdmsr; sub $1b, %eax; bts %eax, %edi
        {start_ops(period)} iret'''


def test_dither_reaches_every_instruction_and_keeps_the_mean():
    # With the IRET, that is a whole number of laps.
    program = sampling(1024, 256_000).replace('iret', 'nop; nop; nop; iret')
    _, same = amd.results(program, cpu=EXACT)
    samples, dithered = amd.results(program, cpu='pmu-ibs=on')
    assert (same.bit_count(), dithered.bit_count()) == (1, 4)
    assert samples == pytest.approx(1_024_000 / 1020, abs=4)


def test_a_handler_that_outlasts_the_period_lets_the_program_run():
    program = sampling(16, 1000).replace('iret', '.rept 99; nop; .endr; iret')
    assert amd.results(program, cpu=EXACT)[0] > 100


def test_faults_delay_or_lose_the_interrupt_but_move_no_sample():
    program = sampling(4096, 1500)
    samples, address = amd.results(program, cpu=EXACT)
    assert samples == 1
    assert amd.results(program, *faults(skid=501, irq_latency=1),
                       cpu=EXACT) == [1, address]
    assert amd.results(program, *faults(irq_loss=100), cpu=EXACT) == [0, 0]


def test_migration_keeps_the_period_and_reset_ends_it():
    program = (report_msrs(IBS_OP_CTL) + f'report {IBS_LVT}\n' +
               f'movl $0x10400, {IBS_LVT}\n' + start_ops(1 << 19) +
               f'write_msr {IBS_FETCH_CTL}, 0x1234\n'
               f'set_laps {1 << 18}; 1: lap 1b; checkpoint\n' +
               report_msrs(IBS_RIP, IBS_FETCH_CTL) + f'report {IBS_LVT}\n'
               'report $1b')
    with amd.machine_with(program, cpu=EXACT) as machine:
        assert machine.results() == [0, 0x10000]
        machine.migrate()
        rip, fetch, lvt, label = machine.results()
        assert (rip, fetch, lvt) == (label + 1, 0x1234, 0x10400)
        assert [counter['name'] for counter in machine.qmp(
            'query-pmu')[0]['counters'][-2:]] == ['IBS_FETCH', 'IBS_OP']
        machine.reset()
        assert machine.results() == [0, 0x10000]
