//! The viewer and the shell, driven through a pseudo-terminal.

use base64::Engine;
use vt100::Color;

use crate::pty::status;
use crate::screen::*;
use crate::storage::meddle;
use crate::support::*;

#[test]
fn pause_toggle_step_quit_and_the_terminal_is_restored() {
    let sandbox = Sandbox::new();
    let mut viewer = start(&sandbox, "exec ducklife block");
    viewer.until("it play", |screen| status(screen, "gen") > Some(3)).sees("ms/step").send(" ").sees("paused");
    viewer.send("r").sees("gen 0 ").send("c").sees("live 0 ");
    viewer.send(&click((39, 11))).send(&click((40, 11))).send("l\r").sees("live 3 ").has_cells("0,1 1,1 2,1");
    viewer.send("n").sees("gen 1  live 3 ").send("q").sees("unsaved edits").send("y");
    assert_eq!(viewer.ends(), 0);
}

#[test]
fn with_no_arguments_there_is_something_to_watch() {
    let sandbox = Sandbox::new();
    let mut viewer = start(&sandbox, "exec ducklife");
    viewer.sees("Gosper glider gun").until("a glider", |screen| status(screen, "gen") > Some(30)).send("q");
    assert_eq!(viewer.ends(), 0);
    view(&sandbox, "--wrap --seed 1").asks("SELECT width || 'x' || height || edges FROM board", "80x44torus");
}

#[test]
fn the_terminal_is_restored_after_ctrl_c_and_sigterm() {
    let sandbox = Sandbox::new();
    assert_eq!(view(&sandbox, "glider").send(CTRL_C).ends(), 130);
    let mut viewer = view(&sandbox, "glider");
    signal(viewer.process(), libc::SIGTERM);
    assert_eq!(viewer.ends(), 143);
}

#[test]
fn closing_the_terminal_ends_the_viewer_even_if_it_was_told_to_ignore_that() {
    for line in ["exec ducklife --paused", "trap '' HUP; exec ducklife --paused"] {
        let (sandbox, pair) = (Sandbox::new(), portable_pty::native_pty_system().openpty(Default::default()).unwrap());
        let mut command = portable_pty::CommandBuilder::from_argv(["sh", "-c", line].map(Into::into).to_vec());
        sandbox.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        command.cwd(sandbox.root());
        let mut viewer = pair.slave.spawn_command(command).unwrap();
        let mut output =
            std::io::BufRead::split(std::io::BufReader::new(pair.master.try_clone_reader().unwrap()), 0x1b);
        assert!(output.any(|code| String::from_utf8_lossy(&code.unwrap()).contains("paused")));
        drop((output, pair));
        wait_until("the viewer ends", || viewer.try_wait().unwrap().is_some());
    }
}

#[test]
fn the_terminal_is_restored_before_a_panic_is_reported() {
    const MARK: &str = "DUCKLIFE_TEST_PANICS";
    if std::env::var_os(MARK).is_some() {
        let _terminal = ducklife::tui::Terminal::take().unwrap();
        panic!("on purpose");
    }
    let this_test = "viewer::the_terminal_is_restored_before_a_panic_is_reported";
    let line = format!(
        "{MARK}=1 RUST_BACKTRACE=0 exec '{}' --exact {this_test} --nocapture",
        std::env::current_exe().unwrap().display()
    );
    let sandbox = Sandbox::new();
    let mut program = start(&sandbox, &line);
    assert_eq!(program.sees("on purpose").ends(), 101);
    assert!(program.transcript().contains("\x1b[?1049h") && program.screen().contents().contains("on purpose"));
}

#[test]
fn unsaved_edits_are_asked_about_once_and_ctrl_c_twice_always_leaves() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer.send("\r").sees("live 6 ").send("q").sees("unsaved edits").send("n").loses("unsaved edits");
    viewer.send("wmine.rle\r").sees("saved mine.rle").send("wmine.rle\r").sees("Replace mine.rle?").send("nq");
    assert_eq!((viewer.ends(), load(sandbox.path("mine.rle")).cells.population()), (0, 6));

    let mut viewer = view(&sandbox, "glider");
    viewer
        .send("\r:SELECT sum(hash(range)) FROM range(1000000000000)\r")
        .sees("running")
        .send(CTRL_C)
        .sees("unsaved edits");
    assert_eq!(viewer.send(CTRL_C).ends(), 130);
}

