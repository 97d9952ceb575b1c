//! Loading modules and launching their kernels.
#![allow(unsafe_code)]

use super::{
    CuResult,
    context::Context,
    fault::{Miscompiled, leave_offset_stale, misplace_spilled_words},
    log, machine,
    objects::{Compiled, Function, Grid, Module, Node, Texture},
    pointer::{In, Out, read_host},
    ptx::{self, Program},
    require,
};
use crate::{
    case::Load,
    device::cuda::{abi::*, code},
    model::deviation::Deviation,
};
use std::{
    ffi::{CString, c_char},
    sync::Arc,
};

const DEFAULT_OPTIMIZATION: usize = 4;
/// Only a kernel with this cap is taken to spill.
const FEWEST_REGISTERS: usize = 24;
pub(super) const CUBIN: &str = "// A simulated cubin, optimized at level ";

/// The level at which an image was optimized, if it is a cubin.
fn level_of_cubin(image: &str) -> Option<usize> {
    image.strip_prefix(CUBIN)?.lines().next()?.parse().ok()
}

/// The last value that is given for an option.
///
/// # Safety
/// There are `count` options and values.
unsafe fn option(
    wanted: u32,
    count: u32,
    options: In<u32>,
    values: In<usize>,
) -> CuResult<Option<usize>> {
    let mut found = None;
    for index in 0..count as usize {
        // SAFETY: the caller's promise.
        let (option, value) = unsafe { (options.element(index)?, values.element(index)?) };
        if option == wanted {
            found = Some(value);
        }
    }
    Ok(found)
}

/// # Safety
/// There are `count` options and values.
pub(super) unsafe fn optimization(
    count: u32,
    options: In<u32>,
    values: In<usize>,
) -> CuResult<usize> {
    // SAFETY: the caller's promise.
    let given = unsafe { option(JIT_OPTIMIZATION_LEVEL, count, options, values)? };
    let optimization = given.unwrap_or(DEFAULT_OPTIMIZATION);
    require(optimization <= DEFAULT_OPTIMIZATION).map(|()| optimization)
}

impl Context {
    /// # Safety
    /// There are `count` options and values.
    pub unsafe fn load_module(
        &mut self,
        module: Out<u64>,
        image: In<c_char>,
        count: u32,
        options: In<u32>,
        values: In<usize>,
    ) -> CuResult {
        // SAFETY: the caller's promise.
        let optimization = unsafe { optimization(count, options, values)? };
        // SAFETY: as above.
        let registers = unsafe { option(JIT_MAX_REGISTERS, count, options, values)? };
        let load = level_of_cubin(image.text()?).map_or(Load::Ptx, |_| Load::Cubin);
        module.write(self.add_module(image.text()?, optimization, load, registers)?)
    }

    pub(super) fn add_module(
        &mut self,
        image: &str,
        optimization: usize,
        load: Load,
        registers: Option<usize>,
    ) -> CuResult<u64> {
        let optimization = level_of_cubin(image).unwrap_or(optimization);
        require(!self.faults.refuses(image)).or(Err(code::INVALID_PTX))?;
        let mut program = ptx::parse(image).map_err(|problem| {
            eprintln!("the simulated driver cannot load this PTX: {problem}");
            code::INVALID_PTX
        })?;
        self.pose.admit_ptx(image, program.target)?;
        self.faults.rewrite(&mut program, load);
        if registers == Some(FEWEST_REGISTERS)
            && optimization > 0
            && self.pose.has(Deviation::SpillMisplacesWord)
        {
            misplace_spilled_words(&mut program);
        }
        if optimization > 0 && self.pose.has(Deviation::ConstantOffsetIsStale) {
            leave_offset_stale(&mut program);
        }
        self.link(&mut program)?;
        let miscompiled = Miscompiled::new(self.faults, &program, optimization > 0);
        let routines = 0..program.routines.len();
        let compiled = Arc::new(Compiled {
            names: (program.routines.iter())
                .map(|it| CString::new(&*it.name).unwrap_or_default())
                .collect(),
            program,
            miscompiled,
        });
        let functions = routines.map(|routine| {
            let compiled = compiled.clone();
            self.functions.add(Function { compiled, routine })
        });
        let functions = functions.collect();
        Ok(self.modules.add(Module {
            compiled,
            functions,
        }))
    }

    fn link(&mut self, program: &mut Program) -> CuResult {
        for variable in &program.variables {
            let address = self.memory.allocate(variable.bytes.len())?;
            let bytes = self.memory.get_mut(address, variable.bytes.len());
            bytes.ok_or(code::UNKNOWN)?.copy_from_slice(&variable.bytes);
            program.registers[variable.address as usize] = address;
        }
        for &(_, register) in &program.references {
            program.registers[register as usize] = self.references.add(Texture::unbound());
        }
        for &(_, register) in &program.surface_references {
            program.registers[register as usize] = self.surface_references.add(0);
        }
        Ok(())
    }

