//! How the time of training changes with one thing at a time.
//!
//!     cargo bench --bench scaling -- [--cuda] [TOPIC]...
//!
//! `--cuda` trains on the GPU, and needs `--features cuda`.

mod support;

use std::time::Instant;

use pinn::{Device, Optimizer, Precision, ProblemBuilder, Study};
use pinn_loss::Programs;
use pinn_net::{Batch, Compiled, InstructionSet, Kernel};
use support::steps::{block_seconds, step_seconds, untrained};
use support::{MAIN_CASES, Result, fastest, has_flag, selected};

/// More than beside the peers: these ratios are small, and two threads need two quiet cores at once.
const ROUNDS: usize = 12;

type Topic = fn() -> Result<()>;

const TOPICS: [(&str, Topic); 7] = [
    ("points", points),
    ("dimensions", dimensions),
    ("threads", threads),
    ("seeds", seeds),
    ("penalty", penalty),
    ("optimizers", optimizers),
    ("instructions", instructions),
];

fn main() -> Result<()> {
    println!("{:52}{:>12}{:>12}{:>8}", "Microseconds a step", "first", "second", "ratio");
    let names = selected(&TOPICS.map(|topic| topic.0));
    TOPICS.iter().filter(|topic| names.contains(&topic.0)).try_for_each(|topic| topic.1())
}

fn problem(case: &str) -> Result<ProblemBuilder> {
    Ok(support::problem(case)?.device(if has_flag("--cuda") { Device::Cuda } else { Device::Cpu }))
}

fn compare(
    label: &str,
    mut first: impl FnMut() -> Result<f64>,
    mut second: impl FnMut() -> Result<f64>,
) -> Result<()> {
    let [first, second] = fastest(ROUNDS, [&mut first, &mut second])?;
    println!("{label:52}{:12.1}{:12.1}{:8.2}", 1e6 * first, 1e6 * second, second / first);
    Ok(())
}

fn compare_steps(label: &str, first: ProblemBuilder, second: ProblemBuilder) -> Result<()> {
    compare(label, || step_seconds(&first), || step_seconds(&second))
}

fn points() -> Result<()> {
    for (case, count) in [("burgers", 10_000), ("burgers", 100_000), ("poisson2d", 10_000)] {
        let at = |count: u32| problem(case).map(|file| file.interior(count).boundary(count / 10));
        compare_steps(
            &format!("{case}: {count} points, ten times as many"),
            at(count)?,
            at(10 * count)?,
        )?;
    }
    Ok(())
}

fn dimensions() -> Result<()> {
    compare_steps("Poisson: 10 dimensions, 100", problem("poisson10d")?, problem("poisson100d")?)
}

fn compare_threads(label: &str, seconds: impl Fn() -> Result<f64> + Sync) -> Result<()> {
    let one = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let label = format!("{label}: {} threads, one", rayon::current_num_threads());
    compare(&label, &seconds, || one.install(&seconds))
}

fn threads() -> Result<()> {
    for case in MAIN_CASES {
        let problem = problem(case)?;
        compare_threads(case, || step_seconds(&problem))?;
    }
    Ok(())
}

fn seeds() -> Result<()> {
    const STEPS: u32 = 1000;
    let (problem, seeds) = (problem("poisson1d")?.steps(STEPS).build()?, 0..=15);
    compare_threads("poisson1d, a step of 16 seeds", || {
        let start = Instant::now();
        let outcome = Study::new(&problem).seeds(seeds.clone()).check(false).run()?;
        outcome.runs.into_iter().find_map(|run| run.failure).map_or(Ok(()), Err)?;
        Ok(start.elapsed().as_secs_f64() / f64::from(STEPS))
    })
}

fn penalty() -> Result<()> {
    for (case, points) in [("poisson1d", 64), ("burgers", 10_000)] {
        for exponent in [1.0, 0.5] {
            let plain = problem(case)?.interior(points);
            let weighted = plain.clone().holder_residual_weight(1e-9).holder_boundary_weight(1e-9);
            let label = format!("{case}: plain, with a Hölder exponent of {exponent}");
            compare_steps(&label, plain, weighted.holder_exponent(exponent))?;
        }
    }
    Ok(())
}

fn optimizers() -> Result<()> {
    for case in ["poisson1d", "burgers", "poisson2d"] {
        let adam = problem(case)?.precision(Precision::F64);
        let lbfgs = adam.clone().optimizer(Optimizer::Lbfgs);
        compare_steps(&format!("{case} in f64: Adam, L-BFGS"), adam, lbfgs)?;
    }
    Ok(())
}

/// The kernel alone, on the interior points.
fn instructions() -> Result<()> {
    let sets = InstructionSet::available();
    let [.., narrower, widest] = sets[..] else { return Ok(()) };
    for case in MAIN_CASES {
        let start = untrained(&support::problem(case)?)?;
        let (network, points) = (start.network().ok_or("no network")?, start.collocation()?);
        let program = Compiled::new(Programs::new(start.problem(), &network.form)?.equations());
        let weights: Vec<f32> = network.weights.iter().map(|&weight| weight as f32).collect();
        let on = |set| {
            let batch = Batch::new(program.clone(), points.interior());
            let mut kernel = Kernel::on(set, &network.shape, vec![batch]);
            let (mut rows, mut gradient) = (vec![0.0; kernel.row_count()], weights.clone());
            block_seconds(|| {
                kernel.rows_and_gradient(&weights, |_, row| row, &mut rows, &mut gradient);
                Ok(())
            })
        };
        let in_pool = |set| rayon::scope(|_| on(set));
        compare(
            &format!("{case}: {widest}, {narrower}"),
            || in_pool(widest),
            || in_pool(narrower),
        )?;
    }
    Ok(())
}
