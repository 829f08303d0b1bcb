use candle_core::{DType, Device};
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
