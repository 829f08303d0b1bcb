//! The inputs of a layer of sines.
//!
//! Waves in the coordinates converge slowly if the solution is singular nearby: at a corner, or
//! inside a hole. So half of the waves may see, in their place, the coordinates inverted about such a
//! *focus* and the logarithm of the distance from it. In those the singular part is smooth. A corner
//! gets a row of foci that approach it from outside.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use pinn_expr::{Expr, Function, Graph, Op};
use pinn_geometry::{Corner, Hole, Rng};
use pinn_loss::{CROWDING, Spread};
use pinn_net::{NetError, Network, Shape, Trial};
use pinn_problem::{Layer, Problem, Scales, short};
use pinn_symbolic::TrialForm;

use crate::features::{radius, random_direction};
use crate::{Corrector, literal, wave_form};

/// The distances of a corner's foci, as shares of the domain around it. The first few serve a mild
/// singularity, and are far quicker to certify.
const DEPTHS: [&[f64]; 2] = [&[0.2, 0.05, 0.012], &[3e-3, 7e-4, 1.5e-4, 3e-5]];
/// With more, each focus would get too few waves.
const MOST_FOCI: usize = 64;
/// The first waves of a focus are nearly its inputs themselves, which solve Laplace's equation.
const NEARLY_LINEAR: f64 = 1e-3;
/// Along a periodic axis only whole waves are needed, so the same number reach this much further.
const PERIODIC_REACH: f64 = 1.6;

/// One way to feed a layer of sines. Its inputs start with one for each coordinate.
#[derive(Clone, Debug)]
pub struct Basis {
    /// The form of the layer.
    pub form: TrialForm,
    /// For each focus, its own inputs and then the coordinates along which it extends.
    foci: Vec<(Range<usize>, Vec<usize>)>,
    periodic: Vec<usize>,
    corners: Vec<Corner>,
    /// That of the foci nearest to the corners.
    least_depth: f64,
}

/// The thin layer at the start of an initial-value problem on a line, if it has one.
fn initial_layer(scales: &Scales) -> Option<&Layer> {
    scales.trajectory.as_ref().and(scales.layers.first())
}

impl Basis {
    /// Those that are worth trying, the simplest first. Their formulas are added to `problem`.
    pub fn all(problem: &mut Problem, scales: &Scales) -> Vec<Self> {
        let (mut form, domain) = (wave_form(problem, scales), problem.domain().clone());
        let (holes, mut corners) = (domain.holes(), domain.corners());
        let periodic: Vec<usize> =
            problem.periodic().iter().map(|periodic| periodic.axis).collect();
        corners.retain(|corner| periodic.iter().all(|axis| !corner.axes.contains(axis)));
        let graph = problem.scope_mut().graph_mut();
        if let Some(layer) = initial_layer(scales) {
            form.inputs[0] = stretched(graph, layer, form.inputs[0]);
        }
        let mut basis =
            Self { form, foci: Vec::new(), periodic, corners: Vec::new(), least_depth: 1.0 };
        let mut all = vec![basis.clone()];
        if (1..=MOST_FOCI).contains(&holes.len()) {
            for Hole { axes, centre, radius } in holes {
                let size = domain.bounds()[axes.clone()].iter().map(|(low, high)| high - low);
                let far = (size.fold(0.0, f64::hypot) / radius).max(2.0);
                let focus: Vec<_> = axes.zip(centre).map(|(axis, at)| (axis, at, radius)).collect();
                basis.add_focus(graph, &focus, far);
            }
            all.push(basis.clone());
        }
        for depths in DEPTHS.into_iter().filter(|_| !corners.is_empty()) {
            if basis.foci.len() + depths.len() * corners.len() > MOST_FOCI {
                break;
            }
            for (corner, &depth) in corners.iter().flat_map(|c| depths.iter().map(move |d| (c, d)))
            {
                let extent = corner.extent(depth).map(short);
                let along = |i: usize| {
                    (corner.axes[i], corner.at[i] + short(extent[i] * corner.outward[i]), extent[i])
                };
                basis.add_focus(graph, &[along(0), along(1)], 2.0 / depth);
                basis.least_depth = depth;
            }
            all.push(Self { corners: corners.clone(), ..basis.clone() });
        }
        all
    }