#[test]
fn a_glider_leaves_a_trail_that_can_be_switched_off() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer.send(&"n".repeat(12)).sees("gen 12 ").looks_like("trail");
    let has_dots = |screen: &vt100::Screen| screen.rows(0, 80).take(22).any(|row| row.contains(['⠛', '⣤', '⣿']));
    viewer.until("a trail", has_dots).send("t").until("no trail", |screen| !has_dots(screen));
}

#[test]
fn colours_suit_the_terminal_and_the_trail_fades() {
    let sandbox = Sandbox::new();
    let colours = |environment: &str| {
        let mut viewer = start(&sandbox, &format!("{environment} exec ducklife --paused --soup 60x30 --seed 1"));
        let screen = viewer.sees("paused").send(&"n".repeat(9)).sees("gen 9 ").screen();
        let cells = (0..22)
            .flat_map(|row| (0..80).map(move |column| (row, column)))
            .filter_map(|(row, column)| screen.cell(row, column));
        let mut shades: Vec<_> =
            cells.filter(|cell| cell.contents() == " ").map(|cell| format!("{:?}", cell.bgcolor())).collect();
        shades.sort();
        shades.dedup();
        (screen.cell(0, 0).unwrap().bgcolor(), shades.len() - 1)
    };
    assert_eq!(colours("COLORTERM=truecolor"), (Color::Rgb(13, 17, 23), 4));
    assert_eq!(colours("COLORTERM=truecolor COLORFGBG='0;15'"), (Color::Rgb(253, 252, 248), 4));
    assert_eq!(colours(""), (Color::Idx(233), 3));
    assert_eq!(colours("NO_COLOR=1"), (Color::Default, 0));
}

#[test]
fn cells_are_coloured_by_an_extra_column() {
    let sandbox = Sandbox::new();
    let mut viewer = start(&sandbox, "COLORTERM=truecolor exec ducklife --paused blinker --step immigration");
    let screen = viewer.sees("paused").screen();
    assert_eq!(
        [40, 41].map(|column| screen.cell(11, column).unwrap().fgcolor()),
        [Color::Rgb(255, 214, 51), Color::Rgb(77, 171, 247)]
    );
}

#[test]
fn zoom_goes_from_large_cells_to_many_cells_a_dot_and_a_board_shows_its_edge() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "gosper-glider-gun --board 50x21");
    viewer.looks_like("half_blocks").send("+").sees("2:1").looks_like("large_cells");
    viewer.send("--").sees("1:2").looks_like("braille").send("--").sees("1:8").looks_like("many_cells_a_dot");
}

#[test]
fn the_view_pans_zooms_at_the_pointer_fits_and_follows() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    let shows_at = |(column, row): (u16, u16)| {
        move |screen: &vt100::Screen| screen.cell(row, column).unwrap().contents().contains(['▄', '█'])
    };
    viewer
        .until("the block", shows_at((39, 10)))
        .send(&drag(2, (30, 10), (10, 4)))
        .until("it dragged", shows_at((19, 4)));
    viewer.send(&mouse(64, (19, 5), true).repeat(2)).sees("4:1").until("it under the pointer", shows_at((18, 4)));
    viewer.send(&"L".repeat(40)).loses("█").send("nf").sees("gen 1  live 4 ").sees("█");

    let mut viewer = view(&sandbox, "glider");
    viewer.send("g4000\r").sees("gen 4000 ").until("it gone", |screen| !screen.contents().contains(['▀', '▄', '█']));
    viewer
        .send("Fn")
        .sees("gen 4001 ")
        .sees("following")
        .until("it followed", |screen| screen.contents().contains(['▀', '▄', '█']));
}

