//! The addons of a server, for people.

use std::sync::Arc;

use crate::builtins::Cvars;
use crate::link::mutator::{Addon, Origin, Setting};
use crate::text::Shown;
use crate::vm::Host;
use crate::world::source::available_mutators;
use crate::world::{Server, Source};

impl Server {
    /// A line for each addon that is on, in order, then for those that are off, and then for the other mutators.
    pub(in crate::world) fn addon_list(&self) -> String {
        let (game, files) = (&self.game, &self.game.host.session.files);
        let cvars = game.host.cvars();
        let (mut text, mut listed) = (String::new(), Vec::<String>::new());
        let mut add = |name: &str, number: Option<u32>, state: &str, addon: &dyn Fn() -> Option<Arc<Addon>>| {
            if number.is_none() && listed.iter().any(|known| known.eq_ignore_ascii_case(name)) {
                return;
            }
            listed.push(name.to_owned());
            let (addon, number) = (addon(), number.map(|number| number.to_string()).unwrap_or_default());
            let about = addon.as_deref().map_or("cannot be read".to_owned(), describe);
            text += format!("{number:>3} {:20} {state:10} {about}", name.escape_debug().to_string()).trim_end();
            for offer in addon.iter().flat_map(|addon| addon.entries(|manifest| &manifest.offers)) {
                let missing = if game.host.has_file(&offer.text) { "" } else { " (missing)" };
                text += &format!("\n      offers {}{missing}", offer.text);
            }
            for setting in addon.iter().flat_map(|addon| addon.settings()) {
                text += &format!("\n      {}", describe_setting(&setting, cvars));
            }
            text.push('\n');
        };
        for on in game.running_progs().iter().filter_map(|&progs| game.addon(progs)) {
            add(on.addon.name(), Some(on.number), "on", &|| Some(on.addon.clone()));
        }
        game.addons().iter().for_each(|off| add(off.addon.name(), None, "off", &|| Some(off.addon.clone())));
        self.addons.iter().for_each(|off| add(&off.name(), None, "off", &|| off.addon.clone()));
        for name in available_mutators(files) {
            add(&name, None, "available", &|| Source::Mutator(name.clone()).preview(files).ok().map(Arc::new));
        }
        text
    }
}

fn describe(addon: &Addon) -> String {
    match &addon.manifest {
        Some(manifest) => {
            let title: Vec<_> = [&manifest.name, &manifest.version].into_iter().flatten().map(String::as_str).collect();
            let title = title.join(" ") + &manifest.author.iter().map(|it| format!(" by {it}")).collect::<String>();
            let parts = [title.trim(), manifest.description.as_deref().unwrap_or_default()];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
        }
        None if addon.origin == Origin::Map => "the map's progs".to_owned(),
        None if addon.is_mutator() => String::new(),
        None => "a plain addon".to_owned(),
    }
}

/// Its name and value as the console takes them, and then what there is to know of it.
fn describe_setting(setting: &Setting, cvars: &Cvars) -> String {
    let value = cvars.find(setting.name).map_or(&setting.default[..], |cvar| cvars.text(cvar));
    let is_outside = setting.range().is_some() && setting.parse(value).is_err();
    let range = setting.range().map(|range| if is_outside { format!("out of range: {range}") } else { range });
    let default = (value != setting.default).then(|| format!("default \"{}\"", Shown(&setting.default)));
    let notes = Vec::from_iter(range.into_iter().chain(default)).join(", ");
    let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
    let description = setting.description.map(|text| format!(": {text}")).unwrap_or_default();
    format!("{} \"{}\"{notes}{description}", Shown(setting.name), Shown(value))
}
