//! The lengths that the operator itself sets, and the boundary layers that they allow.

use std::f64::consts::PI;

use pinn_geometry::{End, Face};

use super::Scales;
use super::row::Row;
use crate::Problem;

/// Steps by a factor of 1.5 over which a layer's wave number is sought: about nine decades.
const LAYER_RANGE: i32 = 50;
/// A layer is thin if its wave number is this many times that of the data.
const THIN: f64 = 20.0;
const MOST_LAYERED_AXES: usize = 3;

/// A possible boundary layer.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// Where it lies.
    pub face: Face,
    /// The distance over which it decays, as a share of the interval.
    pub width: f64,
}

impl Scales {
    /// By axis, the wave number from which the equations' highest derivative along it outweighs
    /// their other terms, and at least that of the data. A boundary layer is about one over it
    /// wide, and a wave that the operator carries has about this wave number.
    pub fn operator_wave_numbers(&self) -> Vec<f64> {
        let of_row = |row: &Row, axis: usize| {
            let order = row.jets.iter().map(|jet| jet.1.order_along(axis)).max()?;
            let (mut probe, mut wave_numbers) =
                (row.about(&self.offsets), self.wave_numbers.clone());
            let mut response = |wave_number: f64| {
                wave_numbers[axis] = wave_number;
                probe.response(&self.sizes, &wave_numbers)
            };
            (0..LAYER_RANGE)
                .map(|steps| self.wave_numbers[axis] * 1.5f64.powi(steps))
                .find(|&k| (response(1.1 * k) / response(k / 1.1)).log(1.21) >= order as f64 - 0.5)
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
    pub(super) fn find_layers(&self, problem: &Problem) -> Vec<Layer> {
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
}