#[test]
fn back_undo_redo_and_go_to_keep_one_timeline() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "r-pentomino");
    viewer
        .send("b")
        .sees("nothing comes before")
        .send("g1103\r")
        .sees("gen 1103  live 116 ")
        .send("b")
        .sees("gen 1102  live 118 ");
    viewer.send("g821\r").sees("gen 821  live 319 ").asks("SELECT 'last ' || max(generation) FROM stats", "last 821");
    viewer
        .send("u")
        .sees("gen 0  live 5 ")
        .send("U")
        .sees("gen 821 ")
        .send("c")
        .sees("gen 0  live 0 ")
        .send("u")
        .sees("gen 821  live 319 ");

    let mut viewer = view(&sandbox, "glider --step age --record");
    viewer.send("g9\r").sees("stepping by SQL").sees("gen 9 ").send("uU").send("n").sees("gen 10 ");
    viewer.asks("SELECT count(*) || ' rows to age ' || max(age) FROM history", "55 rows to age 3");
}

#[test]
fn a_fast_drag_leaves_no_gaps_and_is_undone_whole() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send(&drag(0, (5, 2), (64, 5)))
        .sees("live 64 ")
        .asks("SELECT count(DISTINCT x) || ' columns' FROM cells WHERE y < 0", "60 columns");
    viewer
        .send("u")
        .sees("live 4 ")
        .send(&drag(2, (0, 0), (0, 0)))
        .sees("live 5 ")
        .has_cells("-39,-20 0,0 1,0 0,1 1,1");
}

#[test]
fn painting_works_while_the_board_runs() {
    let sandbox = Sandbox::new();
    view(&sandbox, "block").send(" ").sees("▶").send(&drag(0, (5, 2), (7, 2))).sees("live 7 ");
}

#[test]
fn a_pattern_is_searched_previewed_turned_and_stamped() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer.send("cpguy").sees("search: guy").sees("live 0 ").looks_like("pattern_menu");
    viewer.send("\r").sees("rotate").send("rf").send(&mouse(35, (50, 11), true)).sees("(11, 1)").looks_like("stamp");
    viewer.send(&click((50, 11))).sees("live 5 ").has_cells("12,0 10,1 12,1 11,2 12,2");
    viewer.send("ppulsar\t").sees("unsaved edits?").send("y").sees("live 48 ");
}

#[test]
fn the_rule_menu_takes_a_name_or_notation() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send("mseeds")
        .sees("nothing survives")
        .looks_like("rule_menu")
        .send("\rn")
        .sees("gen 1  live 8 ")
        .sees("B2/S");
    viewer
        .send("mW1")
        .sees("even numbers")
        .send("\x7f\x7fB2-a/S12\r")
        .loses("search")
        .sees("B2-a/S12")
        .send("u")
        .loses("B2-a");
}

#[test]
fn rle_is_pasted_copied_and_opened() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send("c")
        .send(&paste("x = 3, y = 1, rule = B36/S23\r3o!"))
        .sees("placing it changes the rule")
        .send("\r")
        .sees("live 3 ");
    viewer.send("y").sees("copied");
    let transcript = viewer.transcript();
    let copied = transcript.split_once("\x1b]52;c;").unwrap().1.split(['\x1b', '\x07']).next().unwrap();
    assert!(base64::engine::general_purpose::STANDARD.decode(copied).unwrap().ends_with(b"rule = B36/S23\n3o!\n"));
    sandbox.write("two words.rle", "#N \x1b[31mred\x1b]0;x\x07\n7o!");
    viewer.send("omissing\r").sees("no such file").send("otwo words.rle\r").sees("unsaved edits?");
    viewer.send("y").sees("live 7 ").sees("\\u{1b}[31mred");
}

