//! One risk, and what those that look for them share.

use foldhash::HashMap;

use crate::analysis::outline::Value;
use crate::check::Rule;
use crate::check::flow::{BuiltinCall, Chance, Flow, Origin, Place, Source};
use crate::check::loaded::{Function, Loaded};
use crate::link::ProgsId;
use crate::target::Target;
use crate::target::rules::{Hazard, Rules};
use crate::text::Shown;

/// How many steps are looked through for one that changes the matter.
pub(super) const NEARBY: usize = 256;

pub(in crate::check) struct Risk {
    /// What it is reported under, if it is proved.
    pub rule: Rule,
    pub place: Place,
    /// What to mark in the line of source.
    pub word: Vec<u8>,
    pub chance: Chance,
    pub message: String,
    /// What may end the game, with the details of the engine's message. Without it, the rule applies on every engine.
    pub hazard: Option<(Hazard, Vec<String>)>,
    /// What an engine that goes on does, if that is worth a warning.
    pub otherwise: Option<&'static str>,
    pub note: Option<String>,
    pub help: Option<String>,
}

impl Risk {
    pub(super) fn of(&mut self, hazard: Hazard, details: &[&dyn ToString]) -> &mut Self {
        self.hazard = Some((hazard, details.iter().map(|detail| detail.to_string()).collect()));
        self
    }

    pub(super) fn marking(&mut self, word: &[u8]) -> &mut Self {
        self.word = word.to_vec();
        self
    }

    pub(super) fn otherwise(&mut self, outcome: &'static str) -> &mut Self {
        self.otherwise = Some(outcome);
        self
    }
}

pub(super) struct Risks<'f, 'a> {
    pub flow: &'f Flow<'a>,
    loaded: &'f Loaded<'a>,
    pub found: Vec<Risk>,
    /// The builtins whose results do not last, each with the engines on which that is so.
    short_lived: HashMap<Function, Chance>,
}

impl<'f, 'a> Risks<'f, 'a> {
    pub(super) fn new(flow: &'f Flow<'a>, loaded: &'f Loaded<'a>) -> Self {
        let mut risks = Self { flow, loaded, found: Vec::new(), short_lived: HashMap::default() };
        for call in &flow.builtin_calls {
            if !risks.short_lived.contains_key(&call.builtin) {
                let name = loaded.builtin_name(call.builtin.0, call.builtin.1);
                let engines = name.map_or(Chance::NEVER, |name| risks.engines(|rules| rules.is_short_lived(name)));
                risks.short_lived.insert(call.builtin, engines);
            }
        }
        risks
    }

    /// The engines on which the result of a call does not last.
    pub(super) fn short_lived(&self, call: &BuiltinCall) -> Chance {
        self.short_lived[&call.builtin]
    }

    pub(super) fn add(&mut self, rule: Rule, place: Place, chance: Chance, message: String) -> &mut Risk {
        let (word, hazard, otherwise, note, help) = Default::default();
        self.found.push_mut(Risk { rule, place, word, chance, message, hazard, otherwise, note, help })
    }

    /// Sure on the engines that pass a test, and never on the others.
    pub(super) fn engines(&self, test: impl Fn(Rules) -> bool) -> Chance {
        let game = self.flow.module(ProgsId::BASE).game();
        Chance::on_each(|target| target != Target::Multiprogs && test(target.rules(game)))
    }

    /// The offset of a field in each progs.
    pub(super) fn field(&self, name: &str) -> Vec<Option<u32>> {
        let offset = |progs| self.flow.module(progs).fields().iter().find(|own| *own.name == *name.as_bytes());
        self.flow.progs().map(|progs| Some(offset(progs)?.offset)).collect()
    }

    pub(super) fn name_of_field(&self, progs: ProgsId, offset: Option<u32>) -> String {
        let field = self.flow.module(progs).fields().iter().find(|field| Some(field.offset) == offset);
        field.map_or("a field".to_owned(), |field| format!("the field {}", Shown(&field.name)))
    }

    /// A builtin by the name that its progs has for it, if that has not been stripped.
    pub(super) fn name_of(&self, call: &BuiltinCall) -> String {
        let (progs, builtin) = call.builtin;
        let standard = self.loaded.builtin_name(progs, builtin);
        let standard = standard.filter(|_| self.flow.module(progs).function_name(builtin).is_empty());
        standard.map_or_else(|| self.flow.input(progs).name_of(builtin), str::to_owned)
    }

    /// Where an argument of a call comes from.
    pub(super) fn argument(&self, call: &BuiltinCall, index: usize) -> Vec<Origin> {
        let value = self.flow.arguments(call.place).get(index).copied().unwrap_or(Value::Unknown);
        let mut origins = self.flow.origins(call.place, value);
        origins.iter_mut().for_each(|origin| origin.chance = origin.chance & call.chance);
        origins
    }

    /// The constants that an argument can be, as numbers.
    pub(super) fn numbers(&self, call: &BuiltinCall, index: usize) -> impl Iterator<Item = (f32, Origin)> + use<> {
        self.argument(call, index).into_iter().filter_map(|origin| match origin.source {
            Source::Constant(_, bits) => Some((f32::from_bits(bits), origin)),
            _ => None,
        })
    }

    /// The constants that an argument can be, as texts.
    pub(super) fn texts(&self, call: &BuiltinCall, index: usize) -> Vec<(&'a [u8], Origin)> {
        self.argument(call, index).into_iter().filter_map(|origin| Some((self.text(&origin)?, origin))).collect()
    }

    pub(super) fn text(&self, origin: &Origin) -> Option<&'a [u8]> {
        if let Source::Constant(progs, bits) = origin.source { self.flow.text(progs, bits) } else { None }
    }
}
