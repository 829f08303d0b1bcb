//! Every call of the CUDA driver, of its compiler and of cuBLAS.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use candle_core::cuda::CudaStorageSlice;
use candle_core::cuda::WrapErr;
use candle_core::cuda::cudarc::cublas::{self, CudaBlas};
use candle_core::cuda::cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaGraph, CudaModule, CudaSlice, CudaStream, DevicePtr,
    LaunchConfig, PushKernelArg, result, sys,
};
use candle_core::cuda::cudarc::nvrtc::{CompileOptions, Ptx, compile_ptx_with_opts};
use candle_core::{CudaDevice, DType, Device, Result, Storage, Tensor, bail};

use crate::lock;

/// The least that cuBLAS is sure to work with. Given more, it splits small products, which is slower.
const WORKSPACE_BYTES: usize = 16 << 10;

// These live as long as the process. Destroying a cuBLAS handle or freeing pinned memory waits for
// the whole GPU, which would spoil a recording that another thread is making.
static DEVICES: Mutex<Vec<CudaDevice>> = Mutex::new(Vec::new());
static MODULES: Mutex<BTreeMap<(usize, String), Arc<CudaModule>>> = Mutex::new(BTreeMap::new());
static RECORDERS: Mutex<BTreeMap<usize, [Lane; 2]>> = Mutex::new(BTreeMap::new());
static FREE_NUMBERS: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// A handle on the first GPU that nobody else holds. Each thread has its own stream, and one cuBLAS
/// handle must not serve two at once.
pub fn free_device() -> Result<Device> {
    let mut devices = lock(&DEVICES);
    // Every clone of a device, and every tensor on it, counts beside the list and this one.
    let is_free = |gpu: &&CudaDevice| Arc::strong_count(&gpu.cublas_handle()) == 2;
    if let Some(gpu) = devices.iter().find(is_free) {
        return Ok(Device::Cuda(gpu.clone()));
    }
    let gpu = Device::new_cuda(0)?.as_cuda_device()?.clone();
    // SAFETY: the events only order work across streams that are made from the handle, and none is.
    unsafe { gpu.disable_event_tracking() };
    devices.push(gpu.clone());
    Ok(Device::Cuda(gpu))
}

/// The address of the first entry of a contiguous tensor.
pub fn address(tensor: &Tensor) -> Result<u64> {
    let (storage, layout) = tensor.storage_and_layout();
    let (Storage::Cuda(storage), true) = (&*storage, layout.is_contiguous()) else {
        bail!("expected a contiguous tensor on the GPU, but found {tensor:?}")
    };
    let stream = storage.device.cuda_stream();
    let start = match &storage.slice {
        CudaStorageSlice::F32(values) => values.device_ptr(&stream).0,
        CudaStorageSlice::F64(values) => values.device_ptr(&stream).0,
        CudaStorageSlice::U32(values) => values.device_ptr(&stream).0,
        _ => bail!("expected F32 or F64, but found {tensor:?}"),
    };
    Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
}

/// Copies between contiguous tensors. candle's own way would first compile a kernel.
pub fn copy(from: &Tensor, to: &Tensor) -> Result<()> {
    let [bytes, room] = [from, to].map(|t| t.elem_count() * t.dtype().size_in_bytes());
    let stream = to.device().as_cuda_device()?.cuda_stream();
    stream.context().bind_to_thread().w()?;
    let (from, to) = (address(from)?, address(to)?);
    // SAFETY: both tensors hold that many bytes, and are freed only in the order of the stream.
    unsafe { result::memcpy_dtod_async(to, from, bytes.min(room), stream.cu_stream()) }.w()
}

pub fn compile(source: &str) -> Result<Ptx> {
    let options = ["-std=c++17", "-default-device"].map(String::from).to_vec();
    compile_ptx_with_opts(source, CompileOptions { options, ..Default::default() }).w()
}

/// Compiled kernels.
pub struct Module(Arc<CudaModule>);

impl Module {
    /// Each source is compiled once in a process.
    pub fn compiled(gpu: &CudaDevice, source: String) -> Result<Self> {
        let (context, mut modules) = (gpu.cuda_stream().context().clone(), lock(&MODULES));
        let key = (context.ordinal(), source);
        if let Some(module) = modules.get(&key) {
            return Ok(Self(module.clone()));
        }

        let module = context.load_module(compile(&key.1)?).w()?;
        Ok(Self(modules.entry(key).or_insert(module).clone()))
    }

