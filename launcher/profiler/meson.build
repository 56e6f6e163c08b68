# SPDX-License-Identifier: GPL-2.0-or-later

profiler_needs = [results, dependency('libdw', version: '>=0.188'),
                  dependency('zlib'), dependency('libzstd'),
                  dependency('libseccomp'), cc.find_library('iberty')]
profiler_library = static_library(
  'profiler',
  files(
    'allocators.c',
    'backtraces.c',
    'binary.c',
    'call-stack.c',
    'charge.c',
    'code.c',
    'copies.c',
    'dumps.c',
    'dwarf-file.c',
    'flow.c',
    'gather.c',
    'go-table.c',
    'guest-files.c',
    'harness.c',
    'harnesses.c',
    'heap.c',
    'kernel.c',
    'only.c',
    'positions.c',
    'process.c',
    'profiler.c',
    'ranges.c',
    'rows.c',
    'symbols.c',
    'tally.c',
    'tasks.c',
  ),
  dependencies: profiler_needs,
)
profiler = declare_dependency(link_with: profiler_library,
                              dependencies: profiler_needs)
