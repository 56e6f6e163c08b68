# SPDX-License-Identifier: GPL-2.0-or-later
"""In-Memory Collection's registers, memory and flash, on bare metal."""

import functools
import lzma
import operator
import random
import re
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import CHECKOUT
from harness.bare_metal import BareMetal, refusal

LDBAR, ACCUMULATE, TRACE = 850, 1 << 63, 1 << 62
RUN, STOP = 0xe8 << 56, 0xe0 << 56
THREAD_PAGE, CORE_PAGE, BUFFER = 0x300000, 0x302000, 0x400000
INST, INST_USER, INST_KERNEL, INST_GUEST_USER, INST_GUEST_KERNEL, PCYC = range(
    0x18, 0x48, 8)

XSCOM = 0x603fc00000000
# The first core's HTM mode register and event mask, and the second's mode.
SCOMS = {9: (0x10012200, 0x20010aa8, 0x10012300),
         10: (0x20018680, 0x20028400, 0x20014680)}

NEST = (1 << 30) - (4 << 20) + 0x180000
READ_BYTES, WRITTEN_BYTES = NEST + 0x118, NEST + 0x120
STATUS, COMMAND, SPEED, AVAILABLE = range(NEST + 0x3fc00, NEST + 0x3fc20, 8)
RESUME, PAUSE, RESTART = 1, 2, 3

FLASH, USUAL_FLASH_BYTES = 0x60300f0000000, 128 << 20


class Power:
    def __init__(self, generation):
        self.generation = generation
        self.mode, self.mask, self.second_mode = (
            XSCOM + 8 * address for address in SCOMS[generation])
        self.pdbar, self.trace = self.mode + 8 * 0xb, self.mask + 8
        self.start = f'poke {self.mode}, {RUN}\n'
        self.stop = f'poke {self.mode}, {STOP}\n'

    def machine(self, assembly, *arguments, options=''):
        return BareMetal('ppc64le', assembly, '-machine',
                         f'powernv{self.generation},imc=on{options}',
                         '-cpu', f'power{self.generation}', *arguments)

    def results(self, assembly, *arguments, options=''):
        with self.machine(assembly, *arguments, options=options) as machine:
            return machine.results()

    def trace_every(self, ticks):
        return f'poke {self.trace}, {(1 << 32) - ticks << 30}\n'


@pytest.fixture(params=[9, 10], ids=['power9', 'power10'])
def power(request):
    return Power(request.param)


@pytest.fixture
def power9():
    return Power(9)


def ldbar(value):
    return f'write_spr {LDBAR}, {value}\n'


def spin(laps, level=None):
    """2 + 2 * laps instructions, and `level` gets no others."""
    loop = f'set_laps {laps}; 1: lap 1b\n'
    return f'enter {level}; {loop} leave\n' if level else loop


def user(laps):
    return spin(laps, 'MSR_HV | MSR_PR')


def report(*addresses):
    return ''.join(f'report_memory {address}\n' for address in addresses)


def test_scoms_read_back_and_reset(power):
    scoms = power.mode, power.pdbar, power.mask, power.trace
    values = [RUN, CORE_PAGE, 0x0402010000000000, 0x7fffffc142020000]
    writes = ''.join(f'poke {scom}, {value}\n'
                     for scom, value in zip(scoms, values))
    with power.machine(report(*scoms) + writes + report(*scoms)) as machine:
        assert machine.results() == [0] * 4 + values
        machine.reset()
        assert machine.results() == [0] * 4 + values


def test_each_level_has_its_event(power):
    events = (INST_USER, INST_GUEST_USER, INST_GUEST_KERNEL, INST_KERNEL, INST,
              PCYC)
    counts = power.results(
        f'poke {power.pdbar}, {CORE_PAGE}\n' +
        ldbar(ACCUMULATE | THREAD_PAGE) + power.start + user(1000) +
        spin(200, 'MSR_PR') + spin(30, '0') + power.stop +
        report(*(page + event for page in (THREAD_PAGE, CORE_PAGE)
                 for event in events)))
    thread, core = counts[:6], counts[6:]
    assert thread[:3] == [2002, 402, 62]
    assert sum(thread[:4]) == thread[4] == thread[5]
    assert core == thread


