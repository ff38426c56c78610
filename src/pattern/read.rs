//! Finding a pattern by path or name, and telling its format from its content.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::bufread::MultiGzDecoder;

use super::archive::Archive;
use super::line::{Line, SyntaxError};
use super::{
    Capacity, Draft, Notes, TableFile, apgcode, census_soup, header, library, life105, life106, macrocell, mcell,
    plaintext, rle,
};
use crate::rule::RuleSpec;
use crate::text::{decode, decode_lossily, numbered_lines, shortened};

const ZIP: &[u8] = b"PK\x03\x04";
const MAX_FILE_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "a pattern file may be at most 1 GiB, unzipped";

/// Where a file has a mark, the mark, and what that makes it.
const OTHER_FILES: [(usize, &[u8], &str); 6] = [
    (0, ZIP, "a zip archive inside another archive; unpack it first"),
    (8, b"DUCK", "a DuckDB database; open it with --db"),
    (0, b"\x89PNG", "a PNG picture, which ducklife writes but cannot read"),
    (0, b"GIF87a", "a GIF picture, which ducklife writes but cannot read"),
    (0, b"GIF89a", "a GIF picture, which ducklife writes but cannot read"),
    (0, b"\xff\xd8\xff", "a JPEG picture, and no pattern"),
];

pub enum Contents {
    Draft(Draft),
    /// CSV or Parquet, for DuckDB to read.
    Table(TableFile),
}

impl Contents {
    pub fn into_draft(self) -> Option<Draft> {
        if let Contents::Draft(draft) = self { Some(draft) } else { None }
    }
}

/// A built-in pattern, an apgcode or a census soup, if `name` is meant as one.
pub fn named(name: &str) -> Option<Result<Draft>> {
    let by_code = || apgcode::is_one(name).then(|| apgcode::read(name).context(name.to_string()));
    library::find(name)
        .map(|built_in| Ok(built_in.draft()))
        .or_else(by_code)
        .or_else(|| census_soup::read(name).map(Ok))
}

/// Reads a file, else what is [`named`]; `-` is standard input.
pub fn read(path: &Path, capacity: Capacity) -> Result<Contents> {
    let name = path.display().to_string();
    if name == "-" {
        return parse(&limited(&mut io::stdin().lock(), 0).context("stdin")?, "stdin", capacity);
    }
    if let Some(draft) = (!path.is_file()).then(|| named(&name)).flatten() {
        return draft.map(Contents::Draft);
    }
    let bytes = match File::open(path) {
        Ok(mut file) => file.metadata().map_err(Into::into).and_then(|about| limited(&mut file, about.len())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => match library::nearest(&name) {
            Some(nearest) => bail!("{name}: no such file or built-in pattern; did you mean '{nearest}'?"),
            None => bail!("{name}: no such file or built-in pattern; `ducklife patterns` lists those"),
        },
        Err(error) => Err(error.into()),
    };
    parse(&bytes.with_context(|| name.clone())?, &name, capacity)
}

fn limited(source: &mut dyn Read, expected: u64) -> Result<Vec<u8>> {
    ensure!(expected <= MAX_FILE_BYTES, TOO_LARGE);
    let mut bytes = Vec::with_capacity(expected as usize);
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, TOO_LARGE);
    Ok(bytes)
}

/// Reads the bytes of a file. Errors start with `name`.
pub fn parse(bytes: &[u8], name: &str, capacity: Capacity) -> Result<Contents> {
    match bytes.starts_with(ZIP) {
        true => parse_archive(bytes, capacity).context(name.to_string()),
        false => parse_file(bytes, name, capacity),
    }
}

fn parse_archive(bytes: &[u8], capacity: Capacity) -> Result<Contents> {
    let mut archive = Archive::open(bytes)?;
    let mut contents = archive.pattern().and_then(|(name, length, mut file)| {
        parse_file(&limited(&mut file, length).context(name.clone())?, &name, capacity)
    })?;
    if let Contents::Draft(Draft { rule: Some(rule), nearby, .. }) = &mut contents {
        *nearby = archive.rule(RuleSpec::split(rule)?.0)?;
    }
    Ok(contents)
}

