//! Weights in safetensors, named and shaped as in PyTorch's `Sequential(Linear, Tanh, Linear, ...)`.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::shape::transposed;
use crate::{NetError, Shape};

/// The one key of the metadata. Several would be written in no fixed order.
const DESCRIPTION_KEY: &str = "pinn";

/// The contents of a weight file.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightFile {
    /// The widths.
    pub shape: Shape,
    /// Laid out as [`Shape::layers`] says.
    pub weights: Vec<f64>,
    /// Whatever else is needed to use the weights.
    pub description: String,
}

fn names(layer: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("{}.{part}", 2 * layer))
}

fn damaged(cause: impl ToString) -> NetError {
    NetError::WeightFile(cause.to_string())
}

impl WeightFile {
    /// The bytes of the file, with the weights in `f64`.
    pub fn to_bytes(&self) -> Result<Vec<u8>, NetError> {
        let bytes =
            |values: &[f64]| values.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<u8>>();
        let mut tensors = Vec::new();
        for (index, layer) in self.shape.layers().enumerate() {
            let [matrix_name, bias_name] = names(index);
            let matrix = transposed(&self.weights[layer.matrix], layer.outputs);
            tensors.push((matrix_name, vec![layer.outputs, layer.inputs], bytes(&matrix)));
            tensors.push((bias_name, vec![layer.outputs], bytes(&self.weights[layer.bias])));
        }
        let views = tensors.iter().map(|(name, sizes, bytes)| {
            Ok((name, TensorView::new(Dtype::F64, sizes.clone(), bytes).map_err(damaged)?))
        });
        let metadata = HashMap::from([(DESCRIPTION_KEY.to_string(), self.description.clone())]);
        safetensors::serialize(views.collect::<Result<Vec<_>, NetError>>()?, Some(metadata))
            .map_err(damaged)
    }

    /// Reads what [`WeightFile::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, NetError> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let description =
            header.metadata().as_ref().and_then(|metadata| metadata.get(DESCRIPTION_KEY));
        let description = description.ok_or_else(|| damaged("pinn did not write them"))?.clone();
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let (mut widths, mut weights) = (Vec::new(), Vec::new());
        for layer in 0..file.len().div_ceil(2) {
            let [matrix_name, bias_name] = names(layer);
            let ((sizes, matrix), (bias_sizes, bias)) =
                (read(&file, &matrix_name)?, read(&file, &bias_name)?);
            match sizes[..] {
                [outputs, inputs]
                    if bias_sizes == [outputs]
                        && widths.last().is_none_or(|&w| w == inputs)
                        && !matrix.is_empty() =>
                {
                    widths.pop();
                    widths.extend([inputs, outputs]);
                    weights.extend(transposed(&matrix, inputs).into_iter().chain(bias));
                }
                _ => {
                    return Err(damaged(format!(
                        "`{matrix_name}` has the shape {sizes:?}, which does not fit the rest"
                    )));
                }
            }
        }
        let [inputs, ref hidden @ .., outputs] = widths[..] else {
            return Err(damaged("there are none"));
        };
        Ok(Self { shape: Shape::new(inputs, hidden, outputs)?, weights, description })
    }
}

fn read(file: &SafeTensors, name: &str) -> Result<(Vec<usize>, Vec<f64>), NetError> {
    let tensor = file.tensor(name).map_err(damaged)?;
    if tensor.dtype() != Dtype::F64 {
        return Err(damaged(format!("`{name}` is {}, not F64", tensor.dtype())));
    }
    let values: Vec<f64> =
        tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
    match values.iter().all(|value| value.is_finite()) {
        true => Ok((tensor.shape().to_vec(), values)),
        false => Err(damaged(format!("`{name}` holds a value that is not finite"))),
    }
}
