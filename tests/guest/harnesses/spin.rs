// SPDX-License-Identifier: GPL-2.0-or-later
// A step takes three instructions.

const STEPS: u64 = 2000;

#[inline(never)]
fn spin(steps: u64) {
    unsafe {
        std::arch::asm!("2: nop; dec {0}; jnz 2b", inout(reg) steps => _); // the change
    }
}
