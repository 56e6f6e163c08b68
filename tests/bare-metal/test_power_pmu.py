# SPDX-License-Identifier: GPL-2.0-or-later
"""The POWER core PMU's registers, on bare metal."""

import random

import pytest

from harness.bare_metal import BareMetal, plugin_path, refusal

CTRL, FSCR, SIER, MMCR2, PMC1, MMCR0, SIAR, MMCR1 = (
    152, 153, 784, 785, 787, 795, 796, 798)
UMMCR0, UPMC1, EBBHR, EBBRR, BESCR = 779, 771, 804, 805, 806
BESCRS, BESCRSU, BESCRR, BESCRRU = range(800, 804)
MMCRA, SDAR = 786, 797
PMC5, PMC6 = PMC1 + 4, PMC1 + 5


def bit(n):
    return 1 << 63 - n


FC, FCS, FCP, PMAE, FCECE, EBE, PMCC_WRITE, PMC1CE, PMCJCE, FCPC = map(
    bit, (32, 33, 34, 37, 38, 43, 44, 48, 49, 51))
C56RUN, PMAO, FC14, FC56, FC14WAIT, FCH = map(bit, (55, 56, 58, 59, 62, 63))
SIPR, SIHV, SIAR_VALID = map(bit, (38, 39, 41))
NEGATIVE = 1 << 31
INSTRUCTIONS = 0x10002

USER, GUEST_USER, GUEST_KERNEL = 'MSR_HV | MSR_PR', 'MSR_PR', '0'


@pytest.fixture(params=[9, 10], ids=['power9', 'power10'])
def generation(request):
    return request.param


@pytest.fixture
def machine_with(generation):
    def start(assembly, *arguments, exact='on'):
        return BareMetal('ppc64le', assembly,
                         '-machine', f'powernv{generation}', '-cpu',
                         f'power{generation},exact-pmu={exact}', *arguments)

    return start


@pytest.fixture
def results(machine_with):
    def run(assembly, *arguments):
        with machine_with(assembly, *arguments) as machine:
            return machine.results()

    return run


def write(spr, value):
    return f'write_spr {spr}, {value}\n'


def report(*sprs):
    return ''.join(f'report_spr {spr}\n' for spr in sprs)


def select(*codes):
    """Linux's codes, each of which names its PMC."""
    mmcr1 = 0
    for code in codes:
        n = (code >> 16) - 1
        mmcr1 |= ((code >> 12 & 15) << 60 - 4 * n |
                  (code >> 10 & 3) << 38 - 2 * n | (code & 255) << 24 - 8 * n)
    return write(MMCR1, mmcr1)


def counted(body, mmcr0=0):
    """The 6 instructions that stop the counters are counted too."""
    return write(MMCR0, mmcr0) + f'{body}\n' + write(MMCR0, FC)


def at(level, instructions):
    return f'enter {level}; .rept {instructions}; nop; .endr; leave\n'


def test_events(results, generation):
    body = '''
        set_laps 100; set_pointer 2f
        jump_to 1f
    2:  return
    1:  call_to 2b; call_pointer; lap 1b'''
    instructions, branches = 5 + 7 * 100 + 6, 1 + 5 * 100
    expected = {code: count for codes, count in [
        ((0x1001e, 0x2001e, 0x3001e, 0x4001e, 0x100f0, 0x200f4), instructions),
        ((0x10002, 0x20002, 0x30002, 0x40002, 0x100fe, 0x400fa), instructions),
        ((0x4d05e, 0x10068), branches), ((0x200fa,), branches - 1),
        ((0x2f04a,), branches if generation == 10 else 0),
        # Other events, or the right selector on another counter or unit.
        ((0x400f6, 0x3d05e, 0x4c05e, 0x14802), 0)] for code in codes}
    source = write(CTRL, 1)
    for code in expected:
        pmc = PMC1 + (code >> 16) - 1
        source += select(code) + write(pmc, 0) + counted(body) + report(pmc)
    source += write(PMC5, 0) + write(PMC6, 0) + counted(body)
    assert results(source + report(PMC5, PMC6)) == [
        *expected.values(), instructions, instructions]


def test_a_read_includes_itself_and_counters_wrap(results):
    assert results(
        select(INSTRUCTIONS) + write(PMC1, (7 << 32) - 2) + write(MMCR0, 0) +
        f'mfspr 3, {PMC1}; nop; mfspr 4, {UPMC1}; report 3; report 4') == [
            0xffffffff, 1]


