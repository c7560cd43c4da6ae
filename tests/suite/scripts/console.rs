//! `eval`, `addplayer`, `as` and `wait`.

use super::{assert_has, passes, run_in};

fn console(lines: &[&str]) -> String {
    let (folder, lines) = (tempfile::tempdir().unwrap(), lines.join("\n"));
    run_in(folder.path(), "run", &["--frames", "9", "--set", "deathmatch=1", "--exec", &lines]).1
}

#[test]
fn operators_are_quakecs() {
    let truths = [
        "1 + 2 * 3 == 7 && 7 / 2 == 3.5 && 7i / 2i == 3 && 7 % 4 == 3 && 0x10 == 1e1 + 6",
        "6 & 4 == 4 && 1 + 2 & 4 == 1 && (1 | 2) == 3 && 1 << 4 == 16 && !6 & 1",
        "16777216 + 1 == 16777216 && 16777217 != 16777216",
        "'1 2 3' * '1 1 1' == 6 && 2 * '1 2 3' - [1, 2, 1 + 2] == '1 2 3' && '1 2 3'.y == 2 && '1 2 3'[2] == 3",
        r#""a" != "A" && !"" && !world && (0 ? 1 : 2) == 2 && (1 || player(9))"#,
    ];
    passes(truths.map(|truth| format!("expect {truth}\n")).concat(), &[]);
}

#[test]
fn it_assigns_and_calls_through_hooks() {
    let script = r#"mutators enable double_damage
        addplayer Ann; wait 80
        expect player("ann") == entity(1) && player(1).classname == "player"
        eval player(1).armorvalue = 0, player(1).health = 50, player(1).health += 10, player(1).health++
        eval T_Damage(player(1), world, world, 10)
        expect player(1).(health) == 41
        eval player(1).velocity_z = 5, player(1).velocity.x = 2, player(1).netname = ftos(12), sv_gravity /= 2
        expect player(1).velocity == '2 0 5' && player(1).netname == "12" && cvar("sv_gravity") == 400
        eval self = spawn(), self.think = main, self.classname = "thing"
        expect find(world, classname, "thing").think == game::main"#;
    passes(script, &[]);
}

#[test]
fn values_are_printed() {
    let printed =
        console(&["addplayer", "eval player(1)", "eval [1, .5, 0]", "eval ftos(3)", "eval origin_x", "eval main"]);
    assert_has(&printed, &["entity 1 (player)\n'1 0.5 0'\n\"3\"\n.origin_x\nmain\n"]);
}

#[test]
fn nothing_is_accepted_and_ignored() {
    let (deep, long) = (format!("eval {}1", "(".repeat(999)), format!("eval 1{}", "+1".repeat(999)));
    let mistakes = [
        ("eval player(1).helth", "column 16: there is no field named helth; did you mean health?"),
        (
            "eval 1 + T_Damag",
            "column 10: there is no global, function, field or cvar named T_Damag; did you mean T_Damage",
        ),
        ("eval (1 +", "column 10: expected a value at the end"),
        ("eval 1 + world", "column 8: + does not take a float and an entity"),
        ("eval T_Damage(1)", "T_Damage takes an entity here"),
        ("eval main(1)", "one argument too many"),
        ("eval main = 0", "this is a constant"),
        ("eval player(5)", "there is no player 5"),
        ("eval nobody::x", "no addon named nobody"),
        (&deep, "column 71: operations may nest only"),
        (&long, "column 6: operations may nest only"),
        ("as 1 +atack", "did you mean +attack"),
        ("as 1 +jump 2", "usage: +jump"),
        ("as 2 +attack", "player 2 moves by itself"),
        ("as 1 look 5", "usage: look"),
        ("as 1 setpos 1 2 nan", "usage: setpos"),
        ("as 1 impulse many", "usage: impulse"),
        ("as 1 give 9", "usage: give"),
        ("wait soon", "usage: wait"),
        ("addbot some", "usage: addbot"),
        ("status 1", "usage: status"),
        ("sv_gravity 1 2", "takes one value"),
        ("unalias none", "there is no alias none"),
    ];
    let lines = Vec::from_iter(["addplayer; addbot"].into_iter().chain(mistakes.iter().map(|(line, _)| *line)));
    assert_has(&console(&lines), &mistakes.map(|(_, message)| message));
}

#[test]
fn wait_counts_frames() {
    let printed = console(&["eval world.frags = time; wait 4; eval 700 + rint((time - world.frags) * 20)"]);
    assert_has(&printed, &["704\n"]);
}

#[test]
fn a_player_does_only_what_it_is_told() {
    let script = "addplayer; as 1 setpos 0 -300 0; as 1 look 0 90; wait 20
        expect player(1).origin_x == 0 && player(1).origin_y == -300 && player(1).v_angle == '0 90 0'
        as 1 +forward
        expect player(1).origin_y > -200 && fabs(player(1).origin_x) < 1 within 1
        as 1 -forward; as 1 +jump
        expect player(1).velocity_z > 0 within 0.1
        save held; as 1 -jump; load held
        eval player(1).ammo_shells = 9
        as 1 +attack; as 1 -attack; wait 40
        expect player(1).ammo_shells == 8 && player(1).velocity_y == 0";
    passes(script, &[]);
}
