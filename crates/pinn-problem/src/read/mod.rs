//! From a document to a checked problem: first the keys, then the names and the domain, then
//! everything that is written in terms of them.

mod conditions;
mod equations;
mod field;
mod inverse;
mod keys;
mod loss;
mod periodic;
mod points;
mod settings;

use std::ops::RangeInclusive;
use std::sync::Arc;

use pinn_dsl::{Declarations, Diagnostic, Scope, Source};
use pinn_expr::shortest;
use pinn_geometry::Domain;

use self::field::Field;
pub(crate) use self::inverse::with_values;
use crate::document::{Document, Value};
use crate::{Problem, ProblemError};

type Result<T> = std::result::Result<T, ProblemError>;

pub(crate) fn problem(document: Arc<Document>) -> Result<Problem> {
    keys::check(&document)?;
    let mut reader = Reader::new(&document)?;
    let equations = reader.equations()?;
    let (conditions, periodic) = reader.conditions(&equations)?;
    let data = reader.optional("data", Reader::data)?.unwrap_or_default();
    let reference = reader.optional("reference", Reader::reference)?;
    let tolerance = reader.tolerance()?;
    let network = reader.network()?;
    let points = reader.points(&conditions)?;
    let loss = reader.loss(&equations, &conditions)?;
    let train = reader.train()?;
    let fit = reader.fix_constants()?;
    let exact = reader.optional("exact", Reader::exact)?;
    let check = reader.check()?;
    reader.warn_of_unused_definitions();
    let Reader { scope, domain, warnings, .. } = reader;
    let with_constants = (equations.iter().map(|equation| equation.residual))
        .chain(conditions.iter().map(|condition| condition.residual))
        .collect();
    inverse::substituted(Problem {
        document,
        scope,
        domain,
        equations,
        conditions,
        periodic,
        fit,
        with_constants,
        slopes: Vec::new(),
        data,
        exact,
        reference,
        tolerance,
        network,
        points,
        loss,
        train,
        check,
        warnings,
        analyses: Arc::default(),
    })
}

struct Reader<'a> {
    document: &'a Document,
    scope: Scope,
    domain: Domain,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document) -> Result<Self> {
        let field = required(document, "domain", "x in (0, 1)")?;
        let source = Source { origin: "domain", text: field.text()? };
        // The fault may lie in any declaration, and the diagnostic says in which.
        let (scope, domain) =
            Scope::with_domain(source, &declarations(document)?).map_err(|diagnostic| {
                let location =
                    Field::find(document, diagnostic.origin()).and_then(|field| field.location());
                ProblemError::from(diagnostic).located(location.or(document.file.clone()))
            })?;
        Ok(Self { document, scope, domain, warnings: Vec::new() })
    }

    /// What `read` makes of the value at `key`, if there is one.
    fn optional<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self, &Field<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        Field::find(self.document, key).map(|field| read(self, &field)).transpose()
    }

    /// What `read` makes of each element of a list.
    fn each<T>(
        &mut self,
        list: &Field<'a>,
        mut read: impl FnMut(&mut Self, &Field<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        list.elements().iter().map(|element| read(self, element)).collect()
    }

    /// What one of the methods of [`Scope`] makes of a value.
    fn parse<T>(
        &mut self,
        field: &Field,
        parse: impl FnOnce(&mut Scope, Source) -> std::result::Result<T, Diagnostic>,
    ) -> Result<T> {
        parse(&mut self.scope, field.source()?)
            .map_err(|diagnostic| ProblemError::from(diagnostic).located(field.location()))
    }

    fn number(&mut self, field: &Field) -> Result<f64> {
        match (field.value(), field.source()?.text.parse()) {
            (Value::Number(_), Ok(number)) => Ok(number),
            _ => self.parse(field, Scope::constant),
        }
    }

    fn positive(&mut self, field: &Field) -> Result<f64> {
        let number = self.number(field)?;
        if number > 0.0 {
            return Ok(number);
        }
        Err(field.error(format!("{} is not positive", shortest(number)), "use a number above 0"))
    }

    fn whole(&mut self, field: &Field, range: RangeInclusive<u64>) -> Result<u64> {
        let number = self.number(field)?;
        let (least, most) = range.into_inner();
        let fault = if number.fract() != 0.0 {
            "not a whole number"
        } else if !(least as f64..=most as f64).contains(&number) {
            "out of range"
        } else {
            return Ok(number as u64);
        };
        let help = format!("use a whole number from {least} to {most}");
        Err(field.error(format!("{} is {fault}", shortest(number)), help))
    }

    fn warn_of_unused_definitions(&mut self) {
        for name in self.scope.unused_definitions() {
            let message = match keys::suggestion(Some("define"), &name) {
                Some(suggestion) => format!("`{name}` is never used; {suggestion}"),
                None => format!("`{name}` is never used"),
            };
            let field = Field::find(self.document, &format!("define.{name}"));
            self.warnings.extend(field.map(|field| field.warning(message)));
        }
    }
}

fn required<'a>(document: &'a Document, key: &str, example: &str) -> Result<Field<'a>> {
    Field::find(document, key).ok_or_else(|| {
        let help = format!("add one, such as `{key} = \"{example}\"`");
        ProblemError::new(format!("the problem has no `{key}`"), help)
            .located(document.file.clone())
    })
}

fn declarations(document: &Document) -> Result<Declarations<'_>> {
    let mut declarations = Declarations { fields: vec!["u".to_owned()], ..Default::default() };
    if let Some(unknowns) = Field::find(document, "unknowns") {
        let name = |element: &Field| element.text().map(str::to_owned);
        declarations.fields = unknowns.elements().iter().map(name).collect::<Result<_>>()?;
        if declarations.fields.is_empty() {
            return Err(unknowns.error("the list is empty", "name at least one field"));
        }
    }
    if let Some(definitions) = Field::find(document, "define") {
        for (name, field) in definitions.entries()? {
            declarations.definitions.push((name.to_owned(), field.source()?.text.to_owned()));
        }
    }
    if let Some(constants) = Field::find(document, "fit") {
        declarations.constants =
            constants.entries()?.iter().map(|(name, _)| (*name).to_owned()).collect();
    }
    declarations.time = Field::find(document, "time").map(|field| field.text()).transpose()?;
    Ok(declarations)
}
