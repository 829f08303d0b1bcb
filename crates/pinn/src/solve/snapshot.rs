//! All that deep training needs to go on from the middle of a round.

use std::borrow::Cow;

use pinn_train::{Descent, Memory};
use serde::{Deserialize, Serialize};

use super::Candidate;
use super::deep::Rounds;
use super::state::State;
use crate::plan::Plan;

/// It borrows what is large when it is saved, and owns it when it is loaded.
#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot<'a> {
    pub waves: Cow<'a, Option<Candidate>>,
    /// The index in the plan of the basis of `waves`.
    pub basis: Option<usize>,
    pub rounds: Cow<'a, Rounds>,
    pub trainer: Cow<'a, State>,
    /// Those before this round.
    pub steps: u64,
    pub descent: Descent<Vec<f64>>,
    pub memory: Memory,
}

impl Snapshot<'_> {
    /// Gives the networks their formulas, which are not saved. False if they do not fit.
    pub fn fit_to(&mut self, plan: &Plan) -> bool {
        let deep = self.rounds.to_mut().candidates().map(|candidate| &mut candidate.network);
        let deep =
            deep.chain([&mut self.trainer.to_mut().network]).map(|net| (net, Some(&plan.form)));
        let basis = self.basis.and_then(|index| plan.bases.get(index)).map(|basis| &basis.form);
        let waves = self.waves.to_mut().as_mut().map(|waves| (&mut waves.network, basis));
        deep.chain(waves).all(|(network, form)| {
            let form = form.filter(|form| form.inputs.len() == network.shape.inputs());
            form.map(|form| network.form = form.clone()).is_some()
        })
    }
}

/// A network as its widths and its weights.
pub mod without_form {
    use pinn_net::{Network, Shape};
    use pinn_symbolic::{Activation, TrialForm};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(network: &Network, serializer: S) -> Result<S::Ok, S::Error> {
        let Network { shape, weights, .. } = network;
        (shape.inputs(), shape.hidden(), shape.outputs(), weights).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Network, D::Error> {
        let (inputs, hidden, outputs, weights): (_, Vec<_>, _, _) =
            Deserialize::deserialize(deserializer)?;
        let shape = Shape::new(inputs, &hidden, outputs).map_err(Error::custom)?;
        let (inputs, outputs) = Default::default();
        let form = TrialForm { dimension: 0, inputs, outputs, activation: Activation::Tanh };
        Ok(Network { form, shape, weights })
    }
}
