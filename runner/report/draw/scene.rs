//! Shapes at fixed places, in CSS pixels from the top left.

use std::sync::Once;

use plotters::style::text_anchor::HPos;
use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};

use super::palette::{self, Ink};
use crate::report::text;

pub type Xy = (f64, f64);

pub const LINE_HEIGHT: f64 = 18.0;

#[derive(Clone, Copy)]
pub struct Font {
    size: f64,
    bold: bool,
    pub ink: Ink,
}

impl Font {
    pub const TITLE: Self = Self { size: 18.0, bold: true, ink: palette::TEXT };
    pub const STRONG: Self = Self { size: 15.0, bold: true, ink: palette::TEXT };
    pub const BODY: Self = Self { size: 15.0, bold: false, ink: palette::TEXT };
    pub const MUTED: Self = Self { size: 14.5, bold: false, ink: palette::MUTED };

    pub fn inked(self, ink: Ink) -> Self {
        Self { ink, ..self }
    }

    pub fn scaled(self, scale: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            let faces = [
                (FontStyle::Normal, dejavu::sans::regular()),
                (FontStyle::Bold, dejavu::sans::bold()),
            ];
            for (style, bytes) in faces {
                assert!(register_font("sans-serif", style, bytes).is_ok(), "DejaVu is a font");
            }
        });
        let style = if self.bold { FontStyle::Bold } else { FontStyle::Normal };
        FontDesc::new(FontFamily::SansSerif, self.size * scale, style)
    }

    /// In DejaVu Sans, which is wider than the fonts that browsers put in its place.
    pub fn width(self, text: &str) -> f64 {
        self.scaled(1.0).box_size(text).expect("the font is registered").0.into()
    }

    /// `text` on one line, cut short if it is wider than `room`.
    pub fn fit(self, text: &str, room: f64) -> String {
        let text = text::one_line(text);
        let share = room / self.width(&text).max(room);
        let likely = (text.chars().count() as f64 * share) as usize;
        let mut cuts = (1..=likely).rev().map(|limit| text::clip(&text, limit));
        cuts.find(|cut| self.width(cut) <= room).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dash {
    Solid,
    Long,
    Short,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Wedge,
}

impl Marker {
    pub const ALL: [Self; 5] =
        [Self::Circle, Self::Square, Self::Triangle, Self::Diamond, Self::Wedge];
}

pub enum Shape {
    Path {
        points: Vec<Xy>,
        ink: Ink,
        width: f64,
    },
    Polygon {
        points: Vec<Xy>,
        ink: Ink,
        opacity: f64,
    },
    Rect {
        corners: [Xy; 2],
        ink: Ink,
    },
    Disc {
        centre: Xy,
        radius: f64,
        ink: Ink,
    },
    /// Centred vertically on `at`.
    Text {
        text: String,
        at: Xy,
        align: HPos,
        font: Font,
    },
}

/// Filled from the top down: `height` is where the next part starts.
pub struct Scene {
    pub width: f64,
    pub height: f64,
    pub margin: f64,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub fn new(width: f64, margin: f64) -> Self {
        Self { width, height: margin, margin, shapes: Vec::new() }
    }

    /// The width between the margins.
    pub fn room(&self) -> f64 {
        self.width - 2.0 * self.margin
    }

    pub fn text(&mut self, text: &str, at: Xy, align: HPos, font: Font) {
        self.shapes.push(Shape::Text { text: text.into(), at, align, font });
    }

    /// Adds wrapped text below everything else.
    pub fn paragraph(&mut self, text: &str, font: Font) {
        let room = self.room();
        for line in text::wrap(text, |line| font.width(line) <= room) {
            let step = font.size * 1.25;
            let at = (self.margin, self.height + step / 2.0);
            self.text(&font.fit(&line, room), at, HPos::Left, font);
            self.height += step;
        }
    }

    pub fn rect(&mut self, top_left: Xy, bottom_right: Xy, ink: Ink) {
        self.shapes.push(Shape::Rect { corners: [top_left, bottom_right], ink });
    }

    pub fn path(&mut self, points: &[Xy], ink: Ink, width: f64, dash: Dash) {
        let pieces = match dash {
            Dash::Solid => vec![points.to_vec()],
            Dash::Long => dashes(points, 7.0, 4.0),
            Dash::Short => dashes(points, 3.0, 3.0),
        };
        let lines = pieces.into_iter().filter(|points| points.len() > 1 && width > 0.0);
        self.shapes.extend(lines.map(|points| Shape::Path { points, ink, width }));
    }

    pub fn marker(&mut self, marker: Marker, centre: Xy, radius: f64, ink: Ink) {
        let corners: &[Xy] = match marker {
            Marker::Circle => return self.shapes.push(Shape::Disc { centre, radius, ink }),
            Marker::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Marker::Triangle => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            Marker::Diamond => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
            Marker::Wedge => &[(0.0, 1.3), (1.2, -0.9), (-1.2, -0.9)],
        };
        let points = corners.iter().map(|(x, y)| (centre.0 + x * radius, centre.1 + y * radius));
        self.shapes.push(Shape::Polygon { points: points.collect(), ink, opacity: 1.0 });
    }

    pub fn ring(&mut self, centre: Xy, ink: Ink) {
        self.marker(Marker::Circle, centre, 5.5, ink);
        self.marker(Marker::Circle, centre, 3.5, palette::PAPER);
    }
}

/// Cuts each stretch of a path into dashes, stretched so that one starts at every corner.
fn dashes(points: &[Xy], on: f64, off: f64) -> Vec<Vec<Xy>> {
    let stretch = |pair: &[Xy]| {
        let (from, run) = (pair[0], (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1));
        let count = (run.0.hypot(run.1) / (on + off)).round().max(1.0);
        let at = move |step: f64| (from.0 + run.0 * step / count, from.1 + run.1 * step / count);
        (0..count as u32)
            .map(move |dash| vec![at(dash.into()), at(f64::from(dash) + on / (on + off))])
    };
    points.windows(2).flat_map(stretch).collect()
}
