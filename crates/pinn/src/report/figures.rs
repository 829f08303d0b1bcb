//! The solution, its residual and its error, as curves with one coordinate and as maps with more.

use pinn_geometry::Points;
use pinn_net::Evaluator;
use pinn_problem::{Equation, Measurements, Problem};
use plotters::style::RGBColor;
use rayon::prelude::*;

use super::axis::Axis;
use super::chart::{self, BLUE, GREY, ORANGE, Raster, Series, Style};
use super::view::{self, Slice, thinned};
use super::{Drawn, html};
use crate::Solution;

/// The decades below its largest value that a map of a residual tells apart.
const RESIDUAL_DECADES: f64 = 4.0;

pub struct Figures<'a> {
    solution: &'a Solution,
    problem: &'a Problem,
    /// Gives the fields, then the residuals.
    evaluator: Evaluator<'a>,
    /// Empty with one coordinate.
    slices: Vec<Slice>,
    /// For the line, or for each slice.
    samples: Vec<Sample>,
}

/// Some points, and a column for each field and then each residual.
struct Sample {
    points: Points,
    columns: Vec<Vec<f64>>,
}

fn columns(evaluator: &Evaluator, points: &Points, count: usize) -> Vec<Vec<f64>> {
    let values = if points.is_empty() { Vec::new() } else { evaluator.values(points) };
    (0..count).map(|column| values.iter().skip(column).step_by(count).copied().collect()).collect()
}

fn over_x(name: &str, colour: RGBColor, style: Style, points: &Points, values: &[f64]) -> Series {
    let points = thinned(
        points.iter().map(|point| point[0]).zip(values.iter().copied()).collect(),
        |_, y| y,
    );
    Series { name: name.into(), colour, style, points }
}

impl<'a> Figures<'a> {
    pub fn new(solution: &'a Solution) -> Drawn<Self> {
        let problem = solution.problem();
        let formulas = [problem.names().fields.clone(), solution.residual_names()].concat();
        let (evaluator, slices, samples) = (solution.evaluator(&formulas)?, Vec::new(), Vec::new());
        let mut figures = Self { solution, problem, evaluator, slices, samples };
        if figures.is_line() {
            figures.samples.push(figures.sample(view::line(problem)));
        } else {
            let weights = solution.network().map_or(1, |network| network.weights.len());
            figures.slices = view::slices(problem, weights);
            let samples = figures.slices.iter().map(|slice| figures.sample(slice.points.clone()));
            figures.samples = samples.collect();
        }
        Ok(figures)
    }

    /// Those that have something to show, drawn side by side.
    pub fn sections(&self) -> String {
        type Draw<'a> = fn(&Figures<'a>) -> Drawn<String>;
        let sections: [(&str, Draw<'a>); 4] = [
            ("Solution", Self::solution),
            ("Residual", Self::residuals),
            ("Error", |all| Ok(all.error_against_exact()? + &all.error_against_reference()?)),
            ("Data", Self::data),
        ];
        sections.par_iter().map(|(title, draw)| html::section(title, draw(self))).collect()
    }

    fn is_line(&self) -> bool {
        self.problem.domain().dimension() == 1
    }

    fn fields(&self) -> &[String] {
        &self.problem.names().fields
    }

    fn sample(&self, points: Points) -> Sample {
        let count = self.fields().len() + self.problem.equations().len();
        Sample { columns: columns(&self.evaluator, &points, count), points }
    }

    /// A figure for each field, with the measurements of it.
    fn solution(&self) -> Drawn<String> {
        if self.samples.is_empty() {
            return Err("the planes through the middle of the domain miss it".into());
        }
        let of_field = |(field, name): (usize, &String)| {
            let data = self.problem.data().iter().find(|data| data.field == field);
            if self.is_line() {
                let dots =
                    |at: &Measurements| over_x("data", ORANGE, Style::Dots, &at.points, &at.values);
                let all = [self.curve(name, field)].into_iter().chain(data.map(dots));
                return self.plot(name, all.collect());
            }
            let marks = data.map(|data| ("data", vec![&data.points]));
            self.maps(name, self.rasters(field), |values| Axis::linear("value", values), marks)
        };
        self.fields().iter().enumerate().map(of_field).collect()
    }

    /// A figure for each equation, with the points at which it was trained.
    fn residuals(&self) -> Drawn<String> {
        let trained = self.solution.points.as_ref();
        let on_line =
            trained.filter(|_| self.is_line()).map(|at| self.sample(at.interior().clone()));
        let of_equation = |(column, equation): (usize, &Equation)| {
            let name = format!("residual of {}", equation.name);
            if self.is_line() {
                let dots = |at: &Sample| {
                    over_x("training points", ORANGE, Style::Dots, &at.points, &at.columns[column])
                };
                let all = [self.curve(&name, column)].into_iter().chain(on_line.iter().map(dots));
                return self.plot("residual", all.collect());
            }
            let marks = trained.map(|trained| {
                let conditions =
                    (0..self.problem.conditions().len()).map(|k| trained.of_condition(k));
                ("training points", conditions.chain([trained.interior()]).collect())
            });
            let shade = |values: Vec<f64>| {
                Axis::logarithmic("|residual|", values.into_iter().map(f64::abs), RESIDUAL_DECADES)
            };
            self.maps(&name, self.rasters(column), shade, marks)
        };
        (self.fields().len()..).zip(self.problem.equations()).map(of_equation).collect()
    }

