//! Times one Adam step on each file of `benches/problems`, beside PyTorch and JAX.
//!
//!     cargo bench --bench step_time -- [--f64] [--alone] [CASE]...
//!
//! The peers run in the Python of `$PINN_PYTHON`, or else `.venv/bin/python`. `--alone` skips them.

mod support;

use pinn::{Precision, Problem};
use support::{Result, python, selected};

const CASES: [&str; 5] = ["poisson1d", "burgers", "poisson2d", "poisson10d", "wide"];
const PEERS: [&str; 4] = ["torch-nested", "torch-taylor", "jax-nested", "jax-taylor"];
/// The peers' own method: the fastest of five blocks of this length.
const BLOCKS: usize = 5;
const BLOCK_SECONDS: f64 = 0.3;

fn main() -> Result<()> {
    let has_flag = |flag| std::env::args().any(|argument| argument == flag);
    let precision = if has_flag("--f64") { Precision::F64 } else { Precision::F32 };
    let peers = if has_flag("--alone") { &[][..] } else { &PEERS };

    println!("Microseconds an Adam step, {precision}, {} threads", rayon::current_num_threads());
    let titles: String = peers.iter().map(|peer| format!("{peer:>14}")).collect();
    println!("{:11}{:>10}{titles}  {}", "", "pinn", if peers.is_empty() { "" } else { "ratio" });
    let mut ratios = Vec::new();
    for case in selected(&CASES) {
        let ours = step_seconds(case, precision)?;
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

/// Each block is a whole training run, so its first touch of memory and its last loss are counted.
fn step_seconds(case: &str, precision: Precision) -> Result<f64> {
    let file = Problem::from_file(format!("benches/problems/{case}.toml"), &[])?;
    let block = |steps: u64| -> Result<f64> {
        let solution = pinn::solve(&file.to_builder().precision(precision).steps(steps).build()?)?;
        Ok(solution.training().ok_or("no training record")?.seconds / steps as f64)
    };
    let steps = (BLOCK_SECONDS / block(10)?).ceil() as u64;
    (0..BLOCKS).try_fold(f64::INFINITY, |fastest, _| Ok(fastest.min(block(steps)?)))
}

fn peer_seconds(case: &str, peer: &str, precision: Precision) -> Result<f64> {
    let report =
        python(&["benches/peers/step_time.py", case, peer, "--precision", &precision.to_string()])?;
    Ok(report["step_seconds"].as_f64().ok_or("the peer reported no time")?)
}
