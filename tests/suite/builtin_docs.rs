//! Holds the generated parts of docs/builtins.md current. `UPDATE_FIXTURES=1` rewrites them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Mutex;

use multiprogs::analysis::Game;
use multiprogs::builtins::Standalone;
use multiprogs::format::Progs;
use multiprogs::inspect::Listing;
use multiprogs::world;

use crate::support::{corpus_folder, is_updating_fixtures, own};

/// Compares what lies between `<!-- NAME -->` and the next `<!-- end -->` with `generated`.
fn hold_current(name: &str, generated: &str) {
    static PAGE_IN_USE: Mutex<()> = Mutex::new(());
    let _turn = PAGE_IN_USE.lock();
    let path = own("docs/builtins.md");
    let (page, opening) = (fs::read_to_string(&path).unwrap().replace('\r', ""), format!("<!-- {name} -->\n"));
    let (before, rest) = page.split_once(&opening).unwrap();
    let (current, after) = rest.split_once("<!-- end -->").unwrap();
    if is_updating_fixtures() {
        fs::write(path, format!("{before}{opening}{generated}<!-- end -->{after}")).unwrap();
    } else {
        assert!(current == generated, "docs/builtins.md is stale; run this test with UPDATE_FIXTURES=1");
    }
}

fn quoted<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_table_lists_every_builtin() {
    let (linker, standalone) = (world::linker(), Standalone::linker());
    // A later definition replaces an earlier one. Those without a number come last.
    let rows = linker.definitions().iter().map(|builtin| {
        let (number, name) = (builtin.number(), &builtin.names()[0]);
        let game = builtin.game().map_or(String::new(), |game| game.to_string());
        let world = if standalone.definitions().iter().any(|plain| plain.names()[0] == *name) { "" } else { "yes" };
        let row = format!("| {number} | `{name}` | {} | {game} | {world} |\n", quoted(&builtin.names()[1..]));
        ((number.wrapping_sub(1), name, game), row)
    });
    let rows: String = rows.collect::<BTreeMap<_, _>>().into_values().collect();
    hold_current(
        "builtins",
        &format!("| # | Name | Other names | Only for | Needs a world |\n|--:|---|---|---|---|\n{rows}"),
    );

    let extensions: BTreeSet<_> = linker.extensions(Game::NetQuake).collect();
    let lines: Vec<_> = Vec::from_iter(extensions).chunks(4).map(|names| quoted(names.iter().copied())).collect();
    hold_current("extensions", &(lines.join(",\n") + "\n"));
}

#[test]
#[ignore = "needs the corpus, in MULTIPROGS_CORPUS"]
fn what_the_corpus_misses_is_listed() {
    let mut table = "| Server progs | Builtins called | Missing |\n|---|--:|---|\n".to_owned();
    for (game, file) in [("Nexuiz 2.5.2", "nexuiz-progs.dat"), ("Nuclide 0306170", "nuclide-progs.dat")] {
        let path = corpus_folder().join(file);
        let progs = Progs::parse(&fs::read(path).unwrap()).unwrap();
        let called = Listing::new(&progs).builtins(&world::linker());
        let missing = called.iter().filter(|builtin| builtin.provided_as.is_none());
        let missing: Vec<_> =
            missing.map(|builtin| format!("#{} {}", builtin.number, builtin.name).trim().to_owned()).collect();
        table += &format!("| {game} | {} | {} |\n", called.len(), quoted(&missing));
    }
    hold_current("missing", &table);
}
