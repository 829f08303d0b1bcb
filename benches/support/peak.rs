//! The machine's highest rate of arithmetic.

use std::hint::black_box;
use std::time::Instant;

use pinn::Precision;
use pulp::{Arch, Simd, WithSimd};

/// Enough to hide the latency of a multiply-add, and few enough for 16 registers.
const CHAINS: usize = 12;
const REPEATS: usize = 4_000_000;

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    /// Gives the number of operations.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let half = simd.splat_f32s(black_box(0.5));
        let mut sums: [_; CHAINS] = black_box([half; CHAINS]);
        for _ in 0..REPEATS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, half, half);
            }
        }
        black_box(sums.map(|sum| sum));
        2 * REPEATS * CHAINS * S::F32_LANES
    }
}

/// The seconds for one operation when every thread does nothing but multiply-adds in registers.
pub fn operation_seconds(precision: Precision) -> f64 {
    let once = |_| {
        let start = Instant::now();
        let count: usize = rayon::broadcast(|_| Arch::new().dispatch(MultiplyAdds)).iter().sum();
        start.elapsed().as_secs_f64() / count as f64
    };
    let single = (0..5).map(once).fold(f64::INFINITY, f64::min);
    if precision == Precision::F32 { single } else { 2.0 * single }
}
