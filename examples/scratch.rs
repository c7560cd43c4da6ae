//! scratch
use multiprogs::{analysis::Module, builtins::Standalone, value::*, vm::*};
use std::sync::Arc;
fn load(p: &std::path::Path) -> Result<Arc<Module>, String> {
    Module::load(p.file_name().unwrap().to_str().unwrap(), &std::fs::read(p).unwrap(), None)
        .map(Arc::new)
        .map_err(|e| e.to_string())
}
fn main() {
    let a: Vec<String> = std::env::args().collect();
    let engine = match &*a[2] {
        "jit" => Engine::Jit,
        "interp" => Engine::Interp,
        _ => Engine::Auto,
    };
    let cfg = Config { engine, ..Default::default() };
    if a[1] == "all" {
        for f in &a[3..] {
            let t = std::time::Instant::now();
            let m = match load(f.as_ref()) {
                Ok(m) => m,
                Err(e) => {
                    println!("{e}");
                    continue;
                }
            };
            let t1 = t.elapsed();
            let n = m.progs().functions.len() as u32;
            let mem = (0..n).filter(|&f| m.locals_in_memory(f).next().is_some()).count();
            let car =
                (0..m.slot_count()).filter(|&s| m.usage(s).contains(multiprogs::analysis::Usage::CARRIED)).count();
            let mut vm = Vm::new(m.clone(), Standalone::linker(), cfg, Standalone::default()).unwrap();
            let t2 = t.elapsed();
            let r = vm.prepare_all().unwrap();
            println!(
                "{} load {t1:?} vm {t2:?} all {:?} left {} memlocals {mem} carried {}",
                m.file_name(),
                t.elapsed(),
                r.len(),
                car - 27
            );
        }
        return;
    }
    let p = std::path::Path::new(&a[3]);
    let dir = p.parent().unwrap();
    let mut host = Standalone::default();
    for e in std::fs::read_dir(dir).unwrap() {
        let p = e.unwrap().path();
        if p.extension().is_some_and(|x| x == "dat")
            && let Ok(m) = load(&p)
        {
            host.addons.insert(m.file_name().into(), m);
        }
    }
    for (k, v) in [("developer", "1"), ("temp1", a.get(4).map_or("0", |s| s)), ("saved1", a.get(5).map_or("0", |s| s))]
    {
        let _ = host.state.cvars.set(k.as_bytes(), v.as_bytes());
    }
    let mut vm = Vm::new(load(p).unwrap(), Standalone::linker(), cfg, host).unwrap();
    let t = std::time::Instant::now();
    let r = (|| -> Result<(), Error> {
        vm.init_base()?;
        for l in std::fs::read_to_string(dir.join("addons.txt")).unwrap_or_default().lines() {
            if let Err(e) = vm.load_addon(load(&dir.join(l)).unwrap()) {
                eprintln!("{e}")
            }
        }
        vm.create_world(0)?;
        vm.init_entities()?;
        vm.set_time(1.0);
        if let Some(f) = vm.spawn_function(b"worldspawn") {
            vm.call(f)?;
        }
        vm.protect_world(true);
        let (nt, th) = (vm.field::<f32>("nextthink").unwrap(), vm.field::<Func>("think").unwrap());
        let mut time = 1.0;
        for _ in 0..100000 {
            if !vm.host.commands.is_empty() {
                break;
            }
            time += 0.1;
            vm.set_time(time);
            if let Some(f) = vm.function(ProgsId::BASE, "StartFrame") {
                vm.call(f)?;
            }
            let mut n = 0;
            while let Some(e) = vm.entity(n) {
                n += 1;
                let w = vm.get(e, nt);
                if w > 0.0 && w <= time {
                    vm.set(e, nt, 0.0);
                    vm.set_this(e);
                    vm.set_other(Entity::WORLD);
                    vm.call(vm.get(e, th))?;
                }
            }
        }
        Ok(())
    })();
    print!("{}", String::from_utf8_lossy(&vm.host.printed));
    if a[1] == "time" {
        println!(" {:.3} ms/round", t.elapsed().as_secs_f64() * 1e3 / a[5].parse::<f64>().unwrap());
    }
    if let Err(e) = r {
        eprintln!("{e}")
    }
    for w in &vm.host.warnings {
        eprintln!("warn: {w}")
    }
}
