//! One progress bar for all the seeds, on standard error if that is a terminal.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pinn::{Progress, Short};

const REDRAW: Duration = Duration::from_millis(50);
const TICKS_A_SEED: u64 = 1000;

/// It clears itself when dropped.
pub struct Bar {
    bar: ProgressBar,
    state: Mutex<State>,
}

struct State {
    drawn: Instant,
    ticks: BTreeMap<u64, u64>,
}

impl Bar {
    pub fn new(seeds: u64) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>4} {bar:30} {percent:>3}%  {msg}");
        let bar = ProgressBar::new(seeds.saturating_mul(TICKS_A_SEED))
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, state: Mutex::new(State { drawn: Instant::now(), ticks: BTreeMap::new() }) }
    }

    /// Called before every step, so it neither waits nor draws often.
    pub fn observe(&self, Progress { seed, step, spent, loss }: Progress) -> ControlFlow<()> {
        if let Ok(mut state) = self.state.try_lock() {
            state.ticks.insert(seed, (TICKS_A_SEED as f64 * spent.min(1.0)) as u64);
            if state.drawn.elapsed() >= REDRAW {
                state.drawn = Instant::now();
                self.bar.set_position(state.ticks.values().sum());
                self.bar.set_message(format!("seed {seed}, step {step}, loss {}", Short(loss)));
            }
        }
        ControlFlow::Continue(())
    }

    pub fn is_hidden(&self) -> bool {
        self.bar.is_hidden()
    }
}
