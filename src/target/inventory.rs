//! An engine's lists of names, read from its file in `engines`.
//!
//! A file has sections, each with one item on a line. Lines that start with `#` are comments.
//!
//! | Section | An item |
//! |---|---|
//! | `[entry points]` | A function that the engine calls by itself, if the game has it |
//! | `[builtins by number]` | A number, a name, and perhaps a [`Mark`]. Of those with one number, the first that applies counts |
//! | `[builtins by number or name]` | The same, and a declaration with `#0` finds it too. Number 0 means only by name |
//! | `[extensions]` | A name that `checkextension` says yes to |
//! | `[cvars]` | A name and then its default, in a dedicated server |
//! | `[cvars of other builds]` | A name that only the engine's client has, or another of its servers |

use std::cmp::Ordering;

use crate::analysis::Game;

/// A builtin as an engine has it.
#[derive(Clone, Copy, Default)]
pub(super) struct Builtin {
    pub number: u32,
    pub name: &'static str,
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    /// `fatal`: a stub that ends the game.
    Fatal,
    /// `netquake` or `quakeworld`: only for such games.
    Only(Game),
    /// `if-named`: only for a declaration with this very name.
    IfNamed,
    /// `if-meant`: only for a declaration that means this builtin of the re-release.
    IfMeant,
}

/// Names, each with a value, that can be searched for with or without regard to letter case.
#[derive(Default)]
pub(super) struct Names<T>(Vec<(&'static str, T)>);

impl<T: Copy> Names<T> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&'static str, T)> {
        self.0.iter().copied()
    }

    pub(super) fn get(&self, name: &[u8], ignores_case: bool) -> Option<T> {
        let order = |known: &str| caseless_order(known.as_bytes(), name);
        let first = self.0.partition_point(|(known, _)| order(known).is_lt());
        let mut alike = self.0[first..].iter().take_while(|(known, _)| order(known).is_eq());
        alike.find(|(known, _)| ignores_case || known.as_bytes() == name).map(|&(_, value)| value)
    }

    fn add(&mut self, name: &'static str, value: T) {
        let place = self.0.partition_point(|(known, _)| caseless_order(known.as_bytes(), name.as_bytes()).is_le());
        self.0.insert(place, (name, value));
    }
}

fn caseless_order(a: &[u8], b: &[u8]) -> Ordering {
    a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase))
}

#[derive(Default)]
pub(super) struct Inventory {
    pub entry_points: Names<()>,
    /// In the order of their numbers.
    numbered: Vec<Builtin>,
    pub named: Names<Builtin>,
    pub extensions: Names<()>,
    pub cvars: Names<&'static str>,
    pub other_cvars: Names<()>,
}

impl Inventory {
    /// Reads an engine's file, on top of what every engine has. It panics on a mistake there, as the tests would show.
    pub(super) fn read(file: &'static str) -> Self {
        let (mut inventory, mut section) = (Self::default(), "");
        let lines = include_str!("engines/common.txt").lines().chain(file.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match section {
                _ if line.starts_with('[') => section = line,
                "[entry points]" => inventory.entry_points.add(line, ()),
                "[builtins by number]" => inventory.numbered.push(Builtin::read(line)),
                "[builtins by number or name]" => {
                    let builtin = Builtin::read(line);
                    inventory.named.add(builtin.name, builtin);
                    inventory.numbered.push(builtin);
                }
                "[extensions]" => inventory.extensions.add(line, ()),
                "[cvars]" => {
                    let (name, default) = line.split_once(' ').unwrap_or((line, ""));
                    inventory.cvars.add(name, default);
                }
                "[cvars of other builds]" => inventory.other_cvars.add(line, ()),
                _ => panic!("there is no section {section}"),
            }
        }
        inventory.numbered.sort_by_key(|builtin| builtin.number);
        inventory
    }

    /// The builtins with a number, in the order of the file.
    pub(super) fn numbered(&self, number: u32) -> impl Iterator<Item = Builtin> {
        let first = self.numbered.partition_point(|builtin| builtin.number < number);
        self.numbered[first..].iter().copied().take_while(move |builtin| builtin.number == number)
    }
}

impl Builtin {
    fn read(line: &'static str) -> Self {
        let mut words = line.split(' ');
        let number = words.next().and_then(|word| word.parse().ok()).expect("a builtin starts with its number");
        let name = words.next().expect("a builtin has a name");
        let mark = words.next().map(|word| match word {
            "fatal" => Mark::Fatal,
            "netquake" => Mark::Only(Game::NetQuake),
            "quakeworld" => Mark::Only(Game::QuakeWorld),
            "if-named" => Mark::IfNamed,
            "if-meant" => Mark::IfMeant,
            _ => panic!("there is no mark {word}"),
        });
        Self { number, name, mark }
    }
}
