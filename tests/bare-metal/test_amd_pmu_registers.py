# SPDX-License-Identifier: GPL-2.0-or-later
"""The counters of AMD's core PMU, on bare metal."""

import pytest

from harness.amd import (ALL_BITS, BRANCHES, CYCLES, EN, GLOBAL_CTL, INT,
                         INSTRUCTIONS, NMI_TO_HANDLER, OS, RANGE, STATUS,
                         STATUS_CLR, STATUS_SET, USER, ctl, ctr, machine_with,
                         program_counter, report_msrs, results, stop_counter)
from harness.bare_metal import faults, refusal

EDGE, INV, GUEST_ONLY, HOST_ONLY = 1 << 18, 1 << 23, 1 << 40, 1 << 41
PERFCTR_CORE = 1 << 23
STOP = 4

# Reports 1 for a #GP at a two-byte instruction, and goes on.
ON_GP = '''
    handle 13, 8f
    jmp 9f
8:  report $1
    add $4, %esp; addl $2, (%esp)
    iret
9:
'''


def cpuid(leaf, *registers):
    return ''.join(f'mov ${leaf}, %eax; cpuid; report %{register}\n'
                   for register in registers)


@pytest.mark.parametrize('cpu, core, eax, ebx', [
    ('', True, 7, 0x106), ('pmu-counters=3,pmu-lbr=off', True, 1, 3),
    ('pmu-max-counters=on', True, 7, 0x10f),
    ('pmu-max-counters=on,pmu-counters=2', True, 7, 0x102),
    ('amd-pmu=core', True, 0, 0), ('amd-pmu=legacy', False, 0, 0),
    ('amd-pmu=off', False, 0, 0), ('amd-pmu=off,pmu=on', False, 0, 0)])
def test_cpuid(cpu, core, eax, ebx):
    ecx, *leaf = results(cpuid(0x80000001, 'ecx') +
                         cpuid(0x80000022, 'eax', 'ebx', 'ecx', 'edx'),
                         cpu=cpu)
    assert (bool(ecx & PERFCTR_CORE), leaf) == (core, [eax, ebx, 0, 0])


@pytest.mark.parametrize('model', ['max', 'qemu64'])
def test_other_cpus_are_as_before(model):
    source = (cpuid(0x80000001, 'ecx') + program_counter(0, EN | OS, 5) +
              report_msrs(ctl(0), ctr(0), GLOBAL_CTL) + '''
        handle 6, 1f
        xor %ecx, %ecx; rdpmc
        done
    1:  report $6''')
    with machine_with(source, '-cpu', model) as machine:
        ecx, *values = machine.results()
        assert machine.qmp('query-pmu') == []
    assert not ecx & PERFCTR_CORE and values == [0, 0, 0, 6]


@pytest.mark.parametrize('cpu, message', [
    ('amd-pmu=on', "must be off, legacy, core or v2, not 'on'"),
    ('pmu-counters=16', 'pmu-counters must be from 1 to 15 with amd-pmu=v2'),
    ('amd-pmu=legacy,pmu-counters=6', 'must be 4 with amd-pmu=legacy'),
    ('amd-pmu=core,pmu-lbr=on', 'pmu-lbr needs amd-pmu=v2'),
    ('vendor=GenuineIntel', 'needs a CPU whose vendor is AuthenticAMD')])
def test_bad_properties_are_refused(cpu, message):
    assert message in refusal('x86_64', cpu=cpu)


def test_registers_keep_their_writable_bits():
    registers = [msr(n) for n in range(6) for msr in (ctl, ctr)]
    assert results(
        report_msrs(*registers, GLOBAL_CTL, STATUS) +
        ''.join(program_counter(n, ALL_BITS, ALL_BITS - n) for n in range(6)) +
        f'write_msr {GLOBAL_CTL}, -2; write_msr {STATUS}, -1\n' +
        report_msrs(*registers, GLOBAL_CTL, STATUS)
    ) == [0] * 12 + [0x3f, 0] + [
        value for n in range(6) for value in (0x30fffd7ffff, RANGE - 1 - n)
    ] + [0x3e, 0]


