//! Reading and writing pattern files.

use std::io::Write;

use ducklife::geometry::{CellSet, Topology};
use ducklife::pattern::{self, Capacity, Contents, Format, Overrides, Pattern};
use ducklife::simulation::Source;
use proptest::prelude::*;

use crate::naive::{boards, cases, rules, seeded};
use crate::support::*;

const GLIDER: &str = ".O.\n..O\nOOO\n";

fn try_read(text: &str) -> anyhow::Result<Pattern> {
    try_load(Source::Text { name: "test".to_string(), text: text.to_string() })
}

fn read(text: &str) -> CellSet {
    cells_of(&try_read(text).unwrap_or_else(|error| panic!("{text:?}: {error:#}")))
}

fn refusal(text: &str) -> anyhow::Error {
    try_read(text).err().unwrap_or_else(|| panic!("{text:?} was accepted"))
}

fn written(pattern: &Pattern, format: Format) -> String {
    let mut text = Vec::new();
    format.write(pattern, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn small_inputs_that_other_programs_get_wrong() {
    assert_eq!(read("o3$o!"), cells_at(&[(0, 0), (0, 3)]));
    assert_eq!(read("7000bo!"), cells_at(&[(7000, 0)]));
    assert_eq!(read("bo$2bo$3o!"), picture(GLIDER));
    assert_eq!(read("#Life 1.06\n-5 100\n7 -3"), cells_at(&[(-5, 100), (7, -3)]));
    assert_eq!(read("#Life 1.05\n#P -1 -1\n.*\n#P 5 5\n*\n.\n*"), cells_at(&[(0, -1), (5, 5), (5, 7)]));
    assert_eq!(read(",\n,\n1,2\n,\n\"3\",\"4\""), cells_at(&[(1, 2), (3, 4)]));
    assert_eq!(read("!a gap\nO\n\nO"), cells_at(&[(0, 0), (0, 2)]));
    assert_eq!(read("x = 1, y = 1\n1\n2b 2o\n$ x!"), cells_at(&[(12, 0), (13, 0), (0, 1)]));
    assert_eq!(read("x = 5, y = 1, rule = LifeHistory\nABCDE!"), picture("O.O.O"));
    assert_eq!(read("[M2]\n$$$$.....*$"), cells_at(&[(1, 1)]));
    assert_eq!(try_read("x = 2, y = 1, rule = B2/S\n2o!").unwrap().rule.to_string(), "B2/S");
}

#[test]
fn a_rule_or_a_place_counts_however_its_line_is_spaced() {
    for text in ["[M2]\n#RB36/S23\n*$", "#Life 1.05\n#R23/36\n*", "#r\t23/36\nx = 1, y = 1\no!", "#r23/36\no!"] {
        assert_eq!(try_read(text).unwrap().rule.to_string(), "B36/S23", "{text}");
    }
    assert_eq!(try_read("[M2]\n#G12\n#Rotated twice\n#Glider\n*$").unwrap().generation, 12);
    for line in ["#P -5 7", "#R -5 7", "#P 1 1\n#CXRLE Pos=-5,7", "#CXRLE Pos=-5,7\n#R 1 1"] {
        assert_eq!(read(&format!("{line}\nx = 1, y = 1\no!")), cells_at(&[(-5, 7)]), "{line}");
    }
}

#[test]
fn a_hexagonal_map_is_not_mirrored() {
    let later = jumped(try_read("x = 1, y = 1, rule = MAPIIAAAAAAAAAAAAAAAAAAAA\no!").unwrap(), 1, &Default::default());
    assert_eq!(cells_of(&later).at_origin(), picture("O.\n.O"));
}

#[test]
fn mcell_has_prefixes_of_its_own_and_in_two_states_any_letter_is_alive() {
    let layers = |text| layers_of(&try_read(text).unwrap());
    assert_eq!(layers("#MCell\n#RULE 345/2/60\n#L AbA.2aX"), layers("x = 5, y = 1, rule = 345/2/60\nAqA.2pX!"));
    assert_eq!(read("#MCell\n#RULE 23/3\n#L AB.2C"), picture("OO.OO"));
}

#[test]
fn what_other_programs_and_people_write_is_read() {
    for start in [
        "#C phase, x, y\nx = 3, y = 3",
        "#C phase, x, y\n#C 1, 2, 3",
        "A glider, x, y\nx = 3, y = 3, rule = Life",
        "x=3, y=3, h=-1, v=0",
        "x = -3, y = -3",
        "x = 3, y = 1, skip = 10, fps = 5",
        "x = 3, y = 3, rule = B3/S23, skip = 10",
    ] {
        assert_eq!(read(&format!("{start}\nbo$2bo$3o!")), picture(GLIDER), "{start}");
    }
    for text in ["\t.O.\n\t..O\n\tOOO", "!a glider\n4k2h@!\n.O\n..O\nOOO", "x = 3, y = 3\nbz$2bY$aKC!"] {
        assert_eq!(read(text), picture(GLIDER), "{text}");
    }
    assert_eq!(read("#,x,y\n1,5,6"), cells_at(&[(5, 6)]));
    for (rule, base) in [("B3/S23History", "B3/S23"), ("LifeSuper", "B3/S23"), ("b36/s23super", "B36/S23")] {
        let pattern = try_read(&format!("x = 5, y = 1, rule = {rule}\nABCDE!")).unwrap();
        assert_eq!((cells_of(&pattern), pattern.rule.to_string()), (picture("O.O.O"), base.to_string()));
    }
    assert_eq!(read("x = 3, y = 1, rule = LifeSuper\nGHpA!"), picture("O.O"));
}

#[test]
fn a_picture_is_refused_as_one() {
    Sandbox::new().fails("ducklife run glider -o a.png && ducklife run a.png", 1, "PNG picture");
}

#[test]
fn a_gif_that_skips_generations_still_shows_an_oscillator_moving() {
    let sandbox = Sandbox::new();
    for run in ["pulsar -g 1500", "pentadecathlon -g 7500"] {
        sandbox.ok(&format!("ducklife jump {run} -o a.gif"));
        let frames = gif::DecodeOptions::new().read_info(std::io::Cursor::new(sandbox.read("a.gif"))).unwrap();
        let frames: std::collections::HashSet<_> = frames.into_iter().map(|frame| frame.unwrap().buffer).collect();
        assert!(frames.len() >= 3, "{run}");
    }
}

#[test]
fn what_is_no_pattern_gets_an_error_that_says_where_or_why() {
    for (text, cause) in [
        ("2o?o!", "test:1:3: expected b, o, $ or ! but found '?'"),
        ("#C é\n\nx = 3, y = 1\no$\n 2oé!", "test:5:4:"),
        (".Q.\n..O\nOOO", "test:1:2:"),
        ("#Life 1.06\n1 2\n3.5 4", "test:3:1:"),
        ("1.5,2\n3,4", "test:1:1: expected two whole numbers"),
        ("1,2\n#DIV/0!,4", "test:2:1: expected two whole numbers"),
        ("#N/A;#N/A\n1;2", "test:1:1: expected two whole numbers"),
        ("99999999999o!", "100 million"),
        ("99999999999999999999999bo!", "too far"),
        ("x = 3, y = 3", "no cells follow"),
        ("x = 3, y = 3\nbo$2bo$3", "middle of a run"),
        ("[M2]\n*$\n4 1 3 0 0", "does not come before it"),
        ("[M2]\n*$\n4 1 2 0 0", "does not come before it"),
        ("[M2]\n*$\n5 1 0 0 0", "not of level 4"),
        ("", "empty"),
        (" \r\n\n", "empty"),
        ("row,col\n1,2\n", "must name the columns x and y"),
        ("row,col\n,\n1,2\n", "must name the columns x and y"),
        ("x,z\n1,2\n", "has no y"),
        ("id;Y\n1;2\n", "has no x"),
        ("x\n1\n2\n", "has no y"),
        ("x = 2, y = 1, rule = LifeSuper\nAF!", "state F"),
        ("x = 1, y = 1, rule = /2/3\nz!", "found 'z'"),
        ("#C nothing else", "no pattern"),
        ("It was the best of times,\nit was the worst of times\n...\nO\n", "no pattern"),
        ("x = 1, y = 1, rule = B013/S2/C3\no!", "B0"),
        ("x = 1, y = 1, rule = R5,C0,M1,S34..58,B34..45,NL\no!", "triangular"),
        ("x = 1, y = 1, rule = Nowhere\nC!", "no .rule file"),
        ("x = 2, y = 1, rule = LifeHistory\nAF!", "state F"),
        ("x = 2, y = 1, rule = B3/S23\nAB!", "state 2"),
        ("x = 1, y = 1, rule = custom\no!", "--step"),
        ("x,y\n1,2\n3.5,4", "(3.5, 4)"),
        ("x,y\n1,2\n3,", "NULL"),
        ("x,y\n1,2\n3,9999999999", "INTEGER"),
    ] {
        assert_mentions(refusal(text), cause);
    }
}

#[test]
fn a_gzip_that_unpacks_past_the_limit_is_refused() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    member.write_all(&vec![b'.'; 1 << 20]).unwrap();
    let error = pattern::parse(&member.finish().unwrap().repeat(1025), "bomb", Capacity::Table).err().unwrap();
    assert_mentions(error, "1 GiB");
}

#[test]
fn a_file_saved_another_ordinary_way_reads_the_same() {
    let clean = Pattern::of(picture(GLIDER));
    let formats =
        [Format::Rle, Format::Plaintext, Format::Life106, Format::Macrocell].map(|format| written(&clean, format));
    let others = ["#Life 1.05\n#P 0 0\n.*\n..*\n***\n", "x,y\n1,0\n2,1\n0,2\n1,2\n2,2\n"].map(String::from);
    for text in formats.iter().chain(&others) {
        let mut variants = vec![
            format!("\u{feff}\r\n\r\n{}", text.replace('\n', "\r\n")),
            text.replace('\n', "\r"),
            text.replacen('\n', "\r\n", 2),
            text.replace('\n', " \n") + "\n\n",
            text.trim_end().to_string(),
            text.to_uppercase(),
            text.to_lowercase(),
            format!("My favourite spaceship\n\n{text}"),
        ];
        if text.starts_with("x,y") {
            variants.extend([";", "\t", "|", ", "].map(|separator| text.to_uppercase().replace(',', separator)));
            variants.extend([
                text.replace('\n', "\n\n"),
                text.replace('\n', ",\n"),
                text.replace("2,1\n", "2,1\n,\n2,1\n"),
            ]);
        }
        variants.iter().for_each(|variant| assert_eq!(read(variant), picture(GLIDER), "{variant:?}"));
    }
}

#[test]
fn the_format_is_told_from_the_content_also_gzipped_and_on_stdin() {
    let sandbox = Sandbox::new();
    for extension in ["rle", "cells", "lif", "mc", "csv", "parquet"] {
        let line = format!(
            "ducklife run glider -o a.{extension}.gz >/dev/null && mv a.{extension}.gz gun.txt && ducklife run gun.txt --print"
        );
        assert_eq!(sandbox.ok(&line), GLIDER);
        assert_eq!(sandbox.ok("gzip -cd < gun.txt | ducklife jump - --print"), GLIDER);
    }
}

#[test]
fn patterns_are_placed_on_boards_as_golly_places_them() {
    let on = |text: &str, suffix| {
        let overrides = Overrides { board: Some(Topology::from_suffix(suffix).unwrap()), ..Overrides::default() };
        let source = Source::Text { name: "test".to_string(), text: text.to_string() };
        source.load(&overrides, &Default::default(), &mut Vec::new()).map(|loaded| cells_of(&loaded.pattern))
    };
    assert_eq!(read("x = 3, y = 3, rule = B3/S23:T20,10\nbo$2bo$3o!"), picture(GLIDER).moved(9, 4));
    assert_eq!(read("x = 0, y = 0, rule = B3/S23:T20,10\nbo$2bo$3o!"), picture(GLIDER));
    assert_eq!(on("#CXRLE Pos=-10,-5\nx = 1, y = 1\no!", "P20,10").unwrap(), cells_at(&[(0, 0)]));
    assert_eq!(on("x = 1, y = 1\nbo$2bo$3o!", "P3,3").unwrap(), picture(GLIDER));
    assert_mentions(on(GLIDER, "P2,9").unwrap_err(), "does not fit");

    let ran = Sandbox::new().run("printf 'x = 5, y = 1, rule = B3/S23:P3,1\\n5o!' | ducklife run - --print");
    assert_eq!(ran.stdout, "OOO\n");
    assert_mentions(ran.stderr, "cropped 2 cells");
}

#[test]
fn quotes_and_escape_codes_in_names_and_comments_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("it's \x1b[2J [*].rle", "#N it's \x1b]0;title\x07\n#C '); DROP TABLE cells; --\n3o!");
    sandbox.ok("for f in it*.rle; do ducklife run \"$f\" -o \"$f.parquet\" --db \"$f.duckdb\"; done");
    let ran =
        sandbox.run("ducklife run it*.parquet -o -; ducklife identify it*.rle; ducklife run \"$(ls it*.rle).missing\"");
    assert!(!format!("{}{}", ran.stdout, ran.stderr).contains(['\x1b', '\x07']));
    assert_mentions(ran.stdout, "#N it's \\u{1b}]0;title\\u{7}\n#C '); DROP TABLE cells; --\n");
}

