//! BSP files, hulls and the index of entities.

use std::fs;

use multiprogs::builtins::Random;
use multiprogs::value::Vec3;
use multiprogs::world::Bounds;
use multiprogs::world::areas::{Areas, Presence};
use multiprogs::world::map::{Contents, HullSize, LeafSet, Map, Shortcuts};

use crate::support::shared_map;

const SOLID: i32 = -2;

/// A map with a floor at height 0, under a pool 16 deep and then air. The pool sees only itself.
pub fn bsp(wide: bool, entities: &str) -> Vec<u8> {
    bsp_with_clip_nodes(wide, entities, &[[-1, SOLID]])
}

fn bsp_with_clip_nodes(wide: bool, entities: &str, clip_nodes: &[[i32; 2]]) -> Vec<u8> {
    let words = |words: &[i32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<u8>>();
    let padded = |mut record: Vec<u8>, narrow_bytes, wide_bytes| {
        record.resize(if wide { wide_bytes } else { narrow_bytes }, 0);
        record
    };
    let node = |plane: i32, [front, back]: [i32; 2]| match wide {
        true => words(&[plane, front, back]),
        false => words(&[plane, front & 0xffff | back << 16]),
    };
    let mut lumps = vec![Vec::new(); 15];
    lumps[0] = entities.into();
    lumps[1] = [0.0, 16.0, 24.0].map(|height| [floats(&[0.0, 0.0, 1.0, height]), words(&[2])].concat()).concat();
    lumps[4] = vec![0b11, 0b10];
    lumps[5] = [node(0, [1, !0]), node(1, [!1, !2])].map(|node| padded(node, 24, 44)).concat();
    lumps[9] = clip_nodes.iter().flat_map(|&children| node(2, children)).collect();
    lumps[10] = [[SOLID, -1], [-1, 0], [-3, 1]].map(|leaf| padded(words(&leaf), 28, 44)).concat();
    lumps[14] =
        [floats(&[-99.0, -99.0, -9.0, 99.0, 99.0, 99.0, 0.0, 0.0, 0.0]), words(&[0, 0, 0, 0, 2, 0, 0])].concat();
    let (mut file, mut start) = (if wide { b"BSP2".to_vec() } else { words(&[29]) }, 124);
    for lump in &lumps {
        file.extend(words(&[start, lump.len() as i32]));
        start += lump.len() as i32;
    }
    [file, lumps.concat()].concat()
}

fn at_height(height: f32) -> Vec3 {
    Vec3::new(0.0, 0.0, height)
}

fn point_in(bounds: Bounds, random: &mut Random) -> Vec3 {
    [0, 1, 2].map(|axis| bounds.min[axis] + bounds.size()[axis] * random.fraction()).into()
}

#[test]
fn both_formats_give_hulls_visibility_and_entities() {
    for wide in [false, true] {
        let map = Map::parse(&bsp(wide, "{}")).unwrap();
        let [points, players] = [HullSize::Point, HullSize::Player].map(|size| map.hull(map.world(), size));
        let contents = [-1.0, 1.0, 17.0].map(|height| points.contents(at_height(height)));
        assert_eq!(contents, [Contents::SOLID, Contents::WATER, Contents::EMPTY]);

        // Quake stops a move 1/32 short of what it hits.
        let [shot, fall] = [points, players].map(|hull| hull.trace(at_height(64.0), at_height(-64.0)));
        assert_eq!((shot.end, shot.in_water, shot.plane.normal), (at_height(0.03125), true, at_height(1.0)));
        assert_eq!((fall.end, fall.in_water), (at_height(24.03125), false));

        let (visibility, mut seen) = (map.visibility(), LeafSet::default());
        let [pool, air] = [1.0, 17.0].map(|height| visibility.leaf_at(at_height(height)));
        visibility.add_seen_from(pool, &mut seen);
        assert!(seen.contains(pool) && !seen.contains(air));
        assert_eq!(map.entities(), b"{}");
    }
}

#[test]
fn trees_that_would_never_end_are_refused() {
    let chain = |length: i32, link: fn(i32) -> [i32; 2]| (1..length).map(link).chain([[-1, SOLID]]).collect::<Vec<_>>();
    let cases = [
        (vec![[1, SOLID], [-1, 0]], "cycle"),
        (chain(100_000, |next| [next, SOLID]), "deep"),
        (chain(60, |next| [next, next]), "too many paths"),
        (vec![[7, SOLID]], "does not exist"),
    ];
    for (nodes, cause) in cases {
        let error = Map::parse(&bsp_with_clip_nodes(true, "", &nodes)).err().unwrap().to_string();
        assert!(error.contains("clip nodes") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_damaged_map_is_refused_or_safe_to_use() {
    let (mut random, mut accepted) = (Random::new(1), 0);
    for round in 0..2000 {
        let mut file = bsp(round % 2 == 0, "{}");
        for _ in 0..1 + random.below(4) {
            let at = random.below(file.len() as u32) as usize;
            file[at] = [0, 1, 0x7f, 0xff, random.bits() as u8][random.below(5) as usize];
        }
        file.truncate(file.len() - if round % 10 == 0 { random.below(file.len() as u32) as usize } else { 0 });
        let Ok(map) = Map::parse(&file) else { continue };
        accepted += 1;
        let (start, end) = (point_in(Bounds::cube(40.0), &mut random), point_in(Bounds::cube(40.0), &mut random));
        let mut shortcuts = Shortcuts::new(&map);
        for (size, end) in HullSize::ALL.into_iter().zip([end, at_height(f32::INFINITY), at_height(f32::NAN)]) {
            shortcuts.trace(size, start, end);
        }
        map.visibility().seen_from(Bounds::spanning(start, end));
    }
    assert!((200..1800).contains(&accepted), "{accepted}");
}

fn assert_shortcuts_change_nothing(map: &Map) {
    let (mut shortcuts, mut random) = (Shortcuts::new(map), Random::new(2));
    let mut start = Vec3::ZERO;
    for round in 0..60_000 {
        let (size, reach) = (HullSize::ALL[round % 3], [4.0, 48.0, 280.0, 900.0][round % 4]);
        // Going on from where the last move ended puts many starts right at a wall.
        if round % 5 == 0 {
            start = point_in(map.world().bounds.grown(40.0), &mut random).map(f32::round);
        }
        let (end, whole) = (point_in(Bounds::cube(reach).moved(start), &mut random), map.hull(map.world(), size));
        let trace = whole.trace(start, end);
        assert_eq!(shortcuts.trace(size, start, end), trace);
        assert_eq!(shortcuts.contents(start), map.hull(map.world(), HullSize::Point).contents(start));
        start = trace.end;
    }
}

#[test]
fn shortcuts_change_nothing_in_the_arena() {
    assert_shortcuts_change_nothing(&Map::arena(false));
}

#[test]
#[ignore = "needs the maps in ../shared"]
fn outside_shortcuts_change_nothing_on_real_maps() {
    for name in ["lq1m1", "lq_e0m2", "lqdm12"] {
        assert_shortcuts_change_nothing(&Map::parse(&fs::read(shared_map(name)).unwrap()).unwrap());
    }
}

#[test]
fn a_search_finds_what_testing_every_entity_would() {
    let (map, mut random) = (Bounds::cube(1000.0), Random::new(3));
    let (mut areas, mut linked) = (Areas::new(map), vec![None; 700]);
    for _ in 0..5000 {
        let mut some_box = || Bounds::cube(random.below(300) as f32).moved(point_in(map.grown(300.0), &mut random));
        let (bounds, sought) = (some_box(), some_box());
        let number = random.below(700);
        linked[number as usize] =
            [None, Some(Presence::Solid), Some(Presence::Trigger)][random.below(3) as usize].zip(Some(bounds));
        match linked[number as usize] {
            Some((presence, bounds)) => areas.link(number, presence, bounds),
            None => areas.unlink(number),
        }
        let mut found = Vec::new();
        areas.search(Presence::Solid, sought, |number| found.push(number as usize));
        let is_hit = |&number: &usize| matches!(linked[number], Some((Presence::Solid, own)) if own.touches(sought));
        assert_eq!(found, (0..700).filter(is_hit).collect::<Vec<_>>());
    }
}
