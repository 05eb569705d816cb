//! Lines with bands over two axes.

use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::palette::{self, Ink};
use super::scene::{Dash, Font, LINE_HEIGHT, Marker, Scene, Shape, Xy};

const BAND_OPACITY: f64 = 0.18;

#[derive(Clone, Copy, PartialEq)]
pub struct Stroke {
    pub ink: Ink,
    pub width: f64,
    pub dash: Dash,
    pub marker: Option<Marker>,
}

impl Stroke {
    /// For measurements.
    pub fn data(ink: Ink, marker: Marker) -> Self {
        Self { ink, width: 2.0, dash: Dash::Solid, marker: Some(marker) }
    }

    /// For limits and thresholds.
    pub fn guide(ink: Ink, dash: Dash) -> Self {
        Self { ink, width: 1.5, dash, marker: None }
    }

    pub fn dashed(self, dash: Dash) -> Self {
        Self { dash, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: [f64; 2],
    /// Carries its line's marker.
    pub marked: bool,
}

impl Point {
    pub fn exact(x: f64, y: f64) -> Self {
        Self { x, y, interval: [y; 2], marked: true }
    }
}

pub struct Line {
    pub label: String,
    pub stroke: Stroke,
    pub points: Vec<Point>,
}

/// A place on the x axis, labelled above the chart.
pub struct Mark {
    pub x: f64,
    pub label: String,
    pub ink: Ink,
    /// Its uncertainty along x. A mark with one is ringed on the line of its colour.
    pub interval: Option<[f64; 2]>,
}

pub struct LineChart {
    pub x: Axis,
    pub y: Axis,
    /// Later ones are drawn on top.
    pub lines: Vec<Line>,
    pub marks: Vec<Mark>,
    /// Of the marks that have no interval. Each dash is a shape of its own, which adds up.
    pub mark_dash: Dash,
    /// The ticks of the x axis to shade around.
    pub shaded: Vec<f64>,
    /// Where the x axis has one tick, its points stand side by side, labelled by this.
    pub value_label: Option<fn(f64) -> String>,
}

/// The rectangle that holds the data.
struct Frame<'a> {
    chart: &'a LineChart,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl LineChart {
    pub fn new(x: Axis, y: Axis, lines: Vec<Line>) -> Self {
        Self {
            x,
            y,
            lines,
            marks: Vec::new(),
            mark_dash: Dash::Short,
            shaded: Vec::new(),
            value_label: None,
        }
    }

    /// Adds a horizontal line under the others.
    pub fn add_level(&mut self, y: f64, label: &str, stroke: Stroke) {
        let points = self.x.range().map(|x| Point::exact(x, y)).into();
        self.lines.insert(0, Line { label: label.into(), stroke, points });
    }

    pub(super) fn draw(&self, scene: &mut Scene, height: f64) {
        scene.paragraph(&self.y.title, Font::MUTED);
        let labels = self.y.ticks.iter().map(|(_, label)| Font::MUTED.width(label));
        let left = scene.margin + labels.fold(0.0, f64::max) + 7.0;
        let right = scene.width - scene.margin - 6.0;
        let mut frame = Frame { chart: self, left, right, top: 0.0, bottom: 0.0 };
        let labels = frame.place_mark_labels();
        let lanes = labels.iter().map(|(_, lane)| lane + 1).max().unwrap_or(0);
        frame.top = scene.height + lanes as f64 * LINE_HEIGHT + if lanes == 0 { 8.0 } else { 0.0 };
        if self.x.ticks.len() == 1 {
            frame.top += 8.0;
        }
        frame.bottom = frame.top + height;

        frame.shade(scene);
        frame.y_axis(scene);
        frame.x_axis(scene);
        self.lines.iter().for_each(|line| frame.band(scene, line));
        self.lines.iter().for_each(|line| frame.line(scene, line));
        for (mark, (centre, lane)) in self.marks.iter().zip(labels) {
            let at = (centre, scene.height + ((lanes - lane) as f64 - 0.5) * LINE_HEIGHT);
            scene.text(&mark.label, at, HPos::Center, Font::STRONG.inked(mark.ink));
            frame.mark(scene, mark, lane);
        }
        scene.height = frame.bottom + 2.0 * LINE_HEIGHT + 6.0;
    }
}

impl Frame<'_> {
    fn x(&self, value: f64) -> f64 {
        self.left + self.chart.x.share(value) * (self.right - self.left)
    }

    fn y(&self, value: f64) -> f64 {
        self.bottom - self.chart.y.share(value) * (self.bottom - self.top)
    }

    fn places(&self, line: &Line) -> Vec<Xy> {
        let shift = self.shift(line).unwrap_or(0.0);
        line.points.iter().map(|point| (self.x(point.x) + shift, self.y(point.y))).collect()
    }

    /// How far a line's lone point stands aside, so as to hide no other.
    fn shift(&self, line: &Line) -> Option<f64> {
        let lone = || self.chart.lines.iter().filter(|other| other.points.len() == 1);
        let place = lone().position(|other| std::ptr::eq(other, line))?;
        let share = (place as f64 + 0.5) / lone().count() as f64 - 0.5;
        (self.chart.x.ticks.len() == 1).then_some(share * (self.right - self.left))
    }

