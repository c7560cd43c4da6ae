//! docs/tutorial.md, followed as a reader would.

use std::fs;

use super::{Desk, assert_has};
use crate::support::{corpus, own};

/// Each `sh` block is run in turn, and must print the lines of the `text` block after it. It may fail only if they
/// tell of an error. Each `c`, `toml` and `cfg` block is written to the file that its first line names.
/// Gives all that was printed.
fn follow() -> (Desk, String) {
    let (desk, page) = (Desk::with_quake(), fs::read_to_string(own("docs/tutorial.md")).unwrap());
    let blocks: Vec<_> = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect();
    let (mut folder, mut all) = (desk.at(""), String::new());
    for (at, &(language, body)) in blocks.iter().enumerate() {
        let expected = blocks.get(at + 1).filter(|(language, _)| *language == "text").map_or("", |(_, text)| text);
        match language {
            "sh" => {
                let (has_worked, printed) = desk.shell(&folder, body);
                assert_eq!(has_worked, !expected.starts_with("error"), "{body}{printed}");
                assert_has(&printed, &Vec::from_iter(expected.lines().flat_map(|line| line.split("..."))));
                body.lines().filter_map(|line| line.strip_prefix("cd ")).for_each(|inner| folder.push(inner));
                all += &printed;
            }
            "text" => {}
            _ => fs::write(folder.join(body.split_whitespace().nth(1).unwrap()), body).unwrap(),
        }
    }
    (desk, all)
}

#[test]
#[ignore = "needs MULTIPROGS_SHARED and Debian's fteqcc and quakespasm"]
fn outside_the_tutorial_goes_from_nothing_to_quakespasm() {
    // Only the installed game has this reward.
    assert_has(&follow().1, &["Bounty is on: a kill is worth 10"]);
}

#[test]
#[ignore = "needs MULTIPROGS_CORPUS, MULTIPROGS_SHARED and Debian's fteqcc and quakespasm"]
fn corpus_games_take_the_tutorials_mutator() {
    let (desk, _) = follow();
    for game in ["id1", "id1-O3", "hipnotic", "copper", "ad", "rr-id1", "qwprogs"] {
        desk.write(&format!("games/{game}/progs.dat"), fs::read(corpus(game)).unwrap());
        let run = format!("test games/{game} bounty/bounty.test --mutator bounty.pk3 --game bounty");
        assert_has(&desk.run(&format!("{run} --show-output")), &[" cashes in 25"]);
        desk.run(&format!("install games/{game} bounty.pk3"));
    }
}
