//! Attachments, animations and hidden entities, as stock clients are shown them.

use multiprogs::net::Protocol;
use multiprogs::world::{Settings, Source};

use super::screen::{Screen, Thing};
use super::table::{PROTOCOLS, Table, sample_game};

fn seated(protocol: Protocol) -> Table {
    let addons = vec![Source::File("tests/fixtures/net/sights.dat".into())];
    let mut table = Table::new(Settings { addons, ..sample_game() }, protocol);
    table.join(2);
    table.play(20);
    table
}

fn find(screen: &Screen, model: &str) -> Option<Thing> {
    screen.things.values().copied().find(|thing| screen.models[thing.model] == model)
}

#[test]
fn an_attached_entity_is_shown_on_its_carrier() {
    for protocol in PROTOCOLS {
        let table = seated(protocol);
        let [first, second] = [0, 1].map(|client| &table.clients[client].screen);
        for model in ["load.mdl", "lid.mdl"] {
            let thing = find(first, model).unwrap();
            assert_eq!((thing.origin, thing.angles), ([100.0, 10.0, 5.0], [32, 96, 0]));
        }
        assert_eq!(find(first, "hat.mdl"), None);
        assert_eq!(find(second, "hat.mdl").unwrap().origin[2], first.own().origin[2] + 30.0);
    }
}

#[test]
fn hidden_entities_reach_only_their_audience() {
    let table = seated(Protocol::NetQuake);
    let shown =
        |client: usize| ["hidden.mdl", "mine.mdl", "theirs.mdl"].map(|it| table.clients[client].screen.shows(it));
    assert_eq!([shown(0), shown(1)], [[0, 1, 0], [0, 0, 1]]);
}

#[test]
fn the_quads_light_hides_nothing_in_the_rerelease() {
    // As in a build without the names of constants, nothing in this game is called EF_QUADLIGHT.
    let base = Source::File("tests/fixtures/world/rules/rerelease.dat".into());
    let addons = vec![Source::File("tests/fixtures/net/sights.dat".into())];
    let mut table = Table::new(Settings { base, addons, ..sample_game() }, Protocol::FitzQuake);
    table.join(1);
    table.play(5);
    assert_eq!(table.clients[0].screen.shows("hidden.mdl"), 1);
}

#[test]
fn an_effect_plays_once_and_takes_no_entity() {
    for protocol in PROTOCOLS {
        let mut table = seated(protocol);
        let entities = table.server.game.entity_count();
        table.type_line("temp1 1");
        let mut frames = Vec::new();
        for _ in 0..20 {
            table.play(1);
            if let Some(blast) = find(&table.clients[0].screen, "blast.spr") {
                assert_eq!(blast.origin, [8.0, 16.0, 24.0]);
                frames.push(blast.frame);
            }
        }
        // Three frames at seven a second, seen twenty times a second.
        assert_eq!(frames, [2, 2, 2, 3, 3, 3, 4, 4, 4]);
        assert_eq!(table.server.game.entity_count(), entities);
        // This is what FTE sends a stock client for `te_lightningblood`.
        assert_eq!(table.clients[0].screen.particles, [(20, 225)]);
    }
}
