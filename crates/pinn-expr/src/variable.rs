//! The leaves of an expression that take a value at each point.

use std::fmt;

/// The highest order of derivative.
pub const MAX_ORDER: usize = 8;
/// The most coordinates that a problem may have.
pub const MAX_COORDINATES: usize = 200;

/// Which derivative of a field: the axes along which it is taken, in no particular order.
/// Derivatives sort by order first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Derivative {
    order: u8,
    sorted_axes: [u8; MAX_ORDER],
}

impl Derivative {
    /// No derivative: the field itself.
    pub const VALUE: Self = Self { order: 0, sorted_axes: [0; MAX_ORDER] };

    /// The derivative along each of `axes` in turn, or `None` past the limits.
    pub fn along(axes: impl IntoIterator<Item = usize>) -> Option<Self> {
        axes.into_iter().try_fold(Self::VALUE, Self::then)
    }

    /// One more derivative along `axis`, or `None` past the limits.
    pub fn then(mut self, axis: usize) -> Option<Self> {
        let order = self.order();
        *self.sorted_axes.get_mut(order)? = u8::try_from(axis).ok()?;
        self.sorted_axes[..=order].sort_unstable();
        self.order += 1;
        Some(self)
    }

    /// How many derivatives are taken.
    pub fn order(self) -> usize {
        self.order.into()
    }

    /// How many of them are taken along `axis`.
    pub fn order_along(self, axis: usize) -> usize {
        self.axes().filter(|&other| other == axis).count()
    }

    /// The axes in rising order, each as often as it is used.
    pub fn axes(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.sorted_axes.into_iter().take(self.order()).map(usize::from)
    }

    /// The derivatives on the way to this one: those that lack some of its axes. Sorted.
    pub fn below(self) -> Vec<Self> {
        let subset = |mask: u32| {
            let kept = self.axes().enumerate().filter(|(i, _)| mask >> i & 1 == 1);
            Self::along(kept.map(|(_, axis)| axis))
        };
        let mut lower: Vec<Self> = (0..(1 << self.order) - 1).filter_map(subset).collect();
        lower.sort_unstable();
        lower.dedup();
        lower
    }
}

impl fmt::Debug for Derivative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.axes()).finish()
    }
}

/// A named quantity. [`Names`](crate::Names) gives the spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// The coordinate along an axis.
    Coordinate(usize),
    /// A field, by its index, or one of its derivatives.
    Field(usize, Derivative),
    /// The component of the outward normal along an axis.
    Normal(usize),
    /// Values that the caller supplies at each point. Their derivatives are unknown.
    Given(usize),
    /// A number that is not known yet, and is the same at every point.
    Constant(usize),
    /// A placeholder in a generated program, such as an adjoint.
    Slot(usize),
}