    pub fn kernel(&self, name: &str) -> Result<CudaFunction> {
        self.0.load_function(name).w()
    }
}

/// One run of a kernel. Each argument is a 64-bit word: an address, a count or a `double`.
pub struct Launch {
    pub blocks: [usize; 2],
    pub threads: [usize; 2],
    pub arguments: Vec<u64>,
}

impl Launch {
    /// # Safety
    /// `kernel` must take these arguments, and touch only memory that lives until it has run.
    pub unsafe fn start(&self, kernel: &CudaFunction, stream: &CudaStream) -> Result<()> {
        let [grid_dim, block_dim] =
            [self.blocks, self.threads].map(|[x, y]| (x as u32, y as u32, 1));
        let mut call = stream.launch_builder(kernel);
        for word in &self.arguments {
            call.arg(word);
        }
        // SAFETY: passed on to the caller.
        unsafe { call.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }.w()?;
        Ok(())
    }
}

/// Row-major matrices of one size, one after another.
#[derive(Clone, Copy)]
pub struct Matrices {
    pub address: u64,
    pub height: usize,
    pub width: usize,
    pub is_transposed: bool,
}

impl Matrices {
    fn size(self) -> [usize; 2] {
        if self.is_transposed { [self.width, self.height] } else { [self.height, self.width] }
    }
}

/// `count` products, which replace the results or are added to them.
pub struct Products {
    pub dtype: DType,
    pub left: Matrices,
    pub right: Matrices,
    pub results: u64,
    pub count: usize,
    pub adds: bool,
}

impl Products {
    /// # Safety
    /// All the matrices must lie in memory that lives until they are multiplied.
    unsafe fn start(&self, blas: &CudaBlas) -> Result<()> {
        use cublas::sys::{cublasComputeType_t::*, cublasOperation_t::*, cudaDataType::*};
        let (double, single) = ([1.0, f64::from(self.adds)], [1.0, f32::from(self.adds)]);
        let (kind, compute, [one, keep]): (_, _, [*const c_void; 2]) = match self.dtype {
            DType::F32 => (CUDA_R_32F, CUBLAS_COMPUTE_32F, single.each_ref().map(untyped)),
            _ => (CUDA_R_64F, CUBLAS_COMPUTE_64F, double.each_ref().map(untyped)),
        };
        let ([height, depth], [_, width]) = (self.left.size(), self.right.size());
        // cuBLAS is column-major, so it is asked for the transposed product.
        let [a, b] = [self.right, self.left];
        let turn = |m: Matrices| if m.is_transposed { CUBLAS_OP_T } else { CUBLAS_OP_N };
        // SAFETY: passed on to the caller. The two factors are read before the call returns.
        #[rustfmt::skip]
        let outcome = unsafe {
            cublas::result::gemm_strided_batched_ex(
                *blas.handle(), turn(a), turn(b), width as i32, height as i32, depth as i32, one,
                a.address as _, kind, a.width as i32, (a.height * a.width) as i64,
                b.address as _, kind, b.width as i32, (b.height * b.width) as i64, keep,
                self.results as _, kind, width as i32, (height * width) as i64,
                self.count as i32, compute, cublas::sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        };
        outcome.w()
    }
}

fn untyped<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}

