//! The server's own commands.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::queue::Author;
use super::words::Words;
use super::{acting, puppet};
use crate::builtins::{describe_object, find_object, push_entity};
use crate::profile::{Export, Mode};
use crate::text::{Shown, plain_text, suggestion};
use crate::value::Entity;
use crate::vm::{Group, Host};
use crate::world::clients::Driver;
use crate::world::eval::{self, Expression, Value};
use crate::world::{Carry, Error, OnFault, Server, field};

const MUTATORS_USAGE: &str = "mutators [enable|disable|reload NAME]";
const PROFILE_USAGE: &str = "usage: profile start, profile exact, profile report [FILE]... or profile stop [FILE]...";
/// What stands in the usage of a command that takes any number of words.
const OPEN_ENDED: [&str; 8] = ["...", "|", "TEXT", "COMMAND", "EXPRESSION", "ENTITY", "save NAME", "load NAME"];
/// After this many saves and loads, the remaining commands wait for a frame.
const MAX_SAVES_PER_FRAME: u32 = 8;

pub(super) type Outcome = Result<(), Failure>;

/// Why a command did not do its work.
pub(super) enum Failure {
    /// It was given wrongly. That is reported once, and the game goes on.
    Refused(String),
    /// It was tried in vain, as a save may be. That is reported each time, as each time more is at stake.
    Failed(String),
    /// The game cannot go on.
    Fatal(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        match error.into() {
            error @ (Error::Vm(_) | Error::NoWorld { .. }) => Self::Fatal(error),
            error => Self::Refused(error.to_string()),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(reason) | Self::Failed(reason) => f.write_str(reason),
            Self::Fatal(error) => error.fmt(f),
        }
    }
}

pub(super) fn refuse<T>(reason: impl Into<String>) -> Result<T, Failure> {
    Err(Failure::Refused(reason.into()))
}

