// multiprogs: a QuakeC loader and virtual machine that runs a Quake game together with its addons.
// docs/embedding.md is the guide, and examples/host.c a whole host.
//
// Errors    A function that can fail returns null, or an mp_error_t for the caller to delete. Nothing unwinds into C.
// Pointers  Any pointer may be null, which gives an error, zero or nothing. Any other must be valid, and text must end
//           in a NUL. What is passed in is copied or shared, so it can be freed as soon as the function returns.
// Objects   What a *_new, *_from_file or *_save function makes is freed by its *_delete, in any order.
// Text      "Short-lived text" lasts until the host next runs QuakeC from outside a builtin. Text from a progs is raw
//           Quake text unless it is said to be safe to print.
// Builtins  A callback must return: no longjmp (Host_Error) and no C++ exception may leave it. Return an error instead.
// Trust     QuakeC cannot reach your memory, but it chooses every value in the VM's. Check an entity with
//           mp_entity_fields, and a number before it indexes an array.

#ifndef MULTIPROGS_H
#define MULTIPROGS_H

// Generated from src/capi by `tools/check-c-api --write-header`. Do not edit.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Interprets first, and compiles what is hot on another thread.
#define MP_ENGINE_AUTO 0

// Compiles each function at its first call.
#define MP_ENGINE_JIT 1

// Only interprets.
#define MP_ENGINE_INTERP 2

// The sorts of error.
typedef enum {
  // The error is null.
  MP_OK,
  // A file, an addon or a request was refused. Nothing has changed.
  MP_REFUSED,
  // A global, field or function is missing, or has another type.
  MP_NOT_FOUND,
  // QuakeC or a builtin failed. The VM can be used again.
  MP_FAULT,
  // QuakeC went past one of its limits. The VM can be used again.
  MP_LIMIT,
  // The host passed a null pointer or a bad value.
  MP_MISUSE,
  // The library has a bug. Delete the VM.
  MP_INTERNAL,
} mp_error_kind_t;

// An addon or a mutator: a progs with the hooks and the manifest that it declares. It can be shared in the same way.
typedef struct mp_addon_t mp_addon_t;

// Why something failed. Whoever is given one owns it: delete it, or return it from a builtin.
typedef struct mp_error_t mp_error_t;

// The builtins that a host offers. Once they are defined, any VMs on any threads can share it.
typedef struct mp_linker_t mp_linker_t;

// A verified progs. It never changes, and any VMs on any threads can share it.
typedef struct mp_module_t mp_module_t;

// The state of a VM as bytes, for the host to put in its saved game.
typedef struct mp_save_t mp_save_t;

// One level of a game, with its addons. One thread at a time may use it.
typedef struct mp_vm_t mp_vm_t;

// An entity. As in Quake, it is the distance in bytes from the world's fields to its own. The world is 0.
typedef uint32_t mp_entity_t;

// A string, as Quake's `string_t`. 0 is the null string. One that no global or field holds is freed at the host's next
// call from outside a builtin. A call that reaches the limit on strings frees it sooner, unless you have asked for its
// text.
typedef uint32_t mp_string_t;

// A function or builtin of any loaded progs, as Quake's `func_t`. 0 is none.
typedef uint32_t mp_func_t;

// An argument or a result, as Quake's `eval_t`.
typedef union {
  float number;
  float vector[3];
  mp_entity_t entity;
  mp_string_t string;
  mp_func_t function;
  // An integer, or a field as its offset in words.
  int32_t integer;
} mp_value_t;

// Where arguments and results are passed, in both directions: the globals at Quake's OFS_RETURN and OFS_PARM0.
typedef struct {
  // What the last call returned.
  mp_value_t result;
  // Those that were not passed hold old values.
  mp_value_t args[8];
} mp_frame_t;

// A builtin. It reads `frame->args`, may write `frame->result`, and returns null or an error, which becomes a fault
// with a backtrace. It may use the VM, calls included; those overwrite the frame. `vm` is the pointer from mp_vm_new.
typedef mp_error_t *(*mp_builtin_t)(mp_vm_t *vm, mp_frame_t *frame, void *data);

