//! Values of a field that disagree where two places meet: at a corner, along an edge, or across a
//! periodic seam.

use pinn_geometry::{Place, Points, Rng};

use super::case::Case;
use super::form::{Form, Site};
use super::matrix::{largest_finite, sum};
use super::{Finding, Severity};
use crate::{Tolerance, six_digits};

/// Points on each place: to look for a jump, and to measure one that was found.
const PROBES: [usize; 2] = [24, 1024];
/// The most meetings that are examined, times the dimension.
const MOST_WORK: usize = 1 << 17;
/// The share of the way back from a meeting point at which a place must still hold.
const NUDGE: f64 = 1e-7;
/// A jump below this share of the data is rounding.
const ROUNDING: f64 = 1e-12;
const HALVINGS: usize = 52;

/// A condition that gives the value of a field.
struct Value<'a> {
    index: usize,
    form: &'a Form,
    place: &'a Place,
    probes: Points,
    /// One point on each face.
    faces: Points,
}

impl<'a> Value<'a> {
    fn all(case: &'a Case, field: usize, probes: usize) -> Vec<Self> {
        let is_value = |form: &Form| {
            form.is_linear()
                && matches!(form.terms[..], [term] if (term.field, term.order()) == (field, 0))
        };
        let value = |index: usize| {
            let place = &case.problem.conditions()[index].place;
            let (mut probes, faces) =
                (place.probes(probes, &mut Rng::new(0, 0)), place.sample_each_face(1, 0));
            probes.extend(&faces);
            Self { index, form: &case.conditions[index], place, probes, faces }
        };
        let indices: Vec<usize> =
            (0..case.conditions.len()).filter(|&index| is_value(&case.conditions[index])).collect();
        let may_meet = indices.len() + case.problem.periodic().len() > 1;
        indices.into_iter().filter(|_| may_meet).map(value).collect()
    }

    fn at(&self, point: &[f64], like: Site) -> f64 {
        let site = Site { point, normal: like.normal };
        self.form.source(site) / self.form.coefficients(site)[0]
    }

    /// The value at `meeting`, and that just beside it toward `from`, if the place reaches it.
    fn approach(&self, meeting: &[f64], from: Site) -> Option<[f64; 2]> {
        let beside = between(meeting, from.point, NUDGE);
        let near = if self.place.contains(&beside) {
            &beside
        } else {
            Some(meeting).filter(|point| self.place.contains(point))?
        };
        Some([self.at(meeting, from), self.at(near, from)])
    }
}

fn between(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
}

/// Where the shortest way from `from` along its own tangent plane meets that of `to`.
fn crossing(from: Site, to: Site) -> Option<Vec<f64>> {
    let axes = 0..from.point.len();
    let cosine: f64 = axes.clone().map(|axis| from.normal(axis) * to.normal(axis)).sum();
    let gap: f64 = axes.clone().map(|a| to.normal(a) * (to.point[a] - from.point[a])).sum();
    let length = gap / (1.0 - cosine * cosine);
    let moved = |axis| from.point[axis] + length * (to.normal(axis) - cosine * from.normal(axis));
    (cosine.abs() < 1.0 - 1e-9).then(|| axes.map(moved).collect())
}

/// Where the way from `from` to `to`, within one flat face, leaves `place`.
fn border(place: &Place, from: Site, to: Site) -> Option<Vec<f64>> {
    let is_flat = from.normal == to.normal && !from.normal.is_empty() && !place.contains(to.point);
    let (mut inside, mut outside) = is_flat.then_some((0.0, 1.0))?;
    let level =
        |site: Site| site.point.iter().zip(site.normal).map(|(x, n)| x * n).collect::<Vec<_>>();
    let gap = level(from).into_iter().chain(level(to).into_iter().map(|part| -part));
    (sum(gap) == 0.0).then_some(())?;
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(inside, outside);
        let is_inside = place.contains(&between(from.point, to.point, middle));
        *(if is_inside { &mut inside } else { &mut outside }) = middle;
    }
    Some(between(from.point, to.point, inside))
}

struct Jump {
    size: f64,
    point: Vec<f64>,
    /// The condition, and the other one unless this is a seam.
    conditions: Vec<usize>,
}

