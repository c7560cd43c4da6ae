//! The builtins that generated programs call. Each writes only as many words as its result has.

use super::arithmetic::to_int;
use super::{RESULT, Reference, Result, Stop, Word, argument};

const FIRST: u32 = argument(0);
const SECOND: u32 = argument(1);

fn length([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}

impl Reference<'_> {
    pub(super) fn builtin(&mut self, number: i32, count: usize) -> Result {
        match number {
            12 => self.set_float(RESULT, length(self.vector(FIRST))),
            14 => {
                self.entities.push(vec![Word::ZERO; self.entities[0].len()]);
                self.set_word(RESULT, Word::Entity(self.entities.len() - 1));
            }
            37 => self.set_float(RESULT, self.float(FIRST).floor()),
            38 => self.set_float(RESULT, self.float(FIRST).ceil()),
            43 => self.set_float(RESULT, self.float(FIRST).abs()),
            114 => self.set_float(RESULT, self.text(FIRST)?.len() as f32),
            115 => self.give_text(self.joined(0, count)?),
            116 => self.substring()?,
            201 => self.extern_call(count)?,
            203 => self.extern_value(count)?,
            204 => self.extern_set(count)?,
            262 => self.hexadecimal(),
            339 => self.printed.extend(self.joined(0, count)?),
            _ => return Err(Stop::Undefined("a builtin that the reference lacks")),
        }
        Ok(())
    }

    fn joined(&self, first: usize, count: usize) -> Result<Vec<u8>> {
        Ok((first..count).map(|index| self.text(argument(index))).collect::<Result<Vec<_>>>()?.concat())
    }

    fn give_text(&mut self, text: Vec<u8>) {
        let text = self.new_text(text);
        self.set_word(RESULT, text);
    }

    fn substring(&mut self) -> Result {
        let [start, length] = [SECOND, argument(2)].map(|slot| usize::try_from(to_int(self.float(slot))));
        let (Ok(start), Ok(length)) = self.surely((start, length), "an unknown index")? else {
            return Err(Stop::Undefined("a substring that counts from the end"));
        };
        self.give_text(self.text(FIRST)?.iter().skip(start).take(length).copied().collect());
        Ok(())
    }

    /// `htos`, which gives `nan` or `?` where the bits are open.
    fn hexadecimal(&mut self) {
        self.give_text(match self.word(FIRST) {
            Word::Bits(bits) => format!("{bits:08x}").into(),
            Word::Nan => "nan".into(),
            _ => "?".into(),
        });
    }

    fn named_progs(&self) -> Result<usize> {
        let number = self.surely(to_int(self.float(FIRST)) as usize, "an unknown progs")?;
        if number < self.progs.len() { Ok(number) } else { Err(Stop::Undefined("an unknown progs")) }
    }

    fn extern_call(&mut self, count: usize) -> Result {
        let function = self.function_named(self.named_progs()?, self.text(SECOND)?);
        self.copy(argument(2), FIRST, argument(6) - FIRST);
        self.call(function.ok_or(Stop::Fault("a missing function"))?, count - 2)
    }

    fn extern_value(&mut self, count: usize) -> Result {
        let (progs, name) = (self.named_progs()?, self.joined(1, count)?);
        let words = match self.find_global(progs, &name) {
            Some(def) => self.progs[progs].globals[def.offset as usize..][..def.ty.words() as usize].to_vec(),
            None => vec![self.function_named(progs, &name).ok_or(Stop::Undefined("a name that was stripped"))?],
        };
        (0..3).for_each(|word| self.set_word(RESULT + word, *words.get(word as usize).unwrap_or(&Word::Unknown)));
        Ok(())
    }

    fn extern_set(&mut self, count: usize) -> Result {
        let progs = self.named_progs()?;
        let def =
            self.find_global(progs, &self.joined(2, count)?).ok_or(Stop::Undefined("a name that was stripped"))?;
        for word in 0..def.ty.words() {
            self.progs[progs].globals[(def.offset + word) as usize] = self.word(SECOND + word);
        }
        Ok(())
    }
}