// How much a game and its addons may use. Going past a limit is an error of the kind MP_LIMIT.
typedef struct {
  // Roughly how many statements one call from the host may run.
  uint64_t loop_budget;
  // How deep calls may nest, up to 32,767.
  uint16_t depth;
  // How many entities there may be. Set it to the length of your own arrays of them.
  uint32_t entities;
  // How many bytes entities may take. Half is kept for fields that are added once they exist.
  uint32_t entity_bytes;
  // How many different strings may be made at run time and still be in use.
  uint32_t strings;
  // How many bytes those strings may take.
  size_t string_bytes;
  // How many bytes QuakeC may allocate.
  uint32_t heap_bytes;
  // How many IR instructions a function may have and still be compiled.
  size_t compiled_function_size;
  // How many IR instructions are compiled in all. The rest is interpreted.
  size_t compiled_total_size;
} mp_limits_t;

// What a VM needs from the program around it. Any member may be null. These functions cannot use the VM:
// while one runs, the VM counts as null.
typedef struct {
  // Passed to the functions below, and given by mp_vm_data.
  void *data;
  // Takes a warning, which is safe to print. Without it, warnings go to standard error.
  void (*warn)(void *data, const char *message);
  // Takes what the standard builtins print: raw Quake text, in pieces that need not be whole lines.
  void (*print)(void *data, const char *text);
  // Takes console text from the standard `localcmd`, to be run later.
  void (*queue_command)(void *data, const char *text);
  // Loads the progs that `addprogs` names, or returns null. The VM deletes the module. The name comes from QuakeC,
  // so it must not be trusted.
  mp_module_t *(*find_progs)(void *data, const char *name);
  // Whether the game has a file that a mutator's manifest requires.
  bool (*has_file)(void *data, const char *name);
  // Takes an entity out of the host's world before the VM removes it unasked, as when its mutator is disabled.
  void (*unlink)(void *data, uint32_t number);
} mp_host_t;

// How to set up a VM. Start from mp_config_default.
typedef struct {
  // One of MP_ENGINE_*. All give the same results.
  uint32_t engine;
  // How much it may use.
  mp_limits_t limits;
  // Whether the use of a removed entity is reported. It makes code slower.
  bool strict;
  // Whether an addon that faults in mp_call_game, mp_vm_start's last step or an event is reported and switched off,
  // in place of the call failing.
  bool contain_faults;
  // The seed of the standard `random`.
  uint64_t seed;
  // The one folder that the standard builtins may read and write, or null for none.
  const char *data_folder;
  // The program's callbacks.
  mp_host_t host;
} mp_config_t;

// The type of a global or a field, numbered as in a progs. FTE's further types follow: 8 is `int`, 9 `unsigned`, 10
// and 11 their 64-bit forms and 12 `double`.
typedef uint32_t mp_type_t;

// A global or a field. It is for the VM that gave it.
typedef struct {
  // Its name, as short-lived text.
  const char *name;
  // What it holds.
  mp_type_t type;
  // How many bytes it lies after mp_globals, or after an entity's fields. A field of an addon that was enabled in
  // the middle of a level may lie beyond the stride.
  uint32_t offset;
} mp_def_t;

// When finding a definition, any type will do. In a definition, it is `void` or a structure.
#define MP_ANY 0

// An mp_string_t.
#define MP_STRING 1

// A float.
#define MP_FLOAT 2

// Three floats.
#define MP_VECTOR 3

// An mp_entity_t.
#define MP_ENTITY 4

// The offset of a field, in words.
#define MP_FIELD 5

// An mp_func_t.
#define MP_FUNCTION 6

// An address in the VM.
#define MP_POINTER 7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes an error for a builtin to return. The message is copied, and made safe to print.
mp_error_t *mp_error_new(const char *message);

// The sort of an error.
mp_error_kind_t mp_error_kind(const mp_error_t *error);

