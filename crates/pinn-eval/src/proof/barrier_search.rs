//! Looks for barriers among layers of sines. Nothing here is trusted.
//!
//! A barrier has only to exceed its targets, which a smooth function can do even where the exact
//! solution has a layer or a singular corner. So falling short counts far more than exceeding.

use pinn_expr::{Derivative, Expr, Graph};
use pinn_geometry::{Points, Rng, Sampler};
use pinn_loss::facing_points;
use pinn_net::{Network, Trial};
use pinn_problem::Problem;
use pinn_symbolic::{Activation, TrialForm};

use super::design::{Design, with_outputs};
use super::form::Operator;
use super::second_order::SecondOrder;
use crate::features::field_values;
use crate::{Features, centred_coordinates, largest};

/// The numbers of waves that are tried, by dimension.
const LADDERS: [&[usize]; 3] = [&[12, 32, 96], &[28, 90, 300], &[56, 170, 500]];
const POINTS_A_WAVE: usize = 6;
const LEAST_ON_A_WALL: usize = 24;
/// What exceeding a target counts for, against falling short of it.
const EXCESS: f64 = 0.03;
const WALL_EMPHASIS: f64 = 3.0;
const REWEIGHTINGS: usize = 10;
/// More waves are not tried once they lower the constant by less than this factor.
const LEAST_GAIN: f64 = 1.1;
/// Nor once the operator is this near to its target everywhere, and the conditions to theirs.
const SHARP: f64 = 0.02;

/// Two functions, each of about size 1.
pub(super) struct Barriers {
    /// The first has about `interior_scale` under the operator and 0 under the conditions. The
    /// second has about 0 under the operator and `wall_scales` under the conditions.
    pub functions: [Trial; 2],
    pub interior_scale: f64,
    pub wall_scales: Vec<f64>,
}

/// An operator at some points, over its natural size. All of it is in centred coordinates.
struct Sampled {
    points: Points,
    derivatives: Vec<Derivative>,
    coefficients: Vec<f64>,
    scale: f64,
}

struct Search<'a> {
    graph: &'a mut Graph,
    problem: &'a Problem,
    operators: &'a SecondOrder,
    /// What the operators are linearised about.
    trial: &'a Trial,
    rng: Rng,
}

/// The barriers with the least constant that were found, if any seem to be barriers at all.
pub(super) fn search(
    graph: &mut Graph,
    problem: &Problem,
    operators: &SecondOrder,
    trial: &Trial,
) -> Option<Barriers> {
    let (inputs, outputs) = (centred_coordinates(graph, problem.domain()), field_values(graph, 1));
    let form = TrialForm { dimension: inputs.len(), inputs, outputs, activation: Activation::Sin };
    let mut search = Search { graph, problem, operators, trial, rng: Rng::new(0, 0) };
    let mut best: Option<(f64, Barriers)> = None;
    for &count in LADDERS[form.dimension.min(LADDERS.len()) - 1] {
        let even = vec![0.0; form.dimension];
        let waves = Features::new(&form, &even, 0..count, &mut search.rng).ok()?.network;
        let Some((constant, misfit, barriers)) = search.with(&waves) else { continue };
        let before = best.as_ref().map_or(f64::INFINITY, |best| best.0);
        if constant < before {
            best = Some((constant, barriers));
        }
        if misfit <= SHARP || LEAST_GAIN * constant > before {
            break;
        }
    }
    best.map(|best| best.1)
}

