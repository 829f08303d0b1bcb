use std::fs;

use crate::{Folder, POISSON};

#[test]
fn bad_input_is_named_with_its_place_and_cause() {
    let cases: [(&[&str], &[&str]); 11] = [
        (&["equation=-uxx = 2"], &["^^^", "u_xx"]),
        (&["tolerence=1"], &["tolerence", "`tolerance`"]),
        (&["domain=x in (1, 0)"], &["domain", "^^^"]),
        (&["conditions=['u = 0 on x = 2']"], &["x = 2"]),
        (&["conditions=['u = 0 on boundary where x > 5']"], &["no points"]),
        (&["equation=-u_xx = log(x - 0.5)"], &["`log(x - 0.5)` is NaN", "at x = 0."]),
        (&["equation=-u_xx = 1e60"], &["at x = 0.", "f64"]),
        (
            &["equation=u_xx = 100*sqrt(1 + u)", "train.learning_rate=0.1"],
            &["not finite after", "`sqrt(1 + u)` is NaN"],
        ),
        (&["network.activation=relu"], &["relu", "order 2", "tanh"]),
        (&["network.activation=tnah"], &["network.activation", "tanh"]),
        (&[&format!("network.hidden={:?}", [16384; 256])], &["GB"]),
    ];
    let folder = Folder::with(&format!("{POISSON}[train]\nprecision = 'f32'\nsteps = 500"));
    for (changes, expected) in cases {
        let sets = changes.iter().flat_map(|change| ["--set", change]);
        let ended =
            folder.run(&["solve", "p.toml"].into_iter().chain(sets).collect::<Vec<_>>()).expect(2);
        assert!(
            ended.out.is_empty() && expected.iter().all(|part| ended.err.contains(part)),
            "{changes:?}: {}",
            ended.err
        );
    }
}

#[test]
fn missing_and_damaged_files_are_named() {
    let folder = Folder::with(POISSON);
    assert!(folder.pinn("solve q.toml").expect(2).err.contains("q.toml"));
    assert!(folder.pinn("check nowhere").expect(2).err.contains("nowhere"));
    assert!(folder.pinn("check p.toml").expect(2).err.contains("--trial"));
    assert!(
        folder.pinn("check p.toml --trial abs(x-0.5)").expect(2).err.contains("not smooth enough")
    );
    assert!(folder.pinn("solve p.toml --out p.toml/runs").expect(1).err.contains("cannot write"));

    folder.pinn("solve p.toml --no-check --set train.steps=1 --out out").expect(0);
    assert!(folder.pinn("predict out --grid 99999999999").expect(2).err.contains("10000000"));
    assert!(folder.pinn("predict out --grid 2 --expr u_y").expect(2).err.contains("^"));
    let model = folder.path("out/seed-0/model.safetensors");
    fs::write(&model, &fs::read(&model).unwrap()[..1000]).unwrap();
    assert!(folder.pinn("check out").expect(2).err.contains("model.safetensors"));
}

#[test]
fn a_no_break_space_is_named() {
    let error = Folder::with(&POISSON.replace("domain =", "domain\u{a0}=")).pinn("explain p.toml");
    assert!(error.expect(2).err.contains("no-break space"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_cap_on_memory_is_known_before_training() {
    let folder = Folder::with(&format!("{POISSON}network.hidden = [2500, 2500]"));
    let capped = ["-c", "ulimit -v 1000000; exec \"$0\" solve p.toml --threads 1"];
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(folder.path("")).args(capped).arg(env!("CARGO_BIN_EXE_pinn"));
    let ended = shell.output().unwrap();
    let error = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.code() == Some(2) && error.contains("GB of memory"), "{error}");
}
