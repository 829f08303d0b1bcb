use std::fs;
use std::process::Stdio;

use crate::{Folder, POISSON, fixture};

const COMMANDS: [&str; 7] =
    ["solve", "check", "loss", "predict", "stats", "explain", "completions"];

#[test]
fn every_example_in_the_help_runs() {
    let folder = Folder::with("");
    let front = folder.pinn("--help").expect(0).out;
    let problem: Vec<&str> =
        front.lines().skip_while(|line| !line.ends_with("heat.toml:")).skip(1).take(3).collect();
    let quick =
        "\nnetwork.hidden = [2]\npoints.interior = 16\ntrain.steps = 1\ncheck.seconds = 0.01";
    fs::write(folder.path("heat.toml"), problem.join("\n") + quick).unwrap();
    fs::copy(fixture("format-1/model.safetensors"), folder.path("net.pt")).unwrap();
    let problem = fs::read_to_string(folder.path("heat.toml")).unwrap();

    let pages = COMMANDS.map(|command| folder.run(&[command, "--help"]).expect(0).out);
    for page in [&front].into_iter().chain(&pages) {
        let examples: Vec<&str> =
            page.lines().filter_map(|line| line.strip_prefix("  pinn ")).collect();
        assert!(examples.len() >= 2, "{page}");
        for example in examples {
            let words = example.split_whitespace().take_while(|word| !["#", ">"].contains(word));
            let words: Vec<&str> = words.map(|word| word.trim_matches('\'')).collect();
            // The stand-in for net.pt has other widths.
            let problem = if words.contains(&"net.pt") {
                problem.replace("[2]", "[4, 3]")
            } else {
                problem.clone()
            };
            fs::write(folder.path("heat.toml"), problem).unwrap();
            let ended = folder.run(&words);
            assert!([0, 3].contains(&ended.status), "{example}: {}", ended.err);
        }
    }
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(Folder::with("").run(&["completions", shell]).expect(0).out.contains("weights"));
    }
}

#[test]
fn without_a_terminal_there_is_no_progress_and_no_colour() {
    let folder = Folder::with(POISSON);
    let solved = folder.pinn("solve p.toml").expect(0);
    assert_eq!(solved.err, "");
    let errors = ["solve", "solve p.toml --set equation=2x"].map(|line| folder.pinn(line).err);
    assert!(!(errors.concat() + &solved.out + &folder.pinn("--help").out).contains('\x1b'));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let (folder, run) = (Folder::with(POISSON), fixture("format-1"));
    let cases: [(&[&str], i32); 9] = [
        (&["--help"], 0),
        (&["completions", "zsh"], 0),
        (&["explain", "p.toml", "--set=define.unused=1"], 0),
        (&["solve", "p.toml", "--json"], 0),
        (&["check", "p.toml", "--trial=0"], 3),
        (&["stats", &run], 0),
        (&["predict", &run, "--grid=300"], 0),
        (&["solve", "absent.toml"], 2),
        (&["absent"], 2),
    ];
    for (arguments, status) in cases {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let ended = folder.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments:?}");
    }
}