def test_a_thread_posts_only_while_enabled_and_its_core_runs(power):
    count = report(THREAD_PAGE + INST_USER, CORE_PAGE + INST_USER)
    assert power.results(
        f'poke {power.pdbar}, {CORE_PAGE}\n' +
        f'poke {THREAD_PAGE + INST_USER}, 5000\n' +
        ldbar(ACCUMULATE | THREAD_PAGE) + user(1) + count +
        power.start + user(4) + count +
        ldbar(THREAD_PAGE) + user(49) + count +
        ldbar(ACCUMULATE | THREAD_PAGE) + count +
        power.stop + user(499) + count) == [
            5000, 0, 5010, 10, 5010, 110, 5010, 110, 5010, 110]


def test_an_ldbar_write_posts_up_to_itself(power9):
    assert power9.results(
        power9.start + ldbar(ACCUMULATE | THREAD_PAGE) + spin(100) + ldbar(0) +
        report(THREAD_PAGE + INST_KERNEL)) == [202 + 6]


@pytest.mark.parametrize('options, interval', [
    ('', 4_000_000), (',imc-interval=1000', 1000)])
def test_posting_is_periodic(power9, options, interval):
    # Another core's loads make nobody post, so they see only whole intervals.
    counts = power9.results(f'''
        set_laps 12; li 4, 0
    1:  peek 3, {THREAD_PAGE + PCYC}
        cmpd 3, 4
        beq 1b
        mr 4, 3
        report 3
        lap 1b
        poke {BUFFER}, 1
        done
    secondary:
        poke {power9.second_mode}, {RUN}
        {ldbar(ACCUMULATE | THREAD_PAGE)}
    1:  peek 3, {BUFFER}
        cmpdi 3, 0
        beq 1b
        halt''', '-smp', '2,cores=2', options=options)
    # Before its first interval ends, the thread may not have set LDBAR.
    assert len({count % interval for count in counts[1:]}) == 1


@pytest.mark.parametrize('threads', ['multi', 'single'])
def test_a_read_of_the_cores_page_includes_a_running_sibling(power9, threads):
    flag = BUFFER
    assert power9.results(
        f'poke {power9.pdbar}, {CORE_PAGE}\n' + power9.start +
        f'poke {flag}, 1; 9: peek 3, {flag}; cmpdi 3, 2; bne 9b\n' +
        report(CORE_PAGE + INST_USER) + f'poke {flag}, 3; done\n'
        f'secondary: 9: peek 3, {flag}; cmpdi 3, 1; bne 9b\n' + user(3000) +
        f'poke {flag}, 2; 9: peek 3, {flag}; cmpdi 3, 3; bne 9b; halt',
        '-smp', '2,threads=2', '-accel', f'tcg,thread={threads}',
        options=',imc-interval=2000000000') == [6002]


def test_siblings_that_read_at_once_do_not_wait_for_each_other(power9):
    reads = f'set_laps 2000; 1: peek 3, {CORE_PAGE + INST}; lap 1b\n'
    assert power9.results(
        f'poke {power9.pdbar}, {CORE_PAGE}\n' + power9.start +
        f'poke {BUFFER}, 1\n' + reads + 'li 3, 42; report 3; done\n'
        f'secondary: 9: peek 3, {BUFFER}; cmpdi 3, 1; bne 9b\n' + reads +
        'halt', '-smp', '4,threads=4') == [42]


@pytest.mark.parametrize('smp, options', [
    ('2,threads=2', ''), ('2,threads=2', ',lpar-per-core=on'),
    ('2,threads=2', ',big-core=on')], ids=['smt', 'one-lpar', 'big-core'])
