//! The type of a single equation, and what that type asks of the boundary.

use std::collections::BTreeSet;

use super::Kind;
use super::case::{Case, Sampled};
use super::form::Term;
use super::matrix::{common_sign, is_positive_definite};

type Axes = BTreeSet<usize>;

/// How many conditions each point of the boundary needs.
pub struct Demands {
    /// By axis, the order of the equation across a face of it, which is 0 for a mere parameter.
    pub orders: Vec<usize>,
    /// The sign of the equation that makes its diffusion damp. Without diffusion either sign serves,
    /// and the data choose which way things flow.
    pub orientation: Option<f64>,
    /// The axis that plays the part of time.
    pub evolution: Option<usize>,
    /// Whether it is of second order in time, so that one end takes two conditions.
    pub oscillates: bool,
}

pub struct Operator {
    pub kind: Kind,
    /// `None` for a system, and wherever the symbols cannot tell.
    pub demands: Option<Demands>,
}

impl Operator {
    pub fn of(case: &Case) -> Self {
        let active: Axes = case.terms().flat_map(|term| term.derivative.axes()).collect();
        let is_ordinary = active.len() <= 1;
        let [equation] = &case.equations[..] else {
            return Self {
                kind: if is_ordinary { Kind::Ode } else { Kind::System },
                demands: None,
            };
        };
        let domain = case.problem.domain();
        let order_along = |axis| case.terms().map(|t| t.order_along(axis)).max().unwrap_or(0);
        let scalar = Scalar {
            equation,
            orders: (0..domain.dimension()).map(order_along).collect(),
            time: domain.time_axis().filter(|axis| active.contains(axis)),
            active,
        };
        let mut operator = match equation.form.order() {
            1 => scalar.with_demands(Kind::Transport, None, scalar.time),
            _ if is_ordinary => Self { kind: Kind::Ode, demands: None },
            _ => scalar
                .diffusive()
                .or_else(|| scalar.oscillating())
                .or_else(|| scalar.of_odd_order())
                .unwrap_or_else(|| Self { kind: scalar.other_kind(), demands: None }),
        };
        if is_ordinary {
            operator.kind = Kind::Ode;
        }
        operator
    }
}

struct Scalar<'a> {
    equation: &'a Sampled,
    orders: Vec<usize>,
    time: Option<usize>,
    /// The axes along which any derivative is taken.
    active: Axes,
}

impl Scalar<'_> {
    fn with_demands(
        &self,
        kind: Kind,
        orientation: Option<f64>,
        evolution: Option<usize>,
    ) -> Operator {
        let oscillates = evolution.is_some_and(|axis| self.orders[axis] == 2);
        let demands = Demands { orders: self.orders.clone(), orientation, evolution, oscillates };
        let order = self.equation.form.order();
        let is_certain =
            order == 1 || self.equation.terms().all(|(_, t)| t.is_known || t.order() < order);
        Operator { kind, demands: is_certain.then_some(demands) }
    }

    /// Whether no derivative mixes `axis` with another.
    fn is_unmixed(&self, axis: usize) -> bool {
        self.equation.terms().all(|(_, t)| t.order_along(axis) == 0 || t.pure_axis().is_some())
    }

    /// If the highest terms that are free of the axis `without` damp every short wave along the axes
    /// that they hold: the sign of the equation for which they do, and those axes.
    fn damping(&self, without: Option<usize>) -> Option<(f64, Axes)> {
        let order = Some(self.equation.form.order()).filter(|order| order % 2 == 0)?;
        let is_highest =
            |t: &Term| t.order() == order && without.is_none_or(|axis| t.order_along(axis) == 0);
        let highest = self.equation.terms().filter(|(_, term)| is_highest(term));
        let pure = highest.clone().filter(|(_, term)| term.pure_axis().is_some());
        let sign = common_sign(pure.clone().map(|(i, _)| self.equation.sign(i).unwrap_or(0.0)))?;
        let axes: Axes = pure.filter_map(|(_, term)| term.pure_axis()).collect();
        let is_within = |(_, t): (usize, &Term)| t.derivative.axes().all(|a| axes.contains(&a));
        let is_square = |(index, term): (usize, &Term)| {
            term.derivative.axes().all(|axis| term.order_along(axis) % 2 == 0)
                && self.equation.sign(index) == Some(sign)
        };
        let is_definite_at = |point: usize| {
            let mut matrix = vec![vec![0.0; axes.len()]; axes.len()];
            for (index, term) in highest.clone() {
                let at: Vec<_> = term.derivative.axes().map(|a| axes.range(..a).count()).collect();
                matrix[at[0]][at[1]] += sign * self.equation.inside[index][point];
                matrix[at[1]][at[0]] += sign * self.equation.inside[index][point];
            }
            is_positive_definite(matrix)
        };
        let is_definite = highest.clone().all(is_within)
            && (highest.clone().all(is_square)
                || order == 2 && (0..self.equation.inside[0].len()).all(is_definite_at));
        is_definite.then_some((if order % 4 == 0 { sign } else { -sign }, axes))
    }

    /// Diffusion along some axes, and transport along the others.
    fn diffusive(&self) -> Option<Operator> {
        let (sign, axes) = self.damping(None)?;
        let others: Vec<usize> = self.active.difference(&axes).copied().collect();
        let evolution = match others[..] {
            [] => return Some(self.with_demands(Kind::Elliptic, Some(sign), None)),
            [axis] => Some(axis),
            _ => self.time.filter(|time| others.contains(time)),
        };
        let is_carried = |&axis: &usize| self.orders[axis] == 1 && self.is_unmixed(axis);
        (others.iter().all(is_carried))
            .then(|| self.with_demands(Kind::Parabolic, Some(sign), evolution))
    }

    /// Waves and vibrating beams.
    fn oscillating(&self) -> Option<Operator> {
        let time = self.time.filter(|&time| self.orders[time] == 2 && self.is_unmixed(time))?;
        let (sign, axes) = self.damping(Some(time))?;
        let (inertia, _) = self.equation.terms().find(|(_, term)| term.order_along(time) == 2)?;
        let kind =
            if self.equation.form.order() == 2 { Kind::Hyperbolic } else { Kind::Dispersive };
        (axes.len() + 1 == self.active.len() && self.equation.sign(inertia) == Some(sign))
            .then(|| self.with_demands(kind, None, Some(time)))
    }

    /// Of first order in time, and of odd order along the one other axis.
    fn of_odd_order(&self) -> Option<Operator> {
        let time = self.time.filter(|&time| self.orders[time] == 1 && self.is_unmixed(time))?;
        (self.equation.form.order() % 2 == 1).then(|| match self.active.len() {
            2 => self.with_demands(Kind::Dispersive, None, Some(time)),
            _ => Operator { kind: Kind::Dispersive, demands: None },
        })
    }

    /// In a plane, a negative discriminant means waves, though not which axis they run along.
    fn other_kind(&self) -> Kind {
        let axes: Vec<usize> = self.active.iter().copied().collect();
        let ([x, _], 2) = (&axes[..], self.equation.form.order()) else { return Kind::Mixed };
        let has_waves = |point: usize| {
            let [a, b, c] = [2, 1, 0].map(|along| {
                let mut terms = self.equation.terms();
                let term = terms.find(|(_, t)| (t.order(), t.order_along(*x)) == (2, along));
                term.map_or(0.0, |(index, _)| self.equation.inside[index][point])
            });
            super::matrix::sum([b * b, -4.0 * a * c]) > 0.0
        };
        if (0..self.equation.inside[0].len()).all(has_waves) {
            Kind::Hyperbolic
        } else {
            Kind::Mixed
        }
    }
}
