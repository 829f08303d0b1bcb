//! Three questions to ask of a trained network, on `-u'' = (4 pi)^2 sin(4 pi x)` with zero ends.
//!
//!     cargo run --release --example is_it_right

use pinn::{Keep, Optimizer, Precision, Problem, Sampler, Short, Study};

/// Plain Adam on a few fixed random points: enough to go wrong in instructive ways.
fn four_half_waves(points: usize) -> Result<Problem, pinn::Error> {
    let problem = Problem::builder("-u_xx - f")
        .domain("x in (0, 1)")
        .define("k", "4*pi")
        .define("f", "k^2 * sin(k*x)")
        .conditions(["u(0) = 0", "u(1) = 0"])
        .exact("sin(k*x)")
        .hidden([32, 32, 32])
        .inputs(["2*x - 1"])
        .output("net")
        .interior(points)
        .sampler(Sampler::Uniform)
        .adaptive(false)
        .residual_weight("1/k^4")
        .boundary_weight(2)
        .optimizer(Optimizer::Adam)
        .steps(4000)
        .learning_rate(1e-3)
        .precision(Precision::F32)
        .keep(Keep::Last);
    Ok(problem.build()?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("1. Does it satisfy the equation between its training points?");
    for points in [8, 64] {
        let check = pinn::solve(&four_half_waves(points)?)?.check()?;
        let (equation, error) = (&check.residuals[0], check.error.ok_or("no exact solution")?);
        println!(
            "   {points:2} points: rms residual {} where trained, {} at fresh points; largest error {}",
            Short(equation.trained_rms.ok_or("not trained")?),
            Short(equation.fresh_rms),
            Short(error.worst.max),
        );
    }

    println!("2. What does the residual promise, without the solution?");
    let problem = four_half_waves(64)?;
    let check = pinn::solve(&problem)?.check()?;
    let (bound, error) =
        (check.bound.ok_or("no rule applies")?, check.error.ok_or("no exact solution")?);
    println!(
        "   largest residual {}; the bound is {}",
        Short(check.residuals[0].sampled_max),
        bound.rule
    );
    println!(
        "   sampled bound {}, actual largest error {}",
        Short(bound.sampled),
        Short(error.worst.max)
    );

    println!("3. How much does it depend on the seed?");
    let outcome = Study::new(&problem).seeds(0..=4).run()?;
    let errors = outcome.runs.iter().filter_map(|run| run.check.as_ref()?.error.as_ref());
    let errors: Vec<String> =
        errors.map(|error| Short(error.worst.relative_l2).to_string()).collect();
    println!("   relative L2 errors of the last weights: {}", errors.join("  "));
    let spread = outcome.statistics.relative_l2.ok_or("no exact solution")?;
    println!("   {spread}; {} seeds failed", outcome.statistics.failed);
    Ok(())
}
