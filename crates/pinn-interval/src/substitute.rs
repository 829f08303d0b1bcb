//! Models of a function of some arguments, turned into models on the cell that those arguments are
//! functions of. What cancels in the function has then cancelled before the arguments' own
//! remainders enter.

use pinn_expr::Op;

use crate::model::{Model, size};
use crate::rounding::above;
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
        let mut powers = vec![Model::constant(&[Interval::ONE])];
        let needed = cut.iter().map(|model| model.coefficients.len()).max().unwrap_or(1);
        for monomial in &inner.basis().monomials[1..needed] {
            let factor = monomial.factors[0];
            powers.push(powers[factor.lowered].times(
                &variables[factor.variable],
                self.basis(),
                self.order(),
            ));
        }
        let may_jump = arguments.iter().any(|argument| argument.may_jump);
        let put_in = |(function, cut): (&TaylorModel, Model)| {
            let start = Model { coefficients: vec![0.0], remainder: cut.remainder };
            // The small terms go first, so that the large ones are rounded only a few times.
            let terms = cut.coefficients.iter().zip(&powers).rev();
            let sum = terms.fold(start, |sum, (&coefficient, power)| {
                let factor = Model { coefficients: vec![coefficient], remainder: 0.0 };
                sum.plus(1.0, &factor.times(power, self.basis(), self.order()))
            });
            TaylorModel::new(Some(sum), [function.range()], may_jump || function.may_jump)
        };
        Some(functions.iter().zip(cut).map(put_in).collect())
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
        let tail = |from: usize| coefficients.get(from..).map_or(0.0, size);
        let ends = &self.basis().ends[..=order.min(self.order())];
        let most = ends[ends.len() - 1];
        let allowed = remainder + tail(most);
        let kept = ends
            .iter()
            .copied()
            .find(|&end| tail(end) <= 2.0 * allowed)
            .unwrap_or(most)
            .min(coefficients.len());
        let remainder = above(remainder + tail(kept), coefficients.len() + 1);
        Model { coefficients: coefficients[..kept].to_vec(), remainder }
    }
}