#[test]
fn a_failed_write_leaves_the_old_file_and_an_unknown_extension_fails_first() {
    let sandbox = Sandbox::new();
    sandbox.write("old.cells", "precious");
    sandbox.write("wide.lif", "#Life 1.06\n0 0\n99999 99999");
    sandbox.fails("ducklife run wide.lif -o old.cells", 1, "100 million characters");
    assert_eq!(sandbox.ok("cat old.cells; ls -A | grep -c ducklife || true"), "precious0\n");
    sandbox.fails("ducklife run blinker -g 1e15 -o out.jpeg", 2, ".rle (RLE)");
    sandbox.fails("ducklife run blinker -g 1e15 -o nowhere/out.rle", 1, "directory does not exist");
}

#[test]
fn parquet_keeps_the_whole_state_and_csv_every_column() {
    let sandbox = Sandbox::new();
    let direct = sandbox.ok("ducklife run acorn --rule B36/S23:K40*,30 -g 9 -o -");
    sandbox.ok("ducklife run acorn --rule B36/S23:K40*,30 -g 4 -o a.parquet");
    assert_eq!(sandbox.ok("ducklife run a.parquet -g 5 -o -"), direct);
    sandbox.ok("ducklife run block --step age -g 3 -o a.csv && ducklife run a.csv --step age -g 4 -o b.csv");
    sandbox.fails("printf 'x,y,age\\n1,2,3\\n1,2,4' | ducklife run -", 1, "differ in age");
    assert_eq!(sandbox.read("b.csv"), b"x,y,age\n0,0,7\n1,0,7\n0,1,7\n1,1,7\n");
}

