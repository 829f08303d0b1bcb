//! Domains: products of intervals.

use pinn_expr::Expr;

use crate::diagnostic::{Checked, Fault};
use crate::lower::{Constant, Context, Lowering};
use crate::parse::{Extent, Factor};
use crate::symbols::Declared;
use crate::syntax::{Form, Level, Syntax};
use crate::{Declarations, Diagnostic, Scope, Source, parse};

/// The range of one coordinate. The ends are constant and finite, and `low < high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// The lower end.
    pub low: Expr,
    /// The upper end.
    pub high: Expr,
}

impl Scope {
    /// A scope with the coordinates that `domain` names, and the interval of each.
    pub fn with_domain(
        domain: Source,
        declarations: &Declarations,
    ) -> Result<(Self, Vec<Interval>), Diagnostic> {
        let factors = parse::domain(domain.text).map_err(|fault| fault.within(domain))?;
        let names = factors.iter().flat_map(|factor| &factor.coordinates);
        let coordinates: Vec<_> = names.map(|name| Declared { source: domain, name }).collect();
        let mut scope = Self::new(&coordinates, declarations)?;
        let mut lowering = Lowering::new(&mut scope, Context::Constant);
        let mut intervals = Vec::new();
        for factor in &factors {
            intervals.extend(lowering.intervals(factor).map_err(|fault| fault.within(domain))?);
        }
        Ok((scope, intervals))
    }
}

impl<'a> Lowering<'_, 'a> {
    fn intervals(&mut self, factor: &Factor<'a>) -> Checked<'a, Vec<Interval>> {
        let (text, lows, highs) = match &factor.extent {
            Extent::Interval { text, low, high } => {
                (*text, vec![self.constant(low)?], vec![self.constant(high)?])
            }
            Extent::Shape(shape) => {
                let [low, high] = corners(shape)?;
                (shape.text, self.constants(low)?, self.constants(high)?)
            }
        };
        let count = factor.coordinates.len();
        if let Some(ends) = [&lows, &highs].into_iter().find(|ends| ends.len() != count) {
            let message = format!("this has dimension {}, and needs dimension {count}", ends.len());
            return Err(Extent::refused(text, message));
        }
        let ends = factor.coordinates.iter().zip(lows.into_iter().zip(highs));
        ends.map(|(name, (low, high))| interval(text, name, low, high)).collect()
    }
}

/// The two corners of `box(low, high)`.
fn corners<'t, 'a>(shape: &'t Syntax<'a>) -> Checked<'a, &'t [Syntax<'a>; 2]> {
    let Form::Call(callee, arguments) = &shape.form else {
        return Err(match shape.as_chain(Level::Sum) {
            Some(_) => Extent::combined(shape.text),
            None => Extent::refused(shape.text, "expected an interval or a box"),
        });
    };
    let message = match (callee.text, arguments.as_slice().try_into()) {
        ("box", Ok(corners)) => return Ok(corners),
        ("box", Err(_)) => "a box takes its lowest and its highest corner".into(),
        (name @ ("ball" | "disk" | "polygon"), _) => format!("`{name}` is not supported yet"),
        _ => "expected an interval or a box".into(),
    };
    Err(Extent::refused(shape.text, message))
}

fn interval<'a>(at: &'a str, name: &str, low: Constant, high: Constant) -> Checked<'a, Interval> {
    let (flaw, help) = match high.value - low.value {
        0.0 => ("empty", "the upper end must be above the lower one"),
        ..0.0 => ("reversed", "write the lower end first"),
        f64::INFINITY => ("too long to measure", "choose larger units"),
        _ => return Ok(Interval { low: low.expr, high: high.expr }),
    };
    let message = format!("the interval of `{name}` is {flaw}: it runs from {low} to {high}");
    Err(Fault::new(at, message, help))
}
