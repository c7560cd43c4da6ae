//! Files and file searches, all inside the data folder.

mod folder;
mod open;
#[cfg(feature = "snapshots")]
mod saving;

use std::io::{self, ErrorKind};

#[cfg(feature = "world")]
pub use folder::is_device;
use folder::{Folder, Found, Name, Usage};
use open::OpenFile;
#[cfg(feature = "snapshots")]
pub use saving::SavedFiles;

use super::memory::displaced;
use super::support::{Handles, Quota, charge, index, joined, lookup, new_string, optional, truth};
use super::{Services, State};
use crate::text::Shown;
use crate::value::{Pointer, Str};
use crate::vm::{Linker, Machine, Vm};

/// The time that a visit to the file system takes.
const DISK_COST: usize = 20_000;
/// The memory that a search result may take.
const FOUND_BYTES: usize = 256;

type OpenFiles = Handles<OpenFile, 1000, 256>;

/// The open files and searches of a level.
#[derive(Debug, Default)]
pub struct Files {
    open: OpenFiles,
    searches: Handles<Vec<Found>, 0, 1024>,
    usage: Option<Usage>,
}

impl State {
    /// Closes every file, and says which could not be saved.
    pub(super) fn close_files(&mut self) -> Vec<String> {
        let mut disk = self.disk();
        let failures = std::mem::take(disk.open).into_items().filter_map(|file| {
            let name = file.name.clone();
            file.close(&mut disk.folder, disk.quota).err().map(|error| describe(name.as_bytes(), &error))
        });
        failures.collect()
    }

    /// Writes a file in the data folder for the host, by the rules that bind QuakeC.
    pub fn write_file(&mut self, name: &[u8], contents: &[u8]) -> io::Result<()> {
        self.disk().folder.write(&Name::new(name)?, contents)
    }

    fn disk(&mut self) -> Disk<'_> {
        let folder = Folder { root: self.data_folder.as_deref(), usage: &mut self.files.usage };
        Disk { folder, open: &mut self.files.open, quota: &mut self.quota }
    }
}

/// The parts of the state that file operations need at once.
struct Disk<'a> {
    folder: Folder<'a>,
    open: &'a mut OpenFiles,
    quota: &'a mut Quota,
}

pub fn register<H: Services>(linker: &mut Linker<H>) {
    register_handles(linker);
    register_binary(linker);
    register_names(linker);
    register_searches(linker);
}

/// The aliases are TomazQuake's names, which it gives other numbers.
fn register_handles<H: Services>(linker: &mut Linker<H>) {
    linker
        .func(110, "fopen", |vm: &mut Vm<H>, name: Str, mode: f32| {
            let opened = on_name(vm, name, |machine, mut disk, name| {
                if disk.open.is_full() {
                    return Err(io::Error::other("too many files are open"));
                }
                let file = OpenFile::open(&mut disk.folder, name, mode, disk.quota)?;
                charge(machine, if mode == 1.0 { 0 } else { file.size() });
                Ok(disk.open.add(file))
            });
            Ok(opened.flatten().unwrap_or(-1.0))
        })
        .alias("open")
        .extension("FRIK_FILE");
    linker
        .func(111, "fclose", |vm: &mut Vm<H>, handle: f32| {
            let mut disk = vm.host.state().disk();
            let Some(file) = disk.open.remove(handle) else { return Ok(()) };
            charge(&mut vm.machine, DISK_COST);
            let name = file.name.clone();
            let closed = file.close(&mut disk.folder, disk.quota);
            report(vm, name.as_bytes(), closed);
            Ok(())
        })
        .alias("close");
    linker
        .func(112, "fgets", |vm: &mut Vm<H>, handle: f32| {
            let line = vm.host.state().files.open.get_mut(handle).and_then(OpenFile::read_line);
            line.map_or(Ok(Str::NULL), |line| new_string(&mut vm.machine, line))
        })
        .alias("read");
    linker
        .func(113, "fputs", |vm: &mut Vm<H>, handle: f32| {
            let text = joined(vm, 1);
            write(vm, handle, &text);
            Ok(())
        })
        .alias("write");
    linker.func(535, "buf_loadfile", |vm: &mut Vm<H>, name: Str, handle: f32| {
        let opened =
            on_name(vm, name, |_, mut disk, name| OpenFile::open(&mut disk.folder, name, 0.0, &mut Quota::default()));
        let state = vm.host.state();
        let (Some(mut file), Some(buffer)) = (opened, state.buffers.get_mut(handle)) else { return Ok(0.0) };
        charge(&mut vm.machine, 4 * file.size());
        while let Some(line) = file.read_line() {
            buffer.push(line, &mut state.quota)?;
        }
        Ok(1.0)
    });
    linker.func(536, "buf_writefile", |vm: &mut Vm<H>, file: f32, handle: f32| {
        let [first, count] = [2, 3].map(|at| optional(vm, at).map(|number: f32| number as usize));
        let (first, mut text) = (first.unwrap_or(0), Vec::new());
        let Some(buffer) = vm.host.state().buffers.get(handle) else { return Ok(0.0) };
        let wanted = first..first.saturating_add(count.unwrap_or(usize::MAX));
        for (_, line) in buffer.strings().filter(|(place, _)| wanted.contains(place)) {
            text.extend(line.iter().chain(b"\n"));
        }
        charge(&mut vm.machine, buffer.bytes());
        Ok(truth(write(vm, file, &text)))
    });
}

