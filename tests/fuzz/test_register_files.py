# SPDX-License-Identifier: GPL-2.0-or-later
"""Random programs against every register file, under ASan and UBSan.

With two CPUs, the second runs a program of its own, over and over. A target's
`wake` starts it at `secondary`. It begins each round with `started`, for which
the first CPU's `await_round` waits.
"""

import random

import pytest

from harness import amd, brbe, coresight, spe
from harness.bare_metal import BareMetal, faults, plugin_path
from harness.pmus import PMUS
from provision import sanitized
from provision.architectures import ARCHITECTURES

STEPS = 700


def number(rng, bits=64):
    """Edges are likelier than in a plain random number."""
    mask = (1 << bits) - 1
    return mask & rng.choice([
        0, mask, 1, 1 << rng.randrange(bits), -rng.randrange(1, 3000),
        (1 << rng.randrange(bits)) - rng.randrange(300), rng.getrandbits(8),
        rng.getrandbits(bits), rng.getrandbits(bits) & rng.getrandbits(bits)])


def spin(rng):
    return f'set_laps {rng.randrange(1, 3000)}; 1: lap 1b'


class X86:
    arch, cpus = 'x86_64', [f'pmu-ibs=on,{options}' for options in (
        'pmu-dither=off,pmu-aperf=on', 'amd-pmu=core', 'amd-pmu=legacy',
        'pmu-counters=1', 'pmu-counters=15,pmu-aperf=on')]
    options = ()
    # A #GP, and an NMI.
    start = '''handle 13, resume_after; handle 2, resume
               movl $0x400, APIC_LVTPC'''
    end = 'done; resume_after: add $4, %esp; addl $2, (%esp); resume: iret'
    # Both CPUs come through the start-up code, which resets the handlers.
    await_round = 'movl $0, 0x3000; 1: cmpl $0, 0x3000; je 1b'
    wake = '''cmpl $0, APIC_ID; jne secondary
              movl $0, 0x3000; wake_cpu 1
          1:  cmpl $0, 0x3000; je 1b'''
    second_start = f'mov $USER_STACK, %esp; {start}'
    started = 'movl $1, 0x3000'
    msrs = [range(0xc0010000, 0xc0010008), range(0xc0010200, 0xc0010220),
            range(0xc0000300, 0xc0000304), range(0xc0010300, 0xc0010340),
            [0x1d9, 0xc000010e, 0xc000010f, 0xe7, 0xe8, 0xc00000e8],
            range(0xc0011030, 0xc001103e)]
    events = 0x76, 0xc0, 0xc2, 0xc3, 0xc4, 0x40, 0x80, 0x2c, 0x64, 0x45, 0x7aa

    def step(self, rng):
        msr = rng.choice(rng.choice(self.msrs))
        control = (rng.choice(self.events) | 0x430000 |
                   number(rng, 42) & number(rng, 42) & ~0xff)
        return rng.choice([
            f'write_msr {msr}, {number(rng)}',
            f'write_msr {msr}, {number(rng)}',
            f'write_msr {0xc0010200 + 2 * rng.randrange(8)}, {control}',
            amd.start_ops(16 * rng.randrange(99), rng.getrandbits(4) << 16),
            f'write_msr {amd.IBS_FETCH_CTL}, {1 << 48 | rng.randrange(99)}; '
            f'movl ${rng.choice([0x400, 0x10400, 0xff])}, {amd.IBS_LVT}',
            f'mov ${msr}, %ecx; rdmsr', f'mov ${number(rng, 32)}, %ecx; rdpmc',
            spin(rng), f'mov $SPARE, %edi; mov ${rng.randrange(5000)}, %ecx; '
            'rep stosb'])


class LoongArch:
    arch, cpus = 'loongarch64', ['', 'pmu-counters=16,pmu-width=16']
    options = ()
    start = second_start = end = ''
    await_round = '''li.d $t5, 0x300000; st.w $zero, $t5, 0
                 1:  ld.w $t6, $t5, 0; beqz $t6, 1b'''
    # Its address by mail, and an IPI, until it has heard them.
    wake = '''li.d $t4, 0x300000; st.w $zero, $t4, 0
          1:  set $t5, secondary; slli.d $t5, $t5, 32; li.d $t6, 0x10000
              or $t5, $t5, $t6; li.d $t7, 0x1048; iocsrwr.d $t5, $t7
              li.d $t7, 0x1040; iocsrwr.w $t6, $t7
              ld.w $t6, $t4, 0; beqz $t6, 1b'''
    started = 'li.d $t5, 0x300000; st.w $t5, $t5, 0'
    events = 0, 1, 2, 3, 4, 6, 7, 9, 0xc, 0x3c, 0x3f0

    def step(self, rng):
        csr = 0x200 + rng.randrange(rng.choice([8, 64]))
        control = rng.choice(self.events) | rng.getrandbits(5) << 16
        return rng.choice([
            f'write_csr {csr}, {number(rng):#x}',
            f'write_csr {csr & ~1}, {control}', f'csrrd $t5, {csr}', spin(rng),
            f'li.d $t6, {number(rng):#x}; csrxchg $t5, $t6, {csr}'])


