//! How a problem was read, and what would be done with it.

use std::fmt;

use pinn_eval::applicable_rule;
use pinn_expr::{Expr, Graph};
use pinn_geometry::{End, Face, Place};
use pinn_problem::{Finding, Kind, Periodic, Problem};
use pinn_symbolic::{simplify, split};
use serde::Serialize;

use crate::Error;
use crate::plan::Plan;

/// Longer formulas are cut.
const SHOWN_BYTES: usize = 2000;

/// One equation or condition as `operator = source`: L\[h\] and f, or B\[h\] and g.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// As it was written.
    pub name: String,
    /// The terms with a field, simplified.
    pub operator: String,
    /// Minus the rest, simplified.
    pub source: String,
    /// Where it holds.
    pub place: String,
}

/// One periodic axis.
#[derive(Clone, Debug, Serialize)]
pub struct Joining {
    /// As it was written.
    pub name: String,
    /// The values and derivatives that must agree.
    pub matched: Vec<String>,
    /// The two faces that they agree on.
    pub faces: [String; 2],
}

/// What [`explain`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The unknown fields.
    pub unknowns: Vec<String>,
    /// The equations.
    pub equations: Vec<Reading>,
    /// The conditions.
    pub conditions: Vec<Reading>,
    /// The periodic axes.
    pub periodic: Vec<Joining>,
    /// The constants of `[fit]`, with their starting values.
    pub fit: Vec<(String, f64)>,
    /// The measured fields, with their numbers of measurements.
    pub data: Vec<(String, usize)>,
    /// The type of the operator.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// What the review of well-posedness found.
    pub findings: Vec<Finding>,
    /// The lowered program of the equations.
    pub program: String,
    /// The number of derivatives, or sums of them, that go through the network.
    pub channels: usize,
    /// The number of weights.
    pub weights: usize,
    /// The settings that the problem leaves out, as they would be written in its file.
    pub chosen: String,
    /// The rule that bounds the error, if one applies.
    pub rule: Option<String>,
    /// What that rule needs, or why none applies.
    pub hypotheses: Vec<String>,
}

/// Reads and lowers `problem`, and trains nothing.
pub fn explain(problem: &Problem) -> Result<Explanation, Error> {
    let (plan, names) = (Plan::new(problem)?, problem.names());
    let mut graph = problem.graph().clone();
    let intervals = names.coordinates.iter().zip(problem.domain().exact_bounds());
    let interval = |(name, &(low, high))| {
        format!("{name} in ({}, {})", graph.print(low, names), graph.print(high, names))
    };
    let bounds = intervals.map(interval).collect::<Vec<_>>().join(", ");
    let domain =
        if problem.domain().is_box() { bounds } else { format!("a shape within {bounds}") };
    let mut rows = problem.rows().into_iter().zip(problem.rows_with_constants());
    let mut read = |place| {
        let ((name, _), residual) = rows.next()?;
        Some(reading(problem, &mut graph, name, residual, place))
    };
    let rule = applicable_rule(problem);
    Ok(Explanation {
        unknowns: names.fields.clone(),
        equations: problem.equations().iter().map_while(|_| read(domain.clone())).collect(),
        conditions: problem
            .conditions()
            .iter()
            .map_while(|c| read(describe(problem, &c.place)))
            .collect(),
        periodic: problem.periodic().iter().map(|axis| joining(problem, axis)).collect(),
        fit: problem.fit().iter().map(|constant| (constant.name.clone(), constant.value)).collect(),
        data: problem
            .data()
            .iter()
            .map(|data| (names.fields[data.field].clone(), data.values.len()))
            .collect(),
        kind: problem.review().kind,
        findings: problem.review().findings.clone(),
        program: plan.programs.equations().listing(names),
        channels: plan.programs.equations().channels.len(),
        weights: plan.shape.weight_count(),
        chosen: plan.choices.to_toml(),
        rule: rule.as_ref().ok().map(|rule| rule.name.to_string()),
        hypotheses: rule.map_or_else(|refusal| vec![refusal], |rule| rule.hypotheses),
    })
}

fn reading(
    problem: &Problem,
    graph: &mut Graph,
    name: &str,
    residual: Expr,
    place: String,
) -> Reading {
    let parts = split(graph, residual);
    let [operator, source] = [parts.operator, parts.source].map(|part| {
        let simple = simplify(graph, &[part])[0];
        graph.print_within(simple, problem.names(), SHOWN_BYTES)
    });
    Reading { name: name.to_string(), operator, source, place }
}

fn joining(problem: &Problem, periodic: &Periodic) -> Joining {
    let print = |&expr| problem.graph().print(expr, problem.names());
    Joining {
        name: periodic.name.clone(),
        matched: periodic.matched.iter().map(print).collect(),
        faces: [End::Low, End::High]
            .map(|end| problem.describe_face(Face { axis: periodic.axis, end })),
    }
}

fn describe(problem: &Problem, place: &Place) -> String {
    let faces = place
        .faces()
        .into_iter()
        .map(|face| problem.describe_face(face))
        .collect::<Vec<_>>()
        .join(" or ");
    match place.whole_faces() {
        Some(_) => faces,
        None if place.is_pinned() => "pinned points".to_string(),
        None if place.is_on_shape() => place.describe(&problem.names().coordinates),
        None => format!("parts of {faces}"),
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unknowns = self.unknowns.join(", ");
        for (readings, kind, operator, source) in
            [(&self.equations, "equation", 'L', 'f'), (&self.conditions, "condition", 'B', 'g')]
        {
            for reading in readings {
                writeln!(f, "{kind} {}", reading.name)?;
                writeln!(
                    f,
                    "  {operator}[{unknowns}] = {}\n  {source} = {}\n  on {}",
                    reading.operator, reading.source, reading.place
                )?;
            }
        }
        for Joining { name, matched, faces: [low, high] } in &self.periodic {
            writeln!(
                f,
                "condition {name}\n  the same {}\n  on {low} and {high}",
                matched.join(", ")
            )?;
        }
        for (name, start) in &self.fit {
            writeln!(f, "fit {name}, from {start:?}")?;
        }
        for (field, count) in &self.data {
            writeln!(f, "data: {count} values of {field}")?;
        }
        writeln!(f, "\ntype\n  {}", self.kind)?;
        self.findings.iter().try_for_each(|finding| writeln!(f, "  {finding}"))?;
        writeln!(f, "\nprogram ({} channels through {} weights)", self.channels, self.weights)?;
        self.program.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(f, "\nbound\n  {}", self.rule.as_deref().unwrap_or("no rule applies"))?;
        self.hypotheses.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
        match self.chosen.is_empty() {
            true => write!(f, "\nnothing was chosen: the file sets it all"),
            false => write!(
                f,
                "\n# Chosen for this problem; paste into its file to change them.\n{}",
                self.chosen.trim_end()
            ),
        }
    }
}
