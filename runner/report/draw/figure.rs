//! A chart with its legend and words, for the page or on its own.

use anyhow::Result;
use plotters::style::text_anchor::HPos;

use super::bars::BarChart;
use super::lines::{LineChart, Stroke};
use super::paint;
use super::palette::Ink;
use super::scene::{Font, LINE_HEIGHT, Scene};

/// About a phone's width, so that text keeps its size there.
const INLINE_WIDTH: f64 = 384.0;
const ALONE_WIDTH: f64 = 680.0;
const KEY_WIDTH: f64 = 28.0;
const COLUMN_GAP: f64 = 16.0;

pub enum Chart {
    Lines(LineChart),
    Bars(BarChart),
}

/// What stands for something in a legend.
pub enum Key {
    Stroke(Stroke),
    Patch(Ink),
    Ring(Ink),
}

pub struct Figure {
    pub title: String,
    pub chart: Chart,
    /// Entries besides the chart's lines.
    pub keys: Vec<(Key, String)>,
    /// What to take from it, or how to read it.
    pub note: String,
}

impl Figure {
    /// The chart and legend alone, since the page sets the words around them.
    pub fn svg(&self) -> Result<String> {
        let mut scene = Scene::new(INLINE_WIDTH, 2.0);
        self.draw(&mut scene, 220.0);
        paint::svg(&scene)
    }

    /// With all that a reader needs who sees nothing else.
    pub fn png(&self, subject: &str, subtitle: &str, footer: &[String]) -> Result<Vec<u8>> {
        let mut scene = Scene::new(ALONE_WIDTH, 16.0);
        let subject = Font::TITLE.fit(subject, scene.room());
        scene.paragraph(&format!("{subject} · {}", self.title), Font::TITLE);
        scene.paragraph(subtitle, Font::BODY);
        scene.height += 10.0;
        self.draw(&mut scene, 290.0);
        scene.height += 8.0;
        scene.paragraph(&self.note, Font::BODY);
        scene.height += 4.0;
        footer.iter().for_each(|line| scene.paragraph(line, Font::MUTED));
        paint::png(&scene)
    }

    fn draw(&self, scene: &mut Scene, height: f64) {
        let mut keys = Vec::new();
        match &self.chart {
            Chart::Bars(chart) => chart.draw(scene),
            Chart::Lines(chart) => {
                chart.draw(scene, height);
                keys.extend(chart.lines.iter().map(|line| (Key::Stroke(line.stroke), &line.label)));
            }
        }
        let lines = keys.iter().map(|(key, label)| (key, label.as_str()));
        legend(scene, lines.chain(self.keys.iter().map(|(key, label)| (key, label.as_str()))));
    }
}

/// Below the chart, where it can cover no data, in as many columns as fit.
fn legend<'a>(scene: &mut Scene, entries: impl Iterator<Item = (&'a Key, &'a str)>) {
    let room = scene.room() - KEY_WIDTH;
    let entries: Vec<_> = entries.map(|(key, label)| (key, Font::BODY.fit(label, room))).collect();
    let widths: Vec<f64> =
        entries.iter().map(|(_, label)| KEY_WIDTH + Font::BODY.width(label) + COLUMN_GAP).collect();
    let widest = |column: &[f64]| column.iter().copied().fold(0.0, f64::max);
    let fits =
        |rows: &usize| widths.chunks(*rows).map(widest).sum::<f64>() <= scene.room() + COLUMN_GAP;
    let rows = (1..entries.len()).find(fits).unwrap_or(entries.len().max(1));

    let mut x = scene.margin;
    for (column, widths) in entries.chunks(rows).zip(widths.chunks(rows)) {
        for (row, (key, label)) in column.iter().enumerate() {
            let y = scene.height + 4.0 + (row as f64 + 0.5) * LINE_HEIGHT;
            key.draw(scene, x + 11.0, y);
            scene.text(label, (x + KEY_WIDTH, y), HPos::Left, Font::BODY);
        }
        x += widest(widths);
    }
    scene.height += 4.0 + rows as f64 * LINE_HEIGHT;
}

impl Key {
    fn draw(&self, scene: &mut Scene, x: f64, y: f64) {
        match *self {
            Self::Stroke(Stroke { ink, width, dash, marker }) => {
                scene.path(&[(x - 11.0, y), (x + 11.0, y)], ink, width, dash);
                if let Some(marker) = marker {
                    scene.marker(marker, (x, y), 3.5, ink);
                }
            }
            Self::Patch(ink) => scene.rect((x - 11.0, y - 6.0), (x + 11.0, y + 6.0), ink),
            Self::Ring(ink) => scene.ring((x, y), ink),
        }
    }
}
