//! `grapple`, `horde` and `runes`, installed in real games and played in QuakeSpasm.
//!
//! Set MULTIPROGS_SCREENSHOTS to a folder to keep what it draws.

use std::path::Path;
use std::{env, fs};

use super::quake::{Engine, Quake};
use super::saves::{Block, blocks, number};
use super::text;
use crate::support::{corpus, own, program};

/// A wave that nobody fights ends after ninety seconds, and `frames` is two.
const OPENING: &str = "
    alias ten \"frames; frames; frames; frames; frames\"
    alias picture \"r_norefresh 0; wait; wait; wait; screenshot; r_norefresh 1\"
    scr_conspeed 100000; con_notifytime 0; skill 1";

struct Installed {
    quake: Quake,
    name: String,
}

impl Installed {
    fn new(name: &str, game: &Path, mutators: &[&str]) -> Self {
        let quake = Quake::new();
        fs::copy(game, quake.file("progs.dat")).unwrap();
        quake.stand_in_for_models();
        let output = program().arg("install").arg(quake.file("")).args(mutators).output().unwrap();
        assert!(output.status.success(), "{name}: {}", text(&output.stderr));
        Self { quake, name: format!("{name}-{}", mutators.join("-")) }
    }

    /// Each call starts the engine anew, so that only a saved game carries anything over.
    fn play(&self, lines: &str) -> String {
        let printed = text(&self.quake.run(Engine::QuakeSpasmWithPlayer, &format!("{OPENING}\n{lines}")));
        assert!(printed.contains("Saving game") && !printed.contains("Host_Error"), "{}: {printed}", self.name);
        if let Some(folder) = env::var_os("MULTIPROGS_SCREENSHOTS") {
            for picture in printed.split_whitespace().filter(|word| word.starts_with("spasm")) {
                let copy = Path::new(&folder).join(format!("{}-{picture}", self.name));
                fs::copy(self.quake.written(picture), copy).unwrap();
            }
        }
        printed
    }

    fn saved(&self, name: &str) -> Vec<Block> {
        blocks(&self.quake.saved(name))
    }

    /// Moves the player, in a saved game, to where a rune lies.
    fn put_player_on_rune(&self, name: &str) {
        let (saved, contents) = (self.saved(name), self.quake.saved(name));
        let from = &of_class(&saved, "player")[0]["origin"];
        let to = &of_class(&saved, "runes_rune")[0]["origin"];
        let moved = contents.replacen(&format!("\"origin\" \"{from}\""), &format!("\"origin\" \"{to}\""), 1);
        fs::write(self.quake.written(&format!("{name}.sav")), moved).unwrap();
    }
}

fn of_class<'a>(saved: &'a [Block], class: &str) -> Vec<&'a Block> {
    saved.iter().filter(|block| block.get("classname").is_some_and(|own| own == class)).collect()
}

fn plays(name: &str, game: &Path, mutators: &[&str]) {
    let installed = Installed::new(name, game, mutators);
    let (has, context) = (|mutator| mutators.contains(&mutator), &installed.name);
    let first = installed.play(
        "map lqdm11; frames; god; save start; impulse 22; wait; wait; wait; picture; frames; save hooked
        impulse 23; ten; picture; ten; ten; ten; ten; ten; ten; ten; ten; ten; ten; ten; save later",
    );
    if has("grapple") {
        let [start, hooked, later] = ["start", "hooked", "later"].map(|name| installed.saved(name));
        assert_eq!([&hooked, &later].map(|saved| of_class(saved, "grapple").len()), [1, 0], "{context}");
        assert_ne!(of_class(&start, "player")[0]["origin"], of_class(&hooked, "player")[0]["origin"], "{context}");
    }
    if has("runes") {
        installed.put_player_on_rune("later");
    }
    let second = installed.play(
        "load later; frames; save taken; changelevel lqdm12; frames; god; ten; picture; save next
        restart; frames; save again",
    );
    if has("horde") {
        let (before, after) = second.split_once("SpawnServer: lqdm12").unwrap();
        let beaten = (first + before).matches(" is over").count();
        assert!(beaten > 0 && after.contains(&format!("Wave {} is coming", beaten + 1)), "{context}: {after}");
        assert!(installed.saved("next").iter().any(|block| block.contains_key("horde_mark")), "{context}");
    }
    if has("runes") {
        let carried = |name| number(of_class(&installed.saved(name), "player")[0], "runes_carried");
        assert!(carried("taken").is_some(), "{context}");
        assert_eq!([carried("next"), carried("again")], [carried("taken"); 2], "{context}");
    }
}

const ALL: [&str; 3] = ["grapple", "horde", "runes"];

#[test]
#[ignore = "needs MULTIPROGS_SHARED, xvfb-run and Debian's quakespasm"]
fn outside_the_sample_game_plays_with_them_installed() {
    plays("sample", &own("tests/fixtures/horde/game.dat"), &ALL);
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED, xvfb-run and Debian's quakespasm"]
fn corpus_games_play_with_them_installed_together_and_alone() {
    for name in ["ad", "rr-id1", "copper", "hipnotic", "id1"] {
        plays(name, &corpus(name), &ALL);
        ALL.iter().for_each(|mutator| plays(name, &corpus(name), &[mutator]));
    }
}