#[test]
fn a_png_shows_the_board_in_the_colours_of_a_column() {
    let sandbox = Sandbox::new();
    sandbox.ok("printf 'x,y,colour\\n0,0,1\\n2,0,2\\n' | ducklife run - -o a.png");
    let mut decoder = png::Decoder::new(std::io::Cursor::new(sandbox.read("a.png"))).read_info().unwrap();
    let mut pixels = vec![0; decoder.output_buffer_size().unwrap()];
    let frame = decoder.next_frame(&mut pixels).unwrap();
    assert_eq!(((frame.width, frame.height), [pixels[0], pixels[16], pixels[32]]), ((48, 16), [1, 0, 2]));
    assert_mentions(sandbox.run("ducklife jump gosper-glider-gun -g 1e12 -o far.png").stderr, "each dot");
}

#[test]
fn a_gif_has_a_frame_for_each_generation_in_one_window() {
    let sandbox = Sandbox::new();
    sandbox.ok("ducklife run blinker -g 2 -o a.gif");
    let frames = gif::DecodeOptions::new().read_info(std::io::Cursor::new(sandbox.read("a.gif"))).unwrap();
    let corners = frames.into_iter().map(|frame| frame.map(|frame| [frame.buffer[16], frame.buffer[16 * 48]]).unwrap());
    assert_eq!(corners.collect::<Vec<_>>(), [[0, 1], [1, 0], [0, 1]]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_a_format_can_hold_survives_a_round_trip(case in cases(rules(), boards()), generation in 0..1u64 << 62, name in "[!-~][ -~é]{0,20}[!-~]") {
        let mut pattern = Pattern { generation, ..case.pattern() };
        pattern.notes.set_name(&name);
        pattern.notes.add_comment(&format!("  {name}"));
        for format in [Format::Rle, Format::Macrocell, Format::Life106, Format::Plaintext] {
            let text = written(&pattern, format);
            let back = try_read(&text).unwrap();
            prop_assert_eq!(&back.rule, &pattern.rule);
            prop_assert!(format == Format::Life106 || back.notes == pattern.notes, "{}", text);
            prop_assert!(format != Format::Rle || text.lines().skip(4).all(|line| line.len() <= 70));
            prop_assert!(matches!(format, Format::Life106 | Format::Plaintext) || back.generation == generation);
            match format {
                Format::Plaintext => prop_assert_eq!(cells_of(&back), case.cells.clone().at_origin()),
                _ => prop_assert_eq!((cells_of(&back), back.topology), (case.cells.clone(), case.topology)),
            }
        }
    }
}

/// Pieces that make up the formats, so that random input gets past the first line.
const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n",
    " ",
    "0",
    "1",
    "4 ",
    "5 ",
    "9999999999",
    "-",
    "9223372036854775807",
    "2305843009213693951",
    "o",
    "b",
    "$",
    "!",
    ".",
    "*",
    "O",
    "yX",
    "é",
    ",",
    "x = ",
    ", y = ",
    ", rule = ",
    "B3/S",
    "MAP",
    ":T",
    ":K",
    "+",
    "/",
    "#CXRLE Pos=",
    " Gen=",
    "#P ",
    "#R ",
    "#G ",
    "#L ",
    "#BOARD ",
    "x",
];

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn arbitrary_input_is_read_or_refused_with_its_name(
        start in prop::sample::select(&["", "x = 1, y = 1", "[M2]\n", "[M2]\n*$\n4 1 0 0 1\n", "#Life 1.05\n", "#Life 1.06\n", "#MCell\n", "!\n.", "\x1f"][..]),
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..16),
        noise in prop::option::weighted(0.2, prop::collection::vec(any::<u8>(), 0..30)),
    ) {
        let bytes = [start.as_bytes(), pieces.concat().as_bytes(), &noise.unwrap_or_default()].concat();
        match pattern::parse(&bytes, "noise", Capacity::Table) {
            Err(error) => prop_assert!(format!("{error:#}").starts_with("noise:"), "{:#}", error),
            Ok(Contents::Table(_)) => {}
            Ok(Contents::Draft(draft)) => {
                if let Ok(pattern) = draft.resolve(&Overrides::default(), &mut Vec::new()) {
                    prop_assert_eq!(layers_of(&try_read(&written(&pattern, Format::Rle)).unwrap()), layers_of(&pattern));
                }
            }
        }
    }
}

