//! Sets a level up for an engine's rules, and refuses the game or the map that it would not load.

use super::Referee;
use super::binding::bind;
use super::rulebook::Interpreter;
use crate::analysis::Module;
use crate::builtins::{parse_int, parse_number};
use crate::target::Target;
use crate::target::rules::{Hazard, Rules};
use crate::text::Shown;
use crate::value::Type;
use crate::vm::{self, Config, Limits, Result};
use crate::world::entity_text::EntityList;
use crate::world::field::SOLID;
use crate::world::{Error, Game, Settings};

/// How much deeper than the engine's the VM's own limit is, as links in chains of hooks count against that too.
const SPARE_DEPTH: u32 = 64;

/// The VM's settings, with the target's limits in place of those that were left at ours.
pub(in crate::world) fn config_for(settings: &Settings, base: &Module) -> Config {
    let (mut config, usual, rules) = (settings.config, Limits::default(), settings.target.rules(base.game()));
    let limits = &mut config.limits;
    if rules.stops_on(Hazard::Entities) {
        let most = most_entities(rules, settings);
        limits.entities = if limits.entities == usual.entities { most } else { most.min(limits.entities) };
    }
    if rules.stops_on(Hazard::Depth) && limits.depth == usual.depth {
        limits.depth = limits.depth.max((rules.target.capacity().depth + SPARE_DEPTH) as u16);
    }
    config
}

fn most_entities(rules: Rules, settings: &Settings) -> u32 {
    let set = settings.cvars.iter().rfind(|(name, _)| name == b"max_edicts").map(|(_, text)| parse_number(text) as u32);
    match set.zip(rules.entity_range()) {
        Some((set, range)) => set.clamp(*range.start(), *range.end()),
        None => rules.target.capacity().entities,
    }
}

impl Game {
    /// Gives a game in which nothing has run the referee that its settings ask for, if any.
    pub(in crate::world) fn appoint_referee(&mut self, settings: &Settings) -> Result<(), Error> {
        if settings.target == Target::Multiprogs {
            return Ok(());
        }
        let base = self.progs()[0].module.clone();
        let (target, rules) = (settings.target, settings.target.rules(base.game()));
        let original = settings.stand_ins.iter().find(|(_, played)| played.is_same_as(&base)).map(|(own, _)| own);
        check_loads(rules, original.unwrap_or(&base)).map_err(vm::Error::Refused)?;

        let referee = self.host.level.referee.insert(Box::new(Referee::new(rules, settings)));
        let interpreter = Interpreter { rules, has_addons: referee.has_addons, solid: self.locate(SOLID).offset() };
        self.appoint(Box::new(interpreter), bind);
        let globals = &mut self.host.level.globals;
        globals.EndFrame.take_if(|_| !target.calls(b"EndFrame"));
        globals.SV_PlayerPhysics.take_if(|_| !target.calls(b"SV_PlayerPhysics"));
        // Those of addons are filled even so, as `merge --set` fixes their values.
        if !target.has_autocvars() {
            self.autocvars.all.clear();
        }
        Ok(())
    }

    /// Faults if the engine cannot read the entities of a map.
    pub(in crate::world) fn judge_map(&mut self, list: &EntityList) -> Result<()> {
        if !self.has_referee() {
            return Ok(());
        }
        if let Some((file, cause)) = &list.damage {
            self.forbid(cause.hazard, &[&cause.found], format_args!("{file}: {cause}"))?;
            self.warn_once(format!("{file}: {cause}, so the rest is left out"));
        }
        let most = self.limits().entities;
        for (text, (key, value)) in list.iter().flat_map(|text| text.pairs.iter().map(move |pair| (text, pair))) {
            let Some(ty) = self.field_info(key.trim_ascii_end()).map(|field| field.ty) else { continue };
            let (class, shown) = (Shown(text.get("classname")), Shown(value));
            let problem = |what: &str| format!("the key {} of a {class:.64} names the {what} {shown:.64}", Shown(key));
            match ty {
                Type::Function if self.level_function(value).is_none() => {
                    self.forbid(Hazard::BadMapKey, &[], problem("missing function"))?;
                }
                Type::Field if self.field_info(value).is_none() => {
                    self.forbid(Hazard::BadMapKey, &[], problem("missing field"))?;
                }
                Type::Entity if !(0..most.into()).contains(&parse_int(value)) => {
                    self.forbid(Hazard::BadMapEntity, &[&parse_int(value)], problem("impossible entity"))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn check_loads(rules: Rules, base: &Module) -> Result<(), String> {
    let (target, progs, file) = (rules.target, base.progs(), base.file_name().escape_debug());
    let (problem, objection) = if !target.reads(progs.format) {
        (format!("{file} is {}", progs.format), rules.objection(Hazard::ProgsVersion, &[&7]))
    } else if !target.accepts(base.game()) {
        (format!("{file} was compiled for CRC {} ({})", progs.crc, base.game()), rules.objection(Hazard::ProgsCrc, &[]))
    } else if progs.globals.len() > target.capacity().globals as usize {
        let (words, most) = (progs.globals.len(), target.capacity().globals);
        (format!("{file} has {words} words of globals"), Some(format!("{target} can address {most}")))
    } else {
        return Ok(());
    };
    Err(format!("{problem}; {}", objection.unwrap_or_else(|| format!("{target} does not load it"))))
}