class Power:
    arch, cpus = 'ppc64le', ['']
    options = '-machine', 'imc=on,imc-interval=500,imc-trace-tick=1'
    start = second_start = end = wake = ''
    await_round = 'poke 0x300000, 0; 1: peek 28, 0x300000; cmpdi 28, 0; beq 1b'
    started = 'poke 0x300000, 1'
    # The first can't be read.
    sprs = 152, 784, 785, 786, *range(787, 793), 795, 795, 796, 798, 806
    xscom = 0x603fc00000000
    scoms = 0x10012200, 0x1001220b, 0x20010aa8, 0x20010aa9
    nest = (1 << 30) - (4 << 20) + 0x180000

    def step(self, rng):
        # Counts may land anywhere but on the program.
        page = rng.choice([0x400000, (1 << 30) - 0x2000, self.nest,
                           number(rng) | 0x400000])
        scom = self.xscom + 8 * rng.choice(self.scoms)
        return rng.choice([
            f'write_spr {rng.choice(self.sprs)}, {number(rng):#x}',
            f'write_spr 798, {rng.choice([0x1e, 2, 0xf0, 0xfa]) * 0x1010101}',
            f'write_spr 786, {rng.getrandbits(3) << 4 | 1}; '
            f'write_spr 798, 0xe0; '
            f'write_spr 790, {(1 << 31) - rng.randrange(99)}',
            f'mfspr 28, {rng.choice(self.sprs[1:])}',
            rng.choice(['clrbhrb', f'mfbhrbe 28, {number(rng, 10)}']),
            f'write_spr 850, {page | rng.getrandbits(2) << 62:#x}',
            f'poke {scom}, {rng.choice([page, 0xe8 << 56 | page]):#x}',
            f'poke {self.nest + 0x3fc00 + 8 * rng.randrange(5)}, '
            f'{rng.choice([1, 2, 3, number(rng)]):#x}',
            f'peek 28, {rng.choice([scom, 0x400018, self.nest + 0x118])}',
            spin(rng)])


class Arm:
    arch, cpus = 'aarch64', ['spe=on,brbe=on',
                             'spe=on,brbe=on,pmu-counters=31']
    end = '''done; trap_handler
             mrs x16, elr_el1; add x16, x16, 4; msr elr_el1, x16; eret'''
    await_round = '''set x15, 0x47000000; str xzr, [x15]
                 1:  ldr x14, [x15]; cbz x14, 1b'''
    # PSCI's CPU_ON.
    wake = 'set x0, 0xc4000003; mov x1, 1; adr x2, secondary; hvc 0'
    second_start = 'adr x14, vectors; msr vbar_el1, x14'
    started = 'set x15, 0x47000000; str x15, [x15]'
    pmu = [*(f's3_3_c9_c{m}_{n}' for m in (12, 13, 14) for n in range(8)),
           *(f's3_3_c14_c{m}_{n}' for m in (8, 11, 12, 15) for n in range(8)),
           's3_0_c9_c14_1', 's3_0_c9_c14_2']
    profiling = [f's3_0_c9_c{m}_{n}' for m in (9, 10) for n in range(8)]
    records = [brbe.BRBCR, brbe.BRBFCR, brbe.BRBTS, *brbe.INJECTED,
               *brbe.record_registers(0), *brbe.record_registers(31)]

    def __init__(self, kind):
        self.kind = kind
        self.options = ('-machine', f'coresight={kind}', '-global',
                        'coresight-tmc-etf.size=4K', '-device',
                        'exact-counters,addr=1')
        self.start = (coresight.EXACT_COUNTERS_ON +
                      (coresight.OPEN_LINKS +
                       coresight.write(coresight.FUNNEL, (0, 3))) *
                      (kind == 'etm'))

    def address(self, rng):
        return rng.choice([coresight.BUFFER, coresight.BUFFER, number(rng, 40),
                           coresight.RAM_END - coresight.PAGE, coresight.ETR])

    def access(self, rng, device, size):
        offset = rng.randrange(rng.choice([0x40, 0x140, size]))
        width = rng.choice(['b w14', 'h w14', ' w14', ' w14', ' w14', ' x14'])
        value = rng.choice([number(rng), self.address(rng)])
        return (f'set x15, {device + (offset & rng.choice([~3, ~7]))}; '
                f'set x14, {value:#x}; {rng.choice(["ldr", "str"])}{width}, '
                '[x15]')

    def system_register(self, rng, names):
        name = rng.choice(names)
        value = rng.choice([number(rng), self.address(rng), 0x08, 0x11, 0x1e,
                            0x3f])
        return rng.choice([f'write_register {name}, {value:#x}',
                           f'mrs x14, {name}'])

    def trace_hardware(self, rng):
        size = rng.choice([0, 1, 2, 16]) * coresight.PAGE
        if self.kind == 'ete':
            return [coresight.start_trbe(
                self.address(rng) & -coresight.PAGE, size, rng.getrandbits(2),
                rng.getrandbits(2), rng.getrandbits(1)),
                self.system_register(rng, [f's3_0_c9_c11_{n}'
                                           for n in range(8)]),
                self.system_register(rng, [
                    f's2_1_c{rng.randrange(8)}_c{rng.randrange(16)}_'
                    f'{rng.randrange(8)}'])]
        sink = rng.choice([coresight.ETF, coresight.ETR])
        entry = self.address(rng) >> 12 << 4 | rng.getrandbits(2)
        return [coresight.write(sink, (coresight.CTL, 0)) +
                coresight.start_tmc(sink, rng.getrandbits(2)),
                coresight.write(coresight.ETR, (coresight.CTL, 0)) +
                coresight.write(coresight.BUFFER,
                                (4 * rng.randrange(3), entry)) +
                coresight.start_etr(self.address(rng), size,
                                    rng.getrandbits(1)),
                coresight.stop_tmc(sink), self.access(rng, sink, 0x1000),
                self.access(rng, rng.choice([
                    coresight.ETM, coresight.FUNNEL, coresight.REPLICATOR]),
                    0x1000)]

    def step(self, rng):
        settings = {name: number(rng, 32) for name in rng.sample(
            sorted(coresight.UNIT_REGISTERS), 5)}
        if rng.getrandbits(1):
            settings = {**coresight.strobing(number(rng, 8), number(rng, 3)),
                        'CONFIGR': rng.getrandbits(13), **settings}
        restart = (coresight.stop_unit(self.kind) +
                   coresight.start_unit(self.kind, **settings))
        # The second CPU's ETM is on the page after the first's.
        page = coresight.ETM // coresight.PAGE
        return rng.choice([
            self.system_register(rng, self.pmu),
            self.system_register(rng, self.profiling),
            self.system_register(rng, self.records),
            rng.choice([brbe.start(rng.getrandbits(24), rng.getrandbits(23)),
                        brbe.INVALIDATE, brbe.INJECT]),
            spe.start(rng.randrange(999), rng.getrandbits(7),
                      self.address(rng), rng.randrange(3) * coresight.PAGE),
            self.access(rng, coresight.EXACT_COUNTERS, 0x2000),
            restart, restart.replace(f'x15, {page:#x}', f'x15, {page + 1:#x}'),
            coresight.allow(spin(rng)), coresight.allow(spin(rng)),
            *self.trace_hardware(rng)])


