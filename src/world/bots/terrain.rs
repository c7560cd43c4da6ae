//! The map as bots feel their way through it. The work counts towards the frame's time, as a map can make it huge.

use crate::value::Vec3;
use crate::vm::Machine;
use crate::world::collision::nodes_cost;
use crate::world::map::{BrushModel, Contents, HullSize, Map, Shortcuts, Trace};

pub struct Terrain<'a> {
    pub map: &'a Map,
    pub shortcuts: &'a mut Shortcuts,
    pub machine: &'a mut Machine,
}

impl Terrain<'_> {
    /// Moves a player through the fixed part of the map.
    pub fn trace(&mut self, start: Vec3, end: Vec3) -> Trace {
        let trace = self.shortcuts.trace(HullSize::Player, start, end);
        self.machine.charge(nodes_cost(self.shortcuts.take_visited()));
        trace
    }

    /// Moves a player through one of its models.
    pub fn trace_model(&mut self, model: &BrushModel, start: Vec3, end: Vec3) -> Trace {
        let mut visited = 0;
        let trace = self.map.hull(model, HullSize::Player).trace_counting(start, end, &mut visited);
        self.machine.charge(nodes_cost(visited));
        trace
    }

    pub fn contents(&mut self, point: Vec3) -> Contents {
        let contents = self.shortcuts.contents(point);
        self.machine.charge(nodes_cost(self.shortcuts.take_visited()));
        contents
    }
}
