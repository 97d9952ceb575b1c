//! Runs a kernel, one thread after another.

use super::{
    CuResult,
    context::Context,
    device::MULTIPROCESSORS,
    objects::{Function, Grid},
    ptx::{Access, Op, Program, Register, special},
    sampling::Sampling,
};
use crate::{device::cuda::code, random::Random};
use typed_arena::Arena;

pub const WARP: u32 = 32;
/// A thread that branches this often is taken to be in an endless loop.
const MAX_BRANCHES: u32 = 1 << 26;

fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// The error is the one that ruins the context.
pub fn run(
    context: &mut Context,
    function: &Function,
    grid: Grid,
    mut registers: Vec<u64>,
) -> CuResult {
    let snapshots = Arena::new();
    let program = &function.compiled.program;
    let start = program.routines[function.routine].ops.start;
    // Where a GPU has more than one right answer, each launch draws its own. The same calls in
    // another process draw the same, so that a seeded test stays repeatable.
    context.history.launches += 1;
    let mut luck = Random::new(context.history.launches);
    let reverses = !program.surface_sites.is_empty() && luck.one_in(2);
    let mut machine = Machine {
        sampling: Sampling::new(&snapshots, &function.compiled, context.faults, luck),
        context,
        program,
        returns: Vec::new(),
    };
    let set = |registers: &mut [u64], first: usize, [x, y, z]: [u32; 3]| {
        registers[first..first + 3].copy_from_slice(&[x.into(), y.into(), z.into()]);
    };
    set(&mut registers, special::NTID, grid.threads);
    set(&mut registers, special::NCTAID, grid.blocks);
    let mut threads: Vec<_> = positions(grid.threads).enumerate().collect();
    // Of stores that race, the last to run wins.
    if reverses {
        threads.reverse();
    }
    for block @ [x, y, z] in positions(grid.blocks) {
        let multiprocessor = (x + y * (grid.blocks[0] % MULTIPROCESSORS) + z) % MULTIPROCESSORS;
        set(&mut registers, special::CTAID, block);
        registers[special::SMID] = multiprocessor.into();
        for &(number, thread) in &threads {
            let lane = number as u32 % WARP;
            set(&mut registers, special::TID, thread);
            registers[special::LANEID] = lane.into();
            machine.sampling.start_thread(multiprocessor, lane);
            machine.run_thread(start, &mut registers)?;
        }
    }
    Ok(())
}

struct Machine<'a> {
    context: &'a mut Context,
    program: &'a Program,
    sampling: Sampling<'a>,
    returns: Vec<usize>,
}

impl Machine<'_> {
    fn run_thread(&mut self, mut next: usize, registers: &mut [u64]) -> CuResult {
        let ops = self.program.ops.as_slice();
        let mut branches = 0;
        loop {
            let op = &ops[next];
            next += 1;
            match *op {
                Op::Move { to, from } => registers[to as usize] = registers[from as usize],
                Op::Compute { to, from, function } => {
                    registers[to as usize] = function(
                        registers[from[0] as usize],
                        registers[from[1] as usize],
                        registers[from[2] as usize],
                    );
                }
                Op::Load(ref access) => self.load(access, registers)?,
                Op::Store(ref access) => self.store(access, registers)?,
                Op::Fetch { site } => self.sampling.fetch(self.context, site, registers)?,
                Op::Surface { site } => self
                    .context
                    .access_surface(&self.program.surface_sites[site], registers)?,
                Op::Branch { to, test, when } => {
                    if (registers[test as usize] != 0) == when {
                        next = to;
                        branches += 1;
                        if branches == MAX_BRANCHES {
                            return Err(code::LAUNCH_TIMEOUT);
                        }
                    }
                }
                Op::Call { to } => self.returns.push(std::mem::replace(&mut next, to)),
                Op::Return => match self.returns.pop() {
                    Some(caller) => next = caller,
                    None => return Ok(()),
                },
            }
        }
    }

    #[inline(always)]
    fn load(&self, access: &Access, registers: &mut [u64]) -> CuResult {
        let (address, bytes) = locate(access, registers)?;
        let Some(bytes) = self.context.memory.get(address, bytes) else {
            return Err(code::ILLEGAL_ADDRESS);
        };
        for index in 0..access.count as usize {
            registers[access.values[index] as usize] = match access.bytes {
                4 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
                8 => u64::from_le_bytes(bytes.as_chunks().0[index]),
                2 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
                _ => bytes[index].into(),
            };
        }
        Ok(())
    }

    #[inline(always)]
    fn store(&mut self, access: &Access, registers: &[u64]) -> CuResult {
        let (address, bytes) = locate(access, registers)?;
        let Some(bytes) = self.context.memory.get_mut(address, bytes) else {
            return Err(code::ILLEGAL_ADDRESS);
        };
        pack(&access.values[..access.count as usize], registers, bytes);
        Ok(())
    }
}

/// The address and length of an access, which must be aligned to its length.
#[inline(always)]
fn locate(access: &Access, registers: &[u64]) -> CuResult<(u64, usize)> {
    let address = registers[access.base as usize].wrapping_add_signed(access.offset as i64);
    let bytes = access.bytes as usize * access.count as usize;
    if address as usize & (bytes - 1) != 0 {
        return Err(code::MISALIGNED_ADDRESS);
    }
    Ok((address, bytes))
}

/// Shares `bytes` equally between the values.
#[inline(always)]
fn pack(values: &[Register], registers: &[u64], bytes: &mut [u8]) {
    let words = bytes.len() == 4 * values.len();
    for (index, &register) in values.iter().enumerate() {
        let value = registers[register as usize];
        if words {
            bytes.as_chunks_mut().0[index] = (value as u32).to_le_bytes();
        } else {
            let each = bytes.len() / values.len();
            bytes[index * each..][..each].copy_from_slice(&value.to_le_bytes()[..each]);
        }
    }
}
