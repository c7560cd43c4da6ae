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
            46 => {}
            114 => self.set_float(RESULT, self.text(FIRST)?.len() as f32),
            115 => self.give_text(self.joined(0, count)?),
            116 => self.substring()?,
            201 => self.extern_call(count)?,
            203 => self.extern_value(count)?,
            204 => self.extern_set(count)?,
            262 => self.give_text(self.spelt(FIRST, |bits| format!("{bits:08x}"))),
            627 => self.sprintf()?,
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

    /// Gives `nan` or `?` where the bits are open.
    fn spelt(&self, slot: u32, spell: impl Fn(u32) -> String) -> Vec<u8> {
        match self.word(slot) {
            Word::Bits(bits) => spell(bits).into(),
            Word::Nan => "nan".into(),
            _ => "?".into(),
        }
    }

    /// Knows only `%i`.
    fn sprintf(&mut self) -> Result {
        let format = String::from_utf8_lossy(self.text(FIRST)?).into_owned();
        let mut pieces = format.split("%i").map(str::as_bytes);
        let mut text = pieces.next().unwrap_or_default().to_vec();
        for (index, piece) in (1..).zip(pieces) {
            text.extend(self.spelt(argument(index), |bits| (bits as i32).to_string()));
            text.extend(piece);
        }
        self.give_text(text);
        Ok(())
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
