//! The parts of a page. All text goes through [`escaped`].

use plotters::style::RGBColor;

use super::Drawn;
use super::axis::Axis;
use super::chart::{self, NOT_FINITE, Series, Style};

const STYLE: &str = "
body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 66rem; margin: 1.5rem auto; padding: 0 1rem }
h1 { font-size: 1.3rem; padding: .7rem 1rem; border-left: .5rem solid #777; background: #f2f2f2; overflow-wrap: anywhere }
h1.proved { border-color: #1a7f37; background: #e6f5ea } h1.plausible { border-color: #0969da; background: #e7f1fc }
h1.doubtful { border-color: #bf8700; background: #fdf5d9 } h1.wrong, h1.failed { border-color: #cf222e; background: #fdeceb }
h2 { font-size: 1.1rem; margin: 1.2rem 0 .4rem; border-bottom: 1px solid #ddd }
pre { font-size: .85rem; white-space: pre-wrap; overflow-wrap: anywhere; max-height: 32rem; overflow-y: auto }
main, section { display: flex; flex-wrap: wrap; gap: 0 1.5rem } h1, h2, p, pre, section:has(pre) { width: 100% }
section { max-width: min-content; align-content: start } section:has(pre), section:has(figure + figure) { max-width: 100% }
h1, p, pre { margin: .4rem 0 }
figure { margin: 0; width: 500px; max-width: 90vw } figure > svg { max-width: 100%; height: auto } image { image-rendering: pixelated }
figcaption { font-size: .85rem; color: #444; margin-left: 5rem; overflow-wrap: anywhere } figcaption span { margin-right: .3em }
";

/// `text` as it must be written in HTML or XML, between tags or within double quotes.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn page(title: &str, body: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{STYLE}</style>
<main>
{body}</main>
</html>
"#,
        escaped(title)
    )
}

pub fn headline(class: &str, text: &str) -> String {
    format!("<h1 class=\"{}\">{}</h1>\n", escaped(class), escaped(text))
}

pub fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", escaped(text))
}

pub fn preformatted(text: &str) -> String {
    format!("<pre>{}</pre>\n", escaped(text))
}

/// Nothing if there is no `content`, and the reason if it could not be drawn.
pub fn section(title: &str, content: Drawn<String>) -> String {
    match content.unwrap_or_else(|error| preformatted(&format!("This cannot be drawn: {error}"))) {
        content if content.is_empty() => content,
        content => format!("<section><h2>{}</h2>\n{content}</section>\n", escaped(title)),
    }
}

/// `values` are those that it shows. The caption counts any that are not finite.
pub fn figure(svg: &str, caption: &str, values: impl Iterator<Item = f64>) -> String {
    with_caption(svg, &escaped(caption), values)
}

/// A plot of those of `all` that have points, with their names below.
pub fn plot(x: &Axis, y: &Axis, mut all: Vec<Series>) -> Drawn<String> {
    all.retain(|series| !series.points.is_empty());
    let legend = |Series { name, colour, style, .. }: &Series| {
        key(if *style == Style::Line { '━' } else { '●' }, *colour, name)
    };
    let mut legend: Vec<String> = all.iter().map(legend).collect();
    legend.dedup();
    Ok(with_caption(&chart::plot(x, y, &all)?, &legend.join(" &ensp;"), heights(&all)))
}

/// The second number of every point.
pub fn heights(all: &[Series]) -> impl Iterator<Item = f64> {
    all.iter().flat_map(|series| series.points.iter().map(|point| point.1))
}

fn with_caption(svg: &str, caption: &str, values: impl Iterator<Item = f64>) -> String {
    let lost = match values.filter(|value| !value.is_finite()).count() {
        0 => String::new(),
        count => format!(
            " &ensp;{}",
            key('■', NOT_FINITE, &format!("NaN or infinite at {count} points"))
        ),
    };
    format!("<figure>{svg}<figcaption>{caption}{lost}</figcaption></figure>\n")
}

fn key(symbol: char, RGBColor(red, green, blue): RGBColor, name: &str) -> String {
    format!("<span style=\"color: rgb({red}, {green}, {blue})\">{symbol}</span>{}", escaped(name))
}
