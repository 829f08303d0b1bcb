//! The vector code under the fused kernel. Each routine is written once, for any width of
//! register and either precision; the instruction set is chosen at run time.

mod aligned;
mod compile;
mod math;
mod product;
mod routine;
mod vector;

use std::fmt::{self, Debug};

use candle_core::{DType, Device, Tensor};
use pulp::{Arch, Simd, WithSimd};

pub(crate) use aligned::Aligned;
pub(crate) use product::{Dots, Left, Product, Start};
pub(crate) use routine::{Routine, Run};
use vector::{F32s, F64s, Vector};

/// The instruction set that a kernel runs on.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Arch);

impl InstructionSet {
    /// The widest that this processor has.
    pub fn best() -> Self {
        Self(Arch::new())
    }

    /// All that this processor has, narrowest first.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let wide = [pulp::x86::V3::try_new().map(Arch::V3), pulp::x86::V4::try_new().map(Arch::V4)];
        #[cfg(not(target_arch = "x86_64"))]
        let wide = [Some(Arch::new())];
        [Arch::Scalar].into_iter().chain(wide.into_iter().flatten()).map(Self).collect()
    }

    /// How many values of `T` a register holds.
    pub fn lanes<T: Real>(self) -> usize {
        struct Lanes;
        impl WithSimd for Lanes {
            type Output = (usize, usize);
            fn with_simd<S: Simd>(self, _: S) -> Self::Output {
                (S::F32_LANES, S::F64_LANES)
            }
        }
        let (single, double) = self.0.dispatch(Lanes);
        if size_of::<T>() == size_of::<f32>() { single } else { double }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.lanes::<f32>() {
            1 => "scalar",
            4 => "NEON",
            8 => "AVX2",
            _ => "AVX-512",
        })
    }
}

/// A precision that the kernel runs in: `f32` or `f64`.
pub trait Real:
    num_traits::Float + num_traits::NumAssign + bytemuck::Pod + Debug + Send + Sync + sealed::Routines
{
    /// candle's name for it.
    const DTYPE: DType;
    /// The nearest value.
    fn of(value: f64) -> Self;
    /// The same value.
    fn widen(self) -> f64;
    /// A copy of `values` on `device`.
    fn to_tensor(values: &[Self], device: &Device) -> candle_core::Result<Tensor>;
    /// The values of a tensor of this type with one axis.
    fn from_tensor(tensor: &Tensor) -> candle_core::Result<Vec<Self>>;
}

pub(crate) mod sealed {
    use super::{Dots, InstructionSet, Product, Run};

    /// The entry points are not generic, so that they are compiled once, in this crate.
    pub trait Routines: Sized {
        fn multiply(set: InstructionSet, product: Product<'_, Self>);
        fn dots(set: InstructionSet, dots: Dots<'_, Self>);
        fn run(set: InstructionSet, run: Run<'_, Self>);
    }
}

/// Work that can be done with vectors of any width.
trait Job<T> {
    fn perform<V: Vector<Real = T>>(self, simd: V::Simd);
}

macro_rules! implement_real {
    ($real:ty, $vector:ident, $dispatch:ident) => {
        struct $dispatch<J>(J);

        impl<J: Job<$real>> WithSimd for $dispatch<J> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                self.0.perform::<$vector<S>>(simd)
            }
        }

        impl Real for $real {
            const DTYPE: DType = <$real as candle_core::WithDType>::DTYPE;
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $real
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }
            fn to_tensor(values: &[Self], device: &Device) -> candle_core::Result<Tensor> {
                Tensor::new(values, device)
            }
            fn from_tensor(tensor: &Tensor) -> candle_core::Result<Vec<Self>> {
                tensor.to_vec1()
            }
        }

        impl sealed::Routines for $real {
            fn multiply(set: InstructionSet, product: Product<'_, Self>) {
                set.0.dispatch($dispatch(product))
            }
            fn dots(set: InstructionSet, dots: Dots<'_, Self>) {
                set.0.dispatch($dispatch(dots))
            }
            fn run(set: InstructionSet, run: Run<'_, Self>) {
                set.0.dispatch($dispatch(run))
            }
        }
    };
}

implement_real!(f32, F32s, InSingle);
implement_real!(f64, F64s, InDouble);
