//! What the fetch kernel reads from memory, as 32-bit words.
//!
//! A record has a head (output address, threads, thread stride, read stride, branch stride), a
//! part for each fetch (address of its points, their count, the bind offset in texels, the texel
//! offset), and the handles.

use super::Program;
use crate::case::{Branch, Case, Fetch, Op};

pub(super) const THREAD_STRIDE: usize = 12;
pub(super) const READ_STRIDE: usize = 16;
pub(super) const BRANCH_STRIDE: usize = 20;
const HEAD_BYTES: usize = 24;

pub(super) const POINT_COUNT: usize = 8;
pub(super) const BIND_OFFSET: usize = 12;
pub(super) const TEXEL_OFFSET: usize = 16;
const SITE_BYTES: usize = 32;

/// Byte positions in a record. The values at these are known only once memory is allocated.
impl Program {
    /// The 64-bit address of a site's points. The output's address is at 0.
    pub fn points_at(&self, site: usize) -> usize {
        HEAD_BYTES + site * SITE_BYTES
    }

    /// The 32-bit offset, in texels, that binding a site's reference returned.
    pub fn bind_offset_at(&self, site: usize) -> usize {
        self.points_at(site) + BIND_OFFSET
    }

    /// A 64-bit texture object, or for a load the address of the first texel.
    pub fn handle_at(&self, handle: usize) -> usize {
        self.points_at(self.sites.len()) + 8 * handle
    }

    pub fn record_bytes(&self) -> usize {
        self.handle_at(self.handle_count())
    }

    /// Where a record takes the addresses of the output and of each site's points, and the handles.
    pub fn places<T: Copy>(
        &self,
        output: T,
        points: &[T],
        handles: &[T],
    ) -> impl Iterator<Item = (usize, T)> {
        let points = (0..)
            .zip(points)
            .map(|(site, &address)| (self.points_at(site), address));
        let handles = (0..)
            .zip(handles)
            .map(|(number, &handle)| (self.handle_at(number), handle));
        points.chain(handles).chain([(0, output)])
    }

    /// A case's record, with zeros for addresses, bind offsets and handles.
    pub fn record(&self, case: &Case) -> Vec<u32> {
        let schedule = case.schedule();
        let divergent = usize::from(case.kernel.branch == Branch::Divergent);
        let head = [
            0,
            0,
            schedule.threads,
            schedule.thread_stride,
            schedule.read_stride,
            divergent,
        ];
        let mut words = Vec::with_capacity(self.record_bytes() / 4);
        words.extend(head.map(|word| word as u32));
        for fetch in &case.fetches {
            let [x, y, z] = fetch
                .instruction
                .offset
                .unwrap_or_default()
                .map(i32::cast_unsigned);
            words.extend([0, 0, fetch.point_count() as u32, 0, x, y, z, 0]);
        }
        words.resize(self.record_bytes() / 4, 0);
        words
    }
}

/// Words a point: coordinates and layer, then a level or two gradients, in groups of four.
pub fn point_words(op: Op) -> usize {
    match op {
        Op::Level => 8,
        Op::Grad => 12,
        _ => 4,
    }
}

/// The points of a fetch. A load's point is its texel's distance in bytes from the first.
pub fn points(case: &Case, fetch: &Fetch) -> Vec<u32> {
    let op = fetch.instruction.op;
    let layout = &case.textures[fetch.textures[0]].layout;
    let mut words = Vec::with_capacity(fetch.point_count() * point_words(op));
    for point in fetch.all_points() {
        let [mut x, y, z] = point.at;
        if op == Op::Load {
            x = x * layout.element_bytes() as u32 + y * layout.pitch;
        }
        words.extend([x, y, z, point.layer]);
        match op {
            Op::Level => words.extend([point.lod.0, 0, 0, 0]),
            Op::Grad => [point.dx, point.dy]
                .iter()
                .for_each(|[x, y, z]| words.extend([x.0, y.0, z.0, 0])),
            _ => {}
        }
    }
    words
}
