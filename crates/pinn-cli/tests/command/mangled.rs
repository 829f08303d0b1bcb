//! Damaged files are read or refused, and never panic. `PINN_MANGLE_ROUNDS` makes the search longer.

use std::fs;
use std::io::{Cursor, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use pinn::{Error, Problem, Solution, Where};
use pinn_geometry::Rng;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{Folder, fixture};

const RUN_FILES: [&str; 5] =
    ["problem.toml", "reference.csv", "model.safetensors", "points.safetensors", "result.json"];
const LINE: &str = "equation = 'u_x = u'\ndomain = 'x in (0, 1)'";
const PROBLEMS: [&str; 4] = [
    "equation = '-u_xx = f'\ndomain = 'x in (0, L)'\nconditions = ['u(0) = 0', \"u'(L) + 2*u(L) = 1\"]\n\
     tolerance = '1/L^4'\nexact = 'x^2'\n[define]\nL = 2\nf = 'if(x < 1, sin(3*pi*x), 0.5)'\n\
     [points]\ninterior = [[0.5], [1]]\n[loss]\nboundary_masses = [0.25, 0.75]\nholder_exponent = 0.5",
    "unknowns = ['u', 'v']\nequation = ['u_t = dx(v*u_x)', 'v_t + u*v_x = diff(u, x, 3)']\n\
     domain = 'x in (-1, 1), t in (0, 1)'\nconditions = ['periodic in x', 'u(x, 0) = cos(pi*x)', 'v(t=0) = 1']\n\
     absolute_tolerance = { u = 1e-3, v = 1 }\n[network]\nhidden = [3, 2]\nactivation = 'sin'\n\
     inputs = ['cos(pi*x)', 't']\noutput = ['t*net1', '1 + net2']\n[train]\nsteps = 3\nprecision = 'f32'",
    "equation = 'div(k*grad(u)) = exp(u)'\ndomain = '(x, y) in box([0, 0], [2, 1])'\n\
     conditions = ['dn(u) = normal(x) on x = 0 or y = 1 where x > 0.5', 'u = 0 on rest', 'u(x=1, y=0.5) = 0']\n\
     [define]\nk = '1 + x*y'\n[points]\nboundary = 40\nsampler = 'grid'\n[loss]\nresidual_density = '1 + x'",
    "equation = 'lap(u) = k'\ndomain = '(x, y) in disk([0, 0], 2) - polygon([0, 0], [1, 0], [0, 1]) as hole'\n\
     conditions = ['u = 1 on hole', 'u = 0 on rest']\ndefine.k = 1\ncheck.expect = ['0 <= u <= 1']",
];
#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "", "0", "1", "9", "-", "-1", ".", "1e308", "1e-320", "1e999", "nan", "inf", "4294967296",
    "18446744073709551615", "[]", "{}", "null", "\"", "'", "(", ")", "[", "]", ",", ";", "=", "^",
    "*", "/", "/0", "^9", "_x", "u", "x", "t", "#", " ", "\t", "\n", "\r", "\0", "λ", "²", "\u{feff}",
];

fn mangled(sound: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for _ in 0..=rng.below(2) {
        let start = rng.below(bytes.len());
        let end = bytes.len().min(start + rng.below(3));
        let piece = PIECES[rng.below(PIECES.len())].as_bytes();
        let digit =
            bytes[start..].iter().position(u8::is_ascii_digit).map_or(start, |at| start + at);
        let from = rng.below(bytes.len());
        let (range, new) = match rng.below(6) {
            0 => (start..start + 1, vec![rng.below(256) as u8]),
            1 => (start..end, bytes[from..].iter().take(rng.below(20)).copied().collect()),
            2 => (start..bytes.len().min(start + piece.len()), piece.to_vec()),
            3 => (digit..digit + 1, PIECES[rng.below(14)].into()),
            4 => (digit..digit + 1, vec![b'0' + rng.below(10) as u8]),
            _ => (start..end, piece.to_vec()),
        };
        bytes.splice(range, new);
    }
    bytes
}

/// Gives `read` mangled copies of `sound`. Some must be refused, each with a message.
fn withstands(sound: &[u8], read: impl Fn(&[u8]) -> Result<(), Error>) {
    let rounds = std::env::var("PINN_MANGLE_ROUNDS").map_or(60, |text| text.parse().unwrap());
    let (mut rng, mut refused) = (Rng::new(sound.len() as u64, 0), 0);
    for bytes in (0..rounds).map(|_| mangled(sound, &mut rng)) {
        let outcome = catch_unwind(AssertUnwindSafe(|| read(&bytes).map_err(|e| e.to_string())));
        let outcome = outcome.unwrap_or_else(|_| panic!("{}", bytes.escape_ascii()));
        refused += usize::from(outcome.is_err_and(|message| !message.is_empty()));
    }
    assert!(refused > 0);
}

