//! Building in the viewer: selections, pieces, and where patterns come from.

use ducklife::geometry::CellSet;
use ducklife::pattern::Pattern;

use crate::pty::Pty;
use crate::screen::*;
use crate::support::*;

/// The button of a drag with Ctrl held.
const SELECTING: u8 = 16;

impl Pty {
    /// Moves the piece in hand to a character of the screen, and places it there.
    fn places_at(&mut self, at: (u16, u16)) -> &mut Self {
        self.sees("Enter place").send(&mouse(35, at, true)).send(&click(at)).loses("Enter place")
    }
}

fn population_after(pattern: &Pattern, generations: u64) -> u128 {
    jumped(pattern.clone(), generations, &Default::default()).cells.population()
}

#[test]
fn two_guns_are_set_against_each_other_shifted_in_phase_saved_and_opened_again() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer.resize(110, 24).send("cpgosper-g\r").places_at((25, 5)).sees("live 36 ");
    viewer.send(&drag(SELECTING, (2, 1), (50, 9))).sees("49x18").send("y").sees("copied");
    viewer.send("Pf").places_at((80, 5)).sees("live 72 ").send("wsame.rle\r").sees("saved");
    viewer.send(&drag(SELECTING, (55, 1), (105, 9))).sees("51x18").send("nnn").send(ESC).loses("51x18");
    viewer.sees("gen 0 ").send("wshifted.rle\r").sees("saved shifted.rle").send("q");
    assert_eq!(viewer.ends(), 0);

    let [same, shifted] = ["same.rle", "shifted.rle"].map(|name| load(sandbox.path(name)));
    let (left, right): (Vec<_>, Vec<_>) = cells_of(&same).iter().partition(|cell| cell.x < 0);
    let later = jumped(Pattern::of(CellSet::from_iter(right)), 3, &Default::default());
    assert_eq!(cells_of(&shifted), cells_of(&later).iter().chain(left).collect());
    // Apart, two guns would have made 1,000 cells of gliders by then.
    assert_ne!(population_after(&same, 3000), population_after(&same, 0) + 1000);
    let population = cells_of(&shifted).population();
    view(&sandbox, "shifted.rle")
        .sees(&format!("live {population} "))
        .send("g3000\r")
        .sees(&format!("live {} ", ducklife::text::grouped(population_after(&shifted, 3000))));
}

#[test]
fn each_change_to_a_selection_is_one_undo_and_keeps_the_extra_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("board.csv", "x,y,age\n0,0,5\n1,0,6\n2,0,7\n9,4,8\n");
    let rows = "SELECT '<' || string_agg(concat_ws(',', x, y, age), ' ' ORDER BY y, x) || '>' FROM cells";
    let mut viewer = view(&sandbox, "board.csv --step age");
    // The cursor starts in the middle, at (5, 2).
    viewer.send("hhhhhkkvll").sees("3x1").asks("SELECT 'sum ' || sum(age) FROM selection", "sum 18");
    for (keys, changed) in [
        ("f", "<0,0,7 1,0,6 2,0,5 9,4,8>"),
        ("c", "<9,4,8>"),
        ("C", "<0,0,5 1,0,6 2,0,7>"),
        ("d", "<9,4,8>"),
        ("r", "<1,-1,5 1,0,6 1,1,7 9,4,8>"),
        ("mjj\r", "<1,1,5 1,2,6 1,3,7 9,4,8>"),
    ] {
        if keys.starts_with('m') {
            viewer.send("U");
        }
        viewer.send(keys).asks(rows, changed).send(if keys.starts_with('m') { "uu" } else { "u" });
        viewer.asks(rows, "<0,0,5 1,0,6 2,0,7 9,4,8>");
    }
    viewer
        .send("P")
        .sees("Enter place")
        .send("nj\r")
        .asks("SELECT 'oldest ' || count(*) FROM cells WHERE age = 7", "oldest 2");
}

#[test]
fn a_selection_is_identified_and_filled_at_random() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "xq4_153");
    viewer.send("Vi").sees("glider").sees("c/4").send(ESC).loses("3x3");
    viewer.send(&drag(SELECTING, (0, 0), (19, 4))).sees("20x10").send("R");
    viewer.asks(
        "SELECT count(*) BETWEEN 20 AND 160 AND count(*) + 5 = (SELECT count(*) FROM cells) FROM selection",
        "true",
    );
}

#[test]
fn an_apgcode_is_a_pattern_anywhere() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ok("ducklife run xs4_33 --print; ducklife jump xp2_7 -g 1 --print"), "OO\nOO\nOOO\n");
    assert_mentions(sandbox.ok("ducklife identify xp15_4r4z4r4"), "pentadecathlon");
    sandbox.fails("ducklife run xs4_3!", 1, "xs4_3!");
    view(&sandbox, "block").send("pxs6_696\t").sees("live 6 ");
}

#[test]
fn folders_of_patterns_are_in_the_menu_and_paths_are_completed() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/lines/seven.rle", "7o!");
    sandbox.write("mine/lines/several.rle", "9o!");
    assert_mentions(sandbox.ok("ducklife run --patterns mine seven"), "7");
    let mut viewer = view(&sandbox, "block --patterns mine");
    viewer.send("pseven").sees("lines/seven").send("\t").sees("live 7 ");
    viewer.send("omi\t\t\t").sees("seven.rle  several.rle").send("r\t\r").sees("live 9 ");
}

#[test]
fn a_gif_from_the_viewer_has_the_whole_run() {
    let sandbox = Sandbox::new();
    view(&sandbox, "glider").send("nnnnnnn").sees("gen 7 ").send("wrun.gif\r").sees("saved run.gif").sees("gen 7 ");
    let file = sandbox.read("run.gif");
    assert_eq!(gif::DecodeOptions::new().read_info(&file[..]).unwrap().into_iter().count(), 8);
}

#[test]
fn pictures_are_cropped_and_scaled() {
    let sandbox = Sandbox::new();
    let gun = "ducklife jump gosper-glider-gun -g 30000 --crop 0,0,39,9";
    sandbox.ok(&format!("{gun} --scale 3 -o gun.png; {gun} --scale 1/2 -o gun.gif"));
    let (png, gif) = (sandbox.read("gun.png"), sandbox.read("gun.gif"));
    let gif = gif::DecodeOptions::new().read_info(&gif[..]).unwrap();
    assert_eq!(png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap().info().size(), (120, 30));
    assert_eq!((gif.width(), gif.height()), (20, 5));
    sandbox.fails("ducklife run glider --crop 0,0,3,3", 2, "are for pictures");
}