#[test]
fn bad_pastes_and_tiny_windows_harm_nothing() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer
        .send(&paste("quit, clear,\nand so on"))
        .sees("no pattern found")
        .send(&paste("999999999999o!"))
        .sees("100 million");
    viewer
        .send(&paste(&"ob".repeat(300_000)))
        .sees("open that with o")
        .send(":")
        .send(&paste(&"x".repeat(200_000)))
        .sees("too much");
    viewer.send(ESC).loses("life>");
    for (keys, sign) in [("?", "Keys"), ("p", "Patterns"), (":", "life>"), ("si", "How it works"), ("g", "go to")] {
        viewer.send(keys).sees(sign).resize(24, 6).until("a small screen", |screen| status(screen, "gen").is_some());
        viewer.resize(5, 2).sees("Windo").resize(80, 24).sees(sign).send(ESC).loses(sign);
    }
    viewer
        .resize(120, 40)
        .until("a large screen", |screen| screen.rows(0, 120).nth(38).unwrap().contains("gen 0  live 5 "));
    assert_eq!(viewer.send("q").ends(), 0);
}

#[test]
fn the_console_shows_lights_and_pins_results() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "blinker");
    viewer
        .send(":SELECT x, y, NULL AS a, 'NULL' AS b, chr(27) || '[2J' AS c FROM\r")
        .send("neighbour_counts WHERE n = 3 ORDER BY y\r");
    viewer.sees("SQL: 2 rows").sees("▒").looks_like("console").send("\x10").sees("pinned").send(ESC).loses("life>");
    viewer.send("n").sees("gen 1 ").sees("▒█▒").send(ESC).loses("pinned").loses("▒");
    viewer
        .send(":FROM range(5000)\r")
        .sees("cut after the first 1000 rows")
        .send(PAGE_DOWN)
        .sees("rows 7-")
        .send(UP)
        .sees("life> FROM range(5000)");
}

#[test]
fn a_write_in_the_console_shows_at_once_and_can_be_undone() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .asks("DELETE FROM cells WHERE x = 0", "2 rows changed")
        .sees("live 2 ")
        .asks("DELETE FROM deltas", "8 rows changed")
        .sees("custom");
    viewer.send("u").sees("B3/S23").send("un").sees("gen 1  live 4 ").asks("FROM nowhere", "Catalog Error");
}

#[test]
fn escape_interrupts_a_query_and_then_closes_the_console() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "block");
    viewer
        .send(":SELECT sum(hash(range)) FROM range(1000000000000)\r")
        .sees("running")
        .send(ESC)
        .sees("interrupted")
        .loses("running");
    viewer.send(ESC).loses("life>").send("n").sees("gen 1 ");
}

#[test]
fn the_step_is_shown_and_edited_and_a_broken_edit_changes_nothing() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "blinker");
    viewer.send("s").sees("step: life").looks_like("step_pane");
    sandbox.write("editor", "sed -i.old 's/WHERE n = 3/WHERE m = 1/' \"$1\"");
    viewer.send("e").sees("Referenced").sees("step: life").send("n").sees("gen 1  live 3 ");
    sandbox.write("editor", "sed -i.old 's/WHERE m/WHERE n/' \"$1\"");
    viewer.send("e").sees("rule: this is B1/S12").send("n").sees("gen 2  live 9 ");
    viewer.send("q").sees("unsaved edits").send("wmine.sql\r").sees("saved mine.sql");
    assert_eq!(viewer.send("q").ends(), 0);
    assert_mentions(String::from_utf8(sandbox.read("mine.sql")).unwrap(), "WHERE n = 1");
}

#[test]
fn a_step_file_reloads_on_save() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.sql", "FROM cells");
    let mut viewer = view(&sandbox, "block --step mine.sql");
    sandbox.write("mine.sql", "SELECT x / 3 AS x, y FROM cells");
    viewer.sees("whole numbers").send("n").sees("gen 1  live 4 ");
    sandbox.write("mine.sql", "FROM cells WHERE x = 0");
    viewer
        .loses("whole numbers")
        .send("n")
        .sees("gen 2  live 2 ")
        .send("i")
        .sees("1/2")
        .send(RIGHT)
        .sees("2/2: the rule");
}

#[test]
fn how_it_works_has_five_pages_on_the_users_own_board() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer.send("i");
    for (page, rows) in [
        ("cells", "5 rows on"),
        ("deltas", "8 rows:"),
        ("neighbours", "40 rows on"),
        ("counts", "22 rows on"),
        ("rule", "5 rows on"),
    ] {
        viewer.sees(rows).looks_like(&format!("lesson_{page}")).send(RIGHT);
    }
}

