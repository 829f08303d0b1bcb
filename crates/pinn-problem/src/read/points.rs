//! The `[points]` table.

use pinn_geometry::{BoundaryError, Place, Points, Sampler, assign_boundary, least_boundary_count};

use super::field::Field;
use super::{Reader, Result};
use crate::document::Value;
use crate::spell::{counted, intervals};
use crate::{Condition, MAX_POINTS, PointSet, PointSettings, ProblemError};

impl<'a> Reader<'a> {
    pub(super) fn points(&mut self, conditions: &[Condition]) -> Result<PointSettings> {
        let boundary = |reader: &mut Self, field: &Field<'a>| reader.boundary(field, conditions);
        Ok(PointSettings {
            interior: self.optional("points.interior", Self::point_set)?,
            boundary: self.optional("points.boundary", boundary)?.flatten(),
            sampler: self.optional("points.sampler", |_, field| field.choice(&Sampler::ALL))?,
            grow: self.optional("points.grow", |_, field| field.flag())?,
            adaptive: self.optional("points.adaptive", |_, field| field.flag())?,
        })
    }

    fn boundary(
        &mut self,
        field: &Field<'a>,
        conditions: &[Condition],
    ) -> Result<Option<PointSet>> {
        let set = self.point_set(field)?;
        let places: Vec<&Place> = conditions.iter().map(|condition| &condition.place).collect();
        let needed = least_boundary_count(&places);
        if needed == 0 || self.domain.dimension() == 1 {
            self.warnings.push(field.warning(match needed {
                0 => "ignored, since no condition holds on a face",
                _ => {
                    "ignored, since with one coordinate each end that has a condition is used once"
                }
            }));
            return Ok(None);
        }
        let fault = match set {
            PointSet::Count(count) => {
                (count < needed).then_some(BoundaryError::TooFew { count, needed })
            }
            PointSet::Listed(ref points) => assign_boundary(&places, points).err(),
        };
        fault.map_or(Ok(Some(set)), |fault| Err(self.bad_boundary(field, conditions, fault)))
    }

    fn bad_boundary(
        &self,
        field: &Field,
        conditions: &[Condition],
        fault: BoundaryError,
    ) -> ProblemError {
        match fault {
            BoundaryError::TooFew { count, needed } => field.error(
                format!("{count} is too few to give every condition a point on each of its faces"),
                format!("use at least {needed}"),
            ),
            BoundaryError::StrayPoint { index, point } => field.element(index).error(
                format!("no condition holds at {}", self.spell_point(&point)),
                "list only points on faces that carry a condition",
            ),
            BoundaryError::BarePlace(index) => field.error(
                format!("no listed point lies where `{}` holds", conditions[index].name),
                "list at least one point for each condition",
            ),
        }
    }

    fn point_set(&mut self, field: &Field<'a>) -> Result<PointSet> {
        let points = match field.value() {
            Value::List(items) => self.listed(field, items.len())?,
            Value::Points(points) => {
                field.check_length(MAX_POINTS, "points")?;
                self.check_dimension(field, points.dimension())?;
                points.clone()
            }
            _ => return Ok(PointSet::Count(self.whole(field, 1..=MAX_POINTS as u64)? as usize)),
        };
        let Some(index) = points.iter().position(|point| !self.domain.contains(point)) else {
            return Ok(PointSet::Listed(points));
        };
        let place = if self.domain.is_box() {
            format!("with {}", intervals(self.scope.names(), &self.domain))
        } else {
            "inside the shape".to_owned()
        };
        Err(field.element(index).error(
            format!("{} is outside the domain", self.spell_point(points.point(index))),
            format!("list points {place}; a count has no brackets"),
        ))
    }

    fn listed(&mut self, list: &Field<'a>, length: usize) -> Result<Points> {
        list.check_length(MAX_POINTS, "points")?;
        let mut points = Points::new(self.domain.dimension());
        for element in (0..length).map(|index| list.element(index)) {
            let point = self.each(&element, Self::number)?;
            self.check_dimension(&element, point.len())?;
            points.push(&point);
        }
        Ok(points)
    }

    fn check_dimension(&self, field: &Field, found: usize) -> Result<()> {
        let names = &self.scope.names().coordinates;
        if found == names.len() {
            return Ok(());
        }
        let needed = counted(names.len(), "coordinate", "coordinates");
        Err(field.error(
            format!("a point needs {needed}, not {found}"),
            format!("write the points as [[{}], ...]", names.join(", ")),
        ))
    }
}
