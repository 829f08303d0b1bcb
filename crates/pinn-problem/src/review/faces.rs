//! Too few or too many conditions on some part of the boundary, for a single partial differential
//! equation.
//!
//! Across a face an equation of order `p` takes `p/2` conditions. If `p` is odd, the odd one goes
//! where things flow in, which covers initial data too.

use pinn_geometry::{End, Face};

use super::case::{Case, Part};
use super::form::Site;
use super::matrix::rank;
use super::operator::Demands;
use super::words::{conditions, listed};
use super::{Finding, Severity, state};

/// A part of the boundary with the wrong number of conditions.
struct Fault<'a> {
    part: &'a Part,
    /// A point where it is wrong, unless it is wrong all over.
    near: Option<&'a [f64]>,
    order: usize,
    needed: usize,
    given: usize,
}

impl Fault<'_> {
    fn is_surplus(&self) -> bool {
        self.given > self.needed
    }
}

/// The conditions on `part` that the equation and the others certainly do not imply at `site`.
fn certain_count(case: &Case, part: &Part, site: Site, order: usize) -> usize {
    let forms = part.region.holders.iter().map(|&index| &case.conditions[index]);
    let rows = forms.filter(|form| form.order() < order).map(|form| {
        let values = form.known_coefficients(site);
        (0..order).map(|k| form.symbol(&values, site, 0, k)).collect()
    });
    rank(rows.collect()).least
}

struct Count<'a> {
    case: &'a Case<'a>,
    demands: &'a Demands,
}

impl<'a> Count<'a> {
    fn end_in_time(&self, part: &Part) -> Option<End> {
        part.end_of(self.demands.evolution?)
    }

    /// The order across the boundary at `site`, and the conditions that it takes.
    fn demand(&self, part: &Part, site: Site, orientation: f64) -> Option<(usize, usize)> {
        let across = self.demands.orders.iter().zip(site.normal).filter(|pair| *pair.1 != 0.0);
        let order = across.map(|pair| *pair.0).max().filter(|&order| order > 0)?;
        let symbol = self.case.equations[0].firm_symbol(site, 0, order)?;
        if let Some(end) = self.end_in_time(part).filter(|_| self.demands.oscillates) {
            return Some((order, if end.of((-1.0, 1.0)) * orientation < 0.0 { order } else { 0 }));
        }
        let outward = orientation * symbol * if order % 4 == 1 { 1.0 } else { -1.0 };
        Some((order, order / 2 + usize::from(order % 2 == 1 && outward < 0.0)))
    }

