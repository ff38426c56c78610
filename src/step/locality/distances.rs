//! What is known of how far apart the coordinates in a row can be.

use std::ops::{Add, Neg};

/// A range of whole numbers, whose ends may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub f64, pub f64);

impl Span {
    pub const ANY: Span = Span(f64::NEG_INFINITY, f64::INFINITY);
    pub const ZERO: Span = Span(0.0, 0.0);

    /// The least span with all these numbers, unless there are none or one is too large to be sure of.
    pub fn around(numbers: impl IntoIterator<Item = f64>) -> Option<Span> {
        let span = numbers.into_iter().map(|number| Span(number, number)).reduce(Span::or)?;
        (span.radius() < 1e12).then_some(span)
    }

    pub fn or(self, other: Span) -> Span {
        Span(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn and(self, other: Span) -> Span {
        Span(self.0.max(other.0), self.1.min(other.1))
    }

    pub fn is_empty(self) -> bool {
        self.0 > self.1
    }

    pub fn radius(self) -> f64 {
        self.0.abs().max(self.1.abs())
    }
}

impl Add for Span {
    type Output = Span;

    fn add(self, other: Span) -> Span {
        Span(self.0 + other.0, self.1 + other.1)
    }
}

impl Neg for Span {
    type Output = Span;

    fn neg(self) -> Span {
        Span(-self.1, -self.0)
    }
}

/// Names a value that each row has: a coordinate, a plain number, or a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub usize);

/// Facts of the form "this coordinate less that one is in this span", which must not contradict each other.
#[derive(Default)]
pub struct Distances(pub Vec<(Id, Id, Span)>);

impl Distances {
    pub fn note(&mut self, to: Id, from: Id, span: Span) {
        self.0.push((to, from, span));
    }

    /// What `to` less `from` can be, by the shortest chain of facts.
    pub fn between(&self, to: Id, from: Id) -> Span {
        let count = self.0.iter().flat_map(|fact| [fact.0, fact.1]).chain([to, from]).map(|id| id.0 + 1).max();
        let mut offsets = vec![Span::ANY; count.unwrap_or_default()];
        offsets[from.0] = Span::ZERO;
        loop {
            let before = offsets.clone();
            for &(later, earlier, span) in &self.0 {
                offsets[later.0] = offsets[later.0].and(offsets[earlier.0] + span);
                offsets[earlier.0] = offsets[earlier.0].and(offsets[later.0] + -span);
            }
            if offsets == before {
                return offsets[to.0];
            }
        }
    }
}
