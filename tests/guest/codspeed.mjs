// SPDX-License-Identifier: GPL-2.0-or-later
// Three benchmarks for CodSpeed's plugin. The argument is the size of one.

import { withCodSpeed } from '@codspeed/tinybench-plugin';
import { Bench } from 'tinybench';

function add(count) {
    let sum = 0;
    for (let i = 0; i < count; i++) {
        sum += i;
    }
    return sum;
}

function mix(count) {
    let bits = 0;
    for (let i = 0; i < count; i++) {
        bits ^= i;
    }
    return bits;
}

const size = Number(process.argv[2]);

await withCodSpeed(new Bench())
    .add('short', () => add(10000))
    .add('varied', () => mix(size))
    .add('long', () => add(20000))
    .run();
