//! Running users' statements that write, so that they stay inside the transaction and replace nothing of ours.

use anyhow::{Result, ensure};
use duckdb::arrow::array::RecordBatch;

use crate::db::Transaction;
use crate::db::sql::locate_in;
use crate::db::tables::catalog::{self, Catalog, Macro};
use crate::db::tables::macros;
use crate::lexer::{self, Statement, Token};

/// What a statement may have written to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The rows of `cells`, and nothing else.
    Cells,
    Anything,
}

impl Scope {
    pub fn of(statement: &str) -> Scope {
        let tokens: Vec<_> = lexer::code(statement).collect();
        let rest = match &tokens[..] {
            [verb, word, rest @ ..] if verb.is_one_of(&["INSERT", "DELETE"]) && word.is_one_of(&["INTO", "FROM"]) => {
                rest
            }
            [verb, rest @ ..] if verb.is("UPDATE") => rest,
            _ => &[],
        };
        let is_cells =
            rest.first().is_some_and(|table| table.is("cells")) && !rest.get(1).is_some_and(|next| next.is("."));
        // A CTE may write too.
        if is_cells && !rest.iter().any(|token| token.is("WITH")) { Scope::Cells } else { Scope::Anything }
    }
}

/// The names of a result's columns, and its rows.
pub type Answer = (Vec<String>, Vec<RecordBatch>);

/// Returns the last statement's result. `reserved` are macros that they must leave alone, beyond the usual ones.
pub fn run(tx: &Transaction, statements: &[Statement], reserved: &[String]) -> Result<Answer> {
    statements.iter().try_for_each(|statement| check_allowed(&lexer::code(statement.text).collect::<Vec<_>>()))?;
    let tokens: Vec<_> = statements.iter().flat_map(|statement| lexer::code(statement.text)).collect();
    let mentions = |keywords: &[&str]| tokens.iter().any(|token| token.is_one_of(keywords));
    let macros_before = mentions(&["MACRO", "FUNCTION", "IMPORT"]).then(|| catalog::macros(tx)).transpose()?;
    let catalog_before = tokens.iter().any(|token| token.names("rule_table")).then(|| Catalog::read(tx)).transpose()?;

    tx.is_suspect.set(true);
    let mut answer = Answer::default();
    for &statement in statements {
        let run = || {
            let mut prepared = tx.raw().prepare(statement.text)?;
            let batches = prepared.stream_arrow([])?;
            let columns = batches.get_schema().fields().iter().map(|field| field.name().clone()).collect();
            Ok((columns, batches.collect::<duckdb::Result<_>>()?))
        };
        if statements.len() > 1 || may_insert_twice(&tokens) {
            tx.use_threads(false)?;
        }
        answer = run().map_err(|error| locate_in(statement, statement.text, error))?;
        if Scope::of(statement.text) == Scope::Anything {
            tx.check_settings()?;
        }
    }

    if let Some(before) = catalog_before {
        let after = Catalog::read(tx)?;
        for view in macros::RULE_VIEWS {
            let is_intact = before.temporary_oid(view).is_none_or(|oid| after.temporary_oid(view) == Some(oid));
            ensure!(is_intact, "`{view}` follows board.rule; change that instead: UPDATE board SET rule = 'B36/S23'");
        }
    }
    if macros_before.is_some() || (mentions(&["CREATE", "ALTER"]) && tx.file_name.is_some()) {
        let after = catalog::macros(tx)?;
        Catalog::read(tx)?.check_macros(&after)?;
        let before = macros_before.as_ref().unwrap_or(&after);
        let is_ours = |found: &&Macro| macros::is_ours(&found.name) || reserved.contains(&found.name);
        let changed =
            before.iter().chain(&after).filter(is_ours).find(|ours| before.contains(ours) != after.contains(ours));
        if let Some(Macro { name, .. }) = changed {
            anyhow::bail!("the macro `{name}` is one of ducklife's own; give yours another name");
        }
    }
    Ok(answer)
}

/// See [`Transaction`]: only an insert that follows another can be hidden.
fn may_insert_twice(tokens: &[Token]) -> bool {
    let count = |keywords: &[&str]| tokens.iter().filter(|token| token.is_one_of(keywords)).count();
    count(&["INSERT", "CREATE", "COPY"]) > 1 || count(&["EXECUTE", "IMPORT", "DATABASE"]) > 0
}

fn check_allowed(tokens: &[Token]) -> Result<()> {
    // EXPLAIN ANALYZE runs what follows it, perhaps after options in brackets.
    let mut rest = tokens;
    while rest.first().is_some_and(|token| token.is_one_of(&["EXPLAIN", "ANALYZE", "ANALYSE", "VERBOSE", "("])) {
        let options = if rest[0].is("(") { rest.iter().position(|token| token.is(")")) } else { None };
        rest = &rest[options.unwrap_or(0) + 1..];
    }
    let Some(first) = rest.first() else { return Ok(()) };
    ensure!(
        !first.is_one_of(&["BEGIN", "START", "COMMIT", "END", "ABORT", "ROLLBACK"]),
        "each statement is a transaction of its own here, so {} is not available",
        first.text.to_uppercase()
    );
    let is_about_databases =
        first.is_one_of(&["ATTACH", "DETACH"]) || (first.is("ALTER") && rest.iter().any(|token| token.is("DATABASE")));
    let names_ours = rest.iter().any(|token| token.names("life") || token.names("memory"));
    ensure!(!(is_about_databases && names_ours), "the databases `life` and `memory` hold the board, and must stay");
    Ok(())
}
