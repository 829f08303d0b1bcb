//! Files as spreadsheets, editors and people save them give what clean ones do.

use std::fs;

use crate::{Folder, assert_close, fixture};

const CLEAN: &str = "x,t,u\n0.25,0,0.375\n1.5,0.5,-0.75\n2,1,1.5e-3\n";

fn as_any_file(text: &str) -> [String; 4] {
    let crlf = text.replace('\n', "\r\n");
    [crlf, format!("\u{feff}{text}"), text.replace('\n', "\n\n"), text.trim_end().into()]
}

fn as_tables(text: &str) -> Vec<Vec<u8>> {
    let european = text.replace(',', ";").replace('.', ",");
    let all = format!("\u{feff}Rod 7;;\n;;\n{};;\n", european.to_uppercase()).replace('\n', "\r\n");
    let others = [european, format!("Measured in May\n{text}"), text.to_uppercase(), all];
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    others.into_iter().chain(as_any_file(text)).map(String::into_bytes).chain([utf16]).collect()
}

#[test]
fn points_to_predict_at() {
    let folder = Folder::with("");
    for bytes in as_tables(CLEAN) {
        fs::write(folder.path("u.csv"), &bytes).unwrap();
        let arguments = ["predict", &fixture("format-1"), "--at=u.csv", "--expr=x*t"];
        let rows = folder.run(&arguments).expect(0).rows();
        assert_eq!(rows, [[0.25, 0.0, 0.0], [1.5, 0.5, 0.75], [2.0, 1.0, 2.0]]);
    }
}

#[test]
fn a_reference_and_data() {
    let problem = "equation = 'u_x = 0'\ndomain = 'x in (0, 2), t in (0, 1)'\n";
    let problem = Folder::with(&format!("{problem}reference = 'u.csv'\ndata = 'u.csv'"));
    let read = |bytes: &[u8]| {
        fs::write(problem.path("u.csv"), bytes).unwrap();
        pinn::Problem::from_file(problem.path("p.toml"), &[]).unwrap()
    };
    for problem in as_tables(CLEAN).iter().map(|bytes| read(bytes)) {
        let (reference, data) = (problem.reference().unwrap(), &problem.data()[0]);
        assert_eq!(reference.points().coordinates(), [0.25, 0.0, 1.5, 0.5, 2.0, 1.0]);
        assert_eq!(reference.known(0), [(0, 0.375), (1, -0.75), (2, 1.5e-3)]);
        assert_eq!(
            (&data.points, &data.values[..]),
            (reference.points(), &[0.375, -0.75, 1.5e-3][..])
        );
    }
}

#[test]
fn a_problem_file() {
    let clean = "# Wärme\nequation = '''\n-u_xx =\n λ'''\ndomain = 'x in (0, 1)'\n\
                 conditions = ['u = 0 on boundary']\n[define]\n'λ' = 2.5\n";
    let arguments = ["loss", "p.toml", "--trial=x^3", "--json"];
    // The integral of (6x + 2.5)^2, and half the square of u(1).
    for text in as_any_file(clean) {
        let losses = Folder::with(&text).run(&arguments).expect(0).json();
        assert_close(&losses["population"]["value"], 12.0 + 15.0 + 6.25 + 0.5);
    }
}