// What went wrong, followed by the QuakeC backtrace of a fault. It is safe to print, never null, and lasts as long as
// the error.
const char *mp_error_message(const mp_error_t *error);

// Frees an error.
void mp_error_delete(mp_error_t *error);

// Reads and verifies a progs, with the line numbers in the .lno file beside it if there is one.
mp_error_t *mp_module_from_file(const char *path, mp_module_t **out);

// Verifies a progs that is in memory. `name` is its file's, whose stem is an addon's name. `lines` is the content of
// its .lno file, or null.
mp_error_t *mp_module_new(const char *name,
                          const void *bytes,
                          size_t size,
                          const void *lines,
                          size_t lines_size,
                          mp_module_t **out);

// The CRC of a progs' system definitions: 5927 for NetQuake, 54730 for QuakeWorld. Compare it with the one in your
// progdefs.h before you lay those structures over the VM's memory.
uint16_t mp_module_crc(const mp_module_t *module);

// Lets go of a module. The VMs and addons that were made from it keep it alive.
void mp_module_delete(mp_module_t *module);

// Reads an addon, with the .lno file and the .toml manifest beside it if they are there.
mp_error_t *mp_addon_from_file(const char *path, mp_addon_t **out);

// Makes an addon of a module. `manifest` is the content of its .toml file, or null.
mp_error_t *mp_addon_new(const mp_module_t *module, const void *manifest, size_t manifest_size, mp_addon_t **out);

// Lets go of an addon. The VMs that have loaded it keep it alive.
void mp_addon_delete(mp_addon_t *addon);

// A linker with only the VM's own builtins: those of multiprogs, and the maths that compiled code inlines.
mp_linker_t *mp_linker_new(void);

// Adds every builtin that needs no world: maths, strings, entity searches, cvars and files. Call it before you define
// your own, such as `remove` and `cvar`, since a later definition wins.
mp_error_t *mp_linker_define_standard(mp_linker_t *linker);

// Defines a builtin, by its number and its standard name; number 0 means by name only. `data` must outlast the linker
// and its VMs.
//
// `parameters` has a letter for each fixed parameter: e(ntity), f(loat), v(ector), s(tring), or a dot for any other.
// The builtin runs only if each `e` is an entity, so it can add those to mp_entities without a check.
mp_error_t *mp_linker_define(mp_linker_t *linker,
                             uint32_t number,
                             const char *name,
                             const char *parameters,
                             mp_builtin_t builtin,
                             void *data);

// Makes the standard `checkextension` say yes to a name.
mp_error_t *mp_linker_add_extension(mp_linker_t *linker, const char *name);

// Lets go of a linker. The VMs that were made with it keep it alive.
void mp_linker_delete(mp_linker_t *linker);

// The default limits, the automatic engine, and no callbacks.
mp_config_t mp_config_default(void);

// Loads a game. None of it runs before mp_vm_start, so globals and cvars can be set first. A null `config` stands for
// the default.
mp_error_t *mp_vm_new(const mp_module_t *game, const mp_linker_t *linker, const mp_config_t *config, mp_vm_t **out);

// Makes a new VM ready for a map's entities: runs the game's `init`, loads the addons in this order, creates the world
// and an entity for each player, attaches the hooks and runs every `initents`. After an error, delete the VM.
mp_error_t *mp_vm_start(mp_vm_t *vm, mp_addon_t *const *addons, size_t addon_count, uint32_t players);

// The `data` of the VM's mp_host_t.
void *mp_vm_data(const mp_vm_t *vm);

// Runs each addon's `on__disable`, so that it can undo what outlasts a level, such as a cvar; saves the files that
// QuakeC left open; and frees the VM. Called from one of that VM's builtins, it only gives a warning.
void mp_vm_delete(mp_vm_t *vm);

// The VM's frame. It never moves.
mp_frame_t *mp_frame(const mp_vm_t *vm);

// Calls a function with the first `arg_count` arguments in the frame, from the host or from a builtin.
//
// Read `function` from its global or field each time, as Quake does, since an addon's hook may have replaced it.
mp_error_t *mp_call(mp_vm_t *vm, mp_func_t function, uint32_t arg_count);