fn parse_file(bytes: &[u8], name: &str, capacity: Capacity) -> Result<Contents> {
    let parse = |bytes: Cow<[u8]>| match parse_unzipped(&bytes, capacity) {
        Err(error) if error.is::<SyntaxError>() && decode(&bytes[..bytes.len().min(1024)]).contains('\0') => {
            bail!("this is a binary file, and in no format for patterns")
        }
        parsed => parsed,
    };
    unzipped(bytes).and_then(parse).map_err(|error| {
        if error.is::<SyntaxError>() { anyhow!("{name}:{error}") } else { error.context(name.to_string()) }
    })
}

fn unzipped(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !bytes.starts_with(b"\x1f\x8b") {
        return Ok(bytes.into());
    }
    // Measured before it is kept, so that a small file which unpacks to a huge one takes no memory.
    let mut measured = io::BufReader::with_capacity(1 << 18, MultiGzDecoder::new(bytes).take(MAX_FILE_BYTES + 1));
    let length = io::copy(&mut measured, &mut io::sink()).context("the gzip data is damaged")?;
    ensure!(length <= MAX_FILE_BYTES, TOO_LARGE);
    let mut unzipped = Vec::with_capacity(length as usize);
    MultiGzDecoder::new(bytes).read_to_end(&mut unzipped)?;
    Ok(unzipped.into())
}

fn parse_unzipped(bytes: &[u8], capacity: Capacity) -> Result<Contents> {
    if bytes.starts_with(b"PAR1") {
        return Ok(Contents::Table(TableFile::parquet(bytes)?));
    }
    if let Some((.., refusal)) = OTHER_FILES.iter().find(|(at, mark, _)| bytes.get(*at..at + mark.len()) == Some(mark))
    {
        bail!("this is {refusal}");
    }
    let (text, is_lossy) = decode_lossily(bytes);
    if apgcode::is_one(text.trim()) {
        return apgcode::read(text.trim()).map(Contents::Draft);
    }
    let all_lines = || numbered_lines(&text).map(|(number, text)| Line { number, text });
    let (kind, start) = recognise(all_lines())?;

    // Prose above the pattern is a title. Marked comments there are for the format's own reader.
    let is_title =
        |line: &Line| line.number < start && !line.is_blank() && !line.text.trim_start().starts_with(kind.marks());
    let mut notes = Notes::default();
    all_lines().take(start).filter(is_title).for_each(|line| notes.add_comment(line.text));
    let lines = &mut all_lines().filter(|line| !is_title(line));
    let draft = Draft { notes, ..Draft::default() };
    Ok(Contents::Draft(match kind {
        Kind::Rle => rle::read(lines, draft, capacity)?,
        Kind::Plaintext => plaintext::read(lines, draft)?,
        Kind::Life105 => life105::read(lines, draft)?,
        Kind::Life106 => life106::read(lines, draft)?,
        Kind::Macrocell => macrocell::read(lines, draft)?,
        Kind::MCell => mcell::read(lines, draft, capacity)?,
        Kind::Csv(separator) => {
            let header = all_lines().nth(start - 1).map_or("", |line| line.text);
            let table = &text[header.as_ptr().addr() - text.as_ptr().addr()..];
            let is_damaged = is_lossy && table.contains(char::REPLACEMENT_CHARACTER);
            ensure!(!is_damaged, "it is not UTF-8, so its text would be damaged; save it as CSV in UTF-8");
            return Ok(Contents::Table(TableFile::csv(table, header, separator)?));
        }
    }))
}

#[derive(Clone, Copy)]
enum Kind {
    Rle,
    Plaintext,
    Life105,
    Life106,
    Macrocell,
    MCell,
    /// With its separator.
    Csv(char),
}

