//! Emits the stores that keep a sampler's trail.

use cranelift_codegen::ir::types::{I16, I64};
use cranelift_codegen::ir::{AliasRegionData, InstBuilder, MemFlagsData, TrapCode};

use super::emitter::Emitter;
use crate::isa::probe::Probe;
use crate::vm::Trail;

/// How many of Cranelift's trap codes marks take in turn.
const TRAP_CODES: usize = 199;

impl Emitter<'_, '_> {
    pub fn probe(&mut self, probe: Probe) {
        let node = self.frame.node;
        let Some(trail) = node.trail.as_ref().filter(|_| probe != Probe::Enter) else { return };
        let word = Trail::word((probe == Probe::Run).then_some(node.first_statement + self.frame.statement));
        let (first, stride) = trail.addressing(node.body.entry_cost == 0);

        // The trail has a slot for any 16 bits, and lives as long as the VM.
        let fuel = self.builder.use_var(self.fuel);
        let depth = self.builder.ins().ireduce(I16, fuel);
        let depth = self.builder.ins().uextend(I64, depth);
        let offset = self.builder.ins().ishl_imm_u(depth, i64::from(stride.ilog2()));
        let first = self.builder.ins().iconst(I64, first as i64);
        let (address, word) = (self.builder.ins().iadd(first, offset), self.int(word));

        // In a region of its own, the store makes nothing be loaded again. Cranelift has no volatile store, but it
        // drops one that is overwritten unread only if both have the same trap code.
        let region = AliasRegionData { user_id: 1, description: "trail".into() };
        let region = self.builder.func.dfg.alias_regions.insert(region);
        let code = TrapCode::unwrap_user(1 + (self.builder.func.dfg.num_insts() % TRAP_CODES) as u8);
        let flags = MemFlagsData::new().with_aligned().with_alias_region(Some(region)).with_trap_code(Some(code));
        self.builder.ins().store(flags, word, address, 0);
    }
}
