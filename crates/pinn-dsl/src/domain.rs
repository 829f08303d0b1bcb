//! Domains: products of intervals and shapes.

use pinn_expr::Expr;
use pinn_geometry::{Domain, DomainError, Factor, Flaw, Shape};

use crate::diagnostic::{Checked, Fault, brief};
use crate::lower::{Constant, Context, Lowering};
use crate::parse::{Extent, SHAPE_HELP, SHAPES, ShapeForm, ShapeSyntax};
use crate::suggest::nearest;
use crate::symbols::Declared;
use crate::syntax::Syntax;
use crate::{Declarations, Diagnostic, Scope, Source, parse};

const SHIFT_HELP: &str = "shift the coordinates so that the domain is near 0";

/// Where the parts of one factor were written.
#[derive(Default)]
struct Written<'a> {
    whole: &'a str,
    /// Each box, ball and polygon, from the left.
    primitives: Vec<&'a str>,
    names: Vec<&'a str>,
}

impl Scope {
    /// A scope with the coordinates that `domain` names, and the set that they range over.
    pub fn with_domain(
        domain: Source,
        declarations: &Declarations,
    ) -> Result<(Self, Domain), Diagnostic> {
        let factors = parse::domain(domain.text).map_err(|fault| fault.within(domain))?;
        let names = factors.iter().flat_map(|factor| &factor.coordinates);
        let coordinates: Vec<_> = names.map(|name| Declared { source: domain, name }).collect();
        let mut scope = Self::new(&coordinates, declarations)?;
        let set = scope.product(&factors).map_err(|fault| fault.within(domain))?;
        scope.boundary_names = set.names().map(str::to_owned).collect();
        Ok((scope, set))
    }

    fn product<'a>(&mut self, syntax: &[parse::Factor<'a>]) -> Checked<'a, Domain> {
        let (mut factors, mut written) = (Vec::new(), Vec::new());
        let mut lowering = Lowering::new(self, Context::Constant);
        for factor in syntax {
            let mut own = Written::default();
            factors.push(lowering.factor(factor, &mut own)?);
            written.push(own);
        }
        let time_axis = self.time_axis();
        Domain::product(self.graph_mut(), &factors, time_axis).map_err(|error| {
            let by_axis = syntax
                .iter()
                .zip(&written)
                .flat_map(|(f, own)| f.coordinates.iter().map(|_| own.whole));
            let (at, help) = match &error {
                DomainError::Shape { factor, primitive, flaw } => {
                    (written[*factor].blamed(*primitive, flaw), remedy(flaw))
                }
                DomainError::NoLength(axis) | DomainError::Unresolved(axis) => {
                    (by_axis.collect::<Vec<_>>()[*axis], SHIFT_HELP)
                }
                DomainError::MissingInterval => {
                    (written[0].whole, "give every coordinate an interval")
                }
            };
            Fault::new(at, error.to_string(), help)
        })
    }
}

impl<'a> Written<'a> {
    fn blamed(&self, primitive: Option<usize>, flaw: &Flaw) -> &'a str {
        let name =
            self.names.iter().find(|name| matches!(flaw, Flaw::EmptyName(empty) if empty == *name));
        primitive.map(|index| self.primitives[index]).or(name.copied()).unwrap_or(self.whole)
    }
}

fn remedy(flaw: &Flaw) -> &'static str {
    match flaw {
        Flaw::Dimension => "give every shape one dimension for each coordinate",
        Flaw::NoSize => "make it larger, or shift the coordinates so that it is near 0",
        Flaw::Crossing(..) => {
            "list the corners in their order round the outline; cut a hole with `-`"
        }
        Flaw::TooLarge => "use fewer shapes or corners",
        Flaw::Empty => {
            "check the places and sizes of the shapes; `+`, `-` and `&` are applied from the left"
        }
        Flaw::Thin => {
            "check the places and sizes of the shapes, or use coordinates in which it is thicker"
        }
        Flaw::Separate => "solve each interval as a problem of its own",
        Flaw::HoldsTime => "give time an interval of its own, as in `t in (0, 1)`",
        Flaw::EmptyName(_) => {
            "move the shape so that its boundary bounds the domain, or remove the name"
        }
    }
}

