# SPDX-License-Identifier: GPL-2.0-or-later
"""Control a run that was started with --name. With no NAME, list the runs."""

import argparse
import json
import os
import re
import socket
import struct
import time
from pathlib import Path
from typing import Any, List

from provision.process import SetupError, progress

from .common import Parser
from .tables import text_table

USAGE = '''perfvm ctl
       perfvm ctl NAME totals [--json] [--interval SECONDS]
       perfvm ctl NAME fault KEY=VALUE...
       perfvm ctl NAME enable|disable [EVENT]
       perfvm ctl NAME snapshot|evlist|ping|stop'''

# launcher/remote.c has the other end.
PREFIX = f'perfvm/{os.geteuid()}/'
MAX_PACKET = 1 << 20
TOTALS = 'cycles', 'instructions', 'branches', 'taken-branches'


class RunEnded(SetupError):
    """There is no run of that name, or no longer."""


def names() -> List[str]:
    sockets = Path('/proc/net/unix').read_text(errors='replace')
    return sorted(set(re.findall(rf' @{PREFIX}([\w.-]+)$', sockets, re.M)))


def ask(name: str, request: str, timeout: float) -> bytes:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as run:
        run.settimeout(timeout)
        try:
            run.connect(f'\0{PREFIX}{name}')
            _, owner, _ = struct.unpack('iIi', run.getsockopt(
                socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            if owner != os.geteuid():
                raise SetupError(f'another user has taken the name {name!r}')
            run.send(os.fsencode(request))
            reply = b''.join(iter(lambda: run.recv(MAX_PACKET), b''))
        except TimeoutError as error:
            raise SetupError(
                f'no answer from {name!r} in {timeout:g} seconds; is a perf '
                'running with --control=$PERFVM_CONTROL?') from error
        except ConnectionResetError:
            reply = b''
        except OSError as error:
            raise RunEnded(f'you have no run named {name!r}; yours are: ' +
                           (', '.join(names()) or 'none')) from error
    if not reply:
        raise RunEnded(f'{name!r} ended before it answered')
    if reply.startswith(b'refused: '):
        raise SetupError(reply.decode(errors='replace').partition(' ')[2])
    return reply


def ask_qemu(name: str, request: str, timeout: float) -> Any:
    reply = json.loads(ask(name, request, timeout))
    if 'error' in reply:
        raise SetupError(reply['error']['desc'])
    return reply['return']


def show_totals(options: argparse.Namespace) -> None:
    cpus = ask_qemu(options.name, 'totals', options.timeout)
    if options.json:
        print(json.dumps({'version': 1, 'time': round(time.time(), 3),
                          'cpus': cpus}), flush=True)
        return
    print(text_table([('CPU', 'Level', *map(str.capitalize, TOTALS)), *(
        (str(cpu['cpu-index']), level['level'],
         *(f'{level[total]:,}' for total in TOTALS))
        for cpu in cpus for level in cpu['totals'])], 2),
        end='\n' if options.interval else '', flush=True)


def follow_totals(options: argparse.Namespace) -> None:
    show_totals(options)
    try:
        while options.interval:
            time.sleep(options.interval)
            show_totals(options)
    except RunEnded:
        pass


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise ValueError(text)
    return float(text)


def main(arguments: List[str]) -> int:
    parser = Parser('ctl', __doc__, USAGE)
    parser.add_argument('name', nargs='?', help=argparse.SUPPRESS)
    parser.add_argument('words', nargs='*', help=argparse.SUPPRESS)
    parser.add_argument('--json', action='store_true',
                        help='print the totals as a line of JSON')
    parser.add_argument('--interval', type=seconds, metavar='SECONDS',
                        help='print the totals until the run ends')
    parser.add_argument('--timeout', type=seconds, default=60,
                        metavar='SECONDS', help='for an answer (default: 60)')
    options, flags = parser.parse_known_intermixed_args(arguments)
    # These are evlist's.
    if set(flags) - {'-v', '-g', '-F'}:
        parser.error(f'unknown option among {" ".join(flags)}')
    action, *rest = options.words + flags or ['totals']
    if not options.name:
        print(*(f'{name}\n' for name in names()), sep='', end='')
    elif action == 'totals' and not rest:
        follow_totals(options)
    elif action == 'fault':
        for setting in rest or ['']:
            ask_qemu(options.name, f'fault {setting}', options.timeout)
    elif ask(options.name, ' '.join(['perf', action, *rest]),
             options.timeout) == b'none':
        progress(f'{action!r} was sent, but this perf does not acknowledge it')
        return 1
    return 0