impl Jump {
    /// A formula that switches right at the meeting point does not jump there.
    fn new(sides: [Option<[f64; 2]>; 2], point: Vec<f64>, conditions: Vec<usize>) -> Option<Self> {
        let (a, b) = (sides[0]?, sides[1]?);
        let (at, beside) = ((a[0] - b[0]).abs(), (a[1] - b[1]).abs());
        let size = if beside < at / 2.0 { beside } else { at };
        (at.is_finite() && beside.is_finite()).then_some(Self { size, point, conditions })
    }

    /// Those that are found from one point of `a` toward each face of `b`.
    fn meetings(a: &Value, from: Site, b: &Value) -> impl Iterator<Item = Option<Self>> {
        let is_shared = b.place.contains(from.point);
        Site::all(&b.faces).map(move |to| {
            let point = match is_shared {
                true => from.point.to_vec(),
                false => crossing(from, to).or_else(|| border(a.place, from, to))?,
            };
            // The point lies on the plane of `from`, so it is `b` that will mostly miss it.
            let sides = [Some(b.approach(&point, to)?), a.approach(&point, from)];
            Self::new(sides, point, vec![a.index.min(b.index), a.index.max(b.index)])
        })
    }

    fn seam(case: &Case, value: &Value, from: Site, axis: usize) -> Option<Self> {
        let (low, high) = case.problem.domain().bounds()[axis];
        let [low, high] = [low, high].map(|end| {
            let mut point = from.point.to_vec();
            point[axis] = end;
            point
        });
        Self::new([&low, &high].map(|end| value.approach(end, from)), high, vec![value.index])
    }
}

/// The largest jump in `field` beyond rounding, and the largest of its data.
fn largest_jump(case: &Case, field: usize, probes: usize) -> Option<(Jump, f64)> {
    let values = &Value::all(case, field, probes);
    let sites =
        values.iter().flat_map(|value| Site::all(&value.probes).map(move |site| (value, site)));
    let meetings = sites.clone().flat_map(|(a, from)| {
        let others = values.iter().filter(move |b| b.index != a.index);
        others.flat_map(move |b| Jump::meetings(a, from, b))
    });
    let meetings = meetings.take(MOST_WORK / case.problem.domain().dimension());
    let seams = sites.clone().flat_map(|(value, from)| {
        case.problem.periodic().iter().filter_map(move |p| Jump::seam(case, value, from, p.axis))
    });
    let jumps = meetings.flatten().chain(seams);
    let jump = jumps.reduce(|most, jump| if jump.size > most.size { jump } else { most })?;
    let data = largest_finite(sites.map(|(value, site)| value.at(site.point, site)));
    (jump.size > ROUNDING * data).then_some((jump, data))
}

/// By field the largest jump, and a finding for each that exceeds the tolerance.
pub fn find(case: &Case) -> (Vec<f64>, Vec<Finding>) {
    let (mut sizes, mut findings) = (vec![0.0; case.equations.len()], Vec::new());
    for (field, size) in sizes.iter_mut().enumerate() {
        let Some(rough) = largest_jump(case, field, PROBES[0]) else { continue };
        // Along an edge the jump may vary.
        let has_edges = case.problem.domain().dimension() > 2;
        let fine = has_edges.then(|| largest_jump(case, field, PROBES[1])).flatten();
        let (jump, data) = fine.filter(|fine| fine.0.size > rough.0.size).unwrap_or(rough);
        let is_harmless = match case.problem.tolerance() {
            Tolerance::Absolute(each) => jump.size <= each[field],
            Tolerance::Relative(share) => {
                jump.size <= share * data || jump.size <= share * case.problem.scales().sizes[field]
            }
        };
        *size = jump.size;
        findings.extend((!is_harmless).then(|| report(case, field, &jump)));
    }
    (sizes, findings)
}

fn report(case: &Case, field: usize, jump: &Jump) -> Finding {
    let (name, point) = (&case.problem.names().fields[field], case.describe_point(&jump.point));
    let place = match (jump.conditions.len(), jump.point.len()) {
        (1, _) => format!("is not periodic: across the seam at {point}"),
        (_, ..=2) => format!("clash at the corner {point}:"),
        _ => format!("clash at a corner, the edge through {point}:"),
    };
    Finding::new(
        Severity::Clash,
        format!(
            "{} {place} `{name}` jumps by {}, so no continuous function errs there by less than {}",
            case.quote(&jump.conditions),
            six_digits(jump.size),
            six_digits(jump.size / 2.0),
        ),
        "smooth the data so that they agree there, or use the result only away from that place",
    )
}
