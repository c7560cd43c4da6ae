//! The C API at its edges. tools/check-c-api runs a whole host that is written in C.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use multiprogs::analysis::Game;
use multiprogs::capi::mp_error_kind_t::*;
use multiprogs::capi::*;
use multiprogs::internals::isa::{Opcode, argument_slot};
use multiprogs::value::Type;

use crate::vm::assembler::Assembler;

type Outcome = Option<Box<mp_error_t>>;

const ENGINES: &[u32] = if cfg!(feature = "jit") { &[MP_ENGINE_INTERP, MP_ENGINE_JIT] } else { &[MP_ENGINE_INTERP] };

unsafe fn text(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

fn failure(outcome: Outcome) -> (mp_error_kind_t, String) {
    (mp_error_kind(outcome.as_deref()), unsafe { text(mp_error_message(outcome.as_deref())) })
}

#[track_caller]
fn succeeds(outcome: Outcome) {
    assert_eq!(failure(outcome), (MP_OK, String::new()));
}

unsafe fn module(name: &CStr, code: &Assembler) -> Box<mp_module_t> {
    let (file, mut module) = (code.progs.to_bytes().unwrap(), null_mut());
    succeeds(mp_module_new(name.as_ptr(), file.as_ptr().cast(), file.len(), null(), 0, Some(&mut module)));
    Box::from_raw(module)
}

unsafe fn addon(code: &Assembler) -> Box<mp_addon_t> {
    let mut addon = null_mut();
    succeeds(mp_addon_new(Some(&module(c"addon.dat", code)), null(), 0, Some(&mut addon)));
    Box::from_raw(addon)
}

/// A game whose `run` passes its first argument on to the builtin `host`.
fn game() -> Assembler {
    let mut code = Assembler::new();
    let host = code.builtin("host", 500);
    code.function("run");
    code.call(host, &[argument_slot(0)]);
    code.done();
    code
}

/// A started VM with one player.
struct Level(*mut mp_vm_t);

impl Level {
    unsafe fn new(config: mp_config_t, parameters: &CStr, host: mp_builtin_t) -> Self {
        let level = Self::unstarted(config, parameters, host);
        succeeds(mp_vm_start(level.0, null(), 0, 1));
        level
    }

    unsafe fn unstarted(config: mp_config_t, parameters: &CStr, host: mp_builtin_t) -> Self {
        Self::naming(c"host", &game(), config, parameters, host)
    }

    /// One whose builtin 500 has this name.
    unsafe fn naming(
        name: &CStr,
        game: &Assembler,
        config: mp_config_t,
        parameters: &CStr,
        host: mp_builtin_t,
    ) -> Self {
        let (mut linker, mut vm) = (mp_linker_new(), null_mut());
        succeeds(mp_linker_define_standard(linker.as_deref_mut()));
        succeeds(mp_linker_define(linker.as_deref_mut(), 500, name.as_ptr(), parameters.as_ptr(), host, null_mut()));
        succeeds(mp_vm_new(Some(&module(c"game.dat", game)), linker.as_deref(), Some(&config), Some(&mut vm)));
        assert_eq!(failure(mp_linker_define_standard(linker.as_deref_mut())).0, MP_MISUSE);
        Self(vm)
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        unsafe { mp_vm_delete(self.0) }
    }
}

unsafe fn global<T>(vm: *mut mp_vm_t, addon: *const c_char, name: &CStr) -> *mut T {
    let mut def = mp_def_t::default();
    succeeds(mp_find_global(vm, addon, name.as_ptr(), MP_ANY, Some(&mut def)));
    mp_globals(vm).byte_add(def.offset as usize).cast()
}

unsafe fn run(vm: *mut mp_vm_t, addon: *const c_char, argument: u32) -> Outcome {
    let function = *global(vm, addon, c"run");
    (*mp_frame(vm)).args[0].entity = argument;
    mp_call(vm, function, 1)
}

unsafe extern "C" fn nothing(_: *mut mp_vm_t, _: *mut mp_frame_t, _: *mut c_void) -> Outcome {
    None
}

#[test]
fn null_is_safe_everywhere() {
    unsafe {
        let level = Level::new(mp_config_default(), c"", Some(nothing));
        for vm in [null_mut(), level.0] {
            let errors = [
                mp_module_from_file(null(), None),
                mp_module_new(null(), null(), 9, null(), 9, Some(&mut null_mut())),
                mp_addon_from_file(null(), Some(&mut null_mut())),
                mp_addon_new(None, null(), 9, None),
                mp_linker_define_standard(None),
                mp_linker_define(None, 1, null(), null(), None, null_mut()),
                mp_linker_add_extension(None, null()),
                mp_vm_new(None, None, None, None),
                mp_vm_start(vm, null(), 1, 0),
                mp_vm_start(vm, &null_mut(), 1, 0),
                mp_call(null_mut(), 1, 0),
                mp_call_game(null_mut(), 1),
                mp_entity_spawn(vm, null_mut()),
                mp_find_global(vm, null(), null(), MP_ANY, None),
                mp_find_field(vm, null(), MP_ANY, None),
                mp_string_new(vm, null(), null_mut()),
                mp_string_new_lasting(vm, c"".as_ptr(), null_mut()),
                mp_cvar_set(vm, null(), null()),
                mp_enable(vm, null()),
                mp_disable(vm, null()),
                mp_reload(vm, null()),
                mp_raise_chat(vm, 0, null(), false, null_mut()),
                mp_raise_command(vm, 0, c"".as_ptr(), null_mut()),
                mp_raise_map_entity(vm, 0, null_mut()),
                mp_raise_map_ready(null_mut()),
                mp_raise_impulse(vm, 0, 1.0, null_mut()),
                mp_vm_save(vm, None),
                mp_vm_restore(vm, null(), 9, null(), 0),
            ];
            assert_eq!(errors.map(|error| failure(error).0), [MP_MISUSE; 28]);
            assert_eq!([mp_spawn_function(vm, null()), mp_level_function(vm, null())], [0; 2]);
            assert!(!mp_global_at(vm, 0, None) && !mp_field_at(vm, 0, None));
            assert!(mp_addon_at(vm, 0, None).is_null() && mp_cvar_text(vm, null()).is_null());
            assert_eq!(text(mp_string_text(vm, u32::MAX)), "");
        }
        assert!(
            [mp_globals(null_mut()), mp_entities(null_mut()), mp_entity_fields(null_mut(), 0), mp_vm_data(null_mut())]
                == [null_mut(); 4]
        );
        assert_eq!([mp_entity_stride(null_mut()), mp_entity_count(null_mut()), mp_arg_count(null_mut())], [0; 3]);
        assert!(mp_save_bytes(None, None).is_null());
        mp_publish(null_mut(), null(), 4);
        mp_publish(level.0, null(), usize::MAX);
        mp_vm_delete(null_mut());
    }
}

#[test]
fn memory_has_quakes_layout_and_stays_where_it_is() {
    unsafe {
        let level = Level::new(mp_config_default(), c"", Some(nothing));
        let (vm, mut def) = (level.0, mp_def_t::default());
        for (index, (name, _, offset)) in Game::NetQuake.system_fields().enumerate() {
            assert!(mp_field_at(vm, index, Some(&mut def)));
            assert_eq!((text(def.name), def.offset), (name.to_owned(), 4 * offset));
        }
        // These are from id's progdefs.h and pr_comp.h.
        assert_eq!(def.offset, 416);
        assert_eq!(global::<c_void>(vm, null(), c"self"), mp_globals(vm).byte_add(4 * 28));
        assert_eq!((&raw mut (*mp_frame(vm)).args[1]).cast(), mp_globals(vm).byte_add(4 * 7));

        let player = mp_entity_stride(vm);
        let before = (mp_globals(vm), mp_entity_fields(vm, player));
        let mut late = Assembler::new();
        (0..100).for_each(|index| _ = late.field(&format!("late{index}"), Type::Vector));
        succeeds(mp_enable(vm, &*addon(&late)));
        assert_eq!((mp_globals(vm), mp_entity_fields(vm, player)), before);

        succeeds(mp_find_field(vm, c"late99".as_ptr(), MP_VECTOR, Some(&mut def)));
        let field = before.1.byte_add(def.offset as usize).cast::<f32>();
        *field = 5.0;
        mp_entity_clear(vm, player);
        assert_eq!(*field, 0.0);
        let mistyped = failure(mp_find_field(vm, c"origin".as_ptr(), MP_FLOAT, Some(&mut def)));
        assert_eq!(mistyped, (MP_NOT_FOUND, "the field origin has type vector, not float".to_owned()));
    }
}

#[test]
fn several_texts_can_be_held_at_once() {
    unsafe {
        let (level, mut string) = (Level::new(mp_config_default(), c"", Some(nothing)), 0);
        let (vm, function) = (level.0, *global(level.0, null(), c"run"));
        succeeds(mp_cvar_set(vm, c"skill".as_ptr(), c"2".as_ptr()));
        succeeds(mp_string_new(vm, c"made".as_ptr(), &mut string));
        let texts = [
            mp_cvar_text(vm, c"skill".as_ptr()),
            mp_function_name(vm, function),
            mp_string_text(vm, string),
            mp_describe_hooks(vm),
        ];
        assert_eq!(texts.map(|held| text(held)), ["2", "run", "made", ""]);
    }
}

#[test]
fn a_builtin_is_given_only_real_entities() {
    unsafe {
        let level = Level::new(mp_config_default(), c"e", Some(nothing));
        let stride = mp_entity_stride(level.0);
        succeeds(run(level.0, null(), stride));
        for forged in [4, 2 * stride, u32::MAX] {
            assert!(failure(run(level.0, null(), forged)).1.contains("is used as an entity, and is not one"));
            assert!(mp_entity_fields(level.0, forged).is_null());
        }
    }
}

#[test]
fn calls_nest_until_an_error_or_a_limit_ends_them() {
    unsafe extern "C" fn descend(vm: *mut mp_vm_t, frame: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        match (*frame).args[0].entity {
            0 => mp_error_new(c"the \x1b[2Jbottom\n".as_ptr()),
            depth => run(vm, null(), depth - 1),
        }
    }
    for &engine in ENGINES {
        unsafe {
            let level = Level::new(mp_config_t { engine, ..mp_config_default() }, c".", Some(descend));
            assert_eq!(failure(run(level.0, null(), u32::MAX)).0, MP_LIMIT);
            let (kind, message) = failure(run(level.0, null(), 1));
            assert_eq!((kind, message.lines().next()), (MP_FAULT, Some("the .[2Jbottom")));
            assert_eq!(message.matches("in run()").count(), 2, "{message}");
        }
    }
}

#[test]
fn a_builtin_cannot_delete_its_vm_or_switch_addons() {
    unsafe extern "C" fn vandal(vm: *mut mp_vm_t, _: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        mp_vm_delete(vm);
        mp_disable(vm, c"any".as_ptr())
    }
    unsafe extern "C" fn warn(data: *mut c_void, message: *const c_char) {
        *data.cast::<String>() = text(message);
    }
    unsafe {
        let mut warning = String::new();
        let host = mp_host_t { data: (&raw mut warning).cast(), warn: Some(warn), ..mp_host_t::default() };
        let level = Level::new(mp_config_t { host, ..mp_config_default() }, c"", Some(vandal));
        assert!(failure(run(level.0, null(), 0)).1.starts_with("addons cannot be switched while QuakeC is running"));
        assert!(warning.starts_with("mp_vm_delete is ignored"));
        // The same holds with no QuakeC between the host and its builtin.
        assert_eq!(failure(mp_call(level.0, *global(level.0, null(), c"host"), 0)).0, MP_FAULT);
    }
}

#[test]
fn system_globals_that_are_used_directly_reach_plain_addons() {
    unsafe extern "C" fn trace(vm: *mut mp_vm_t, _: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        *global::<f32>(vm, null(), c"trace_fraction") = *global::<f32>(vm, null(), c"teamplay") / 4.0;
        None
    }
    // teamplay = 2; host(); return trace_fraction + frametime + coop;
    let mut code = Assembler::new();
    let (host, two, sum) = (code.builtin("host", 500), code.float(2.0), code.words(&[0; 3]));
    let [teamplay, fraction, frametime, coop] =
        ["teamplay", "trace_fraction", "frametime", "coop"].map(|name| code.named(name));
    code.function("run");
    code.emit(Opcode::STORE_F, two, teamplay, 0);
    code.call(host, &[]);
    code.emit(Opcode::ADD_F, fraction, frametime, sum);
    code.emit(Opcode::ADD_F, sum, coop, sum);
    code.emit(Opcode::RETURN, sum, 0, 0);
    for &engine in ENGINES {
        unsafe {
            let level = Level::new(mp_config_t { engine, ..mp_config_default() }, c"", Some(trace));
            let base = |name| global::<f32>(level.0, null(), name);
            (*base(c"coop"), *base(c"teamplay")) = (100.0, 1.0);
            succeeds(mp_enable(level.0, &*addon(&code)));
            *base(c"frametime") = 10.0;
            succeeds(run(level.0, c"addon".as_ptr(), 0));
            assert_eq!((*mp_frame(level.0)).result.number, 110.5);
            assert_eq!((*base(c"trace_fraction"), *base(c"teamplay")), (0.5, 1.0));
        }
    }
}

#[test]
fn mutators_hear_chat_and_a_faulting_one_is_contained() {
    let mut code = Assembler::new();
    let (print, one) = (code.builtin("print", 339), code.float(1.0));
    let (listener, locals) = (code.declare("on__chat"), code.words(&[0]));
    code.begin(listener, locals, 1, &[1]);
    code.call(print, &[locals]);
    code.emit(Opcode::RETURN, one, 0, 0);
    let nowhere = code.global("nowhere", Type::Function);
    code.function("on__command");
    code.call(nowhere, &[]);
    code.done();
    unsafe extern "C" fn collect(data: *mut c_void, message: *const c_char) {
        (*data.cast::<Vec<String>>()).push(text(message));
    }
    unsafe {
        let (mut heard, mut is_handled, mut is_enabled) = (Vec::<String>::new(), false, true);
        let data = (&raw mut heard).cast();
        let host = mp_host_t { data, warn: Some(collect), print: Some(collect), ..mp_host_t::default() };
        let level = Level::new(mp_config_t { host, contain_faults: true, ..mp_config_default() }, c"", Some(nothing));
        succeeds(mp_enable(level.0, &*addon(&code)));
        succeeds(mp_raise_chat(level.0, 0, c"hello".as_ptr(), false, &mut is_handled));
        assert!(is_handled);
        succeeds(mp_raise_command(level.0, 0, c"kill".as_ptr(), &mut is_handled));
        assert_eq!(text(mp_addon_at(level.0, 0, Some(&mut is_enabled))), "addon");
        assert!(!is_handled && !is_enabled);
        assert_eq!(heard[0], "hello");
        assert!(heard[1].starts_with("addon is switched off, as it faulted"));
    }
}

#[test]
fn mutators_hear_of_the_map_and_of_impulses() {
    let mut code = Assembler::new();
    let (is_ready, one) = (code.global("is_ready", Type::Float), code.float(1.0));
    let (listener, number) = (code.declare("on__impulse"), code.words(&[0]));
    code.begin(listener, number, 1, &[1]);
    code.emit(Opcode::RETURN, number, 0, 0);
    code.function("on__map_entity");
    code.emit(Opcode::RETURN, is_ready, 0, 0);
    code.function("on__map_ready");
    code.emit(Opcode::STORE_F, one, is_ready, 0);
    code.done();
    unsafe {
        let (level, mut answers) = (Level::new(mp_config_default(), c"", Some(nothing)), [true, false, true, false]);
        succeeds(mp_enable(level.0, &*addon(&code)));
        succeeds(mp_raise_map_entity(level.0, 0, &mut answers[0]));
        succeeds(mp_raise_map_ready(level.0));
        succeeds(mp_raise_map_entity(level.0, 0, &mut answers[1]));
        succeeds(mp_raise_impulse(level.0, 0, 0.0, &mut answers[2]));
        succeeds(mp_raise_impulse(level.0, 0, 22.0, &mut answers[3]));
        assert_eq!(answers, [false, true, false, true]);
    }
}

#[test]
fn text_that_a_builtin_has_asked_for_outlasts_the_limit_on_strings() {
    let mut code = Assembler::new();
    let (ftos, counter) = (code.builtin("ftos", 26), code.global("counter", Type::Float));
    code.function("run");
    code.repeat(counter, 1000.0, |code| code.call(ftos, &[counter]));
    code.done();
    unsafe extern "C" fn keep(vm: *mut mp_vm_t, frame: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        let mut string = 0;
        succeeds(mp_string_new(vm, c"kept".as_ptr(), &mut string));
        let before = mp_string_text(vm, string);
        let outcome = run(vm, c"addon".as_ptr(), 0);
        let after = mp_string_text(vm, string);
        (*frame).result.number = f32::from(after == before && text(after) == "kept");
        outcome
    }
    unsafe {
        let mut config = mp_config_default();
        config.limits.strings = 100;
        let level = Level::new(config, c"", Some(keep));
        succeeds(mp_enable(level.0, &*addon(&code)));
        let host = *global(level.0, null(), c"host");
        succeeds(mp_call(level.0, host, 0));
        assert_eq!((*mp_frame(level.0)).result.number, 1.0);
    }
}

/// An engine keeps its VM in a variable, and uses that in builtins and in callbacks.
#[test]
fn the_hosts_own_pointer_works_in_a_builtin_and_is_refused_in_a_callback() {
    struct Engine {
        vm: *mut mp_vm_t,
        refusal: (mp_error_kind_t, String),
    }
    unsafe extern "C" fn descend(vm: *mut mp_vm_t, frame: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        let own = (*mp_vm_data(vm).cast::<Engine>()).vm;
        assert_eq!(own, vm);
        succeeds(mp_entity_spawn(own, &mut 0));
        (*frame).args[0].entity.checked_sub(1).and_then(|depth| run(own, null(), depth))
    }
    unsafe extern "C" fn print(data: *mut c_void, _: *const c_char) {
        let engine = data.cast::<Engine>();
        mp_vm_delete((*engine).vm);
        (*engine).refusal = failure(mp_entity_spawn((*engine).vm, &mut 0));
    }
    let mut printer = Assembler::new();
    let builtin = printer.builtin("print", 339);
    printer.function("run");
    printer.call(builtin, &[]);
    printer.done();
    for &engine in ENGINES {
        unsafe {
            let data = &raw mut *Box::leak(Box::new(Engine { vm: null_mut(), refusal: Default::default() }));
            let host = mp_host_t { data: data.cast(), print: Some(print), ..mp_host_t::default() };
            let level = Level::new(mp_config_t { engine, host, ..mp_config_default() }, c".", Some(descend));
            (*data).vm = level.0;
            succeeds(run(level.0, null(), 2));
            succeeds(mp_enable(level.0, &*addon(&printer)));
            succeeds(run(level.0, c"addon".as_ptr(), 0));
            assert_eq!(mp_entity_count(level.0), 2 + 3);
            assert_eq!(
                Box::from_raw(data).refusal,
                (MP_MISUSE, "a callback of mp_host_t cannot use the VM".to_owned())
            );
        }
    }
}

#[test]
fn a_store_of_an_equal_value_reaches_every_progs_once_it_is_published() {
    unsafe extern "C" fn trace(vm: *mut mp_vm_t, _: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        let fraction = global::<f32>(vm, null(), c"trace_fraction");
        *fraction = 1.0;
        mp_publish(vm, fraction.cast(), 4);
        None
    }
    // result = frametime; frametime = 1; trace_fraction = 1; host(); return result;
    let mut code = Assembler::new();
    let (host, one, result) = (code.builtin("host", 500), code.float(1.0), code.words(&[0; 3]));
    let [fraction, frametime] = ["trace_fraction", "frametime"].map(|name| code.named(name));
    code.function("run");
    code.emit(Opcode::STORE_F, frametime, result, 0);
    code.emit(Opcode::STORE_F, one, frametime, 0);
    code.emit(Opcode::STORE_F, one, fraction, 0);
    code.call(host, &[]);
    code.emit(Opcode::RETURN, result, 0, 0);
    for &engine in ENGINES {
        unsafe {
            let level = Level::new(mp_config_t { engine, ..mp_config_default() }, c"", Some(trace));
            let [fraction, frametime] = [c"trace_fraction", c"frametime"].map(|name| global(level.0, null(), name));
            succeeds(mp_enable(level.0, &*addon(&code)));
            for _frame in 0..2 {
                (*frametime, *fraction) = (0.125f32, 0.5);
                mp_publish(level.0, frametime.cast(), 4);
                succeeds(run(level.0, c"addon".as_ptr(), 0));
                assert_eq!(((*mp_frame(level.0)).result.number, *fraction), (0.125, 1.0));
            }
        }
    }
}

/// An addon whose `run` sets its own copy of a system global to 1, and then calls the host if it is to.
fn assigning(name: &CStr, calls_host: bool) -> Assembler {
    let mut code = Assembler::new();
    let (host, one, own) = (code.builtin("host", 500), code.float(1.0), code.named(name.to_str().unwrap()));
    code.function("run");
    code.emit(Opcode::STORE_F, one, own, 0);
    if calls_host {
        code.call(host, &[]);
    }
    code.done();
    code
}

/// What the game's and the addon's copies of a global hold.
unsafe fn copies(level: &Level, name: &CStr) -> [f32; 2] {
    [null(), c"addon".as_ptr()].map(|progs| *global(level.0, progs, name))
}

#[test]
fn the_results_of_a_standard_builtin_reach_every_progs_though_its_caller_had_them() {
    // A builtin that stores what the memory holds cannot be told from one that does nothing.
    for (builtin, name, expected) in [
        (c"traceline", c"trace_allsolid", 1.0),
        (c"tracebox", c"trace_fraction", 1.0),
        (c"tracetoss", c"trace_inwater", 1.0),
        (c"makevectors", c"v_forward", 1.0),
        (c"vectorvectors", c"v_up", 1.0),
        (c"rotatevectorsbyangle", c"v_right", 1.0),
        (c"rotatevectorsbyvectors", c"v_right", 1.0),
        (c"setspawnparms", c"parm16", 1.0),
        // Otherwise, what an addon assigns stays its own.
        (c"traceline", c"v_right", 0.0),
        (c"traceline", c"msg_entity", 0.0),
        (c"host", c"trace_fraction", 0.0),
    ] {
        for &engine in ENGINES {
            unsafe {
                let config = mp_config_t { engine, ..mp_config_default() };
                let level = Level::naming(builtin, &game(), config, c"", Some(nothing));
                succeeds(mp_vm_start(level.0, &(&raw mut *addon(&assigning(name, true))), 1, 1));
                succeeds(run(level.0, c"addon".as_ptr(), 0));
                assert_eq!(copies(&level, name), [expected, 1.0], "{builtin:?} {name:?}");

                // When the game calls it, the addon loses what it has assigned.
                *global(level.0, c"addon".as_ptr(), name) = 2f32;
                succeeds(run(level.0, null(), 0));
                assert_eq!(copies(&level, name), [expected, 2.0 - expected], "{builtin:?} {name:?}");
            }
        }
    }
}

#[test]
fn a_builtin_that_stores_the_games_value_overrules_the_addon_that_called_it() {
    unsafe extern "C" fn clear(vm: *mut mp_vm_t, _: *mut mp_frame_t, _: *mut c_void) -> Outcome {
        *global(vm, null(), c"teamplay") = 0f32;
        None
    }
    unsafe {
        let level = Level::new(mp_config_default(), c"", Some(clear));
        succeeds(mp_enable(level.0, &*addon(&assigning(c"teamplay", true))));
        succeeds(run(level.0, c"addon".as_ptr(), 0));
        assert_eq!(copies(&level, c"teamplay"), [0.0; 2]);
    }
}

#[test]
fn what_an_engine_stores_before_a_call_reaches_an_addon_though_the_game_had_it() {
    // These are the CRCs of NetQuake and QuakeWorld.
    for (crc, function, name, expected) in [
        (5927, c"StartFrame", c"frametime", 0.0),
        (5927, c"ClientConnect", c"parm1", 0.0),
        (5927, c"ClientConnect", c"parm16", 0.0),
        (54730, c"PlayerPreThink", c"frametime", 0.0),
        (54730, c"SpectatorConnect", c"parm1", 0.0),
        // Otherwise, what an addon assigns stays its own.
        (5927, c"StartFrame", c"parm1", 1.0),
        (5927, c"PutClientInServer", c"parm1", 1.0),
        (5927, c"PlayerPreThink", c"frametime", 1.0),
    ] {
        let (mut code, mut assigner) = (game(), assigning(name, false));
        (code.progs.crc, assigner.progs.crc) = (crc, crc);
        code.global("SpectatorConnect", Type::Function);
        let (system, body) = (code.named(function.to_str().unwrap()), code.function("body"));
        code.progs.globals[system as usize] = code.progs.globals[body as usize];
        code.done();
        for is_game_call in [false, true] {
            unsafe {
                let level = Level::naming(c"host", &code, mp_config_default(), c"", Some(nothing));
                succeeds(mp_vm_start(level.0, &(&raw mut *addon(&assigner)), 1, 1));
                succeeds(run(level.0, c"addon".as_ptr(), 0));
                *global(level.0, null(), name) = 0f32;
                let value = *global(level.0, null(), function);
                succeeds(if is_game_call { mp_call_game(level.0, value) } else { mp_call(level.0, value, 0) });
                assert_eq!(copies(&level, name), [0.0, expected], "{function:?} {name:?}");
            }
        }
    }
}

#[test]
fn a_damaged_save_is_refused_and_a_forged_one_does_no_harm() {
    unsafe {
        let (level, mut own) = (Level::new(mp_config_default(), c"", Some(nothing)), addon(&assigning(c"parm1", true)));
        let (mut save, mut size, addons) = (null_mut(), 0, [&raw mut *own]);
        succeeds(mp_enable(level.0, addons[0]));
        succeeds(mp_vm_save(level.0, Some(&mut save)));
        let save = Box::from_raw(save);
        let bytes = std::slice::from_raw_parts(mp_save_bytes(Some(&save), Some(&mut size)).cast::<u8>(), size);
        let restore = |bytes: &[u8]| {
            let config = mp_config_t { engine: MP_ENGINE_INTERP, ..mp_config_default() };
            let level = Level::unstarted(config, c"", Some(nothing));
            let outcome = failure(mp_vm_restore(level.0, bytes.as_ptr().cast(), bytes.len(), addons.as_ptr(), 1));
            if outcome.0 == MP_OK { failure(run(level.0, null(), 0)) } else { outcome }
        };
        assert_eq!(restore(bytes).0, MP_OK);
        assert_eq!(restore(&[bytes, b"\0"].concat()).0, MP_REFUSED);
        for at in (0..size - 4).step_by(size / 300 + 1) {
            let mut bytes = bytes.to_vec();
            bytes[at] ^= 1 << (at % 8);
            assert_eq!(restore(&bytes).0, MP_REFUSED, "byte {at}");
            let sum = crc32fast::hash(&bytes[..size - 4]);
            bytes[size - 4..].copy_from_slice(&sum.to_le_bytes());
            let (kind, message) = restore(&bytes);
            assert_ne!(kind, MP_INTERNAL, "byte {at}: {message}");
        }
    }
}

#[test]
fn a_save_holds_the_state_of_addons_and_of_the_standard_builtins() {
    // count += frametime; return count;
    let mut code = Assembler::new();
    let (count, frametime) = (code.global("count", Type::Float), code.named("frametime"));
    code.function("run");
    code.emit(Opcode::ADD_F, count, frametime, count);
    code.emit(Opcode::RETURN, count, 0, 0);
    unsafe {
        let (level, mut counter, mut save, mut size) =
            (Level::new(mp_config_default(), c"", Some(nothing)), addon(&code), null_mut(), 0);
        let tick = |vm: *mut mp_vm_t, seconds: f32| {
            *global(vm, null(), c"frametime") = seconds;
            succeeds(run(vm, c"addon".as_ptr(), 0));
            (*mp_frame(vm)).result.number
        };
        succeeds(mp_enable(level.0, &*counter));
        succeeds(mp_cvar_set(level.0, c"skill".as_ptr(), c"2".as_ptr()));
        succeeds(mp_entity_spawn(level.0, &mut 0));
        assert_eq!(tick(level.0, 3.0), 3.0);
        succeeds(mp_vm_save(level.0, Some(&mut save)));
        let (bytes, addons) = (mp_save_bytes(save.as_ref(), Some(&mut size)), [&raw mut *counter]);

        let new = || Level::unstarted(mp_config_default(), c"", Some(nothing));
        let restored = new();
        succeeds(mp_vm_restore(restored.0, bytes, size, addons.as_ptr(), 1));
        assert_eq!([tick(restored.0, 3.0), tick(restored.0, 0.5)], [6.0, 6.5]);
        assert_eq!((mp_entity_count(restored.0), &*text(mp_cvar_text(restored.0, c"skill".as_ptr()))), (3, "2"));

        for (vm, size, count, cause) in [
            (&new(), size, 0, "it needs the addon addon.dat (the host has no such progs)"),
            (&new(), size - 1, 1, "it is damaged: its bytes make no sense"),
            (&level, size, 1, "only a new VM can be restored"),
        ] {
            let refusal = (MP_REFUSED, format!("the save cannot be restored: {cause}"));
            assert_eq!(failure(mp_vm_restore(vm.0, bytes, size, addons.as_ptr(), count)), refusal);
        }
        mp_save_delete(Some(Box::from_raw(save)));
        assert_eq!(failure(mp_vm_save(new().0, Some(&mut save))).0, MP_REFUSED);
    }
}

#[test]
fn a_mutator_calls_the_game_by_name() {
    let path = |name: &str| {
        std::ffi::CString::new(crate::support::own(&format!("tests/fixtures/{name}.dat")).to_str().unwrap()).unwrap()
    };
    unsafe {
        let (mut game, mut caller, mut linker, mut level) =
            (null_mut(), null_mut(), mp_linker_new(), Level(null_mut()));
        succeeds(mp_module_from_file(path("mutators/game").as_ptr(), Some(&mut game)));
        succeeds(mp_addon_from_file(path("names/caller").as_ptr(), Some(&mut caller)));
        let (game, mut caller) = (Box::from_raw(game), Box::from_raw(caller));
        succeeds(mp_linker_define_standard(linker.as_deref_mut()));
        succeeds(mp_vm_new(Some(&game), linker.as_deref(), Some(&mp_config_default()), Some(&mut level.0)));
        succeeds(mp_vm_start(level.0, &(&raw mut *caller), 1, 0));
        succeeds(mp_call(level.0, *global(level.0, c"caller".as_ptr(), c"run_hooked"), 0));
        // The fixed point of x / 2 + 1, in the global for results.
        assert_eq!(*mp_globals(level.0).byte_add(4).cast::<f32>(), 2.0);
    }
}
