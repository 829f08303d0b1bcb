//! Enclosures against values computed with 256 bits.

mod formulas;
mod networks;
mod operations;
mod oracle;
mod suprema;
mod waves;

use pinn_expr::{Function, Op};
use pinn_interval::Interval;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use oracle::{holds, model_holds};

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn every_op() -> Vec<Op> {
    let plain = [Op::Neg, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Pow];
    let powers = [-3, -2, 0, 2, 3, 7].map(Op::PowInt);
    [&plain[..], &powers, &Function::ALL.map(Op::Call), &[Op::IfLess, Op::IfLessOrEqual]].concat()
}

/// Places within a cell, its ends among them.
fn position() -> impl Strategy<Value = f64> {
    prop_oneof![Just(-1.0), Just(1.0), -1.0..1.0]
}

/// Spans from wide to thin.
fn span() -> impl Strategy<Value = Interval> {
    let centre = prop_oneof![4 => -3.0..3.0, 1 => (-4..4).prop_map(|n| f64::from(n) / 2.0)];
    let radius = prop_oneof![-2.0..0.5, -17.0..-2.0].prop_map(|power| 10f64.powf(power));
    (centre, radius).prop_map(|(centre, radius)| Interval::new(centre, centre + radius))
}
