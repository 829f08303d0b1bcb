//! The natural sizes of the fields and of the residuals, from the data and the operator alone.
//!
//! A field's size is that at which its terms balance what drives a residual. Every step commutes
//! with a change of units.

use std::f64::consts::PI;
use std::sync::Arc;

use pinn_expr::{Derivative, Expr, Graph, Tape, Variable};
use pinn_geometry::{End, Face, Points, Rng, Sampler};

use crate::{Problem, Tolerance, Trajectory};

/// Points for each equation, and for each face of a condition.
const SAMPLE: usize = 96;
/// The step of the differences that measure a wave number, as a share of the interval.
const STEP: f64 = 1e-5;
/// Steps of a half over which a layer's wave number is sought: about nine decades.
const LAYER_RANGE: i32 = 50;
/// A layer is thin if its wave number is this many times that of the data.
const THIN: f64 = 20.0;
const MOST_LAYERED_AXES: usize = 3;
/// A size below this share of what the other fields call for is rounding in the data.
const NEGLIGIBLE: f64 = 1e-6;

/// How large each field is, and how fast the data vary.
#[derive(Clone, Debug)]
pub struct Scales {
    /// By field: a value that it varies little about, or 0.
    pub offsets: Vec<f64>,
    /// By field: roughly how far it strays from its offset. Positive.
    pub sizes: Vec<f64>,
    /// By field: whether any data or offset keep it from being zero.
    pub driven: Vec<bool>,
    /// Where a steady problem may have a boundary layer much thinner than anything in its data.
    pub layers: Vec<Layer>,
    /// By axis: the wave number of one half-wave across the domain.
    pub lowest_wave_numbers: Vec<f64>,
    /// By axis: that of the data, and at least the lowest.
    pub wave_numbers: Vec<f64>,
    /// By constant of `[fit]`: a change that moves some residual by about its own size. Positive.
    pub constants: Vec<f64>,
    /// For an initial-value problem on a line, a rough solution, which the scales then follow.
    pub trajectory: Option<Trajectory>,
    rows: Vec<Row>,
    /// How many of the rows are equations.
    equations: usize,
}

/// A possible boundary layer.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// Where it lies.
    pub face: Face,
    /// The distance over which it decays, as a share of the interval.
    pub width: f64,
}

/// One residual at some of its points.
#[derive(Clone, Debug)]
struct Row {
    /// From the coordinates, the normal and the `jets`.
    tape: Tape,
    jets: Vec<(usize, Derivative)>,
    points: Points,
}

/// `(field, g)` if `residual` says no more than that the field equals the formula `g`.
pub fn value_given_by(graph: &mut Graph, residual: Expr) -> Option<(usize, Expr)> {
    let mut variables = graph.variables(&[residual]);
    variables.retain(|variable| !matches!(variable, Variable::Coordinate(_)));
    let [variable @ Variable::Field(field, Derivative::VALUE)] = variables[..] else { return None };
    let (value, factor) =
        (graph.variable(variable), graph.partials(&[residual], variable).ok()?[0]);
    let at_zero = graph.substitute(&[residual], &[(value, Expr::ZERO)].into())[0];
    let given = graph.neg(at_zero);
    (!graph.has_field(factor) && factor != Expr::ZERO).then(|| (field, graph.div(given, factor)))
}

/// The root mean square of the values that are finite.
fn finite_rms(values: impl Iterator<Item = f64>) -> f64 {
    let (norm, count) = values
        .filter(|value| value.is_finite())
        .fold((0f64, 0.0), |(norm, n), value| (norm.hypot(value), n + 1.0));
    norm / f64::sqrt(count).max(1.0)
}

