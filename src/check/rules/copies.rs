//! Globals and functions that an addon has for itself, and takes for the game's or never gives a value.

use foldhash::{HashMap, HashSet};

use super::dead_code::used_functions;
use super::ownership::source_file;
use crate::analysis::trace::{Access, Call, Origin, Site};
use crate::analysis::{Symbol, Usage, vector_of};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::input::Input;
use crate::check::report::Findings;
use crate::isa::{Meaning, RESERVED_SLOTS, Role};
use crate::link::{ProgsId, Sharing};
use crate::text::Shown;
use crate::value::Type;

/// How the names of the variables that the host fills begin.
const FILLED: [&str; 6] = ["parent__", "event__", "game__", "autocvar_", "thisprogs", "nextaddon"];
/// The system globals that the host reads, and only in the game's copy. `parm` stands for all sixteen.
const READ_BY_HOST: [&str; 6] = ["parm", "serverflags", "force_retouch", "total_", "found_secrets", "killed_monsters"];

pub(super) fn check(context: &Context, findings: &mut Findings) {
    for (progs, input) in context.loaded.all() {
        let used: Vec<u32> = used_functions(context, progs).ones().map(|function| function as u32).collect();
        let globals = Globals { context, progs, input, used };
        let reported = globals.null_functions(findings);
        if !context.loaded.is_part_of_game(progs) {
            globals.private_variables(&reported, findings);
            globals.private_functions(findings);
        }
    }
}

struct Globals<'c, 'a> {
    context: &'c Context<'a>,
    progs: ProgsId,
    input: &'c Input,
    /// The functions that are known to be led to.
    used: Vec<u32>,
}

impl Globals<'_, '_> {
    /// Whether the host or another progs reaches a global.
    fn is_linked(&self, name: &[u8], symbol: Symbol) -> bool {
        let is_mutator =
            self.context.loaded.addon(self.progs).is_some_and(|own| own.sharing() == Sharing::SystemGlobals);
        symbol.shared
            || FILLED.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
            || self.input.module.progs().externs.iter().any(|bound| bound == name)
            || (is_mutator && symbol.slot < self.input.module.system_slots() && symbol.ty != Type::Function)
    }

    /// The names that some progs looks for in this one, other than to test them.
    fn looked_up(&self) -> HashSet<&[u8]> {
        let searches = self.context.searches.iter().filter(|search| search.searched.contains(&self.progs));
        searches.map(|search| search.name).collect()
    }

    /// Gives the slots that it has reported.
    fn null_functions(&self, findings: &mut Findings) -> HashSet<u32> {
        let (module, loaded) = (&self.input.module, &self.context.loaded);
        let is_null = |slot: u32| {
            let may_change = Usage::WRITTEN | Usage::ADDRESSED | Usage::ADDRESSED_LOCAL;
            slot >= RESERVED_SLOTS && module.initial(slot) == 0 && !module.usage(slot).intersects(may_change)
        };
        let mut calls = Vec::new();
        for &function in &self.used {
            for &(statement, _) in self.input.graph.calls(function).iter().filter(|(_, callee)| callee.is_none()) {
                let site = Site { function, statement };
                calls.extend(
                    self.variables_called(site).into_iter().filter(|&slot| is_null(slot)).map(|slot| (slot, site)),
                );
            }
        }
        let called_at = |site: Site| module.code()[site.statement as usize].operands[0];
        // A call of the variable itself is the better proof.
        calls.sort_by_key(|&(slot, site)| slot != called_at(site));
        let mut reported = HashSet::default();
        if calls.is_empty() {
            return reported;
        }
        let names: HashMap<u32, _> = module.globals().map(|(name, symbol)| (symbol.slot, (name, symbol))).collect();
        let (looked_up, tested) = (self.looked_up(), self.tested());
        let may_be_set = loaded
            .all()
            .flat_map(|(progs, _)| self.context.lookups(progs))
            .any(|lookup| lookup.access() != Access::Call && lookup.has_run_time_name());
        for (slot, site) in calls {
            let named = names.get(&slot).copied();
            let is_filled =
                named.is_some_and(|(name, symbol)| self.is_linked(name, symbol) || looked_up.contains(name));
            // A parent or an extern that has lost its name is reported as that.
            if is_filled || tested.contains(&slot) || tested.contains(&called_at(site)) || !reported.insert(slot) {
                continue;
            }
            let name = named.map_or(&b""[..], |(name, _)| name);
            let shown = if name.is_empty() { "a function variable".to_owned() } else { Shown(name).to_string() };
            let is_sure = name.is_empty() || !(may_be_set || loaded.forecast.is_open);
            let (rule, is, but) = match (slot == called_at(site), is_sure) {
                (true, true) => (Rule::NullFunction, "is", ""),
                (true, false) => (Rule::UncertainPath, "is", ", unless by a name that is built at run time"),
                // It may have been tested on its way.
                (false, _) => (Rule::UncertainPath, "may be", ""),
            };
            let finding = findings.add(
                rule,
                self.input.at(site, name),
                format!("{shown} {is} called, and nothing assigns it{but}"),
            );
            if self.progs != ProgsId::BASE && loaded.base().function(name).is_some() {
                finding.note(format!(
                    "it is a variable of {}, and not the function of {}",
                    self.input.file(),
                    loaded.base().file()
                ));
                finding.help(format!("Name it game__{shown} to call the game's."));
            }
        }
        reported
    }

