//! Ctrl-C and `kill` pause a study. The process then ends by that signal, as its caller expects.

use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use pinn::Pause;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::tell;

const POLL: Duration = Duration::from_millis(50);
/// A step that takes longer is not waited for. The last checkpoint then stands.
const PATIENCE: Duration = Duration::from_secs(3);

pub static PAUSE: LazyLock<Pause> = LazyLock::new(Pause::default);
/// The one that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn listen() -> io::Result<()> {
    thread::Builder::new().spawn(watch)?;
    let register = |signal| flag::register_usize(signal, SIGNAL.clone(), signal as usize).map(drop);
    [SIGINT, SIGTERM].into_iter().try_for_each(register)
}

/// Ends the process even if a check or a long step keeps the study from returning.
fn watch() {
    while SIGNAL.load(SeqCst) == 0 {
        thread::sleep(POLL);
    }
    PAUSE.ask();
    let asked = Instant::now();
    while !PAUSE.is_settled() && asked.elapsed() < PATIENCE {
        thread::sleep(POLL);
    }
    // The study may have an error to tell first.
    thread::sleep(POLL);
    end_if_signalled();
}

pub fn end_if_signalled() {
    static ENDING: Once = Once::new();
    let signal @ 1.. = SIGNAL.load(SeqCst) as c_int else { return };
    ENDING.call_once(|| {
        if let Some(folder) = PAUSE.folder().map(|folder| folder.display()) {
            tell(format_args!(
                "\ninterrupted; to go on, repeat the command with --out {folder} --resume"
            ));
        }
        // It returns only if it fails.
        drop(low_level::emulate_default_handler(signal));
        process::exit(128 + signal);
    });
}
