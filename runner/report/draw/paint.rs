//! Paints a scene on either of plotters' backends.

use anyhow::{Result, anyhow};
use plotters::backend::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{Pos, VPos};
use plotters::style::{Color, RGBColor};

use super::palette::Ink;
use super::scene::{Scene, Shape, Xy};

/// Backends take whole coordinates, so a scene is painted enlarged.
const SVG_SCALE: f64 = 4.0;
const PNG_SCALE: f64 = 2.0;
/// The bitmap backend sets text this much above the line that it is centred on.
const PNG_TEXT_DROP: f64 = 2.0;

pub fn svg(scene: &Scene) -> Result<String> {
    let mut svg = String::new();
    paint(scene, SVGBackend::with_string(&mut svg, size(scene, SVG_SCALE)), SVG_SCALE, 0.0)?;
    Ok(svg)
}

pub fn png(scene: &Scene) -> Result<Vec<u8>> {
    let (width, height) = size(scene, PNG_SCALE);
    let mut pixels = vec![u8::MAX; width as usize * height as usize * 3];
    paint(
        scene,
        BitMapBackend::with_buffer(&mut pixels, (width, height)),
        PNG_SCALE,
        PNG_TEXT_DROP,
    )?;

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

fn size(scene: &Scene, scale: f64) -> (u32, u32) {
    ((scene.width * scale) as u32, ((scene.height + scene.margin) * scale) as u32)
}

fn paint(
    scene: &Scene,
    mut backend: impl DrawingBackend,
    scale: f64,
    text_drop: f64,
) -> Result<()> {
    let whole = |length: f64| (length * scale).round();
    let pixel = |&(x, y): &Xy| (whole(x) as i32, whole(y) as i32);
    let mut draw = |shape: &Shape| match shape {
        Shape::Path { points, ink, width } => {
            let style = colour(*ink).stroke_width(whole(*width) as u32);
            backend.draw_path(points.iter().map(pixel), &style)
        }
        Shape::Polygon { points, ink, opacity } => {
            backend.fill_polygon(points.iter().map(pixel), &colour(*ink).mix(*opacity))
        }
        Shape::Rect { corners: [from, to], ink } => {
            backend.draw_rect(pixel(from), pixel(to), &colour(*ink), true)
        }
        Shape::Disc { centre, radius, ink } => {
            backend.draw_circle(pixel(centre), whole(*radius) as u32, &colour(*ink), true)
        }
        Shape::Text { text, at, align, font } => {
            let style = font.scaled(scale).color(&colour(font.ink));
            let at = pixel(&(at.0, at.1 + text_drop));
            backend.draw_text(text, &style.pos(Pos::new(*align, VPos::Center)), at)
        }
    };
    let drawn = scene.shapes.iter().try_for_each(&mut draw);
    drawn.and_then(|()| backend.present()).map_err(|error| anyhow!("drawing a plot: {error}"))
}

fn colour(ink: Ink) -> RGBColor {
    let [_, red, green, blue] = ink.light.to_be_bytes();
    RGBColor(red, green, blue)
}
