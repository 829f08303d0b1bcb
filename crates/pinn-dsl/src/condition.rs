//! Conditions: an equation, and the places where it holds.

use pinn_expr::Expr;

use crate::diagnostic::{Checked, Fault, brief, list};
use crate::lower::{Context, Evaluation, Fixed, Ingredient, Lowering};
use crate::parse::ConditionSyntax;
use crate::suggest::nearest;
use crate::syntax::{Level, Syntax};
use crate::{Diagnostic, Scope, Source, parse};

const PLACE_HELP: &str = "a place is `boundary`, `rest`, a shape's name or a face such as `x = 0`; narrow it with `where y > 0.5`";

/// An equation that holds in some places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// One for each component. A field in a short form, such as `u(0)`, is just the field.
    pub residuals: Vec<Expr>,
    /// The places that `or` joins; at least one.
    pub places: Vec<Place>,
    /// The `where` clause as a formula of the coordinates: 1 where it holds, and 0 elsewhere.
    pub filter: Option<Expr>,
}

/// Where a condition holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// All of the spatial boundary.
    Boundary,
    /// The spatial boundary that no condition names in another way.
    Rest,
    /// The boundary that the shapes with this name contribute.
    Named(String),
    /// Axes fixed at finite constants, sorted by axis: a face, or a pinned point.
    At(Vec<(usize, Expr)>),
}

impl Place {
    fn at(fixed: &Fixed) -> Self {
        Self::At(fixed.iter().map(|(&axis, constant)| (axis, constant.expr)).collect())
    }
}

impl Scope {
    /// `EQUATION on PLACE` or a short form such as `u(x, 0) = sin(x)`, perhaps with `where`.
    pub fn condition(&mut self, source: Source) -> Result<Condition, Diagnostic> {
        parse::condition(source.text)
            .and_then(|syntax| Lowering::new(self, Context::Condition).condition(&syntax))
            .map_err(|fault| fault.within(source))
    }

    /// The axes of `periodic in x, y`, as written. `None` if the text is for [`Scope::condition`].
    pub fn periodic(&mut self, source: Source) -> Result<Option<Vec<usize>>, Diagnostic> {
        let lowering = Lowering::new(self, Context::Condition);
        let axes = |names: Vec<_>| names.iter().map(|name| lowering.axis(name)).collect();
        parse::periodic(source.text)
            .and_then(|names| names.map(axes).transpose())
            .map_err(|fault| fault.within(source))
    }
}

impl<'a> Lowering<'_, 'a> {
    fn condition(&mut self, syntax: &ConditionSyntax<'a>) -> Checked<'a, Condition> {
        let residuals = self.residuals(&syntax.equation)?;
        let places = match (self.evaluated_place()?, &syntax.places) {
            (None, Some(places)) => {
                let places = places.split(Level::Or).iter();
                places.map(|place| self.place(place)).collect::<Checked<_>>()?
            }
            (Some(evaluation), None) => vec![Place::at(&evaluation.fixed)],
            (Some(evaluation), Some(_)) => {
                let help = "keep either this or the `on` clause; narrow a place with `where`";
                return Err(Fault::new(evaluation.text, "the place is given twice", help));
            }
            (None, None) => {
                let text = syntax.equation.text;
                let help = format!("name a place, as in `{} on boundary`", brief(text));
                return Err(Fault::new(text, "the condition does not say where it holds", help));
            }
        };
        self.refuse_normal_in_time(&places, syntax.equation.text)?;
        let filter = syntax.filter.as_ref().map(|filter| self.indicator(filter)).transpose()?;
        Ok(Condition { residuals, places, filter })
    }

    /// The one place of the short forms, if they fix any coordinate.
    fn evaluated_place(&mut self) -> Checked<'a, Option<Evaluation<'a>>> {
        let mut evaluations = std::mem::take(&mut self.evaluations).into_iter();
        let Some(first) = evaluations.next() else { return Ok(None) };
        let Some(other) = evaluations.find(|other| other.fixed != first.fixed) else {
            return Ok((!first.fixed.is_empty()).then_some(first));
        };
        let (a, b) = (brief(first.text), brief(other.text));
        let differs =
            |axis: &&usize| other.fixed.get(axis).is_some_and(|&c| c != first.fixed[axis]);
        let mut help = String::from("give each place its own condition");
        if let Some(&axis) = first.fixed.keys().find(differs) {
            let name = &self.scope.names().coordinates[axis];
            help += &format!("; to join opposite faces, write `periodic in {name}`");
        }
        Err(Fault::new(other.text, format!("`{a}` and `{b}` are at different places"), help))
    }

    fn place(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Place> {
        match syntax.as_name() {
            Some("boundary") => return Ok(Place::Boundary),
            Some("rest") => return Ok(Place::Rest),
            Some(name) if self.scope.boundary_names.iter().any(|known| known == name) => {
                return Ok(Place::Named(name.to_owned()));
            }
            Some(name) => return Err(unknown_place(name, &self.scope.boundary_names)),
            None => {}
        }
        let mut fixed = Fixed::new();
        for part in syntax.split(Level::And) {
            let (coordinate, value) = part
                .as_equality()
                .filter(|(coordinate, _)| coordinate.as_name().is_some())
                .ok_or_else(|| Fault::new(part.text, "this is not a place", PLACE_HELP))?;
            let axis = self.axis(coordinate)?;
            self.fix(&mut fixed, axis, value)?;
        }
        Ok(Place::at(&fixed))
    }

    fn refuse_normal_in_time(&self, places: &[Place], at: &'a str) -> Checked<'a, ()> {
        let Some(time) = self.scope.time_axis() else { return Ok(()) };
        let is_instant = |place: &Place| matches!(place, Place::At(fixed) if fixed.iter().all(|entry| entry.0 == time));
        if self.ingredients.contains(&Ingredient::Normal) && places.iter().any(is_instant) {
            let names = self.scope.names();
            let rate = format!("{}_{}", names.fields[0], names.coordinates[time]);
            let message = "a moment in time has no outward normal";
            return Err(Fault::new(at, message, format!("write a rate of change as `{rate}`")));
        }
        Ok(())
    }
}

fn unknown_place<'a>(name: &'a str, named: &[String]) -> Fault<'a> {
    let known = ["boundary", "rest"].into_iter().chain(named.iter().map(String::as_str));
    let help = match nearest(name, known) {
        Some(place) => format!("did you mean `{place}`?"),
        None if named.is_empty() => format!("name a shape with `as` in the domain; {PLACE_HELP}"),
        None => format!("the domain names {}; {PLACE_HELP}", list(named)),
    };
    Fault::new(name, format!("unknown place `{}`", brief(name)), help)
}
