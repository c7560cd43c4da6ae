//! The commands that show entities as objects.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Failure, Words};
use crate::builtins::{describe_object, find_object};
use crate::text::Shown;
use crate::vm::Group;
use crate::world::Server;

pub fn dump(server: &mut Server, words: &Words<'_>) -> Result<(), Failure> {
    let (game, name) = (&server.game, words.joined(1));
    let entity = find_object(game, &name)
        .ok_or_else(|| Failure::Refused(format!("dump: no entity has the number or name {:.64}", Shown(&name))))?;
    game.host.output.print(describe_object(game, entity).as_bytes());
    Ok(())
}

pub fn list_groups(server: &mut Server, _: &Words<'_>) -> Result<(), Failure> {
    let game = &server.game;
    let mut counts: BTreeMap<Group, usize> = game.groups().map(|group| (group, 0)).collect();
    for group in game.entities_from(1).filter_map(|entity| game.group_of(entity)) {
        *counts.entry(group).or_default() += 1;
    }
    let name = |group| Shown(game.group_name(group).unwrap_or_default());
    let mut text = "group  entities  name\n".to_owned();
    for (group, count) in counts {
        let parent = game.parent_group(group).map_or(String::new(), |parent| format!(", in {}", name(parent)));
        _ = writeln!(text, "{:5}  {count:8}  {}{parent}", group.0, name(group));
    }
    game.host.output.print(text.as_bytes());
    Ok(())
}