fn put_to_use(solution: &Solution) -> Result<(), Error> {
    solution.collocation()?;
    solution.predict(&["residual".into()], &Where::Grid(2))?.write_csv(Vec::new()).unwrap();
    Ok(())
}

#[test]
fn a_problem_file() {
    for problem in PROBLEMS {
        withstands(problem.as_bytes(), |bytes| {
            let problem = Problem::from_toml(&String::from_utf8_lossy(bytes), &[])?;
            Problem::from_toml(&problem.to_toml(), &[]).expect("what was read should read back");
            pinn::explain(&problem).map(|explanation| drop(explanation.to_string()))
        });
    }
}

#[test]
fn a_file_of_points() {
    let (folder, solution) = (Folder::with(""), Solution::load(fixture("format-1"), &[]).unwrap());
    for sound in [
        "Rod\r\nX (m);t;note\r\nm;s;\r\n0,25;1;\"a\r\nb\"\r\n2;0,5;\r\n",
        "# x t\n0.5  1e-3\n# b\n2 1\n",
    ] {
        withstands(sound.as_bytes(), |bytes| {
            fs::write(folder.path("at.csv"), bytes).unwrap();
            solution.predict(&[], &Where::File(folder.path("at.csv"))).map(drop)
        });
    }
}

#[test]
fn each_file_of_a_run() {
    let folder = Folder::with("");
    let sound = |name| fs::read(fixture(&format!("format-1/{name}"))).unwrap();
    for name in RUN_FILES {
        RUN_FILES.iter().for_each(|name| fs::write(folder.path(name), sound(*name)).unwrap());
        withstands(&sound(name), |bytes| {
            fs::write(folder.path(name), bytes).unwrap();
            let survey = pinn::stats(&[folder.path("")], None)?;
            assert!(!survey.to_string().is_empty() && serde_json::to_string(&survey).is_ok());
            put_to_use(&Solution::load(folder.path(""), &[])?)?;
            survey.damaged.first().map_or(Ok(()), |run| Err(Error::Argument(run.cause.clone())))
        });
    }
}

fn import(folder: &Folder, bytes: &[u8]) -> Result<(), Error> {
    fs::write(folder.path("net.pt"), bytes).unwrap();
    Solution::from_weights(&Problem::from_toml(LINE, &[])?, folder.path("net.pt")).map(drop)
}

/// The records of a file that PyTorch saved. The pickle is the first.
fn records(file: &str) -> Vec<(String, Vec<u8>)> {
    let mut zip =
        ZipArchive::new(fs::File::open(fixture(&format!("pytorch/{file}"))).unwrap()).unwrap();
    let names: Vec<String> = zip.file_names().map(|name| name.unwrap().into()).collect();
    let record = |name: String| {
        let mut bytes = Vec::new();
        zip.by_name(&name).unwrap().read_to_end(&mut bytes).unwrap();
        (name, bytes)
    };
    names.into_iter().map(record).collect()
}

/// An archive with sound checksums, so that the pickle is read.
fn with_pickle(records: &[(String, Vec<u8>)], pickle: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (index, (name, bytes)) in records.iter().enumerate() {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(if index == 0 { pickle } else { bytes }).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_file_of_weights() {
    let folder = Folder::with("");
    for file in ["f16.safetensors", "checkpoint.pt"] {
        let sound = fs::read(fixture(&format!("pytorch/{file}"))).unwrap();
        withstands(&sound, |bytes| import(&folder, bytes));
    }
    for records in ["strided.pt", "bf16_parameters.pth", "checkpoint.pt"].map(records) {
        import(&folder, &with_pickle(&records, &records[0].1)).unwrap();
        withstands(&records[0].1, |pickle| import(&folder, &with_pickle(&records, pickle)));
    }
}

#[test]
fn pickles_that_would_exhaust_the_memory_or_the_stack() {
    let (folder, records) = (Folder::with(""), records("f64.pt"));
    let long_string = b"X\xff\xff\xff\xff.".to_vec();
    let deep = [&b"N"[..], &b"\x85".repeat(100_000), b"."].concat();
    let doubling = [&b"N"[..], &b"q\0h\0\x86".repeat(60), b"."].concat();
    for pickle in [long_string, deep, doubling] {
        let error = import(&folder, &with_pickle(&records, &pickle)).unwrap_err();
        assert!(error.to_string().contains("damaged, or holds too much"), "{error}");
    }
    // The sizes of the first matrix, (2, 1), become (2^31 - 1, 1).
    let pickle = &records[0].1;
    let at = pickle.windows(5).position(|window| window == b"K\x02K\x01\x86").unwrap();
    let huge = [&pickle[..at], b"J\xff\xff\xff\x7f", &pickle[at + 2..]].concat();
    let error = import(&folder, &with_pickle(&records, &huge)).unwrap_err();
    assert!(error.to_string().contains("`0.weight` is larger than its storage"), "{error}");
}
