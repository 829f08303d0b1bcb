//! The tolerance, and the `[network]`, `[train]` and `[check]` tables.

use pinn_dsl::Scope;
use pinn_expr::Expr;

use super::field::Field;
use super::{Reader, Result};
use crate::document::Value;
use crate::{
    CheckSettings, Device, Keep, MAX_DEPTH, MAX_WIDTH, NetworkSettings, Optimizer, Precision,
    Tolerance, TrainSettings,
};

/// Every count up to this is exact in `f64`.
const MAX_STEPS: u64 = 1_000_000_000_000_000;

impl<'a> Reader<'a> {
    pub(super) fn tolerance(&mut self) -> Result<Tolerance> {
        let relative = self.optional("tolerance", Self::positive)?;
        let Some(absolute) = self.optional("absolute_tolerance", Self::absolute_tolerance)? else {
            return Ok(relative.map(Tolerance::Relative).unwrap_or_default());
        };
        let replaced = Field::find(self.document, "tolerance");
        let warning = |field: Field| field.warning("ignored, since `absolute_tolerance` is set");
        self.warnings.extend(replaced.map(warning));
        Ok(Tolerance::Absolute(absolute))
    }

    fn absolute_tolerance(&mut self, field: &Field<'a>) -> Result<Vec<f64>> {
        let names = self.scope.names().fields.clone();
        if !matches!(field.value(), Value::Table(_)) {
            return Ok(vec![self.positive(field)?; names.len()]);
        }
        let help = format!("give one number for each of {}", self.unknowns());
        let mut tolerances = vec![None; names.len()];
        for (name, entry) in field.entries()? {
            let Some(index) = names.iter().position(|known| known == name) else {
                return Err(entry.error("this is not one of the unknowns", help));
            };
            tolerances[index] = Some(self.positive(&entry)?);
        }
        let missing = |name| field.error(format!("`{name}` has no tolerance"), &help);
        names
            .iter()
            .zip(tolerances)
            .map(|(name, found)| found.ok_or_else(|| missing(name)))
            .collect()
    }

    pub(super) fn network(&mut self) -> Result<NetworkSettings> {
        let activation = self.optional("network.activation", |_, field| field.text())?;
        Ok(NetworkSettings {
            hidden: self.optional("network.hidden", Self::hidden)?,
            activation: activation.map(str::to_owned),
            inputs: self.optional("network.inputs", Self::inputs)?,
            output: self.optional("network.output", Self::outputs)?,
            waves_first: self.optional("network.waves_first", |_, field| field.flag())?,
            grow: self.optional("network.grow", |_, field| field.flag())?,
        })
    }

    fn hidden(&mut self, list: &Field<'a>) -> Result<Vec<usize>> {
        list.check_length(MAX_DEPTH, "widths")?;
        self.each(list, |reader, width| Ok(reader.whole(width, 1..=MAX_WIDTH as u64)? as usize))
    }

    fn inputs(&mut self, list: &Field<'a>) -> Result<Vec<Expr>> {
        list.check_length(MAX_WIDTH, "formulas")?;
        self.each(list, |reader, field| reader.parse(field, Scope::formula))
    }

    fn outputs(&mut self, list: &Field<'a>) -> Result<Vec<Expr>> {
        self.one_for_each_unknown(list, list.elements().len(), "formula")?;
        self.each(list, |reader, field| {
            field.text()?;
            let output = reader.parse(field, Scope::output)?;
            if reader.scope.graph().has_field(output) {
                return Ok(output);
            }
            let help = "use `net` in it, or `net1`, `net2` and so on for a system";
            Err(field.refuse("this does not use the network, so it cannot be trained", help))
        })
    }

    pub(super) fn train(&mut self) -> Result<TrainSettings> {
        let train = TrainSettings {
            optimizer: self.optional("train.optimizer", |_, field| field.choice(Optimizer::ALL))?,
            steps: self
                .optional("train.steps", |reader, field| reader.whole(field, 0..=MAX_STEPS))?,
            seconds: self.optional("train.seconds", Self::positive)?,
            learning_rate: self.optional("train.learning_rate", Self::positive)?,
            precision: self.optional("train.precision", |_, field| field.choice(Precision::ALL))?,
            keep: self.optional("train.keep", |_, field| field.choice(Keep::ALL))?,
            device: self.optional("train.device", |_, field| field.choice(Device::ALL))?,
        };
        if train.optimizer != Some(Optimizer::GaussNewton) || train.allows_least_squares() {
            return Ok(train);
        }
        let (key, needs, word) = match train.precision {
            Some(Precision::F32) => ("train.precision", "double precision", "f64"),
            _ => ("train.device", "the CPU", "cpu"),
        };
        Field::find(self.document, key).map_or(Ok(train), |field| {
            let remedy = format!("use `{word}`, or the optimizer `adam` or `lbfgs`");
            Err(field.error(format!("`gauss-newton` needs {needs}"), remedy))
        })
    }

    pub(super) fn check(&mut self) -> Result<CheckSettings> {
        let facts = |reader: &mut Self, list: &Field<'a>| {
            reader.each(list, |reader, field| reader.parse(field, Scope::fact))
        };
        Ok(CheckSettings {
            seconds: self.optional("check.seconds", Self::positive)?,
            expect: self.optional("check.expect", facts)?.unwrap_or_default(),
        })
    }
}
