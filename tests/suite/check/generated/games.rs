//! What a game offers to addons: one that is made up, or id's.

use super::values::{Dice, HELPERS, Signature, Type};

/// From id's source: each function with the initials of its parameters' types and of its result's. `x` is a function.
const IDS_FUNCTIONS: &str = "T_Damage:eeef: T_RadiusDamage:eefe: CanDamage:ee:f SpawnBlood:vvf: FireBullets:fvv: \
    launch_spike:vv: ClientObituary:ee: T_Heal:eff:f W_BestWeapon::f SelectSpawnPoint::e VelocityForDamage:f:v \
    ThrowGib:sf: ThrowHead:sf: spawn_tfog:v: anglemod:f:f range:e:f visible:e:f infront:e:f crandom::f \
    wall_velocity::v SUB_CalcMove:vfx: DropBackpack:: W_Attack:: LightningDamage:vvef: spawn_tdeath:ve: \
    AddMultiDamage:ef: TraceAttack:fv:";
const IDS_GLOBALS: [(&str, Type); 4] =
    [("skill", Type::Float), ("nextmap", Type::String), ("activator", Type::Entity), ("multi_damage", Type::Float)];

const ENTRY_POINTS: &str = "main PlayerPreThink PlayerPostThink ClientKill ClientConnect PutClientInServer \
    ClientDisconnect SetNewParms worldspawn";

/// Every function is called and reads its parameters, every result is used, and every global is read and written.
pub struct Game {
    pub functions: Vec<Signature>,
    pub globals: Vec<(String, Type)>,
    /// A function that nothing calls, if there is one. Any game leaves some builtin uncalled.
    pub uncalled: &'static str,
}

impl Game {
    pub fn ids() -> Self {
        let ty = |initial| Type::ALL["fvsex".find(initial).unwrap()];
        let function = |row: &str| {
            let [name, parameters, result] = row.split(':').collect::<Vec<_>>()[..] else { panic!("{row}") };
            Signature {
                name: name.to_owned(),
                parameters: parameters.chars().map(ty).collect(),
                result: result.chars().next().map(ty),
            }
        };
        let globals = IDS_GLOBALS.map(|(name, ty)| (name.to_owned(), ty)).into();
        Self { functions: IDS_FUNCTIONS.split(' ').map(function).collect(), globals, uncalled: "coredump" }
    }

    pub fn random(dice: &mut Dice) -> Self {
        let function = |index: usize| Signature {
            name: format!("Rule{}", char::from(b'A' + index as u8).to_string().repeat(3)),
            parameters: (0..index % 9)
                .map(|_| if dice.one_in(4) { dice.pick(&Type::ALL) } else { dice.pick(&Type::PLAIN) })
                .collect(),
            result: index.is_multiple_of(2).then(|| dice.pick(&Type::PLAIN)),
        };
        let globals = Type::PLAIN.map(|ty| (format!("state_{}", ty.name()), ty)).into();
        Self { functions: (0..24).map(function).collect(), globals, uncalled: "OldRule" }
    }

    pub fn source(&self, dice: &mut Dice) -> String {
        let (mut source, mut frame) = (format!("{HELPERS}\n.float attack_finished;\n"), String::new());
        for (name, ty) in &self.globals {
            source += &format!("{} {name};\n", ty.name());
            frame += &format!("{}\n{name} = {};\n", ty.use_of(dice, name), ty.value(dice, &[]));
        }
        for function in &self.functions {
            let result = function.result.map(|ty| format!("return {};", ty.value(dice, &function.parameters)));
            source += &function.define(&function.name, &(function.use_all(dice) + &result.unwrap_or_default()));
            let arguments = Vec::from_iter(function.parameters.iter().map(|ty| ty.value_or_zero(dice, &[])));
            frame += &(function.use_call(dice, &format!("{}({})", function.name, arguments.join(", "))) + "\n");
        }
        let plain = Signature { name: String::new(), parameters: Vec::new(), result: None };
        source += &plain.define("StartFrame", &(frame + "do_little(); self.attack_finished = time;"));
        source += "void(float count) OldRule = { kept_float = count; };\n";
        source += "void() SetChangeParms = { parm1 = self.items; parm2 = self.health; };\n";
        source += &String::from_iter(ENTRY_POINTS.split(' ').map(|name| format!("void() {name} = {{}};\n")));
        // An addon that has a name of the game's, and only writes it, has taken it for the game's.
        source.replace("kept_", "held_").replace("VECTOR", "JOINED")
    }
}
