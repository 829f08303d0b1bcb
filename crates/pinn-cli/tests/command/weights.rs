//! Files that PyTorch saved. `fixtures/pytorch/make.py` wrote them and computed the loss.

use std::fs;

use serde_json::json;

use crate::{Ended, Folder, assert_close, fixture};

const GROWTH: &str = r#"
equation = "u' = u"
domain = "x in (0, 1)"
conditions = ["u(0) = 0"]
points.interior = [[0.25], [0.75]]
"#;

fn loss(folder: &Folder, weights: &str, more: &[&str]) -> Ended {
    let weights = fixture(&format!("pytorch/{weights}"));
    folder.run(&[&["loss", "p.toml", "--weights", &weights], more].concat())
}

#[test]
fn every_way_of_saving_gives_the_loss_that_pytorch_computes() {
    let folder = Folder::with(GROWTH);
    for file in ["f64.pt", "f16.safetensors", "bf16_parameters.pth", "strided.pt", "checkpoint.pt"]
    {
        let loss = loss(&folder, file, &["--json"]).expect(0).json();
        assert_close(&loss["empirical"], 17.05296515392352);
        assert_eq!(loss["network"]["hidden"], json!([2, 2, 2, 2, 2, 2]));
    }
}

#[test]
fn the_report_says_when_the_activation_was_assumed() {
    let folder = Folder::with(GROWTH);
    assert!(loss(&folder, "f64.pt", &[]).expect(0).out.contains("tanh (assumed;"));
    let stated = loss(&folder, "f64.pt", &["--set=network.activation=sin"]).expect(0).out;
    assert!(stated.ends_with("output [net], sin\n"), "{stated}");
}

#[test]
fn what_is_no_perceptron_for_this_problem_is_refused_with_a_remedy() {
    let folder = Folder::with(GROWTH);
    let system = ["--set=unknowns=['u','v']", "--set=equation=['u_x = v','v_x = u']"];
    let cases: [(&str, &[&str], &str); 9] = [
        ("module.pt", &[], "whole module"),
        ("legacy.pt", &[], "before 1.6"),
        ("make.py", &[], "neither safetensors nor"),
        ("absent.pt", &[], "give a .safetensors"),
        ("two.pt", &[], "several networks"),
        ("batch_norm.pt", &[], "`1.num_batches_tracked`, `1.running_mean`"),
        ("f64.pt", &["--set=network.hidden=[2,2]"], "network.hidden is [2, 2]"),
        ("f64.pt", &["--set=network.inputs=['x','x^2']"], "first layer takes 1"),
        ("f64.pt", &system, "last layer gives 1"),
    ];
    for (file, more, expected) in cases {
        let error = loss(&folder, file, more).expect(2).err;
        assert!(error.contains(file) && error.contains(expected), "{error}");
    }
    for file in ["f64.pt", "f16.safetensors"] {
        let bytes = fs::read(fixture(&format!("pytorch/{file}"))).unwrap();
        fs::write(folder.path("half"), &bytes[..bytes.len() / 2]).unwrap();
        assert!(folder.pinn("check p.toml --weights half").expect(2).err.contains("cut short"));
    }
}

#[test]
fn our_own_model_brings_its_formulas() {
    let [problem, model] =
        ["problem.toml", "model.safetensors"].map(|file| fixture(&format!("format-1/{file}")));
    let check = Folder::with("").run(&["check", &problem, "--weights", &model, "--json"]);
    let check = check.expect(0).json();
    assert_close(&check["error"]["max"], 2.3316143432144942e-4);
    assert_eq!(check["network"]["activation_assumed"], false);
}
