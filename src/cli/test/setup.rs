//! The game that a script is played in.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::Module;
use crate::cli::outcome::Outcome;
use crate::cli::play::PlayOptions;
use crate::merge::Options;
use crate::target::Target;
use crate::text::shown_path;
use crate::world::script::{Failure, Playing, Script};
use crate::world::{Settings, Source};

type Prepared = (PlayOptions, Settings, Playing);

/// Reads a script. The options that come back [start](PlayOptions::start) its server, with those settings.
pub(super) fn prepare(options: &PlayOptions, path: &Path) -> Result<Prepared, Failure> {
    let (name, script) = (shown_path(path), Script::read(path)?);
    set_up(options.clone(), &name, script).map_err(|error| Failure { place: name, message: error.to_string() })
}

fn set_up(mut options: PlayOptions, name: &str, mut script: Script) -> Outcome<Prepared> {
    script.prepend(&std::mem::take(&mut options.exec))?;
    for mutator in &script.mutators {
        let mut given = options.addon.iter().map(AsRef::as_ref).chain(options.mutator.iter().map(Path::new));
        if !given.any(|path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(mutator))) {
            options.mutator.push(mutator.clone());
        }
    }
    let mut settings = options.settings()?;
    if script.adds_players() && options.bots.is_none() {
        // They take the place of the sample game's bots. The arena has player starts only if players are expected.
        settings.expects_clients = std::mem::take(&mut settings.bots) > 0 || settings.map.is_none();
    }
    if settings.target != Target::Multiprogs && !settings.addons.is_empty() {
        settings.base = merged(&settings, &options.set)?;
        settings.addons.clear();
    }
    let playing = Playing::new(name, script, options.frames);
    Ok((options, settings, playing))
}

/// Those of the cvars that are settings are merged in, as the engine may have no autocvars.
fn merged(settings: &Settings, cvars: &[(String, String)]) -> Outcome<Source> {
    let merge = |values| {
        let options = Options { target: Some(settings.target), settings: values, ..Options::default() };
        options.merge_from(&settings.folders, &settings.base, &settings.addons)
    };
    let mut merged = merge(Vec::new())?;
    let mut values = cvars.to_vec();
    values.retain(|(name, _)| merged.report.settings.iter().any(|setting| setting.name.eq_ignore_ascii_case(name)));
    if !values.is_empty() {
        merged = merge(values)?;
    }
    Ok(Source::Loaded(Arc::new(Module::load_within("progs.dat", &merged.bytes, None, settings.sizes)?)))
}
