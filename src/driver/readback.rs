//! Reading a texel without the texture path.
#![allow(unsafe_code)]

use super::{Called, Device, abi::MEMORY_HOST, encode};
use crate::case::{Layout, Region};

impl Device {
    /// `memory` is the array, or the address of the first texel.
    pub fn read_texel(
        &self,
        layout: &Layout,
        memory: u64,
        at: [u32; 3],
        to: &mut [u8],
    ) -> Called<()> {
        assert_eq!(to.len(), layout.element_bytes());
        let texel = Region {
            level: 0,
            origin: at,
            size: [1; 3],
        };
        let mut copy = encode::copy(layout, memory, &texel);
        std::mem::swap(&mut copy.from, &mut copy.to);
        (copy.to.memory, copy.to.host) = (MEMORY_HOST, to.as_mut_ptr().expose_provenance());
        unsafe { self.api.cuMemcpy3D(&copy) }
    }
}
