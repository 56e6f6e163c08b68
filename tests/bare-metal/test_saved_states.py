# SPDX-License-Identifier: GPL-2.0-or-later
"""States that a release saved must load in every later one.

Each of tests/states/ is a program at its checkpoint. A missing state is
written, and its test then fails, so that it is looked at and committed. Never
replace one.
"""

import lzma
from typing import NamedTuple

import pytest

from harness import CHECKOUT, amd, brbe, coresight, spe
from harness.bare_metal import BareMetal, faults, repeatable

LAPS = 1000
SPIN = f'set_laps {LAPS}; 1: lap 1b\n'
SPUN = 2 + 2 * LAPS
INSTRUCTIONS_AT_PLV0 = 0x10001
POWER_DEVICES = ('-device', 'pnv-phb,id=phb,chip-id=0,index=0',
                 '-device', 'pnv-phb-root-port,id=slot0,bus=phb',
                 '-device', 'ipmi-bmc-sim,id=bmc,x-migrate-sel-and-timer=on',
                 '-device', 'isa-ipmi-bt,bmc=bmc,irq=10')


class State(NamedTuple):
    arch: str
    options: tuple
    # Counters are off at the checkpoint, whose length varies.
    assembly: str
    results: list


def devices(arch):
    place = 'bus=slot0' if arch == 'ppc64le' else 'addr=1'
    return (*faults(), '-device', f'exact-counters,{place}')


def amd_spin():
    return (f'write_msr {amd.GLOBAL_CTL}, 1\n{SPIN}'
            f'write_msr {amd.GLOBAL_CTL}, 0\n')


def arm_spin():
    return f'write_register pmcr_el0, 1\n{SPIN}msr pmcr_el0, xzr\n'


def loongarch_spin():
    return (f'write_csr 0x200, {INSTRUCTIONS_AT_PLV0}\n{SPIN}'
            'csrwr $zero, 0x200\n')


def power_spin():
    return f'write_spr 795, 0\n{SPIN}write_spr 795, 1 << 31\n'


def power_state(generation, core_mode):
    """PMC1 counts all instructions, and the thread's IMC those of user mode.
    """
    user_spin = f'enter MSR_HV | MSR_PR; {SPIN}leave\n'
    return State(
        'ppc64le', ('-machine', f'powernv{generation},imc=on', '-cpu',
                    f'power{generation},exact-pmu=on', *POWER_DEVICES),
        f'poke 0x603fc00000000 + 8 * {core_mode}, 0xe8 << 56\n'
        'write_spr 850, (1 << 63) | 0x300000; write_spr 798, 2 << 24\n'
        f'write_spr 787, 0\n{power_spin()}{user_spin}checkpoint\n'
        f'{power_spin()}{user_spin}report_spr 787; report_memory 0x300020\n',
        [2 * (SPUN + 6), 2 * SPUN])


def arm_state(kind, start, end, **registers):
    return State(
        'aarch64', ('-machine', f'virt-10.0,coresight={kind}'),
        coresight.EXACT_COUNTERS_ON +
        'write_register pmevtyper0_el0, 8\n'
        'write_register pmcntenset_el0, 1\n' +
        start + coresight.start_unit(kind, **registers) + arm_spin() +
        coresight.allow(f'before: {SPIN}') + 'checkpoint\n' + arm_spin() +
        coresight.allow(f'after: {SPIN}') + coresight.stop_unit(kind) +
        'report_register pmevcntr0_el0\n' +
        f'set x15, {coresight.EXACT_COUNTERS + 8}; ldr x14, [x15]\n'
        f'report x14\n{end}', [2 * (SPUN + 1), 3])