def test_privilege_filters(results):
    # 10 instructions enter a level, and 4 follow it.
    kernel, body = 3 * 14 + 6, at(USER, 1000) + at(GUEST_USER, 200) + at(
        GUEST_KERNEL, 100)
    cases = [(0, 0, 0), (FCH, 0, kernel), (FCS, 0, 100), (FCP, 0, 1200),
             (FCP | FCPC, 0, 1000), (FCPC, 0, 200), (0, bit(0), 100),
             (0, bit(1), 1200), (0, bit(2), 1000), (0, bit(6), kernel)]
    source, expected = select(INSTRUCTIONS, 0x30002), []
    for mmcr0, mmcr2, frozen in cases:
        # MMCR2's third field is for PMC3 alone.
        source += (write(MMCR2, mmcr2 >> 18) + write(PMC1, 0) +
                   write(PMC1 + 2, 0) + counted(body, mmcr0) +
                   report(PMC1, PMC1 + 2))
        expected += [kernel + 1300 - (frozen if mmcr0 else 0),
                     kernel + 1300 - frozen]
    assert results(source) == expected


def test_freeze_bits_and_the_run_latch(results):
    pmcs = PMC1, PMC1 + 3, PMC5
    cases = [(1, 0, 0, [6, 6, 6]), (1, FC14, 0, [0, 0, 6]),
             (1, FC56, 0, [6, 6, 0]), (1, FC14WAIT, bit(5), [6, 6, 6]),
             (0, 0, 0, [6, 0, 0]), (0, C56RUN, 0, [6, 0, 6]),
             (0, FC14WAIT, 0, [0, 0, 0]), (0, C56RUN, bit(5), [0, 0, 6])]
    source = select(INSTRUCTIONS, 0x400fa) + ''.join(
        write(CTRL, run) + write(MMCR2, mmcr2) +
        ''.join(write(pmc, 0) for pmc in pmcs) + counted('', mmcr0) +
        report(*pmcs) for run, mmcr0, mmcr2, _ in cases)
    assert results(source) == [n for case in cases for n in case[3]]


def overflow_after(events, mmcr0=0):
    return (select(INSTRUCTIONS) + write(PMC1, NEGATIVE - events) +
            write(MMCR0, PMAE | FCECE | PMC1CE | mmcr0))


@pytest.mark.parametrize('level, sier', [
    (USER, SIPR | SIHV), (GUEST_USER, SIPR), (GUEST_KERNEL, 0),
    ('MSR_HV', SIHV)])
def test_an_overflow_samples_the_next_instruction(results, level, sier):
    # A guest takes its own interrupts, big-endian: let it not get that far.
    *registers, first = results(
        overflow_after(10 + 7, EBE) + f'enter {level}\n'
        'first: .rept 20; nop; .endr; leave\n' +
        report(PMC1, MMCR0, SIER, SIAR) + 'set 3, first; report 3')
    assert registers == [NEGATIVE, FC | FCECE | PMC1CE | PMAO | EBE,
                         sier | SIAR_VALID, first + 4 * 7]


def test_the_interrupt_has_no_skid(results):
    *addresses, first = results(
        overflow_after(7, FCH) + f'enter {USER}\n'
        'first: .rept 20; nop; .endr; leave; done; trap_handler\n' +
        report('SRR0', SIAR) + 'set 3, first; report 3')
    assert addresses == [first + 4 * 7] * 2


def test_a_kernel_sample_stays_in_the_kernel(results):
    siar, sier, rfid = results(
        write('SRR1', f'MSR_SF_LE | {USER}') + write('SRR0', '1f') +
        overflow_after(1, FCP) + 'last: rfid; 1: leave; done; trap_handler\n' +
        report(SIAR, SIER) + 'set 3, last; report 3')
    assert (siar, sier) == (rfid, SIHV | SIAR_VALID)


def test_a_negative_counter_alerts_again_with_its_sample(results):
    first, quiet, again, mmcr0 = results(
        overflow_after(2) + 'nop; nop; nop\n' + report(SIAR) +
        write(MMCR0, FC | PMAE | PMCJCE) + write(SIAR, 0) + report(MMCR0) +
        write(MMCR0, PMAE | FCECE | PMC1CE) + report(SIAR, MMCR0))
    assert quiet == FC | PMAE | PMCJCE
    assert again == first != 0 and mmcr0 == FC | FCECE | PMC1CE | PMAO


def test_an_event_based_branch_goes_to_the_program(results):
    enable, occurred = bit(0) | bit(31), bit(63)
    ebbrr, bescr, pmc, first = results(
        write(FSCR, bit(56)) + write(EBBHR, '1f') + write(BESCR, enable) +
        overflow_after(7, FCH | EBE | PMCC_WRITE) + f'enter {USER}\n'
        'first: .rept 20; nop; .endr; leave; done\n'
        f'1: mfspr 3, {EBBRR}; mfspr 4, {BESCR}; mfspr 5, {UPMC1}; leave\n'
        'report 3; report 4; report 5; set 3, first; report 3')
    assert (ebbrr, bescr, pmc) == (first + 4 * 7, occurred, NEGATIVE)


def test_bits_of_bescr_can_be_set_and_cleared(results):
    assert results(
        write(BESCR, bit(0)) + write(BESCRS, bit(62)) + report(BESCR) +
        write(BESCRSU, 3) + report(BESCRR) + write(BESCRRU, 1) +
        report(BESCRS) + write(BESCRR, bit(0) | bit(62)) +
        report(BESCR, BESCRSU)) == [
            bit(0) | bit(62), bit(0) | bit(30) | bit(31) | bit(62),
            bit(0) | bit(30) | bit(62), bit(30), 2]


