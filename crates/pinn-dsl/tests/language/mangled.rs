//! Damaged text is read or refused, and never panics.

use pinn_dsl::Scope;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{declarations, scope, seeded, source, try_scope};

const COORDINATES: [&[&str]; 4] = [&[], &["x"], &["x", "t"], &["x", "y", "t"]];
const SOUND: [&str; 9] = [
    "u_t + u*u_x = 0.01/pi * diff(u, x, 2)",
    "dot([u, v], ∇(u)) − λ×∇²(u) = div(k*grad(u))",
    "if(0 <= x < 1 and t > 0 or x ≥ 2, sin(π·x)², atan2(x, 1e-3)^-2)",
    "dn(u) + (λ*u) = normal(x) on x = 0 or rest where t > 0.5",
    "u'(1) + 2*(u(1)) = (k(x))",
    "u_t(x, 0) = v(t=0)",
    "(x, y) in box([0, 0], [λ, 1]), t in [0, 2*pi)",
    "x*(1 - x)*net1 + λ",
    "1 + λ*(λ - 2)*sqrt(λ)",
];
const PIECES: [&str; 40] = [
    "", "(", ")", "[", "]", ",", "=", "<", "^", "*", "-", "_", "'", ".", " ", "\n", "\r\n", "\t",
    "\0", "\u{200b}", "\u{301}", "\u{a0}", "²", "λ", "界", "∇", "0", "1e999", "e", "x", "t", "u",
    "k", "sin", "dx(", " on ", " or ", " in ", " as ", " where ",
];

/// Sound text in which a few stretches are replaced, sometimes at the end of a long line.
fn mangled() -> impl Strategy<Value = String> {
    let edits = vec((any::<Index>(), 0..4usize, select(&PIECES[..])), 0..4);
    (select(&SOUND[..]), edits, select(&[0, 0, 0, 40][..])).prop_map(|(text, edits, padding)| {
        let mut characters: Vec<char> = text.chars().collect();
        for (at, length, piece) in edits {
            let start = at.index(characters.len() + 1);
            characters.splice(start..characters.len().min(start + length), piece.chars());
        }
        "λ + ".repeat(padding) + &String::from_iter(characters)
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn every_refusal_shows_its_cause_and_origin(
        text in mangled(),
        coordinates in select(&COORDINATES[..]),
    ) {
        let definitions = [("λ", "2"), ("k", if coordinates.is_empty() { "1" } else { "1 + x" })];
        let mut scope = scope(coordinates, &definitions);
        let refusals = [
            scope.equation(source(&text)).err(),
            scope.condition(source(&text)).err(),
            scope.output(source(&text)).err(),
            scope.constant(source(&text)).err(),
            Scope::with_domain(source(&text), &declarations(&["u"], &definitions[..1])).err(),
            try_scope(coordinates, &[("λ", "2"), ("k", &text)]).err(),
            try_scope(&[&text], &[]).err(),
        ];
        for refusal in refusals.into_iter().flatten() {
            let shown = refusal.to_string();
            prop_assert!(!refusal.message().is_empty() && !refusal.message().contains('\n'));
            prop_assert!(shown.contains("-->") && shown.contains("help: "), "{}", shown);
        }
    }
}
