//! What holds of every seminorm must be possible within the enclosures.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

fn formula() -> impl Strategy<Value = String> {
    let shape = prop::sample::select(vec!["sin", "tanh", "exp", "atan", "abs"]);
    (shape, -4.0..4.0, -4.0..4.0, -1.0..1.0f64)
        .prop_map(|(f, a, b, c): (_, f64, f64, _)| format!("{f}({a}*x + {b}*y) + {c}*x*y"))
}

fn exponent() -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(1.0), 3 => 0.05..1.0]
}

fn overlap(a: Enclosure, b: Enclosure) -> bool {
    a.lower <= a.upper && b.lower <= b.upper && a.lower <= b.upper && b.lower <= a.upper
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn homogeneous_and_blind_to_constants(v in formula(), alpha in exponent()) {
        let found = inside(SQUARE, "u", &v, alpha);
        let scaled = Enclosure { lower: 8.0 * found.lower, upper: 8.0 * found.upper };
        prop_assert!(found.upper.is_finite());
        prop_assert!(overlap(scaled, inside(SQUARE, "-8*u", &v, alpha)));
        prop_assert!(overlap(found, inside(SQUARE, "u + 1000", &v, alpha)));
    }

    #[test]
    fn subadditive(v in formula(), w in formula(), alpha in exponent()) {
        let [a, b, sum] = [&v, &w, &format!("{v} + {w}")].map(|f| inside(SQUARE, "u", f, alpha));
        prop_assert!(sum.lower <= sum.upper && sum.lower <= a.upper + b.upper);
    }

    #[test]
    fn monotone_in_the_set(v in formula(), alpha in exponent()) {
        let places = ["y = 0 where x < 0.4", "y = 0", "y = 0 or x = 1", "boundary"];
        let mut chain = places.map(|p| on(SQUARE, &format!("u = 0 on {p}"), &v, alpha)).to_vec();
        chain.push(inside(SQUARE, "u", &v, alpha));
        for (i, smaller) in chain.iter().enumerate() {
            prop_assert!(chain[i..].iter().all(|larger| smaller.lower <= larger.upper), "{chain:?}");
        }
    }

    #[test]
    fn powers_match_their_closed_form(n in 2..7, length in 0.1..10.0f64, alpha in exponent()) {
        let rise = |d: f64| -length.powi(n) * (f64::from(n) * (-d / length).ln_1p()).exp_m1();
        let found = inside(&format!("x in (0, {length})"), "u", &format!("x^{n}"), alpha);
        assert_tight(found, peak(length, |d| rise(d) / d.powf(alpha)));
    }
}