fn register_binary<H: Services>(linker: &mut Linker<H>) {
    linker
        .func(0, "fread", |vm: &mut Vm<H>, handle: f32, target: Pointer, length: u32| {
            let target = vm.machine.bytes_mut(displaced(&vm.machine, target, 3), length as usize)?;
            let bytes = vm.host.state().files.open.get_mut(handle).map_or(&[][..], |file| file.read(target.len()));
            target[..bytes.len()].copy_from_slice(bytes);
            charge(&mut vm.machine, bytes.len());
            Ok(bytes.len() as i32)
        })
        .extension("FTE_QC_FILE_BINARY");
    linker.func(0, "fwrite", |vm: &mut Vm<H>, handle: f32, source: Pointer, length: u32| {
        let bytes = vm.bytes(displaced(vm, source, 3), length as usize)?.to_vec();
        charge(vm, bytes.len());
        Ok(if write(vm, handle, &bytes) { length } else { 0 })
    });
    linker.func(0, "fseek", |vm: &mut Vm<H>, handle: f32| {
        let Some(file) = vm.host.state().files.open.get_mut(handle) else { return Ok(-1) };
        let wanted = optional(&vm.machine, 1).and_then(|position: i32| usize::try_from(position).ok());
        let wanted = wanted.unwrap_or(file.position);
        // The next write fills the gap.
        charge(&mut vm.machine, wanted.saturating_sub(file.size()).min(folder::MAX_FILE_BYTES) / 8);
        Ok(std::mem::replace(&mut file.position, wanted) as i32)
    });
    linker.func(0, "fsize", |vm: &mut Vm<H>, handle: f32| {
        Ok(vm.host.state().files.open.get(handle).map_or(-1, |file| file.size() as i32))
    });
}

fn register_names<H: Services>(linker: &mut Linker<H>) {
    let status = |done: Option<()>| Ok(done.map_or(-1.0_f32, |()| 0.0));
    linker.func(650, "fcopy", move |vm: &mut Vm<H>, from: Str, to: Str| {
        status(on_name(vm, from, |machine, mut disk, from| {
            let contents = disk.folder.read(&from)?;
            charge(machine, 2 * contents.len());
            disk.folder.write(&Name::new(machine.string(to))?, &contents)
        }))
    });
    linker.func(651, "frename", move |vm: &mut Vm<H>, from: Str, to: Str| {
        status(on_name(vm, from, |machine, mut disk, from| disk.folder.rename(&from, &Name::new(machine.string(to))?)))
    });
    linker.func(652, "fremove", move |vm: &mut Vm<H>, name: Str| {
        status(on_name(vm, name, |_, mut disk, name| disk.folder.remove(&name)))
    });
    linker.func(653, "fexists", |vm: &mut Vm<H>, name: Str| Ok(truth(exists(vm, name))));
    // The files that QuakeC can see are all loose, which an empty name says.
    linker.func(
        503,
        "whichpack",
        |vm: &mut Vm<H>, name: Str| if exists(vm, name) { new_string(vm, b"") } else { Ok(Str::NULL) },
    );
}

