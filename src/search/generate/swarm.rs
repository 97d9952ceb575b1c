//! Swarm testing (Groce and others, 2012). With some features switched off, the rest come up more
//! often, and several times in one case.

use crate::random::{digest, nth};

pub const LENGTH: usize = 4;

/// Zeros switch nothing off.
#[derive(Clone, Copy, Default)]
pub struct Swarm {
    off_in_eight: u64,
    seed: u64,
}

impl Swarm {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            off_in_eight: [0, 1, 2, 3][usize::from(bytes[0] >> 6)],
            seed: digest(bytes),
        }
    }

    pub fn allows(self, name: &str) -> bool {
        let key = || (name.bytes()).fold(0, |key: u64, byte| key.rotate_left(7) ^ u64::from(byte));
        self.off_in_eight == 0 || nth(self.seed, key()) % 8 >= self.off_in_eight
    }
}
