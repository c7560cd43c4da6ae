//! Writes the header with which a mutator is compiled against a game whose source is not at hand.
//!
//! Nothing from the progs gets into it but names that are plain identifiers, and values that read back exactly.
//! Whatever else the progs has is named in a comment.

mod names;
mod syntax;

use std::fmt::Write;

use bstr::ByteSlice;
use indexmap::IndexMap;

use self::names::Names;
use self::syntax::{Syntax, is_extended};
use crate::analysis::headers::{BUILTINS, CONSTANTS, declared};
use crate::analysis::{GAME_PREFIX, Game, Module, Symbol, Usage, vector_of};
use crate::text::{Shown, last_part};
use crate::value::Type;

const PROLOGUE: &str = "\
// List it first, in place of system.qh, constants.qh and builtins.qh, and then multiprogs.qh.
// A progs does not record the types of results, nor always those of parameters, so they are told from its code.
";

/// The types that cannot be spelled in a signature, or not for both compilers.
const TYPES: &str = "\
typedef void() game_function;
typedef .float game_field;
#ifdef __FTEQCC__
#define game_int __int
#else
#define game_int float
#endif
";

/// QuakeWorld's forms of the standard builtins. It has no `particle`.
const QUAKEWORLD: &str = "\
void(float level, string text, ...) bprint = #23;
void(entity client, float level, string text, ...) sprint = #24;
void(entity killer, entity victim) logfrag = #79;
string(entity e, string key) infokey = #80;
float(string text) stof = #81;
void(vector position, float to) multicast = #82;
";

const MAX_ARRAY_LENGTH: u32 = 1024;
const MAX_LEFT_OUT: usize = 200;

/// A header for QuakeC that declares all that a progs names: its system definitions, fields, constants and builtins,
/// and its functions and variables as `game__NAME`.
pub fn declarations(module: &Module) -> String {
    let (syntax, names) = (Syntax::new(module), Names::new());
    let mut writer = Writer { module, syntax, names, text: String::new(), left_out: Vec::new() };
    writer.comment(&[b"The declarations of ", last_part(module.file_name().as_bytes()), b"."].concat());
    writer.text += PROLOGUE;
    writer.system_definitions();
    writer.fields();
    writer.builtins();
    let variables = writer.constants();
    writer.variables_and_functions(variables);
    writer.list_left_out();
    writer.text
}

struct Writer<'a> {
    module: &'a Module,
    syntax: Syntax<'a>,
    names: Names,
    text: String,
    left_out: Vec<&'a [u8]>,
}

/// A global that is no constant, and its length if it is an array.
type Variables<'a> = IndexMap<&'a [u8], (Symbol, Option<u32>)>;

