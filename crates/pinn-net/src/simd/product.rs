//! Small matrix products on data that is already in cache, so nothing is packed or allocated.
//!
//! Rows of the right factor and of the result are padded to whole registers.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::vector::Vector;
use super::{Job, Real};

/// The left factor, of which one number is read at a time.
#[derive(Clone, Copy)]
pub enum Left<'a, T> {
    /// Entry `(i, k)` is at `i * stride + k`.
    ByRow(&'a [T], usize),
    /// Entry `(i, k)` is at `k * stride + i`.
    ByColumn(&'a [T], usize),
}

/// What the product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a, T> {
    Zero,
    /// The same row for every row of the result.
    Row(&'a [T]),
    /// What the result holds already.
    Existing,
}

/// `result = start + left * right`. The lengths of `right` and `result` give their heights.
pub struct Product<'a, T> {
    pub left: Left<'a, T>,
    pub right: &'a [T],
    pub start: Start<'a, T>,
    pub result: &'a mut [T],
    pub padded_width: usize,
}

/// A [`Product`] with its rows counted in registers.
struct Blocks<'a, V: Vector> {
    simd: V::Simd,
    left: Left<'a, V::Real>,
    right: &'a [V::Raw],
    start: Start<'a, V::Raw>,
    result: &'a mut [V::Raw],
    width: usize,
    height: usize,
    depth: usize,
}

impl<T: Real> Job<T> for Product<'_, T> {
    #[inline(always)]
    fn perform<V: Vector<Real = T>>(self, simd: V::Simd) {
        let mut blocks = Blocks::<V> {
            simd,
            left: self.left,
            width: self.padded_width * size_of::<T>() / size_of::<V::Raw>(),
            height: self.result.len() / self.padded_width,
            depth: self.right.len() / self.padded_width,
            // An empty slice may lie anywhere, and casting checks its alignment.
            right: if self.right.is_empty() { &[] } else { cast_slice(self.right) },
            start: match self.start {
                Start::Zero => Start::Zero,
                Start::Row(row) => Start::Row(cast_slice(row)),
                Start::Existing => Start::Existing,
            },
            result: cast_slice_mut(self.result),
        };
        let roomy = <V::Simd as Simd>::REGISTER_COUNT >= 32;
        let mut column = 0;
        while column < blocks.width {
            column += match blocks.width - column {
                4.. if roomy => blocks.panel::<4>(column),
                3 if roomy => blocks.panel::<3>(column),
                2.. => blocks.panel::<2>(column),
                _ => blocks.panel::<1>(column),
            };
        }
    }
}

impl<V: Vector> Blocks<'_, V> {
    /// Computes `W` registers of every row, and returns `W`.
    #[inline(always)]
    fn panel<const W: usize>(&mut self, column: usize) -> usize {
        let mut row = 0;
        while row < self.height {
            row += match self.height - row {
                4 | 5 | 8 => self.block::<4, W>(row, column),
                6.. => self.block::<6, W>(row, column),
                2 | 3 => self.block::<2, W>(row, column),
                _ => self.block::<1, W>(row, column),
            };
        }
        W
    }

    /// Computes `H` rows of `W` registers without leaving the registers, and returns `H`.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "closures here would not be inlined")]
    fn block<const H: usize, const W: usize>(&mut self, row: usize, column: usize) -> usize {
        let (simd, width, depth) = (self.simd, self.width, self.depth);
        let mut sums = [[V::splat(simd, V::Real::of(0.0)); W]; H];
        match self.start {
            Start::Zero => {}
            Start::Row(start) => sums = [load(simd, start, column); H],
            Start::Existing => {
                for i in 0..H {
                    sums[i] = load(simd, self.result, (row + i) * width + column);
                }
            }
        }
        match self.left {
            Left::ByRow(left, stride) => {
                let mut rows = [left; H];
                for i in 0..H {
                    rows[i] = &left[(row + i) * stride..][..depth];
                }
                for k in 0..depth {
                    let right = load(simd, self.right, k * width + column);
                    for i in 0..H {
                        add_multiple(&mut sums[i], rows[i][k], right);
                    }
                }
            }
            Left::ByColumn(left, stride) => {
                for k in 0..depth {
                    let right = load(simd, self.right, k * width + column);
                    let factors = &left[k * stride + row..][..H];
                    for i in 0..H {
                        add_multiple(&mut sums[i], factors[i], right);
                    }
                }
            }
        }
        for i in 0..H {
            let result = &mut self.result[(row + i) * width + column..][..W];
            for j in 0..W {
                result[j] = sums[i][j].raw();
            }
        }
        H
    }
}

#[inline(always)]
fn load<V: Vector, const W: usize>(simd: V::Simd, from: &[V::Raw], at: usize) -> [V; W] {
    let from = &from[at..][..W];
    let mut registers = [V::new(simd, from[0]); W];
    for j in 1..W {
        registers[j] = V::new(simd, from[j]);
    }
    registers
}

#[inline(always)]
fn add_multiple<V: Vector, const W: usize>(sums: &mut [V; W], factor: V::Real, row: [V; W]) {
    let factor = V::splat(row[0].simd(), factor);
    for j in 0..W {
        sums[j] = factor.mul_add(row[j], sums[j]);
    }
}

/// `result = start + matrix * vector`, where `vector` is as long as a padded row.
pub struct Dots<'a, T> {
    pub matrix: &'a [T],
    pub vector: &'a [T],
    pub start: T,
    pub result: &'a mut [T],
}

impl<T: Real> Job<T> for Dots<'_, T> {
    #[inline(always)]
    fn perform<V: Vector<Real = T>>(self, simd: V::Simd) {
        let vector: &[V::Raw] = cast_slice(self.vector);
        let rows = cast_slice::<_, V::Raw>(self.matrix).chunks_exact(vector.len());
        for (row, result) in rows.zip(self.result) {
            let mut sum = V::splat(simd, T::zero());
            for (&a, &b) in row.iter().zip(vector) {
                sum = V::new(simd, a).mul_add(V::new(simd, b), sum);
            }
            *result = sum.sum() + self.start;
        }
    }
}
