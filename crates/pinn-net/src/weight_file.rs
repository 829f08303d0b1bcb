//! Weights in safetensors, named and shaped as in PyTorch's `Sequential(Linear, Tanh, Linear, ...)`.
//! Other perceptrons that PyTorch saved can be read too.

mod layers;
mod order;
mod pickle;
mod torch;

use std::collections::HashMap;

use candle_core::{DType, Device, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::shape::transposed;
use crate::{NetError, Shape};

/// The one key of the metadata. Several would be written in no fixed order.
const DESCRIPTION_KEY: &str = "pinn";
const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];
/// The most names that an error lists.
const LISTED: usize = 6;

/// The contents of a weight file.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightFile {
    /// The widths.
    pub shape: Shape,
    /// Laid out as [`Shape::layers`] says.
    pub weights: Vec<f64>,
    /// Whatever else is needed to use the weights. Empty if pinn did not write the file.
    pub description: String,
}

/// One entry of a `state_dict`.
struct Entry {
    name: String,
    /// `None` for anything but a dense tensor of floats.
    tensor: Option<Array>,
}

/// A tensor, with its last axis varying fastest.
struct Array {
    sizes: Vec<usize>,
    values: Vec<f64>,
}

fn names(layer: usize) -> [String; 2] {
    ["weight", "bias"].map(|part| format!("{}.{part}", 2 * layer))
}

fn damaged(cause: impl ToString) -> NetError {
    NetError::WeightFile(cause.to_string())
}

fn cut_short(cause: impl ToString) -> NetError {
    let cause = cause.to_string();
    damaged(format!("the file is cut short or damaged ({cause}); copy it or save it again"))
}

/// The first few of `items`, for an error.
fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let text = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { text } else { format!("{text} and {more} more") }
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
        let file = Self::from_safetensors(bytes, None)?;
        if file.description.is_empty() { Err(damaged("pinn did not write them")) } else { Ok(file) }
    }

    /// Reads the `state_dict` of a perceptron, from safetensors or from what `torch.save` wrote.
    /// The number of `inputs` helps to order layers whose names do not.
    pub fn import(bytes: &[u8], inputs: usize) -> Result<Self, NetError> {
        if bytes.starts_with(torch::ZIP_START) {
            Self::from_entries(torch::state_dict(bytes)?, Some(inputs), String::new())
        } else if bytes.get(8) == Some(&b'{') {
            Self::from_safetensors(bytes, Some(inputs))
        } else if bytes.first() == Some(&pickle::START) {
            Err(damaged(
                "the file is a bare pickle, as PyTorch wrote before 1.6; load it in a newer \
                 PyTorch, and save it again with torch.save(model.state_dict(), FILE)",
            ))
        } else {
            Err(damaged(
                "the file is neither safetensors nor PyTorch's format; write it with \
                 torch.save(model.state_dict(), FILE)",
            ))
        }
    }

    fn from_safetensors(bytes: &[u8], inputs: Option<usize>) -> Result<Self, NetError> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(cut_short)?;
        let description =
            header.metadata().as_ref().and_then(|metadata| metadata.get(DESCRIPTION_KEY));
        let entry = |(name, view): (&str, TensorView)| {
            let dtype = DType::try_from(view.dtype()).ok().filter(|dtype| FLOATS.contains(dtype));
            let read = |dtype| -> Result<_, NetError> {
                Ok(Array { sizes: view.shape().to_vec(), values: widened(view.data(), dtype)? })
            };
            Ok(Entry { name: name.to_string(), tensor: dtype.map(read).transpose()? })
        };
        let file = SafeTensors::deserialize(bytes).map_err(cut_short)?;
        let entries = file.iter().map(entry).collect::<Result<_, NetError>>()?;
        Self::from_entries(entries, inputs, description.cloned().unwrap_or_default())
    }

    fn from_entries(
        entries: Vec<Entry>,
        inputs: Option<usize>,
        description: String,
    ) -> Result<Self, NetError> {
        let layers = order::first_to_last(layers::of(entries)?, inputs)?;
        let widths: Vec<usize> = layers.iter().map(|layer| layer.outputs).collect();
        let (Some(first), [hidden @ .., outputs]) = (layers.first(), &widths[..]) else {
            return Err(damaged("there are none"));
        };
        let shape = Shape::new(first.inputs, hidden, *outputs)?;
        let flat = |layer: layers::Linear| [transposed(&layer.matrix, layer.inputs), layer.bias];
        let weights = layers.into_iter().flat_map(flat).flatten().collect();
        Ok(Self { shape, weights, description })
    }
}

/// Little-endian floats as `f64`, which holds each of them exactly.
fn widened(bytes: &[u8], dtype: DType) -> Result<Vec<f64>, NetError> {
    let count = bytes.len() / dtype.size_in_bytes();
    Tensor::from_raw_buffer(bytes, dtype, &[count], &Device::Cpu)
        .and_then(|tensor| tensor.to_dtype(DType::F64)?.to_vec1())
        .map_err(damaged)
}