impl<'a> Writer<'a> {
    fn system_definitions(&mut self) {
        let (module, game) = (self.module, self.module.game());
        self.heading("The system definitions, which give the game's CRC");
        let as_bytes = |(name, ty, _): (&'static str, Type, u32)| (name.as_bytes(), ty);
        let mut globals: Vec<(&[u8], Type)> = game.system_globals().map(as_bytes).collect();
        let mut fields: Vec<(&[u8], Type)> = game.system_fields().map(as_bytes).collect();
        if let Game::Other(crc) = game {
            _ = writeln!(self.text, "#pragma forcecrc {crc}\n#ifdef __FTEQCC__\n#pragma warning disable Q208\n#endif");
            let is_before = |marker: &[u8], name: &[u8]| {
                module.global(name).zip(module.global(marker)).is_some_and(|(own, end)| own.slot < end.slot)
            };
            let own =
                module.globals().filter(|&(name, own)| own.ty != Type::Field && is_before(b"end_sys_globals", name));
            globals.extend(own.map(|(name, symbol)| (name, symbol.ty)));
            let own = module.fields().iter().filter(|field| is_before(b"end_sys_fields", &field.name));
            fields.extend(own.map(|field| (&*field.name, field.ty)));
        }
        for (prefix, all, end) in [("", globals, "end_sys_globals"), (".", fields, "end_sys_fields")] {
            self.names.claim(end.as_bytes(), false);
            for (name, ty) in all {
                // An entry point has no body here.
                let prefix = if prefix.is_empty() && ty == Type::Function { "var " } else { prefix };
                self.declare(prefix, self.syntax.of_variable(ty, None), ty, name, "");
            }
            _ = writeln!(self.text, "void {end};");
        }
        self.heading("Types for the signatures below");
        self.text += TYPES;
        declared(TYPES).for_each(|(name, _)| _ = self.names.claim(name.as_bytes(), false));
    }

    fn fields(&mut self) {
        self.heading("The game's fields");
        let all = self.module.fields();
        // The compilers name the elements of an array of fields differently, so one would link only in part.
        let arrays: foldhash::HashSet<_> = all.iter().filter_map(|field| Some(element(&field.name)?.0)).collect();
        // A vector brings its components.
        let (components, others): (Vec<_>, Vec<_>) = all.iter().partition(|field| vector_of(&field.name).is_some());
        for field in others.into_iter().chain(components) {
            let slot = self.module.global(&field.name).map(|symbol| symbol.slot);
            let ty = self.syntax.of_variable(field.ty, slot).filter(|_| !arrays.contains(&*field.name));
            if !self.names.has(&field.name) && !self.declare("noref .", ty, field.ty, &field.name, "") {
                self.left_out.push(&field.name);
            }
        }
    }

    fn builtins(&mut self) {
        self.heading("Builtins");
        match self.module.game() {
            Game::NetQuake => self.copy(BUILTINS),
            Game::QuakeWorld => {
                self.copy(QUAKEWORLD);
                self.copy(&BUILTINS.replace(" particle = #48;", ""));
            }
            Game::Other(_) => {}
        }
        // Nothing shows the types of one that the game only declares.
        let called: Vec<u32> = self.module.functions().filter(|&function| self.syntax.is_called(function)).collect();
        for function in called {
            let name = self.module.function_name(function);
            // A builtin must not pass for a hook.
            if let Some(number) = self.module.builtin_number(function).filter(|_| !name.contains_str("__")) {
                self.declare("", Some(self.syntax.signature(function)), Type::Function, name, &format!(" = #{number}"));
            }
        }
    }

    /// Gives the globals that are left.
    fn constants(&mut self) -> Variables<'a> {
        self.heading("Constants");
        let module = self.module;
        let saved: foldhash::HashSet<_> = module
            .progs()
            .global_defs
            .iter()
            .filter(|def| def.saved)
            .map(|def| module.progs().string(def.name))
            .collect();
        let mut variables = Variables::default();
        for (name, symbol) in module.globals().filter(|&(name, symbol)| is_own(module, name, symbol)) {
            let may_change =
                symbol.slots().any(|slot| module.usage(slot).intersects(Usage::WRITTEN | Usage::ADDRESSED));
            let value = self.syntax.value(symbol.ty, symbol.slot).filter(|_| !may_change && !saved.contains(name));
            if let Some((array, index)) = element(name) {
                let (_, length) = variables.entry(array).or_insert((symbol, None));
                *length = (*length).max(Some(index + 1));
            } else if !value.is_some_and(|value| self.constant(name, symbol.ty, &value)) {
                variables.entry(name).or_insert((symbol, None));
            }
        }
        if !matches!(module.game(), Game::Other(_)) {
            self.heading("The standard constants that the progs does not name");
            self.copy(CONSTANTS);
        }
        variables
    }

    /// A macro takes no room. Only a name in capitals becomes one, since it would replace a local of that name too.
    fn constant(&mut self, name: &[u8], ty: Type, value: &str) -> bool {
        if name.iter().any(u8::is_ascii_lowercase) {
            let ty_text = self.syntax.of_variable(ty, None);
            return !name.contains_str("__") && self.declare("noref const ", ty_text, ty, name, &format!(" = {value}"));
        }
        self.names.claim(name, false).is_some_and(|name| writeln!(self.text, "#define {name} {value}").is_ok())
    }

