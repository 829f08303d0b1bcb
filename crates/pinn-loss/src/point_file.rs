//! Training points in safetensors: `0.points` for the equations, then `1.points` (and `1.normals`)
//! for the first condition, and so on.

use std::collections::HashMap;

use candle_core::{Device, Tensor};
use pinn_geometry::Points;
use pinn_problem::Problem;
use safetensors::SafeTensors;

use crate::{Collocation, LossError};

const COUNT: &str = "boundary_count";
const PLACES_KEY: &str = "places";

/// What the points were drawn for.
fn places(problem: &Problem) -> String {
    let conditions = problem.conditions().iter().map(|c| (&c.name, c.place.faces().len()));
    format!("{:?} {:?}", problem.domain().bounds(), conditions.collect::<Vec<_>>())
}

impl Collocation {
    /// The bytes of a file that holds the points.
    pub fn to_bytes(&self, problem: &Problem) -> Result<Vec<u8>, LossError> {
        let mut tensors =
            vec![(COUNT.to_string(), Tensor::new(self.boundary_count() as u32, &Device::Cpu)?)];
        for (index, (points, _)) in self.sets.iter().enumerate() {
            let matrix = |values: &[f64]| {
                Tensor::from_slice(values, (points.len(), points.dimension()), &Device::Cpu)
            };
            tensors.push((format!("{index}.points"), matrix(points.coordinates())?));
            if let Some(normals) =
                (0..points.len()).map(|i| points.normal(i)).collect::<Option<Vec<_>>>()
            {
                tensors.push((format!("{index}.normals"), matrix(&normals.concat())?));
            }
        }
        let metadata = HashMap::from([(PLACES_KEY.to_string(), places(problem))]);
        Ok(safetensors::serialize(tensors, Some(metadata)).map_err(candle_core::Error::from)?)
    }

    /// Reads what [`Collocation::to_bytes`] wrote. `None` if that was for another domain or other
    /// conditions.
    pub fn from_bytes(bytes: &[u8], problem: &Problem) -> Result<Option<Self>, LossError> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(candle_core::Error::from)?;
        if header.metadata().as_ref().and_then(|metadata| metadata.get(PLACES_KEY))
            != Some(&places(problem))
        {
            return Ok(None);
        }
        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        let missing = |name: &str| candle_core::Error::msg(format!("`{name}` is missing"));
        let dimension = problem.domain().dimension();
        let read_set = |index: usize| -> candle_core::Result<Points> {
            let name = format!("{index}.points");
            let rows = tensors.get(&name).ok_or_else(|| missing(&name))?;
            let values = |tensor: &Tensor| {
                tensor.reshape((rows.dim(0)?, dimension))?.flatten_all()?.to_vec1()
            };
            let normals = tensors
                .get(&format!("{index}.normals"))
                .map(values)
                .transpose()?
                .unwrap_or_default();
            let (mut points, mut normals) = (Points::new(dimension), normals.chunks(dimension));
            values(rows)?
                .chunks(dimension)
                .for_each(|point| points.push_with_normal(point, normals.next()));
            Ok(points)
        };
        let conditions =
            (1..=problem.conditions().len()).map(read_set).collect::<Result<_, _>>()?;
        let count = tensors.get(COUNT).ok_or_else(|| missing(COUNT))?.to_scalar::<u32>()?;
        Self::from_sets(problem, read_set(0)?, conditions, count as usize).map(Some)
    }
}
