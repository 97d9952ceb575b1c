//! What a context keeps from one list of calls to the next, since making it costs more than a case.

use crate::{
    case::{Binding, Compile, Format, Handles, Layout, Load, MAX_TEXTURES, Shape},
    device::{
        cuda::{
            abi::*,
            call::{Handle, Host, Null, Slot, Value, named},
            encode,
            fields::{self, CStruct},
            function::{self as cu, Call},
            module, names,
        },
        kernel::{
            self, Program, store,
            store::Store,
            surface::{self, SurfaceKernel},
        },
    },
};
use std::sync::Arc;

/// Room for one list's host data, and for its linear memory.
pub const STAGING_BYTES: usize = 32 << 20;

/// Some slots, as an exported program declares them.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub c_type: &'static str,
    pub name: &'static str,
    /// More than one makes it an array.
    pub count: u32,
}

pub const fn variable(c_type: &'static str, name: &'static str) -> Variable {
    Variable {
        c_type,
        name,
        count: 1,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kept {
    /// Host memory, and its address on the device.
    Pinned,
    /// A copy of the pinned memory, from which kernels read without crossing the bus.
    Mirror,
    /// Device memory to carve buffers from.
    Heap,
    /// Device memory that holds zeros.
    Zeros,
    /// An array with texels of this size. Creating one costs 70 µs when no other is alive, and
    /// 3 µs otherwise.
    Anchor(usize),
    /// A numbered stream that does not wait for the default one, and an event to order it by.
    Stream(usize),
    /// A module, its kernel, its table of handles and a reference for each texture.
    Kernel(Arc<Program>),
    /// A module and its kernel.
    Store(Store),
    /// A module, its kernel and its surface reference.
    Surface(SurfaceKernel),
}

/// The variable at a place among those that start at `first`.
pub fn nth<T>(first: Slot, place: usize) -> Handle<T> {
    Handle::of(Slot::at(first.index + place as u32))
}

impl Kept {
    pub const FUNCTION: usize = 1;
    pub const CONSTANTS: usize = 2;
    const LINKER: usize = 3;
    const CUBIN: usize = 4;
    const CUBIN_BYTES: usize = 5;
    const LIBRARY: usize = 6;
    const LIBRARY_KERNEL: usize = 7;
    pub const REFERENCES: usize = 8;
    pub const SURFACE_REFERENCE: usize = 2;

    pub fn variables(&self) -> &'static [Variable] {
        const KERNEL: [Variable; Kept::REFERENCES + MAX_TEXTURES] = {
            let mut all = [variable("CUtexref", "reference"); Kept::REFERENCES + MAX_TEXTURES];
            all[0] = variable("CUmodule", "module");
            all[Kept::FUNCTION] = variable("CUfunction", "kernel");
            all[Kept::CONSTANTS] = variable("CUdeviceptr", "constants");
            all[Kept::LINKER] = variable("CUlinkState", "linker");
            all[Kept::CUBIN] = variable("Cubin", "cubin");
            all[Kept::CUBIN_BYTES] = variable("size_t", "cubin_bytes");
            all[Kept::LIBRARY] = variable("CUlibrary", "library");
            all[Kept::LIBRARY_KERNEL] = variable("CUkernel", "library_kernel");
            all
        };
        match self {
            Self::Pinned => {
                const {
                    &[
                        variable("void *", "pinned"),
                        variable("CUdeviceptr", "mapped"),
                    ]
                }
            }
            Self::Mirror => const { &[variable("CUdeviceptr", "mirror")] },
            Self::Heap => const { &[variable("CUdeviceptr", "heap")] },
            Self::Zeros => const { &[variable("CUdeviceptr", "zeros")] },
            Self::Anchor(_) => const { &[variable("CUarray", "plain_array")] },
            Self::Stream(_) => {
                const { &[variable("CUstream", "stream"), variable("CUevent", "event")] }
            }
            Self::Kernel(_) | Self::Store(_) => &KERNEL,
            Self::Surface(_) => {
                const {
                    &[
                        KERNEL[0],
                        KERNEL[Self::FUNCTION],
                        variable("CUsurfref", "surface_reference"),
                    ]
                }
            }
        }
    }

    /// The calls that give a module and its kernel.
    fn load(
        first: Slot,
        ptx: impl FnOnce() -> String,
        compile: &Compile,
        entry: &str,
        cubin: Option<Value>,
    ) -> Vec<Call> {
        let (module, function) = (nth(first, 0), nth(first, Self::FUNCTION).result());
        let (linker, linked) = (nth(first, Self::LINKER), nth(first, Self::CUBIN));
        let (image, compiled) = (Host(cubin.unwrap_or(linked.0)), Compile::default());
        let loading = match compile.load {
            Load::Ptx => {
                return vec![
                    module::load(module, ptx(), compile),
                    cu::cuModuleGetFunction(function, module, entry),
                ];
            }
            Load::Cubin => vec![
                module::load(module, image, &compiled),
                cu::cuModuleGetFunction(function, module, entry),
            ],
            Load::Library => {
                let (library, kernel) =
                    (nth(first, Self::LIBRARY), nth(first, Self::LIBRARY_KERNEL));
                vec![
                    module::load_library(library, image, &compiled),
                    cu::cuLibraryGetModule(module.result(), library),
                    cu::cuLibraryGetKernel(kernel.result(), library, entry),
                    cu::cuKernelGetFunction(function, kernel),
                ]
            }
        };
        if cubin.is_some() {
            return loading;
        }
        let linking = module::link(
            linker,
            linked,
            nth(first, Self::CUBIN_BYTES).result(),
            ptx(),
            compile,
        );
        [linking, loading, vec![cu::cuLinkDestroy(linker.freed())]].concat()
    }

    pub fn is_module(&self) -> bool {
        matches!(self, Self::Kernel(_) | Self::Store(_) | Self::Surface(_))
    }

    /// A module's PTX, and how it is compiled.
    pub fn source(&self) -> Option<(String, Compile)> {
        match self {
            Self::Kernel(program) => Some((program.ptx(), program.kernel.compile)),
            Self::Store(store) => Some((store.ptx(), Compile::default())),
            Self::Surface(kernel) => Some((kernel.ptx(), kernel.compile())),
            _ => None,
        }
    }

    pub fn calls(&self, first: Slot) -> Vec<Call> {
        self.calls_with(first, None)
    }

    /// `cubin` is the address of a kernel's, if that was linked ahead.
    pub fn calls_with(&self, first: Slot, cubin: Option<Value>) -> Vec<Call> {
        let load = |ptx, entry| Self::load(first, || ptx, &Compile::default(), entry, None);
        match *self {
            Self::Pinned => vec![
                cu::cuMemHostAlloc(
                    nth(first, 0).result(),
                    STAGING_BYTES,
                    named(CU_MEMHOSTALLOC_DEVICEMAP, names::pinning_flags),
                ),
                cu::cuMemHostGetDevicePointer(nth(first, 1).result(), Host(first.into()), 0u32),
            ],
            Self::Mirror | Self::Heap => {
                vec![cu::cuMemAlloc(nth(first, 0).result(), STAGING_BYTES)]
            }
            Self::Zeros => vec![
                cu::cuMemAlloc(nth(first, 0).result(), STAGING_BYTES),
                cu::cuMemsetD8(Value::from(first), 0u8, STAGING_BYTES),
            ],
            Self::Anchor(bytes) => {
                let (format, channels) = if bytes < 4 {
                    (Format::U8, bytes)
                } else {
                    (Format::F32, bytes / 4)
                };
                let layout = Layout::array(Shape::D2, format, channels as u32, [1; 3]);
                vec![cu::cuArray3DCreate(
                    nth(first, 0).result(),
                    ArrayDesc::with(fields::array(&encode::array(&layout))),
                )]
            }
            Self::Stream(_) => vec![
                cu::cuStreamCreate(
                    nth(first, 0).result(),
                    named(CU_STREAM_NON_BLOCKING, names::stream_flags),
                ),
                cu::cuEventCreate(
                    nth(first, 1).result(),
                    named(CU_EVENT_DISABLE_TIMING, names::event_flags),
                ),
            ],
            Self::Store(store) => load(store.ptx(), store::ENTRY),
            Self::Surface(kernel) => {
                let mut calls = Self::load(
                    first,
                    || kernel.ptx(),
                    &kernel.compile(),
                    surface::ENTRY,
                    None,
                );
                let reference = nth(first, Self::SURFACE_REFERENCE).result();
                calls.extend(
                    (kernel.binding == Binding::Reference).then(|| {
                        cu::cuModuleGetSurfRef(reference, nth(first, 0), surface::REFERENCE)
                    }),
                );
                calls
            }
            Self::Kernel(ref program) => {
                let mut calls = Self::load(
                    first,
                    || program.ptx(),
                    &program.kernel.compile,
                    kernel::ENTRY,
                    cubin,
                );
                if program.kernel.handles == Handles::Constant {
                    let table = nth(first, Self::CONSTANTS).result();
                    calls.push(cu::cuModuleGetGlobal(
                        table,
                        Null,
                        nth(first, 0),
                        kernel::CONSTANT_HANDLES,
                    ));
                }
                calls.extend(program.references().into_iter().map(|texture| {
                    let reference = nth(first, Self::REFERENCES + texture).result();
                    cu::cuModuleGetTexRef(
                        reference,
                        nth(first, 0),
                        &*kernel::reference_name(texture),
                    )
                }));
                calls
            }
        }
    }

    /// The calls that free it, when it makes way for another or its context is done with.
    pub fn releases(&self, first: Slot) -> Vec<Call> {
        // The linker is still there if loading failed.
        let unlink = || cu::cuLinkDestroy(nth(first, Self::LINKER).freed());
        match self {
            Self::Pinned => vec![cu::cuMemFreeHost(nth(first, 0).freed())],
            Self::Mirror | Self::Heap | Self::Zeros => vec![cu::cuMemFree(nth(first, 0).freed())],
            Self::Anchor(_) => vec![cu::cuArrayDestroy(nth(first, 0).freed())],
            Self::Stream(_) => vec![
                cu::cuStreamDestroy(nth(first, 0).freed()),
                cu::cuEventDestroy(nth(first, 1).freed()),
            ],
            Self::Kernel(program) if program.kernel.compile.load == Load::Library => vec![
                unlink(),
                cu::cuLibraryUnload(nth(first, Self::LIBRARY).freed()),
            ],
            Self::Kernel(_) => vec![unlink(), cu::cuModuleUnload(nth(first, 0).freed())],
            Self::Store(_) | Self::Surface(_) => {
                vec![cu::cuModuleUnload(nth(first, 0).freed())]
            }
        }
    }
}
