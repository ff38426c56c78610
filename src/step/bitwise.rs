//! The step that works on tiles of bits. `docs/steps.md` explains it.

use anyhow::{Context, Result, ensure};

use super::batch::{Batch, ONE_THREAD_ROWS};
use crate::db::sql::{filled, or_null, sql_file};
use crate::db::tables::Board;
use crate::geometry::Edges;
use crate::lexer;
use crate::rule::Totalistic;

/// The pieces as one ordinary step. A batch runs the same pieces, but packs and unpacks only once.
pub const TEXT: &str = concat!(
    sql_file!("bitwise/setup.sql"),
    "\nWITH tiles AS (\n",
    sql_file!("bitwise/pack.sql"),
    "),\n\nnext AS (\n",
    sql_file!("bitwise/step.sql"),
    ")\n\n",
    sql_file!("bitwise/unpack.sql"),
);

pub fn batch() -> Batch {
    let tiles = "SELECT generation, x, y, r0, r1, r2, r3 FROM temp.main.ducklife_batch WHERE y IS NOT NULL";
    Batch {
        start: sql_file!("bitwise/pack.sql"),
        input: "tiles",
        columns: "x, y, r0, r1, r2, r3".to_string(),
        step: sql_file!("bitwise/step.sql").to_string(),
        summary: sql_file!("bitwise/summary.sql"),
        stats: sql_file!("bitwise/stats.sql"),
        cells: format!("WITH next AS ({tiles})\n{}", sql_file!("bitwise/unpack.sql")),
        speed: 64.0,
        one_thread_cells: 8 * ONE_THREAD_ROWS,
        most_cells: u64::MAX,
        margin: 128,
        may_explode: false,
    }
}

pub fn macro_names() -> Vec<String> {
    let tokens: Vec<_> = lexer::code(concat!(sql_file!("bitwise/setup.sql"), sql_file!("bitwise/board.sql"))).collect();
    tokens.windows(2).filter(|pair| pair[0].is("MACRO")).map(|pair| pair[1].text.to_string()).collect()
}

/// The macros for the rule and the board, if the step, which may be an edited copy, calls them.
pub fn macros(step: &str, board: &Board) -> Result<String> {
    if !lexer::mentions(step, &["tile_fate", "tile_columns", "tile_row_part", "tile_seams"]) {
        return Ok(String::new());
    }
    let Board { ref rule, topology, .. } = *board;
    let counts = rule.life_like().filter(|rule| !rule.lives(0)).and_then(|rule| rule.totalistic());
    let counts = counts.with_context(|| format!("tiles cannot compute {rule}, which is not totalistic, or has B0"))?;
    ensure!(
        matches!(topology.edges(), Edges::Dead | Edges::TORUS),
        "tiles know the plane, dead edges and the plain torus, but not a {topology}; leave out --step"
    );
    Ok(filled!(
        "bitwise/board.sql",
        fate = fate(counts),
        width = or_null(topology.width()),
        height = or_null(topology.height()),
        is_torus = topology.edges() == Edges::TORUS,
    ))
}

/// The rule as a sum of products, with a product for each 3x3 total at which a cell can live.
fn fate(counts @ Totalistic { birth, survival }: Totalistic) -> String {
    if counts == Totalistic::LIFE {
        // The total is 3 or 4 where its third bit differs from both below it.
        return "xor(bit1, bit2) & xor(bit0, bit2) & (bit0 | alive)".to_string();
    }
    let product = |total: u32| {
        let state = match (birth >> total & 1, survival << 1 >> total & 1) {
            (0, 0) => return None,
            (0, _) => " & alive",
            (_, 0) => " & (~alive)",
            _ => "",
        };
        // No total is above 9, so not every bit need be looked at.
        let telling: &[u32] = match total {
            0 | 1 => &[0, 1, 2, 3],
            8 | 9 => &[0, 3],
            _ => &[0, 1, 2],
        };
        let bits: Vec<_> =
            telling.iter().map(|bit| format!("({}bit{bit})", if total >> bit & 1 == 1 { "" } else { "~" })).collect();
        Some(format!("({}{state})", bits.join(" & ")))
    };
    (0..=9).filter_map(product).reduce(|sum, product| format!("{sum} | {product}")).unwrap_or("0::BIGINT".to_string())
}
