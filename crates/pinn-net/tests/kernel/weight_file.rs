use candle_core::{DType, Device, Tensor};
use pinn_geometry::Rng;
use pinn_net::{Shape, WeightFile};

use crate::PLAIN;

fn file(hidden: &[usize]) -> WeightFile {
    let shape = Shape::new(2, hidden, 3).unwrap();
    WeightFile {
        weights: shape.random_weights(&mut Rng::new(1, 0)),
        shape,
        description: "a network".into(),
    }
}

#[test]
fn a_file_reads_back_whole_with_more_than_ten_layers() {
    let written = file(&[4, 3, 5, 2, 6, 1, 7, 3, 4, 2, 5, 6]);
    assert_eq!(WeightFile::from_bytes(&written.to_bytes().unwrap()).unwrap(), written);
}

#[test]
fn matrices_are_stored_as_candle_and_pytorch_hold_them() {
    let network = PLAIN.build().network;
    let file = WeightFile {
        shape: network.shape.clone(),
        weights: network.weights.clone(),
        description: String::new(),
    };
    let tensors =
        candle_core::safetensors::load_buffer(&file.to_bytes().unwrap(), &Device::Cpu).unwrap();
    let second = &network.candle_layers(DType::F64, &Device::Cpu).unwrap()[1];
    assert_eq!(tensors["2.weight"].dims(), [19, 7]);
    assert_eq!(
        tensors["2.weight"].to_vec2::<f64>().unwrap(),
        second.weight().to_vec2::<f64>().unwrap()
    );
}

#[test]
fn every_truncation_and_a_nan_weight_are_refused() {
    let mut written = file(&[3]);
    let bytes = written.to_bytes().unwrap();
    assert!((0..bytes.len()).all(|len| WeightFile::from_bytes(&bytes[..len]).is_err()));
    written.weights[0] = f64::NAN;
    let error = WeightFile::from_bytes(&written.to_bytes().unwrap()).unwrap_err();
    assert!(error.to_string().contains("`0.weight` holds a value that is not finite"));
}

#[test]
fn starting_weights_fill_the_range_of_their_layer() {
    let shape = Shape::new(4, &[400], 1).unwrap();
    let weights = shape.random_weights(&mut Rng::new(0, 0));
    for (layer, bound) in shape.layers().zip([0.5, 0.05]) {
        let most =
            weights[layer.matrix].iter().fold(0.0, |most: f64, weight| most.max(weight.abs()));
        assert!(0.97 * bound < most && most < bound);
    }
    assert_ne!(weights, shape.random_weights(&mut Rng::new(1, 0)));
}

/// Imports layers `(name, inputs, outputs)` for one input. Says in which order they apply.
fn order_of(layers: &[(&str, usize, usize)]) -> Result<Vec<usize>, String> {
    let tensors = layers.iter().enumerate().map(|(index, &(name, inputs, outputs))| {
        let matrix = Tensor::full(index as f64, (outputs, inputs), &Device::Cpu).unwrap();
        (format!("{name}.weight"), matrix.contiguous().unwrap())
    });
    let bytes = safetensors::serialize(tensors, None).unwrap();
    let file = WeightFile::import(&bytes, 1).map_err(|error| error.to_string())?;
    Ok(file.shape.layers().map(|layer| file.weights[layer.matrix.start] as usize).collect())
}

#[test]
fn names_order_layers_that_would_chain_in_any_order() {
    for names in [
        ["fc1", "fc2", "fc9", "fc10"],
        ["module.net.0.linear", "module.net.2.linear", "module.net.10.linear", "module.net.11"],
        ["input", "hidden.2", "hidden.10", "output"],
        ["linearIn", "linears.0", "linears.1", "final_layer"],
        ["in_block.0", "in_block.2", "body", "head"],
        ["blocks.0.fc1", "blocks.0.fc2", "blocks.1.fc1", "blocks.1.fc2"],
    ] {
        assert_eq!(order_of(&names.map(|name| (name, 1, 1))), Ok(vec![0, 1, 2, 3]), "{names:?}");
    }
}

#[test]
fn shapes_order_layers_only_if_they_leave_no_choice() {
    let layers = [("lift", 1, 4), ("body.0", 4, 4), ("body.1", 4, 4), ("decode", 4, 1)];
    assert_eq!(order_of(&layers), Ok(vec![0, 1, 2, 3]));
    let refusal = |layers: &[_]| order_of(layers).unwrap_err();
    let unclear = refusal(&[("input", 1, 4), ("a", 4, 4), ("b", 4, 4), ("output", 4, 1)]);
    assert!(unclear.contains("`a.weight` (4 to 4)") && unclear.contains("more than one order"));
    let two_networks = [("u.0", 1, 4), ("u.2", 4, 1), ("v.0", 1, 4), ("v.2", 4, 1)];
    assert!(refusal(&two_networks).contains("more than one order"));
    assert!(refusal(&[("a", 1, 4), ("b", 5, 1)]).contains("do not chain in any order"));
    assert!(
        refusal(&[("0", 1, 4), ("2", 5, 1)]).contains("gives 4 values, but the next, `2.weight`")
    );
}

#[test]
fn the_search_for_an_order_gives_up_in_time() {
    let names: Vec<String> = (1..=250).map(|length| "a".repeat(length)).collect();
    let mut layers: Vec<_> = names.iter().map(|name| (name.as_str(), 1, 1)).collect();
    layers.push(("odd", 3, 3));
    assert!(order_of(&layers).unwrap_err().contains("and 245 more"));
}
