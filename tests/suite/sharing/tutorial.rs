//! docs/tutorial.md, followed as a reader would.

use std::fs;

use super::{Desk, assert_has};
use crate::support::{corpus, own};

/// Each `sh` block is run in turn, and must print the lines of the `text` block after it. It may fail only if they
/// tell of an error. Each `c` and `toml` block is written to the file that its first line names.
fn follow() -> Desk {
    let (desk, page) = (Desk::with_quake(), fs::read_to_string(own("docs/tutorial.md")).unwrap());
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect();
    let mut folder = desk.at("");
    for (at, &(language, body)) in blocks.iter().enumerate() {
        let expected = blocks.get(at + 1).filter(|(language, _)| *language == "text").map_or("", |(_, text)| text);
        match language {
            "sh" => {
                let (has_worked, printed) = desk.shell(&folder, body);
                assert_eq!(has_worked, !expected.starts_with("error"), "{body}{printed}");
                assert_has(&printed, &Vec::from_iter(expected.split(['\n']).flat_map(|line| line.split("..."))));
                body.lines().filter_map(|line| line.strip_prefix("cd ")).for_each(|inner| folder.push(inner));
            }
            "text" => {}
            _ => fs::write(folder.join(body.split_whitespace().nth(1).unwrap()), body).unwrap(),
        }
    }
    desk
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's fteqcc and quakespasm"]
fn outside_the_tutorial_goes_from_nothing_to_quakespasm() {
    let desk = follow();
    desk.run("install quake/id1 bounty.pk3");
    desk.write("quake/id1/autoexec.cfg", format!("map {}; wait; edict 0; quit\n", super::engines::MAP));
    assert_has(&desk.shell(&desk.at(""), "quakespasm -basedir quake").1, &["worldspawn"]);
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED and Debian's fteqcc and quakespasm"]
fn corpus_games_take_the_tutorials_mutator() {
    let desk = follow();
    for game in ["id1", "id1-O3", "hipnotic", "copper", "ad", "rr-id1", "qwprogs"] {
        let run = format!("run {} --mutator bounty.pk3 --game bounty --set deathmatch=1", corpus(game).display());
        assert_has(&desk.run(&format!("{run} --exec exec bounty.test")), &["The leader is worth 5"]);
    }
}
