//! Times one Adam step on each file of `benches/problems`, beside PyTorch and JAX.
//!
//!     cargo bench --bench step_time -- [--f64] [--alone] [--cuda] [CASE]... [PEER]...
//!
//! `--alone` skips the peers. `--cuda` runs both sides on the GPU, and needs `--features cuda`.

mod support;

use candle_core::DType;
use pinn::{Device, Precision};
use support::peers::Script;
use support::steps::{operations, step_seconds, untrained};
use support::{MAIN_CASES, Result, candle_loop, has_flag, peak, problem, selected};

const MORE_CASES: [&str; 7] =
    ["odd", "sine", "third", "fourth", "system", "poisson100d", "million"];
const LOOPED_CASES: [&str; 2] = ["poisson1d", "poisson2d"];
const PEERS: [&str; 5] =
    ["torch-nested", "torch-taylor", "torch-compiled", "jax-nested", "jax-taylor"];
/// Its products keep three digits, so it is shown but not counted.
const ROUNDED_PEER: &str = "jax-tf32";
const ROUNDS: usize = 5;
/// A peer that is this many times slower than the fastest gets no third round.
const HOPELESS: f64 = 2.0;

struct Bench {
    precision: Precision,
    device: Device,
    peers: Vec<&'static str>,
    /// One process for each library.
    scripts: Vec<Script>,
}

/// Seconds for one step, or for one operation at the machine's peak.
struct Times {
    ours: f64,
    looped: f64,
    peak: f64,
    peers: Vec<f64>,
}

fn main() -> Result<()> {
    let mut bench = Bench::new()?;
    let Bench { precision, device, .. } = bench;
    let threads = rayon::current_num_threads();
    println!("Microseconds an Adam step: {precision}, {device}, {threads} threads");
    let titles: String = bench.peers.iter().map(|peer| format!("{peer:>15}")).collect();
    println!("{:16}{:>10}{:>9}{:>9}{titles}{:>7}", "", "pinn", "GFLOP/s", "of peak", "ratio");
    let mut logarithms = Vec::new();
    for case in selected(&[&MAIN_CASES[..], &MORE_CASES].concat()) {
        let (times, operations) = bench.time(case)?;
        let share = 100.0 * operations * times.peak / times.ours;
        let share = if share.is_finite() { format!("{share:.0}%") } else { "-".into() };
        let cells: String = times.peers.iter().map(|time| format!("{:15.1}", 1e6 * time)).collect();
        let (ours, rate) = (1e6 * times.ours, 1e-9 * operations / times.ours);
        let ratio = bench.fastest(&times, "") / times.ours;
        println!("{case:16}{ours:10.1}{rate:9.0}{share:>9}{cells}{}", shown(ratio));
        logarithms.extend(MAIN_CASES.contains(&case).then(|| ratio.ln()));
        if times.looped.is_finite() {
            let ratio = shown(bench.fastest(&times, "torch") / times.looped);
            let gap = " ".repeat(18 + cells.len());
            println!("{:16}{:10.1}{gap}{ratio}", "  candle loop", 1e6 * times.looped);
        }
    }
    if !bench.peers.is_empty() {
        println!("A ratio is the fastest peer's time over ours, or PyTorch's for a candle loop.");
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        println!("Geometric mean of the main cases:{}", shown(mean));
    }
    Ok(())
}

fn shown(ratio: f64) -> String {
    if ratio.is_finite() { format!("{ratio:7.2}") } else { format!("{:>7}", "-") }
}

impl Bench {
    fn new() -> Result<Self> {
        let precision = if has_flag("--f64") { Precision::F64 } else { Precision::F32 };
        let device = if has_flag("--cuda") { Device::Cuda } else { Device::Cpu };
        let rounds = (precision, device) == (Precision::F32, Device::Cuda);
        let mut peers = selected(&[&PEERS[..], &[ROUNDED_PEER][..usize::from(rounds)]].concat());
        peers.retain(|_| !has_flag("--alone"));
        let (script, words) =
            ("benches/peers/step_time.py", [precision.to_string(), device.to_string()]);
        let start = |_| Script::start(&[script, "--precision", &words[0], "--device", &words[1]]);
        let scripts =
            (0..if peers.is_empty() { 0 } else { 2 }).map(start).collect::<Result<_>>()?;
        Ok(Self { precision, device, peers, scripts })
    }

    /// The least times of some rounds in which all take turns, and the operations in a step.
    fn time(&mut self, case: &str) -> Result<(Times, f64)> {
        let problem = problem(case)?.precision(self.precision);
        let (start, problem) = (untrained(&problem)?, problem.device(self.device));
        let never = f64::INFINITY;
        let peers = vec![never; self.peers.len()];
        let mut times = Times { ours: never, looped: never, peak: never, peers };
        for round in 0..ROUNDS {
            if self.device == Device::Cpu {
                times.peak = times.peak.min(peak::operation_seconds(self.precision));
            }
            times.ours = times.ours.min(step_seconds(&problem)?);
            if LOOPED_CASES.contains(&case) {
                times.looped = times.looped.min(self.loop_seconds(&start)?);
            }
            for (index, peer) in self.peers.iter().enumerate() {
                let rivals = if LOOPED_CASES.contains(&case) { &peer[..3] } else { "" };
                if round < 2 || times.peers[index] < HOPELESS * self.fastest(&times, rivals) {
                    let script = &mut self.scripts[usize::from(peer.starts_with("jax"))];
                    let seconds = script.ask(&format!("{case} {peer}"))?["step_seconds"].as_f64();
                    times.peers[index] = times.peers[index].min(seconds.ok_or("no time")?);
                }
            }
        }
        Ok((times, operations(&start)?))
    }

    fn loop_seconds(&self, start: &pinn::Solution) -> Result<f64> {
        let dtype = if self.precision == Precision::F32 { DType::F32 } else { DType::F64 };
        let device = match self.device {
            Device::Cuda => candle_core::Device::new_cuda(0)?,
            _ => candle_core::Device::Cpu,
        };
        candle_loop::step_seconds(start, dtype, &device)
    }

    /// The least time among the peers whose names start like this.
    fn fastest(&self, times: &Times, prefix: &str) -> f64 {
        let counts = |peer: &str| peer.starts_with(prefix) && peer != ROUNDED_PEER;
        let counted = self.peers.iter().zip(&times.peers).filter(|(peer, _)| counts(peer));
        counted.map(|(_, &time)| time).fold(f64::INFINITY, f64::min)
    }
}
