// SPDX-License-Identifier: GPL-2.0-or-later
// --cfg extra slows an inlined function, by code of the standard library.

#[inline(always)]
fn weigh(items: &[u32], i: usize) -> u32 {
    let weight = items[i].wrapping_mul(31);
    #[cfg(extra)]
    let weight = items[..i % 64].iter().fold(weight, |w, x| w.rotate_left(1) ^ x); // planted
    weight
}

#[inline(never)]
fn price(items: &[u32]) -> u32 {
    (0..items.len()).fold(0, |sum, i| sum.rotate_left(3) ^ weigh(items, i))
}

fn main() {
    let count = 3000 * std::env::args().count() as u32;
    let mut items: Vec<u32> = (0..count).map(|i| i * 7919 % 1009).collect();
    items.sort();
    println!("{}", price(&items));
}
