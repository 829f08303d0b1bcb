//! The checked problem.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use pinn_dsl::Scope;
use pinn_expr::{Expr, Graph, Names};
use pinn_geometry::{Domain, Place, Points};

use crate::document::{Document, Item, Origin, Value};
use crate::inverse::Data;
use crate::table::{Wanted, read_in_blocks};
use crate::{
    CheckSettings, Constant, LossSettings, NetworkSettings, PointSettings, ProblemBuilder,
    ProblemError, Reference, Review, Scales, Tolerance, TrainSettings, read,
};

/// One scalar equation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Equation {
    /// The text as written, with the number of the component if that has several.
    pub name: String,
    /// What should vanish in the domain.
    pub residual: Expr,
}

/// One scalar condition.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The text as written, with the number of the component if that has several.
    pub name: String,
    /// What should vanish on the place.
    pub residual: Expr,
    /// Where it holds.
    pub place: Place,
}

/// One axis along which the fields are periodic.
#[derive(Clone, Debug)]
pub struct Periodic {
    /// The text as written, with the coordinate if that names several.
    pub name: String,
    /// The axis whose two faces are joined.
    pub axis: usize,
    /// How many of [`Problem::conditions`] come before it in the file.
    pub position: usize,
    /// The whole low face.
    pub place: Place,
    /// What must agree on the two faces: each field's value, and its derivatives along the axis
    /// below the highest order along it that the equations take of that field.
    pub matched: Vec<Expr>,
}

/// Equations, a domain, conditions and settings that fit together. Every [`Expr`] in it belongs to
/// [`Problem::graph`].
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) document: Arc<Document>,
    pub(crate) scope: Scope,
    pub(crate) domain: Domain,
    pub(crate) equations: Vec<Equation>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) periodic: Vec<Periodic>,
    pub(crate) fit: Vec<Constant>,
    /// The residuals of the equations and the conditions, before `fit` had values.
    pub(crate) with_constants: Vec<Expr>,
    pub(crate) slopes: Vec<Vec<Expr>>,
    pub(crate) data: Arc<Data>,
    pub(crate) exact: Option<Vec<Expr>>,
    pub(crate) reference: Option<Arc<Reference>>,
    pub(crate) tolerance: Tolerance,
    pub(crate) network: NetworkSettings,
    pub(crate) points: PointSettings,
    pub(crate) loss: LossSettings,
    pub(crate) train: TrainSettings,
    pub(crate) check: CheckSettings,
    pub(crate) warnings: Vec<String>,
    pub(crate) analyses: Arc<Analyses>,
}

/// What is worked out on first use, once for all the clones of a problem.
#[derive(Debug, Default)]
pub(crate) struct Analyses {
    pub scales: OnceLock<Scales>,
    pub review: OnceLock<Review>,
}

impl Problem {
    /// Starts a problem with its first equation.
    pub fn builder(equation: impl Into<String>) -> ProblemBuilder {
        ProblemBuilder::new(Document::default()).equation(equation)
    }