    /// `focus` gives, for each of its axes, its position and its distance from the domain. The
    /// domain ends about `far` times as far from it.
    fn add_focus(&mut self, graph: &mut Graph, focus: &[(usize, f64, f64)], far: f64) {
        let offset = |&(axis, at, unit): &(usize, f64, f64)| {
            let (x, at, unit) = (graph.coordinate(axis), literal(graph, at), literal(graph, unit));
            let offset = graph.sub(x, at);
            graph.div(offset, unit)
        };
        let offsets: Vec<Expr> = focus.iter().map(offset).collect();
        let squares: Vec<Expr> = offsets.iter().map(|&offset| graph.powi(offset, 2)).collect();
        let (square, first) = (graph.sum(squares), self.form.inputs.len());
        self.form.inputs.extend(offsets.iter().map(|&offset| graph.div(offset, square)));
        let (logarithm, factor) =
            (graph.call(Function::Log, square), literal(graph, short(far.ln().recip())));
        let scaled = graph.mul(factor, logarithm);
        self.form.inputs.push(graph.sub(scaled, Expr::ONE));
        let others =
            (0..self.form.dimension).filter(|&axis| focus.iter().all(|along| along.0 != axis));
        self.foci.push((first..self.form.inputs.len(), others.collect()));
    }

    /// Whether it has any foci.
    pub fn has_foci(&self) -> bool {
        !self.foci.is_empty()
    }

    /// Whether it has foci at corners.
    pub fn has_corners(&self) -> bool {
        !self.corners.is_empty()
    }

    /// The fewest waves that can show what its foci are good for.
    pub fn least_waves(&self) -> usize {
        (8 * self.foci.len()).max(if self.foci.is_empty() { 0 } else { 144 })
    }

    /// The waves with these `indices` in an endless list, with output weights of 0. The `expected`
    /// wave numbers and those of `guide` stretch the plain ones.
    pub fn waves(
        &self,
        corrector: &Corrector,
        guide: &Trial,
        expected: &[f64],
        indices: Range<usize>,
        rng: &mut Rng,
    ) -> Result<Network, NetError> {
        let (form, every) = (self.form.clone(), if self.foci.is_empty() { 1 } else { 2 });
        let plain = indices.start.div_ceil(every)..indices.end.div_ceil(every);
        let mut plain = corrector.features(guide, expected, plain, rng)?.network;
        for &axis in &self.periodic {
            let rates =
                plain.weights.chunks_mut(plain.shape.hidden()[0]).nth(axis).into_iter().flatten();
            rates.for_each(|rate| *rate = PI * (PERIODIC_REACH * *rate / PI).round());
        }
        let (count, inputs) = (indices.len(), form.inputs.len());
        let shape = Shape::new(inputs, &[count], form.outputs.len())?;
        let mut weights = vec![0.0; shape.weight_count()];
        for (wave, index) in indices.enumerate() {
            // The phases follow the frequencies, as if they were one more input.
            let mut set = |input: usize, weight| weights[input * count + wave] = weight;
            if index % every == 0 {
                let of_plain =
                    plain.weights[wave / every..].iter().step_by(plain.shape.hidden()[0]);
                (0..form.dimension)
                    .chain([inputs])
                    .zip(of_plain)
                    .for_each(|(input, &w)| set(input, w));
                continue;
            }
            let ((own, others), rank) =
                (&self.foci[index / 2 % self.foci.len()], index / 2 / self.foci.len());
            if rank < own.len() && others.is_empty() {
                set(own.start + rank, NEARLY_LINEAR);
                continue;
            }
            let seen: Vec<usize> = own.clone().chain(others.iter().copied()).collect();
            let (reach, direction) =
                (radius(rank + 1, seen.len()), random_direction(seen.len(), rng));
            seen.into_iter().zip(direction).for_each(|(input, part)| set(input, reach * part));
            set(inputs, TAU * rng.uniform());
        }
        Ok(Network { form, shape, weights })
    }

    /// Enough points to fit this many waves.
    pub fn spread<'a>(&'a self, problem: &Problem, scales: &'a Scales, waves: usize) -> Spread<'a> {
        // Only some of the points go to a layer, and all the waves do.
        let waves = if initial_layer(scales).is_some() { 3 * waves } else { waves };
        let spread = Spread::even(problem, scales, (5 * waves / 2).max(256));
        let corners = (&self.corners[..], self.least_depth / 4.0);
        Spread { crowding: CROWDING, corners, ..spread }
    }
}

/// The distance from the face of `layer` in units of its width, given the `centred` coordinate.
pub fn layer_depth(graph: &mut Graph, layer: &Layer, centred: Expr) -> Expr {
    let rate = literal(graph, layer.face.end.of((1.0, -1.0)) * short(0.5 / layer.width));
    let offset = graph.apply(layer.face.end.of((Op::Add, Op::Sub)), &[centred, Expr::ONE]);
    graph.mul(rate, offset)
}

/// The logarithm of the distance from the face of `layer`, in which it is as wide as the rest.
fn stretched(graph: &mut Graph, layer: &Layer, centred: Expr) -> Expr {
    let depth = layer_depth(graph, layer, centred);
    let beyond = graph.add(Expr::ONE, depth);
    let logarithm = graph.call(Function::Log, beyond);
    let factor = literal(graph, short(2.0 / layer.width.recip().ln_1p()));
    let scaled = graph.mul(factor, logarithm);
    graph.sub(scaled, Expr::ONE)
}
