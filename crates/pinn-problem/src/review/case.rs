//! A problem, laid out for review: its linearised rows, and points on each part of its boundary.

use std::collections::BTreeSet;

use pinn_expr::{Derivative, Graph};
use pinn_geometry::{End, Face, Points, Region, Rng, Sampler, coverage};

use super::form::{Form, Site, Term};
use super::matrix::{Rank, common_sign, rank};
use super::words::quoted;
use crate::{Problem, describe_point};

const INTERIOR_POINTS: usize = 48;
/// Points on each region: fewer if there are many.
const REGION_POINTS: usize = 16;
const BOUNDARY_POINTS: usize = 512;
/// A coefficient that is this many times smaller or larger at the boundary than inside may be
/// degenerate or singular there, or stand for one that is, so that no condition is needed.
const EXTREME: f64 = 100.0;

/// An equation, and its coefficients inside the domain.
pub struct Sampled {
    pub form: Form,
    /// By term, then by point.
    pub inside: Vec<Vec<f64>>,
    /// By term, the median magnitude.
    sizes: Vec<f64>,
}

impl Sampled {
    fn new(form: Form, points: &Points) -> Self {
        let count = if form.terms.iter().any(|term| term.varies) { points.len() } else { 1 };
        let values: Vec<_> =
            Site::all(points).take(count).map(|at| form.coefficients(at)).collect();
        let of_term = |term: usize| values.iter().map(|values| values[term]).collect();
        let inside: Vec<Vec<f64>> = (0..form.terms.len()).map(of_term).collect();
        let size = |values: &Vec<f64>| {
            let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
            sizes.sort_by(f64::total_cmp);
            sizes[sizes.len() / 2]
        };
        Self { sizes: inside.iter().map(size).collect(), form, inside }
    }

    pub fn terms(&self) -> impl Iterator<Item = (usize, &Term)> + Clone {
        self.form.terms.iter().enumerate()
    }

    /// The sign that a term's coefficient has everywhere inside.
    pub fn sign(&self, term: usize) -> Option<f64> {
        common_sign(self.inside[term].iter().copied())
    }

    /// The factor of the derivative of `field` of this order along the normal, provided that it is
    /// known, that it has not degenerated at `site`, and that no coefficient is singular there.
    pub fn firm_symbol(&self, site: Site, field: usize, order: usize) -> Option<f64> {
        let (values, mut usual) = (self.form.coefficients(site), 0.0);
        for ((term, value), median) in self.form.terms.iter().zip(&values).zip(&self.sizes) {
            let across = site.across(term.derivative).abs();
            let counts = (term.field, term.order()) == (field, order) && across != 0.0;
            let is_singular = term.varies && (value.is_nan() || value.abs() > EXTREME * median);
            if is_singular || (counts && !term.is_known) {
                return None;
            }
            usual += if counts { across * median } else { 0.0 };
        }
        let symbol = self.form.symbol(&values, site, field, order);
        (EXTREME * symbol.abs() > usual).then_some(symbol)
    }
}

/// A region of the boundary, and some of its points.
pub struct Part {
    pub region: Region,
    points: Points,
}

impl Part {
    pub fn sites(&self) -> impl Iterator<Item = Site<'_>> + Clone {
        Site::all(&self.points)
    }

    /// Which end of `axis` it lies at, if either.
    pub fn end_of(&self, axis: usize) -> Option<End> {
        self.region.face.filter(|face| face.axis == axis).map(|face| face.end)
    }
}

pub struct Case<'a> {
    pub problem: &'a Problem,
    pub graph: Graph,
    pub equations: Vec<Sampled>,
    pub conditions: Vec<Form>,
    /// All of the boundary but the faces that are joined.
    pub parts: Vec<Part>,
    pub interior: Points,
}

