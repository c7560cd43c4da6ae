//! Adapts the calls that pass other arguments than the game's function takes.

use foldhash::{HashMap, HashSet};

use super::binder::Binder;
use super::family::{level_of_builtin, level_of_name};
use crate::analysis::trace::Site;
use crate::analysis::{GAME_PREFIX, Game, Usage};
use crate::isa::MAX_ARGUMENTS;
use crate::isa::lower::{AdaptedCall, Argument};
use crate::link::error::Refusal;
use crate::link::unit::{ProgsId, Relocation, Zeroing};
use crate::text::Shown;
use crate::value::Type;

/// The level at which QuakeWorld's players see every message, as NetQuake's do.
const PRINT_HIGH: f32 = 2.0;

/// What a function takes, as far as its callers may not know.
#[derive(Clone, Copy, Debug, Default)]
struct Signature {
    parameters: usize,
    /// The position of the argument that only QuakeWorld has, if the caller is of the other family.
    level: Option<usize>,
}

impl Binder<'_> {
    pub(super) fn adapt_calls(&mut self) -> Result<(), Refusal> {
        let signatures = self.signatures()?;
        self.zero_callbacks(&signatures);
        // A function whose value is copied may be what any call through a local, a field or its holder reaches.
        let copied = signatures.iter().filter_map(|(&slot, signature)| {
            Some((self.uses.at(slot).filter(|uses| uses.copy.is_some() && !uses.is_callback)?, signature.parameters))
        });
        let parameters = copied.clone().map(|(_, parameters)| parameters).max().unwrap_or(0);
        let holders: HashSet<u32> = copied.flat_map(|(uses, _)| uses.holders.iter().copied()).collect();
        let of_variable = |slot: u32| {
            let usage = self.own.usage(slot);
            let may_hold = usage.contains(Usage::WRITTEN) && (!usage.contains(Usage::NAMED) || holders.contains(&slot));
            may_hold.then_some(Signature { parameters, level: None })
        };
        let mut calls = HashMap::default();
        for &(site, callee, passed) in &self.uses.calls {
            if let Some(signature) = signatures.get(&callee).copied().or_else(|| of_variable(callee)) {
                let call = self.adapted(site, passed, signature)?;
                calls.extend(
                    (!call.moves.is_empty() || usize::from(call.count) != passed).then_some((site.statement, call)),
                );
            }
        }
        self.bound.calls = calls;
        Ok(())
    }

    /// By the mutator's globals that hold them: the game's functions, and the builtins that the families differ on.
    fn signatures(&self) -> Result<HashMap<u32, Signature>, Refusal> {
        let (game, is_for_sibling) = (self.lookup.game, self.is_for_sibling());
        let is_function =
            |name: &[u8]| self.own.global(&[GAME_PREFIX, name].concat()).is_some_and(|own| own.ty == Type::Function);
        let of_game = self.bound.names.iter().filter(|bound| is_function(&bound.name)).map(|bound| {
            let function = self.lookup.function_in(bound.game).filter(|_| !bound.is_written);
            let declared = function.map(|function| game.progs().functions[function as usize].param_count);
            // A variable may come to hold any function.
            let parameters = declared.map_or(MAX_ARGUMENTS, |count| count.clamp(0, MAX_ARGUMENTS as i32) as usize);
            let level = level_of_name(&bound.name).filter(|_| is_for_sibling);
            (bound.own.start, &*bound.name, Signature { parameters, level })
        });
        let builtins = self.builtins().filter(|_| is_for_sibling).filter_map(|(slot, number, name)| {
            Some((slot, name, Signature { parameters: 0, level: Some(level_of_builtin(number, name)?) }))
        });
        let checked = of_game.chain(builtins).map(|(slot, name, signature)| {
            match self.uses.at(slot).and_then(|uses| uses.copy).filter(|_| signature.level.is_some()) {
                Some(site) => {
                    Err(self.lacks(format!("{}'s form of {} as a value", self.own.game(), Shown(name)), site))
                }
                None => Ok((slot, signature)),
            }
        });
        checked.collect()
    }

    /// No statement of the mutator's calls a function that it stores in a `think`. So if that takes arguments, its name
    /// is no alias, and holds a function that passes zeros on.
    fn zero_callbacks(&mut self, signatures: &HashMap<u32, Signature>) {
        let Self { bound, uses, lookup, .. } = self;
        bound.names.retain(|name| {
            let (own, game) = (name.own.start, name.game);
            let parameters = signatures.get(&own).map_or(0, |signature| signature.parameters);
            let is_callback = uses.at(own).is_some_and(|uses| uses.is_callback && !uses.takes_arguments);
            let needs_zeros = is_callback && parameters > 0 && !name.is_written && lookup.function_in(game).is_some();
            if needs_zeros {
                bound.relocations.insert(own, Relocation::Extern(ProgsId::BASE, game));
                bound.zeroing.push(Zeroing { own, game, parameters });
            }
            !needs_zeros
        });
    }

    fn adapted(&self, site: Site, passed: usize, signature: Signature) -> Result<AdaptedCall, Refusal> {
        let (mut moves, mut count) = (Vec::new(), passed);
        match signature.level {
            Some(_) if self.own.game() == Game::NetQuake && passed == MAX_ARGUMENTS => {
                return Err(
                    self.lacks(format!("room for {MAX_ARGUMENTS} arguments beside the level of a message"), site)
                );
            }
            Some(level) if self.own.game() == Game::NetQuake && passed >= level => {
                moves.extend((level..passed).rev().map(|from| (from + 1, Argument::Passed(from))));
                moves.push((level, Argument::Number(PRINT_HIGH)));
                count += 1;
            }
            Some(level) if passed > level => {
                moves.extend((level + 1..passed).map(|from| (from - 1, Argument::Passed(from))));
                count -= 1;
            }
            _ => {}
        }
        // The count stays, as a builtin gives an argument that is left out another meaning than zero.
        moves.extend((count..signature.parameters).map(|position| (position, Argument::Number(0.0))));
        Ok(AdaptedCall { moves, count: count as u8 })
    }
}
