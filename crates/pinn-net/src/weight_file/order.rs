//! The order in which layers apply, from their names and, where those are silent, their shapes.
//!
//! The order within a file says nothing: safetensors sorts its entries, and PyTorch lists layers
//! as they were made, not as they are used.

use super::layers::Linear;
use super::{damaged, listed};
use crate::NetError;

const FIRST_WORDS: [&str; 4] = ["in", "inp", "input", "first"];
const LAST_WORDS: [&str; 6] = ["out", "output", "last", "final", "head", "readout"];
/// The most layers that the search places before it gives up.
const MAX_TRIES: usize = 5000;

#[derive(PartialEq)]
enum Token {
    Word(String),
    Number(u64),
}

fn tokens(name: &str) -> Vec<Token> {
    let characters: Vec<char> = name.chars().collect();
    let same_token = |a: &char, b: &char| {
        (a.is_ascii_digit() && b.is_ascii_digit()) || (a.is_alphabetic() && b.is_lowercase())
    };
    let token = |characters: &[char]| {
        let text = String::from_iter(characters).to_lowercase();
        text.parse().map_or(Token::Word(text), Token::Number)
    };
    characters.chunk_by(same_token).filter(|run| run[0].is_alphanumeric()).map(token).collect()
}

/// Whether the names alone put one layer before another.
fn precedes(a: &[Token], b: &[Token]) -> bool {
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let rank = |name: &[Token]| {
        let says = |words: &[&str]| {
            name.iter().any(|token| matches!(token, Token::Word(word) if words.contains(&&**word)))
        };
        i8::from(says(&LAST_WORDS)) - i8::from(says(&FIRST_WORDS))
    };
    match (&a[shared..], &b[shared..]) {
        ([Token::Number(a), ..], [Token::Number(b), ..]) => a < b,
        (a, b) => rank(a) < rank(b),
    }
}

/// `layers` as they apply. `inputs` is what the first should take.
pub fn first_to_last(layers: Vec<Linear>, inputs: Option<usize>) -> Result<Vec<Linear>, NetError> {
    let names: Vec<Vec<Token>> = layers.iter().map(|layer| tokens(&layer.prefix)).collect();
    let before = |name: &Vec<Token>| {
        (0..names.len()).filter(|&other| precedes(&names[other], name)).collect()
    };
    let earlier: Vec<Vec<usize>> = names.iter().map(before).collect();

    let mut order: Vec<usize> = (0..layers.len()).collect();
    order.sort_by_key(|&layer| earlier[layer].len());
    if order.iter().enumerate().any(|(place, &layer)| earlier[layer].len() != place) {
        order = by_shape(&layers, &earlier, inputs)?;
    }
    let mut layers: Vec<Option<Linear>> = layers.into_iter().map(Some).collect();
    let layers: Vec<Linear> = order.iter().filter_map(|&layer| layers[layer].take()).collect();
    match layers.windows(2).find(|pair| pair[0].outputs != pair[1].inputs) {
        Some([one, next]) => Err(damaged(format!(
            "the layers do not chain: `{}weight` gives {} values, but the next, `{}weight`, takes \
             {}; save one perceptron, with each matrix as [outputs, inputs]",
            one.prefix, one.outputs, next.prefix, next.inputs
        ))),
        _ => Ok(layers),
    }
}

/// The one order that the names allow and in which the shapes chain.
fn by_shape(
    layers: &[Linear],
    earlier: &[Vec<usize>],
    inputs: Option<usize>,
) -> Result<Vec<usize>, NetError> {
    let placed = vec![false; layers.len()];
    let mut search =
        Search { layers, earlier, placed, order: Vec::new(), found: Vec::new(), tries: 0 };
    search.extend(inputs);
    let cause = match (&mut search.found[..], search.tries < MAX_TRIES) {
        ([order], true) => return Ok(std::mem::take(order)),
        ([], true) => "do not chain in any order, starting from the problem's inputs",
        _ => "could apply in more than one order",
    };
    let describe = |layer: &Linear| {
        format!("`{}weight` ({} to {})", layer.prefix, layer.inputs, layer.outputs)
    };
    Err(damaged(format!(
        "the layers {} {cause}; save one perceptron with numbered layers, as in \
         torch.nn.Sequential(first, second, ...).state_dict()",
        listed(layers.iter().map(describe))
    )))
}

struct Search<'a> {
    layers: &'a [Linear],
    /// For each layer, those that must come before it.
    earlier: &'a [Vec<usize>],
    placed: Vec<bool>,
    order: Vec<usize>,
    found: Vec<Vec<usize>>,
    tries: usize,
}

impl Search<'_> {
    /// Finds up to two ways to finish `order`, which gives `width` values so far.
    fn extend(&mut self, width: Option<usize>) {
        if self.order.len() == self.layers.len() {
            self.found.push(self.order.clone());
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let is_ready = !self.placed[index]
                && width.is_none_or(|width| width == layer.inputs)
                && self.earlier[index].iter().all(|&other| self.placed[other]);
            if is_ready && self.found.len() < 2 && self.tries < MAX_TRIES {
                self.tries += 1;
                self.placed[index] = true;
                self.order.push(index);
                self.extend(Some(layer.outputs));
                self.order.pop();
                self.placed[index] = false;
            }
        }
    }
}
