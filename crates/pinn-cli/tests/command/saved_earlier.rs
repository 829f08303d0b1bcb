//! A run that the first version saved. Never save it again: every later version must open it.
//! `fixtures/format-1.py` computes the expected values from its weights with numpy.

use crate::{Folder, assert_close, fixture};

#[test]
fn a_run_of_format_1_is_checked() {
    let check = Folder::with("").run(&["check", &fixture("format-1"), "--json"]).expect(0).json();
    let trained = [9.345028565794159e-4, 1.9990299115360163e-5, 2.3771161156051116e-5];
    for (row, rms) in trained.into_iter().enumerate() {
        assert_close(&check["residuals"][row]["trained_rms"], rms);
    }
    assert_close(&check["error"]["max"], 2.3316143432144942e-4);
}

#[test]
fn a_run_of_format_1_has_its_loss() {
    let loss = Folder::with("").run(&["loss", &fixture("format-1"), "--json"]).expect(0).json();
    assert_close(&loss["empirical"], 8.737779290358026e-7);
}

#[test]
fn a_run_of_format_1_predicts() {
    let arguments = ["predict", &fixture("format-1"), "--grid=3", "--expr=u", "--expr=u_x"];
    let rows = Folder::with("").run(&arguments).expect(0).rows();
    let expected = [1.0, 0.5, 0.7346870473274922, 6.565815941178306e-5];
    assert!(rows[4].iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-14), "{:?}", rows[4]);
}
