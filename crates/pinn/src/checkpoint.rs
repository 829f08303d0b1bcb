//! The file from which an unfinished run goes on: a line of text with its version, a CRC-32 of the
//! rest, and then in postcard the run's origin, its seed and its state.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pinn_problem::Problem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::store::{self, CHECKPOINT_FILE};

/// Another version may train differently. The last number changes with any type that is saved.
const HEADER: &str = concat!("pinn ", env!("CARGO_PKG_VERSION"), " checkpoint 2\n");
/// Runs that are quicker than this pay for no checkpoint.
const FIRST_WAIT: Duration = Duration::from_millis(250);
/// The wait for the next checkpoint is at least this many times as long as the last one took.
const WAITS_A_WRITE: u32 = 20;
const START_AGAIN: &str = "start again with --force instead of --resume";

/// What a run starts from: the text of its problem, and the name and checksum of each CSV file.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    text: String,
    files: Vec<(String, u32)>,
}

impl Origin {
    pub fn of(problem: &Problem) -> Self {
        let (text, copies) = problem.to_toml_with_copies();
        let files = copies.into_iter().map(|(name, bytes)| (name, crc32fast::hash(bytes)));
        Self { text, files: files.collect() }
    }

    /// Refuses the model in `folder` if it has another origin.
    pub fn admit_model(&self, folder: &Path) -> Result<(), Error> {
        let text = String::from_utf8_lossy(&store::read(&store::first_problem(folder))?).into();
        let mut saved = Self { text, files: Vec::new() };
        for (name, _) in self.files.iter().filter(|_| saved.text == self.text) {
            saved.files.push((name.clone(), crc32fast::hash(&store::read(&folder.join(name))?)));
        }
        self.admit(&saved, folder)
    }

    fn admit(&self, saved: &Self, folder: &Path) -> Result<(), Error> {
        let only_in = |one: &Self, other: &Self| {
            let is_new = |line: &&str| !line.is_empty() && !other.text.lines().any(|l| l == *line);
            one.text.lines().find(is_new).map(str::to_owned)
        };
        let change = match (only_in(saved, self), only_in(self, saved)) {
            (Some(was), Some(is)) => format!("`{was}` has become `{is}`"),
            (Some(was), None) => format!("`{was}` is gone"),
            (None, Some(is)) => format!("`{is}` is new"),
            _ if saved.text != self.text => "its keys are in another order".into(),
            _ if saved.files != self.files => "its data or its reference differ".into(),
            _ => return Ok(()),
        };
        let cause = format!("the problem has changed since this run began: {change}");
        Err(Error::file(folder, format!("{cause}; undo that, or {START_AGAIN}")))
    }
}

/// The checkpoints of one run, each of which replaces the last.
pub(crate) struct Checkpoints<'a> {
    folder: PathBuf,
    origin: &'a Origin,
    seed: u64,
    interval: Duration,
    last: Instant,
    wait: Duration,
    /// Whether the file is of this run, rather than missing or of one that is being replaced.
    pub is_current: bool,
}

impl<'a> Checkpoints<'a> {
    pub fn new(folder: &Path, origin: &'a Origin, seed: u64, interval: Duration) -> Self {
        let (folder, last, wait) = (folder.to_owned(), Instant::now(), interval.min(FIRST_WAIT));
        Self { folder, origin, seed, interval, last, wait, is_current: false }
    }

    pub fn is_due(&self) -> bool {
        self.last.elapsed() >= self.wait
    }

    /// `began` is when the state began to be gathered, since that is part of the cost.
    pub fn save(&mut self, state: &impl Serialize, began: Instant) -> Result<(), Error> {
        let draft = store::draft_of(&self.path(), |mut file| {
            file.write_all(HEADER.as_bytes())?;
            let mut body = BufWriter::new(Summed(file, crc32fast::Hasher::new()));
            let written = postcard::to_io(&(self.origin, self.seed, state), &mut body).map(drop);
            // postcard drops the system's reason, which flushing meets again.
            let Summed(mut file, sum) = body.into_inner()?;
            written.map_err(io::Error::other)?;
            file.write_all(&sum.finalize().to_le_bytes())
        });
        draft?.commit()?;
        self.wait = self.interval.max(began.elapsed() * WAITS_A_WRITE);
        (self.last, self.is_current) = (Instant::now(), true);
        Ok(())
    }

    /// The state that was last saved, if any. `()` only makes sure that there is nothing to refuse.
    pub fn load<S: DeserializeOwned>(&mut self) -> Result<Option<S>, Error> {
        let Some(bytes) = store::read_if_there(&self.path())? else { return Ok(None) };
        let damaged = || self.refusal("it is damaged");
        let rest = bytes
            .strip_prefix(HEADER.as_bytes())
            .ok_or_else(|| self.refusal("it is damaged, or of another version of pinn"))?;
        let (body, _) = rest
            .split_last_chunk()
            .filter(|(body, sum)| u32::from_le_bytes(**sum) == crc32fast::hash(body))
            .ok_or_else(damaged)?;
        let ((origin, seed), state): ((Origin, u64), _) =
            postcard::take_from_bytes(body).map_err(|_| damaged())?;
        self.origin.admit(&origin, &self.folder)?;
        if seed != self.seed {
            return Err(self.refusal(&format!("it is of seed {seed}")));
        }
        let state = postcard::from_bytes(state).map_err(|_| damaged())?;
        self.is_current = true;
        Ok(Some(state))
    }

    /// Removes a checkpoint that leads nowhere.
    pub fn discard(&self) -> Result<(), Error> {
        if self.is_current { store::remove_if_there(&self.path()) } else { Ok(()) }
    }

    pub fn refusal(&self, cause: &str) -> Error {
        Error::file(&self.path(), format!("cannot go on from here, since {cause}; {START_AGAIN}"))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(CHECKPOINT_FILE)
    }
}

/// Takes the checksum of what passes through it, so that a large state is never held twice.
struct Summed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
