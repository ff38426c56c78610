//! Places that are coloured by a value, with a legend: numbers on a gradient, colours as themselves, and kinds apart.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::palette::{Palette, Rgb};
use crate::geometry::{Cell, Layers};
use crate::text::shortened;

const GRADIENT_STEPS: f64 = 64.0;
/// Beyond this many, numbers get a legend of only five marks, and kinds only the first few.
const LISTED: usize = 9;

#[derive(Clone, Default)]
pub struct Plot {
    pub layers: Layers,
    pub palette: Palette,
    /// The column's name, or nothing if the places have no values.
    pub title: String,
    /// What some of the layers stand for.
    pub legend: Vec<(u8, String)>,
}

#[derive(Clone, Copy)]
enum Value {
    Number(f64),
    /// An index into the texts.
    Text(usize),
    Null,
}

/// Gathers rows, since a value's colour depends on the others.
#[derive(Default)]
pub struct Plotter {
    rows: Vec<(Cell, Value)>,
    texts: FxHashMap<String, usize>,
}

/// Whether a column's name says that it is a colour or a kind, and no amount.
pub fn names_kinds(name: &str) -> bool {
    ["colour", "color", "state"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Of the columns beside x and y, the one to colour by.
pub fn colour_column<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    let position = |wanted: &str| names.clone().position(|name| name.eq_ignore_ascii_case(wanted));
    let first = || names.clone().position(|name| !["x", "y"].iter().any(|axis| axis.eq_ignore_ascii_case(name)));
    ["colour", "color", "state"].into_iter().find_map(position).or_else(first)
}

impl Plotter {
    pub fn add(&mut self, cell: Cell, text: Option<&str>) {
        let value = match (text, text.and_then(|text| text.parse::<f64>().ok())) {
            (_, Some(number)) if number.is_finite() => Value::Number(number),
            (Some(text), None) => {
                let next = self.texts.len();
                Value::Text(
                    self.texts.get(text).copied().unwrap_or_else(|| *self.texts.entry(text.into()).or_insert(next)),
                )
            }
            _ => Value::Null,
        };
        self.rows.push((cell, value));
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().filter_map(|row| if let Value::Number(number) = row.1 { Some(number) } else { None })
    }

    pub fn finish(self, title: &str) -> Plot {
        let is_whole = self.numbers().all(|number| number.fract() == 0.0);
        let plot = match self.numbers().map(|number| (number, number)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
            _ if !self.texts.is_empty() => self.of_texts(names_kinds(title)),
            None => self.plot(Palette::Kinds, Vec::new(), |_| 1),
            Some(_) if is_whole && names_kinds(title) => {
                let kind = |number: f64| (number - 1.0).rem_euclid(8.0) as u8 + 1;
                let kinds: BTreeSet<_> = self.numbers().map(|number| number as i64).collect();
                let legend = kinds.into_iter().take(LISTED).map(|number| (kind(number as f64), number.to_string()));
                self.plot(Palette::Kinds, legend.collect(), |value| {
                    if let Value::Number(number) = value { kind(number) } else { 1 }
                })
            }
            // So that a share keeps its colour from one generation to the next.
            Some((0.0.., ..=1.0)) if !is_whole => self.of_numbers(0.0, 1.0, false),
            Some((least, most)) => self.of_numbers(least, most, is_whole),
        };
        Plot { title: title.to_string(), ..plot }
    }

    fn of_numbers(&self, least: f64, most: f64, is_whole: bool) -> Plot {
        let steps = if is_whole { (most - least).min(GRADIENT_STEPS - 1.0) } else { GRADIENT_STEPS - 1.0 };
        let layer = |number: f64| (((number - least) / (most - least) * steps).round() as u8).saturating_add(1);
        let marks = if steps < LISTED as f64 { steps } else { 4.0 };
        let mark = |mark: u8| {
            let (number, unit) =
                (least + (most - least) * f64::from(mark) / marks.max(1.0), if is_whole { 1.0 } else { 1e3 });
            (layer(number), ((number * unit).round() / unit).to_string())
        };
        let (palette, legend) = (Palette::Heat(steps as u8 + 1), (0..=marks as u8).map(mark).collect());
        self.plot(palette, legend, |value| if let Value::Number(number) = value { layer(number) } else { 1 })
    }

    fn of_texts(&self, may_be_colours: bool) -> Plot {
        let mut texts: Vec<_> = self.texts.iter().collect();
        texts.sort();
        let colour = |rank: usize, text: &str| {
            Rgb::named(text).filter(|_| may_be_colours).unwrap_or(Palette::Kinds.colour(rank as u8 % 8 + 1))
        };
        // More colours than there are layers are rounded to the nearest of 216.
        let unit = if texts.len() > 255 { 51.0 } else { 1.0 };
        let rounded = |level: u8| ((f32::from(level) / unit).round() * unit) as u8;
        let (mut colours, mut layers) = (Vec::new(), vec![1; texts.len()]);
        for (rank, (text, index)) in texts.iter().enumerate() {
            let Rgb(red, green, blue) = colour(rank, text);
            let colour = Rgb(rounded(red), rounded(green), rounded(blue));
            let known = colours.iter().position(|&known| known == colour);
            layers[**index] = known.unwrap_or(colours.len()) as u8 + 1;
            colours.extend(known.is_none().then_some(colour));
        }
        let legend = texts.iter().take(LISTED).map(|(text, index)| (layers[**index], shortened(text, 20).into_owned()));
        let layer = |value| if let Value::Text(index) = value { layers[index] } else { 1 };
        self.plot(Palette::Listed(colours.into()), legend.collect(), layer)
    }

    fn plot(&self, palette: Palette, legend: Vec<(u8, String)>, layer: impl Fn(Value) -> u8) -> Plot {
        let mut builders = Vec::new();
        self.rows.iter().for_each(|&(cell, value)| Layers::builder(&mut builders, layer(value)).add(cell));
        Plot { layers: Layers::finish(builders), palette, title: String::new(), legend }
    }
}