    /// Each label's centre, and the lowest lane above the frame in which it touches no other.
    fn place_mark_labels(&self) -> Vec<(f64, usize)> {
        let mut placed: Vec<(f64, usize, f64)> = Vec::new();
        for mark in &self.chart.marks {
            let half = Font::STRONG.width(&mark.label) / 2.0 + 3.0;
            let centre = self.x(mark.x).min(self.right + 6.0 - half).max(self.left + half - 6.0);
            let taken = |lane| {
                placed
                    .iter()
                    .any(|other| other.1 == lane && (other.0 - centre).abs() < other.2 + half)
            };
            let lane = (0..placed.len()).find(|lane| !taken(*lane)).unwrap_or(placed.len());
            placed.push((centre, lane, half));
        }
        placed.into_iter().map(|(centre, lane, _)| (centre, lane)).collect()
    }

    /// Each shaded tick reaches halfway to its neighbours.
    fn shade(&self, scene: &mut Scene) {
        let ticks = &self.chart.x.ticks;
        let between = |at: usize| (self.x(ticks[at].0) + self.x(ticks[at + 1].0)) / 2.0;
        for at in (0..ticks.len()).filter(|at| self.chart.shaded.contains(&ticks[*at].0)) {
            let from = if at == 0 { self.left } else { between(at - 1) - 0.5 };
            let to = if at + 1 == ticks.len() { self.right } else { between(at) };
            scene.rect((from, self.top), (to, self.bottom), palette::SHADE);
        }
    }

    fn y_axis(&self, scene: &mut Scene) {
        let mut free = f64::INFINITY;
        for (value, label) in &self.chart.y.ticks {
            let y = self.y(*value);
            if y < free {
                scene.rect((self.left, y - 0.25), (self.right, y + 0.25), palette::GRID);
                scene.text(label, (self.left - 6.0, y), HPos::Right, Font::MUTED);
                free = y - LINE_HEIGHT;
            }
        }
    }

    fn x_axis(&self, scene: &mut Scene) {
        let axis = &self.chart.x;
        let mut free = f64::NEG_INFINITY;
        for (value, label) in &axis.ticks {
            let (x, half) = (self.x(*value), Font::MUTED.width(label) / 2.0);
            let centre = x.min(scene.width - half);
            if centre - half >= free {
                scene.rect((x - 0.25, self.top), (x + 0.25, self.bottom + 4.0), palette::GRID);
                scene.text(label, (centre, self.bottom + 13.0), HPos::Center, Font::MUTED);
                free = centre + half + 5.0;
            }
        }
        scene.rect((self.left, self.bottom), (self.right, self.bottom + 0.75), palette::MUTED);
        let at = ((self.left + self.right) / 2.0, self.bottom + 13.0 + LINE_HEIGHT);
        let title = Font::MUTED.fit(&axis.title, self.right - self.left);
        scene.text(&title, at, HPos::Center, Font::MUTED);
    }

    fn band(&self, scene: &mut Scene, line: &Line) {
        if line.points.iter().all(|point| point.interval[0] == point.interval[1]) {
            return;
        }
        // A lone point's band gets a width, or it would not show.
        let shift = self.shift(line).unwrap_or(0.0);
        let offsets: &[f64] =
            if line.points.len() == 1 { &[shift - 8.0, shift + 8.0] } else { &[0.0] };
        let edge = |end: usize| {
            line.points.iter().flat_map(move |point| {
                offsets.iter().map(move |by| (self.x(point.x) + by, self.y(point.interval[end])))
            })
        };
        let points = edge(0).chain(edge(1).rev()).collect();
        scene.shapes.push(Shape::Polygon { points, ink: line.stroke.ink, opacity: BAND_OPACITY });
    }

    fn line(&self, scene: &mut Scene, line: &Line) {
        let (places, Stroke { ink, width, dash, marker }) = (self.places(line), line.stroke);
        scene.path(&places, ink, width, dash);
        let Some(marker) = marker else { return };
        let radius = if places.len() == 1 { 5.0 } else { 3.0 };
        for (place, _) in places.iter().zip(&line.points).filter(|(_, point)| point.marked) {
            scene.marker(marker, *place, radius, ink);
        }
        if let Some(label) = self.chart.value_label.filter(|_| self.shift(line).is_some()) {
            let at = (places[0].0, places[0].1 - 15.0);
            scene.text(
                &label(line.points[0].y),
                at,
                HPos::Center,
                Font::MUTED.inked(palette::TEXT),
            );
        }
    }

    fn mark(&self, scene: &mut Scene, mark: &Mark, lane: usize) {
        if self.chart.x.ticks.len() == 1 {
            return;
        }
        let x = self.x(mark.x);
        let line = self.chart.lines.iter().find(|line| line.stroke.ink == mark.ink);
        let crossing = mark.interval.zip(line.and_then(|line| height_at(&self.places(line), x)));
        let Some(([from, to], y)) = crossing else {
            return scene.path(
                &[(x, self.top), (x, self.bottom)],
                mark.ink,
                1.0,
                self.chart.mark_dash,
            );
        };
        scene.path(&[(x, self.top), (x, y)], mark.ink, 1.0, Dash::Short);
        let bar = self.top + 4.0 * lane as f64;
        scene.rect((self.x(from), bar), (self.x(to), bar + 2.5), mark.ink);
        scene.ring((x, y), mark.ink);
    }
}

fn height_at(places: &[Xy], x: f64) -> Option<f64> {
    let pair = places.windows(2).find(|pair| pair[0].0 < pair[1].0 && x <= pair[1].0)?;
    let [(x0, y0), (x1, y1)] = [pair[0], pair[1]];
    (x >= x0).then(|| y0 + (y1 - y0) * (x - x0) / (x1 - x0))
}
