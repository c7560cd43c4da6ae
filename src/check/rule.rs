//! The table of rules, and how strictly each is applied.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::Serialize;

use crate::text::suggestion;

/// How much a finding weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails at run time.
    Error,
    /// It runs, but hardly as its author meant.
    Warning,
    /// It cannot be told from the files.
    Unchecked,
}

macro_rules! rules {
    ($($severity:ident { $($name:ident = $id:literal, $summary:literal, $fix:literal;)* })*) => {
        /// Something that is checked.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $summary] #[serde(rename = $id)] $name,)*)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
            const TABLE: &[(&str, Severity, &str, &str)] = &[$($(($id, Severity::$severity, $summary, $fix),)*)*];
        }
    };
}

rules! {
    Error {
        Unreadable = "unreadable", "A file is missing, damaged or no progs.", "Correct the path, or rebuild the file.";
        CrcMismatch = "crc-mismatch", "An addon was compiled for other system definitions than the game.",
            "Compile it with the game's system definitions.";
        FieldType = "field-type", "One field has two types.", "Rename the addon's field, or give it the same type.";
        SharedType = "shared-type", "One shared global has two types.", "Declare it alike in every progs.";
        StrippedDefinitions = "stripped-definitions", "The compiler dropped definitions that linking needs.",
            "Compile the addon with -O2 or less.";
        UnresolvedExtern = "unresolved-extern", "An extern function is in no progs loaded earlier.",
            "Correct the name, or list the addon that has it first.";
        NoRoom = "no-room", "The progs together are too large, or their fields cannot be laid out.",
            "Load fewer addons, or declare the fields as the game does.";
        MissingName = "missing-name", "A hook, a game__ variable or a lookup names something that is absent.",
            "Correct the name. If it is optional, test what externvalue returns, or list it in the manifest.";
        WrongSignature = "wrong-signature", "A hook or a call does not agree with the function's parameters or result.",
            "Declare it as the game does. A hook may leave out the last parameters.";
        WrongType = "wrong-type", "A global is read or written as another type than it has.",
            "Use the type that the global is declared with.";
        ConstantWrite = "constant-write", "An addon writes a constant whose value is compiled in.",
            "Declare the global `var` in its own progs.";
        NullFunction = "null-function", "A function variable is called, and nothing assigns it.",
            "Assign it first. To call a function of the game, name the variable game__NAME.";
        DoubleHook = "double-hook", "A hook is attached twice, and so saves and calls itself.",
            "Attach it once, or only while the saved function is still null.";
        RecursiveHook = "recursive-hook", "A hook looks its target up after replacing it, and so calls itself.",
            "Save the function with externvalue before the externset.";
        EarlyEntities = "early-entities", "FTE_init or init uses entities, which do not exist yet.",
            "Do that in initents.";
        MissingBuiltin = "missing-builtin", "Code that can run calls a builtin that the engine lacks.",
            "Do without it, or call it only if checkextension or checkbuiltin says that it is there.";
        BadMutator = "bad-mutator", "A mutator's hooks or events are declared wrongly.",
            "Pair each `var` function parent__NAME with a function wrap__NAME.";
        BadManifest = "bad-manifest", "A manifest cannot be read, or an entry names nothing that suits it.", "Correct it at the place shown.";
        UnmetRequirement = "unmet-requirement", "A manifest requires a mutator or a file that is not there.",
            "Enable that mutator too, or put the file in a game folder.";
        Conflict = "conflict", "A manifest rules out another addon that is enabled.", "Leave one of the two out.";
        OrderCycle = "order-cycle", "Manifests ask for an order that cannot be.", "Remove one `before` or `after`.";
        RunFault = "run-fault", "The game faulted while --run played it.", "Replay it with the command shown.";
        TargetFormat = "target-format", "The target does not read a file's format, CRC or opcodes.",
            "Compile it for that engine.";
        TargetAddons = "target-addons", "The target cannot load the addons, and they cannot be merged for it.",
            "Change what the message names, or host the game with multiprogs.";
        TargetLimit = "target-limit", "The game is larger than the target allows.",
            "Compile with -O2 or more, which saves globals, or choose another engine.";
        OtherBuiltin = "other-builtin", "A builtin's number means something else on the target.",
            "Do without it, or call it only if checkextension says that it is there.";
        LatePrecache = "late-precache", "A precache runs after the map has loaded.",
            "Precache in initents or worldspawn. To spawn a class later, list it under `spawns` in the manifest.";
        NotPrecached = "not-precached", "A model or sound is used, and nothing precaches it.",
            "Precache it in initents or worldspawn.";
        MissingFile = "missing-file", "A model that is precached is in no game folder.",
            "Correct the name, or give its folder with --game.";
        OutOfRange = "out-of-range", "A builtin or a field is given a constant that the target refuses.",
            "Keep to the range that the target allows.";
        BadEntity = "bad-entity", "The world is written to, or something that is no player is treated as one.",
            "Assign the entity first, or test it.";
        NullThink = "null-think", "An entity gets a nextthink and no think.", "Set its think too.";
        BadString = "bad-string", "A builtin is given a number as text, or a file name that is empty.",
            "Declare the builtin as the target has it, and pass text.";
        StaleString = "stale-string", "A short-lived string is used after the target has overwritten it.",
            "Keep the number, and turn it into text where it is used.";
        Runaway = "runaway", "A loop or a recursion with constant bounds passes one of the target's limits.",
            "Spread the work over several frames.";
        FteEarlyAddprogs = "fte-early-addprogs", "FTE dies on addprogs in the game's FTE_init.", "Call it from init.";
        FteLateField = "fte-late-field", "FTE dies when a progs brings a new field once entities exist.",
            "Load it from init, or declare its fields in the game too.";
        FteWrongReturn = "fte-wrong-return", "On FTE, externcall resumes in the wrong progs if the callee makes a call.",
            "Get the function with externvalue, and call that.";
        FteSixthArgument = "fte-sixth-argument", "FTE loses the sixth argument of an externcall.",
            "Get the function with externvalue, and call that.";
        FteCurrentProgs = "fte-current-progs", "FTE takes progs number -1 for the game, even in an addon.",
            "Pass thisprogs.";
        FteIntegerProgs = "fte-integer-progs", "FTE writes a float to a thisprogs that is declared as an int.",
            "Declare it as a float.";
        FteStateSelf = "fte-state-self", "On FTE, a frame function in an addon does not see a new self.",
            "Set frame, think and nextthink yourself, or call a builtin after assigning self.";
        FteFrameCycle = "fte-frame-cycle", "On FTE, a frame cycle in an addon schedules a function of the game.",
            "Set frame, think and nextthink yourself.";
        FteVectorWrite = "fte-vector-write", "On FTE, externset writes only the x of a vector that is saved.",
            "Declare the vector `nosave`, or write it through externvalue's pointer.";
        FteLocalName = "fte-local-name", "On FTE, a name finds a local that comes before the global.",
            "Rename the local or the global.";
        FteDroppedGlobal = "fte-dropped-global", "FTE cannot find a global whose definition the compiler dropped.",
            "Mark it `__used` in its own progs, or compile that with fewer optimisations.";
        FteSharedOffset = "fte-shared-offset", "FTE matches shared globals by their offsets, which differ.",
            "Declare them in one header that every progs includes at the same place, and mark them `__used`.";
    }
    Warning {
        SilencedHook = "silenced-hook", "A hook never calls on, so another addon's never runs.",
            "Call the saved function, or put the addon before the other.";
        ShadowedSpawn = "shadowed-spawn", "Two progs define one spawn function, and only one of them runs.",
            "Hook the function, or rename it.";
        UnusedEntryPoint = "unused-entry-point", "An addon has its own StartFrame or the like, which nothing calls.",
            "Hook the game's.";
        StaleGlobal = "stale-global", "A plain addon reads its own copy of a system global that only the game assigns.",
            "Read it with externvalue, or make the addon a mutator.";
        CompetingWrites = "competing-writes", "Two addons write one field or global in hooks on the same function.",
            "Order them so that the one that should win writes last.";
        BorrowedField = "borrowed-field", "An addon keeps its own state in a field that the game also uses.",
            "Give the addon's field a name of its own.";
        PrivateCopy = "private-copy", "An addon has its own copy of a name of the game's, and takes it for the game's.",
            "Name it game__NAME to use the game's.";
        UnwrittenField = "unwritten-field", "An addon reads a field that nothing writes.",
            "Correct the name. If it is a key for maps, allow the rule.";
        TakenParm = "taken-parm", "An addon writes a parm in which the game or another addon keeps its own state.",
            "Keep the value in a field, and list that under `persist` in the manifest.";
        UncalledHook = "uncalled-hook", "A hook is on something that the game never calls.",
            "Hook what this game calls instead, or list the hook under `optional` in the manifest.";
        MissingProgs = "missing-progs", "addprogs names a file that is in no game folder.",
            "Correct the name, or give its folder with --game.";
        MissingOffer = "missing-offer", "A manifest offers a file that is in no game folder.",
            "Correct the name, or give its folder with --game.";
        IdleHook = "idle-hook", "A hook never ran while --run played the game.",
            "Play a map and a mode that reach it, with --map and --set.";
        RunWarning = "run-warning", "An addon caused a warning while --run played the game.",
            "Replay it with the command shown.";
        TargetStack = "target-stack", "A chain of calls is deeper, or has more locals, than the target's stack.",
            "Shorten the chain, or make large locals global.";
        TargetWarning = "target-warning", "The target complains of something or ignores it, and goes on.",
            "Correct it as if it were an error.";
        KeptString = "kept-string", "A short-lived string is kept, and the target will overwrite it.",
            "Keep the number, and turn it into text where it is used.";
        UnknownCvar = "unknown-cvar", "The target neither has a cvar nor can make it.",
            "Use an autocvar, or a cvar that the target has.";
        FteStaleGlobal = "fte-stale-global", "On FTE, builtins and the engine use only the game's system globals.",
            "Use the game's copy, through externvalue and externset.";
        FteNestedLoad = "fte-nested-load", "On FTE, a progs loaded from FTE_init gets initents before its loader.",
            "Call addprogs from init.";
        FteDoubleLoad = "fte-double-load", "FTE loads a file again when its name is spelt differently.",
            "Spell it one way.";
        FteStringOrder = "fte-string-order", "On FTE, `!=` on strings gives any number but 0, and not always 1.",
            "Write !(a == b).";
    }
    Unchecked {
        RunTimeName = "run-time-name", "A name or file is built at run time.", "Use a constant, or try it with --run.";
        RunTimeProgs = "run-time-progs", "Which progs a name is looked for in is known only at run time.",
            "Pass a constant, or what addprogs returned for a constant name.";
        UntracedResult = "untraced-result", "A name is absent, and whether the result is tested cannot be told.",
            "Test the result before storing it.";
        UncertainPath = "uncertain-path", "Code would fail if it ran, and whether it does cannot be told.",
            "Make sure that its conditions keep it from running, or try it with --run.";
        RunCutShort = "run-cut-short", "The game's own fault ended a match, so --run did not try the addons further.",
            "Play a map and a mode in which the game runs, with all of its files.";
        UnknownBuiltin = "unknown-builtin", "Whether the target has a builtin is not known.",
            "Test for it with checkbuiltin.";
        UncertainFile = "uncertain-file", "Whether a model or sound is precached, or is there, cannot be told.",
            "Precache it in initents or worldspawn, or try it with --run.";
        UnknownType = "unknown-type", "The files do not tell the type of a parameter, an argument or a result.",
            "Compare the declaration with the game's source, or compile both with -O0.";
        UntracedHook = "untraced-hook", "What a hook is, when it is attached or what it does cannot be followed.",
            "Declare it as wrap__NAME, and call parent__NAME from there.";
    }
}

