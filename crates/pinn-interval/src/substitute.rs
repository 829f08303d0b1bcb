//! Models of a function of some arguments, turned into models on the cell that those arguments are
//! functions of. What cancels in the function has then cancelled before the arguments' own
//! remainders enter.

use pinn_expr::Op;

use crate::basis::Monomial;
use crate::lanes::{Eight, Lanes, vectorised};
use crate::model::{Model, size, tails};
use crate::rounding::{ROUNDING, above};
use crate::{Interval, Taylor, TaylorModel};

impl Taylor {
    /// Each of the models that `expand` gives, in the arithmetic `inner`, of functions of as many
    /// variables as there are `arguments`, with the arguments put in.
    pub fn substitute(
        &self,
        arguments: &[TaylorModel],
        inner: &Self,
        expand: impl FnOnce(&[TaylorModel]) -> Option<Vec<TaylorModel>>,
    ) -> Option<Vec<TaylorModel>> {
        let spans: Vec<Interval> = arguments.iter().map(TaylorModel::range).collect();
        let fits =
            inner.basis().variables == spans.len() && spans.iter().all(|span| span.is_defined());
        let functions = fits.then(|| expand(&inner.variables(&spans)))??;
        let cut: Vec<_> =
            functions.iter().map(|f| inner.truncated(&f.model, self.order())).collect();

        let variables: Vec<Model> =
            arguments.iter().map(|argument| self.normalised(argument)).collect();
        let needed = cut.iter().map(|model| model.coefficients.len()).max().unwrap_or(1);
        let powers = self.powers(&variables, &inner.basis().monomials[..needed]);
        let may_jump = arguments.iter().any(|argument| argument.may_jump);
        let put_in = |(function, sum): (&TaylorModel, Model)| {
            TaylorModel::new(Some(sum), [function.range()], may_jump || function.may_jump)
        };
        Some(functions.iter().zip(combinations(&cut, &powers)).map(put_in).collect())
    }

    /// The `monomials` of `variables`. Those of one degree are made eight at a time.
    fn powers(&self, variables: &[Model], monomials: &[Monomial]) -> Vec<Model> {
        let mut powers = vec![Model::constant(&[Interval::ONE])];
        let degrees = monomials[1..].chunk_by(|a, b| a.degree == b.degree);
        for chunk in degrees.flat_map(|monomials| monomials.chunks(Eight::COUNT)) {
            let factor = |lane: usize| chunk[lane % chunk.len()].factors[0];
            let lower = Model::pack(|lane| &powers[factor(lane).lowered]);
            let variable = Model::pack(|lane| &variables[factor(lane).variable]);
            let product = lower.times(&variable, self.basis(), self.order());
            powers.extend((0..chunk.len()).map(|lane| product.lane(lane)));
        }
        powers
    }

    /// The variable that runs from -1 to 1 as `argument` runs over its range.
    fn normalised(&self, argument: &TaylorModel) -> Model {
        let half = |end| Interval::point(end) * Interval::point(0.5);
        let (low, high) = (half(argument.range().lower()), half(argument.range().upper()));
        let offset = self.operate(Op::Sub, &[argument, &TaylorModel::constant(low + high)]);
        let scaled =
            self.operate(Op::Mul, &[&offset, &TaylorModel::constant(Interval::ONE / (high - low))]);
        // An argument that hardly varies may leave only this: the variable is somewhere in its range.
        let anywhere = Model { coefficients: vec![0.0], remainder: 1.0 };
        if scaled.range().is_defined() && scaled.model.remainder < 1.0 {
            scaled.model
        } else {
            anywhere
        }
    }

    /// `model` with its terms above `order`, and any further ones that are lost beside its
    /// remainder, moved into that remainder. No monomial exceeds 1 in size.
    fn truncated(&self, model: &Model, order: usize) -> Model {
        let Model { coefficients, remainder } = model;
        let (tails, most) = (tails(coefficients, self.basis()), order.min(self.order()));
        let allowed = remainder + tails[most + 1];
        let degree = (0..most).find(|degree| tails[degree + 1] <= 2.0 * allowed).unwrap_or(most);
        let kept = self.basis().ends[degree].min(coefficients.len());
        let remainder = above(remainder + tails[degree + 1], coefficients.len() + 1);
        Model { coefficients: coefficients[..kept].to_vec(), remainder }
    }
}

/// Each of `polynomials` with `powers` in place of its monomials.
fn combinations(polynomials: &[Model], powers: &[Model]) -> Vec<Model> {
    let terms = powers.iter().map(|power| power.coefficients.len()).max().unwrap_or(1);
    let column = |first: usize| -> Vec<Eight> {
        let eight = |power: &Model| match power.coefficients.get(first..first + Eight::COUNT) {
            Some(all) => Eight::from_fn(|i| all[i]),
            None => Eight::from_fn(|i| *power.coefficients.get(first + i).unwrap_or(&0.0)),
        };
        powers.iter().map(eight).collect()
    };
    let columns: Vec<_> = (0..terms).step_by(Eight::COUNT).map(column).collect();
    // What a factor of 1 brings in: the remainder, and the rounding of a product.
    let error = |Model { coefficients, remainder }: &Model| {
        above(remainder + size(coefficients) * ROUNDING, coefficients.len() + 2)
    };
    let errors: Vec<f64> = powers.iter().map(error).collect();
    let combination = |Model { coefficients: factors, remainder }: &Model| {
        let (mut coefficients, mut running) = (Vec::new(), 0.0);
        for column in &columns {
            let [sums, sizes] = vectorised(
                #[inline(always)]
                || weighted_sum(factors, &column[..factors.len()]),
            );
            coefficients.extend((0..Eight::COUNT).map(|i| sums.lane(i)));
            running += (0..Eight::COUNT).map(|i| sizes.lane(i)).sum::<f64>();
        }
        coefficients.truncate(terms);
        let carried: f64 = factors.iter().zip(&errors).map(|(f, error)| f.abs() * error).sum();
        let remainder = remainder + carried + running * ROUNDING;
        Model { coefficients, remainder: above(remainder, factors.len() + terms + 12) }
    };
    polynomials.iter().map(combination).collect()
}

/// The sum of the products, and that of the sizes of its running sums, each of which is off by one
/// rounding of itself. The last terms are small and go first, so that those stay small.
#[inline(always)]
fn weighted_sum(factors: &[f64], terms: &[Eight]) -> [Eight; 2] {
    let [mut sum, mut sizes] = [Eight::splat(0.0); 2];
    for (&factor, &term) in factors.iter().zip(terms).rev() {
        sum = sum + Eight::splat(factor) * term;
        sizes = sizes + sum.size();
    }
    [sum, sizes]
}