/// Each runs after those before it.
pub enum Command {
    Kernel(&'static str, Launch),
    Multiply(Products),
    /// Later commands do not wait for this one until the next [`Command::Join`].
    MultiplyAside(Products),
    Join,
    /// Zeroes this many bytes at an address.
    Clear(u64, usize),
}

/// A stream that is only ever recorded.
struct Lane {
    stream: Arc<CudaStream>,
    blas: CudaBlas,
}

impl Lane {
    /// With a handle on the GPU of their own, since a second stream would slow down the caller's.
    fn pair(ordinal: usize) -> Result<[Self; 2]> {
        let context = CudaContext::new(ordinal).w()?;
        // SAFETY: no memory is taken through this handle.
        unsafe { context.disable_event_tracking() };
        let lane = || {
            let stream = context.new_stream().w()?;
            Ok::<_, candle_core::Error>(Self { blas: CudaBlas::new(stream.clone()).w()?, stream })
        };
        Ok([lane()?, lane()?])
    }
}

/// Some commands as a CUDA graph.
pub struct Recording {
    graph: CudaGraph,
    _workspaces: CudaSlice<u8>,
}

// SAFETY: a graph may be used by any one thread at a time, and launching needs `&mut self`.
unsafe impl Send for Recording {}

impl Recording {
    /// # Safety
    /// The commands must be safe to run for as long as the recording lives.
    pub unsafe fn new(gpu: &CudaDevice, module: &Module, commands: &[Command]) -> Result<Self> {
        let (stream, mut recorders) = (gpu.cuda_stream(), lock(&RECORDERS));
        let ordinal = stream.context().ordinal();
        let lanes = match recorders.entry(ordinal) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Lane::pair(ordinal)?),
        };
        let workspaces = gpu.alloc_zeros(2 * WORKSPACE_BYTES)?;
        for (lane, offset) in lanes.iter().zip([0, WORKSPACE_BYTES]) {
            let (handle, start) = (*lane.blas.handle(), workspaces.device_ptr(&stream).0);
            let start = (start + offset as u64) as _;
            // SAFETY: it lives with the graph, and the next recording sets its own.
            unsafe { cublas::sys::cublasSetWorkspace_v2(handle, start, WORKSPACE_BYTES) }
                .result()
                .w()?;
        }
        let main = &lanes[0].stream;
        main.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED).w()?;
        // SAFETY: passed on to the caller.
        let outcome = commands.iter().try_for_each(|c| unsafe { c.start(module, lanes) });
        let graph = main.end_capture(sys::CUgraphInstantiate_flags_enum(0));
        outcome?;
        let Some(graph) = graph.w()? else { bail!("nothing was recorded") };
        Ok(Self { graph, _workspaces: workspaces })
    }

    /// Runs the commands after all that the thread has asked of `gpu`.
    pub fn launch(&mut self, gpu: &CudaDevice) -> Result<()> {
        let stream = gpu.cuda_stream();
        stream.context().bind_to_thread().w()?;
        // SAFETY: the graph is alive, and whoever recorded it vouched for its commands.
        unsafe { result::graph::launch(self.graph.cu_graph_exec(), stream.cu_stream()) }.w()
    }
}

impl Command {
    /// # Safety
    /// As for a launch and for products.
    unsafe fn start(&self, module: &Module, [main, side]: &[Lane; 2]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            match self {
                Self::Kernel(name, launch) => launch.start(&module.kernel(name)?, &main.stream),
                Self::Multiply(products) => products.start(&main.blas),
                Self::MultiplyAside(products) => {
                    side.stream.join(&main.stream).w()?;
                    products.start(&side.blas)
                }
                Self::Join => main.stream.join(&side.stream).w(),
                Self::Clear(address, bytes) => {
                    result::memset_d8_async(*address, 0, *bytes, main.stream.cu_stream()).w()
                }
            }
        }
    }
}

/// An `f64` in the host's memory that a kernel can write, which is quicker than copying it back.
pub struct SharedNumber {
    address: u64,
    written: CudaEvent,
}

impl SharedNumber {
    /// `launch` gets its address, and starts a kernel that writes it on the thread's stream.
    pub fn written_by<R>(
        gpu: &CudaDevice,
        launch: impl FnOnce(u64) -> Result<R>,
    ) -> Result<(Self, R)> {
        let stream = gpu.cuda_stream();
        let written = stream.context().new_event(None).w()?;
        // SAFETY: it is written before it is read. With unified addressing every GPU can reach it.
        let new =
            || unsafe { result::malloc_host(size_of::<f64>(), sys::CU_MEMHOSTALLOC_PORTABLE) };
        let free = lock(&FREE_NUMBERS).pop();
        let address = free.map_or_else(|| new().map(|number| number as u64), Ok).w()?;
        let launched = launch(address)?;
        written.record(&stream).w()?;
        Ok((Self { address, written }, launched))
    }

    /// Waits for that kernel, but for no later one.
    pub fn read(self) -> Result<f64> {
        self.written.synchronize().w()?;
        // SAFETY: the memory is never freed, and the kernel that writes it has ended.
        Ok(unsafe { (self.address as *const f64).read_volatile() })
    }
}

impl Drop for SharedNumber {
    fn drop(&mut self) {
        if self.written.synchronize().is_ok() {
            lock(&FREE_NUMBERS).push(self.address);
        }
    }
}
