//! `periodic in x`: opposite faces that are joined.

use pinn_expr::{Derivative, Expr};
use pinn_geometry::{End, JoinError, Place};

use super::field::Field;
use super::{Reader, Result};
use crate::{Equation, Periodic, ProblemError};

impl Reader<'_> {
    /// Adds to `periodic` the `axes` that `field` joins.
    pub(super) fn join(
        &mut self,
        field: &Field,
        axes: &[usize],
        equations: &[Equation],
        periodic: &mut Vec<Periodic>,
    ) -> Result<()> {
        let text = field.text()?.trim();
        for &axis in axes {
            let coordinate = &self.scope.names().coordinates[axis];
            if is_joined(periodic, axis) {
                let message = format!("`{coordinate}` is made periodic twice");
                return Err(field.refuse(message, "name each coordinate once"));
            }
            let name = match axes.len() {
                1 => text.to_owned(),
                _ => format!("{text} (along {coordinate})"),
            };
            let place = Place::joined(self.scope.graph_mut(), &self.domain, axis)
                .map_err(|error| self.unjoinable(field, axis, error))?;
            let matched = self.matched(axis, equations);
            periodic.push(Periodic { name, axis, position: 0, place, matched });
        }
        Ok(())
    }

    fn unjoinable(&self, field: &Field, axis: usize, error: JoinError) -> ProblemError {
        let at = |end: End| self.spell_fixed(axis, end.of(self.domain.bounds()[axis]));
        let faces = format!("{} and {}", at(End::Low), at(End::High));
        let cause = match error {
            JoinError::NoFace(face) => format!("the domain has no flat face at {}", at(face.end)),
            JoinError::Mismatch(point) => {
                format!("nothing lies opposite {}", self.spell_point(&point))
            }
        };
        field.refuse(
            format!("{faces} cannot be joined: {cause}"),
            "give both faces the same shape; a hole that cuts one must cut the other alike",
        )
    }

    /// The equations carry agreement in these over to all higher derivatives.
    fn matched(&mut self, axis: usize, equations: &[Equation]) -> Vec<Expr> {
        let residuals: Vec<_> = equations.iter().map(|equation| equation.residual).collect();
        let mut orders = vec![1; self.scope.names().fields.len()];
        let graph = self.scope.graph_mut();
        for (field, derivative) in graph.jets(&residuals) {
            orders[field] = orders[field].max(derivative.order_along(axis));
        }
        let mut matched = Vec::new();
        for (field, order) in orders.into_iter().enumerate() {
            let rising = std::iter::successors(Some(Derivative::VALUE), |lower| lower.then(axis));
            matched.extend(rising.take(order).map(|derivative| graph.field(field, derivative)));
        }
        matched
    }
}

pub(super) fn is_joined(periodic: &[Periodic], axis: usize) -> bool {
    periodic.iter().any(|joined| joined.axis == axis)
}
