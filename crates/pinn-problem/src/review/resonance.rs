//! An operator with constant coefficients on a box, which has zero as an eigenvalue.
//!
//! Its modes are products of modes along each axis, and their eigenvalues add.

use std::f64::consts::{PI, TAU};

use pinn_geometry::{End, Face};

use super::Finding;
use super::case::Case;
use super::form::{Form, Site};
use super::matrix::{common_sign, sum};
use super::words::listed;
use crate::spell::counted;

/// The most eigenvalues that are found along one axis, and the most sums of them that are tried.
const MOST_MODES: usize = 1000;
const MOST_SUMS: usize = 20_000;
/// The relative gap that rounding may leave.
const ROUNDING: f64 = 1e-12;

/// The modes of `-w'' = eigenvalue*w` on the unit interval.
enum Modes {
    /// At each end, the angle of `(w, w')` that the condition allows.
    Ends(f64, f64),
    Periodic,
    /// Periodic with a drift, which moves all but the constant off the real line.
    Constant,
}

impl Modes {
    /// The angle of `(w, w')` at the far end, counted on from `start`. It rises with `eigenvalue`.
    fn angle(start: f64, eigenvalue: f64) -> f64 {
        let ((value, slope), k) = (start.sin_cos(), eigenvalue.abs().sqrt());
        if eigenvalue <= 0.0 {
            let reach = if k > 0.0 { k.tanh() / k } else { 1.0 };
            return (value + slope * reach)
                .atan2(slope - value * eigenvalue * reach)
                .rem_euclid(TAU);
        }
        let phase = (k * value).atan2(slope) + k;
        let rest = phase.rem_euclid(PI);
        phase - rest + rest.sin().atan2(k * rest.cos())
    }

    /// The eigenvalue with this index, in rising order.
    fn eigenvalue(&self, index: usize) -> Option<f64> {
        let &Self::Ends(start, end) = self else {
            return (index == 0 || matches!(self, Self::Periodic))
                .then(|| (TAU * index as f64).powi(2));
        };
        // Conditions that feed energy in bind a mode to their end, which decays at about this rate.
        let rate = |angle: f64| if angle.sin().abs() < ROUNDING { 0.0 } else { 1.0 / angle.tan() };
        let rate = 2.0 + (-rate(start)).max(rate(end)).max(0.0);
        let (mut low, mut high) = (-4.0 * rate * rate, (PI * (index + 2) as f64).powi(2));
        for _ in 0..64 {
            let middle = low.midpoint(high);
            let is_below = Self::angle(start, middle) < end + PI * index as f64;
            *(if is_below { &mut low } else { &mut high }) = middle;
        }
        Some(high)
    }
}

/// One axis of the operator, which is `weight` times `-w''` on the unit interval.
struct Axis {
    modes: Modes,
    weight: f64,
}

/// The angle of `(w, w')` that the condition on `face` allows, where `u = exp(-drift*s)*w` and `s`
/// runs from 0 to 1. A condition with data beside a homogeneous one is left out, as a normalisation.
fn allowed_angle(case: &Case, face: Face, drift: f64) -> Option<f64> {
    let [part] = case.parts_at(face).collect::<Vec<_>>()[..] else { return None };
    let mut forms: Vec<&Form> = part.region.holders.iter().map(|&i| &case.conditions[i]).collect();
    if forms.len() > 1 {
        forms.retain(|form| form.is_homogeneous());
    }
    let [form] = forms[..] else { return None };
    let (low, high) = case.problem.domain().bounds()[face.axis];
    let (mut value, mut slope) = (0.0, 0.0);
    for (term, factor) in form.terms.iter().zip(form.coefficients(part.sites().next()?)) {
        match term.order() {
            0 => value = factor,
            1 if term.pure_axis() == Some(face.axis) => slope = factor / (high - low),
            _ if factor == 0.0 => {}
            _ => return None,
        }
    }
    let angle = if slope == 0.0 { 0.0 } else { 1f64.atan2(drift - value / slope) };
    form.is_uniform().then_some(if angle == 0.0 { face.end.of((0.0, PI)) } else { angle })
}

