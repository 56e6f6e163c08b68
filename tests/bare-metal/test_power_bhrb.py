# SPDX-License-Identifier: GPL-2.0-or-later
"""POWER's branch history, on bare metal."""

import pytest

from harness.bare_metal import BareMetal

MMCRA, MMCR0 = 786, 795
PMAE, FCP, FCH, DISABLE = (1 << 63 - n for n in (37, 34, 63, 26))
IS_TARGET = 2
ENTRIES = 32

pytestmark = pytest.mark.parametrize('generation', [9, 10])

# Each branch, the words from the first to it, and those to an indirect target.
EACH_KIND = '''
    bl 1f
1:  mflr 20; b 2f
2:  cmpd 0, 0; bne .; beq 3f
3:  addi 21, 20, 4 * 8; mtctr 21; bctrl
    addi 21, 21, 4 * 3; mtlr 21; beqlr
    addi 21, 21, 4 * 3; mtctr 21; bctr
'''
CALL, JUMP, CONDITIONAL = [0], [2], [5]
INDIRECT_CALL, CONDITIONAL_RETURN, INDIRECT = [8, 9], [11, 12], [14, 15]
ALL = CALL, JUMP, CONDITIONAL, INDIRECT_CALL, CONDITIONAL_RETURN, INDIRECT


def history(generation, assembly, mmcr0=PMAE, mmcra=0, first='clrbhrb'):
    """Of lines that run in problem state: r20, and the entries, oldest first.
    """
    reads = ''.join(f'mfbhrbe 22, {n}; report 22\n'
                    for n in range(ENTRIES + 1))
    with BareMetal('ppc64le', f'''
            write_spr {MMCRA}, {mmcra}; {first}; write_spr {MMCR0}, {mmcr0}
            enter MSR_HV | MSR_PR; {assembly}; leave
            write_spr {MMCR0}, 0; report 20; {reads}''',
                   '-machine', f'powernv{generation}',
                   '-cpu', f'power{generation},exact-pmu=on') as machine:
        base, *entries = machine.results()
    return base, [entry for entry in entries[::-1] if entry]


@pytest.mark.parametrize('mode, expected', [
    (0, ALL), (1, [CALL, INDIRECT_CALL]), (2, [INDIRECT_CALL]),
    (3, [CONDITIONAL, CONDITIONAL_RETURN])])
def test_the_filter(generation, mode, expected):
    second, entries = history(generation, EACH_KIND, PMAE | FCH, mode << 30)
    assert entries == [second + 4 * (word - 1) + IS_TARGET * n
                       for branch in expected for n, word in enumerate(branch)]


def test_only_power9_records_the_kernel(generation):
    assert bool(history(generation, 'nop', PMAE | FCP)[1]) == (generation == 9)


@pytest.mark.parametrize('mmcr0', [0, PMAE | FCP | FCH])
def test_it_can_be_frozen(generation, mmcr0):
    assert history(generation, EACH_KIND, mmcr0)[1] == []


def test_power10_has_a_switch_and_power9_waits_to_be_used(generation):
    assert [bool(history(generation, EACH_KIND, **options)[1])
            for options in ({'mmcra': DISABLE}, {'first': 'nop'})] == [
        generation == 9, generation == 10]


def test_no_target_outlasts_its_branch(generation):
    _, entries = history(generation, f'.rept 9; {EACH_KIND}; .endr; '
                         '.rept 4; b .+4; .endr', PMAE | FCH)
    assert len(entries) == ENTRIES - 1 and not entries[0] & IS_TARGET