def test_legacy_registers_are_aliases():
    assert results('write_msr 0xc0010003, 0xc0; write_msr 0xc0010007, 77\n' +
                   program_counter(0, 0x76, 99) +
                   report_msrs(ctl(3), ctr(3), 0xc0010000, 0xc0010004)
                   ) == [0xc0, 77, 0x76, 99]


def test_status_can_be_set_and_cleared():
    assert results(f'''
        write_msr {STATUS_SET}, -1; report_msr {STATUS}
        write_msr {STATUS_CLR}, ~5; report_msr {STATUS}
    ''' + report_msrs(STATUS_SET, STATUS_CLR)) == [1 << 58 | 0x3f, 5, 0, 0]


@pytest.mark.parametrize('cpu, msr, counter', [
    ('', ctl(6), 6), ('', ctr(15), 0x40000000),
    ('pmu-counters=2', 0xc0010006, 2), ('amd-pmu=legacy', ctl(0), 4),
    ('amd-pmu=core', ctr(6), 0xffffffff), ('pmu-max-counters=on', ctl(15), 15),
    ('amd-pmu=core,pmu-max-counters=on', ctl(6), 6)])
def test_an_absent_counter_faults(cpu, msr, counter):
    assert results(ON_GP + f'''
        mov ${msr}, %ecx; rdmsr
        write_msr {msr}, 0
        mov ${counter}, %ecx; rdpmc
        xor %ecx, %ecx; rdpmc
    ''', cpu=cpu) == [1, 1, 1]


@pytest.mark.parametrize('cr4, expected', [(0, 1), (0x100, 0x123456789abc)])
def test_user_mode_needs_pce_for_rdpmc(cr4, expected):
    assert results(program_counter(5, 0, 0x123456789abc) + f'''
        handle 13, 1f
        handle 0x80, 2f
        mov ${cr4}, %eax; mov %eax, %cr4
        enter_user_mode
        mov $5, %ecx; rdpmc
        report_edx_eax
        int $0x80
    1:  report $1
    2:''') == [expected]


# Per lap: 16 instructions, and one of each kind of branch but for 2 returns,
# 2 conditional branches (one never taken) and 4 far transfers.
EVERY_BRANCH = '''
    set_laps 100
1:  call 3f
    mov $3f, %eax; call *%eax
    jmp 4f
3:  ret
5:  lret
6:  iret
4:  mov $7f, %eax; jmp *%eax
7:  lcall $KERNEL_CS, $5b
    int $0x80
    cmp $0, LAPS; jz 1b
    lap 1b
'''
EVERY_INSTRUCTION = 2 + 100 * 16 + STOP


@pytest.mark.parametrize('control, count', [
    (CYCLES, EVERY_INSTRUCTION), (1 << 32 | 0x0120, EVERY_INSTRUCTION),
    (INSTRUCTIONS, EVERY_INSTRUCTION), (0xc1, EVERY_INSTRUCTION),
    (BRANCHES, 1200), (0xc4, 1099), (0xc6, 400), (0xc8, 200), (0xcc, 200),
    (0xd1, 200), (1 << 32 | 0xc9, 1000), (0x2c, 0),
    # Not modelled.
    (0xc3, 0), (0x0825, 0), (INSTRUCTIONS | EDGE, 0),
    # The count mask.
    (BRANCHES | 1 << 24, 1200), (BRANCHES | 2 << 24, 0),
    (BRANCHES | INV, 1200), (INSTRUCTIONS | INV | 1 << 24, 0),
    (BRANCHES | INV | 1 << 24, EVERY_INSTRUCTION - 1200),
    (BRANCHES | INV | 2 << 24, EVERY_INSTRUCTION),
    # No cycle has a stall, or a speculative lock.
    (0xa9, 0), (0xa9 | INV | 1 << 24, EVERY_INSTRUCTION),
    (0x0825 | INV | 1 << 24, EVERY_INSTRUCTION),
    # Outside a nested guest.
    (BRANCHES | HOST_ONLY, 1200), (BRANCHES | GUEST_ONLY, 0),
    (BRANCHES | HOST_ONLY | GUEST_ONLY, 1200),
], ids=hex)
def test_events(control, count):
    assert results('handle 0x80, 6f\n' +
                   program_counter(1, control | EN | OS) + EVERY_BRANCH +
                   stop_counter(1) + report_msrs(ctr(1))) == [count]


