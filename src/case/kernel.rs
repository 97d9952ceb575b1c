//! The shape of the kernel around the fetches, and of its launch.

use super::named_enum;
use serde::{Deserialize, Serialize};

named_enum!(
    /// Whether a read runs every fetch of the case, or one chosen at run time.
    Branch {
        None = "none",
        /// Read `r` runs fetch `r % fetches`.
        Uniform = "uniform",
        /// Read `r` of thread `t` runs fetch `(t + r) % fetches`.
        Divergent = "divergent",
    }
);

named_enum!(
    /// Whether the fetches stand in a function of their own. Without one they are written out for
    /// each tap, which is what an inlined function looks like in PTX.
    Helper {
        None = "none",
        Called = "called",
    }
);

named_enum!(
    /// Where a kernel finds its texture objects.
    Handles {
        Table = "table",
        Parameter = "parameter",
        Constant = "constant",
    }
);

named_enum!(Precision {
    /// The first result word, as a float.
    Single = "f32",
    /// The first two result words, joined.
    Double = "f64",
});

named_enum!(
    /// Which of [`FACTORS`], held in constant memory, multiplies a fetched value.
    Factor {
        None = "none",
        /// The first.
        Fixed = "fixed",
        /// The loop counter's, modulo their number.
        Counter = "counter",
    }
);

/// Exact in `f32`.
pub const FACTORS: [f64; 4] = [1.5, -0.75, 2.25, 0.625];

/// Exactly rounded arithmetic on fetched values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arithmetic {
    pub precision: Precision,
    pub factor: Factor,
    /// Add every value of a thread to its one output, which starts as [`UNWRITTEN`](super::UNWRITTEN).
    pub accumulate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// Reads written out one after another in the loop's body.
    pub taps: u32,
    /// Trips of the loop; with 1 there is no loop.
    pub trips: u32,
    /// Forbid the compiler to unroll the loop.
    pub rolled: bool,
    pub branch: Branch,
    pub helper: Helper,
    pub handles: Handles,
    pub arithmetic: Option<Arithmetic>,
    pub compile: Compile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Compile {
    /// The PTX target, one of [`Self::TARGETS`]: 75 is `sm_75`.
    pub target: u32,
    /// 0 to 4.
    pub optimization: u32,
    /// A cap on registers a thread, 24 to 255.
    pub registers: Option<u32>,
    #[serde(default)]
    pub load: Load,
}

named_enum!(
    /// How the kernel reaches the device.
    Load {
        /// The PTX is loaded as a module.
        Ptx = "ptx",
        /// The driver's linker makes a cubin, which is loaded as a module.
        Cubin = "cubin",
        /// That cubin is loaded as a library.
        Library = "library",
    }
);

impl Compile {
    pub const TARGETS: [u32; 9] = [75, 53, 60, 61, 70, 80, 86, 89, 90];
    /// The oldest target that has the residency predicate.
    pub const RESIDENCY_TARGET: u32 = 60;
}

impl Default for Compile {
    fn default() -> Self {
        Self {
            target: 75,
            optimization: 4,
            registers: None,
            load: Load::Ptx,
        }
    }
}

/// The plain kernel: one fetch a thread.
impl Default for Kernel {
    fn default() -> Self {
        Self {
            taps: 1,
            trips: 1,
            rolled: false,
            branch: Branch::None,
            helper: Helper::None,
            handles: Handles::Table,
            arithmetic: None,
            compile: Compile::default(),
        }
    }
}

named_enum!(
    /// Which point read `r` of thread `t` takes, modulo the number of points.
    Access {
        /// `t + r × threads`
        Own = "own",
        /// `r`
        Same = "same",
        /// `t + r`
        Window = "window",
        /// `t × reads + r`
        Run = "run",
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Launch {
    /// Threads a block on x and y.
    pub block: [u32; 2],
    /// Blocks on x and y. Without it there are just enough threads to read every point.
    pub grid: Option<[u32; 2]>,
    pub access: Access,
    /// How often each launch runs.
    pub repeats: u32,
    /// Whether objects are fetched by a graph, which later steps launch again.
    #[serde(default)]
    pub graph: bool,
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            block: [64, 1],
            grid: None,
            access: Access::Own,
            repeats: 1,
            graph: false,
        }
    }
}

impl Launch {
    /// Up to 256 threads, a block fits whatever registers the compiler takes. A wider one limits them.
    pub fn has_wide_block(&self) -> bool {
        self.block[0] * self.block[1] > 256
    }
}
