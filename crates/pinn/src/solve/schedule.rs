//! What to change when a deep network stops improving. Only losses and step counts decide.

use pinn_problem::Severity;
use serde::{Deserialize, Serialize};

use crate::plan::{Method, Plan};

/// A time window is solved well enough to extend once its root loss is below this.
const WINDOW_LOSS: f64 = 5e-3;
const FIRST_HORIZON: f64 = 0.25;
/// Fresh points disagree with the trained ones if their loss is this many times larger.
const GAP: f64 = 9.0;
const GAP_ROUNDS: usize = 5;
/// Progress is judged over this many rounds, and may take this many more such spans.
const SPAN: usize = 20;
const PATIENCE: i32 = 4;
/// A network that stalls above this root loss has not found the solution's shape at all.
const STUCK_LOSS: f64 = 3e-2;
/// The rounds for data that clash: once the solution's shape is found, and at most.
const CLASH_ROUNDS: [usize; 2] = [28, 56];
/// Training is given up after this many stalls at a high loss: on a line, and in more dimensions,
/// unless the last one has less than this share of the root loss of the first.
const DEAD_ENDS: [usize; 2] = [3, 6];
const NO_GAIN: f64 = 0.8;

/// The change that the last round calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    None,
    /// The points are too few for the network.
    MorePoints,
    /// The network is too small for the solution.
    Wider,
    /// Start again from other weights.
    Restart,
}

/// Watches the loss at fresh points from round to round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    /// The share of the time interval that is being trained.
    pub horizon: f64,
    /// The least root loss so far, after each round since the last change.
    lows: Vec<f64>,
    gaps: usize,
    stalls: usize,
}

impl Schedule {
    /// With `windows`, time is opened up gradually, so that late times cannot settle on a solution
    /// that ignores the start.
    pub fn new(windows: bool) -> Self {
        Self {
            horizon: if windows { FIRST_HORIZON } else { 1.0 },
            lows: Vec::new(),
            gaps: 0,
            stalls: 0,
        }
    }

    /// Takes a round's loss where it was trained and at fresh points, and the root loss that would
    /// probably meet the tolerance.
    pub fn after_round(&mut self, trained: f64, fresh: f64, goal: f64) -> Change {
        let root = fresh.sqrt();
        if self.horizon < 1.0 && root < WINDOW_LOSS {
            self.horizon = (self.horizon * 1.5).min(self.horizon + FIRST_HORIZON).min(1.0);
            self.lows.clear();
            return Change::None;
        }
        self.gaps = if fresh <= GAP * trained { 0 } else { self.gaps + 1 };
        if self.gaps == GAP_ROUNDS {
            self.gaps = 0;
            return Change::MorePoints;
        }
        let low = self.lows.last().map_or(root, |low| low.min(root));
        self.lows.push(low);
        let Some(earlier) = self.lows.len().checked_sub(SPAN + 1).map(|index| self.lows[index])
        else {
            return Change::None;
        };
        // At this pace, would a few more spans reach the goal?
        let pace = low / earlier;
        if pace < 0.5 || low * pace.powi(PATIENCE) < goal {
            return Change::None;
        }
        self.lows.clear();
        self.stalls += 1;
        if low > STUCK_LOSS && self.stalls.is_multiple_of(2) {
            Change::Restart
        } else {
            Change::Wider
        }
    }
}

/// Tells when more training would be in vain.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Patience {
    rounds: usize,
    /// The root loss of each stall, since the last one at a low loss.
    dead_ends: Vec<f64>,
}

impl Patience {
    /// Takes a round's loss at fresh points, and the change that it calls for.
    pub fn has_run_out(&mut self, plan: &Plan, change: Change, fresh: f64) -> bool {
        let (findings, root) = (&plan.problem.review().findings, fresh.sqrt());
        self.rounds += 1;
        // At a jump the network steepens without end, so the loss may never stall.
        let clashes = findings.iter().any(|finding| finding.severity == Severity::Clash);
        if clashes && self.rounds >= CLASH_ROUNDS[usize::from(root > STUCK_LOSS)] {
            return true;
        }
        match change {
            Change::None | Change::MorePoints => false,
            // Where the review doubts that the tolerance can be met, a larger network is no remedy.
            _ if !findings.is_empty() => true,
            // A gradient method may leave a plateau at any time.
            _ if root <= STUCK_LOSS || plan.method != Method::GaussNewton => {
                self.dead_ends.clear();
                false
            }
            _ => {
                self.dead_ends.push(root);
                let count = DEAD_ENDS[usize::from(plan.form.dimension > 1)];
                let first = self.dead_ends.iter().nth_back(count - 1);
                first.is_some_and(|first| root > NO_GAIN * first)
            }
        }
    }
}
