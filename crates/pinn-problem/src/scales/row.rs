//! One residual at some points, and how it responds to fields of given sizes.

use std::array::from_fn;
use std::f64::consts::PI;

use pinn_expr::{Derivative, Expr, Graph, LANES, Lanes, Sweep, Tape, Variable};
use pinn_geometry::{Points, Rng};

/// Points for each equation, and for each face of a condition. A response takes as many draws.
pub(super) const SAMPLE: usize = 6 * LANES;
/// The step of the differences that measure a wave number, as a share of the interval.
const STEP: f64 = 1e-5;

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// From the coordinates and the normal to the parts that hold no field.
    fixed: Tape,
    /// From the `jets` and those parts to the residual.
    head: Tape,
    pub jets: Vec<(usize, Derivative)>,
    pub points: Points,
    /// A condition in one dimension has a single point, but still needs many signs.
    draws: Vec<Draws>,
}

/// Some of the points, with a random sign for each jet at each.
#[derive(Clone, Debug)]
struct Draws {
    signs: Vec<Lanes>,
    fixed: Vec<Lanes>,
}

/// A [`Row`] for fields that stray from given offsets.
pub(super) struct Probe<'a> {
    row: &'a Row,
    offsets: &'a [f64],
    head: Sweep<'a>,
    /// By draw, the residual of fields at rest, or 0 where that is not finite.
    rest: Vec<f64>,
}

/// The root mean square of the values that are finite, without overflow or underflow.
pub(super) fn finite_rms(values: &[f64]) -> f64 {
    let finite = || values.iter().filter(|value| value.is_finite());
    let largest = finite().fold(0.0, |most, value| value.abs().max(most));
    if largest == 0.0 {
        return 0.0;
    }
    let squares: f64 = finite().map(|value| (value / largest).powi(2)).sum();
    largest * (squares / finite().count() as f64).sqrt()
}

/// The coordinate, or past those the component of the normal, with the index `input`.
fn position(points: &Points, indices: [usize; LANES], input: usize) -> Lanes {
    match input.checked_sub(points.dimension()) {
        None => indices.map(|index| points.point(index)[input]),
        Some(axis) => indices.map(|index| points.normal(index).map_or(0.0, |normal| normal[axis])),
    }
}

fn at_rest((field, derivative): (usize, Derivative), offsets: &[f64]) -> f64 {
    if derivative == Derivative::VALUE { offsets[field] } else { 0.0 }
}

impl Row {
    pub fn new(graph: &mut Graph, residual: Expr, points: Points) -> Self {
        let (jets, parts) = (graph.jets(&[residual]), graph.fixed_parts(&[residual]));
        let axes = 0..points.dimension();
        let sources = axes.clone().map(Variable::Coordinate).chain(axes.map(Variable::Normal));
        let sources: Vec<Expr> = sources.map(|variable| graph.variable(variable)).collect();
        let fields: Vec<Expr> =
            jets.iter().map(|&(field, along)| graph.field(field, along)).collect();
        let fixed = Tape::new(graph, &sources, &parts);
        let head = Tape::new(graph, &[&fields[..], &parts].concat(), &[residual]);

        let (mut sweep, mut rng) = (Sweep::new(&fixed), Rng::new(0, 0));
        let draw = |first: usize| {
            let indices = from_fn(|lane| (first + lane) * points.len() / SAMPLE);
            sweep.run(|input| position(&points, indices, input));
            let mut signs = vec![[0.0; LANES]; jets.len()];
            for lane in 0..LANES {
                signs.iter_mut().for_each(|jet| jet[lane] = (rng.uniform() - 0.5).signum());
            }
            Draws { signs, fixed: (0..parts.len()).map(|part| sweep.output(part)).collect() }
        };
        let draws = (0..SAMPLE).step_by(LANES).map(draw).collect();
        Self { fixed, head, jets, points, draws }
    }

    pub fn holds(&self, field: usize) -> bool {
        self.jets.iter().any(|jet| jet.0 == field)
    }

    /// The residual of fields that rest at their offsets.
    pub fn forcing(&self, offsets: &[f64]) -> Vec<f64> {
        self.shifted_forcings(offsets, &[(0, 0.0)]).swap_remove(0)
    }

