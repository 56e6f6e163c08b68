# SPDX-License-Identifier: GPL-2.0-or-later
"""The tests of tests/end-to-end/ again, on this folder's kernels."""

from test_aarch64_coresight import CoreSight
from test_loongarch64_pmu import LoongArchPmu
from test_ppc64_thread_imc import ThreadImc
from test_x86_64_perf_control import PerfControl
from test_x86_64_perfmon_v2 import PerfMonV2

__all__ = ['CoreSight', 'LoongArchPmu', 'PerfControl', 'PerfMonV2',
           'ThreadImc']