    /// Reads a problem file. Each override is `KEY=VALUE` with a dotted key; the value is TOML, or
    /// else a bare string.
    pub fn from_file(path: impl AsRef<Path>, overrides: &[String]) -> Result<Self, ProblemError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| {
            let help = "give the path of a problem file, which is TOML in UTF-8";
            ProblemError::new(format!("cannot read {}: {error}", path.display()), help)
        })?;
        Self::with_overrides(Document::parse(&text, Some(path))?, overrides)
    }

    /// [`Problem::from_file`], given the text of the file.
    pub fn from_toml(text: &str, overrides: &[String]) -> Result<Self, ProblemError> {
        Self::with_overrides(Document::parse(text, None)?, overrides)
    }

    fn with_overrides(mut document: Document, overrides: &[String]) -> Result<Self, ProblemError> {
        overrides.iter().try_for_each(|assignment| document.apply_override(assignment))?;
        read::problem(Arc::new(document))
    }

    /// A file that reads back as this problem from any folder, overrides included.
    pub fn to_toml(&self) -> String {
        self.to_toml_naming(|_, file| file.path.to_string_lossy().into_owned())
    }

    /// The problem as files that are whole by themselves: its text, and a copy of each CSV file
    /// under the name by which that text refers to it.
    pub fn to_toml_with_copies(&self) -> (String, Vec<(String, &[u8])>) {
        let mut copies = Vec::new();
        let text = self.to_toml_naming(|stem, file| {
            copies.push((format!("{stem}.csv"), file.bytes()));
            format!("{stem}.csv")
        });
        (text, copies)
    }

    /// `path` gets a name for each CSV file that no other has.
    fn to_toml_naming<'a>(&'a self, mut path: impl FnMut(&str, &'a Reference) -> String) -> String {
        let item = |value| Item { value, origin: Origin::Builder };
        let mut document = Document::clone(&self.document);
        // Saying so changes nothing, so it does not make another problem.
        if self.train().device == Some(crate::Device::Cpu) {
            document.remove("train", "device");
        }
        if let Some(file) = self.reference() {
            document.set("reference", item(Value::Text(path("reference", file))));
        }
        if !self.data.files.is_empty() {
            let files = (1..).zip(&self.data.files);
            let paths = files
                .map(|(number, file)| item(Value::Text(path(&format!("data-{number}"), file))));
            document.set("data", item(Value::List(paths.collect())));
        }
        document.to_toml()
    }

    /// Gives `visit` the points of a CSV file with a column for each coordinate, a block at a time.
    /// They can be trusted only once this has returned, and all then lie in the domain.
    pub fn read_points<E: From<ProblemError>>(
        &self,
        path: impl AsRef<Path>,
        visit: impl FnMut(Points) -> Result<(), E>,
    ) -> Result<(), E> {
        let wanted = Wanted { names: self.names(), domain: &self.domain, fields: &[] };
        read_in_blocks(path.as_ref(), wanted, None, visit).map(drop)
    }

    /// A builder that starts from this problem.
    pub fn to_builder(&self) -> ProblemBuilder {
        ProblemBuilder::new(Document::clone(&self.document))
    }

    /// The names and definitions. A clone of it reads further text about this problem.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The scope, to read further text into this problem's graph. What is there stays valid.
    pub fn scope_mut(&mut self) -> &mut Scope {
        &mut self.scope
    }

    /// The store of its expressions.
    pub fn graph(&self) -> &Graph {
        self.scope.graph()
    }

    /// The spellings of the coordinates and the unknowns.
    pub fn names(&self) -> &Names {
        self.scope.names()
    }

    /// Where the equations hold.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// As many equations as there are unknowns, in the order written.
    pub fn equations(&self) -> &[Equation] {
        &self.equations
    }

    /// The conditions other than `periodic in`, in the order written.
    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// The periodic axes, in the order written.
    pub fn periodic(&self) -> &[Periodic] {
        &self.periodic
    }

    /// Whether the two faces along `axis` are joined.
    pub fn is_periodic(&self, axis: usize) -> bool {
        self.periodic.iter().any(|periodic| periodic.axis == axis)
    }

    /// The name and the residual of every equation, then of every condition, and then what each
    /// periodic condition matches.
    pub fn rows(&self) -> Vec<(&str, Expr)> {
        let equations = self.equations.iter().map(|e| (e.name.as_str(), e.residual));
        let conditions = self.conditions.iter().map(|c| (c.name.as_str(), c.residual));
        let periodic = self
            .periodic
            .iter()
            .flat_map(|p| p.matched.iter().map(|&matched| (p.name.as_str(), matched)));
        equations.chain(conditions).chain(periodic).collect()
    }

    /// The known solution, by field. It is for reporting the error, never for training.
    pub fn exact(&self) -> Option<&[Expr]> {
        self.exact.as_deref()
    }

    /// Known values of the solution. Like [`Problem::exact`], they are for reporting the error.
    pub fn reference(&self) -> Option<&Reference> {
        self.reference.as_deref()
    }

    /// The largest acceptable error.
    pub fn tolerance(&self) -> &Tolerance {
        &self.tolerance
    }

    /// What `[network]` sets.
    pub fn network(&self) -> &NetworkSettings {
        &self.network
    }

    /// What `[points]` sets.
    pub fn points(&self) -> &PointSettings {
        &self.points
    }

    /// What `[loss]` sets.
    pub fn loss(&self) -> &LossSettings {
        &self.loss
    }

    /// What `[train]` sets.
    pub fn train(&self) -> &TrainSettings {
        &self.train
    }

    /// What `[check]` sets.
    pub fn check(&self) -> &CheckSettings {
        &self.check
    }

    /// What was accepted but is probably not what was meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
