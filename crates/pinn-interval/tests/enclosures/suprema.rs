//! Branch and bound.

use std::time::Instant;

use pinn_expr::{Function, Op};
use pinn_interval::{
    Goal, Interval, Sense, Sheet, Supremum, Taylor, TaylorModel, mean_magnitude, suprema,
};

const GOAL: Goal = Goal::within(1e-3, 1.0);
const UNIT: Interval = Interval::new(0.0, 1.0);
const CELL_WORK: usize = 100_000;

/// One function on the unit square.
struct Square<F>(Taylor, F);

impl<F: Fn(&Taylor, &[TaylorModel]) -> TaylorModel + Sync> Sheet for Square<F> {
    fn parameters(&self) -> &[Interval] {
        &[UNIT, UNIT]
    }

    fn taylor(&self) -> &Taylor {
        &self.0
    }

    fn enclose(&self, parameters: &[TaylorModel]) -> Vec<TaylorModel> {
        vec![self.1(&self.0, parameters)]
    }

    fn work(&self) -> usize {
        CELL_WORK
    }
}

fn square(function: impl Fn(&Taylor, &[TaylorModel]) -> TaylorModel + Sync) -> impl Sheet {
    Square(Taylor::new(2, 6), function)
}

fn number(value: f64) -> TaylorModel {
    TaylorModel::constant(Interval::point(value))
}

/// `1/(1 + (distance/1e-6)^2)`, which is 1 at a point that no grid meets.
fn spike() -> impl Sheet {
    square(|taylor, at| {
        let term = |i: usize, centre| {
            let offset = taylor.operate(Op::Sub, &[&at[i], &number(centre)]);
            taylor.operate(Op::PowInt(2), &[&taylor.operate(Op::Mul, &[&offset, &number(1e6)])])
        };
        let sum = taylor.operate(Op::Add, &[&term(0, 0.50025), &term(1, 0.3)]);
        taylor.operate(Op::PowInt(-1), &[&taylor.operate(Op::Add, &[&sum, &number(1.0)])])
    })
}

fn peak(sheet: impl Sheet, goal: Goal) -> Supremum {
    suprema(&[sheet], 1, Sense::Signed, goal, None).remove(0)
}

#[test]
fn finds_a_hidden_spike() {
    let peak = peak(spike(), GOAL);
    assert!(0.999 <= peak.lower && peak.lower <= 1.0 && (1.0..1.001).contains(&peak.upper));
    assert!((peak.at.unwrap()[0] - 0.50025).abs() < 1e-6 && peak.cells < 1000);
}

#[test]
fn is_valid_whenever_it_stops() {
    for cells in 0..100 {
        let peak = peak(spike(), Goal { effort: (cells * CELL_WORK) as f64 * 1e-9, ..GOAL });
        assert!(peak.lower <= 1.0 && 1.0 <= peak.upper && peak.cells <= cells.max(1));
    }
    assert_eq!(peak(spike(), Goal { enough: 2.0, ..GOAL }).cells, 1);
    let early = peak(spike(), Goal { hopeless: 1e-6, ..GOAL });
    assert!(1e-6 < early.lower && early.lower < 0.9 && 1.0 <= early.upper && !early.timed_out);
    let late = suprema(&[spike()], 1, Sense::Signed, GOAL, Some(Instant::now())).remove(0);
    assert!(late.timed_out && late.cells == 1 && 1.0 <= late.upper);
}

#[test]
fn does_not_depend_on_the_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            (peak(spike(), GOAL), mean_magnitude(&spike(), Goal::within(0.3, 0.1), None))
        })
    };
    assert_eq!(on(1), on(5));
}

#[test]
fn one_undefined_line_leaves_no_upper_bound_and_ends_the_search() {
    let hole = || {
        square(|taylor, at| {
            taylor.operate(
                Op::Div,
                &[&number(0.0), &taylor.operate(Op::Sub, &[&at[0], &number(0.3)])],
            )
        })
    };
    let found = peak(hole(), Goal { effort: 30.0, ..GOAL });
    assert!(found.upper == f64::INFINITY && found.cells < 2000, "{found:?}");
    assert_eq!(mean_magnitude(&hole(), Goal { effort: 30.0, ..GOAL }, None), f64::INFINITY);
}

#[test]
fn stops_where_only_rounding_is_left() {
    let zero = || {
        square(|taylor, at| {
            let angle = taylor.operate(Op::Add, &[&at[0], &at[1]]);
            let [sine, cosine] = [Function::Sin, Function::Cos].map(|function| {
                taylor.operate(Op::PowInt(2), &[&taylor.operate(Op::Call(function), &[&angle])])
            });
            taylor.operate(Op::Sub, &[&taylor.operate(Op::Add, &[&sine, &cosine]), &number(1.0)])
        })
    };
    let found = peak(zero(), Goal { effort: 30.0, ..GOAL });
    assert!(found.lower <= 0.0 && (0.0..1e-13).contains(&found.upper), "{found:?}");
    assert!(found.cells < 200_000, "{found:?}");
    assert!(mean_magnitude(&zero(), Goal { effort: 30.0, ..GOAL }, None) < 1e-13);
}