    pub fn unload_module(&mut self, module: u64) -> CuResult {
        let module = self.modules.remove(module)?;
        let program = &module.compiled.program;
        for variable in &program.variables {
            self.memory
                .free(program.registers[variable.address as usize])?;
        }
        for &(_, register) in &program.references {
            self.references
                .remove(program.registers[register as usize])?;
        }
        for &(_, register) in &program.surface_references {
            self.surface_references
                .remove(program.registers[register as usize])?;
        }
        let mut functions = module.functions.into_iter();
        functions.try_for_each(|function| self.functions.remove(function).map(drop))
    }

    pub fn get_function(&self, function: Out<u64>, module: u64, name: In<c_char>) -> CuResult {
        self.function_of_kernel(function, self.find_function(module, name.text()?)?)
    }

    pub(super) fn find_function(&self, module: u64, name: &str) -> CuResult<u64> {
        let module = self.modules.get(module)?;
        let mut routines = module.compiled.program.routines.iter();
        let found = routines.position(|routine| routine.is_entry && routine.name == name);
        Ok(module.functions[found.ok_or(code::NOT_FOUND)?])
    }

    pub fn function_name(&self, name: Out<*const c_char>, function: u64) -> CuResult {
        let Function { compiled, routine } = self.functions.get(function)?;
        name.write(compiled.names[*routine].as_ptr())
    }

    /// CUDA has told where a kernel's parameters lie since 12.4.
    pub fn parameter_place(
        &self,
        function: u64,
        index: usize,
        offset: Out<usize>,
        bytes: Out<usize>,
    ) -> CuResult {
        require(self.pose.version >= 12040).or(Err(code::NOT_SUPPORTED))?;
        let Function { compiled, routine } = self.functions.get(function)?;
        let parameters = &compiled.program.routines[*routine].parameters;
        let size = parameters.get(index).ok_or(code::INVALID_VALUE)?.bytes;
        let earlier = parameters[..index].iter();
        let end = earlier.fold(0, |end: usize, it| {
            end.next_multiple_of(it.bytes) + it.bytes
        });
        bytes.offer(size);
        offset.write(end.next_multiple_of(size))
    }

    pub fn get_global(
        &self,
        address: Out<u64>,
        bytes: Out<usize>,
        module: u64,
        name: In<c_char>,
    ) -> CuResult {
        let (program, name) = (&self.modules.get(module)?.compiled.program, name.text()?);
        let found = program.variables.iter().find(|it| it.name == name);
        let variable = found.ok_or(code::NOT_FOUND)?;
        address.offer(program.registers[variable.address as usize]);
        bytes.offer(variable.bytes.len());
        Ok(())
    }

    pub fn get_reference(&self, reference: Out<u64>, module: u64, name: In<c_char>) -> CuResult {
        let (program, name) = (&self.modules.get(module)?.compiled.program, name.text()?);
        let found = program.references.iter().find(|(it, _)| it == name);
        reference.write(program.registers[found.ok_or(code::NOT_FOUND)?.1 as usize])
    }

    /// As on a GPU, a fault inside the kernel is the error of the calls that follow.
    ///
    /// # Safety
    /// There is a pointer to each of the kernel's parameters.
    #[allow(clippy::too_many_arguments)]
    pub unsafe fn launch(
        &mut self,
        function: u64,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: u64,
        parameters: In<In<u8>>,
        extra: usize,
    ) -> CuResult {
        let function = self.functions.get(function)?.clone();
        let program = &function.compiled.program;
        let routine = &program.routines[function.routine];
        let grid = Grid {
            blocks: [grid_x, grid_y, grid_z],
            threads: [block_x, block_y, block_z],
        };
        self.check_stream(stream)?;
        require(grid.fits(routine.max_threads) && shared_bytes <= 48 << 10 && extra == 0)?;
        let mut registers = program.registers.clone();
        for (index, parameter) in routine.parameters.iter().enumerate() {
            let mut bytes = [0; 8];
            // SAFETY: the caller's promise.
            unsafe {
                let given = parameters.element(index)?;
                given.read()?;
                read_host(given.address(), &mut bytes[..parameter.bytes]);
            }
            log::bytes(&bytes);
            registers[parameter.first as usize] = u64::from_le_bytes(bytes);
        }
        function.compiled.miscompiled.launch()?;
        if let Some((_, nodes)) = self.capture.as_mut().filter(|it| it.0 == stream) {
            nodes.push(Node::Launch(function, grid, registers));
            return Ok(());
        }
        self.ruined = machine::run(self, &function, grid, registers).err();
        Ok(())
    }
}