    fn fault(&self, part: &'a Part, site: Site<'a>, orientation: f64) -> Option<Fault<'a>> {
        let (order, needed) = self.demand(part, site, orientation)?;
        let most = self.case.independent(&part.region.holders, site).most;
        let given = match most > needed {
            true => certain_count(self.case, part, site, order).max(needed),
            false => most,
        };
        (given != needed).then_some(Fault { part, near: Some(site.point), order, needed, given })
    }

    /// For each part, a point with too few and a point with too many, if it has them.
    fn faults(&self, orientation: f64) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();
        for part in &self.case.parts {
            let found = part.sites().filter_map(|site| self.fault(part, site, orientation));
            let (many, few): (Vec<_>, Vec<_>) = found.partition(Fault::is_surplus);
            for mut alike in [many, few].into_iter().filter(|alike| !alike.is_empty()) {
                let is_all_over = alike.len() == part.sites().count();
                let fault = alike.swap_remove(alike.len() / 2);
                faults.push(Fault { near: fault.near.filter(|_| !is_all_over), ..fault });
            }
        }
        faults
    }

    /// The faults for the way that the data mean things to flow, if that is clear.
    fn likeliest_faults(&self) -> Option<Vec<Fault<'a>>> {
        if let Some(orientation) = self.demands.orientation {
            return Some(self.faults(orientation));
        }
        let mut ways = vec![self.faults(1.0), self.faults(-1.0)];
        if ways.iter().any(Vec::is_empty) {
            return None;
        }
        // A wave on a line may as well be followed along that line.
        let is_sideways =
            |fault: &Fault| fault.is_surplus() && self.end_in_time(fault.part).is_none();
        if self.demands.oscillates && self.is_wave_on_a_line() && ways[0].iter().any(is_sideways) {
            let lacks_side = |f: &Fault| !f.is_surplus() && self.end_in_time(f.part).is_none();
            if ways[0].iter().any(lacks_side) {
                return None;
            }
        }
        // Time runs away from the end that has data, or else forward.
        let start = self.demands.evolution.and_then(|axis| self.case.only_end_with_data(axis));
        let runs_wrong = |faults: &Vec<Fault>| {
            let is_at = |f: &Fault, end| self.end_in_time(f.part) == Some(end);
            let from = start.unwrap_or(End::Low);
            let to = from.of((End::High, End::Low));
            faults.iter().any(|f| is_at(f, if f.is_surplus() { from } else { to }))
        };
        // Otherwise a surplus here may make up for a lack there.
        let is_alike = |faults: &Vec<Fault>| {
            faults.iter().all(|fault| fault.is_surplus() == faults[0].is_surplus())
        };
        let is_timed = start.is_some() || self.demands.oscillates;
        ways.retain(|faults| is_alike(faults) || is_timed && !runs_wrong(faults));
        ways.into_iter().min_by_key(|faults| (runs_wrong(faults), faults.len()))
    }

    fn is_wave_on_a_line(&self) -> bool {
        self.demands.orders.iter().filter(|&&order| order > 0).eq(&[2, 2])
    }

    fn places(&self, faults: &[Fault]) -> String {
        listed(faults.iter().map(|fault| match (self.case.describe(fault.part), fault.near) {
            (place, None) => place,
            (place, Some(point)) => format!("{place} (at {})", self.case.describe_point(point)),
        }))
    }

    fn report(&self, faults: &[Fault], lacks_elsewhere: bool) -> Finding {
        let Fault { part, order, needed, given, .. } = faults[0];
        let (case, places) = (self.case, self.places(faults));
        let (holders, has) = (&part.region.holders, conditions(given));
        let in_time = self.demands.evolution.zip(self.end_in_time(part));
        match in_time {
            Some((axis, _)) if given < needed => {
                state::too_few_in_time(case, &places, given, holders, (axis, &[order]))
            }
            Some((axis, end)) => Finding::ill_posed(
                format!(
                    "there are data at both ends of `{}`, but those at {} decide all that follows",
                    case.problem.names().coordinates[axis],
                    case.problem.describe_face(Face { axis, end: end.of((End::High, End::Low)) }),
                ),
                format!(
                    "remove {} from {places}, and give all the data at one end",
                    case.quote(holders)
                ),
            ),
            None if given < needed && order == 1 => Finding::ill_posed(
                format!(
                    "there is no condition on {places}, where things flow in{}",
                    case.remark_on_pins()
                ),
                format!("give `{}` there", case.problem.names().fields[0]),
            ),
            None if given < needed => Finding::ill_posed(
                format!(
                    "there {} {has} on {places}, where an equation of order {order} needs {needed}{}",
                    if given > 1 { "are" } else { "is" },
                    case.remark_on_pins(),
                ),
                format!(
                    "add {} there, on the value or on a derivative such as `dn({})`",
                    conditions(needed - given),
                    case.problem.names().fields[0]
                ),
            ),
            None => self.surplus(&faults[0], &places, lacks_elsewhere),
        }
    }

    fn surplus(&self, fault: &Fault, places: &str, lacks_elsewhere: bool) -> Finding {
        let &Fault { part, order, needed, given, .. } = fault;
        let (holders, quoted) = (&part.region.holders, self.case.quote(&part.region.holders));
        // A pulse that never gets there agrees with a constant far field.
        let is_far_field = order % 2 == 1
            && !lacks_elsewhere
            && self.demands.evolution.is_some()
            && holders.iter().all(|&index| self.case.conditions[index].has_constant_source());
        let severity = if is_far_field { Severity::Suspect } else { Severity::IllPosed };
        if order == 1 {
            let cause = format!(
                "{quoted} gives data on {places}, where things flow out and are decided already"
            );
            return Finding::new(severity, cause, "give data only where things flow in");
        }
        let is_elliptic = self.demands.evolution.is_none() && given == order;
        let cause = format!(
            "there are {given} conditions on {places}, {quoted}, where {}",
            match is_elliptic {
                true => format!("an elliptic equation takes {needed} (these are Cauchy data)"),
                false => format!("the equation takes {needed}"),
            }
        );
        let remedy = match (is_elliptic, self.case.problem.domain().time_axis()) {
            (true, Some(_)) => "keep fewer there, or if waves are meant, check the signs",
            _ if lacks_elsewhere => "move the surplus to where conditions are missing",
            _ => "remove the surplus; `rest` is the boundary that no other condition names",
        };
        Finding::new(severity, cause, remedy)
    }
}

pub fn find(case: &Case, demands: &Demands) -> Vec<Finding> {
    let count = Count { case, demands };
    let mut faults = count.likeliest_faults().unwrap_or_default();
    // Constants to fit absorb a surplus, which may in turn stand in for what is missing.
    let absorbs = case.problem.is_inverse() && faults.iter().any(Fault::is_surplus);
    if absorbs || case.has_data() || demands.orientation.is_none() && case.is_cut_by_pin() {
        return Vec::new();
    }
    let key = |f: &Fault| (!f.is_surplus(), count.end_in_time(f.part).is_none(), f.needed, f.given);
    faults.sort_by_key(key);
    let lacks = faults.iter().any(|fault| !fault.is_surplus());
    let groups = faults.chunk_by(|a, b| key(a) == key(b));
    let mut findings: Vec<_> = groups.map(|group| count.report(group, lacks)).collect();
    findings.sort_by_key(|finding| finding.severity != Severity::IllPosed);
    findings
}