#[test]
fn csv_comes_back_as_it_was_written() {
    let sandbox = Sandbox::new();
    let show = "SELECT *, typeof(price), typeof(vote), typeof(column1), typeof(half) FROM cells ORDER BY x";
    let table = r#"CREATE OR REPLACE TABLE cells AS FROM (VALUES
        (0, 0, E'two\n\nlines', '1.10', 'yes', 7::BIGINT, 0.5::DOUBLE, '=1+1'), (1, 0, E'a\r\nb', '2', 'no', -8, NULL, '''@x')
    ) AS t(x, y, text, price, vote, column1, half, "+");"#;
    sandbox.write("write", format!("{table}\n.save a.csv\n{show}"));
    let written = sandbox.ok("ducklife sql --format json < write");
    assert_eq!(sandbox.ok(&format!("ducklife sql -p a.csv --format json '{show}'")), written);

    sandbox.write("latin.csv", b"x,y,name\n1,2,caf\xe9\n");
    sandbox.fails("ducklife run latin.csv", 1, "not UTF-8");
}

#[test]
fn text_that_starts_like_a_formula_is_defused_in_every_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("=name.rle", "#N =HYPERLINK(1)\n#CXRLE Pos=-5,0\no!");
    sandbox.write("in.csv", "x,y,note\n-5,0,@SUM(1)\n");
    for (line, expected) in [
        ("sql --format csv \"SELECT name, -5 FROM read_patterns('*.rle')\"", "\n'=HYPERLINK(1),-5\n"),
        ("identify --format csv =name.rle", "\n'=name.rle,"),
        ("run in.csv -o out.csv && cat out.csv", "\n-5,0,'@SUM(1)\n"),
    ] {
        assert_mentions(sandbox.ok(&format!("ducklife {line}")), expected);
    }
}

#[test]
fn a_stock_step_leaves_out_a_files_further_columns_but_never_a_stored_boards() {
    let sandbox = Sandbox::new();
    sandbox.write("noted.csv", "x,y,remarks\n0,0,left\n1,0,\n2,0,right\n");
    for line in ["run noted.csv -g 1 --print", "jump noted.csv -g 1 --print", "sql -p noted.csv '.step\n.show'"] {
        let ran = sandbox.run(&format!("ducklife {line}"));
        assert_eq!(ran.stdout, "O\nO\nO\n", "{}", ran.stderr);
        assert_mentions(ran.stderr, "`remarks`, which is left out");
    }
    sandbox.ok("ducklife run noted.csv --db kept.duckdb");
    sandbox.fails("ducklife run --db kept.duckdb -g 1", 1, "would lose the column `remarks`");
    sandbox.fails("printf 'x,y,state\\n0,0,0\\n1,0,1' | ducklife run - -g 1", 1, "would lose the column `state`");
}
