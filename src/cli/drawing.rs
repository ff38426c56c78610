//! Boards and queries, drawn as text.

use std::io::{self, IsTerminal};

use anyhow::Result;
use crossterm::style::{Color, Stylize};

use super::messages::{note, print, tell};
use crate::picture::{Framing, Palette, Plot, Rgb, Sketch};
use crate::simulation::Export;
use crate::text::printable;

/// `.` and `O`. Further numbers are their digit, or `+` past 9. A gradient is cut into nine.
fn letter(palette: &Palette, number: u8) -> String {
    let number = match (palette, usize::from(number)) {
        (&Palette::Heat(highest @ 10..), number) => (9 * number).div_ceil(highest.into()),
        (_, number) => number,
    };
    char::from(*b".O23456789".get(number).unwrap_or(&b'+')).to_string()
}

fn drawn(mut board: Export, framing: Framing, spell: impl Fn(&Palette, u8) -> String) -> Result<String> {
    board.picture(|pattern, palette| {
        let sketch = Sketch::of(pattern, framing, Sketch::MAX_TEXT_SIDE);
        note(sketch.as_ref().and_then(Sketch::notice));
        sketch.map(|sketch| sketch.to_text(|number| spell(palette, number))).unwrap_or_default()
    })
}

pub fn drawing(board: Export, framing: Framing) -> Result<String> {
    drawn(board, framing, letter)
}

/// Prints a query's places and their legend, in colour on a terminal.
pub fn show(plot: &Plot) -> Result<()> {
    let has_colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let is_coloured = has_colour && !plot.legend.is_empty();
    let spell = |palette: &Palette, number| match palette.colour(number) {
        Rgb(r, g, b) if is_coloured && number > 0 => "█".with(Color::Rgb { r, g, b }).to_string(),
        _ => letter(palette, number),
    };
    print(drawn(Export::Plot(plot), Framing::default(), spell)?)?;
    let marks =
        plot.legend.iter().map(|(number, value)| format!("  {} {}", spell(&plot.palette, *number), printable(value)));
    let legend = format!("{}:{}", printable(&plot.title), marks.collect::<String>());
    match is_coloured {
        true => print(legend + "\n")?,
        false if !plot.legend.is_empty() => tell(legend),
        false => {}
    }
    Ok(())
}
