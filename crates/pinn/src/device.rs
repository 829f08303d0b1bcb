//! Opens the device that a problem asks for.

use pinn_problem::{Device, Problem};

use crate::Error;

/// `None` for the CPU's own kernel.
pub fn open(problem: &Problem) -> Result<Option<candle_core::Device>, Error> {
    match problem.train().device.unwrap_or(Device::Cpu) {
        Device::Cpu => Ok(None),
        Device::Candle => Ok(Some(candle_core::Device::Cpu)),
        Device::Cuda => match pinn_net::cuda_device() {
            Some(opened) => opened.map(Some).map_err(Error::Device),
            None => Err(Error::Argument(
                "this pinn was built without CUDA; build it with `--features cuda`, or use the \
                 device `cpu`"
                    .into(),
            )),
        },
    }
}
