//! Tests of simplification, lowering and the candle path.

mod candle;
mod cases;
mod lowering;
mod network;
mod random;
mod simplify;
mod snapshots;
mod split;
mod tensors;
mod text;
