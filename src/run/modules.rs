//! A bounded cache of compiled kernels, since loading one costs as much as a thousand cases.

use crate::{
    case::{Compile, Failure, Handles},
    driver::{Called, Device, Module, Reference, abi::CUfunction, code},
    kernel::{self, Program, store, store::Store},
};
use rustc_hash::FxHashMap;
use std::{cell::Cell, rc::Rc};

/// How many shaped kernels stay loaded. The plain ones are a fixed set, and all stay.
pub const SHAPED_KEPT: usize = 128;

pub struct Loaded {
    pub function: CUfunction,
    /// The address of the table of handles in constant memory.
    pub constants: Option<u64>,
    /// Whether any of its references was ever bound to a mipmapped array.
    pub met_mipmaps: Cell<bool>,
    references: Vec<(usize, Reference)>,
    _module: Module,
}

impl Loaded {
    fn new(device: &Device, program: &Program) -> Called<Self> {
        let module = device.module(&program.ptx(), &program.kernel.compile)?;
        let function = module.function(kernel::ENTRY)?;
        let in_constants = program.kernel.handles == Handles::Constant;
        let reference =
            |texture| Ok((texture, module.reference(&kernel::reference_name(texture))?));
        Ok(Self {
            function,
            constants: in_constants
                .then(|| module.global(kernel::CONSTANT_HANDLES))
                .transpose()?,
            met_mipmaps: Cell::new(false),
            references: program
                .references()
                .into_iter()
                .map(reference)
                .collect::<Called<_>>()?,
            _module: module,
        })
    }

    /// A texture that no fetch names has no reference.
    pub fn reference(&self, texture: usize) -> Option<Reference> {
        self.references
            .iter()
            .find(|(own, _)| *own == texture)
            .map(|(_, reference)| *reference)
    }
}

struct Entry {
    /// A kernel that the driver refuses is not compiled again either.
    loaded: Called<Rc<Loaded>>,
    last_used: u64,
}

#[derive(Default)]
pub struct Modules {
    plain: FxHashMap<Program, Entry>,
    shaped: FxHashMap<Program, Entry>,
    stores: FxHashMap<Store, (CUfunction, Module)>,
    clock: u64,
    pub loaded: u64,
}

impl Modules {
    pub fn get(&mut self, device: &Device, program: &Program) -> Called<Rc<Loaded>> {
        let cache = if program.is_plain() {
            &mut self.plain
        } else {
            &mut self.shaped
        };
        self.clock += 1;
        if let Some(entry) = cache.get_mut(program) {
            entry.last_used = self.clock;
            return entry.loaded.clone();
        }
        self.loaded += 1;
        let loaded = Loaded::new(device, program).map(Rc::new);
        if !matches!(
            loaded,
            Err(Failure::Error {
                code: code::OUT_OF_MEMORY,
                ..
            })
        ) {
            cache.insert(
                program.clone(),
                Entry {
                    loaded: loaded.clone(),
                    last_used: self.clock,
                },
            );
        }
        loaded
    }

    pub fn store(&mut self, device: &Device, store: Store) -> Called<CUfunction> {
        if let Some((function, _)) = self.stores.get(&store) {
            return Ok(*function);
        }
        let module = device.module(&store.ptx(), &Compile::default())?;
        let function = module.function(store::ENTRY)?;
        self.stores.insert(store, (function, module));
        Ok(function)
    }

    /// Unloads the shaped kernels that were used longest ago. No work may be unfinished.
    pub fn trim(&mut self) {
        if self.shaped.len() > SHAPED_KEPT {
            let mut uses: Vec<_> = self.shaped.values().map(|entry| entry.last_used).collect();
            let oldest_kept = *uses.select_nth_unstable(self.shaped.len() - SHAPED_KEPT).1;
            self.shaped
                .retain(|_, entry| entry.last_used >= oldest_kept);
        }
    }
}