def test_event_d1_meant_something_else_before_zen():
    assert results('handle 0x80, 6f\n' + program_counter(1, 0xd1 | EN | OS) +
                   EVERY_BRANCH + report_msrs(ctr(1)),
                   cpu='family=16,amd-pmu=core') == [0]


def test_user_and_os_filters():
    # An instruction that changes the level belongs to the old one.
    assert results('handle 0x80, 1f\n' +
                   program_counter(0, INSTRUCTIONS | EN | USER) +
                   program_counter(1, INSTRUCTIONS | EN | OS) + '''
        enter_user_mode
        filler; filler
        int $0x80
    1:  ''' + stop_counter(1) + report_msrs(ctr(0), ctr(1))) == [3, 6 + STOP]


def test_host_and_guest_filters_around_a_nested_guest():
    vmcb = 'SPARE'
    segments = ''.join(
        f'movl ${attributes << 16 | selector}, {vmcb} + {offset}\n'
        f'movl $-1, {vmcb} + {offset + 4}\n' for offset, selector, attributes
        in [(0x410, 0x8, 0xc9b), (0x420, 0x10, 0xc93)])
    assert results(f'''
        write_msr 0xc0000080, 0x1000            /* EFER.SVME */
        write_msr 0xc0010117, SPARE+0x1000      /* the host's save area */
        movl $3, {vmcb} + 0x10                  /* exit on VMRUN, VMMCALL */
        movl $1, {vmcb} + 0x58                  /* ASID */
        {segments}
        movl $0x1000, {vmcb} + 0x4d0            /* EFER */
        movl $1, {vmcb} + 0x558                 /* CR0 */
        movl $2, {vmcb} + 0x570                 /* EFLAGS */
        movl $2f, {vmcb} + 0x578                /* EIP */
        {program_counter(0, INSTRUCTIONS | EN | OS | GUEST_ONLY)}
        {program_counter(1, INSTRUCTIONS | EN | OS | HOST_ONLY)}
        mov ${vmcb}, %eax; vmrun
        {stop_counter(1)}
        {report_msrs(ctr(0), ctr(1))}
        done
    2:  set_laps 50
    1:  lap 1b
        vmmcall
    ''') == [2 + 2 * 50, 2 + STOP]


@pytest.mark.parametrize('instruction, retires', [
    ('int $0x80', 1), ('int3', 1), ('ud2', 0), ('vmmcall', 0),
    ('div %ebx', 0), ('into', 1), ('int $0x81', 0), ('rdmsr', 0)])
def test_only_calls_retire_by_raising_an_exception(instruction, retires):
    handlers = ''.join(f'handle {vector}, 1f\n'
                       for vector in (0, 3, 4, 6, 11, 13, 0x80))
    assert results(handlers + 'andb $0x7f, IDT + 8 * 0x81 + 5\n' +
                   program_counter(0, INSTRUCTIONS | EN | OS) + f'''
        xor %ebx, %ebx; mov ${ctl(7)}, %ecx; mov $0x7f, %al; inc %al
        {instruction}
        filler; filler; filler
        done
    1:  report_msr {ctr(0)}''') == [4 + retires + 2]


@pytest.mark.parametrize('options', [(), ('-icount', 'shift=0')],
                         ids=['looping', 'stepping'])
@pytest.mark.parametrize('length', [0, 1, 2, 65537, 200_000])
def test_rep_is_one_instruction_and_a_cycle_per_iteration(length, options):
    assert results(f'write_msr {GLOBAL_CTL}, 0\n' +
                   program_counter(0, INSTRUCTIONS | EN | OS) +
                   program_counter(1, CYCLES | EN | OS) +
                   program_counter(2, BRANCHES | EN | OS) + f'''
        write_msr {GLOBAL_CTL}, 7
        mov $SPARE, %edi; mov ${length}, %ecx
        rep stosb
        write_msr {GLOBAL_CTL}, 0
    ''' + report_msrs(ctr(0), ctr(1), ctr(2)), *options) == [
        3 + STOP, 2 + max(length, 1) + STOP, 0]