impl Kind {
    fn marks(self) -> &'static [char] {
        if matches!(self, Kind::Plaintext) { &['!'] } else { &['#'] }
    }

    /// The format that a line announces beyond doubt.
    fn announced_by(line: Line) -> Option<Kind> {
        let marks = [
            ("[M2]", Kind::Macrocell),
            ("#Life 1.05", Kind::Life105),
            ("#Life 1.06", Kind::Life106),
            ("#MCell", Kind::MCell),
        ];
        let marked = marks.iter().find(|(mark, _)| line.after(mark).is_some()).map(|&(_, kind)| kind);
        marked.or(rle::is_header(line).then_some(Kind::Rle))
    }

    /// CSV, if `line` names x and y and is no comment or title that merely mentions them.
    fn headed_by(line: Line, next: Option<&Line>) -> Option<Kind> {
        let separator = header::separator_between_x_and_y(line.text)?;
        let is_row = |next: &Line| !is_comment(next.text) && header::is_header_of(line.text, next.text);
        let is_header = next.is_none_or(|next| Kind::announced_by(*next).is_none())
            && (!is_comment(line.text) || next.is_some_and(is_row));
        is_header.then_some(Kind::Csv(separator))
    }

    /// The format that a line of cells with no header looks most like.
    fn suggested_by(line: Line, is_placed: bool) -> Kind {
        let text = line.text.trim();
        // A row such as "1.5,2" should get the error that pairs get.
        if line.cell(text).is_ok() || (text.contains([',', ';']) && !text.contains(['$', '!'])) {
            Kind::Life106
        } else if text.contains(|c: char| c.is_ascii_digit() || "$!b".contains(c)) {
            Kind::Rle
        } else if is_placed {
            Kind::Life105
        } else {
            Kind::Plaintext
        }
    }
}

/// The format, and the number of the line that showed it.
fn recognise<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<(Kind, usize)> {
    let (mut prose_lines, mut title, mut is_placed, mut is_empty) = (0, "", false, true);
    let mut lines = lines.filter(|line| !line.is_blank_row()).peekable();
    while let Some(line) = lines.next() {
        let text = line.text.trim_start();
        is_empty = false;
        if let Some(kind) = Kind::announced_by(line).or_else(|| Kind::headed_by(line, lines.peek())) {
            return Ok((kind, line.number));
        } else if is_comment(text) {
            is_placed |= text.starts_with("#P");
        } else if let Some(missing) = header::lacks_a_coordinate(text, lines.peek().map(|row| row.text)) {
            bail!("the header '{}' must name the columns x and y, but has no {missing}", shortened(text, 60));
        } else if is_prose(text) || is_dblife_offset(text) {
            (prose_lines, title) = (prose_lines + 1, text);
        } else if prose_lines <= 1 {
            // Under "row,col" the first number is not x.
            ensure!(
                !header::is_header_of(title, text),
                "the header '{}' must name the columns x and y",
                shortened(title, 60)
            );
            // After more than a title only a header will do: prose has lines such as "..." too.
            return Ok((Kind::suggested_by(line, is_placed), line.number));
        }
    }
    ensure!(!is_empty, "it is empty");
    bail!(
        "no pattern found; expected RLE, plaintext, Life 1.05 or 1.06, macrocell, Parquet, or CSV with columns x and y"
    )
}

fn is_comment(text: &str) -> bool {
    text.trim_start().starts_with(['#', '!'])
}

/// David Bell's collections start a picture with keys that move his editor's cursor, such as `4k2h@!`.
fn is_dblife_offset(text: &str) -> bool {
    let keys = text.trim_end().strip_suffix("@!");
    keys.is_some_and(|keys| keys.chars().all(|key| key.is_ascii_digit() || "hjkl".contains(key)))
}

/// Tells words from a row of cells, even a mistyped one, which must get an error and not be skipped as a title.
fn is_prose(text: &str) -> bool {
    let is_cells = text.starts_with(['.', '*']) || text.contains('$') || (text.ends_with('!') && !text.contains(' '));
    let unlike_cells = text.chars().filter(|&c| c.is_alphabetic() && !"obOxX".contains(c));
    !is_cells && unlike_cells.take(2).count() == 2
}
