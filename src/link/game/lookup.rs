//! Finds what a name stands for in a game, however its compiler spelled it, and whether that may be written.

use std::cell::OnceCell;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use crate::analysis::{Module, Symbol, Usage, other_spawn_name, vector_of};
use crate::isa::RESERVED_SLOTS;
use crate::value::Type;

/// The builtins of id's games from number 1 on. A `-` is a number without one.
const BUILTINS: &str = "makevectors setorigin setmodel setsize - break random sound normalize error objerror vlen \
    vectoyaw spawn remove traceline checkclient find precache_sound precache_model stuffcmd findradius bprint sprint \
    dprint ftos vtos coredump traceon traceoff eprint walkmove - droptofloor lightstyle rint floor ceil - checkbottom \
    pointcontents - fabs aim cvar localcmd nextent particle ChangeYaw - vectoangles WriteByte WriteChar WriteShort \
    WriteLong WriteCoord WriteAngle WriteString WriteEntity - - - - - - - movetogoal precache_file makestatic \
    changelevel - cvar_set centerprint ambientsound precache_model2 precache_sound2 precache_file2 setspawnparms";

pub(crate) struct Lookup<'a> {
    pub game: &'a Module,
    /// For each builtin whose name the compiler dropped, by its number, the global that the game calls it through.
    nameless_builtins: OnceCell<HashMap<u32, u32>>,
    /// The globals that are marked to be saved, and whether one of those has a first value.
    saved: OnceCell<(HashSet<u32>, bool)>,
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(game: &'a Module) -> Self {
        Self { game, nameless_builtins: OnceCell::new(), saved: OnceCell::new() }
    }

    pub(crate) fn global(&self, name: &[u8]) -> Option<Symbol> {
        let found = self.game.global(name).or_else(|| self.element(name));
        found.or_else(|| self.spawn_function(name)).or_else(|| self.nameless_builtin(name))
    }

    /// `NAME` is `NAME[0]`, as compilers differ on what to call that.
    fn element(&self, name: &[u8]) -> Option<Symbol> {
        let (array, index) = match name.strip_suffix(b"]") {
            Some(rest) => rest.rsplit_once_str("[").and_then(|(array, index)| Some((array, parse(index)?)))?,
            None => (name, 0),
        };
        let of_old = || {
            let (first, _) = self.game.old_array(array).filter(|&(_, length)| index < length)?;
            Some(Symbol { slot: first.slot + index * first.ty.words(), ..first })
        };
        let first = || self.game.global(&[array, b"[0]"].concat()).or_else(|| self.game.global(array));
        of_old().or_else(|| first().filter(|_| index == 0))
    }

    fn spawn_function(&self, name: &[u8]) -> Option<Symbol> {
        self.game.global(&other_spawn_name(name)).filter(|symbol| symbol.ty == Type::Function)
    }

    fn nameless_builtin(&self, name: &[u8]) -> Option<Symbol> {
        let (number, _) = (1..).zip(BUILTINS.split(' ')).find(|(_, known)| known.as_bytes() == name)?;
        let builtins = self.nameless_builtins.get_or_init(|| {
            let game = self.game;
            let called =
                (RESERVED_SLOTS..game.slot_count()).filter(|&slot| game.usage(slot).contains(Usage::AS_FUNCTION));
            let held = called.filter_map(|slot| Some((self.function_in(slot)?, slot)));
            let nameless = held.filter(|&(function, _)| game.function_name(function).is_empty());
            nameless.filter_map(|(function, slot)| Some((game.builtin_number(function)?, slot))).collect()
        });
        builtins.get(&number).map(|&slot| Symbol { slot, ty: Type::Function, shared: false })
    }

    /// The function that a global always holds.
    pub(super) fn function_in(&self, slot: u32) -> Option<u32> {
        self.game.constant(slot).filter(|&index| index != 0 && self.game.functions().contains(&index))
    }

    /// A file does not mark its constants. A global is none if the game writes it or has it saved. The old compiler
    /// saves no variable that has a first value, so there the custom of naming constants in capitals decides.
    pub(super) fn is_constant(&self, name: &[u8], symbol: Symbol) -> bool {
        let (game, slot) = (self.game, symbol.slot);
        let usage: Usage = symbol.slots().map(|slot| game.usage(slot)).collect();
        if usage.contains(Usage::FROZEN) || !usage.is_in_memory() {
            return true;
        }
        if symbol.ty == Type::Function {
            let is_own = |function| [name, b""].contains(&game.function_name(function));
            return self.function_in(slot).is_some_and(is_own);
        }
        let (saved, saves_first_values) = self.saved.get_or_init(|| {
            let defs = game.progs().global_defs.iter().filter(|def| def.saved);
            let has_value = defs.clone().any(|def| {
                def.ty == Type::Float && game.initial(def.offset) != 0 && !game.progs().string(def.name).contains(&b'[')
            });
            (defs.flat_map(|def| def.offset..def.offset.saturating_add(def.ty.words())).collect(), has_value)
        });
        let is_variable = usage.intersects(Usage::WRITTEN | Usage::ADDRESSED) || saved.contains(&slot);
        let has_value = symbol.slots().any(|slot| game.initial(slot) != 0);
        let stem = vector_of(name).unwrap_or(name);
        !is_variable
            && slot >= game.system_slots()
            && (!stem.iter().any(u8::is_ascii_lowercase) || (has_value && *saves_first_values))
    }
}

fn parse(digits: &[u8]) -> Option<u32> {
    digits.to_str().ok()?.parse().ok()
}