@pytest.mark.parametrize('period', [3, 4, 1000, 70_000])
def test_cycles_overflow_inside_rep(period):
    assert results(NMI_TO_HANDLER +
                   program_counter(0, CYCLES | EN | OS | INT, -period) + '''
        mov $SPARE, %edi; mov $100000, %ecx
        rep stosb
        done
    nmi:
        report %ecx''') == [100_000 - (period - 2)]


def overflow_then_nops(period, control=INSTRUCTIONS, nops='.fill 2000,1,0x90'):
    """Reports the bytes that ran before the NMI, then the status."""
    return NMI_TO_HANDLER + program_counter(
        3, control | EN | OS | INT, -period) + f'''
    start:
        {nops}
        done
    nmi:
        pop %eax; sub $start, %eax; report %eax
        report_msr {STATUS}
    '''


@pytest.mark.parametrize('period', [1, 2, 511, 512, 1500])
@pytest.mark.parametrize('latency', [0, 1, 300])
def test_an_overflow_interrupts_after_exactly_its_latency(period, latency):
    assert results(overflow_then_nops(period),
                   *faults(irq_latency=latency)) == [period + latency, 8]


def test_ipis_from_another_cpu_delay_no_nmi():
    # The task priority holds the IPIs back, so they only make the CPU look.
    assert results(f'''
        cmpl $0, APIC_ID; jne second_cpu
        movl $0xff, APIC_TPR; wake_cpu 1
    1:  cmpl $0, SPARE; je 1b
        {NMI_TO_HANDLER}
        xor %esi, %esi; xor %edi, %edi; set_laps 100000
        {program_counter(0, INSTRUCTIONS | EN | OS | INT)}
    1:  write_msr {ctr(0)}, -2
        nop; nop
    overflow:
        nop; lap 1b
        report %esi; report %edi
        done
    nmi:
        cmpl $overflow, (%esp); jne 1f
        inc %esi; iret
    1:  inc %edi; iret
    second_cpu:
        movl $1, SPARE
    1:  movl $0x40, APIC_ICR; jmp 1b
    ''', '-smp', '2') == [100_000, 0]


def test_an_inverted_count_overflows_exactly():
    # Every third instruction is a branch, of two bytes.
    assert results(overflow_then_nops(
        101, BRANCHES | INV | 1 << 24,
        '.rept 100; nop; nop; jmp .+2; .endr')) == [50 * 4 + 1, 8]


@pytest.mark.parametrize('latency', [0, 1_000_000])
def test_an_overflow_wakes_a_halted_cpu(latency):
    assert results(overflow_then_nops(2, nops='nop; hlt; nop'),
                   *faults(irq_latency=latency)) == [2, 8]


@pytest.mark.parametrize('shadow, length', [('sti', 1), ('mov %eax, %ss', 2)])
def test_the_nmi_waits_out_an_interrupt_shadow(shadow, length):
    assert results(overflow_then_nops(
        2, nops=f'mov %ss, %eax; {shadow}; nop; nop; nop')
    ) == [2 + length + 1, 8]


def test_a_fixed_vector_waits_for_sti_and_counts_as_an_interrupt():
    assert results('handle 0x40, 1f; movl $0x40, APIC_LVTPC\n' +
                   program_counter(1, 0x2c | EN | OS) +
                   program_counter(2, BRANCHES | EN | OS) +
                   program_counter(0, INSTRUCTIONS | EN | OS | INT, -1) + '''
        nop; nop; sti; nop; nop
        done
    1:  ''' + report_msrs(ctr(0), ctr(1), ctr(2)) + 'report APIC_LVTPC') == [
        3 + 2, 1, 0, 0x40]


@pytest.mark.parametrize('control, entry', [(0, 0x400), (INT, 0x10400)])
def test_an_overflow_sets_its_status_without_an_interrupt(control, entry):
    assert results(f'movl ${entry}, APIC_LVTPC\n' +
                   program_counter(4, INSTRUCTIONS | EN | OS | control, -2) +
                   report_msrs(STATUS)) == [1 << 4]


