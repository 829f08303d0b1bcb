//! Times the steps of training, and counts their arithmetic.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pinn::{ProblemBuilder, Progress, Solution, Study};
use pinn_loss::Programs;

use super::Result;

/// As for the peers.
pub const BLOCK: Duration = Duration::from_millis(300);

/// The time of a step in one block, after a first step that touches the memory.
pub fn step_seconds(problem: &ProblemBuilder) -> Result<f64> {
    let problem = problem.clone().steps(u32::MAX).build()?;
    let marks: Mutex<Vec<(u64, Instant)>> = Mutex::default();
    let observer = |Progress { step, .. }| {
        let mut marks = marks.lock().unwrap_or_else(PoisonError::into_inner);
        if step > 0 && marks.last().is_none_or(|(_, start)| start.elapsed() >= BLOCK) {
            marks.push((step, Instant::now()));
        }
        if marks.len() > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut outcome = Study::new(&problem).check(false).observe(&observer).run()?;
    outcome.runs.remove(0).failure.map_or(Ok(()), Err)?;
    let [start, end] = marks.into_inner()?[..] else { return Err("training ended early".into()) };
    Ok((end.1 - start.1).as_secs_f64() / (end.0 - start.0) as f64)
}

/// The time of one call of `step` in a block of them.
pub fn block_seconds(mut step: impl FnMut() -> Result<()>) -> Result<f64> {
    step()?;
    let (start, mut steps) = (Instant::now(), 0);
    while steps == 0 || start.elapsed() < BLOCK {
        step()?;
        steps += 1;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(steps))
}

/// The starting network, with its points.
pub fn untrained(problem: &ProblemBuilder) -> Result<Solution> {
    Ok(pinn::solve(&problem.clone().steps(0).build()?)?)
}

/// The multiplications and additions in a step's products between hidden layers: forward, backward
/// and for the gradient, with one channel at each boundary point. Nothing else is counted.
pub fn operations(solution: &Solution) -> Result<f64> {
    let (network, points) = (solution.network().ok_or("no network")?, solution.collocation()?);
    let channels = Programs::new(solution.problem(), &network.form)?.equations().channels.len();
    let rows = channels * points.interior().len() + points.boundary_count();
    let weights: usize = network.shape.hidden().windows(2).map(|pair| pair[0] * pair[1]).sum();
    Ok(6.0 * rows as f64 * weights as f64)
}
