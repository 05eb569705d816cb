//! Horizontal bars of equal length, each split into shares.

use plotters::style::text_anchor::HPos;

use super::palette::{self, Ink};
use super::scene::{Font, LINE_HEIGHT, Scene};

const ROW_HEIGHT: f64 = 20.0;

pub struct Bar {
    pub label: String,
    pub parts: Vec<(Ink, f64)>,
    /// What the whole bar stands for.
    pub total: String,
}

pub struct BarGroup {
    pub title: String,
    pub bars: Vec<Bar>,
}

pub struct BarChart {
    pub axis_title: String,
    pub groups: Vec<BarGroup>,
}

impl BarChart {
    pub(super) fn draw(&self, scene: &mut Scene) {
        let widest = |text: fn(&Bar) -> &str| {
            let bars = self.groups.iter().flat_map(|group| &group.bars);
            bars.map(|bar| Font::BODY.width(text(bar))).fold(0.0, f64::max) + 8.0
        };
        let left = scene.margin + widest(|bar| &bar.label);
        let right = scene.width - scene.margin - widest(|bar| &bar.total);
        for group in &self.groups {
            scene.paragraph(&group.title, Font::BODY);
            group.bars.iter().for_each(|bar| bar.draw(scene, left, right));
            scene.height += 6.0;
        }
        for percent in [0, 25, 50, 75, 100] {
            let (x, y) = (left + (right - left) * f64::from(percent) / 100.0, scene.height);
            scene.rect((x - 0.25, y - 6.0), (x + 0.25, y - 2.0), palette::MUTED);
            scene.text(&format!("{percent}%"), (x, y + 7.0), HPos::Center, Font::MUTED);
        }
        let at = ((left + right) / 2.0, scene.height + 7.0 + LINE_HEIGHT);
        scene.text(&self.axis_title, at, HPos::Center, Font::MUTED);
        scene.height += 2.0 * LINE_HEIGHT;
    }
}

impl Bar {
    fn draw(&self, scene: &mut Scene, left: f64, right: f64) {
        let y = scene.height + ROW_HEIGHT / 2.0;
        scene.text(&self.label, (left - 7.0, y), HPos::Right, Font::MUTED);
        scene.text(&self.total, (scene.width - scene.margin, y), HPos::Right, Font::BODY);
        let whole: f64 = self.parts.iter().map(|(_, part)| part).sum();
        let mut x = left;
        for (ink, part) in self.parts.iter().filter(|(_, part)| *part > 0.0) {
            let end = x + (right - left) * part / whole;
            scene.rect((x, y - 7.5), (end, y + 7.5), *ink);
            x = end;
        }
        scene.height += ROW_HEIGHT;
    }
}