fn register_searches<H: Services>(linker: &mut Linker<H>) {
    linker
        .func(444, "search_begin", |vm: &mut Vm<H>, pattern: Str| {
            let pattern = vm.string(pattern).to_vec();
            let searched = vm.host.state().disk().folder.search(&pattern);
            let (found, entries) = report(vm, &pattern, searched).unzip();
            charge(vm, pattern.len() + DISK_COST + entries.unwrap_or(0) * DISK_COST / 8);
            let state = vm.host.state();
            let Some(found) = found.filter(|_| !state.files.searches.is_full()) else { return Ok(-1.0) };
            state.quota.resize(0, found.len() * FOUND_BYTES)?;
            Ok(state.files.searches.add(found).unwrap_or(-1.0))
        })
        .extension("DP_QC_FS_SEARCH");
    linker.func(445, "search_end", |vm: &mut Vm<H>, handle: f32| {
        let state = vm.host.state();
        state.quota.release(state.files.searches.remove(handle).map_or(0, |found| found.len() * FOUND_BYTES));
        Ok(())
    });
    linker.func(446, "search_getsize", |vm: &mut Vm<H>, handle: f32| {
        Ok(vm.host.state().files.searches.get(handle).map_or(0.0, |found| found.len() as f32))
    });
    linker.func(447, "search_getfilename", |vm: &mut Vm<H>, handle: f32, position: f32| {
        lookup(vm, Str::NULL, |_, state| Some(found(state, handle, position)?.name.as_bytes()))
    });
    linker.func(0, "search_getpackagename", |vm: &mut Vm<H>, handle: f32, position: f32| {
        lookup(vm, Str::NULL, |_, state| found(state, handle, position).map(|_| &[][..]))
    });
    linker.func(0, "search_getfilesize", |vm: &mut Vm<H>, handle: f32, position: f32| {
        Ok(found(vm.host.state(), handle, position).map_or(0.0, |file| file.size as f32))
    });
}

fn found(state: &State, handle: f32, position: f32) -> Option<&Found> {
    state.files.searches.get(handle)?.get(index(position)?)
}

fn exists<H: Services>(vm: &mut Vm<H>, name: Str) -> bool {
    on_name(vm, name, |_, disk, name| Ok(disk.folder.exists(&name))).unwrap_or(false)
}

/// Writes to an open file, and says whether that worked.
fn write<H: Services>(vm: &mut Vm<H>, handle: f32, bytes: &[u8]) -> bool {
    charge(vm, DISK_COST / 20);
    let mut disk = vm.host.state().disk();
    let Some(file) = disk.open.get_mut(handle) else {
        vm.warn_once("a write to a file that is not open is dropped".to_owned());
        return false;
    };
    let Err(error) = file.write(bytes, &mut disk.folder, disk.quota) else { return true };
    let warning = describe(file.name.as_bytes(), &error);
    vm.warn_once(warning);
    false
}

/// Does something to the file of a name from QuakeC.
fn on_name<H: Services, T>(
    vm: &mut Vm<H>,
    name: Str,
    act: impl FnOnce(&mut Machine, Disk<'_>, Name) -> io::Result<T>,
) -> Option<T> {
    let name = vm.string(name).to_vec();
    charge(vm, DISK_COST + name.len());
    let outcome = Name::new(&name).and_then(|name| act(&mut vm.machine, vm.host.state().disk(), name));
    report(vm, &name, outcome)
}

/// Warns of a failure. A missing file is none, since opening a file is how QuakeC looks for it.
fn report<H: Services, T>(vm: &mut Vm<H>, name: &[u8], outcome: io::Result<T>) -> Option<T> {
    if let Err(error) = &outcome
        && error.kind() != ErrorKind::NotFound
    {
        vm.warn_once(describe(name, error));
    }
    outcome.ok()
}

fn describe(name: &[u8], error: &io::Error) -> String {
    format!("data file \"{}\": {error}", Shown(&name[..name.len().min(200)]))
}