#[test]
fn help_lists_the_keys() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "glider");
    viewer.send("?").sees("Keys").looks_like("help").send(&PAGE_DOWN.repeat(3)).sees("the rule menu");
}

#[test]
fn a_paused_viewer_shares_its_file() {
    let sandbox = Sandbox::new();
    let mut viewer = view(&sandbox, "blinker --db life.duckdb");
    viewer.send("n").sees("gen 1 ");
    meddle(&sandbox, "life.duckdb", "INSERT INTO cells VALUES (9, 9), (10, 9), (9, 10)");
    viewer.sees("live 6 ");
    sandbox.ok("ducklife run --db life.duckdb -g 10");
    viewer.sees("gen 11  live 7 ");
    let mut holder = None;
    wait_until("the file is free", || {
        duckdb::Connection::open(sandbox.path("life.duckdb")).map(|file| holder = Some(file)).is_ok()
    });
    viewer.send("n").sees("locked by another process");
    drop(holder);
    assert_eq!(viewer.send("n").sees("gen 12 ").send("q").ends(), 0);
    assert_mentions(sandbox.ok("ducklife run --db life.duckdb"), "generation 12: 7 live cells");
}

#[test]
fn the_shell_has_multi_line_statements_completion_and_history() {
    let sandbox = Sandbox::new();
    let mut shell = start(&sandbox, "exec ducklife sql -p glider --db life.duckdb");
    shell
        .sees("life>")
        .send("SELECT 40 + count(*)\r")
        .send("FROM neighbour_c\t")
        .sees("FROM neighbour_counts")
        .send(";\r")
        .sees("62");
    sandbox.ok("ducklife run --db life.duckdb -g 4");
    let prompt = |screen: &vt100::Screen| screen.contents().trim_end().ends_with("life>");
    shell
        .until("a prompt", prompt)
        .send("oops;\r")
        .sees("error")
        .until("a prompt", prompt)
        .send(".st\t\r")
        .sees("generation 5:");
    assert_eq!(shell.until("a prompt", prompt).send("\x04").ends(), 0);
    start(&sandbox, "exec ducklife sql").sees("life>").send(&UP.repeat(2)).sees("life> oops;");
}

#[test]
fn a_long_run_shows_a_progress_bar() {
    let sandbox = Sandbox::new();
    let mut run = start(&sandbox, "exec ducklife run pulsar -g 1e9");
    assert_eq!(run.sees("of 1,000,000,000").send(CTRL_C).sees("interrupted at generation").ends(), 130);
}

#[test]
fn ctrl_z_and_sigtstp_give_the_terminal_back_until_the_job_is_resumed() {
    let sandbox = Sandbox::new();
    let mut shell = start(&sandbox, "PS1='ready ' exec bash --norc -i");
    shell.sees("ready").send("sh -c 'echo $$ > pid; exec ducklife --paused glider'\r").sees("gen 0 ");
    let process = String::from_utf8(sandbox.read("pid")).unwrap().trim().parse().unwrap();
    for by_key in [true, false] {
        if by_key {
            _ = shell.send("\x1a")
        } else {
            signal(process, libc::SIGTSTP)
        }
        shell
            .until("the shell", |screen| !screen.alternate_screen() && screen.contents().trim_end().ends_with("ready"));
        assert_eq!(shell.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        shell.send("fg\r").sees("gen 0 ");
    }
    shell.send("n").sees("gen 1 ").send("q").loses("gen 1 ");
}

#[test]
fn a_flood_of_keys_is_read_to_its_end() {
    view(&Sandbox::new(), "glider").send(&format!("{}n", "t".repeat(3000))).sees("gen 1 ");
}

#[test]
fn ctrl_u_only_deletes() {
    view(&Sandbox::new(), "glider").send(":junk\x15\x15SELECT 6 * 7\r").sees(" 42");
}
