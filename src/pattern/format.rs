//! The one list of formats that ducklife writes.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::{BoardRule, Pattern, life106, macrocell, plaintext, rle};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Rle,
    Plaintext,
    Life106,
    Macrocell,
    Csv,
    Parquet,
    Png,
    Gif,
}

const FORMATS: [(Format, &str, &[&str]); 8] = [
    (Format::Rle, "RLE", &["rle"]),
    (Format::Plaintext, "plaintext", &["cells"]),
    (Format::Life106, "Life 1.06", &["lif", "life"]),
    (Format::Macrocell, "macrocell", &["mc"]),
    (Format::Csv, "CSV", &["csv"]),
    (Format::Parquet, "Parquet", &["parquet"]),
    (Format::Png, "a picture", &["png"]),
    (Format::Gif, "an animation of the run", &["gif"]),
];

impl Format {
    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub fn from_extension(extension: &str) -> Option<Format> {
        FORMATS.iter().find(|format| format.2.contains(&extension.to_lowercase().as_str())).map(|format| format.0)
    }

    /// ".rle (RLE), .cells (plaintext), ..."
    pub fn list() -> String {
        FORMATS.map(|(_, name, extensions)| format!(".{} ({name})", extensions[0])).join(", ")
    }

    pub fn check_holds_states(self) -> Result<()> {
        let has_two_states = matches!(self, Format::Plaintext | Format::Life106);
        ensure!(!has_two_states, "{} cannot hold cells with states; write .rle, .mc, .csv or .parquet", self.name());
        Ok(())
    }

    /// Writes one of the formats that Life programs share.
    pub fn write(self, pattern: &Pattern, out: &mut dyn Write) -> Result<()> {
        if pattern.cells.highest() > 1 {
            self.check_holds_states()?;
        }
        if let BoardRule::Known(rule) = &pattern.rule {
            rule.check_has_state(pattern.cells.highest()).context("no program could read it")?;
            ensure!(
                !rule.flashes()
                    || pattern.generation.is_multiple_of(2)
                    || matches!(self, Format::Rle | Format::Macrocell),
                "{} cannot say that the generation is odd, which {rule} needs to know; write .rle or .mc",
                self.name()
            );
        }
        match self {
            Format::Rle => rle::write(pattern, out),
            Format::Plaintext => plaintext::write(pattern, out),
            Format::Life106 => life106::write(pattern, out),
            Format::Macrocell => macrocell::write(pattern, out),
            Format::Csv | Format::Parquet | Format::Png | Format::Gif => bail!("{} is no pattern text", self.name()),
        }
    }
}
