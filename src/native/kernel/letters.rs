//! A rule in Hensel's notation, as its differences from Life.

use fearless_simd::Simd;

use super::logic::Logic;
use super::rows::{Rows, Triples, add, filled};
use crate::rule::{CENTRE, MOORE, Neighbourhood, Rule, SHAPES, images};

pub struct Letters(Vec<Difference>);

/// Cells whose fate is turned round. A letter that differs from the rest of its count may be turned twice.
struct Difference {
    /// The centre, and the lowest three bits of the count of neighbours: all ones for each that must be 0.
    unwanted: [u32; 4],
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    Any,
    /// These two tell a count of 0 from one of 8.
    Alone,
    Surrounded,
    /// An index into [`SHAPES`].
    Letter(usize),
}

impl Letters {
    /// `None` if turning or mirroring a pattern changes its fate.
    pub fn new(rule: &Rule) -> Option<Self> {
        let (life, mut differences) = (Rule::life(), Vec::new());
        for (centre, count) in [0, CENTRE].into_iter().flat_map(|centre| (0..8).map(move |count| (centre, count))) {
            let letters = (0..SHAPES.len()).map(|letter| (Shape::Letter(letter), SHAPES[letter]));
            let shapes = letters.chain([(Shape::Alone, 0), (Shape::Surrounded, MOORE)]);
            let (mut unlike, mut like) = (Vec::new(), vec![Shape::Any]);
            for (shape, block) in shapes.filter(|(_, block)| block.count_ones() % 8 == count) {
                if rule.lives(block | centre) == life.lives(block | centre) { &mut like } else { &mut unlike }
                    .push(shape);
            }
            let cheaper = std::cmp::min_by_key(unlike, like, |shapes| shapes.iter().map(Shape::gates).sum::<u32>());
            let wanted = u32::from(centre != 0) | count << 1;
            let unwanted = [0, 1, 2, 3].map(|bit| if wanted >> bit & 1 == 0 { u32::MAX } else { 0 });
            differences.extend(cheaper.into_iter().map(|shape| Difference { unwanted, shape }));
        }
        rule.is_isotropic().then_some(Self(differences))
    }

    /// About how many operations the differences take.
    pub fn gates(&self) -> u32 {
        self.0.iter().map(|difference| difference.shape.gates()).sum()
    }
}

impl Shape {
    fn gates(&self) -> u32 {
        let Shape::Letter(letter) = *self else { return 12 };
        12 + tests(letter).iter().map(|cells| cells.count_ones()).sum::<u32>()
    }
}

/// For each way that a shape can lie, its live neighbours, or its dead ones where those are fewer; 0 for a repeat.
const fn tests(shape: usize) -> [Neighbourhood; 8] {
    let mut tests = images(if SHAPES[shape].count_ones() > 4 { SHAPES[shape] ^ MOORE } else { SHAPES[shape] });
    let mut pair = 0;
    while pair < 8 * 8 {
        if pair / 8 < pair % 8 && tests[pair / 8] == tests[pair % 8] {
            tests[pair % 8] = 0;
        }
        pair += 1;
    }
    tests
}

/// Among the cells that have as many neighbours as the letter, those that have its shape.
#[inline(always)]
fn has_letter<S: Simd, V: Rows<S>, const LETTER: usize>(simd: S, rows: &[Triples<V>]) -> V {
    let mut any = filled::<S, V>(simd, 0);
    macro_rules! for_each_image {
        ($($image:literal)*) => {$(
            if const { tests(LETTER)[$image] != 0 } {
                any |= all_of(simd, rows, const { tests(LETTER)[$image] }, const { SHAPES[LETTER].count_ones() <= 4 });
            }
        )*};
    }
    for_each_image!(0 1 2 3 4 5 6 7);
    any
}

/// `cells` is a constant, so this comes down to a gate for each of them.
#[inline(always)]
fn all_of<S: Simd, V: Rows<S>>(simd: S, rows: &[Triples<V>], cells: Neighbourhood, are_alive: bool) -> V {
    let mut all = filled::<S, V>(simd, u32::MAX);
    for (y, row) in rows[..3].iter().enumerate() {
        for (x, &cell) in [&row.west, &row.own, &row.east].into_iter().enumerate() {
            if cells >> (3 * y + x) & 1 == 1 {
                all &= if are_alive { cell } else { !cell };
            }
        }
    }
    all
}

impl Logic for Letters {
    #[inline(always)]
    fn next<S: Simd, V: Rows<S>>(&self, simd: S, rows: &[Triples<V>; 3]) -> V {
        let mut next = [rows[1].own];
        self.next_rows(simd, rows, &mut next);
        next[0]
    }

    #[inline(always)]
    fn next_rows<S: Simd, V: Rows<S>, const N: usize>(&self, simd: S, triples: &[Triples<V>; N], rows: &mut [V]) {
        let mut counts = [[filled::<S, V>(simd, 0); 3]; N];
        for (y, row) in rows.iter_mut().enumerate() {
            let (above, here, below) = (triples[y].summed(), triples[y + 1], triples[y + 2].summed());
            let (ones, carry) = add(above.ones, here.west ^ here.east, below.ones);
            let (twos, fours) = add(above.twos, here.west & here.east, below.twos);
            let (bit1, bit2) = (carry ^ twos, (carry & twos) ^ fours);
            (*row, counts[y]) = ((ones | here.own) & bit1 & !bit2, [ones, bit1, bit2]);
        }
        for Difference { unwanted, shape } in &self.0 {
            // Else the compiler works out every letter before the loop.
            let triples = std::hint::black_box(triples);
            let (centre, bit0): (V, V) = (filled(simd, unwanted[0]), filled(simd, unwanted[1]));
            let (bit1, bit2): (V, V) = (filled(simd, unwanted[2]), filled(simd, unwanted[3]));
            macro_rules! flip {
                (|$block:ident| $has_shape:expr) => {
                    for ((row, count), $block) in rows.iter_mut().zip(&counts).zip(triples.windows(3)) {
                        let has_count = (count[0] ^ bit0) & (count[1] ^ bit1) & (count[2] ^ bit2);
                        *row ^= has_count & ($block[1].own ^ centre) & $has_shape;
                    }
                };
            }
            macro_rules! by_shape {
                ($($letter:literal)*) => {
                    match *shape {
                        $(Shape::Letter($letter) => flip!(|block| has_letter::<S, V, $letter>(simd, block)),)*
                        Shape::Alone => flip!(|block| !block[0].own),
                        Shape::Surrounded => flip!(|block| block[0].own),
                        _ => flip!(|block| filled::<S, V>(simd, u32::MAX)),
                    }
                };
            }
            by_shape!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
                35 36 37 38 39 40 41 42 43 44 45 46 47 48);
        }
    }
}
