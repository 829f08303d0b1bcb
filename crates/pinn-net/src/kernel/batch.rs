//! A lowered program compiled for the kernel, and the points that it runs on.

use std::ops::Range;
use std::sync::Arc;

use pinn_expr::{LANES, Sweep, Tape};
use pinn_geometry::Points;
use pinn_symbolic::{Fixed, Program, Stage};
use rayon::prelude::*;

use crate::simd::{Real, Routine};

/// Points that one task evaluates the field-free terms at.
const POINTS_A_TASK: usize = 1024;

/// The inputs of the network that are not zero in one channel. Most derivatives of most inputs are.
#[derive(Debug)]
pub(super) struct InputJet {
    pub inputs: Range<usize>,
    pub values: Vec<Fixed>,
}

/// A [`Program`] as routines in one precision.
#[derive(Debug)]
pub struct Compiled<T> {
    source: Program,
    pub(super) channels: usize,
    pub(super) columns: usize,
    pub(super) rows: usize,
    /// The channels, then the values that are saved for the backward pass.
    pub(super) activation_outputs: usize,
    pub(super) input_jets: Vec<InputJet>,
    pub(super) activate: Routine<T>,
    pub(super) activate_back: Routine<T>,
    pub(super) head: Routine<T>,
    pub(super) head_back: Routine<T>,
}

impl<T: Real> Compiled<T> {
    /// Compiles `program`.
    pub fn new(program: &Program) -> Arc<Self> {
        let (channels, columns) = (program.channels.len(), program.fixed.outputs().len());
        let (activation, head): (&Stage, &Stage) = (&program.activation, &program.head);
        let activation_outputs = activation.forward.outputs().len();
        let (net, rows) = (head.backward.outputs().len(), head.forward.outputs().len());
        Arc::new(Self {
            source: program.clone(),
            channels,
            columns,
            rows,
            activation_outputs,
            input_jets: program.input_jets.iter().map(|jet| nonzero_part(jet)).collect(),
            activate: Routine::compile(&activation.forward, [channels, 0, 0]),
            activate_back: Routine::compile(
                &activation.backward,
                [channels, activation_outputs, channels],
            ),
            head: Routine::compile(&head.forward, [net, columns, 0]),
            head_back: Routine::compile(&head.backward, [net, columns, rows]),
        })
    }

    pub(super) fn routines(&self) -> [&Routine<T>; 4] {
        [&self.activate, &self.activate_back, &self.head, &self.head_back]
    }
}

fn nonzero_part(jet: &[Fixed]) -> InputJet {
    let is_nonzero = |value: &Fixed| !matches!(value, Fixed::Constant(0.0));
    let start = jet.iter().position(is_nonzero).unwrap_or(0);
    let end = jet.iter().rposition(is_nonzero).map_or(0, |last| last + 1);
    InputJet { inputs: start..end, values: jet[start..end].to_vec() }
}

/// A program and some points, with the terms that hold no field already evaluated.
#[derive(Debug)]
pub struct Batch<T> {
    pub(super) program: Arc<Compiled<T>>,
    pub(super) points: usize,
    /// Point by point.
    columns: Vec<T>,
}

impl<T: Real> Batch<T> {
    /// Evaluates the field-free terms of `program` at `points`, in `f64`.
    pub fn new(program: Arc<Compiled<T>>, points: &Points) -> Self {
        Self::with_given(program, points, &[])
    }

    /// The same for a program with given values, which are listed point by point.
    pub fn with_given(program: Arc<Compiled<T>>, points: &Points, given: &[f64]) -> Self {
        let columns = evaluate_at(&program.source.fixed, points, given);
        Self { program, points: points.len(), columns }
    }

    /// The number of values that it gives: one for each row at each point.
    pub fn row_count(&self) -> usize {
        self.points * self.program.rows
    }

    pub(crate) fn point_count(&self) -> usize {
        self.points
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program.source
    }

    /// The values of the field-free terms, point by point.
    pub(crate) fn columns(&self) -> &[T] {
        &self.columns
    }

    /// Copies the values of `source` at the points from `first` on.
    pub(super) fn gather(&self, source: Fixed, first: usize, into: &mut [T]) {
        match source {
            Fixed::Constant(value) => into.fill(T::of(value)),
            Fixed::Column(column) => {
                let width = self.program.columns;
                for (value, point) in
                    into.iter_mut().zip(self.columns[first * width..].chunks_exact(width))
                {
                    *value = point[column];
                }
            }
        }
    }
}

/// The outputs of `tape`, point by point. Its inputs are the coordinates, the normal, and the
/// point's part of `given`.
pub(crate) fn evaluate_at<T: Real>(tape: &Tape, points: &Points, given: &[f64]) -> Vec<T> {
    let (width, dimension) = (tape.outputs().len(), points.dimension());
    let mut values = vec![T::zero(); points.len() * width];
    let given_a_point = given.len() / points.len().max(1);
    let input = |point: usize, index: usize| match index.checked_sub(2 * dimension) {
        Some(index) if index < given_a_point => given[point * given_a_point + index],
        Some(_) => f64::NAN,
        None if index < dimension => points.point(point)[index],
        None => points.normal(point).map_or(f64::NAN, |normal| normal[index - dimension]),
    };
    let tasks = values.par_chunks_mut((POINTS_A_TASK * width).max(1)).enumerate();
    tasks.for_each(|(task, values)| {
        let (mut sweep, last) = (Sweep::new(tape), points.len() - 1);
        let starts = (task * POINTS_A_TASK..).step_by(LANES);
        for (start, rows) in starts.zip(values.chunks_mut(LANES * width)) {
            sweep.run(|index| std::array::from_fn(|lane| input(last.min(start + lane), index)));
            for column in 0..width {
                for (row, value) in rows.chunks_exact_mut(width).zip(sweep.output(column)) {
                    row[column] = T::of(value);
                }
            }
        }
    });
    values
}
