//! From conditions as text to places in the domain.

use pinn_dsl::Scope;
use pinn_expr::{Expr, Variable};
use pinn_geometry::{Face, FacePart, Location, LocationError, Pin, Place, PlaceError, Side};

use super::equations::components;
use super::field::Field;
use super::periodic::is_joined;
use super::{Reader, Result};
use crate::{Condition, Equation, Periodic, ProblemError, spell};

/// A condition whose `rest` is not known yet, since that depends on all the others.
struct Selection<'a> {
    field: Field<'a>,
    components: Vec<(String, Expr)>,
    filter: Expr,
    parts: Vec<FacePart>,
    pins: Vec<Pin>,
    takes_rest: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn conditions(
        &mut self,
        equations: &[Equation],
    ) -> Result<(Vec<Condition>, Vec<Periodic>)> {
        let list = Field::find(self.document, "conditions");
        // Each other condition comes with the number of periodic axes before it.
        let (mut periodic, mut others) = (Vec::new(), Vec::new());
        for field in list.iter().flat_map(Field::elements) {
            match self.parse(&field, Scope::periodic)? {
                Some(axes) => self.join(&field, &axes, equations, &mut periodic)?,
                None => others.push((field, periodic.len())),
            }
        }
        let select = |(field, _): &(Field<'a>, usize)| self.selection(field, &periodic);
        let selections = others.iter().map(select).collect::<Result<Vec<_>>>()?;
        let named: Vec<_> = selections.iter().flat_map(|s| s.parts.iter().copied()).collect();
        let mut rest = FacePart::rest(self.scope.graph_mut(), &self.domain, &named);
        rest.retain(|part| self.joined_face(&periodic, part.side).is_none());
        let mut conditions = Vec::new();
        for (selection, (_, joined_before)) in selections.iter().zip(others) {
            conditions.extend(self.placed(selection, &rest)?);
            for later in &mut periodic[joined_before..] {
                later.position = conditions.len();
            }
        }
        Ok((conditions, periodic))
    }

    fn placed(&mut self, selection: &Selection, rest: &[FacePart]) -> Result<Vec<Condition>> {
        let places = self.places(selection, rest)?;
        let mut conditions = Vec::new();
        for (name, residual) in &selection.components {
            for place in &places {
                self.check_normal(&selection.field, *residual, place)?;
                let suffix = if places.len() > 1 && place.is_pinned() { " (pinned)" } else { "" };
                let (name, place) = (format!("{name}{suffix}"), place.clone());
                conditions.push(Condition { name, residual: *residual, place });
            }
        }
        Ok(conditions)
    }

    fn selection(&mut self, field: &Field<'a>, periodic: &[Periodic]) -> Result<Selection<'a>> {
        let mut boundary = self.domain.spatial_sides();
        boundary.retain(|&side| self.joined_face(periodic, side).is_none());
        let condition = self.parse(field, Scope::condition)?;
        let filter = condition.filter.unwrap_or(Expr::ONE);
        let (mut sides, mut pins, mut takes_rest) = (Vec::new(), Vec::new(), false);
        for place in &condition.places {
            let is_fixed = matches!(place, pinn_dsl::Place::At(_));
            if !is_fixed && boundary.is_empty() {
                return Err(self.no_spatial_boundary(field));
            }
            match place {
                pinn_dsl::Place::Boundary => sides.extend(&boundary),
                pinn_dsl::Place::Rest => takes_rest = true,
                pinn_dsl::Place::Named(name) => {
                    let named = self.domain.named_sides(name).iter();
                    sides.extend(named.filter(|side| boundary.binary_search(side).is_ok()));
                }
                pinn_dsl::Place::At(fixed) => match self.location(field, fixed)? {
                    Location::Flat(flat) => {
                        match flat.iter().find_map(|&side| self.joined_face(periodic, side)) {
                            Some(face) => pins.push(self.pin_on_joined(field, face)?),
                            None => sides.extend(flat),
                        }
                    }
                    Location::Pin(pin) => pins.push(pin),
                },
            }
        }
        let components = components(field.text()?, &condition.residuals);
        let parts = sides.into_iter().map(|side| FacePart { side, filter }).collect();
        Ok(Selection { field: field.clone(), components, filter, parts, pins, takes_rest })
    }

    /// The face that `side` lies in, if that is joined to the opposite one.
    fn joined_face(&self, periodic: &[Periodic], side: Side) -> Option<Face> {
        self.domain.face_of(side).filter(|face| is_joined(periodic, face.axis))
    }

    /// A joined face is no boundary, so it takes a condition only where it is a single point.
    fn pin_on_joined(&self, field: &Field, face: Face) -> Result<Pin> {
        self.domain.end_as_pin(face).ok_or_else(|| {
            let name = &self.scope.names().coordinates[face.axis];
            let at = self.spell_fixed(face.axis, face.end.of(self.domain.bounds()[face.axis]));
            field.refuse(
                format!("{at} is no boundary: `periodic in {name}` joins it to the opposite face"),
                "remove one of the two conditions, or fix every coordinate to pin a point",
            )
        })
    }

    fn location(&mut self, field: &Field, fixed: &[(usize, Expr)]) -> Result<Location> {
        for &(axis, at) in fixed {
            self.domain.note_position(self.scope.graph_mut(), axis, at);
        }
        let value = |constant| self.scope.graph().constant_value(constant).unwrap_or(f64::NAN);
        self.domain.locate(self.scope.graph(), fixed).map_err(|error| match error {
            LocationError::Outside { axis, value } => {
                let at = self.spell_fixed(axis, value);
                let message = format!("this selects no points: {at} is outside the domain");
                field.refuse(message, format!("the domain has {}", spell::interval(self.scope.names(), &self.domain, axis)))
            }
            LocationError::OutsideShape => field.refuse(
                "this selects no points: the point is outside the domain",
                "pin a point inside the shape or on its boundary",
            ),
            LocationError::InnerPlane(axis) if !self.domain.is_interval(axis) => field.refuse(
                format!("this selects no boundary points: no flat part of the boundary has {}", self.spell_fixed(axis, value(fixed[0].1))),
                "name a shape with `as`, narrow `boundary` with `where`, or fix every spatial coordinate to pin a point",
            ),
            LocationError::InnerPlane(axis) => {
                let (low, high) = self.domain.bounds()[axis];
                let [at, low, high] =
                    [value(fixed[0].1), low, high].map(|v| self.spell_fixed(axis, v));
                let message =
                    format!("this selects no boundary points: {at} cuts through the domain");
                let help =
                    format!("use {low} or {high}, or fix every spatial coordinate to pin a point");
                field.refuse(message, help)
            }
            LocationError::Edge => field.refuse(
                "this place is neither a face nor a point",
                "fix one coordinate for a face, or every spatial coordinate to pin a point",
            ),
        })
    }

    /// The faces of a condition and then its pinned points, as far as it has each. They are apart
    /// because the loss treats them differently.
    fn places(&mut self, selection: &Selection, rest: &[FacePart]) -> Result<Vec<Place>> {
        let graph = self.scope.graph_mut();
        let mut parts = selection.parts.clone();
        for &FacePart { side, filter } in rest.iter().filter(|_| selection.takes_rest) {
            parts.push(FacePart { side, filter: graph.mul(filter, selection.filter) });
        }
        let mut places = Vec::new();
        if !parts.is_empty() || selection.pins.is_empty() {
            places.push(Place::on_faces(graph, &self.domain, &parts));
        }
        if !selection.pins.is_empty() {
            places.push(Place::pinned(graph, &self.domain, &selection.pins, selection.filter));
        }
        places.into_iter().map(|place| place.map_err(|e| self.bad_place(selection, e))).collect()
    }

    fn bad_place(&self, selection: &Selection, error: PlaceError) -> ProblemError {
        let (message, help) = match error {
            PlaceError::Empty if selection.takes_rest && selection.filter == Expr::ONE => (
                "this selects no points: the other conditions leave nothing for `rest`".to_owned(),
                "remove this condition, or name its place",
            ),
            PlaceError::Empty if selection.filter == Expr::ONE => (
                "this selects no points: `periodic` joins all of this boundary".to_owned(),
                "remove one of the two conditions",
            ),
            PlaceError::Empty => (
                "this selects no points: `where` leaves nothing of the place".to_owned(),
                "widen the test; to select a tiny part, compare bare coordinates with constants",
            ),
            PlaceError::FilterUndefined(point) => (
                format!("a `where` test is undefined at {}", self.spell_point(&point)),
                "use a test that has a value on all of the place",
            ),
            PlaceError::FilterNeedsMore => (
                "the `where` test uses something that has no value here".to_owned(),
                "write it in terms of the coordinates",
            ),
        };
        selection.field.refuse(message, help)
    }

    fn check_normal(&self, field: &Field, residual: Expr, place: &Place) -> Result<()> {
        let variables = self.scope.graph().variables(&[residual]);
        if place.has_spatial_normal() || !variables.iter().any(|v| matches!(v, Variable::Normal(_)))
        {
            return Ok(());
        }
        Err(field.refuse(
            "there is no outward normal at a pinned point inside the domain or at a corner",
            "in place of `dn`, name the coordinate of the derivative",
        ))
    }

    fn no_spatial_boundary(&self, field: &Field) -> ProblemError {
        if !self.domain.spatial_sides().is_empty() {
            return field.refuse(
                "this selects no points: all of space is periodic, so there is no spatial boundary",
                "remove this condition, or pin a point",
            );
        }
        let (start, end) = self.domain.bounds()[0];
        let [start, end] = [start, end].map(|value| self.spell_fixed(0, value));
        field.refuse(
            "this selects no points: time is the only coordinate, so there is no spatial boundary",
            format!("name the ends, as in `on {start} or {end}`"),
        )
    }

    pub(super) fn spell_fixed(&self, axis: usize, value: f64) -> String {
        spell::exact_coordinate(self.scope.names(), axis, value)
    }

    pub(super) fn spell_point(&self, point: &[f64]) -> String {
        spell::exact_point(self.scope.names(), point)
    }
}
