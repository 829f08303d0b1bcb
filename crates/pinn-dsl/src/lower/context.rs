//! What each kind of text may use.

use super::Lowering;
use crate::diagnostic::{Checked, Fault, brief};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Anything goes, and is judged where the definition is used.
    Definition,
    Condition,
    /// An equation, or an expression of the fields.
    Interior,
    /// A trial formula.
    Output,
    Formula,
    Constant,
}

/// What keeps an expression from being a constant, in the order in which it is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ingredient {
    Net,
    Normal,
    Field,
    Given,
    Coordinate,
    /// A constant that is still to be fitted.
    Unknown,
}

impl Context {
    fn allows(self, ingredient: Ingredient) -> bool {
        use {Context::*, Ingredient::*};
        match ingredient {
            Net => self == Output,
            Normal => matches!(self, Definition | Condition),
            Field | Given | Unknown => matches!(self, Definition | Condition | Interior),
            Coordinate => self != Constant,
        }
    }

    /// Why the text `at` may not use `ingredient` here.
    fn refuse(self, ingredient: Ingredient, at: &str) -> Fault<'_> {
        let what = match ingredient {
            Ingredient::Net => "the network's output",
            Ingredient::Normal => "the outward normal",
            Ingredient::Field => "an unknown",
            Ingredient::Given => "a value that is given at points",
            Ingredient::Coordinate => "a coordinate",
            Ingredient::Unknown => "a constant of [fit]",
        };
        let help = match (self, ingredient) {
            (_, Ingredient::Net) => "it can stand only in the network's `output` formula",
            (_, Ingredient::Unknown) => {
                "a fitted constant can stand in equations, in what conditions say, and in `exact`; \
                 write a number here"
            }
            (Self::Constant, _) => {
                "this must be a constant: numbers, `pi`, and definitions of them"
            }
            (Self::Interior, _) => {
                "`dn` and `normal` exist only in conditions; inside the domain write `u_x` or `grad(u)`"
            }
            (Self::Output, _) => {
                "write this in the coordinates and `net` (for a system, `net1`, `net2`, …)"
            }
            _ => "this must be a formula in the coordinates alone",
        };
        Fault::new(
            at,
            format!("`{}` depends on {what}, which cannot be used here", brief(at)),
            help,
        )
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Notes that the text `at` uses `ingredient`, if it may.
    pub(super) fn admit(&mut self, ingredient: Ingredient, at: &'a str) -> Checked<'a, ()> {
        let is_known = ingredient == Ingredient::Unknown && !self.scope.constant_values.is_empty();
        if !(is_known || self.context.allows(ingredient)) {
            return Err(self.context.refuse(ingredient, at));
        }
        self.ingredients.insert(ingredient);
        Ok(())
    }

    /// Lowers a part that has rules of its own.
    pub(super) fn within<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }
}
