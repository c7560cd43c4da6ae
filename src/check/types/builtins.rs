//! The types that the common builtins take and give.

use super::signature::Signature;
use crate::value::Type;

/// Each row has the parameters, a colon and the result, as the initials of their types, and then the names. A field
/// is `.`, and a `*` repeats the last parameter. Engines give some of these further, optional parameters.
const BUILTINS: [(&str, &str); 39] = [
    (":e", "spawn checkclient"),
    (":f", "random droptofloor"),
    ("e:", "remove eprint makestatic setspawnparms"),
    ("e:e", "nextent"),
    ("e:f", "checkbottom"),
    ("e:s", "etos"),
    ("e.s:e", "find"),
    ("ef:v", "aim"),
    ("efsff:", "sound"),
    ("es:", "setmodel stuffcmd"),
    ("es*:", "sprint centerprint"),
    ("ev:", "setorigin"),
    ("evv:", "setsize"),
    ("f:", "movetogoal"),
    ("f:f", "rint floor ceil fabs sin cos sqrt"),
    ("f:s", "ftos argv"),
    ("fe:", "WriteEntity"),
    ("ff:", "WriteByte WriteChar WriteShort WriteLong WriteCoord WriteAngle"),
    ("ff:f", "walkmove pow"),
    ("f*:f", "min max bound"),
    ("fs:", "lightstyle WriteString"),
    ("s:", "changelevel strunzone"),
    ("s:f", "cvar stof strlen tokenize checkextension"),
    ("s:s", "precache_sound precache_model precache_file precache_sound2 precache_model2 cvar_string strtolower"),
    ("s:v", "stov"),
    ("s*:", "error objerror bprint dprint localcmd print"),
    ("s*:s", "strcat strzone"),
    ("sff:s", "substring"),
    ("ss:", "cvar_set"),
    ("v:", "makevectors"),
    ("v:f", "vlen vectoyaw pointcontents"),
    ("v:s", "vtos"),
    ("v:v", "normalize vectoangles"),
    ("vf:", "multicast"),
    ("vf:e", "findradius"),
    ("vsff:", "ambientsound"),
    ("vvfe:", "traceline"),
    ("vvff:", "particle"),
    ("vvvvfe:", "tracebox"),
];

/// In QuakeWorld these also take a level, which a mutator for both families leaves out.
const LEVELLED: [&str; 2] = ["bprint", "sprint"];

/// The signature of the builtin with this standard name.
pub(super) fn of_builtin(name: &str, is_quakeworld: bool) -> Option<Signature> {
    let is_it = |own: &str| own.eq_ignore_ascii_case(name) && !(is_quakeworld && LEVELLED.contains(&own));
    let (parameters, result) = BUILTINS.iter().find(|(_, names)| names.split(' ').any(is_it))?.0.split_once(':')?;
    let signature = Signature::of_host(name, parameters.chars().filter_map(type_of), result.chars().find_map(type_of));
    Some(Signature { repeats: parameters.ends_with('*'), is_open: true, ..signature })
}

fn type_of(initial: char) -> Option<Type> {
    Some(match initial {
        'e' => Type::Entity,
        'f' => Type::Float,
        's' => Type::String,
        'v' => Type::Vector,
        '.' => Type::Field,
        _ => return None,
    })
}