    /// The global that a call names and, in an addon, the function variables that may have been copied to it.
    fn variables_called(&self, site: Site) -> Vec<u32> {
        let (module, loaded) = (&self.input.module, &self.context.loaded);
        let own = module.code()[site.statement as usize].operands[0];
        if loaded.is_part_of_game(self.progs) || !module.usage(own).contains(Usage::WRITTEN) {
            return vec![own];
        }
        let is_variable = |slot| {
            module.usage(slot).contains(Usage::NAMED) && self.input.graph.declared_type(slot) == Some(Type::Function)
        };
        let origins = loaded.tracer(self.progs).callees(&Call::at(site)).into_iter();
        origins
            .filter_map(|origin| if let Origin::Constant(slot) = origin { Some(slot) } else { None })
            .filter(|&slot| is_variable(slot))
            .collect()
    }

    /// The globals that some statement tests or compares, or hands to code that may do so.
    fn tested(&self) -> HashSet<u32> {
        let instructions = self.used.iter().flat_map(|&function| self.input.module.instructions(function));
        let tests = instructions
            .filter(|(_, any)| matches!(any.meaning(), Meaning::If(..) | Meaning::Not(..) | Meaning::Compare(..)));
        tests
            .flat_map(|(_, test)| test.roles())
            .filter(|(role, _)| matches!(role, Role::Read(_)))
            .map(|(_, slot)| slot)
            .collect()
    }

    /// A variable that is both read and written is the addon's own state, whatever its name.
    fn private_variables(&self, reported: &HashSet<u32>, findings: &mut Findings) {
        let (base, module, looked_up) = (self.context.loaded.base(), &self.input.module, self.looked_up());
        let (mut reads, mut writes) = (HashMap::default(), HashMap::default());
        for &function in &self.used {
            let effects = self.input.effects(function);
            for (first, found) in [(&mut reads, &effects.globals_read), (&mut writes, &effects.globals_written)] {
                found
                    .iter()
                    .for_each(|&(slot, statement)| _ = first.entry(slot).or_insert(Site { function, statement }));
            }
        }
        for (name, own) in module.globals().filter(|(_, own)| !reported.contains(&own.slot)) {
            let is_component = vector_of(name)
                .and_then(|vector| module.global(vector))
                .is_some_and(|vector| vector.ty == Type::Vector);
            let Some(games) = base.module.global(name).filter(|_| !is_component) else { continue };
            let is_addressed = own.slots().any(|slot| module.usage(slot).contains(Usage::ADDRESSED));
            if self.is_linked(name, own)
                || looked_up.contains(name)
                || is_addressed
                || own.ty == Type::Field
                || name == b"world"
            {
                continue;
            }
            let first = |sites: &HashMap<u32, Site>| own.slots().filter_map(|slot| sites.get(&slot).copied()).min();
            let is_set = |input: &Input, symbol: Symbol| symbol.slots().any(|slot| input.module.initial(slot) != 0);
            let is_system = own.slot < module.system_slots() && own.ty != Type::Function;
            let (shown, file, game) = (Shown(name), self.input.file(), base.file());
            let (site, message) = match (first(&reads), first(&writes)) {
                // The system globals that it only reads have a rule of their own.
                (Some(site), None)
                    if !is_system && !is_set(self.input, own) && !self.input.assigns(own.slot, own.ty) =>
                {
                    let is_variable = self.input.is_variable(own.slot) || own.ty == Type::Function;
                    if !(base.assigns(games.slot, games.ty) || (is_variable && is_set(base, games))) {
                        continue;
                    }
                    (site, format!("{shown} is always zero in {file}: it is not the {shown} of {game}"))
                }
                (None, Some(site)) => {
                    let is_read = match is_system {
                        true => READ_BY_HOST.iter().any(|prefix| name.starts_with(prefix.as_bytes())),
                        false => games.slots().any(|slot| base.module.usage(slot).contains(Usage::READ)),
                    };
                    if !is_read {
                        continue;
                    }
                    (
                        site,
                        format!("{file} writes its own {shown}, which nothing reads: it is not the {shown} of {game}"),
                    )
                }
                _ => continue,
            };
            let help = match is_system {
                true => "Write it with externset, or make the addon a mutator.".to_owned(),
                false => format!("Name it game__{shown} to use the game's."),
            };
            findings.add(Rule::PrivateCopy, self.input.at(site, name), message).help(help);
        }
    }

    /// A function that is named like the game's replaces nothing. Spawn functions and entry points have their own rules.
    fn private_functions(&self, findings: &mut Findings) {
        let (loaded, input) = (&self.context.loaded, self.input);
        let base = loaded.base();
        let is_unused = |&own: &u32| input.graph.is_unreferenced(own) && self.used.binary_search(&own).is_err();
        let has_hooks = self.context.hooks.iter().any(|hook| hook.progs == self.progs);
        for function in input.functions().filter(is_unused) {
            let (name, file) = (input.module.function_name(function), source_file(input, function));
            let Some(games) = base.function(name).filter(|&own| base.module.has_code(own)) else { continue };
            let is_from_header = file.is_some_and(|file| file.ends_with(b".qh") || file.ends_with(b".h"))
                || file == source_file(base, games);
            // Beside hooks, it may be a helper that is no longer used. id's game names its rules with capitals.
            let may_be_helper = has_hooks && (name.starts_with(b"SUB_") || !name.iter().any(u8::is_ascii_uppercase));
            let does_anything = input.module.instructions(function).any(|(_, any)| any.meaning() != Meaning::Return);
            let is_called_by_game = !(base.graph.is_unreferenced(games)
                || base.is_named_like_class(games)
                || loaded.is_called_by_host((ProgsId::BASE, games)));
            if does_anything && is_called_by_game && !is_from_header && !may_be_helper {
                let name = Shown(name);
                let message =
                    format!("nothing calls the {name} of {}: {} goes on calling its own", input.file(), base.file());
                let help = format!("Name it wrap__{name} to replace the game's, or remove it.");
                findings.add(Rule::PrivateCopy, input.at_function(function), message).help(help);
            }
        }
    }
}
