//! Exact rational literals.

use std::fmt;
use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use num_rational::{BigRational, Ratio};
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

/// Larger results stay unevaluated, so that `(10^300)^300` cannot exhaust the memory.
const MAX_BITS: u64 = 4096;
const MAX_DECIMAL_DIGITS: usize = 1300;

/// An exact rational: `0.1` is one tenth. Arithmetic gives `None` if the result is undefined or
/// would be too long to hold.
#[derive(Clone, Debug, Eq, PartialOrd, Ord)]
pub struct Number(BigRational);

/// The fraction is always reduced, which spares the divisions that `BigRational` compares by.
impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        (self.0.numer(), self.0.denom()) == (other.0.numer(), other.0.denom())
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.numer(), self.0.denom()).hash(state);
    }
}

impl Number {
    fn bounded(value: BigRational) -> Option<Self> {
        let number = Self(value);
        (number.bits() <= MAX_BITS).then_some(number)
    }

    fn bits(&self) -> u64 {
        self.0.numer().bits().max(self.0.denom().bits())
    }

    /// In machine integers, if those have room for a sum or a product of two such numbers.
    fn small(&self) -> Option<Ratio<i128>> {
        let [numerator, denominator] = [self.0.numer(), self.0.denom()].map(ToPrimitive::to_i64);
        Some(Ratio::new_raw(numerator?.into(), denominator?.into()))
    }

    /// One operation, spelled for both widths. Reducing a long fraction takes many allocations.
    fn combined(
        &self,
        other: &Self,
        small: impl FnOnce(Ratio<i128>, Ratio<i128>) -> Ratio<i128>,
        long: impl FnOnce(&BigRational, &BigRational) -> BigRational,
    ) -> Option<Self> {
        let Some((a, b)) = self.small().zip(other.small()) else {
            return Self::bounded(long(&self.0, &other.0));
        };
        let (numerator, denominator) = small(a, b).into_raw();
        Some(Self(BigRational::new_raw(numerator.into(), denominator.into())))
    }

    /// Reads an unsigned decimal such as `12`, `.5` or `1.5e-3`.
    pub fn from_decimal(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = format!("{whole}{fraction}");
        if digits.len() > MAX_DECIMAL_DIGITS || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
        if exponent.unsigned_abs() as usize > MAX_DECIMAL_DIGITS {
            return None;
        }
        let scale = Pow::pow(BigRational::from_integer(10.into()), exponent);
        Self(scale).checked_mul(&Self(digits.parse::<BigInt>().ok()?.into()))
    }

    /// The shortest decimal that rounds to `value`, which is what a person typed to get it.
    pub fn from_f64(value: f64) -> Option<Self> {
        let size = Self::from_decimal(&format!("{:e}", value.abs()))?;
        Some(if value < 0.0 { size.negated() } else { size })
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }

    /// The value, if it is a whole number that fits.
    pub fn to_i32(&self) -> Option<i32> {
        self.0.is_integer().then(|| self.0.numer().to_i32())?
    }

    /// The exact value.
    pub fn as_rational(&self) -> &BigRational {
        &self.0
    }

    /// Whether this is 0.
    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// Whether this is below 0.
    pub fn is_negative(&self) -> bool {
        self.0.is_negative()
    }

    /// `-self`.
    pub fn negated(&self) -> Self {
        Self(-&self.0)
    }

    /// `self + other`.
    pub fn checked_add(&self, other: &Self) -> Option<Self> {
        self.combined(other, |a, b| a + b, |a, b| a + b)
    }

    /// `self * other`.
    pub fn checked_mul(&self, other: &Self) -> Option<Self> {
        self.combined(other, |a, b| a * b, |a, b| a * b)
    }

    /// `self / other`.
    pub fn checked_div(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.combined(other, |a, b| a / b, |a, b| a / b))?
    }

    /// `self ^ exponent`, with `0 ^ 0 = 1`.
    pub fn checked_pow(&self, exponent: i32) -> Option<Self> {
        let defined = exponent >= 0 || !self.is_zero();
        let fits = (self.bits() - 1) * u64::from(exponent.unsigned_abs()) <= MAX_BITS;
        (defined && fits).then(|| Self::bounded(Pow::pow(&self.0, exponent)))?
    }

    /// The decimal spelling, if there is an exact one of at most 17 digits.
    pub(crate) fn short_decimal(&self) -> Option<String> {
        let value = self.to_f64();
        (Self::from_f64(value)? == *self).then(|| {
            let plain = value == 0.0 || (1e-4..1e9).contains(&value.abs());
            if plain { format!("{value}") } else { format!("{value:e}") }
        })
    }

    /// Whether the spelling holds a `/`.
    pub(crate) fn prints_as_fraction(&self) -> bool {
        !self.0.denom().is_one() && self.short_decimal().is_none()
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        Self(BigRational::from_integer(value.into()))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.short_decimal() {
            Some(decimal) => f.write_str(&decimal),
            None => write!(f, "{}", self.0),
        }
    }
}