def test_an_overflow_inside_the_nmi_handler_is_not_lost():
    assert results(NMI_TO_HANDLER + 'xor %ebx, %ebx\n' +
                   program_counter(1, INSTRUCTIONS | EN | OS | INT, -15) +
                   program_counter(0, INSTRUCTIONS | EN | OS | INT, -1) + f'''
        nop; nop
        report %ebx
        done
    nmi:
        inc %ebx
        report_msr {STATUS}
        write_msr {STATUS_CLR}, 1
        iret
    ''') == [1, 2, 2]


def test_reset_clears_everything():
    registers = report_msrs(ctl(0), ctr(0), GLOBAL_CTL, STATUS)
    with machine_with(registers + f'''
            write_msr {GLOBAL_CTL}, 0; write_msr {STATUS_SET}, 1
            {program_counter(0, CYCLES | EN | OS, 5)}''') as machine:
        assert machine.results() == [0, 0, 0x3f, 0]
        machine.reset()
        assert machine.results() == [0, 0, 0x3f, 0]


def test_init_clears_nothing():
    assert results(f'''
        incl SPARE; cmpl $1, SPARE; jne 1f
        {program_counter(2, 0xc3, 1234)}
        write_msr {GLOBAL_CTL}, 5
        movl $0x44500, APIC_ICR     /* INIT, to this CPU */
        jmp .
    1:  ''' + report_msrs(ctl(2), ctr(2), GLOBAL_CTL)) == [0xc3, 1234, 5]


def test_migration_keeps_counts_and_a_pending_overflow():
    laps = 1_000_000
    spin = f'set_laps {laps}; enter_user_mode; 1: lap 1b; int $0x80\n'
    source = NMI_TO_HANDLER + f'''
        {program_counter(0, INSTRUCTIONS | EN | USER | INT, -3 * laps)}
        {program_counter(1, BRANCHES | EN | USER)}
        write_msr {STATUS_SET}, 0x20
        handle 0x80, 2f
        {spin}
    2:  checkpoint
        {spin}
    nmi:
    ''' + report_msrs(ctr(0), ctr(1), STATUS)
    with machine_with(source) as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [0, laps + 1 + (laps - 1) // 2, 0x21]


def test_fifteen_counters_count_overflow_and_migrate():
    counters = range(15)
    spin = (f'write_msr {GLOBAL_CTL}, -1; set_laps 100; 1: lap 1b\n'
            f'write_msr {GLOBAL_CTL}, 0\n')
    source = f'write_msr {GLOBAL_CTL}, 0\n' + ''.join(
        program_counter(n, BRANCHES | EN | OS, n - 210) for n in counters
    ) + f'{spin}checkpoint\n{spin}' + report_msrs(*map(ctr, counters), STATUS)
    with machine_with(source, cpu='pmu-counters=15') as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [
            *((n - 10) % RANGE for n in counters), 0x7c00]


def test_migration_keeps_an_interrupt_that_is_on_its_way():
    latency = 1_000_000_000
    source = NMI_TO_HANDLER + program_counter(
        0, CYCLES | EN | OS | INT, -1) + f'''
        checkpoint
        jmp .
    nmi:
        report_msr {ctr(0)}'''
    with machine_with(source, *faults(irq_latency=latency)) as machine:
        machine.results()
        machine.migrate()
        assert machine.results() == [latency + 2]


def test_aperf_and_mperf_count_each_cycle():
    aperf, mperf, alias = 0xe8, 0xe7, 0xc0000000

    def read(laps):
        with machine_with(
                f'write_msr {aperf}, 1 << 40; set_laps {laps}; 1: lap 1b\n' +
                report_msrs(aperf, mperf, alias + aperf, alias + mperf),
                cpu='pmu-aperf=on') as machine:
            return machine.results()

    short, long = read(1), read(1001)
    assert [b - a for a, b in zip(short, long)] == [2000] * 4
    assert [value >> 40 for value in short] == [1, 0, 0, 0]


@pytest.mark.parametrize('setting', ['on', 'off'])
def test_aperf_is_announced_only_where_it_counts(setting):
    leaf_6, leaf_7, aperf = results(
        'mov $6, %eax; cpuid; report %ecx\n'
        'mov $0x80000007, %eax; cpuid; report %edx\n' +
        report_msrs(0xe8), cpu=f'pmu-aperf={setting}')
    assert [leaf_6 & 1, leaf_7 >> 10 & 1, aperf > 0] == [setting == 'on'] * 3
