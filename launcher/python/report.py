# SPDX-License-Identifier: GPL-2.0-or-later
"""Print a guest's perf.data as text, with its symbols resolved."""

import os
from typing import List

from . import recording
from .common import Parser


def main(arguments: List[str]) -> int:
    parser = Parser('report', __doc__, 'perfvm report [-i FILE] [OPTION...] '
                    '[-- OPTION OF PERF REPORT...]')
    recording.add_input_option(parser)
    ours, perfs = recording.split_at_dashes(arguments)
    options, run_options = parser.parse_known_args(ours)
    command = recording.perf_command(options.input, run_options, 'report',
                                     '--stdio', *perfs)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.pop('TERM', None)
    os.execv(command[0], command)
