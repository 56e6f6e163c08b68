# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the commands that a page of the manual shows.

A block of commands is indented. If they follow a `$`, the other lines are
what they print. There, `...` stands for any text, and a number for any number.
"""

import os
import re
import subprocess
import textwrap

from .launcher import CHECKOUT, TIMEOUT


def examples(page):
    """Each command, and its output or None."""
    text = (CHECKOUT / page).read_text()
    for block in re.findall(r'(?<=\n\n)(?:    .*\n+)+', text):
        block = textwrap.dedent(block).replace('\\\n', '')
        if block.startswith('$ '):
            for example in re.split(r'^\$ ', block, flags=re.M)[1:]:
                yield example.split('\n', 1)
        else:
            yield from ((line, None) for line in block.splitlines() if line)


def pattern_for(output):
    def word_pattern(word):
        if word == '...':
            return '.*?'
        return r'[\d,.]+'.join(map(re.escape, re.split(r'\d[\d,.]*', word)))

    return r'\s*'.join(['', *map(word_pattern, output.split()), ''])


def follow(page, home, leave_out=()):
    """Do as the page says, in a checkout's likeness at `home`."""
    for name in 'perfvm', 'guest-kernel-patches':
        (home / name).symlink_to(CHECKOUT / name)
    cache = subprocess.check_output([CHECKOUT / 'provision/cache-directory'])
    status = count = 0
    for command, output in examples(page):
        if command == 'echo $?':
            assert status == int(output)
            status = 0
            continue
        assert status == 0
        if command.startswith('cat '):
            (home / command.split()[1]).write_text(output)
        elif command not in leave_out:
            result = subprocess.run(
                ['bash', '-c', command], cwd=home, text=True, timeout=TIMEOUT,
                env={**os.environ, 'HOME': home, 'PERFVM_CACHE_DIR': cache},
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT)
            print('$', command, result.stdout, sep='\n')
            assert output is None or re.fullmatch(pattern_for(output),
                                                  result.stdout, re.S)
            status = result.returncode
            count += 1
    assert status == 0
    return count
