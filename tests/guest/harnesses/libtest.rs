// SPDX-License-Identifier: GPL-2.0-or-later
// Benchmarks for libtest

#![feature(test)]
extern crate test;

use std::time::Instant;
use test::{black_box, Bencher};

include!("spin.rs");

#[test]
fn other() {
    black_box(Instant::now().elapsed());
}

#[bench]
fn first(b: &mut Bencher) {
    let start = Instant::now();
    spin(50000);
    black_box(start.elapsed());
    b.iter(|| spin(1000));
    spin(50000);
    black_box(Instant::now());
}

#[bench]
fn second(b: &mut Bencher) {
    b.iter(|| spin(STEPS));
}

#[bench]
fn third(b: &mut Bencher) {
    b.iter(|| spin(3000));
}

#[bench]
#[ignore]
fn unclear(b: &mut Bencher) {
    b.iter(Instant::now);
}
