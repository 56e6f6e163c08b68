# SPDX-License-Identifier: GPL-2.0-or-later
"""A snapshot of POWER never stands in for a machine that has changed."""

import subprocess

from harness import perfvm

CATALOG = """/dts-v1/;
/ {
    compatible = "ibm,opal-in-memory-counters";
    #address-cells = <1>; #size-cells = <1>;
    events: events { event { reg = <0 8>; event-name = "NAME"; }; };
    core@18 {
        compatible = "ibm,imc-counters"; type = <4>; size = <0x2000>;
        reg = <0x18 8>; events-prefix = "CPM_"; events = <&events>;
    };
};
"""


def test_each_run_reads_the_users_catalog(tmp_path):
    catalog = tmp_path / 'catalog.dtb'
    for name in 'FIRST', 'SECOND':
        subprocess.run(['dtc', '-q', '-o', catalog], check=True, text=True,
                       input=CATALOG.replace('NAME', name))
        assert perfvm(
            'run', '--arch=ppc64le', f'--machine-option=imc-catalog={catalog}',
            'ls', '/sys/bus/event_source/devices/core_imc/events',
            check=True).stdout == f'CPM_{name}\n'
