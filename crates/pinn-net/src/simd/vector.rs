//! One register of `f32` or `f64`, with ordinary operators.
//!
//! Everything here is inlined, because only the caller has the instruction set enabled.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

use super::Real;

/// A register, together with the proof that the processor has it.
pub trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    type Real: Real;
    type Simd: Simd;
    /// The register as it lies in memory.
    type Raw: Pod;
    /// The stored bits of the significand.
    const FRACTION_BITS: u32;
    /// What is added to an exponent to store it.
    const EXPONENT_BIAS: u32;

    fn new(simd: Self::Simd, raw: Self::Raw) -> Self;
    fn splat(simd: Self::Simd, value: Self::Real) -> Self;
    fn simd(self) -> Self::Simd;
    fn raw(self) -> Self::Raw;
    /// `self * factor + addend`, fused where the processor can.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// `then` in the lanes where `self < other`, and `otherwise` in the rest, NaN included.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// Shifts the bits of each lane toward the sign.
    fn shift_left(self, bits: u32) -> Self;
    fn sum(self) -> Self::Real;

    /// `value` in every lane of a register like this one.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd(), Self::Real::of(value))
    }
}

/// The lanes of a register.
#[inline(always)]
pub fn lanes_mut<V: Vector>(raw: &mut V::Raw) -> &mut [V::Real] {
    bytemuck::cast_slice_mut(std::slice::from_mut(raw))
}

macro_rules! define_vector {
    (
        $name:ident, $real:ty, $bits:ty, $raw:ident,
        operators: [$(($operator:ident, $method:ident, $call:ident)),*],
        $splat:ident, $mul_add:ident, $sqrt:ident, $abs:ident, $less:ident, $select:ident,
        $xor:ident, $sum:ident
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name<S: Simd>(S, S::$raw);

        $(impl<S: Simd> $operator for $name<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$call(self.1, other.1))
            }
        })*

        impl<S: Simd> Vector for $name<S> {
            type Real = $real;
            type Simd = S;
            type Raw = S::$raw;
            const FRACTION_BITS: u32 = <$real>::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: u32 = <$real>::MAX_EXP as u32 - 1;

            #[inline(always)]
            fn new(simd: S, raw: Self::Raw) -> Self {
                Self(simd, raw)
            }
            #[inline(always)]
            fn splat(simd: S, value: $real) -> Self {
                Self(simd, simd.$splat(value))
            }
            #[inline(always)]
            fn simd(self) -> S {
                self.0
            }
            #[inline(always)]
            fn raw(self) -> Self::Raw {
                self.1
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self(self.0, self.0.$mul_add(self.1, factor.1, addend.1))
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(self.0, self.0.$sqrt(self.1))
            }
            #[inline(always)]
            fn abs(self) -> Self {
                Self(self.0, self.0.$abs(self.1))
            }
            #[inline(always)]
            fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
                Self(self.0, self.0.$select(self.0.$less(self.1, other.1), then.1, otherwise.1))
            }
            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                Self(self.0, self.0.$xor(self.1, other.1))
            }
            #[inline(always)]
            fn shift_left(mut self, bits: u32) -> Self {
                for lane in bytemuck::cast_slice_mut::<_, $bits>(std::slice::from_mut(&mut self.1)) {
                    *lane <<= bits;
                }
                self
            }
            #[inline(always)]
            fn sum(self) -> $real {
                self.0.$sum(self.1)
            }
        }
    };
}

define_vector!(
    F32s, f32, u32, f32s,
    operators: [(Add, add, add_f32s), (Sub, sub, sub_f32s), (Mul, mul, mul_f32s), (Div, div, div_f32s)],
    splat_f32s, mul_add_e_f32s, sqrt_f32s, abs_f32s, less_than_f32s, select_f32s,
    xor_f32s, reduce_sum_f32s
);
define_vector!(
    F64s, f64, u64, f64s,
    operators: [(Add, add, add_f64s), (Sub, sub, sub_f64s), (Mul, mul, mul_f64s), (Div, div, div_f64s)],
    splat_f64s, mul_add_e_f64s, sqrt_f64s, abs_f64s, less_than_f64s, select_f64s,
    xor_f64s, reduce_sum_f64s
);