// Calls a function that takes no arguments, as PR_ExecuteProgram does. With `contain_faults`, an addon that faults is
// switched off and the call succeeds.
mp_error_t *mp_call_game(mp_vm_t *vm, mp_func_t function);

// How many arguments the running builtin was passed.
uint32_t mp_arg_count(const mp_vm_t *vm);

// Takes from the loop budget for slow work that the running builtin does, about 1 for each nanosecond.
void mp_charge(mp_vm_t *vm, uint32_t cost);

// The function of any progs that spawns a map entity of this class, or 0.
mp_func_t mp_spawn_function(mp_vm_t *vm, const char *classname);

// The function that a map key such as "think" names, or 0.
mp_func_t mp_level_function(const mp_vm_t *vm, const char *name);

// The name of a function, as short-lived text. It is empty if the compiler dropped it.
const char *mp_function_name(mp_vm_t *vm, mp_func_t function);

// The world's fields. Those of the entity `e` are `e` bytes further on, and start with the game's own as its
// `entvars_t` has them. They never move, whatever is loaded later.
//
// There is no header as in Quake's `edict_t`: keep what the engine knows of an entity in an array, by its number.
void *mp_entities(const mp_vm_t *vm);

// The bytes from one entity to the next, so that entity number `n` is `n * stride`. It is fixed by mp_vm_start, and 0
// before.
uint32_t mp_entity_stride(const mp_vm_t *vm);

// One more than the highest number that an entity has had.
uint32_t mp_entity_count(const mp_vm_t *vm);

// The fields of an entity, removed or not, or null if the value is no entity. QuakeC can store any number in a field
// or global, so pass what you read from one through here.
void *mp_entity_fields(const mp_vm_t *vm, mp_entity_t entity);

// Whether an entity has been removed, or never existed.
bool mp_entity_is_free(const mp_vm_t *vm, mp_entity_t entity);

// Makes an entity with every field zero, as ED_Alloc does. `out` may be a place in the frame.
mp_error_t *mp_entity_spawn(mp_vm_t *vm, mp_entity_t *out);

// Frees an entity, as ED_Free does. The world and the players stay in use.
void mp_entity_remove(mp_vm_t *vm, mp_entity_t entity);

// Sets every field of an entity to zero, as for a player who joins. A memset would miss those of late addons.
void mp_entity_clear(mp_vm_t *vm, mp_entity_t entity);

// Sets whether QuakeC's writes to the world are dropped, with a warning. Turn it on once the map has spawned.
void mp_protect_world(mp_vm_t *vm, bool is_protected);

// The globals, which start with the game's own as its `globalvars_t` has them. They never move.
//
// Read and write them directly. A builtin finds the system globals as its caller has them, and every progs sees a
// change that the host makes to one. For a store that may change nothing, see mp_publish.
void *mp_globals(const mp_vm_t *vm);

// Says that the host has stored to the system globals in these bytes, so that every progs gets their values.
//
// A plain addon has its own copies of them. A change reaches those by itself, but a store of the value that a global
// already has leaves no trace. Those that every engine makes, as in `traceline` or before `StartFrame`, are passed on
// all the same: docs/embedding.md lists them. Call this after any other to a global that QuakeC may have written.
void mp_publish(mp_vm_t *vm, const void *start, size_t size);

// Finds a global of the game, or of the addon with this name if that is not null. A function is a global of the type
// MP_FUNCTION. Reloading an addon moves its globals.
mp_error_t *mp_find_global(mp_vm_t *vm, const char *addon, const char *name, mp_type_t type, mp_def_t *out);

// Finds a field of any progs.
mp_error_t *mp_find_field(mp_vm_t *vm, const char *name, mp_type_t type, mp_def_t *out);

// Gives the game's named globals one by one, from index 0. Returns false after the last.
bool mp_global_at(mp_vm_t *vm, size_t index, mp_def_t *out);

// Gives the fields of all progs one by one, from index 0. Returns false after the last.
bool mp_field_at(mp_vm_t *vm, size_t index, mp_def_t *out);

