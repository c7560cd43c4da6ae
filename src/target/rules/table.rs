//! Which engines stop on each hazard, and their own messages, from their sources. An engine that is not listed goes on.

use super::hazard::Hazard;
use super::servers::*;

/// The message of an engine that checks nothing, and dies of a bad address.
pub(super) const CRASH: &str = "";

const OVERFLOW: &str = "SZ_GetSpace: overflow without allowoverflow set";
const NOT_PRECACHED: &str = "SV_ModelIndex: model {} not precached";

/// The first row that has an engine counts. Each `{}` is a gap for one of the hazard's details.
#[rustfmt::skip]
pub(super) fn messages(hazard: Hazard) -> &'static [(Servers, &'static str)] {
    macro_rules! rows {
        ($($($servers:ident)|+ => $message:expr),+ $(,)?) => {
            const { &[$((Servers::empty()$(.union($servers))+, $message)),+] }
        };
    }
    match hazard {
        Hazard::ProgsVersion => rows![CLASSIC | DARKPLACES => "progs.dat has wrong version number ({} should be 6)"],
        Hazard::ProgsCrc => rows![
            QUAKEWORLD => "You must have the progs.dat from QuakeWorld installed",
            CLASSIC => "progs.dat system vars have been modified, progdefs.h is out of date",
        ],

        Hazard::BadOpcode => rows![CLASSIC | FTE => "Bad opcode {}", DARKPLACES => "Bad opcode {} in server"],
        Hazard::NullCall => rows![
            CLASSIC => "NULL function",
            DARKPLACES => "NULL function in server",
            FTE => "NULL function from qc",
        ],
        Hazard::BadFunction => rows![
            CLASSIC => CRASH,
            DARKPLACES => "server CALL outside the program",
            FTE => "OP_CALL references invalid function in {}",
        ],
        Hazard::MissingBuiltin => rows![
            ID => "unimplemented bulitin",
            SPASM => "unimplemented builtin",
            SPIKED => "unimplemented builtin #{} - {}",
            DARKPLACES => "No such builtin #{} in server",
            FTE => "Builtin {}:{} not implemented",
        ],
        Hazard::BuiltinPastTable => rows![ID => "Bad builtin call number", QUAKESPASM => "Bad builtin call number {}"],
        Hazard::MissingNamedBuiltin => rows![QSS => "unimplemented builtin #{} - {}", FTE => "Builtin {}:{} not implemented"],
        Hazard::WorldWrite => rows![CLASSIC => "assignment to world entity"],
        Hazard::BadEntity => rows![CLASSIC => CRASH, DARKPLACES => "server Progs attempted to read an out of bounds edict number"],
        Hazard::BadField => rows![CLASSIC => CRASH, DARKPLACES => "server attempted to read an invalid field in an edict"],
        Hazard::BadPointer => rows![
            CLASSIC => CRASH,
            DARKPLACES => "server attempted to write to an out of bounds edict",
            FTE => "bad pointer",
        ],
        Hazard::BadIndex => rows![FTE => "Progs boundcheck failed"],
        Hazard::BadString => rows![ID => CRASH, SPASM => "PR_GetString: invalid string offset {}"],
        Hazard::FreedString => rows![IRONWAIL | SPIKED => "PR_GetString: attempt to get a non-existant string -{}"],
        Hazard::Depth => rows![CLASSIC | DARKPLACES => "stack overflow", FTE => "Stack Overflow in {}"],
        Hazard::Locals => rows![
            CLASSIC | FTE => "PR_ExecuteProgram: locals stack overflow",
            DARKPLACES => "PRVM_ExecuteProgram: locals stack overflow in server",
        ],
        Hazard::Runaway => rows![
            CLASSIC | FTE => "runaway loop error",
            DARKPLACES => "server runaway loop counter hit limit of 10000000 jumps",
        ],
        Hazard::Entities => rows![
            NETQUAKE => "ED_Alloc: no free edicts",
            SPASM | SPIKED => "ED_Alloc: no free edicts (max_edicts is {})",
            DARKPLACES => "server: PRVM_ED_Alloc: no free edicts",
            FTE => "ED_Alloc: no free edicts (max is {})",
        ],

        Hazard::Error => rows![CLASSIC => "Program error", DARKPLACES => "server: Program error", FTE => "Program error: {}"],
        Hazard::ObjectError => rows![ID => "Program error"],
        Hazard::Break => rows![CLASSIC => CRASH, DARKPLACES => "server: break statement"],
        Hazard::ArgumentCount => rows![
            DARKPLACES => "{} wrong parameter count {}",
            FTE => "{}: must supply at least 2 floats",
        ],
        Hazard::LatePrecache => rows![ID | SPASM => "PF_Precache_*: Precache can only be done in spawn functions"],
        Hazard::EmptyPrecache | Hazard::BlankModel => rows![CLASSIC => "Bad string"],
        Hazard::BlankSound => rows![CLASSIC => "Bad string", FTE => "PF_precache_sound: Bad string"],
        Hazard::LongModelName => rows![FTE => "Precache name too long"],
        Hazard::Models => rows![CLASSIC | FTE => "PF_precache_model: overflow"],
        Hazard::Sounds => rows![CLASSIC | FTE => "PF_precache_sound: overflow"],
        Hazard::MissingModel => rows![NETQUAKE => "Mod_NumForName: {} not found", SPASM => "Mod_LoadModel: {} not found"],
        Hazard::ModelVersion => rows![NETQUAKE | SPASM | SPIKED | DARKPLACES => "{} has wrong version number ({} should be 6)"],
        Hazard::SpriteVersion => rows![NETQUAKE | SPASM | VKQUAKE => "{} has wrong version number ({} should be 1)"],
        Hazard::NoModel => rows![
            NETQUAKE => "Mod_LoadBrushModel: {} has wrong version number ({} should be 29)",
            SPASM | VKQUAKE => "Mod_LoadBrushModel: {} has unsupported version number ({})",
        ],
        Hazard::UnlistedModel => rows![ID | SPASM => "no precache: {}"],
        Hazard::UnlistedStatic => rows![ID | SPASM => NOT_PRECACHED],
        Hazard::UnlistedInView => rows![CLASSIC => NOT_PRECACHED],
        Hazard::BackwardsSize => rows![
            NETQUAKE | SPASM | SPIKED => "backwards mins/maxs",
            DARKPLACES => "SetMinMaxSize: backwards mins/maxs",
        ],
        Hazard::NegativeVolume => rows![CLASSIC => "SV_StartSound: volume = {}"],
        Hazard::LoudVolume => rows![ID | SPASM => "SV_StartSound: volume = {}"],
        Hazard::Attenuation => rows![CLASSIC => "SV_StartSound: attenuation = {}"],
        Hazard::Channel => rows![CLASSIC => "SV_StartSound: channel = {}"],
        Hazard::LightStyle => rows![ID => "svc_lightstyle > MAX_LIGHTSTYLES", DARKPLACES => "PF_lightstyle: style: {} >= 64"],
        Hazard::TraceNan => rows![DARKPLACES => "server: NAN errors detected in {}"],
        Hazard::BlankName => rows![DARKPLACES => "server: Bad string"],
        Hazard::UnknownFunction => rows![DARKPLACES => "VM_callfunciton: function {} not found !"],
        Hazard::UnzoneNull => rows![DARKPLACES => "PRVM_FreeString: attempt to free a NULL string"],
        Hazard::UnzoneLiteral => rows![DARKPLACES => "PRVM_FreeString: attempt to free a constant string"],
        Hazard::UnzoneShortLived => rows![DARKPLACES => "PRVM_FreeString: invalid string offset {}"],
        Hazard::UnzoneOther => rows![DARKPLACES => "PRVM_FreeString: attempt to free a non-existent or already freed string"],
        Hazard::BadCopy => rows![FTE => "PF_copyentity: {}"],
        Hazard::ParseIntoRemoved => rows![DARKPLACES => "VM_parseentitydata: server: Can only set already spawned entities"],
        Hazard::BadSearchField => rows![CLASSIC => CRASH, FTE => "bad field reference"],
        Hazard::FindFloatCount => rows![FTE => "PF_FindFloat (#98): callargc != 3"],
        Hazard::NoUriCallback => rows![DARKPLACES => "uri_get called by server without URI_Get_Callback defined"],
        Hazard::MissingMap => rows![
            NETQUAKE => "Couldn't spawn server maps/{}.bsp",
            SPASM | SPIKED => "cannot find map maps/{}.bsp",
        ],

        Hazard::StuffToNonClient => rows![CLASSIC => "Parm 0 not a client"],
        Hazard::ParmsOfNonClient => rows![CLASSIC | FTE => "Entity is not a client"],
        Hazard::CommandOfNonClient => rows![FTE => "PF_clientcommand: entity is not a client"],
        Hazard::WriteToNonClient => rows![CLASSIC => "WriteDest: not a client"],
        Hazard::EmptySlot => rows![NETQUAKE | SPASM | SPIKED => OVERFLOW],
        Hazard::BadDestination => rows![CLASSIC | FTE => "WriteDest: bad destination"],
        Hazard::NoEntityMessage => rows![DARKPLACES => CRASH],
        Hazard::LateSignOn => rows![QUAKEWORLD | FTE => "PF_Write_*: MSG_INIT can only be written in spawn functions"],
        Hazard::BadMulticast => rows![QUAKEWORLD | FTE => "SV_Multicast: bad to:{}"],
        Hazard::FullDatagram => rows![NETQUAKE | SPASM | SPIKED | DARKPLACES => OVERFLOW],
        Hazard::FullReliable | Hazard::FullSignOn => rows![CLASSIC | DARKPLACES | FTE => OVERFLOW],
        Hazard::Statics => rows![ID | SPASM => "Too many static entities"],

        Hazard::NullThink => rows![
            CLASSIC => "PR_ExecuteProgram: NULL function",
            DARKPLACES => "SVVM_ExecuteProgram: QC function self.think is missing",
        ],
        Hazard::BuiltinThink => rows![CLASSIC => CRASH],
        Hazard::NullEntry => rows![
            CLASSIC => "PR_ExecuteProgram: NULL function",
            DARKPLACES => "SVVM_ExecuteProgram: QC function {} is missing",
        ],
        Hazard::Movetype => rows![SPIKED => "Host_EndGame: SV_Physics: bad movetype {}", CLASSIC => "SV_Physics: bad movetype {}"],
        Hazard::PlayerMovetype => rows![
            SPIKED => "Host_EndGame: SV_Physics_client: bad movetype {}",
            NETQUAKE | SPASM => "SV_Physics_client: bad movetype {}",
        ],
        Hazard::BspWithoutPush => rows![
            ID => "SOLID_BSP without MOVETYPE_PUSH",
            SPASM => "SOLID_BSP without MOVETYPE_PUSH ({})",
        ],
        Hazard::BspWithoutWalls => rows![
            ID => "MOVETYPE_PUSH with a non bsp model",
            SPASM => "SOLID_BSP with a non bsp model ({})",
        ],
        Hazard::UnlinkedTrigger => rows![CLASSIC => "Trigger in clipping list"],
        Hazard::OpenEntity => rows![
            VKQUAKE => "ED_ParseEdict: EOF without closing brace",
            CLASSIC => "ED_ParseEntity: EOF without closing brace",
            DARKPLACES => "PRVM_ED_ParseEdict: EOF without closing brace",
        ],
        Hazard::KeyWithoutValue => rows![
            VKQUAKE => "ED_ParseEdict: closing brace without data",
            CLASSIC => "ED_ParseEntity: closing brace without data",
            DARKPLACES => "PRVM_ED_ParseEdict: closing brace without data",
        ],
        Hazard::StrayText => rows![
            CLASSIC => "ED_LoadFromFile: found {} when expecting {",
            DARKPLACES => "PRVM_ED_LoadFromFile: server: found {} when expecting {",
            FTE => "Bad entity lump: '{}' not recognised",
        ],
        Hazard::BadMapKey => rows![CLASSIC => "ED_ParseEdict: parse error", DARKPLACES => "PRVM_ED_ParseEdict: parse error"],
        Hazard::BadMapEntity => rows![
            VKQUAKE => "ED_ParseEpair: ev_entity {} too large",
            CLASSIC => "EDICT_NUM: bad number {}",
        ],
    }
}