/// A command's usage, its purpose and what it does. The usage is its name, then its arguments, with brackets around
/// those that may be left out.
pub(super) struct Command(&'static str, &'static str, fn(&mut Server, &Words<'_>) -> Outcome);

impl Command {
    pub(super) fn name(&self) -> &'static str {
        self.0.split(' ').next().unwrap_or_default()
    }

    pub(super) fn is_named(&self, name: &[u8]) -> bool {
        self.0.as_bytes().get(name.len()).is_none_or(|&next| next == b' ')
            && self.name().as_bytes().eq_ignore_ascii_case(name)
    }

    pub(super) fn run(&self, server: &mut Server, words: &Words<'_>) -> Outcome {
        let required = self.0.split(' ').skip(1).take_while(|argument| !argument.starts_with('[')).count();
        let takes_any = OPEN_ENDED.iter().any(|argument| self.0.contains(argument));
        // DarkPlaces' scripts give `set` a description. Games count on engines to ignore what is surplus.
        let is_described = self.0.starts_with("set") && words.rest(3).starts_with(b"\"");
        let has_surplus = !takes_any
            && words.argument_count() >= self.0.split(' ').count() + usize::from(is_described)
            && server.game.host.session.console.author == Author::Operator;
        if words.argument_count() < required || has_surplus {
            return refuse(format!("usage: {}", self.0));
        }
        (self.2)(server, words)
    }
}

pub(super) const ALL: &[Command] = &[
    Command("wait [FRAMES]", "Leave the remaining commands for the next frame, or a later one", wait),
    Command("addbot [COUNT]", "Add simulated players", add_bots),
    Command("addplayer [NAME]", "Add a player who does only what `as` tells it", |server, words| {
        puppet::add(&mut server.game, words.get(1))
    }),
    Command("alias NAME [COMMANDS]", "Give commands a name", alias),
    Command("as PLAYER COMMAND", "Run a player's command for the player with this number or name", as_player),
    Command("changelevel MAP", "Go on to a map; players keep what they have", |server, words| {
        server.game.judge_next_map(words.get(1))?;
        load(server, words.get(1), Carry::Belongings)
    }),
    Command("cvarlist [PREFIX]", "List cvars", list_cvars),
    Command("dump ENTITY", "Print each field of the entity with this number or name, and its progs", dump),
    Command("echo [TEXT]", "Print text", |server, words| print(server, [words.joined(1), vec![b'\n']].concat())),
    Command("edict NUMBER", "Print an entity's fields", print_entity),
    Command("edicts", "Print every entity", print_entities),
    Command("eval EXPRESSION", "Print a value, assign, or call a function", evaluate),
    Command("exec FILE", "Run the commands in a file of the game", exec),
    Command("groups", "List the groups of entities", list_groups),
    Command("help", "List the commands", help),
    Command("hooks [NAME]", "List what hooks each function, innermost first", hooks),
    Command("kick PLAYER", "Remove the player with this number or name", kick),
    Command("load NAME", "Go on with a saved game", load_save),
    Command("localinfo KEY VALUE", "Set a cvar, which QuakeWorld games read with infokey", set),
    Command("map MAP", "Start a new game on a map", |server, words| load(server, words.get(1), Carry::Nothing)),
    Command(MUTATORS_USAGE, "List the addons, or switch or reload one", mutators),
    Command("profile [ACTION] [FILE]...", "Profile the game: start, exact, report or stop", profile),
    Command("quit", "End the run", quit),
    Command("restart", "Start the level again", |s, _| load(s, &s.game.host.level.name.clone(), Carry::AsOnEntry)),
    Command("save NAME", "Save the game", save),
    Command("say TEXT", "Talk to all players", say),
    Command("serverinfo KEY VALUE", "The same as localinfo, and serverkey reads it too", |server, words| {
        server.game.host.session.set_server_info(words.get(1), words.get(2)).map_err(Failure::Refused)
    }),
    Command("set CVAR VALUE", "Set a cvar, creating it if need be", make),
    Command("seta CVAR VALUE", "The same as set", make),
    Command("status", "Print the map and the players", status),
    Command("unalias NAME", "Remove an alias", unalias),
];

fn print(server: &Server, text: impl AsRef<[u8]>) -> Outcome {
    server.game.host.output.print(text.as_ref());
    Ok(())
}

fn wait(server: &mut Server, words: &Words<'_>) -> Outcome {
    let (frames, console) = (frames_to_wait(words)?, &mut server.game.host.session.console);
    // The console also runs when no frame has passed, as when a line is typed.
    let passed = console.waited_in.take().map_or(0, |then| server.frames.saturating_sub(then).min(1));
    let left = u64::from(frames).saturating_sub(passed);
    console.waiting = left > 0 || words.argument_count() == 0;
    if left > 0 && words.argument_count() > 0 {
        console.insert(format!("wait {left}").as_bytes())?;
        console.waited_in = Some(server.frames);
        if console.author == Author::Operator {
            console.let_game_go_first();
        }
    }
    Ok(())
}

pub(super) fn frames_to_wait(words: &Words<'_>) -> Result<u32, Failure> {
    match (words.argument_count(), whole_number(words.get(1))) {
        (0, _) => Ok(1),
        (1, Some(frames)) => Ok(frames),
        _ => refuse("usage: wait [FRAMES], with a whole number"),
    }
}

/// Games put what players type into their commands, so a game may not give this one.
fn evaluate(server: &mut Server, words: &Words<'_>) -> Outcome {
    let console = &server.game.host.session.console;
    if console.author == Author::Game {
        return refuse("eval is not for the game to give");
    }
    let indent = console.indent + words.rest(0).len() - words.rest(1).len();
    let outcome = Expression::parse(words.rest(1)).and_then(|it| it.run(&mut server.game));
    match outcome {
        Ok(Value::Void) => Ok(()),
        Ok(value) => print(server, value.show(&server.game) + "\n"),
        Err(eval::Error::Fault(fault)) if server.settings.on_fault == OnFault::Stop => Err(fault.into()),
        Err(error) => Err(Failure::Failed(error.after(indent).to_string())),
    }
}

fn unalias(server: &mut Server, words: &Words<'_>) -> Outcome {
    let (name, console) = (words.get(1), &mut server.game.host.session.console);
    if console.author == Author::Operator && !console.aliases.contains_key(&name.to_ascii_lowercase()) {
        let near = suggestion(name, console.aliases.keys().map(Vec::as_slice).take(500));
        return refuse(format!("there is no alias {:.64}{near}", Shown(name)));
    }
    Ok(console.set_alias(name, None)?)
}

fn quit(server: &mut Server, _: &Words<'_>) -> Outcome {
    server.has_quit = true;
    Ok(())
}

/// Later commands wait for a frame, so that a game which restarts itself at once cannot hang the console.
fn load(server: &mut Server, map: &[u8], carry: Carry) -> Outcome {
    server.game.host.session.console.waiting = true;
    Ok(server.change_level(map, carry)?)
}

fn alias(server: &mut Server, words: &Words<'_>) -> Outcome {
    if ALL.iter().any(|command| command.is_named(words.get(1))) {
        return refuse(format!("{} is a command, so an alias of that name would never run", Shown(words.get(1))));
    }
    Ok(server.game.host.session.console.set_alias(words.get(1), Some(words.joined(2)))?)
}

fn exec(server: &mut Server, words: &Words<'_>) -> Outcome {
    let session = &mut server.game.host.session;
    let script = session.files.require(words.get(1)).map_err(|error| Failure::Refused(format!("exec: {error}")))?;
    Ok(session.console.insert(&plain_text(&script))?)
}

fn make(server: &mut Server, words: &Words<'_>) -> Outcome {
    let target = server.game.rules().target;
    if server.game.has_referee() && !target.makes_cvars() {
        return Err(Failure::Refused(format!("{target} has no command {}", Shown(words.get(0)))));
    }
    set(server, words)
}

fn set(server: &mut Server, words: &Words<'_>) -> Outcome {
    server.game.host.session.state.cvars.set(words.get(1), words.get(2))?;
    Ok(())
}

fn list_cvars(server: &mut Server, words: &Words<'_>) -> Outcome {
    let prefix = words.get(1).to_ascii_lowercase();
    let cvars =
        server.game.host.session.state.cvars.iter().filter(|cvar| cvar.name.to_ascii_lowercase().starts_with(&prefix));
    let mut lines: Vec<_> = cvars.map(|cvar| format!("{:20} \"{}\"\n", Shown(&cvar.name), Shown(&cvar.text))).collect();
    lines.sort();
    print(server, if lines.is_empty() { "no cvars\n".to_owned() } else { lines.concat() })
}

fn help(server: &mut Server, _: &Words<'_>) -> Outcome {
    let width = ALL.iter().map(|Command(usage, ..)| usage.len()).max().unwrap_or(0);
    let mut lines: Vec<_> =
        ALL.iter().map(|Command(usage, purpose, _)| format!("{usage:width$}  {purpose}\n")).collect();
    lines.sort();
    print(server, lines.concat())
}

fn print_entity(server: &mut Server, words: &Words<'_>) -> Outcome {
    let entity = whole_number(words.get(1)).and_then(|number| server.game.entity(number));
    let entity = entity.ok_or_else(|| Failure::Refused(format!("there is no entity {}", Shown(words.get(1)))))?;
    let mut text = Vec::new();
    push_entity(&mut text, &server.game, entity);
    print(server, text)
}

fn print_entities(server: &mut Server, _: &Words<'_>) -> Outcome {
    let mut text = Vec::new();
    server.game.entities().for_each(|entity| push_entity(&mut text, &server.game, entity));
    print(server, text)
}

fn status(server: &mut Server, _: &Words<'_>) -> Outcome {
    let (game, level) = (&server.game, &server.game.host.level);
    let (taken, slots) = (game.taken_slots(), game.host.slots());
    let mut text = format!("host:    {}\n", Shown(game.host.session.hostname()));
    _ = writeln!(text, "map:     {} at {:.1} s, {} entities", Shown(&level.name), level.time, game.entities().count());
    _ = writeln!(text, "players: {} of {slots}", taken.len());
    for (slot, client) in taken.into_iter().filter_map(|slot| Some((slot, game.client(slot)?))) {
        let kind = match (client.connection, &client.driver) {
            (Some(link), _) => format!("  {}, {} ms", link.address, link.ping.as_millis()),
            (None, Driver::Remote | Driver::Console(_)) => String::new(),
            (None, _) => "  bot".to_owned(),
        };
        let frags = game.at(game.player(slot), field::FRAGS);
        _ = writeln!(text, "{:3} {:16}{frags:5} frags{kind}", slot + 1, Shown(&client.name));
    }
    print(server, text)
}

fn say(server: &mut Server, words: &Words<'_>) -> Outcome {
    if server.game.raise_chat(Entity::WORLD, &words.joined(1), false)? {
        return Ok(());
    }
    let line = bstr::concat([b"\x01<", server.game.host.session.hostname(), b"> ", &words.joined(1), b"\n"]);
    server.game.print_to_all(&line);
    Ok(())
}

fn add_bots(server: &mut Server, words: &Words<'_>) -> Outcome {
    let count = if words.argument_count() == 0 { Some(1) } else { whole_number(words.get(1)) };
    let Some(count @ 1..) = count else { return refuse("usage: addbot [COUNT], with a whole number from 1") };
    for _ in 0..count {
        server.game.add_bot()?.ok_or_else(|| Failure::Refused("addbot: every player slot is taken".to_owned()))?;
    }
    Ok(())
}

fn kick(server: &mut Server, words: &Words<'_>) -> Outcome {
    let slot = find_player(server, words.get(1))?;
    Ok(server.game.disconnect(slot)?)
}

fn as_player(server: &mut Server, words: &Words<'_>) -> Outcome {
    let slot = find_player(server, words.get(1))?;
    acting::act_as(&mut server.game, Some(slot), &words.tail(2))
}

fn find_player(server: &Server, who: &[u8]) -> Result<usize, Failure> {
    let is_meant = |&slot: &usize| {
        whole_number(who) == Some(slot as u32 + 1)
            || server.game.client(slot).is_some_and(|client| client.name.eq_ignore_ascii_case(who))
    };
    let slot = server.game.taken_slots().into_iter().find(is_meant);
    slot.ok_or_else(|| Failure::Refused(format!("there is no player {:.64}", Shown(who))))
}

pub(super) fn number(word: &[u8]) -> Option<f32> {
    str::from_utf8(word).ok()?.parse().ok().filter(|number: &f32| number.is_finite())
}

pub(super) fn whole_number(word: &[u8]) -> Option<u32> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn save(server: &mut Server, words: &Words<'_>) -> Outcome {
    pace(server);
    let file = server.save(&words.joined(1)).map_err(|error| Failure::Failed(error.to_string()))?;
    server.game.host.output.note(&format!("saved {file}"));
    Ok(())
}

fn load_save(server: &mut Server, words: &Words<'_>) -> Outcome {
    pace(server);
    let file = server.load(&words.joined(1))?;
    server.game.host.output.note(&format!("loaded {file}"));
    Ok(())
}

/// Keeps a game that saves or loads without end from hanging the console.
fn pace(server: &mut Server) {
    let console = &mut server.game.host.session.console;
    console.saves_and_loads += 1;
    console.waiting |= console.saves_and_loads >= MAX_SAVES_PER_FRAME;
}

/// A change that fails has changed nothing, so the game goes on even after a fault.
fn mutators(server: &mut Server, words: &Words<'_>) -> Outcome {
    let (verb, output) = (words.get(1).to_ascii_lowercase(), server.game.host.output.clone());
    let (change, done): (fn(&mut Server, &str) -> _, _) = match (&verb[..], words.argument_count()) {
        (b"" | b"list", ..2) => {
            output.print_unicode(&server.addon_list());
            return Ok(());
        }
        (b"enable", 2..) => (Server::enable_addon, "enabled"),
        (b"disable", 2..) => (Server::disable_addon, "disabled"),
        (b"reload", 2..) => (Server::reload_addon, "reloaded"),
        _ => return Err(Failure::Refused(format!("usage: {MUTATORS_USAGE}"))),
    };
    let mut failures = Vec::new();
    for name in (2..=words.argument_count()).map(|index| words.get(index)) {
        match change(server, &String::from_utf8_lossy(name)) {
            Ok(()) => output.note(&format!("{} is {done}", Shown(name))),
            Err(error) => failures.push(format!("{:.64} is not {done}: {error}", Shown(name))),
        }
    }
    let last = failures.pop();
    failures.iter().for_each(|failure| server.game.host.report(failure));
    last.map_or(Ok(()), |failure| Err(Failure::Failed(failure)))
}

fn hooks(server: &mut Server, words: &Words<'_>) -> Outcome {
    let wanted = words.get(1);
    let mut chains = server.game.chains();
    chains.retain(|chain| wanted.is_empty() || chain.name.as_bytes().eq_ignore_ascii_case(wanted));
    let text: String = chains.iter().map(|chain| format!("{chain}\n")).collect();
    print(server, if text.is_empty() { b"no hooks\n" } else { text.as_bytes() })
}

fn dump(server: &mut Server, words: &Words<'_>) -> Outcome {
    let (game, name) = (&server.game, words.joined(1));
    let entity = find_object(game, &name)
        .ok_or_else(|| Failure::Refused(format!("dump: no entity has the number or name {:.64}", Shown(&name))))?;
    print(server, describe_object(game, entity))
}

fn list_groups(server: &mut Server, _: &Words<'_>) -> Outcome {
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
    print(server, text)
}

fn profile(server: &mut Server, words: &Words<'_>) -> Outcome {
    let mode = match (&words.get(1).to_ascii_lowercase()[..], words.argument_count()) {
        (b"start", 1) => Mode::Sampling(Mode::INTERVAL),
        (b"exact", 1) => Mode::Exact,
        (b"" | b"report", _) => return report_profile(server, words, false),
        (b"stop", _) => return report_profile(server, words, true),
        _ => return Err(Failure::Refused(PROFILE_USAGE.to_owned())),
    };
    server.start_profile(mode);
    print(server, b"Profiling until `profile stop`.\n")
}

/// The game can give commands too, so the files go where it may write anyway.
fn report_profile(server: &mut Server, words: &Words<'_>, stops: bool) -> Outcome {
    let refusal = |name: &[u8], cause: &dyn ToString| {
        Failure::Refused(format!("profile: {:.64}: {}", Shown(name), cause.to_string()))
    };
    let names = (2..=words.argument_count()).map(|index| words.get(index));
    let kinds = names.clone().map(|name| Export::of_file(name).map_err(|error| refusal(name, &error)));
    let kinds = kinds.collect::<Result<Vec<_>, _>>()?;
    let output = server.game.host.output.clone();
    let profile = if stops { server.stop_profile() } else { server.profile() };
    let profile = profile.ok_or_else(|| Failure::Refused(format!("there is no profile yet; {PROFILE_USAGE}")))?;
    output.print(profile.report().to_string().as_bytes());
    for (name, kind) in names.zip(kinds) {
        let contents = server.profile().map(|profile| profile.export(kind)).unwrap_or_default();
        if contents.is_empty() && kind == Export::Lcov {
            return Err(refusal(name, &"line coverage needs `profile exact`, and a progs with line numbers"));
        }
        server.game.host.session.state.write_file(name, contents.as_bytes()).map_err(|error| refusal(name, &error))?;
        output.print(format!("Wrote {} in the data folder.\n", Shown(name)).as_bytes());
    }
    Ok(())
}