def test_one_thread_starts_the_engine_for_its_sibling(power, smp, options):
    flag, other_page = BUFFER, THREAD_PAGE + 0x8000

    def wait_for(value):
        return f'9: peek 3, {flag}; cmpdi 3, {value}; bne 9b\n'

    assert power.results(
        f'poke {power.pdbar}, {CORE_PAGE}\n' + wait_for(1) +
        ldbar(ACCUMULATE | THREAD_PAGE) + power.start + f'poke {flag}, 2\n' +
        user(100) + wait_for(3) +
        report(THREAD_PAGE + INST_USER, other_page + INST_USER,
               CORE_PAGE + INST_USER) +
        'done\nsecondary:\n' + ldbar(ACCUMULATE | other_page) +
        f'poke {flag}, 1\n' + wait_for(2) + user(3000) +
        f'poke {flag}, 3; halt', '-smp', smp, options=options) == [
            202, 6002, 6204]


def test_another_cores_engine_counts_nothing_here(power):
    assert power.results(
        ldbar(ACCUMULATE | THREAD_PAGE) + f'poke {power.second_mode}, {RUN}\n'
        + user(10) + report(THREAD_PAGE + INST_USER, power.second_mode),
        '-smp', '2,cores=2') == [0, RUN]


def test_reset_stops_everything(power9):
    source = (
        report(STATUS, READ_BYTES) + f'report_spr {LDBAR}\n' +
        f'poke {THREAD_PAGE + INST_USER}, 0\n' + power9.start + user(10) +
        report(THREAD_PAGE + INST_USER) + f'poke {COMMAND}, {RESUME}\n' +
        ldbar(ACCUMULATE | THREAD_PAGE) + user(10) +
        report(THREAD_PAGE + INST_USER, STATUS))
    with power9.machine(source) as machine:
        assert machine.results() == [2, 0, 0, 0, 22, 1]
        machine.reset()
        assert machine.results() == [2, 0, 0, 0, 22, 1]


# Past RAM, the interrupt controller, the UART, the SCOMs, and all ones.
@pytest.mark.parametrize('address', [
    1 << 30, 0x6030203100000, 0x60300d0010000, XSCOM, 0x203fff800000,
    (1 << 62) - 1], ids=hex)
def test_an_address_outside_ram_harms_nothing(power, address):
    source = (
        f'poke {power.pdbar}, {address}\n' + power.trace_every(1) +
        ldbar(ACCUMULATE | address) + power.start + user(1000) +
        ldbar(TRACE | address) + user(1000) + power.stop +
        f'poke {power.pdbar}, {CORE_PAGE}\n' + power.start +
        ldbar(ACCUMULATE | THREAD_PAGE) + user(10) +
        report(THREAD_PAGE + INST_USER, CORE_PAGE + INST_USER))
    with power.machine(source, '-d', 'guest_errors,unimp') as machine:
        assert machine.results() == [22, 22]
        log = machine.log().splitlines()
    assert [line.split()[1] for line in log if 'not RAM' in line] == [
        'PDBAR', 'LDBAR', 'LDBAR']
    assert [line for line in log if not line.startswith('IMC:')
            and 'invalid/unsupported opcode' not in line] == []


@pytest.mark.parametrize('seed', range(3))
def test_any_register_values_leave_qemu_alive(power, seed):
    chance = random.Random(seed)
    targets = power.mode, power.pdbar, power.mask, power.trace, COMMAND, SPEED
    source = ''
    for _ in range(200):
        # RAM beyond the program's own, up to and past its end, or anything.
        value = chance.getrandbits(14) << 50 | chance.choice([
            chance.getrandbits(50) | 1 << 40, chance.randrange(BUFFER, NEST),
            NEST + 0x3e000, (1 << 30) - 0x2000])
        source += chance.choice(
            [ldbar(value), f'poke {chance.choice(targets)}, {value}\n',
             power.trace_every(chance.randint(1, 50)),
             f'poke {COMMAND}, {chance.randrange(5)}\n']) + spin(100)
    assert power.results(source + 'li 3, 42; report 3',
                         options=',imc-interval=7,imc-trace-tick=1') == [42]


