//! Sine waves with seeded random frequencies: a basis that is independent of any trained network,
//! and in which smooth functions converge spectrally.

use std::f64::consts::TAU;
use std::ops::Range;

use pinn_expr::{Derivative, Expr, Graph, Number};
use pinn_geometry::{Domain, Rng};
use pinn_net::{NetError, Network, Shape};
use pinn_problem::{Problem, Scales};
use pinn_symbolic::{Activation, TrialForm};

/// Added to each axis's wave number: any function needs some waves along every axis.
const MARGIN: f64 = 4.0;
const MOST_STRETCH: f64 = 8.0;

/// Each coordinate, mapped to the interval from -1 to 1.
pub fn centred_coordinates(graph: &mut Graph, domain: &Domain) -> Vec<Expr> {
    let centred = |(axis, &(low, high)): (usize, &(Expr, Expr))| {
        let (x, two, sum, length) =
            (graph.coordinate(axis), graph.integer(2), graph.add(low, high), graph.sub(high, low));
        let (centre, half) = (graph.div(sum, two), graph.div(length, two));
        let offset = graph.sub(x, centre);
        graph.div(offset, half)
    };
    domain.exact_bounds().iter().enumerate().map(centred).collect()
}

/// The shortest decimal for a finite `value`.
pub fn literal(graph: &mut Graph, value: f64) -> Expr {
    Number::from_f64(value).map_or(Expr::ZERO, |number| graph.number(number))
}

/// The value of each of `count` fields.
pub(crate) fn field_values(graph: &mut Graph, count: usize) -> Vec<Expr> {
    (0..count).map(|field| graph.field(field, Derivative::VALUE)).collect()
}

/// `size * net` for each field.
pub fn scaled_outputs(graph: &mut Graph, sizes: &[f64]) -> Vec<Expr> {
    let scaled = |(field, &size): (usize, &f64)| {
        let (size, net) = (literal(graph, size), graph.field(field, Derivative::VALUE));
        graph.mul(size, net)
    };
    sizes.iter().enumerate().map(scaled).collect()
}

/// Sines of the centred coordinates, shifted and scaled to each field.
pub fn wave_form(problem: &mut Problem, scales: &Scales) -> TrialForm {
    let domain = problem.domain().clone();
    let graph = problem.scope_mut().graph_mut();
    let (inputs, mut outputs) =
        (centred_coordinates(graph, &domain), scaled_outputs(graph, &scales.sizes));
    for (output, &offset) in outputs.iter_mut().zip(&scales.offsets) {
        let offset = literal(graph, offset);
        *output = graph.add(offset, *output);
    }
    TrialForm { dimension: inputs.len(), inputs, outputs, activation: Activation::Sin }
}

/// One hidden layer of sines, with its output weights at zero.
#[derive(Clone, Debug)]
pub struct Features {
    /// The layer.
    pub network: Network,
    /// By axis, the highest wave number, in centred coordinates.
    pub reach: Vec<f64>,
}

impl Features {
    /// The waves with these indices, for a function with these wave numbers, in centred coordinates.
    pub(crate) fn new(
        form: &TrialForm,
        wave_numbers: &[f64],
        waves: Range<usize>,
        rng: &mut Rng,
    ) -> Result<Self, NetError> {
        let (dimension, count, longest) =
            (wave_numbers.len(), waves.len(), radius(waves.end, wave_numbers.len()));
        let mean =
            (wave_numbers.iter().map(|k| (k + MARGIN).ln()).sum::<f64>() / dimension as f64).exp();
        let stretch = wave_numbers
            .iter()
            .map(|k| ((k + MARGIN) / mean).clamp(MOST_STRETCH.recip(), MOST_STRETCH));
        let reach: Vec<f64> = stretch.map(|stretch| stretch * longest).collect();

        let shape = Shape::new(dimension, &[count], form.outputs.len())?;
        let mut weights = vec![0.0; shape.weight_count()];
        for wave in 0..count {
            let direction = random_direction(dimension, rng);
            let share = radius(waves.start + wave + 1, dimension) / longest;
            for axis in 0..dimension {
                weights[axis * count + wave] = reach[axis] * share * direction[axis];
            }
            weights[dimension * count + wave] = TAU * rng.uniform();
        }
        Ok(Self { network: Network { form: form.clone(), shape, weights }, reach })
    }
}

/// A unit vector.
pub(crate) fn random_direction(dimension: usize, rng: &mut Rng) -> Vec<f64> {
    let direction: Vec<f64> = (0..dimension).map(|_| rng.normal()).collect();
    let length = direction.iter().map(|x| x * x).sum::<f64>().sqrt();
    direction.iter().map(|x| x / length).collect()
}

/// The highest wave number that `count` waves can cover without gaps. They are as many as the
/// polynomials of some degree, which resolve wave numbers somewhat below that degree.
pub(crate) fn radius(count: usize, dimension: usize) -> f64 {
    let ln_polynomials =
        |degree: f64| (1..=dimension).map(|i| (1.0 + degree / i as f64).ln()).sum::<f64>();
    let (mut low, mut high) = (0.0, count as f64 + 1.0);
    for _ in 0..24 {
        let middle = f64::midpoint(low, high);
        *(if ln_polynomials(middle) > (count as f64 + 1.0).ln() { &mut high } else { &mut low }) =
            middle;
    }
    // Low degrees need waves so long that they are nearly polynomials themselves.
    0.8 * high * (high + 2.0) / (high + 14.0)
}
