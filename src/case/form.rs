//! How a fetch is written in its kernel: which results are used, whether a predicate guards it, and
//! which operands are constants. The compiler makes other machine code for each.

use super::{Named, named_enum};
use serde::{Deserialize, Serialize};

/// What each used word holds when its fetch was skipped. It fits a half too.
pub const SKIPPED: u32 = 0x5a5a;

/// The bits that a kernel flips in the first used word of a fetch whose residency predicate is false.
pub const NOT_RESIDENT: u32 = 0x4e52;

named_enum!(Operand {
    Offset = "offset",
    Lod = "lod",
    X = "x",
    Y = "y",
    Z = "z",
    Layer = "layer",
});

impl Operand {
    pub const AXES: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Form {
    /// The words before the last used one that the kernel does not use either.
    pub dropped: [bool; 3],
    /// With `n`, a predicate skips the fetch at every `n`th point.
    pub guard: Option<u32>,
    /// By [`Operand`]: whether it is a constant in the PTX, and so the same at every point.
    pub immediate: [bool; Operand::ALL.len()],
    /// Whether the fetch sets the predicate that says if its texels are mapped.
    #[serde(default)]
    pub residency: bool,
}

/// Some of the four result words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask([bool; 4]);

/// The first so many.
impl From<usize> for Mask {
    fn from(count: usize) -> Self {
        Self(std::array::from_fn(|word| word < count))
    }
}

impl Mask {
    pub const ALL: Self = Self([true; 4]);

    pub fn has(self, word: usize) -> bool {
        self.0[word]
    }

    pub fn words(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&word| self.has(word))
    }

    /// With 0 for the other words.
    pub fn keep(self, words: [u32; 4]) -> [u32; 4] {
        std::array::from_fn(|word| if self.has(word) { words[word] } else { 0 })
    }
}

impl Form {
    pub fn mask(&self, used: u32) -> Mask {
        let is_dropped = |word: usize| self.dropped.get(word) == Some(&true);
        Mask(std::array::from_fn(|word| {
            word < used as usize && !is_dropped(word)
        }))
    }
}
