//! Switching addons, and telling mutators of events.

use std::ffi::c_char;
use std::ptr::NonNull;

use super::boundary::{Result, given, name_of, text};
use super::handle::{run, try_vm, with_vm};
use super::{Foreign, mp_addon_t, mp_entity_t, mp_error_t, mp_vm_t, short_lived};
use crate::{Entity, Vm};

/// Enables an addon in a running game, from outside any builtin. If it fails, the VM is as it was; what your builtins
/// did to the engine meanwhile is not undone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_enable(vm: *mut mp_vm_t, addon: *const mp_addon_t) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| run(vm, |vm| Ok(vm.enable(given(addon.as_ref(), "addon")?.0.clone()).map(drop)?)))
}

/// Switches off the addon with this name, unless another requires it. Its hooks leave, and its entities are removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_disable(vm: *mut mp_vm_t, name: *const c_char) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| run(vm, |vm| Ok(vm.disable(&name_of(name)?)?)))
}

/// Replaces the addon of the same name, which keeps its entities, fields and changed globals. It fails as mp_enable
/// does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_reload(vm: *mut mp_vm_t, addon: *const mp_addon_t) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| run(vm, |vm| Ok(vm.reload(given(addon.as_ref(), "addon")?.0.clone()).map(drop)?)))
}

/// The name of each addon that has been loaded, from index 0, as short-lived text; null after the last. `is_enabled`
/// may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_addon_at(vm: *mut mp_vm_t, index: usize, is_enabled: Option<&mut bool>) -> *const c_char {
    with_vm(vm, |vm| {
        let loaded = vm.addons().get(index)?.clone();
        if let Some(is_enabled) = is_enabled {
            *is_enabled = loaded.is_enabled();
        }
        Some(short_lived(vm, loaded.addon.name().as_bytes()))
    })
}

/// Every hooked function with its hooks in order, as short-lived lines for a console.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_describe_hooks(vm: *mut mp_vm_t) -> *const c_char {
    with_vm(vm, |vm| {
        let lines: String = vm.chains().iter().map(|chain| format!("{chain}\n")).collect();
        Some(short_lived(vm, lines.as_bytes()))
    })
}

unsafe fn raise(
    vm: &mut Vm<Foreign>,
    player: mp_entity_t,
    is_handled: *mut bool,
    event: impl FnOnce(&mut Vm<Foreign>, Entity) -> crate::Result<bool>,
) -> Result {
    let (is_handled, player) = (given(NonNull::new(is_handled), "is_handled")?, vm.check_entity(Entity(player))?);
    is_handled.write(run(vm, |vm| event(vm, player))?);
    Ok(())
}

/// Tells mutators that a player says something, or the console does if `speaker` is the world. If one has handled it,
/// show nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_raise_chat(
    vm: *mut mp_vm_t,
    speaker: mp_entity_t,
    message: *const c_char,
    is_for_team: bool,
    is_handled: *mut bool,
) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| {
        let message = given(text(message), "message")?.to_vec();
        raise(vm, speaker, is_handled, |vm, speaker| vm.raise_chat(speaker, &message, is_for_team))
    })
}

/// Tells mutators that a player gives a command, or the console does if `giver` is the world. If one has handled it, do
/// not run it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_raise_command(
    vm: *mut mp_vm_t,
    giver: mp_entity_t,
    line: *const c_char,
    is_handled: *mut bool,
) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| {
        let line = given(text(line), "line")?.to_vec();
        raise(vm, giver, is_handled, |vm, giver| vm.raise_command(giver, &line))
    })
}

/// Tells mutators of a map's entity that has its keys, just before you look up its spawn function. They may change its
/// class or remove it. If one wants it dropped, remove it yourself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_raise_map_entity(
    vm: *mut mp_vm_t,
    entity: mp_entity_t,
    is_dropped: *mut bool,
) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| raise(vm, entity, is_dropped, Vm::raise_map_entity))
}

/// Tells mutators that the map has spawned. Call it after mp_protect_world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_raise_map_ready(vm: *mut mp_vm_t) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| run(vm, |vm| Ok(vm.raise_map_ready()?)))
}

/// Tells mutators of a player's new impulse, just before PlayerPreThink. If one has taken it, clear the player's field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mp_raise_impulse(
    vm: *mut mp_vm_t,
    player: mp_entity_t,
    number: f32,
    is_handled: *mut bool,
) -> Option<Box<mp_error_t>> {
    try_vm(vm, |vm| raise(vm, player, is_handled, |vm, player| vm.raise_impulse(player, number)))
}