// The text of a string, which lasts as long as the string. It is never null: any value that is no string is empty.
const char *mp_string_text(const mp_vm_t *vm, mp_string_t string);

// Makes a string of a copy of some text. `out` may be a field, a global or a place in the frame.
mp_error_t *mp_string_new(mp_vm_t *vm, const char *text, mp_string_t *out);

// Like mp_string_new, and the string lasts as long as the VM. Use it for text that you keep a pointer to, such as a
// precached name.
mp_error_t *mp_string_new_lasting(mp_vm_t *vm, const char *text, mp_string_t *out);

// Sets a cvar of the standard builtins. Each VM has its own.
mp_error_t *mp_cvar_set(mp_vm_t *vm, const char *name, const char *value);

// The value of such a cvar, as short-lived text. It is empty if there is none.
const char *mp_cvar_text(mp_vm_t *vm, const char *name);

// Enables an addon in a running game, from outside any builtin. If it fails, the VM is as it was; what your builtins
// did to the engine meanwhile is not undone.
mp_error_t *mp_enable(mp_vm_t *vm, const mp_addon_t *addon);

// Switches off the addon with this name, unless another requires it. Its hooks leave, and its entities are removed.
mp_error_t *mp_disable(mp_vm_t *vm, const char *name);

// Replaces the addon of the same name, which keeps its entities, fields and changed globals. It fails as mp_enable
// does.
mp_error_t *mp_reload(mp_vm_t *vm, const mp_addon_t *addon);

// The name of each addon that has been loaded, from index 0, as short-lived text; null after the last. `is_enabled`
// may be null.
const char *mp_addon_at(mp_vm_t *vm, size_t index, bool *is_enabled);

// Every hooked function with its hooks in order, as short-lived lines for a console.
const char *mp_describe_hooks(mp_vm_t *vm);

// Tells mutators that a player says something, or the console does if `speaker` is the world. If one has handled it,
// show nothing.
mp_error_t *mp_raise_chat(mp_vm_t *vm, mp_entity_t speaker, const char *message, bool is_for_team, bool *is_handled);

// Tells mutators that a player gives a command, or the console does if `giver` is the world. If one has handled it, do
// not run it.
mp_error_t *mp_raise_command(mp_vm_t *vm, mp_entity_t giver, const char *line, bool *is_handled);

// Tells mutators of a map's entity that has its keys, just before you look up its spawn function. They may change its
// class or remove it. If one wants it dropped, remove it yourself.
mp_error_t *mp_raise_map_entity(mp_vm_t *vm, mp_entity_t entity, bool *is_dropped);

// Tells mutators that the map has spawned. Call it after mp_protect_world.
mp_error_t *mp_raise_map_ready(mp_vm_t *vm);

// Tells mutators of a player's new impulse, just before PlayerPreThink. If one has taken it, clear the player's field.
mp_error_t *mp_raise_impulse(mp_vm_t *vm, mp_entity_t player, float number, bool *is_handled);

// Saves all that decides what the QuakeC will do: the globals, entities, strings and hooks of the game and of every
// addon, and the cvars, buffers and open files of the standard builtins. Call it from outside any builtin, after
// mp_vm_start.
mp_error_t *mp_vm_save(mp_vm_t *vm, mp_save_t **out);

// The bytes of a save, which last as long as it does, and their number in `size`.
const void *mp_save_bytes(const mp_save_t *save, size_t *size);

// Frees a save.
void mp_save_delete(mp_save_t *save);

// Puts a new VM in the state that was saved, in place of mp_vm_start, and runs no QuakeC. The bytes need not be
// trusted. After an error, delete the VM.
//
// Each addon that was on is taken from `addons` by the name of its file, or else from the host's `find_progs`. A progs
// that has been recompiled gets its values by name, and the host is warned of those that have no place.
mp_error_t *mp_vm_restore(mp_vm_t *vm, const void *bytes, size_t size, mp_addon_t *const *addons, size_t addon_count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MULTIPROGS_H */
