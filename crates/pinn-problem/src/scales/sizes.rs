//! The sizes at which the fields and the constants balance the other terms.

use pinn_expr::{Derivative, Expr, Graph};

use super::row::{Row, finite_rms};
use super::{NEGLIGIBLE, Scales};
use crate::{Problem, short};

/// The most times that each field is sized by the others.
const MOST_ROUNDS: usize = 4;

/// The size that one residual, or some measurements, call for in a field.
struct Demand {
    field: usize,
    /// Whether no other field could meet it instead.
    is_alone: bool,
    size: f64,
    wave_numbers: Vec<f64>,
}

impl Scales {
    /// Sizes each field by the residuals that hold it alone. Failing those, by the smallest size
    /// that would balance one that it shares.
    pub(super) fn balance_forcing(&mut self, problem: &Problem) {
        let demands = self.demands(problem);
        for (field, size) in self.sizes.iter_mut().enumerate() {
            let sizes = |is_alone| {
                let is_wanted = move |d: &&Demand| (d.field, d.is_alone) == (field, is_alone);
                demands.iter().filter(is_wanted).map(|demand| demand.size)
            };
            let own = sizes(true).fold(0.0, f64::max);
            let shared = sizes(false).reduce(f64::min).unwrap_or(0.0);
            *size = if own > NEGLIGIBLE * shared { own } else { shared };
        }
        for demand in demands.iter().filter(|d| d.size > NEGLIGIBLE * self.sizes[d.field]) {
            for (most, &other) in self.wave_numbers.iter_mut().zip(&demand.wave_numbers) {
                *most = most.max(other);
            }
        }
    }

    /// Measurements overrule a residual with a constant that may be far off.
    fn demands(&self, problem: &Problem) -> Vec<Demand> {
        let (mut demands, mut is_measured) = (Vec::new(), vec![false; self.sizes.len()]);
        for data in problem.data() {
            let (field, wave_numbers) = (data.field, self.lowest_wave_numbers.clone());
            let strays: Vec<_> =
                data.values.iter().map(|value| value - self.offsets[field]).collect();
            let size = finite_rms(&strays);
            demands.push(Demand { field, is_alone: true, size, wave_numbers });
            is_measured[field] = size > 0.0;
        }
        for (index, row) in self.rows.iter().enumerate() {
            let forcing = finite_rms(&row.forcing(&self.offsets));
            if forcing == 0.0 {
                continue;
            }
            let wave_numbers = row.wave_numbers(&self.offsets, &self.lowest_wave_numbers);
            let fields: Vec<usize> = (0..self.sizes.len()).filter(|&f| row.holds(f)).collect();
            let (is_alone, is_unsure) = (fields.len() == 1, problem.holds_constant(index));
            let mut probe = row.about(&self.offsets);
            for field in fields.into_iter().filter(|&field| !(is_unsure && is_measured[field])) {
                if let Some(size) = probe.balance(field, forcing, &wave_numbers) {
                    demands.push(Demand {
                        field,
                        is_alone,
                        size,
                        wave_numbers: wave_numbers.clone(),
                    });
                }
            }
        }
        demands
    }

    /// Sizes the fields that no data drive, such as a pressure, by the terms of the others.
    pub(super) fn balance_fields(&mut self) {
        let fields = self.sizes.len();
        for _ in 0..if fields > 1 { fields.min(MOST_ROUNDS) } else { 0 } {
            let before = self.sizes.clone();
            for field in 0..fields {
                self.sizes[field] = self.size_by_others(field).unwrap_or(self.sizes[field]);
            }
            if self.sizes == before {
                break;
            }
        }
        for (size, offset) in self.sizes.iter_mut().zip(&self.offsets) {
            *size =
                [*size, offset.abs()].into_iter().find(|size| size.is_normal()).map_or(1.0, short);
        }
    }

    /// The least size at which `field` balances the others in a residual, if its own size is
    /// negligible beside that.
    fn size_by_others(&self, field: usize) -> Option<f64> {
        let mut others = self.sizes.clone();
        others[field] = 0.0;
        let balance = |row: &Row| {
            let mut probe = row.about(&self.offsets);
            let target = probe.response(&others, &self.wave_numbers);
            (target > 0.0).then(|| probe.balance(field, target, &self.wave_numbers))?
        };
        let mut sizes = self.rows.iter().filter(|row| row.holds(field)).filter_map(balance);
        let lesser =
            |least: f64, size| (self.sizes[field] < NEGLIGIBLE * size).then(|| least.min(size));
        sizes.try_fold(f64::INFINITY, lesser).filter(|least| least.is_finite())
    }

    /// A field without measurements is sized by the constants, so its rows come second.
    pub(super) fn size_of_constant(
        &self,
        problem: &Problem,
        graph: &mut Graph,
        index: usize,
    ) -> f64 {
        let size = |(row, &slope): (&Row, &Expr)| {
            let slope = Row::new(graph, slope, row.points.clone());
            let [own, of_slope] = [row, &slope]
                .map(|row| row.about(&self.offsets).response(&self.sizes, &self.wave_numbers));
            let at_rest = finite_rms(&slope.forcing(&self.offsets));
            let is_measured =
                |jet: &&(usize, Derivative)| problem.data().iter().any(|data| data.field == jet.0);
            let highest = row.jets.iter().max_by_key(|jet| jet.1.order());
            (highest.filter(is_measured).is_none(), own / of_slope.hypot(at_rest))
        };
        let sizes = self.rows.iter().zip(&problem.slopes()[index]).map(size);
        let least =
            sizes.filter(|size| size.1.is_normal()).reduce(|a, b| if b < a { b } else { a });
        let own = Some(problem.fit()[index].value.abs()).filter(|size| size.is_normal());
        least.map(|least| least.1).or(own).map_or(1.0, short)
    }
}