impl<'a> Case<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (mut graph, domain) = (problem.graph().clone(), problem.domain());
        let mut rng = Rng::new(0, 0);
        let interior = domain.sample(INTERIOR_POINTS, Sampler::LowDiscrepancy, &mut rng);
        let rows = problem.rows().into_iter().zip(problem.rows_with_constants());
        let mut forms = rows.map(|((name, _), residual)| Form::new(&mut graph, name, residual));
        let equations = forms.by_ref().take(problem.equations().len());
        let equations = equations.map(|form| Sampled::new(form, &interior)).collect();
        let conditions = forms.take(problem.conditions().len()).collect();

        let places: Vec<_> = problem.conditions().iter().map(|c| &c.place).collect();
        let mut regions = coverage(&mut graph, domain, &places).regions;
        regions.retain(|region| region.face.is_none_or(|face| !problem.is_periodic(face.axis)));
        let count = (BOUNDARY_POINTS / regions.len().max(1)).clamp(2, REGION_POINTS);
        let part = |region: Region| Part {
            points: region.place.sample(count, Sampler::Grid, &mut rng),
            region,
        };
        let parts = regions.into_iter().map(part).collect();
        Self { problem, graph, equations, conditions, parts, interior }
    }

    /// Whether measurements may stand in for a condition that is missing.
    pub fn has_data(&self) -> bool {
        !self.problem.data().is_empty()
    }

    pub fn is_pinned(&self, condition: usize) -> bool {
        self.problem.conditions()[condition].place.is_pinned()
    }

    /// Whether a point is pinned for all times on a line. That cuts the domain in two, and what flows
    /// or travels across it may be decided there.
    pub fn is_cut_by_pin(&self) -> bool {
        let mut places = self.problem.conditions().iter().map(|condition| &condition.place);
        self.problem.domain().dimension() == 2
            && places.any(|place| place.is_pinned() && !place.is_finite())
    }

    /// The terms of all equations.
    pub fn terms(&self) -> impl Iterator<Item = &Term> + Clone {
        self.equations.iter().flat_map(|equation| &equation.form.terms)
    }

    pub fn parts_at(&self, face: Face) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(move |part| part.region.face == Some(face))
    }

    /// The end of `axis` that has conditions, if only one has.
    pub fn only_end_with_data(&self, axis: usize) -> Option<End> {
        let has_data =
            |end| self.parts_at(Face { axis, end }).any(|p| !p.region.holders.is_empty());
        match (has_data(End::Low), has_data(End::High)) {
            (true, false) => Some(End::Low),
            (false, true) => Some(End::High),
            _ => None,
        }
    }

    /// The coefficients of some conditions at `site`, with a column for each derivative in any.
    pub fn rows(&self, conditions: &[usize], site: Site) -> Vec<Vec<f64>> {
        let forms = conditions.iter().map(|&index| &self.conditions[index]);
        let jets: BTreeSet<_> = forms.clone().flat_map(|f| &f.terms).map(Term::variable).collect();
        let row = |form: &Form| {
            let values = form.known_coefficients(site);
            let position = |jet| form.terms.iter().position(|term| term.variable() == jet);
            jets.iter().map(|&jet| position(jet).map_or(0.0, |term| values[term])).collect()
        };
        forms.map(row).collect()
    }

    /// How many of some conditions say something at `site` that the others do not.
    pub fn independent(&self, conditions: &[usize], site: Site) -> Rank {
        rank(self.rows(conditions, site))
    }

    /// Of the derivatives along `axis` below each field's order, those that none of `conditions`
    /// holds, as they are written.
    pub fn unmentioned(&self, conditions: &[usize], axis: usize, orders: &[usize]) -> Vec<String> {
        let below = |(field, &order): (usize, &usize)| {
            (0..order).filter_map(move |k| Some((field, Derivative::along(vec![axis; k])?)))
        };
        let is_free = |&(field, derivative): &(usize, Derivative)| {
            !conditions.iter().any(|&index| self.conditions[index].holds(field, derivative))
        };
        let spell =
            |(field, along)| self.problem.names().spell(pinn_expr::Variable::Field(field, along));
        orders.iter().enumerate().flat_map(below).filter(is_free).map(spell).collect()
    }

    pub fn quote(&self, conditions: &[usize]) -> String {
        quoted(conditions.iter().map(|&index| &self.conditions[index].name))
    }

    pub fn describe(&self, part: &Part) -> String {
        part.region.describe(&self.problem.names().coordinates)
    }

    pub fn describe_point(&self, point: &[f64]) -> String {
        describe_point(self.problem.names(), point)
    }

    /// A remark for a finding of a bare boundary, if the problem pins any points.
    pub fn remark_on_pins(&self) -> &'static str {
        let has_pins = (0..self.conditions.len()).any(|index| self.is_pinned(index));
        if has_pins { " (a pinned point replaces no face)" } else { "" }
    }
}
