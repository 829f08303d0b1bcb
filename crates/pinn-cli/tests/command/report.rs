//! The HTML page of a solve.

use std::fs;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{Folder, POISSON};

const QUICK: &str = "\nnetwork.hidden = [2]\ntrain.steps = 0\npoints.interior = 16\n";
/// The darkest and the lightest colour of viridis, and the colour of NaN.
const LEAST: [u8; 4] = [68, 1, 84, 255];
const GREATEST: [u8; 4] = [253, 231, 37, 255];
const NOT_FINITE: [u8; 4] = [255, 0, 170, 255];

fn page_of(problem: &str) -> String {
    let folder = Folder::with(&format!("{problem}{QUICK}"));
    folder.pinn("solve p.toml --no-check --out out").expect(0);
    let page = fs::read_to_string(folder.path("out/seed-0/report.html")).unwrap();
    assert!(!page.contains("cannot be drawn"), "{}", between(&page, "cannot be drawn", "<"));
    page
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).unwrap_or_else(|| panic!("no {start}")).1;
    rest.split_once(end).unwrap().0
}

/// The colour of the first map under `title`, at fractions of its width and of its height.
fn colour(page: &str, title: &str, across: f64, up: f64) -> [u8; 4] {
    let section = between(page, &format!("<h2>{title}</h2>"), "</section>");
    let png = BASE64_STANDARD.decode(between(section, "base64,", "\"")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let side = f64::from(reader.next_frame(&mut bytes).unwrap().width);
    bytes.as_chunks().0[(((1.0 - up) * side).floor() * side + across * side) as usize]
}

fn is_near(colour: [u8; 4], expected: [u8; 4]) -> bool {
    colour.iter().zip(expected).all(|(&a, b)| a.abs_diff(b) < 12)
}

#[test]
fn the_verdict_comes_first_and_the_page_needs_nothing_else() {
    let folder = Folder::with(POISSON);
    let printed = folder.pinn("solve p.toml").expect(0).out;
    assert!(printed.ends_with("report  runs/p/seed-0/report.html\n"), "{printed}");
    let page = fs::read_to_string(folder.path("runs/p/seed-0/report.html")).unwrap();
    let headline = between(&page, "<main>\n<h1 class=\"proved\">", "</h1>");
    assert_eq!(Some(headline), printed.lines().next());
    for part in ["<h2>Solution", "training points", "u − exact", "<h2>Loss", "proved bound"] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!["<script", "src=", "href=\"h", "url("].iter().any(|part| page.contains(part)));
}

#[test]
fn a_map_is_upright_with_its_holes_blank_and_nan_shown() {
    let page = page_of(
        "equation = 'u = 1'\ndomain = '(x, y) in box([0, 0], [1, 1]) - disk([0.25, 0.75], 0.1)'\n\
         exact = 'sqrt(x - 0.5)'\nnetwork.output = 'x + 2*y + 1e-9*net'",
    );
    assert!(is_near(colour(&page, "Solution", 0.001, 0.001), LEAST));
    assert!(is_near(colour(&page, "Solution", 0.999, 0.999), GREATEST));
    assert_eq!(colour(&page, "Solution", 0.25, 0.75)[3], 0);
    assert_eq!(colour(&page, "Error", 0.25, 0.25), NOT_FINITE);
    assert_ne!(colour(&page, "Error", 0.75, 0.25), NOT_FINITE);
    assert!(page.contains("NaN or infinite at"));
}

#[test]
fn more_coordinates_are_sliced_for_every_field() {
    let page = page_of(
        "unknowns = ['u', 'v']\nequation = ['u = 1', 'v = t']\n\
         domain = 't in (0, 4), x in (0, 1), y in (0, 1)'",
    );
    for caption in ["u at t = 0", "u at t = 2", "v at t = 4", "residual of v = t at t = 2"] {
        assert!(page.contains(&format!("<figcaption>{caption}")), "{caption}");
    }
}

#[test]
fn values_of_any_size_get_an_axis() {
    for (output, title) in
        [("1e-200*(2 + x)", "u (× 1e-200)"), ("1e12 + 1e-9*x", "u (× 1e12)"), ("0", "\nu\n")]
    {
        let problem = format!(
            "equation = 'u = 1'\ndomain = 'x in (0, 1)'\nnetwork.output = '{output} + 1e-310*net'"
        );
        assert!(
            between(&page_of(&problem), "<h2>Solution", "</section>").contains(title),
            "{output}"
        );
    }
}

#[test]
fn the_users_text_stays_text() {
    let folder = Folder::with(&format!(
        "equation = 'u = if(x <t, 1, 2)'\ndomain = 'x in (0, 1), t in (0, 1)'{QUICK}"
    ));
    folder.pinn("solve p.toml --no-check --out <b>&").expect(0);
    let page = fs::read_to_string(folder.path("<b>&/seed-0/report.html")).unwrap();
    assert!(page.contains("&lt;b&gt;&amp;/seed-0") && page.contains("x &lt;t,"));
    assert!(!page.contains("<b>") && !page.contains("<t,"));
}

#[test]
fn seeds_share_a_page_that_stats_can_make_too() {
    let folder = Folder::with(&format!("{POISSON}{QUICK}"));
    let runs = folder.pinn("solve p.toml --seeds 3 --out out --json").expect(3).json();
    let estimate = |seed: &usize| runs["runs"][seed]["check"]["estimate"]["max"].as_f64().unwrap();
    let worst = (0..3).max_by(|a, b| estimate(a).total_cmp(&estimate(b))).unwrap();
    folder.pinn("stats out --report all.HTML").expect(3);
    for file in ["out/report.html", "all.HTML"] {
        let page = fs::read_to_string(folder.path(file)).unwrap();
        assert!(page.contains(&format!("of seed {worst}, the worst of 3")), "{file}");
        assert!(page.contains("<h1 class=\"wrong\">") && page.contains("<h2>Residual"));
    }
    folder.pinn("stats out --report p.toml").expect(2);
}

#[test]
fn a_page_that_cannot_be_written_loses_no_run() {
    let folder = Folder::with(&format!("{POISSON}{QUICK}"));
    fs::create_dir_all(folder.path("out/report.html")).unwrap();
    let solved = folder.pinn("solve p.toml --seeds 2 --no-check --out out").expect(0);
    assert!(solved.err.starts_with("warning: cannot write out/report.html"), "{}", solved.err);
    folder.pinn("predict out/seed-1 --grid 2").expect(0);
}
