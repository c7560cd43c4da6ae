//! The cvars and extensions in src/target/engines, against those that the engines have.

use std::collections::BTreeSet;
use std::fs;

use multiprogs::target::Target;

use super::{Engine, FORKS, RECORDED};
use crate::check::shown;
use crate::support::{own, write_file};

/// The cvars that depend on the machine or on how a test starts the engine, or are made only after the map has loaded.
const OF_THE_RUN: [&str; 13] = [
    "cmdline",
    "deathmatch",
    "developer",
    "net_address",
    "net_address_ipv6",
    "net_enabled",
    "pr_enable_uriget",
    "qport_",
    "qws_builddate",
    "sv_public",
    "sv_readonlyworld",
    "sys_memsize_physical",
    "sys_memsize_virtual",
];

/// The items of a section of an engine's file, each split after its first word.
fn listed(target: Target, section: &str) -> Vec<(String, String)> {
    let file = fs::read_to_string(own(&format!("src/target/engines/{}.txt", target.name()))).unwrap();
    let items = file.lines().skip_while(|line| *line != section).skip(1).take_while(|line| !line.is_empty());
    items
        .map(|item| item.split_once(' ').unwrap_or((item, "")))
        .map(|(name, rest)| (name.into(), rest.into()))
        .collect()
}

fn names(targets: &[Target], section: &str) -> BTreeSet<String> {
    targets.iter().flat_map(|&target| listed(target, section)).map(|(name, _)| name).collect()
}

impl Engine {
    /// Has a spawn function of ask.qc look at each name and value, and gives the names that it shows.
    fn ask(&self, class: &str, items: impl IntoIterator<Item = (String, String)>) -> BTreeSet<String> {
        let entity = |(name, value)| format!(r#"{{ "classname" "{class}" "message" "{name}" "health" "{value}" }}"#);
        let entities: Vec<_> = items.into_iter().map(entity).collect();
        let world = r#"{ "classname" "worldspawn" }"#;
        write_file(&self.game().join("maps/box.ent"), format!("{world}\n{}\n", entities.join("\n")));
        let printed = self.play("", "");
        assert!(printed.contains("Server spawned"), "{printed}");
        shown(&printed).into_iter().collect()
    }

    fn agrees_on_names(&self) {
        let target = self.target;
        fs::copy(own("tests/fixtures/engines/progs.dat"), self.game().join("progs.dat")).unwrap();
        write_file(&self.game().join("progs/player.mdl"), fs::read(super::shared("client/progs/spike.mdl")).unwrap());

        let asked = names(&RECORDED, "[extensions]").into_iter().map(|name| (name, String::new()));
        assert_eq!(self.ask("extension", asked), names(&[target], "[extensions]"), "{target}");

        let is_number = |default: &str| default.is_empty() || default.parse::<f32>().is_ok();
        let cvars = listed(target, "[cvars]").into_iter();
        let cvars = cvars.filter(|(name, default)| is_number(default) && !OF_THE_RUN.contains(&name.as_str()));
        assert_eq!(self.ask("other_default", cvars), BTreeSet::new(), "{target}");

        // FTE makes any cvar that is asked for. The others list theirs after a column of flags.
        if target != Target::Fte {
            let printed = self.play("", "echo LIST\ncvarlist\n");
            let lines = printed.split_once("LIST").unwrap().1.lines().filter(|line| line.contains('"'));
            let found = lines.filter_map(|line| line.split_whitespace().find(|word| word.len() > 1)).map(str::to_owned);
            assert_eq!(found.collect::<BTreeSet<_>>(), names(&[target], "[cvars]"), "{target}");
        }
    }
}

#[test]
#[ignore = "needs quakespasm, darkplaces-server, unshare and MULTIPROGS_SHARED"]
fn outside_engines_have_the_listed_cvars_and_extensions() {
    for target in [Target::QuakeSpasm, Target::DarkPlaces] {
        Engine::new(target).agrees_on_names();
    }
}

#[test]
#[ignore = "needs MULTIPROGS_FTE, MULTIPROGS_ENGINES, unshare and MULTIPROGS_SHARED"]
fn corpus_engines_have_the_listed_cvars_and_extensions() {
    for target in FORKS.into_iter().chain([Target::Fte]) {
        Engine::new(target).agrees_on_names();
    }
}
