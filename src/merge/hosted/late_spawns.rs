//! Makes the [late calls](crate::link::mutator::spawns) of spawn functions safe.

use crate::merge::placer::Placer;
use crate::value::Type;

/// `is_too_late` is the variable that makes precaching do nothing.
pub(super) fn watch(placer: &mut Placer, has_loaded: u32, is_too_late: u32) {
    let (inputs, image) = (placer.inputs, &mut placer.image);
    let game = &inputs.base().module;
    for spawn in &inputs.late_spawns {
        let (inner, arguments) = (image.displace(spawn.function), game.parameter_slots(spawn.function).count());
        let deathmatch = game.global(b"deathmatch").filter(|_| spawn.hides_deathmatch).map(|symbol| (symbol.slot, 0.0));
        let changes: Vec<(u32, f32)> = [(is_too_late, 1.0)].into_iter().chain(deathmatch).collect();
        image.define_routine(spawn.function, arguments, changes.len() as u32, |image, code, first| {
            let globals: Vec<_> = changes.iter().map(|&(global, _)| (Type::Float, global)).collect();
            let inner = image.function(inner);
            code.restore_arguments(first, 0..arguments);
            code.unless(has_loaded, |code| code.tail_call(inner, arguments));
            let kept = code.save(&globals, first + 3 * arguments as u32);
            changes.iter().for_each(|&(global, value)| code.copy(Type::Float, image.number(value), global));
            code.call(inner, arguments);
            code.restore(&kept);
            code.leave();
        });
    }
}
