//! The parts of a merge in progress.

use super::adoption::Adoption;
use super::chains::Chains;
use super::error::Diagnostics;
use super::hosted::{Hosted, Stores};
use super::loaders::Loaders;
use super::placer::Placer;
use super::precaches::Precaches;
use super::saves::Recorder;
use super::settings::Settings;
use super::system::System;

/// The output so far, and the parts that generated code shares. Each part keeps its own state.
pub(super) struct Merger<'a> {
    pub placer: Placer<'a>,
    pub system: System<'a>,
    pub settings: &'a Settings<'a>,
    pub loaders: Loaders,
    pub chains: Chains,
    /// There is none until some code attaches a hook late.
    pub recorder: Option<Recorder>,
    pub precaches: Option<Precaches>,
    pub adoption: Option<Adoption>,
    pub hosted: Hosted,
    pub diagnostics: Diagnostics,
}

impl<'a> Merger<'a> {
    pub(super) fn new(mut placer: Placer<'a>, settings: &'a Settings, stores: &Stores) -> Self {
        let (loaders, system) = (Loaders::new(placer.inputs, &mut placer.image), System::new(&mut placer));
        let precaches = Precaches::new(&mut placer);
        let adoption = Adoption::new(&mut placer, precaches.as_ref());
        let (mut chains, recorder, diagnostics) = Default::default();
        let hosted = Hosted::new(&mut placer, &system, &mut chains, stores);
        Self { placer, system, settings, loaders, chains, recorder, precaches, adoption, hosted, diagnostics }
    }
}
