//! From the entries of a `state_dict` to linear layers. No entry is passed over.

use std::collections::BTreeMap;

use super::{Array, Entry, damaged, listed};
use crate::NetError;

/// The most layers in a file.
pub const MAX_LAYERS: usize = 257;

/// One of PyTorch's `Linear` layers.
pub struct Linear {
    /// What comes before `weight` in its entry's name.
    pub prefix: String,
    pub inputs: usize,
    pub outputs: usize,
    /// One row for each output.
    pub matrix: Vec<f64>,
    pub bias: Vec<f64>,
}

/// What comes before `part`, if that is the last word of `name`.
pub fn prefix_of<'a>(name: &'a str, part: &str) -> Option<&'a str> {
    name.strip_suffix(part).filter(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

/// The layers, in the order of their names.
pub fn of(entries: Vec<Entry>) -> Result<Vec<Linear>, NetError> {
    let mut rest: BTreeMap<_, _> =
        entries.into_iter().map(|entry| (entry.name, entry.tensor)).collect();
    let is_matrix = |tensor: &Array| tensor.sizes.len() == 2 && !tensor.values.is_empty();
    let prefixes: Vec<String> = rest
        .iter()
        .filter(|(_, tensor)| tensor.as_ref().is_some_and(is_matrix))
        .filter_map(|(name, _)| Some(prefix_of(name, "weight")?.to_string()))
        .collect();
    if prefixes.len() > MAX_LAYERS {
        return Err(too_many_layers());
    }
    let mut layers = Vec::new();
    for prefix in prefixes {
        let mut take = |part: &str| {
            let name = format!("{prefix}{part}");
            rest.get(&name)?.as_ref()?;
            Some(finite(&name, rest.remove(&name)??))
        };
        if let (Some(matrix), bias) = (take("weight").transpose()?, take("bias").transpose()?) {
            layers.push(linear(prefix, matrix, bias)?);
        }
    }
    if rest.is_empty() {
        return Ok(layers);
    }
    Err(damaged(format!(
        "a perceptron has only linear layers, each a matrix NAME.weight and perhaps NAME.bias in \
         f16, bf16, f32 or f64, and this file also holds {}; fold what the network uses into its \
         layers or into `inputs` and `output`, and leave the rest out of the state_dict",
        listed(rest.keys().map(|name| format!("`{name}`")))
    )))
}

pub fn too_many_layers() -> NetError {
    damaged(format!("the file holds more tensors than a perceptron of {MAX_LAYERS} layers"))
}

fn finite(name: &str, tensor: Array) -> Result<Array, NetError> {
    match tensor.values.iter().find(|value| !value.is_finite()) {
        None => Ok(tensor),
        Some(value) => Err(damaged(format!(
            "`{name}` holds a value that is not finite ({value}); if training diverged, use \
             weights from before that"
        ))),
    }
}

fn linear(prefix: String, matrix: Array, bias: Option<Array>) -> Result<Linear, NetError> {
    let (outputs, inputs) = (matrix.sizes[0], matrix.sizes[1]);
    let bias = match bias {
        None => vec![0.0; outputs],
        Some(bias) if bias.sizes == [outputs] => bias.values,
        Some(Array { sizes, .. }) => {
            return Err(damaged(format!(
                "`{prefix}bias` has the shape {sizes:?}, but `{prefix}weight` has {outputs} rows; \
                 store a matrix as [outputs, inputs] and its bias as [outputs]"
            )));
        }
    };
    Ok(Linear { prefix, inputs, outputs, matrix: matrix.values, bias })
}