impl Row {
    fn new(graph: &mut Graph, residual: Expr, points: Points) -> Self {
        let jet = |variable| {
            if let Variable::Field(field, derivative) = variable {
                Some((field, derivative))
            } else {
                None
            }
        };
        let jets: Vec<_> = graph.variables(&[residual]).into_iter().filter_map(jet).collect();
        let axes = 0..points.dimension();
        let variables = axes.clone().map(Variable::Coordinate).chain(axes.map(Variable::Normal));
        let variables = variables
            .chain(jets.iter().map(|&(field, derivative)| Variable::Field(field, derivative)));
        let inputs: Vec<Expr> = variables.map(|variable| graph.variable(variable)).collect();
        Self { tape: Tape::new(graph, &inputs, &[residual]), jets, points }
    }

    /// The residual at point `index` moved by `shift`, with `stray` added to the offsets.
    fn at(
        &self,
        index: usize,
        shift: (usize, f64),
        offsets: &[f64],
        mut stray: impl FnMut(usize, Derivative) -> f64,
    ) -> f64 {
        let mut inputs = self.points.point(index).to_vec();
        inputs[shift.0] += shift.1;
        inputs.extend(self.points.normal(index).unwrap_or_default());
        inputs.resize(2 * self.points.dimension(), 0.0);
        inputs.extend(self.jets.iter().map(|&(field, derivative)| {
            stray(field, derivative)
                + if derivative == Derivative::VALUE { offsets[field] } else { 0.0 }
        }));
        self.tape.values(&inputs)[0]
    }

    /// The residual of fields that rest at their offsets.
    fn forcing(&self, shift: (usize, f64), offsets: &[f64]) -> Vec<f64> {
        (0..self.points.len()).map(|index| self.at(index, shift, offsets, |_, _| 0.0)).collect()
    }

    /// How far the residual moves when fields of these sizes vary at these wave numbers.
    fn response(&self, offsets: &[f64], sizes: &[f64], wave_numbers: &[f64]) -> f64 {
        let mut rng = Rng::new(0, 0);
        let mut stray = |field: usize, derivative: Derivative| {
            let sign = if rng.uniform() < 0.5 { -1.0 } else { 1.0 };
            derivative.axes().fold(sign * sizes[field], |value, axis| value * wave_numbers[axis])
        };
        // A condition in one dimension has a single point, but still needs many signs.
        finite_rms((0..SAMPLE).map(|draw| {
            let index = draw * self.points.len() / SAMPLE;
            let rest = self.at(index, (0, 0.0), offsets, |_, _| 0.0);
            self.at(index, (0, 0.0), offsets, &mut stray)
                - if rest.is_finite() { rest } else { 0.0 }
        }))
    }

    /// By axis, how fast the forcing varies where the points leave that axis free.
    fn wave_numbers(&self, offsets: &[f64], lowest: &[f64]) -> Vec<f64> {
        let forcing = self.forcing((0, 0.0), offsets);
        let size = finite_rms(forcing.iter().copied());
        let along = |(axis, &lowest): (usize, &f64)| {
            let step = STEP * PI / lowest;
            let is_free =
                |&index: &usize| self.points.normal(index).is_none_or(|normal| normal[axis] == 0.0);
            let slope =
                |index| (self.at(index, (axis, step), offsets, |_, _| 0.0) - forcing[index]) / step;
            let slopes =
                (0..forcing.len()).filter(|_| forcing.len() > 1).filter(is_free).map(slope);
            lowest.max(finite_rms(slopes) / size)
        };
        lowest.iter().enumerate().map(along).collect()
    }