    /// For each of `shifts`, the forcing at the points moved so far along that axis.
    fn shifted_forcings(&self, offsets: &[f64], shifts: &[(usize, f64)]) -> Vec<Vec<f64>> {
        let (mut fixed, mut head) = (Sweep::new(&self.fixed), Sweep::new(&self.head));
        let (count, mut forcings) = (self.points.len(), vec![Vec::new(); shifts.len()]);
        for first in (0..count).step_by(LANES) {
            let indices = from_fn(|lane| (first + lane).min(count - 1));
            let inputs = 0..self.fixed.input_count();
            let inputs: Vec<_> =
                inputs.map(|input| position(&self.points, indices, input)).collect();
            for (&(axis, shift), forcing) in shifts.iter().zip(&mut forcings) {
                fixed.run(|i| if i == axis { inputs[i].map(|x| x + shift) } else { inputs[i] });
                head.run(|input| match input.checked_sub(self.jets.len()) {
                    None => [at_rest(self.jets[input], offsets); LANES],
                    Some(part) => fixed.output(part),
                });
                forcing.extend(&head.output(0)[..LANES.min(count - first)]);
            }
        }
        forcings
    }

    /// By axis, how fast the forcing varies where the points leave that axis free.
    pub fn wave_numbers(&self, offsets: &[f64], lowest: &[f64]) -> Vec<f64> {
        let shifts: Vec<_> = lowest.iter().map(|lowest| STEP * PI / lowest).enumerate().collect();
        let (forcing, shifted) = (self.forcing(offsets), self.shifted_forcings(offsets, &shifts));
        let normals: Vec<_> = (0..forcing.len()).map(|index| self.points.normal(index)).collect();
        let along = |((axis, step), shifted): ((usize, f64), Vec<f64>)| {
            let is_free =
                |&i: &usize| forcing.len() > 1 && normals[i].is_none_or(|n| n[axis] == 0.0);
            let free = (0..forcing.len()).filter(is_free);
            let slopes: Vec<f64> = free.map(|i| (shifted[i] - forcing[i]) / step).collect();
            lowest[axis].max(finite_rms(&slopes) / finite_rms(&forcing))
        };
        shifts.into_iter().zip(shifted).map(along).collect()
    }

    pub fn about<'a>(&'a self, offsets: &'a [f64]) -> Probe<'a> {
        let mut probe =
            Probe { row: self, offsets, head: Sweep::new(&self.head), rest: Vec::new() };
        let rest = probe.residuals(&vec![0.0; self.jets.len()]);
        probe.rest = rest.map(|rest| if rest.is_finite() { rest } else { 0.0 }).into();
        probe
    }
}

impl Probe<'_> {
    /// By draw, the residual when each jet strays so far from rest.
    fn residuals(&mut self, strays: &[f64]) -> [f64; SAMPLE] {
        let mut residuals = [0.0; SAMPLE];
        for (draws, residuals) in self.row.draws.iter().zip(residuals.as_chunks_mut().0) {
            self.head.run(|input| match input.checked_sub(strays.len()) {
                None => {
                    let rest = at_rest(self.row.jets[input], self.offsets);
                    draws.signs[input].map(|sign| sign * strays[input] + rest)
                }
                Some(part) => draws.fixed[part],
            });
            *residuals = self.head.output(0);
        }
        residuals
    }

    /// How far the residual moves when fields of these sizes vary at these wave numbers.
    pub fn response(&mut self, sizes: &[f64], wave_numbers: &[f64]) -> f64 {
        let stray = |&(field, derivative): &(usize, Derivative)| {
            derivative.axes().fold(sizes[field], |value, axis| value * wave_numbers[axis])
        };
        let mut moved = self.residuals(&self.row.jets.iter().map(stray).collect::<Vec<_>>());
        moved.iter_mut().zip(&self.rest).for_each(|(moved, rest)| *moved -= rest);
        finite_rms(&moved)
    }

    /// The size of `field` alone at which the response is `target`.
    pub fn balance(&mut self, field: usize, target: f64, wave_numbers: &[f64]) -> Option<f64> {
        let mut sizes = vec![0.0; self.offsets.len()];
        let mut response = |size| {
            sizes[field] = size;
            self.response(&sizes, wave_numbers)
        };
        // Exact at once for a linear residual, unless rounding hides the response or the target.
        let guess = target / response(1.0);
        if guess.is_normal() && (response(guess) / target - 1.0).abs() < 1e-9 {
            return Some(guess);
        }
        let mut is_enough = |size| {
            [size, size / 1e10, size / 1e20].into_iter().any(|size| response(size) >= target)
        };
        let mut high = (-12..=12).map(|power| 1e5f64.powi(power)).find(|&size| is_enough(size))?;
        let mut low = high / 1e5;
        for _ in 0..24 {
            let middle = (low * high).sqrt();
            *(if is_enough(middle) { &mut high } else { &mut low }) = middle;
        }
        Some(high)
    }
}