impl<'a> Lowering<'_, 'a> {
    fn factor(
        &mut self,
        factor: &parse::Factor<'a>,
        written: &mut Written<'a>,
    ) -> Checked<'a, Factor> {
        match &factor.extent {
            Extent::Interval { text, low, high } => {
                written.whole = text;
                let (low, high) = (self.constant(low)?, self.constant(high)?);
                check_dimension(text, 1, &factor.coordinates)?;
                interval(text, factor.coordinates[0], low, high)
                    .map(|(low, high)| Factor::Interval(low, high))
            }
            Extent::Shape(shape) => {
                written.whole = shape.text;
                self.shape(shape, &factor.coordinates, written).map(Factor::Shape)
            }
        }
    }

    fn shape(
        &mut self,
        syntax: &ShapeSyntax<'a>,
        coordinates: &[&str],
        written: &mut Written<'a>,
    ) -> Checked<'a, Shape> {
        match &syntax.form {
            ShapeForm::Call(kind, arguments) => {
                written.primitives.push(syntax.text);
                self.primitive(syntax.text, kind, arguments, coordinates)
            }
            ShapeForm::Named(_, name @ ("boundary" | "rest")) => {
                Err(Fault::new(name, format!("`{name}` is a place already"), "choose another name"))
            }
            ShapeForm::Named(inner, name) => {
                written.names.push(name);
                Ok(Shape::Named(
                    Box::new(self.shape(inner, coordinates, written)?),
                    (*name).to_owned(),
                ))
            }
            ShapeForm::Chain(first, later) => {
                let (first, mut steps) = (self.shape(first, coordinates, written)?, Vec::new());
                for (operation, next) in later {
                    steps.push((*operation, self.shape(next, coordinates, written)?));
                }
                Ok(Shape::Chain(Box::new(first), steps))
            }
        }
    }

    fn primitive(
        &mut self,
        at: &'a str,
        kind: &'a str,
        arguments: &[Syntax<'a>],
        coordinates: &[&str],
    ) -> Checked<'a, Shape> {
        let mut point = |syntax: &Syntax<'a>| {
            let point = self.constants(syntax)?;
            check_dimension(at, point.len(), coordinates).map(|()| point)
        };
        let usage = match (kind, arguments) {
            ("box", [low, high]) => {
                let ends = coordinates.iter().zip(point(low)?.into_iter().zip(point(high)?));
                return ends
                    .map(|(name, (low, high))| interval(at, name, low, high))
                    .collect::<Checked<_>>()
                    .map(Shape::Box);
            }
            ("ball" | "disk", [centre, radius]) => {
                let centre = point(centre)?.iter().map(|c| c.expr).collect();
                let size = self.constant(radius)?;
                if size.value > 0.0 {
                    return Ok(Shape::Ball(centre, size.expr));
                }
                return Err(Fault::new(
                    radius.text,
                    format!("the radius is {size}"),
                    "use one above 0",
                ));
            }
            ("polygon", [_, _, _, ..]) => {
                check_dimension(at, 2, coordinates)?;
                let corner = |syntax| point(syntax).map(|corner| [corner[0].expr, corner[1].expr]);
                return arguments.iter().map(corner).collect::<Checked<_>>().map(Shape::Polygon);
            }
            ("box", _) => "a box takes its lowest and its highest corner",
            ("ball" | "disk", _) => "a ball takes its centre and its radius",
            ("polygon", _) => "a polygon takes three corners or more",
            _ => return Err(unknown_shape(kind)),
        };
        Err(Fault::new(at, usage, SHAPE_HELP))
    }
}

fn unknown_shape(kind: &str) -> Fault<'_> {
    let meant = match kind {
        "circle" => Some("disk"),
        "sphere" => Some("ball"),
        "rectangle" | "rect" | "square" | "cube" | "interval" => Some("box"),
        "triangle" => Some("polygon"),
        _ => nearest(kind, SHAPES.into_iter()),
    };
    let help = meant.map_or(SHAPE_HELP.to_owned(), |meant| format!("did you mean `{meant}`?"));
    Fault::new(kind, format!("unknown shape `{}`", brief(kind)), help)
}

fn check_dimension<'a>(at: &'a str, found: usize, coordinates: &[&str]) -> Checked<'a, ()> {
    match coordinates.len() {
        count if count == found => Ok(()),
        count => Err(Extent::refused(
            at,
            format!("this has dimension {found}, and needs dimension {count}"),
        )),
    }
}

fn interval<'a>(
    at: &'a str,
    name: &str,
    low: Constant,
    high: Constant,
) -> Checked<'a, (Expr, Expr)> {
    let (flaw, help) = match high.value - low.value {
        0.0 => ("empty", "the upper end must be above the lower one"),
        ..0.0 => ("reversed", "write the lower end first"),
        f64::INFINITY => ("too long to measure", "choose larger units"),
        _ => return Ok((low.expr, high.expr)),
    };
    let message = format!("the interval of `{name}` is {flaw}: it runs from {low} to {high}");
    Err(Fault::new(at, message, help))
}