def test_an_event_in_the_handler_branches_once_it_returns(results):
    # The counter stays negative, so each new alert follows at once. The log
    # needs a name for the exception.
    assert results(
        write(FSCR, bit(56)) + write(EBBHR, '1f') +
        write(BESCR, bit(0) | bit(31)) + 'li 3, 0\n' +
        overflow_after(7, FCH | EBE | PMCC_WRITE) + f'enter {USER}\n'
        '.rept 20; nop; .endr; leave; report 3; done\n'
        '1: addi 3, 3, 1; cmpdi 3, 5; beq 2f\n' + write(UMMCR0, PMAE) +
        write(BESCRR, bit(63)) + write(BESCRS, bit(31)) +
        'rfebb 1\n2: leave; report 3',
        '-d', 'int', '-D', '/dev/null') == [5]


def test_a_program_can_switch_its_own_counters(results):
    assert results(
        select(INSTRUCTIONS) + write(MMCR0, FC | PMCC_WRITE) +
        f'enter {USER}\n' + write(UPMC1, 100) + write(UMMCR0, 0) +
        write(UMMCR0, FC) + f'mfspr 3, {UPMC1}; leave; report 3') == [106]


def test_instructions_that_trap_are_not_counted(results):
    # A write that user code may not make, attn, and an illegal instruction.
    assert results(select(INSTRUCTIONS) + counted(''.join(
        f'enter {USER}; nop; {instruction}\n' for instruction in (
            f'mtspr {UMMCR0}, 3', '.long 0x200', 'illegal')), FCH) +
        report(PMC1)) == [3]


def test_reset_and_query(machine_with):
    source = (report(PMC1, MMCR0) + select(INSTRUCTIONS) + counted('nop') +
              write(MMCR0, FCH))
    with machine_with(source) as machine:
        assert machine.results() == [0, FC]
        assert machine.qmp('query-pmu')[0]['counters'][0] == {
            'name': 'PMC1', 'control': INSTRUCTIONS, 'value': 7,
            'running': True}
        machine.reset()
        assert machine.results() == [0, FC]


def test_an_event_that_is_not_modelled_is_logged(machine_with):
    with machine_with(select(0x100f4) + counted(''), '-d', 'unimp') as machine:
        machine.results()
        assert 'event 0x100f4 is not modelled' in machine.log()


@pytest.mark.parametrize('seed', range(2))
def test_any_register_values_leave_qemu_alive(results, seed):
    chance = random.Random(seed)
    source = ''
    for _ in range(300):
        source += chance.choice([
            write(chance.choice([MMCR0, MMCR1, MMCR2, CTRL, BESCR]),
                  chance.getrandbits(64) & chance.getrandbits(64)),
            select(INSTRUCTIONS, 0x200fa, 0x3001e, 0x4d05e),
            write(chance.randint(PMC1, PMC6), NEGATIVE - chance.randrange(40)),
        ]) + 'set_laps 5; 1: lap 1b\n'
    assert results(source + 'li 3, 42; report 3') == [42]


def test_without_the_option_there_is_no_engine(machine_with):
    with machine_with(counted(''), exact='off') as machine:
        machine.results()
        assert machine.qmp('query-pmu') == []


def test_an_older_cpu_is_refused():
    assert 'needs a POWER9 or later' in refusal(
        'ppc64le', '-machine', 'powernv8', '-cpu', 'power8,exact-pmu=on')


@pytest.mark.parametrize('eligible, place, kind', [
    (5, 0, 1), (7, 1, 2), (1, 1, 2), (0, 3, 0)],
    ids=['loads', 'stores', 'both', 'any'])
def test_a_marked_instruction_is_described(results, eligible, place, kind):
    words, period = 0x400000, 64
    lap = {5: 63, 7: 63, 1: 31, 0: 11}[eligible]
    label, siar, sier, sdar, mmcra = results(
        select(0x400e0) + write(MMCRA, eligible << 4 | 1) +
        write(PMC1 + 3, NEGATIVE - period) + write(MMCR0, PMAE | PMCJCE) +
        f'set_laps 99; set_pointer {words}; nop\n'
        'loop: load; store; addi POINTER, POINTER, 256; lap loop\n' +
        write(MMCR0, FC) + 'set 3, loop; report 3\n' +
        report(SIAR, SIER, SDAR, MMCRA),
        '-plugin', plugin_path('ppc64le', 'perfvm-model'))
    assert siar == label + 4 * place and sier & SIAR_VALID
    assert sier >> 15 & 7 == kind
    assert sdar == (words + 256 * lap) * bool(kind)
    # The load goes to memory, and the store then finds its line.
    assert sier >> 1 & 7 == [0, 4, 1][kind]
    assert (mmcra >> 19 & 127) * 4 ** (mmcra >> 27 & 7) == [0, 200, 1][kind]
