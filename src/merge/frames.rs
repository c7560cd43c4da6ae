//! Generates what has to happen at the start of each frame, before any hook on `StartFrame`.

use super::assembler::Code;
use super::events::tell_if_loaded;
use super::functions::Copier;
use super::merger::Merger;
use super::saves::{function_variables, has_late_hooks};
use super::system::{FRAME_TIME, RETOUCH};

/// Whether there is any such work. If not, the engine calls the game's `StartFrame` as it is.
pub(super) fn has_work(merger: &Merger) -> bool {
    [FRAME_TIME, RETOUCH].into_iter().any(|group| merger.system.has_copies(group))
        || has_late_hooks(merger.placer.survey)
        || merger.settings.has_ranges()
        || merger.adoption.is_some()
}

/// Every other function must be in its final form.
pub(super) fn generate<'a>(merger: &mut Merger<'a>, copier: &mut Copier<'a>) -> Code {
    let mut code = Code::default();
    let Merger { placer, system, settings, loaders, precaches, adoption, .. } = merger;
    system.start_frame(placer, &mut code);
    settings.clamp(placer, &mut code);
    if let Some(adoption) = adoption {
        adoption.watch(placer, precaches.as_ref(), &mut code, |placer, code, unit, event| {
            tell_if_loaded(placer, system, loaders, code, unit, event)
        });
    }
    if let Some(recorder) = merger.recorder {
        let variables = function_variables(&mut merger.placer, &merger.chains);
        copier.copy_pending(merger);
        recorder.watch(&mut merger.placer, &merger.chains, &mut code, variables);
    }
    code
}
