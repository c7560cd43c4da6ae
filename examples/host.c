// A very small Quake server on the C API. One player stands in a trigger that hurts, while an addon is switched.
//
//     host progs/arena/progs.dat progs/addons/double_damage.dat
//
// tools/check-c-api builds it, and compares what it prints with host.txt.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "multiprogs.h"

#define MAX_EDICTS 600
#define NETQUAKE_CRC 5927
#define SOLID_TRIGGER 1

// The starts of the two structures in an engine's progdefs.h.
typedef struct {
    int pad[28];
    mp_entity_t self, other, world;
    float time, frametime;
} globalvars_t;

typedef struct {
    float modelindex, absmin[3], absmax[3], ltime, movetype, solid;
    float origin[3], oldorigin[3], velocity[3], angles[3], avelocity[3], punchangle[3];
    mp_string_t classname, model;
    float frame, skin, effects, mins[3], maxs[3], size[3];
    mp_func_t touch, use, think, blocked;
    float nextthink;
    mp_entity_t groundentity;
    float health;
} entvars_t;

typedef struct {
    mp_vm_t *vm;
    globalvars_t *globals;
    char *entities;
    bool is_loading;
    int precached;
} server_t;

static void check(mp_error_t *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", mp_error_message(error));
        mp_error_delete(error);
        exit(EXIT_FAILURE);
    }
}

static entvars_t *vars(server_t *sv, mp_entity_t entity) {
    return (entvars_t *)(sv->entities + entity);
}

static void *field(server_t *sv, mp_entity_t entity, const char *name, mp_type_t type) {
    mp_def_t def;
    check(mp_find_field(sv->vm, name, type, &def));
    return sv->entities + entity + def.offset;
}

static mp_func_t function(server_t *sv, const char *name) {
    mp_def_t def;
    check(mp_find_global(sv->vm, NULL, name, MP_FUNCTION, &def));
    return *(mp_func_t *)((char *)sv->globals + def.offset);
}

static mp_error_t *run(server_t *sv, mp_func_t function, mp_entity_t self, mp_entity_t other) {
    mp_entity_t old_self = sv->globals->self, old_other = sv->globals->other;
    sv->globals->self = self;
    sv->globals->other = other;
    mp_error_t *error = mp_call_game(sv->vm, function);
    sv->globals->self = old_self;
    sv->globals->other = old_other;
    return error;
}

// This world is a single point, so a player touches every trigger.
static mp_error_t *touch_triggers(server_t *sv, mp_entity_t player) {
    mp_error_t *error = NULL;
    for (uint32_t number = 1; number < mp_entity_count(sv->vm) && !error; number++) {
        mp_entity_t trigger = number * mp_entity_stride(sv->vm);
        entvars_t *v = vars(sv, trigger);
        if (!mp_entity_is_free(sv->vm, trigger) && v->solid == SOLID_TRIGGER && v->touch)
            error = run(sv, v->touch, trigger, player);
    }
    return error;
}

// It calls back into QuakeC, and passes on any fault.
static mp_error_t *setorigin(mp_vm_t *vm, mp_frame_t *frame, void *data) {
    mp_entity_t entity = frame->args[0].entity;
    memcpy(vars(data, entity)->origin, frame->args[1].vector, sizeof(float[3]));
    return strcmp(mp_string_text(vm, vars(data, entity)->classname), "player") ? NULL : touch_triggers(data, entity);
}

static mp_error_t *precache(mp_vm_t *vm, mp_frame_t *frame, void *data) {
    server_t *sv = data;
    (void)vm;
    if (!sv->is_loading)
        return mp_error_new("precache is only for spawn functions");
    sv->precached++;
    frame->result.string = frame->args[0].string;
    return NULL;
}

static mp_error_t *bprint(mp_vm_t *vm, mp_frame_t *frame, void *data) {
    (void)data;
    for (uint32_t index = 0; index < mp_arg_count(vm); index++)
        for (const char *text = mp_string_text(vm, frame->args[index].string); *text; text++)
            putchar(*text == '\n' || (*text >= ' ' && *text <= '~') ? *text : '.');
    return NULL;
}

// Gives the world, or zero, or nothing.
static mp_error_t *ignore(mp_vm_t *vm, mp_frame_t *frame, void *data) {
    (void)vm, (void)data;
    frame->result.entity = 0;
    return NULL;
}

