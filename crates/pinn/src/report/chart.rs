//! Curves, marks and maps as SVG.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::Drawn;
use super::axis::Axis;

pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(213, 94, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const GREY: RGBColor = RGBColor(110, 110, 110);
pub const PALE: RGBColor = RGBColor(200, 200, 200);
/// For what is NaN or infinite. No colour of a map is near it.
pub const NOT_FINITE: RGBColor = RGBColor(255, 0, 170);

/// The library rounds to whole units, which would make curves ragged if those were pixels.
const PIXEL: u32 = 4;
const WIDTH: u32 = 500 * PIXEL;
const HEIGHT: u32 = 320 * PIXEL;
/// Room for the labels to the left of a plot and below it, around it, and for a colour bar.
const LEFT: u32 = 64 * PIXEL;
const BELOW: u32 = 40 * PIXEL;
const MARGIN: u32 = 12 * PIXEL;
const BAR: u32 = 86 * PIXEL;
const TICK: u32 = 4 * PIXEL;
const FONT: (&str, u32) = ("sans-serif", 15 * PIXEL);
/// The colours of a map, and of its bar.
const SHADES: usize = 256;
const BAR_SHADES: usize = 64;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    Dots,
}

pub struct Series {
    pub name: String,
    pub colour: RGBColor,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
}

/// Values on a rectangle, row by row from the top. `None` stays blank.
pub struct Raster {
    pub columns: usize,
    pub values: Vec<Option<f64>>,
}

fn framed<'a, 'b>(area: &'a Area<'b>, x: &Axis, y: &Axis, grid: RGBAColor) -> Drawn<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .x_label_area_size(BELOW)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(x.range.clone(), y.range.clone())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(grid.stroke_width(PIXEL))
        .axis_style(GREY.stroke_width(PIXEL))
        .set_all_tick_mark_size(TICK)
        .label_style(FONT)
        .x_labels(7)
        .y_labels(7)
        .x_desc(x.title())
        .y_desc(y.title())
        .x_label_formatter(&|&position| x.label(position))
        .y_label_formatter(&|&position| y.label(position))
        .draw()?;
    Ok(chart)
}

/// A value that is not finite breaks its line, and is marked at the top.
pub fn plot(x: &Axis, y: &Axis, all: &[Series]) -> Drawn<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, HEIGHT)).into_drawing_area();
        let mut chart = framed(&area, x, y, BLACK.mix(0.08))?;
        let place = |&(across, up): &(f64, f64)| (x.position(across), y.position(up));
        for Series { colour, style, points, .. } in all {
            for part in points.split(|point| !point.1.is_finite()) {
                let part = part.iter().map(place);
                match style {
                    Style::Line => {
                        chart.draw_series(LineSeries::new(part, colour.stroke_width(2 * PIXEL)))
                    }
                    Style::Dots => {
                        let radius = if points.len() > 100 { 3 * PIXEL / 2 } else { 4 * PIXEL };
                        chart.draw_series(part.map(|at| Circle::new(at, radius, colour.filled())))
                    }
                }?;
            }
            let lost = points.iter().filter(|point| !point.1.is_finite());
            let cross = |&(at, _): &_| {
                Cross::new((x.position(at), y.range.end), TICK, NOT_FINITE.stroke_width(PIXEL))
            };
            chart.draw_series(lost.map(cross))?;
        }
        area.present()?;
    }
    Ok(to_scale((WIDTH, HEIGHT), &svg))
}

/// `raster` fills both axes, and its height is `aspect` times its width. `marks` lie on top.
pub fn map(
    [x, y, shade]: [&Axis; 3],
    aspect: f64,
    raster: &Raster,
    marks: &[(f64, f64)],
) -> Drawn<String> {
    let (mut svg, around) = (String::new(), (LEFT + 2 * MARGIN + BAR, BELOW + 2 * MARGIN));
    let side = f64::from(WIDTH - around.0);
    let size =
        (around.0 + (side / aspect.max(1.0)) as u32, around.1 + (side * aspect.min(1.0)) as u32);
    let images = {
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let (left, right) = area.split_horizontally(size.0 - BAR);
        let mut chart = framed(&left, x, y, TRANSPARENT)?;
        let dot = |&(across, up): &(f64, f64)| {
            Circle::new((x.position(across), y.position(up)), 5 * PIXEL / 4, WHITE.filled())
        };
        chart.draw_series(marks.iter().map(dot))?;
        let colours = raster.values.iter().map(|value| {
            value.map(
                |value| if value.is_finite() { viridis(shade.fraction(value)) } else { NOT_FINITE },
            )
        });
        let images = image(&chart, raster.columns, colours)? + &colour_bar(&right, shade)?;
        area.present()?;
        images
    };
    // The images go first, so that the axes and marks lie on them.
    Ok(to_scale(size, &(images + &svg)))
}

fn to_scale((width, height): (u32, u32), content: &str) -> String {
    let size = format!(r#"width="{}" height="{}""#, width / PIXEL, height / PIXEL);
    format!(r#"<svg {size} viewBox="0 0 {width} {height}">{content}</svg>"#)
}

fn viridis(fraction: f64) -> RGBColor {
    static COLOURS: LazyLock<[RGBColor; SHADES]> = LazyLock::new(|| {
        std::array::from_fn(|shade| ViridisRGB::get_color(shade as f64 / (SHADES - 1) as f64))
    });
    COLOURS[(fraction.clamp(0.0, 1.0) * (SHADES - 1) as f64 + 0.5) as usize]
}

fn colour_bar(area: &Area, shade: &Axis) -> Drawn<String> {
    let mut bar = ChartBuilder::on(area)
        .margin_top(MARGIN)
        .margin_bottom(MARGIN + BELOW)
        .right_y_label_area_size(BAR - 14 * PIXEL)
        .build_cartesian_2d(0.0..1.0, shade.range.clone())?;
    bar.configure_mesh()
        .disable_mesh()
        .axis_style(GREY.stroke_width(PIXEL))
        .set_all_tick_mark_size(TICK)
        .label_style(FONT)
        .y_labels(6)
        .y_desc(shade.title())
        .y_label_formatter(&|&position| shade.label(position))
        .draw()?;
    let shades = (0..BAR_SHADES).rev().map(|row| (row as f64 + 0.5) / BAR_SHADES as f64);
    image(&bar, 1, shades.map(|fraction| Some(viridis(fraction))))
}

/// An SVG element that covers the plot with `pixels`, which it holds as PNG.
fn image(
    chart: &Chart,
    columns: usize,
    pixels: impl Iterator<Item = Option<RGBColor>>,
) -> Drawn<String> {
    let rgba = |pixel: Option<_>| pixel.map_or([0; 4], |RGBColor(r, g, b)| [r, g, b, u8::MAX]);
    let (pixels, mut bytes): (Vec<[u8; 4]>, _) = (pixels.map(rgba).collect(), Vec::new());
    let mut encoder =
        png::Encoder::new(&mut bytes, columns as u32, (pixels.len() / columns) as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    let (across, down) = chart.plotting_area().get_pixel_range();
    Ok(format!(
        r#"<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="data:image/png;base64,{}"/>"#,
        across.start,
        down.start,
        across.len(),
        down.len(),
        BASE64_STANDARD.encode(bytes)
    ))
}