impl Rule {
    /// Its name, which does not change between releases.
    pub const fn id(self) -> &'static str {
        Self::TABLE[self as usize].0
    }

    /// The weight of its findings, unless they are denied.
    pub const fn severity(self) -> Severity {
        Self::TABLE[self as usize].1
    }

    /// What it finds, in a sentence.
    pub const fn summary(self) -> &'static str {
        Self::TABLE[self as usize].2
    }

    /// What to do about it.
    pub const fn fix(self) -> &'static str {
        Self::TABLE[self as usize].3
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

/// One rule by its id, or a whole group: `warnings` or `unchecked`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Selector {
    Rule(Rule),
    Group(Severity),
}

/// A name that is no [`Selector`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no such rule{0} (`multiprogs check --rules` lists them)")]
pub struct UnknownRule(String);

impl FromStr for Selector {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let groups = [("warnings", Self::Group(Severity::Warning)), ("unchecked", Self::Group(Severity::Unchecked))];
        let all = || Rule::ALL.iter().map(|&rule| (rule.id(), Self::Rule(rule))).chain(groups);
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        let found = all().find(|&(id, _)| id == name).map(|(_, selector)| selector);
        found.ok_or_else(|| UnknownRule(suggestion(name.as_bytes(), all().map(|(id, _)| id.as_bytes()))))
    }
}

/// Which rules are allowed, and which denied. What is said of a rule wins over what is said of its group.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    is_denied: BTreeMap<Selector, bool>,
}

impl Levels {
    /// Leaves findings out of the report, which then only counts them.
    pub fn allow(&mut self, selector: Selector) {
        self.is_denied.insert(selector, false);
    }

    /// Makes findings errors.
    pub fn deny(&mut self, selector: Selector) {
        self.is_denied.insert(selector, true);
    }

    /// The weight of a rule's findings, unless it is allowed.
    pub(super) fn severity(&self, rule: Rule) -> Option<Severity> {
        match [Selector::Rule(rule), Selector::Group(rule.severity())].iter().find_map(|s| self.is_denied.get(s)) {
            Some(&is_denied) => is_denied.then_some(Severity::Error),
            None => Some(rule.severity()),
        }
    }
}