    /// A figure for each field, if `exact` is known.
    fn error_against_exact(&self) -> Drawn<String> {
        let Some(exact) = self.problem.exact() else { return Ok(String::new()) };
        let evaluator = self.solution.trial.evaluator(self.problem.graph(), exact)?;
        let exact: Vec<_> = self
            .samples
            .iter()
            .map(|sample| columns(&evaluator, &sample.points, exact.len()))
            .collect();
        let of_field = |(field, name): (usize, &String)| {
            let name = format!("{name} − exact");
            let error = |k: usize| difference(&self.samples[k].columns[field], &exact[k][field]);
            if self.is_line() {
                let curve = over_x(&name, BLUE, Style::Line, &self.samples[0].points, &error(0));
                return self.plot("error", vec![curve]);
            }
            let rasters = self.slices.iter().enumerate().map(|(k, slice)| slice.raster(&error(k)));
            self.maps(&name, rasters.collect(), |values| Axis::linear("error", values), None)
        };
        self.fields().iter().enumerate().map(of_field).collect()
    }

    /// A figure for each field of which `reference` knows something.
    fn error_against_reference(&self) -> Drawn<String> {
        let Some(reference) = self.problem.reference() else { return Ok(String::new()) };
        let fields = self.solution.evaluator(self.fields())?;
        let fields = columns(&fields, reference.points(), self.fields().len());
        let of_field = |(field, name): (usize, &String)| {
            let (mut points, mut errors) =
                (Points::new(reference.points().dimension()), Vec::new());
            for &(row, known) in reference.known(field) {
                points.push(reference.points().point(row));
                errors.push(fields[field][row] - known);
            }
            if self.is_line() {
                let name = format!("{name} − reference");
                return self
                    .plot("error", vec![over_x(&name, BLUE, Style::Dots, &points, &errors)]);
            }
            let rasters = self.slices.iter().map(|slice| slice.scattered(&points, &errors));
            let name = format!("largest |{name} − reference| in each cell");
            self.maps(&name, rasters.collect(), |values| Axis::linear("|error|", values), None)
        };
        let is_known = |(field, _): &(usize, _)| !reference.known(*field).is_empty();
        self.fields().iter().enumerate().filter(is_known).map(of_field).collect()
    }

    /// For each measured field, the network's values against the measurements.
    fn data(&self) -> Drawn<String> {
        let of_field = |data: &Measurements| {
            let name = &self.fields()[data.field];
            let found = self.solution.evaluator(&[name])?.values(&data.points);
            let points = thinned(
                data.values.iter().copied().zip(found.iter().copied()).collect(),
                |a, b| a - b,
            );
            let axis =
                |name: &str| Axis::linear(name, data.values.iter().chain(&found).copied()).padded();
            let equal = [f64::MIN, f64::MAX].map(|end| (end, end)).to_vec();
            let all = vec![
                Series { name: "equality".into(), colour: GREY, style: Style::Line, points: equal },
                Series { name: "data".into(), colour: ORANGE, style: Style::Dots, points },
            ];
            html::plot(
                &axis(&format!("measured {name}")),
                &axis(&format!("the network's {name}")),
                all,
            )
        };
        self.problem.data().iter().map(of_field).collect()
    }

    fn curve(&self, name: &str, column: usize) -> Series {
        over_x(name, BLUE, Style::Line, &self.samples[0].points, &self.samples[0].columns[column])
    }

    fn plot(&self, quantity: &str, all: Vec<Series>) -> Drawn<String> {
        let up = Axis::linear(quantity, html::heights(&all)).padded();
        html::plot(&view::axis_of(self.problem, 0), &up, all)
    }

    fn rasters(&self, column: usize) -> Vec<Raster> {
        let raster = |(slice, sample): (&Slice, &Sample)| slice.raster(&sample.columns[column]);
        self.slices.iter().zip(&self.samples).map(raster).collect()
    }

    /// A map for each slice, all in the colours that `shade` gives to their values.
    fn maps(
        &self,
        name: &str,
        rasters: Vec<Raster>,
        shade: impl Fn(Vec<f64>) -> Axis,
        marks: Option<(&str, Vec<&Points>)>,
    ) -> Drawn<String> {
        let shade = shade(
            rasters.iter().flat_map(|raster| raster.values.iter().flatten()).copied().collect(),
        );
        let (marked, sets) = marks.unwrap_or_default();
        let map = |(slice, raster): (&Slice, &Raster)| {
            let marks = slice.marks(sets.iter().flat_map(|points| points.iter()));
            let svg = chart::map([&slice.across, &slice.up, &shade], slice.aspect, raster, &marks)?;
            let dots = match (marks.is_empty(), slice.caption.is_empty()) {
                (true, _) => String::new(),
                (false, true) => format!("; dots are {marked}"),
                (false, false) => format!("; dots are nearby {marked}"),
            };
            let caption = format!("{name}{}{dots}", slice.caption);
            Ok(html::figure(&svg, &caption, raster.values.iter().flatten().copied()))
        };
        self.slices.iter().zip(&rasters).map(map).collect()
    }
}

fn difference(found: &[f64], known: &[f64]) -> Vec<f64> {
    found.iter().zip(known).map(|(found, known)| found - known).collect()
}
