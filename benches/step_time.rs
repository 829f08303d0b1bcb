//! Times one Adam step on each file of `benches/problems`, beside PyTorch and JAX.
//!
//!     cargo bench --bench step_time -- [--f64] [--alone] [CASE]...
//!
//! The peers run in the Python of `$PINN_PYTHON`, or else `.venv/bin/python`. `--alone` skips them.
//! `--penalty` instead compares a step with the Hölder penalty to one without it.

mod support;

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pinn::{Precision, Problem, ProblemBuilder, Progress, Study};
use support::{Result, python, selected};

const CASES: [&str; 5] = ["poisson1d", "burgers", "poisson2d", "poisson10d", "wide"];
const PEERS: [&str; 4] = ["torch-nested", "torch-taylor", "jax-nested", "jax-taylor"];
/// The peers' own method: the fastest of five blocks of this length.
const BLOCKS: usize = 5;
const BLOCK: Duration = Duration::from_millis(300);

fn main() -> Result<()> {
    let has_flag = |flag| std::env::args().any(|argument| argument == flag);
    let precision = if has_flag("--f64") { Precision::F64 } else { Precision::F32 };
    if has_flag("--penalty") {
        return compare_penalty(precision);
    }
    let peers = if has_flag("--alone") { &[][..] } else { &PEERS };

    println!("Microseconds an Adam step, {precision}, {} threads", rayon::current_num_threads());
    let titles: String = peers.iter().map(|peer| format!("{peer:>14}")).collect();
    println!("{:11}{:>10}{titles}  {}", "", "pinn", if peers.is_empty() { "" } else { "ratio" });
    let mut ratios = Vec::new();
    for case in selected(&CASES) {
        let ours = step_seconds(file(case)?.precision(precision))?;
        let theirs = peers
            .iter()
            .map(|peer| peer_seconds(case, peer, precision))
            .collect::<Result<Vec<_>>>()?;
        let cells: String =
            theirs.iter().map(|seconds| format!("{:14.1}", 1e6 * seconds)).collect();
        let ratio = theirs.into_iter().reduce(f64::min).map(|fastest| fastest / ours);
        println!(
            "{case:11}{:10.1}{cells}{}",
            1e6 * ours,
            ratio.map_or(String::new(), |ratio| format!("{ratio:7.2}"))
        );
        ratios.extend(ratio);
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("The ratio is the fastest peer's time over ours. Geometric mean: {mean:.2}");
    }
    Ok(())
}

fn file(case: &str) -> Result<ProblemBuilder> {
    Ok(Problem::from_file(format!("benches/problems/{case}.toml"), &[])?.to_builder())
}

fn compare_penalty(precision: Precision) -> Result<()> {
    println!("Microseconds an Adam step, {precision}");
    println!(
        "{:11}{:>8}{:>7}{:>10}{:>10}{:>7}",
        "", "points", "alpha", "plain", "penalty", "ratio"
    );
    for (case, points) in
        [("poisson1d", 64), ("poisson1d", 10_000), ("burgers", 64), ("burgers", 10_000)]
    {
        let plain = file(case)?.precision(precision).interior(points);
        let without = step_seconds(plain.clone())?;
        for alpha in ["1", "0.5"] {
            let weights = plain
                .clone()
                .set("loss.holder_residual_weight", "1e-9")
                .set("loss.holder_boundary_weight", "1e-9");
            let with = step_seconds(weights.set("loss.holder_exponent", alpha))?;
            println!(
                "{case:11}{points:8}{alpha:>7}{:10.1}{:10.1}{:7.2}",
                1e6 * without,
                1e6 * with,
                with / without
            );
        }
    }
    Ok(())
}

/// Times blocks of steps within one run, after a first step that touches the memory.
fn step_seconds(problem: ProblemBuilder) -> Result<f64> {
    let problem = problem.steps(u32::MAX).build()?;
    let marks: Mutex<Vec<(u64, Instant)>> = Mutex::default();
    let observer = |Progress { step, .. }| {
        let mut marks = marks.lock().unwrap_or_else(PoisonError::into_inner);
        if step > 0 && marks.last().is_none_or(|(_, start)| start.elapsed() >= BLOCK) {
            marks.push((step, Instant::now()));
        }
        if marks.len() > BLOCKS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut outcome = Study::new(&problem).check(false).observe(&observer).run()?;
    outcome.runs.remove(0).failure.map_or(Ok(()), Err)?;
    let marks = marks.into_inner()?;
    let blocks =
        marks.windows(2).map(|m| (m[1].1 - m[0].1).as_secs_f64() / (m[1].0 - m[0].0) as f64);
    Ok(blocks.fold(f64::INFINITY, f64::min))
}

fn peer_seconds(case: &str, peer: &str, precision: Precision) -> Result<f64> {
    let report =
        python(&["benches/peers/step_time.py", case, peer, "--precision", &precision.to_string()])?;
    Ok(report["step_seconds"].as_f64().ok_or("the peer reported no time")?)
}
