//! The pages that have Rust in them, so that `cargo test` compiles and runs it. Each block is a
//! whole program, and every other block on these pages names its language.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
pub struct Readme;

#[cfg(doctest)]
#[doc = include_str!("tutorial.md")]
pub struct Tutorial;
