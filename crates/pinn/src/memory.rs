//! Refuses a plan that cannot fit in memory, before any of it is taken.

use pinn_net::{Compiled, Kernel, Real};
use pinn_problem::{Device, Precision};
use pinn_train::LBFGS_MEMORY;
use sysinfo::System;

use crate::Error;
use crate::plan::{Method, Plan, count_of};

/// Every machine has this much, so it is not worth asking.
const SURELY_AVAILABLE: f64 = 256e6;
/// The weights, the best weights, the gradient, Adam's two moments, and the result in `f64`.
const WEIGHT_COPIES: f64 = 7.0;
/// Each takes up to about 600 MB of its memory beside the points and the weights.
const SEEDS_ON_A_GPU: usize = 4;

/// How many seeds of `plan` fit in memory at once: at least 1.
pub fn seeds_that_fit(plan: &Plan, wanted: usize) -> Result<usize, Error> {
    let is_on_gpu = plan.problem.train().device == Some(Device::Cuda);
    let wanted = if is_on_gpu { wanted.min(SEEDS_ON_A_GPU) } else { wanted };
    let needed = match plan.precision {
        Precision::F32 => bytes_needed::<f32>(plan),
        Precision::F64 => bytes_needed::<f64>(plan),
    };
    if needed * (wanted as f64) < SURELY_AVAILABLE {
        return Ok(wanted);
    }
    let available = available_bytes();
    if needed > available {
        return Err(Error::Memory { needed, available });
    }
    Ok(wanted.min((available / needed) as usize))
}

/// The machine's memory or its container's, or less if this process may not reserve that much.
fn available_bytes() -> f64 {
    let total = System::new().ok().map(|mut system| {
        system.refresh_memory();
        system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
    });
    let Some(mut bytes) = total.filter(|&total| total > 0) else { return f64::INFINITY };
    while !can_reserve(bytes as usize) {
        bytes -= bytes.div_ceil(16);
    }
    bytes as f64
}

/// Reserving touches no page. It fails under a cap such as `ulimit -v`.
fn can_reserve(bytes: usize) -> bool {
    let mut room = Vec::<u8>::new();
    let outcome = room.try_reserve_exact(bytes);
    std::hint::black_box(room);
    outcome.is_ok()
}

fn bytes_needed<T: Real>(plan: &Plan) -> f64 {
    let (interior, boundary) = (count_of(&plan.points.interior), count_of(&plan.points.boundary));
    let program = Compiled::<T>::new(plan.programs.equations());
    let kernel = Kernel::bytes_needed(
        &plan.shape,
        &program,
        interior + boundary,
        rayon::current_num_threads(),
    );
    // Boundary points carry normals, and each row has a value and a weight.
    let coordinates = (interior + 2 * boundary) * plan.form.dimension;
    // Those in use and those of the result, and in open training those of the best network so far.
    let point_copies = if plan.problem.train().steps.is_some() { 2.0 } else { 4.0 };
    let rows =
        interior * plan.problem.equations().len() + boundary * plan.problem.conditions().len();
    let weights = WEIGHT_COPIES * plan.shape.weight_count() as f64;
    let (count, side) =
        (plan.shape.weight_count() as f64, plan.shape.weight_count().min(rows) as f64);
    let optimizer = match plan.method {
        Method::Adam => 0.0,
        // A checkpoint copies the history.
        Method::Lbfgs | Method::AdamThenLbfgs => (4 * LBFGS_MEMORY + 16) as f64 * count,
        // The Gram matrix, its factor, and the Jacobian if that has fewer rows than columns.
        Method::GaussNewton => 2.0 * side * side + if side < count { side * count } else { 0.0 },
    };
    kernel
        + 8.0 * optimizer
        + 8.0 * point_copies * coordinates as f64
        + size_of::<T>() as f64 * (2.0 * rows as f64 + weights)
}
