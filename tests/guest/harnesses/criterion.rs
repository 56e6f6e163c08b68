// SPDX-License-Identifier: GPL-2.0-or-later
// Benchmarks for criterion

use criterion::{criterion_group, criterion_main, BatchSize, Criterion};

include!("spin.rs");

fn all(c: &mut Criterion) {
    c.bench_function("first", |b| {
        spin(50000);
        b.iter(|| spin(1000))
    });
    c.bench_function("second", |b| b.iter(|| spin(STEPS)));
    c.benchmark_group("third").bench_function("in a group", |b| {
        b.iter_batched(|| spin(50000), |_| spin(3000), BatchSize::SmallInput)
    });
}

criterion_group!(benches, all);
criterion_main!(benches);