/// The axes, and the sum of eigenvalues at which the operator is singular.
fn separate(case: &Case) -> Option<(Vec<Axis>, f64)> {
    let ([equation], domain) = (&case.equations[..], case.problem.domain()) else { return None };
    let form =
        Some(&equation.form).filter(|f| f.is_uniform() && f.order() == 2 && domain.is_box())?;
    let (mut by_axis, mut shifts) = (vec![[0.0; 2]; domain.dimension()], Vec::new());
    for (term, factor) in form.terms.iter().zip(form.coefficients(Site::at(&[]))) {
        match term.order() {
            0 => shifts.push(factor),
            order => by_axis[term.pure_axis()?][order - 1] = factor,
        }
    }
    let sign = common_sign(by_axis.iter().map(|factors| factors[1]))?;
    let mut axes = Vec::new();
    for (axis, ([b, a], (low, high))) in by_axis.into_iter().zip(domain.bounds()).enumerate() {
        let (weight, drift) = (a / (high - low) / (high - low), b / a * (high - low) / 2.0);
        let modes = match case.problem.is_periodic(axis) {
            true if b == 0.0 => Modes::Periodic,
            true => Modes::Constant,
            false => {
                shifts.push(-weight * drift * drift);
                let angle = |end| allowed_angle(case, Face { axis, end }, drift);
                Modes::Ends(angle(End::Low)?, angle(End::High)?)
            }
        };
        axes.push(Axis { modes, weight: sign * weight });
    }
    Some((axes, sign * sum(shifts)))
}

/// Whether there is a mode with the eigenvalue zero, and its index along each axis.
fn null_mode(case: &Case) -> Option<Option<Vec<usize>>> {
    let (axes, target) = separate(case)?;
    let eigenvalue = |axis: &Axis, index| Some(axis.weight * axis.modes.eigenvalue(index)?);
    let lowest: Vec<f64> = axes.iter().map(|axis| eigenvalue(axis, 0)).collect::<Option<_>>()?;
    // Rounding along a short axis hides the eigenvalues of a much longer one.
    let noise = |(axis, lowest): (&Axis, &f64)| ROUNDING * lowest.abs() + 1e-14 * axis.weight;
    let slack = ROUNDING * target.abs() + axes.iter().zip(&lowest).map(noise).sum::<f64>();
    if axes.iter().any(|axis| slack > 1e-7 * axis.weight) {
        return None;
    }
    // What each choice of modes along the first axes leaves for the others to make up.
    let mut open = vec![(target - lowest.iter().sum::<f64>(), Vec::new())];
    for (axis, lowest) in axes.iter().zip(lowest) {
        let room = open.iter().map(|choice| choice.0).fold(f64::MIN, f64::max) + slack;
        let rises = (0..=MOST_MODES).map_while(|index| Some(eigenvalue(axis, index)? - lowest));
        let rises: Vec<f64> = rises.take_while(|&rise| rise <= room).collect();
        if rises.len() > MOST_MODES || rises.len() * open.len() > MOST_SUMS {
            return None;
        }
        let extend = |(left, indices): &(f64, Vec<usize>), index: usize| {
            (rises[index] <= left + slack)
                .then(|| (left - rises[index], [&indices[..], &[index]].concat()))
        };
        open = open
            .iter()
            .flat_map(|choice| (0..rises.len()).map_while(|i| extend(choice, i)))
            .collect();
    }
    Some(open.into_iter().find(|choice| choice.0.abs() <= slack).map(|choice| choice.1))
}

/// `None` if the operator is not of this kind.
pub fn is_resonant(case: &Case) -> Option<bool> {
    null_mode(case).map(|mode| mode.is_some())
}

pub fn find(case: &Case) -> Option<Finding> {
    let is_normalised = (0..case.conditions.len()).any(|index| case.is_pinned(index))
        || case.parts.iter().any(|part| part.region.holders.len() > 1);
    if is_normalised || case.problem.is_inverse() {
        return None;
    }
    let (mode, names) = (null_mode(case)??, &case.problem.names().coordinates);
    let zeros = |(axis, (index, name)): (usize, (&usize, &String))| {
        let zeros = if case.problem.is_periodic(axis) { 2 * index } else { *index };
        format!("{} along {name}", counted(zeros, "change of sign", "changes of sign"))
    };
    let is_driven =
        !case.conditions.iter().chain([&case.equations[0].form]).all(Form::is_homogeneous);
    Some(Finding::ill_posed(
        format!(
            "it is at resonance: any multiple of a mode with {} may be added, so the solution is not \
             unique{}",
            listed(mode.iter().zip(names).enumerate().map(zeros)),
            if is_driven { ", and there is none if the data excite that mode" } else { "" },
        ),
        "change a coefficient or the length, check the signs of Robin conditions (`dn` points \
         outward), or pin a value to choose the multiple",
    ))
}