    /// The size of `field` alone at which the response is `target`.
    fn balance(
        &self,
        field: usize,
        target: f64,
        offsets: &[f64],
        wave_numbers: &[f64],
    ) -> Option<f64> {
        let response = |size| {
            let sizes: Vec<f64> =
                (0..offsets.len()).map(|other| if other == field { size } else { 0.0 }).collect();
            self.response(offsets, &sizes, wave_numbers)
        };
        // Exact at once for a linear residual, unless rounding hides the response or the target.
        let guess = target / response(1.0);
        if guess.is_normal() && (response(guess) / target - 1.0).abs() < 1e-9 {
            return Some(guess);
        }
        let is_enough = |size| {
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

    fn holds(&self, field: usize) -> bool {
        self.jets.iter().any(|jet| jet.0 == field)
    }
}

impl Scales {
    /// Those of `problem`, which is measured once. Neither `exact` nor `reference` is looked at.
    pub fn of(problem: &Problem) -> Self {
        Self::clone(problem.scales.get_or_init(|| Arc::new(Self::measure(problem))))
    }

    fn measure(problem: &Problem) -> Self {
        let (mut graph, domain) = (problem.graph().clone(), problem.domain());
        let inside = domain.sample(SAMPLE, Sampler::LowDiscrepancy, &mut Rng::new(0, 0));
        let places = problem.conditions().iter().map(|c| &c.place);
        let periodic = problem.periodic().iter().flat_map(|p| p.matched.iter().map(|_| &p.place));
        let on_places = places
            .chain(periodic)
            .map(|place| place.sample_each_face(SAMPLE.div_ceil(place.face_count()).max(2), 0));
        let points = problem.equations().iter().map(|_| inside.clone()).chain(on_places);
        let rows: Vec<Row> = problem
            .rows()
            .into_iter()
            .zip(points)
            .map(|((_, row), points)| Row::new(&mut graph, row, points))
            .collect();

        let offsets = offsets(problem, &mut graph, &rows[problem.equations().len()..]);
        let lowest: Vec<f64> =
            domain.bounds().iter().map(|(low, high)| PI / (high - low)).collect();
        let mut scales = Self {
            sizes: vec![0.0; offsets.len()],
            constants: Vec::new(),
            trajectory: None,
            driven: Vec::new(),
            layers: Vec::new(),
            offsets,
            wave_numbers: lowest.clone(),
            lowest_wave_numbers: lowest,
            rows,
            equations: problem.equations().len(),
        };
        scales.balance_forcing(problem);
        scales.driven = scales
            .sizes
            .iter()
            .zip(&scales.offsets)
            .map(|(size, offset)| *size != 0.0 || *offset != 0.0)
            .collect();
        scales.balance_fields();
        if let Some(trajectory) = Trajectory::of(problem, &scales) {
            scales.follow(trajectory);
        }
        scales.layers = scales.find_layers(problem);
        scales.constants = (0..problem.fit().len())
            .map(|index| scales.size_of_constant(problem, &mut graph, index))
            .collect();
        scales
    }

    /// A field that stays at rest keeps the size that its terms give it.
    fn follow(&mut self, trajectory: Trajectory) {
        for field in 0..self.sizes.len() {
            let (low, high) = trajectory.range(field);
            if high - low > NEGLIGIBLE * self.sizes[field] {
                self.offsets[field] = offset((low, high));
                self.sizes[field] =
                    short((high - self.offsets[field]).max(self.offsets[field] - low));
                let half_waves = trajectory.variation(field) / (high - low);
                self.wave_numbers[0] =
                    self.wave_numbers[0].max(half_waves * self.lowest_wave_numbers[0]);
            }
        }
        self.trajectory = Some(trajectory);
    }

    /// A field without measurements is sized by the constants, so its rows come second.
    fn size_of_constant(&self, problem: &Problem, graph: &mut Graph, index: usize) -> f64 {
        let size = |(row, &slope): (&Row, &Expr)| {
            let slope = Row::new(graph, slope, row.points.clone());
            let [own, of_slope] = [row, &slope]
                .map(|row| row.response(&self.offsets, &self.sizes, &self.wave_numbers));
            let at_rest = finite_rms(slope.forcing((0, 0.0), &self.offsets).into_iter());
            let is_measured =
                |jet: &&(usize, Derivative)| problem.data().iter().any(|data| data.field == jet.0);
            let highest = row.jets.iter().max_by_key(|jet| jet.1.order());
            (highest.filter(is_measured).is_none(), own / of_slope.hypot(at_rest))
        };
        let sizes = self.rows.iter().zip(&problem.slopes()[index]).map(size);
        let least =
            sizes.filter(|size| size.1.is_normal()).reduce(|a, b| if b < a { b } else { a });
        let own = Some(problem.fit()[index].value.abs()).filter(|size| size.is_normal());
        least.map(|least| least.1).or(own).map_or(1.0, short)
    }

    /// The constants of `problem` after these changes, which are in units of their natural sizes.
    pub fn constants_at(&self, problem: &Problem, changes: &[f64]) -> Vec<f64> {
        let constants = problem.fit().iter().zip(&self.constants).zip(changes);
        constants.map(|((constant, size), change)| constant.value + size * change).collect()
    }

    /// `tolerance` as a share of the fields' sizes.
    pub fn relative(&self, tolerance: &Tolerance) -> f64 {
        match tolerance {
            Tolerance::Relative(tolerance) => *tolerance,
            Tolerance::Absolute(each) => each
                .iter()
                .zip(&self.sizes)
                .map(|(each, size)| each / size)
                .fold(f64::INFINITY, f64::min),
        }
    }

    /// The size of residual `row` of [`Problem::rows`], for fields that vary at these wave numbers.
    pub fn response(&self, row: usize, wave_numbers: &[f64]) -> f64 {
        Some(self.rows[row].response(&self.offsets, &self.sizes, wave_numbers))
            .filter(|size| size.is_normal())
            .unwrap_or(1.0)
    }

    /// By axis, the wave number from which the equations' highest derivative along it outweighs
    /// their other terms, and at least that of the data. A boundary layer is about one over it
    /// wide, and a wave that the operator carries has about this wave number.
    pub fn operator_wave_numbers(&self) -> Vec<f64> {
        let of_row = |row: &Row, axis: usize| {
            let order = row
                .jets
                .iter()
                .map(|jet| jet.1.axes().filter(|&other| other == axis).count())
                .max()?;
            let response = |wave_number: f64| {
                let mut wave_numbers = self.wave_numbers.clone();
                wave_numbers[axis] = wave_number;
                row.response(&self.offsets, &self.sizes, &wave_numbers)
            };
            let grows_fully =
                |&k: &f64| (response(1.1 * k) / response(k / 1.1)).log(1.21) >= order as f64 - 0.5;
            (0..LAYER_RANGE)
                .map(|steps| self.wave_numbers[axis] * 1.5f64.powi(steps))
                .find(grows_fully)
        };
        let along = |(axis, &of_data): (usize, &f64)| {
            self.rows[..self.equations]
                .iter()
                .filter_map(|row| of_row(row, axis))
                .fold(of_data, f64::max)
        };
        self.wave_numbers.iter().enumerate().map(along).collect()
    }

    /// A layer in space that forms in time is followed as it sharpens, and needs no such help.
    fn find_layers(&self, problem: &Problem) -> Vec<Layer> {
        let evolves = problem.domain().time_axis().is_some() && self.trajectory.is_none();
        let is_smooth =
            self.trajectory.as_ref().is_some_and(|trajectory| !trajectory.starts_fast());
        if evolves || is_smooth || self.wave_numbers.len() > MOST_LAYERED_AXES {
            return Vec::new();
        }
        let of_operator = self.operator_wave_numbers();
        let is_thin = |face: &Face| of_operator[face.axis] > THIN * self.wave_numbers[face.axis];
        let has_condition =
            |&face: &Face| problem.conditions().iter().any(|c| c.place.touches(face));
        let layer = |face: Face| Layer {
            face,
            width: self.lowest_wave_numbers[face.axis] / PI / of_operator[face.axis],
        };
        (0..self.wave_numbers.len())
            .flat_map(|axis| [End::Low, End::High].map(|end| Face { axis, end }))
            .filter(is_thin)
            .filter(has_condition)
            .map(layer)
            .collect()
    }

    /// Sizes each field by the residuals that hold it alone. Failing those, by the smallest size
    /// that would balance one that it shares. Measurements overrule a residual with a constant that
    /// may be far off.
    fn balance_forcing(&mut self, problem: &Problem) {
        let (mut demands, mut is_measured) = (Vec::new(), vec![false; self.sizes.len()]);
        for data in problem.data() {
            let size = finite_rms(data.values.iter().map(|value| value - self.offsets[data.field]));
            demands.push((data.field, true, size, self.lowest_wave_numbers.clone()));
            is_measured[data.field] = size > 0.0;
        }
        for (index, row) in self.rows.iter().enumerate() {
            let forcing = finite_rms(row.forcing((0, 0.0), &self.offsets).into_iter());
            if forcing > 0.0 {
                let wave_numbers = row.wave_numbers(&self.offsets, &self.lowest_wave_numbers);
                let fields: Vec<usize> =
                    (0..self.sizes.len()).filter(|&field| row.holds(field)).collect();
                let is_unsure = problem.holds_constant(index);
                for &field in fields.iter().filter(|&&field| !(is_unsure && is_measured[field])) {
                    let size = row.balance(field, forcing, &self.offsets, &wave_numbers);
                    demands.extend(
                        size.map(|size| (field, fields.len() == 1, size, wave_numbers.clone())),
                    );
                }
            }
        }
        for (field, size) in self.sizes.iter_mut().enumerate() {
            let sizes =
                |alone| demands.iter().filter(move |d| (d.0, d.1) == (field, alone)).map(|d| d.2);
            let (own, shared) =
                (sizes(true).fold(0.0, f64::max), sizes(false).reduce(f64::min).unwrap_or(0.0));
            *size = if own > NEGLIGIBLE * shared { own } else { shared };
        }
        for (.., wave_numbers) in demands.iter().filter(|d| d.2 > NEGLIGIBLE * self.sizes[d.0]) {
            self.wave_numbers
                .iter_mut()
                .zip(wave_numbers)
                .for_each(|(most, &other)| *most = most.max(other));
        }
    }

    /// Sizes the fields that no data drive, such as a pressure, by the terms of the others.
    fn balance_fields(&mut self) {
        let fields = self.sizes.len();
        for field in (0..fields).cycle().take(if fields > 1 { fields * fields.min(4) } else { 0 }) {
            let mut others = self.sizes.clone();
            others[field] = 0.0;
            let balance = |row: &Row| {
                let target = Some(row.response(&self.offsets, &others, &self.wave_numbers))
                    .filter(|&target| target > 0.0)?;
                row.balance(field, target, &self.offsets, &self.wave_numbers)
            };
            let balanced = self
                .rows
                .iter()
                .filter(|row| row.holds(field))
                .filter_map(balance)
                .reduce(f64::min);
            self.sizes[field] = balanced
                .filter(|size| self.sizes[field] < NEGLIGIBLE * size)
                .unwrap_or(self.sizes[field]);
        }
        for (size, offset) in self.sizes.iter_mut().zip(&self.offsets) {
            *size =
                [*size, offset.abs()].into_iter().find(|size| size.is_normal()).map_or(1.0, short);
        }
    }
}

/// Three significant digits, which read well in a formula.
pub fn short(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// The middle of the values that data and conditions give each field, if they lie well to one side of 0.
fn offsets(problem: &Problem, graph: &mut Graph, condition_rows: &[Row]) -> Vec<f64> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); problem.names().fields.len()];
    let mut include = |field: usize, values: &[f64]| {
        for &value in values.iter().filter(|value| value.is_finite()) {
            ranges[field] = (ranges[field].0.min(value), ranges[field].1.max(value));
        }
    };
    problem.data().iter().for_each(|data| include(data.field, &data.values));
    let rows = (problem.equations().len()..).zip(condition_rows);
    for (condition, (index, row)) in problem.conditions().iter().zip(rows) {
        if let Some((field, given)) = value_given_by(graph, condition.residual)
            && !(problem.holds_constant(index)
                && problem.data().iter().any(|data| data.field == field))
        {
            include(field, &Row::new(graph, given, row.points.clone()).forcing((0, 0.0), &[]));
        }
    }
    ranges.into_iter().map(offset).collect()
}

fn offset((low, high): (f64, f64)) -> f64 {
    Some(low.midpoint(high)).filter(|middle| middle.abs() > high - low).unwrap_or(0.0)
}
