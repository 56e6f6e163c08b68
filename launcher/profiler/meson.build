# SPDX-License-Identifier: GPL-2.0-or-later

needs = [results, dependency('libdw', version: '>=0.188'),
         dependency('zlib'), dependency('libzstd'),
         cc.find_library('iberty')]
sources = files(
  'binary.c',
  'call-stack.c',
  'charge.c',
  'code.c',
  'copies.c',
  'dumps.c',
  'flow.c',
  'gather.c',
  'go-table.c',
  'guest-files.c',
  'only.c',
  'positions.c',
  'process.c',
  'profiler.c',
  'ranges.c',
  'rows.c',
  'symbols.c',
  'tally.c',
  'tasks.c',
)