TARGETS = {'amd': X86(), 'loongarch': LoongArch(), 'power': Power(),
           'etm': Arm('etm'), 'ete': Arm('ete')}


class Sanitized(BareMetal):
    def program(self, arch):
        return [sanitized.emulator(ARCHITECTURES[arch])]

    def link_flags(self, arch):
        # In flash, where no sink can overwrite it.
        return (('--image-base=0', '-Ttext=0x10000') if arch == 'aarch64'
                else PMUS[arch].bare_flags)


def set_up():
    sanitized.emulator(ARCHITECTURES['x86_64'])


def steps(target, rng):
    return '\n'.join(target.step(rng) for _ in range(STEPS))


def program_for_one(target, rng):
    return [target.start, steps(target, rng), 'checkpoint', steps(target, rng),
            target.end]


def program_for_two(target, rng):
    # Two starts in a row prove that a whole round has run.
    def half():
        return [target.await_round, steps(target, rng), target.await_round]

    return [target.wake, target.start, *half(), 'checkpoint', *half(), 'done',
            'secondary:', target.second_start, 'round:', target.started,
            steps(target, rng), 'jump_to round', target.end]


@pytest.mark.parametrize('cpus', [1, 2], ids=['one-cpu', 'two-cpus'])
@pytest.mark.parametrize('name', TARGETS)
def test_no_program_upsets_qemu(name, cpus, seed, monkeypatch):
    monkeypatch.setenv('ASAN_OPTIONS', 'detect_leaks=0')
    target, rng = TARGETS[name], random.Random(f'{name} {seed}')
    model = plugin_path(target.arch, 'perfvm-model')
    program = (program_for_one if cpus == 1 else program_for_two)(target, rng)
    # POWER's threads share their core's registers.
    threads = cpus if name == 'power' and seed % 4 < 2 else 1
    settings = {fault: rng.choice([0, 0, 1, 50]) for fault in (
        'skid', 'irq_latency', 'irq_loss', 'flush_delay', 'trace_overflow')}
    timing = 'on' if seed % 4 == 3 else 'off'
    with Sanitized(target.arch, '\n'.join(program), *target.options,
                   '-smp', f'{cpus},threads={threads}',
                   *faults(seed=seed, **settings),
                   *('-plugin', f'{model},timing={timing}') * (seed % 2),
                   cpu=rng.choice(target.cpus)) as machine:
        assert machine.results() == []
        assert len(machine.qmp('query-pmu')) == cpus
        machine.migrate()
        assert machine.results() == []
        machine.reset()
        assert machine.results() == []
