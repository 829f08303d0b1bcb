//! A run as its `result.json` tells it. Later versions may add keys and words.

use std::path::Path;

use pinn_eval::{Spread, Statistics, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, store};

/// The JSON of one run, as [`crate::Run`] writes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Record(pub Value);

impl Record {
    /// The seed.
    pub fn seed(&self) -> Option<u64> {
        self.0["seed"].as_u64()
    }

    /// Why it was not trained or checked.
    pub fn failure(&self) -> Option<&str> {
        self.text("/failure")
    }

    /// The verdict, if it has one that this version knows.
    pub fn verdict(&self) -> Option<Verdict> {
        Verdict::deserialize(self.0.pointer("/check/verdict")?).ok()
    }

    /// The number at a JSON pointer such as `/check/error/max`. It may be infinite or NaN.
    pub fn figure(&self, pointer: &str) -> Option<f64> {
        let figure = self.0.pointer(pointer)?;
        figure.as_f64().or_else(|| figure.as_str()?.parse().ok())
    }

    pub(crate) fn text(&self, pointer: &str) -> Option<&str> {
        self.0.pointer(pointer)?.as_str()
    }

    pub(crate) fn of(run: &crate::Run) -> Self {
        // Every key is a string, so this cannot fail.
        Self(serde_json::to_value(run).unwrap_or_default())
    }

    /// That of the run in `folder`, wherever it was saved at first. `None` if the run has not ended.
    pub(crate) fn saved_in(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(store::RESULT_FILE);
        let Some(bytes) = store::read_if_there(&path)? else { return Ok(None) };
        let mut result: Map<_, _> =
            serde_json::from_slice(&bytes).map_err(|cause| Error::file(&path, cause))?;
        result.insert("path".into(), folder.to_string_lossy().into());
        Ok(Some(Self(result.into())))
    }

    /// The median and range over `records`. Those without a check count only if they failed.
    pub fn statistics(records: &[Self]) -> Statistics {
        let (failed, mut checked): (Vec<_>, Vec<_>) =
            records.iter().partition(|record| record.failure().is_some());
        checked.retain(|record| record.0["check"].is_object());
        let spread = |pointer| {
            let figures: Vec<_> = checked.iter().map(|record| record.figure(pointer)).collect();
            Spread::over_seeds(&figures, failed.len())
        };
        Statistics {
            relative_l2: spread("/check/error/relative_l2"),
            max_error: spread("/check/error/max"),
            estimate: spread("/check/estimate/max"),
            fresh_rms: spread("/check/residuals/0/fresh_rms"),
            failed: failed.len(),
        }
    }
}