static mp_linker_t *make_linker(server_t *sv) {
    static const struct {
        uint32_t number;
        const char *name, *parameters;
        mp_builtin_t run;
    } table[] = {
        {2, "setorigin", "ev", setorigin},
        {3, "setmodel", "es", ignore},
        {4, "setsize", "evv", ignore},
        {8, "sound", "efsff", ignore},
        {19, "precache_sound", "s", precache},
        {20, "precache_model", "s", precache},
        {22, "findradius", "vf", ignore},
        {23, "bprint", "", bprint},
        {35, "lightstyle", "fs", ignore},
        {52, "WriteByte", "ff", ignore},
        {56, "WriteCoord", "ff", ignore},
    };
    mp_linker_t *linker = mp_linker_new();
    check(mp_linker_define_standard(linker));
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        check(mp_linker_define(linker, table[i].number, table[i].name, table[i].parameters, table[i].run, sv));
    return linker;
}

static void load_level(server_t *sv, const char *path, mp_addon_t *addon) {
    mp_module_t *game;
    check(mp_module_from_file(path, &game));
    if (mp_module_crc(game) != NETQUAKE_CRC)
        check(mp_error_new("the game is not for NetQuake"));
    mp_linker_t *linker = make_linker(sv);
    mp_config_t config = mp_config_default();
    config.limits.entities = MAX_EDICTS;
    check(mp_vm_new(game, linker, &config, &sv->vm));
    mp_linker_delete(linker);
    mp_module_delete(game);

    sv->globals = mp_globals(sv->vm);
    sv->entities = mp_entities(sv->vm);
    sv->globals->time = 1;
    sv->is_loading = true;
    check(mp_vm_start(sv->vm, &addon, 1, 1));
    check(run(sv, mp_spawn_function(sv->vm, "worldspawn"), 0, 0));

    mp_entity_t trigger;
    check(mp_entity_spawn(sv->vm, &trigger));
    *(float *)field(sv, trigger, "dmg", MP_FLOAT) = 10;
    check(run(sv, mp_spawn_function(sv->vm, "trigger_hurt"), trigger, 0));
    sv->is_loading = false;
    mp_protect_world(sv->vm, true);
    printf("%d files are precached\n", sv->precached);
}

static void play_a_second(server_t *sv, mp_entity_t player, const char *note) {
    float before = vars(sv, player)->health;
    sv->globals->frametime = 1;
    sv->globals->time += 1;
    check(run(sv, function(sv, "StartFrame"), 0, 0));
    check(touch_triggers(sv, player));
    printf("%s: the player loses %g\n", note, before - vars(sv, player)->health);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s PROGS ADDON\n", argv[0]);
        return 2;
    }
    server_t server = {0}, *sv = &server;
    mp_addon_t *addon;
    check(mp_addon_from_file(argv[2], &addon));
    load_level(sv, argv[1], addon);
    fputs(mp_describe_hooks(sv->vm), stdout);

    mp_entity_t player = mp_entity_stride(sv->vm);
    check(mp_string_new(sv->vm, "Ranger", field(sv, player, "netname", MP_STRING)));
    check(run(sv, function(sv, "ClientConnect"), player, 0));
    check(run(sv, function(sv, "PutClientInServer"), player, 0));
    printf("on arrival: the player has %g\n", vars(sv, player)->health);
    *(float *)field(sv, player, "armorvalue", MP_FLOAT) = 0;

    play_a_second(sv, player, "with the addon");
    check(mp_disable(sv->vm, mp_addon_at(sv->vm, 0, NULL)));
    play_a_second(sv, player, "without it");
    check(mp_enable(sv->vm, addon));
    play_a_second(sv, player, "with it again");

    // A function with arguments and a result.
    mp_frame_t *frame = mp_frame(sv->vm);
    frame->args[0].entity = player;
    frame->args[1].number = 25;
    frame->args[2].number = 0;
    check(mp_call(sv->vm, function(sv, "T_Heal"), 3));
    printf("T_Heal gives %g: the player has %g\n", frame->result.number, vars(sv, player)->health);

    // An error from a builtin ends the call, and the VM goes on.
    mp_error_t *error = run(sv, function(sv, "worldspawn"), 0, 0);
    const char *message = mp_error_message(error);
    printf("%s: %.*s\n", mp_error_kind(error) == MP_FAULT ? "fault" : "no fault", (int)strcspn(message, "\n"), message);
    mp_error_delete(error);
    play_a_second(sv, player, "after the fault");

    mp_vm_delete(sv->vm);
    mp_addon_delete(addon);
    return 0;
}