    fn variables_and_functions(&mut self, all: Variables<'a>) {
        let module = self.module;
        let function = |symbol: Symbol| {
            let value = Some(module.initial(symbol.slot)).filter(|&value| symbol.ty == Type::Function && value != 0);
            value.filter(|value| module.functions().contains(value))
        };
        for (title, are_functions) in [("The game's variables", false), ("The game's functions", true)] {
            self.heading(title);
            for (&name, &(symbol, length)) in all.iter().filter(|(_, own)| function(own.0).is_some() == are_functions) {
                let ty = match function(symbol) {
                    Some(builtin) if !module.has_code(builtin) && length.is_none() => continue,
                    Some(function) => Some(self.syntax.signature(function)),
                    None => self.syntax.of_variable(symbol.ty, Some(symbol.slot)),
                };
                let ty = ty.filter(|_| length.is_none_or(|length| length <= MAX_ARRAY_LENGTH));
                let end = length.map(|length| format!("[{length}]")).unwrap_or_default();
                if !self.declare("noref var ", ty, symbol.ty, &[GAME_PREFIX, name].concat(), &end) {
                    self.left_out.push(name);
                }
            }
        }
    }

    /// Gives whether it could be declared.
    fn declare(&mut self, prefix: &str, spelled: Option<String>, ty: Type, name: &[u8], end: &str) -> bool {
        let Some(spelled) = spelled else { return false };
        let Some(name) = self.names.claim(name, ty == Type::Vector) else { return false };
        let (before, after) = if is_extended(ty) { ("#ifdef __FTEQCC__\n", "#endif\n") } else { ("", "") };
        write!(self.text, "{before}{prefix}{spelled} {name}{end};\n{after}").is_ok()
    }

    /// Copies the lines of a header of ours whose names are free.
    fn copy(&mut self, header: &str) {
        for (_, line) in declared(header).filter(|(name, _)| self.names.claim(name.as_bytes(), false).is_some()) {
            _ = writeln!(self.text, "{line}");
        }
    }

    fn list_left_out(&mut self) {
        let stem = |name: &'a [u8]| name.split(|byte| b"[.".contains(byte)).next().unwrap_or(name);
        let names: indexmap::IndexSet<&[u8]> = self.left_out.iter().map(|name| stem(name)).collect();
        if !names.is_empty() {
            self.heading(&format!("Left out, since a compiler would not take the name or the type: {}", names.len()));
            names.iter().take(MAX_LEFT_OUT).for_each(|name| self.comment(&[b"  ", *name].concat()));
        }
    }

    fn heading(&mut self, title: &str) {
        _ = writeln!(self.text, "\n// {title}");
    }

    /// A backslash could join the next line to it.
    fn comment(&mut self, text: &[u8]) {
        _ = writeln!(self.text, "// {:.100}", Shown(text).to_string().replace('\\', "?"));
    }
}

/// Whether a global is the game's own: no system global, marker, field number or component of a vector.
fn is_own(module: &Module, name: &[u8], symbol: Symbol) -> bool {
    let is_field_number = symbol.ty == Type::Field && module.usage(symbol.slot).contains(Usage::FROZEN);
    let is_system = symbol.slot < module.system_slots() && symbol.ty != Type::Function;
    let vector = vector_of(name).and_then(|vector| module.global(vector));
    let is_component = vector.is_some_and(|vector| vector.ty == Type::Vector && vector.slots().contains(&symbol.slot));
    !(is_field_number || is_system || is_component || symbol.ty == Type::Void)
}

/// The array and the index, of a name such as `scores[3]`.
fn element(name: &[u8]) -> Option<(&[u8], u32)> {
    let (array, index) = name.strip_suffix(b"]")?.rsplit_once_str("[")?;
    Some((array, index.to_str().ok()?.parse::<u16>().ok()?.into()))
}