def test_trace_records(power):
    ticks, period = 2, 2 * 509
    words = power.results(
        power.trace_every(ticks) + power.start + ldbar(TRACE | BUFFER) +
        f'enter MSR_HV | MSR_PR; first: .rept {2 * period}; nop; .endr\n'
        'leave\n' + spin(period // 2) + power.stop +
        'set 3, first; report 3\n' +
        report(*range(BUFFER, BUFFER + 4 * 64, 8)))
    first = words.pop(0)
    records = [words[n:n + 8] for n in range(0, 32, 8)]

    # `enter` takes 10 instructions of the first period.
    assert [record[1] for record in records[:2]] == [
        first + 4 * (n * period - 10) for n in (1, 2)]
    assert [record[2] >> 62 for record in records] == [3, 3, 2, 0]
    assert 0 < records[0][0] < records[1][0] < records[2][0]
    assert all(record[7] == record[0] % (1 << 42) for record in records)
    assert records[3] == [0] * 8


def test_a_full_trace_buffer_waits_to_be_rewound(power9):
    end = BUFFER + 0x40000
    times = report(BUFFER, end - 64, end)
    first, last, beyond, *still, rewound, _, _ = power9.results(
        power9.trace_every(1) + power9.start + ldbar(TRACE | BUFFER) +
        spin(100_000) + times + spin(100_000) + times +
        f'poke {BUFFER}, 0\n' + spin(20) + times,
        options=',imc-trace-tick=31')
    assert 0 < first < last < rewound and beyond == 0
    assert still == [first, last, beyond]


# With several CPUs, atomic operations take another path.
@pytest.mark.parametrize('smp', ['1', '2'])
def test_nest_counts_the_bytes_of_each_access(power9, smp):
    accesses = {
        'lbz 3, 0(POINTER)': (1, 0), 'sth 3, 0(POINTER)': (0, 2),
        'ldbrx 3, 0, POINTER': (8, 0), 'stfs 0, 0(POINTER)': (0, 4),
        'lvx 0, 0, POINTER': (16, 0), 'stxv 0, 0(POINTER)': (0, 16),
        'lvewx 0, 0, POINTER': (4, 0), 'dcbz 0, POINTER': (0, 128),
        'li 3, 5; sldi 3, 3, 56; stxvl 0, POINTER, 3': (0, 5),
        'atomic_add': (4, 4), 'dcbt 0, POINTER': (0, 0)}
    facilities = 0x2802000
    source = f'mfmsr 3; set 4, {facilities}; or 3, 3, 4; mtmsrd 3\n' + ''.join(
        f'set_pointer {BUFFER}; set_laps 1000; poke {COMMAND}, {RESTART}\n'
        f'1: {access}; lap 1b; poke {COMMAND}, {PAUSE}\n' +
        report(READ_BYTES, WRITTEN_BYTES) for access in accesses)
    # The command that pauses is itself a store.
    assert power9.results(source, '-smp', smp) == [
        count for read, written in accesses.values()
        for count in (1000 * read, 1000 * written + 8)]


def test_nest_counts_multiple_word_accesses(power9):
    # Only big-endian code may use them.
    assert power9.results(f'''
        set_pointer {BUFFER}; poke {COMMAND}, {RESUME}
        write_spr HSRR1, (MSR_SF_LE & ~1) | MSR_HV
        set 3, 1f; mtspr HSRR0, 3; hrfid
    1:  big_endian 0xbb4f0000   /* lmw 26, 0(POINTER) */
        big_endian 0xbfcf0ffc   /* stmw 30, 4092(POINTER) */
        big_endian 0x7c6f1caa   /* lswi 3, POINTER, 3 */
        leave
        poke {COMMAND}, {PAUSE}
        ''' + report(READ_BYTES, WRITTEN_BYTES)) == [24 + 3, 8 + 8]


def test_nest_control_block(power):
    loads = f'set_pointer {BUFFER}; set_laps 100; 1: load; lap 1b\n'

    def command(number):
        return f'poke {COMMAND}, {number}\n'

    with power.machine(
            report(AVAILABLE, STATUS) + loads + report(READ_BYTES) +
            command(RESUME) + loads + command(PAUSE) + loads +
            report(READ_BYTES) + command(RESUME) + report(STATUS) +
            command(7) + f'poke {STATUS}, 0\n' + report(STATUS) +
            command(PAUSE) + command(RESTART) + loads + loads +
            command(PAUSE) + report(STATUS, READ_BYTES),
            '-d', 'guest_errors') as machine:
        assert machine.results() == [3 << 61, 2, 0, 400, 1, 1, 2, 800]
        log = machine.log()
    assert 'unknown nest command 0x7' in log and 'read-only' in log


def test_query_pmu_shows_each_threads_share(power9):
    with power9.machine(ldbar(ACCUMULATE | THREAD_PAGE) + power9.start +
                        user(10)) as machine:
        machine.results()
        assert {'name': 'CPM_CS_INST_USER', 'value': 22, 'running': True,
                'control': ACCUMULATE | THREAD_PAGE} in machine.qmp(
                    'query-pmu')[0]['counters']


def test_counts_and_trace_go_on_after_migration(power):
    def results(between):
        with power.machine(
                f'poke {power.pdbar}, {CORE_PAGE}\n' + power.trace_every(1) +
                ldbar(ACCUMULATE | THREAD_PAGE) + power.start + user(100) +
                f'poke {COMMAND}, {RESUME}; checkpoint\n' + user(200) +
                report(THREAD_PAGE + INST_USER, CORE_PAGE + INST_USER, STATUS,
                       power.pdbar) + ldbar(TRACE | BUFFER) + spin(1000) +
                power.stop + 'checkpoint\n' + power.start + spin(1000) +
                power.stop + report(*range(BUFFER + 8, BUFFER + 640, 64))
                ) as machine:
            machine.results()
            between(machine)
            counts = machine.results()
            between(machine)
            return counts, machine.results()

    counts, places = results(BareMetal.migrate)
    assert counts == [202 + 402, 202 + 402, 1, CORE_PAGE]
    # There is a record for every 509 of some 4,050 cycles.
    assert len(list(filter(None, places))) == 7
    assert (counts, places) == results(lambda machine: None)


def test_a_sleeping_thread_leaves_the_host_idle(power9):
    def wake_ups(thread):
        status = Path(f'/proc/{thread}/status').read_text()
        return int(re.search(r'\nvoluntary_ctxt_switches:\s+(\d+)', status)[1])

    with power9.machine(ldbar(ACCUMULATE | THREAD_PAGE) + power9.start +
                        f'poke {COMMAND}, {RESUME}',
                        options=',imc-interval=1000') as machine:
        machine.results()
        thread = machine.qmp('query-cpus-fast')[0]['thread-id']
        before = wake_ups(thread)
        time.sleep(1)
        # It may not have been quite asleep yet.
        assert wake_ups(thread) - before < 10


def test_without_imc_ldbar_is_plain_storage(power9):
    assert power9.results(
        ldbar(ACCUMULATE | THREAD_PAGE) + power9.start + user(10) + ldbar(8) +
        f'report_spr {LDBAR}\n' + report(THREAD_PAGE + INST_USER, STATUS),
        options=',imc=off') == [8, 0, 0]


@pytest.mark.parametrize('arguments, cause', [
    (('-machine', 'powernv8,imc=on', '-cpu', 'power8'), 'needs the powernv9'),
    (('-machine', 'imc=on', '-smp', '2,sockets=2'), 'chip 1 has less than'),
    (('-machine', 'imc=on,imc-interval=0'), 'must be from 1 to'),
    (('-machine', 'imc=on,imc-trace-tick=-1'), 'must be from 1 to')])
def test_a_machine_that_cannot_have_imc_is_refused(arguments, cause):
    assert cause in refusal('ppc64le', *arguments)


def checksummed(record):
    words = struct.unpack(f'>{len(record) // 4}I', record)
    return record + struct.pack('>I', functools.reduce(operator.xor, words))


def flash_image(names, blocks=64):
    """A flash of 4 KiB blocks, with one for each partition."""
    table = checksummed(struct.pack('>4s6I16x', b'PART', 1, 1, 128, len(names),
                                    4096, blocks))
    for n, name in enumerate(names, 1):
        table += checksummed(struct.pack('>16s7I80x', name.encode(), n, 1,
                                         0xffffffff, n, 1, 0, 4096))
    return table.ljust(4096 * blocks, b'\x5a')


def read_flash(machine, offset, size):
    machine.qmp('pmemsave', val=FLASH + offset, size=size,
                filename=f'{machine.dir}/dump')
    return (machine.dir / 'dump').read_bytes()


@pytest.mark.parametrize('names', [
    None, ['NVRAM'], ['HBB', 'IMA_CATALOG', 'NVRAM']], ids=str)
def test_the_catalog_joins_any_flash(power, tmp_path, names):
    image = tmp_path / 'flash'
    image.write_bytes(flash_image(names or []))
    flash = (('-drive', f'if=mtd,format=raw,file={image}') if names else
             ('-global', f'pnv-pnor.size={USUAL_FLASH_BYTES}'))
    with power.machine('', *flash) as machine:
        machine.results()
        table = read_flash(machine, 0, 4096)
        entries = [table[48 + 128 * n:][:128]
                   for n in range(int.from_bytes(table[16:20], 'big'))]
        places = {name.rstrip(b'\0').decode(): (4096 * base, 4096 * blocks)
                  for name, base, blocks in (
                      struct.unpack_from('>16s2I', row) for row in entries)}
        partition = read_flash(machine, *places['IMA_CATALOG'])
        if names:
            assert read_flash(machine, *places['NVRAM']) == b'\x5a' * 4096

    assert len(entries) == len({*(names or []), 'IMA_CATALOG'})
    assert all(checksummed(record[:-4]) == record
               for record in (table[:48], *entries))
    cpu, offset, size = struct.unpack_from('>8x3I', partition)
    assert cpu == {9: 0x4e0200, 10: 0x800200}[power.generation]
    catalog = lzma.decompress(partition[offset:offset + size], lzma.FORMAT_XZ)
    assert catalog[:4] == b'\xd0\x0d\xfe\xed' and b'CS_INST_USER' in catalog
    assert image.read_bytes() == flash_image(names or [])


@pytest.mark.parametrize('content, cause', [
    (bytes(1 << 16), 'no valid partition table'),
    (flash_image(['NVRAM'])[:512], 'no valid partition table'),
    (checksummed(struct.pack('>4s6I16x', b'PART', 1, 1, 128, 1 << 31, 4096, 2))
     .ljust(8192), 'no valid partition table'),
    (flash_image([f'P{n}' for n in range(31)]), 'no room')],
    ids=['zeros', 'cut-short', 'endless', 'full'])
def test_a_bad_flash_is_refused(tmp_path, content, cause):
    (tmp_path / 'flash').write_bytes(content)
    assert cause in refusal('ppc64le', '-machine', 'imc=on', '-drive',
                            f'if=mtd,format=raw,file={tmp_path}/flash')


def test_the_manual_has_the_table_of_events():
    subprocess.run([CHECKOUT / 'scripts/imc-docs', '--check'], check=True)