STATES = {
    'amd-pmu-1': State(
        'x86_64', ('-machine', 'pc-q35-10.0', '-global',
                   'apic-common.vapic=off'),
        f'write_msr {amd.GLOBAL_CTL}, 0\n' +
        amd.program_counter(0, amd.INSTRUCTIONS | amd.EN | amd.OS, -3000) +
        f'{amd_spin()}checkpoint\n{amd_spin()}' +
        amd.report_msrs(amd.ctr(0), amd.STATUS), [2 * (SPUN + 4) - 3000, 1]),
    'loongarch-pmu-1': State(
        'loongarch64', (),
        f'{loongarch_spin()}checkpoint\n{loongarch_spin()}report_csr 0x201\n',
        [2 * (SPUN + 1)]),
    'amd-pmu-15-counters-1': State(
        'x86_64', ('-machine', 'pc-q35-10.0', '-global',
                   'apic-common.vapic=off', '-global',
                   'x86_64-cpu.pmu-counters=15'),
        amd.program_counter(14, amd.INSTRUCTIONS, 1234) + 'checkpoint\n' +
        amd.report_msrs(amd.ctl(14), amd.ctr(14), amd.GLOBAL_CTL),
        [amd.INSTRUCTIONS, 1234, 0x7fff]),
    'loongarch-no-pmu-1': State(
        'loongarch64', ('-cpu', 'la464'),
        'set_laps 1234; checkpoint; report LAPS\n', [1234]),
    'loongarch-repeatable-1': State(
        'loongarch64', (*repeatable(), '-device', 'virtio-serial-pci,addr=2',
                        '-chardev', 'null,id=null', '-device',
                        'lockstep-port,chardev=null'),
        f'{SPIN}rdtime.d $s0, $zero\ncheckpoint\nrdtime.d $t0, $zero\n'
        'sltu $t0, $s0, $t0; report $t0\n', [1]),
    'loongarch-virtio-fs-1': State(
        'loongarch64', ('-device', 'virtio-fs-pci,addr=2,tag=a,path=/usr,'
                        'readonly=on'),
        'set_laps 1234; checkpoint; report LAPS\n', [1234]),
    'arm-etm-1': arm_state(
        'etm', coresight.OPEN_LINKS + coresight.start_etr() +
        coresight.start_tmc(coresight.ETF),
        coresight.stop_tmc(coresight.ETR) +
        coresight.report(coresight.ETR, coresight.RWP)),
    'arm-ete-1': arm_state('ete', coresight.start_trbe(),
                           f'report_register {coresight.TRBPTR}\n'),
    # It traces only while the context ID is not 7.
    'arm-ete-ids-and-cycles-1': arm_state(
        'ete', coresight.start_trbe(), f'report_register {coresight.TRBPTR}\n',
        CONFIGR=0x10, CCCTLR=100, VICTLR=0x202, RSCTLR2=0x160001, CIDCVR0=7),
    'brbe-1': State(
        'aarch64', ('-machine', 'virt-10.0', '-global',
                    'neoverse-n1-arm-cpu.brbe=on'),
        brbe.start(kinds=1 << 21) + 'bl 1f; 1: checkpoint; bl 2f; 2:\n' +
        ''.join(f'report_register {brbe.record_registers(age)[0]}\n'
                for age in range(3)), [0x4000_0000_0243] * 2 + [0]),
    'amd-aperf-1': State(
        'x86_64', ('-machine', 'pc-q35-10.0', '-global',
                   'apic-common.vapic=off', '-global',
                   'x86_64-cpu.pmu-aperf=on'),
        'write_msr 0xe8, 5 << 56; checkpoint; mov $0xe8, %ecx; rdmsr\n'
        f'mov %eax, %edi; {SPIN}rdmsr; sub %edi, %eax; mov %edx, %edi\n'
        'report %eax; shr $24, %edi; report %edi\n',
        [SPUN + 2, 5]),
    'amd-ibs-1': State(
        'x86_64', ('-machine', 'pc-q35-10.0', '-global',
                   'apic-common.vapic=off', '-global',
                   'x86_64-cpu.pmu-ibs=on'),
        f'movl $0x10400, {amd.IBS_LVT}\n' + amd.start_ops(1024) +
        'mov $SPARE + 8, POINTER; .rept 2000; load; .endr; checkpoint\n' +
        amd.report_msrs(amd.IBS_LINEAR) + f'report {amd.IBS_LVT}\n',
        [0x10008, 0x10400]),
    'power9-1': power_state(9, 0x10012200),
    'power10-1': power_state(10, 0x20018680),
    'spe-1': State(
        'aarch64', ('-machine', 'virt-10.0', '-global',
                    'neoverse-n1-arm-cpu.spe=on'),
        spe.start(1 << 20) + f'{SPIN}{spe.STOP}mrs x0, {spe.PMSICR}\n'
        f'checkpoint; write_register {spe.PMSCR}, 2\n{SPIN}{spe.STOP}'
        f'mrs x1, {spe.PMSICR}; sub x0, x0, x1; report x0\n'
        f'report_register {spe.PMBPTR}\n', [SPUN + 1, coresight.BUFFER]),
}


@pytest.mark.parametrize('name', STATES)
def test_the_program_finishes_from_its_state(name):
    state = STATES[name]
    stored = CHECKOUT / f'tests/states/{name}.xz'
    traces = name.startswith('arm-et')
    options = *state.options, *devices(state.arch)
    with (coresight.TraceMachine(name.split('-')[1], state.assembly, *options)
          if traces else
          BareMetal(state.arch, state.assembly, *options)) as machine:
        machine.results()
        if not stored.exists():
            machine.save(machine.dir / 'state')
            stored.write_bytes(lzma.compress(
                (machine.dir / 'state').read_bytes()))
            pytest.fail(f'{stored} was missing, and has been written')
        (machine.dir / 'state').write_bytes(lzma.decompress(
            stored.read_bytes()))
        machine.restore(machine.dir / 'state')
        results = machine.results()
        assert results[:len(state.results)] == state.results
        if traces:
            trace = machine.decode(machine.memory(
                coresight.BUFFER, results[-1] - coresight.BUFFER)).instructions
            assert [trace.count(machine.symbols[label] + 8)
                    for label in ('before', 'after')] == [LAPS, LAPS]
