//! QuakeC run the slow and obvious way: every operand is a global, and each call saves and restores its locals.
//!
//! It shares no analysis with the VM, so it catches a wrong one that the two engines would agree on.

use multiprogs::format::Progs;
use multiprogs::isa::Opcode::{self, *};
use multiprogs::isa::{RETURN_SLOT, argument_slot};

pub struct Reference<'a> {
    progs: &'a Progs,
    pub globals: Vec<u32>,
    /// The fields of the world, which is the only entity. A pointer is an index here.
    pub fields: Vec<u32>,
}

impl<'a> Reference<'a> {
    pub fn new(progs: &'a Progs) -> Self {
        Self { progs, globals: [&progs.globals[..], &[0; 2]].concat(), fields: vec![0; progs.entity_words as usize] }
    }

    pub fn call(&mut self, index: u32) {
        let function = self.progs.functions[index as usize];
        let locals = function.first_local as usize..(function.first_local + function.locals) as usize;
        let saved = self.globals[locals.clone()].to_vec();
        let mut local = locals.start;
        for (parameter, &words) in function.param_sizes[..function.param_count as usize].iter().enumerate() {
            let passed = argument_slot(parameter) as usize;
            self.globals.copy_within(passed..passed + usize::from(words), local);
            local += usize::from(words);
        }
        let mut next = Some(function.entry);
        while let Some(statement) = next {
            next = self.step(statement).map(|distance| statement + distance);
        }
        self.globals[locals].copy_from_slice(&saved);
    }

    /// Gives how far the next statement is, or nothing at a return.
    fn step(&mut self, statement: i32) -> Option<i32> {
        let statement = self.progs.statements[statement as usize];
        let [a, b, c] = [statement.a, statement.b, statement.c].map(|operand| operand as usize);
        let opcode = Opcode::from_number(statement.op).unwrap();
        let words = if matches!(opcode, STORE_V | LOAD_V | STOREP_V) { 3 } else { 1 };
        let globals = &mut self.globals;
        match opcode {
            GOTO => return Some(self.progs.jump(statement.a)),
            IF | IFNOT if (globals[a] != 0) == (opcode == IF) => return Some(self.progs.jump(statement.b)),
            IF | IFNOT => {}
            RETURN | DONE => {
                (0..3).for_each(|word| globals[RETURN_SLOT as usize + word] = globals[a + word]);
                return None;
            }
            CALL0 | CALL1 | CALL2 | CALL3 => self.call(self.globals[a]),
            STORE_F | STORE_V | STORE_FNC => globals.copy_within(a..a + words, b),
            ADDRESS => globals[c] = globals[b],
            STOREP_F | STOREP_V => self.fields[globals[b] as usize..][..words].copy_from_slice(&globals[a..a + words]),
            LOAD_F | LOAD_V => {
                let field = globals[b] as usize;
                globals[c..c + words].copy_from_slice(&self.fields[field..field + words]);
            }
            _ => {
                let vector = |first: usize| [0, 1, 2].map(|word| f32::from_bits(globals[first + word]));
                let result = compute(opcode, vector(a), vector(b));
                (c..).zip(result).for_each(|(slot, value)| globals[slot] = value.to_bits());
            }
        }
        Some(1)
    }
}

fn compute(opcode: Opcode, u: [f32; 3], v: [f32; 3]) -> Vec<f32> {
    let (x, y) = (u[0], v[0]);
    let int = |value: f32| if (-2_147_483_648.0..2_147_483_648.0).contains(&value) { value as i32 } else { i32::MIN };
    let truth = |holds: bool| f32::from(u8::from(holds));
    vec![match opcode {
        ADD_V => return (0..3).map(|axis| u[axis] + v[axis]).collect(),
        SUB_V => return (0..3).map(|axis| u[axis] - v[axis]).collect(),
        MUL_VF => return u.map(|component| component * y).into(),
        MUL_V => u[0] * v[0] + u[1] * v[1] + u[2] * v[2],
        ADD_F => x + y,
        SUB_F => x - y,
        MUL_F => x * y,
        BITAND_F => (int(x) & int(y)) as f32,
        BITOR_F => (int(x) | int(y)) as f32,
        EQ_F => truth(x == y),
        NE_F => truth(x != y),
        LT_F => truth(x < y),
        GE_F => truth(x >= y),
        EQ_V => truth(u == v),
        NOT_F => truth(x == 0.0),
        AND_F => truth(x != 0.0 && y != 0.0),
        OR_F => truth(x != 0.0 || y != 0.0),
        _ => unimplemented!("{opcode}"),
    }]
}