impl Search<'_> {
    /// The barriers among `waves`, with about their constant and how far they are from exact.
    fn with(&mut self, waves: &Network) -> Option<(f64, f64, Barriers)> {
        let blocks = self.sample(waves.shape.hidden()[0])?;
        let design_of = |block: &Sampled| {
            Design::new(waves, &block.points, &block.derivatives, &block.coefficients)
        };
        let (mut design, inside) = (design_of(&blocks[0]), blocks[0].points.len());
        let mut emphasis = vec![(inside as f64).sqrt().recip(); inside];
        let on_walls: usize = blocks[1..].iter().map(|wall| wall.points.len()).sum();
        for wall in &blocks[1..] {
            design.entries.extend(design_of(wall).entries);
        }
        emphasis.resize(inside + on_walls, WALL_EMPHASIS / (on_walls as f64).sqrt());
        self.join_faces(waves, &mut design, &mut emphasis);

        let values = Design::of_values(waves, &blocks[0].points);
        let [first, second] = [0..inside, inside..inside + on_walls].map(|ones| {
            let targets: Vec<_> =
                (0..emphasis.len()).map(|i| f64::from(ones.contains(&i))).collect();
            exceeding(&design, &targets, &emphasis, inside + on_walls)
        });
        let (first, second) = (first?, second?);
        let (rows, others) = (design.times(&first), design.times(&second));
        let least = |rows: &[f64]| rows.iter().copied().fold(1.0, f64::min);
        let [(l1, b1), (l2, b2)] = [&rows, &others]
            .map(|rows| (least(&rows[..inside]), least(&rows[inside..][..on_walls])));
        let determinant = l1 * b2 - b1.min(0.0) * l2.min(0.0);
        let (w1, w2) = (values.times(&first), values.times(&second));
        let combined = |a: f64, b: f64| w1.iter().zip(&w2).map(move |(w1, w2)| a * w1 + b * w2);
        let is_positive = combined(b2 - l2.min(0.0), l1 - b1.min(0.0)).all(|w| w > 0.0);
        (l1 > 0.0 && determinant > 0.0 && is_positive).then_some(())?;

        let peak = largest(w1.iter().copied());
        let misfits = rows[..inside].iter().map(|row| row - 1.0);
        let misfit = largest(misfits.chain(rows[inside..].iter().map(|row| row / peak)));
        let first = first.iter().map(|weight| weight / peak).collect();
        let barriers = Barriers {
            functions: [first, second]
                .map(|weights| Trial::Network(with_outputs(waves, &[weights]))),
            interior_scale: blocks[0].scale / peak,
            wall_scales: blocks[1..].iter().map(|wall| wall.scale).collect(),
        };
        Some((largest(combined(b2, -b1.min(0.0))) / determinant, misfit, barriers))
    }

    /// The equation, in the closed domain, and then each wall.
    fn sample(&mut self, waves: usize) -> Option<Vec<Sampled>> {
        let (operators, count) = (self.operators, POINTS_A_WAVE * waves);
        let mut inside =
            self.problem.domain().sample(count, Sampler::LowDiscrepancy, &mut self.rng);
        let (each, mut walls) =
            ((count / operators.form.sides.len().max(2)).max(LEAST_ON_A_WALL), Vec::new());
        for side in &operators.form.sides {
            inside.extend(&side.place.probes(each / 2, &mut self.rng));
        }
        for wall in &operators.walls {
            let points = wall.side.place.probes(each, &mut self.rng);
            walls.push(self.coefficients(wall.condition(), wall.sign, points)?);
        }
        walls.insert(0, self.coefficients(&operators.form.equation, operators.sign, inside)?);
        Some(walls)
    }

    fn coefficients(&mut self, operator: &Operator, sign: Expr, points: Points) -> Option<Sampled> {
        let signed = |(&derivative, &coefficient)| (derivative, self.graph.mul(sign, coefficient));
        let (derivatives, exprs): (Vec<Derivative>, Vec<Expr>) =
            operator.coefficients.iter().map(signed).unzip();
        let mut coefficients = self.trial.evaluator(self.graph, &exprs).ok()?.values(&points);
        coefficients
            .iter_mut()
            .zip(derivatives.iter().cycle())
            .for_each(|(c, &d)| *c *= self.rate(d));
        let scale = coefficients.iter().map(|c| c.abs()).sum::<f64>() / points.len() as f64;
        coefficients.iter_mut().for_each(|coefficient| *coefficient /= scale);
        let points = self.centred(points);
        scale.is_normal().then_some(Sampled { points, derivatives, coefficients, scale })
    }

    fn centred(&self, points: Points) -> Points {
        let bounds = self.problem.domain().bounds();
        points
            .mapped(|axis, x| 2.0 * (x - bounds[axis].0) / (bounds[axis].1 - bounds[axis].0) - 1.0)
    }

    /// The size of a derivative of a function that changes by 1 over half of the domain.
    fn rate(&self, derivative: Derivative) -> f64 {
        let bounds = self.problem.domain().bounds();
        derivative.axes().map(|axis| 2.0 / (bounds[axis].1 - bounds[axis].0)).product()
    }

    /// Adds the jumps of the value and the slope across each periodic axis.
    fn join_faces(&self, waves: &Network, design: &mut Design, emphasis: &mut Vec<f64>) {
        for periodic in self.problem.periodic() {
            let points =
                self.centred(facing_points(self.problem, periodic, waves.shape.hidden()[0], 0));
            for derivative in
                [Derivative::VALUE].into_iter().chain(Derivative::along([periodic.axis]))
            {
                let both = Design::new(waves, &points, &[derivative], &vec![1.0; points.len()]);
                let (low, high) = both.entries.split_at(both.entries.len() / 2);
                design.entries.extend(low.iter().zip(high).map(|(low, high)| high - low));
                let count = points.len() / 2;
                emphasis.extend(vec![10.0 * WALL_EMPHASIS / (count as f64).sqrt(); count]);
            }
        }
    }
}

/// Least squares in which the first `one_sided` rows may exceed their targets cheaply.
fn exceeding(
    design: &Design,
    targets: &[f64],
    emphasis: &[f64],
    one_sided: usize,
) -> Option<Vec<f64>> {
    let (mut used, mut solution) = (emphasis.to_vec(), None);
    for _ in 0..REWEIGHTINGS {
        let rows = design.times(solution.insert(design.solve(targets, &used)?));
        let is_above = |row: usize| row < one_sided && rows[row] > targets[row];
        let next: Vec<f64> = (0..rows.len())
            .map(|row| emphasis[row] * if is_above(row) { EXCESS } else { 1.0 })
            .collect();
        let shortfall = rows.iter().zip(targets).map(|(row, target)| (target - row).max(0.0));
        if next == used || largest(shortfall) < 0.1 * SHARP {
            break;
        }
        used = next;
    }
    solution
}
