//! The table of driver functions, and a typed way to write down a call of each.
#![allow(
    non_snake_case,
    non_camel_case_types,
    clippy::too_many_arguments,
    clippy::enum_variant_names
)]

use super::{
    abi::*,
    call::{Argument, Passes},
    version::Version,
};
use std::ffi::{c_char, c_void};

/// Hands each function's name, symbol suffix and parameters to another macro. A function that came
/// after CUDA 11.3 ends in its release, as in `since 12080`.
#[rustfmt::skip]
macro_rules! driver_functions { ($with:ident) => { $with! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    cuDeviceGetName(name: *mut c_char, length: i32, device: CUdevice);
    cuDeviceGetUuid "_v2"(uuid: *mut [u8; 16], device: CUdevice) since 11040;
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: CUdevice);
    cuDeviceGetTexture1DLinearMaxWidth(width: *mut usize, format: u32, channels: u32, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxGetDevice(device: *mut CUdevice);
    cuCtxSynchronize();

    cuMemGetInfo "_v2"(free: *mut usize, total: *mut usize);
    cuMemAlloc "_v2"(pointer: *mut CUdeviceptr, bytes: usize);
    cuMemFree "_v2"(pointer: CUdeviceptr);
    cuMemAllocPitch "_v2"(pointer: *mut CUdeviceptr, pitch: *mut usize, width: usize, height: usize, element: u32);
    cuMemAllocAsync(pointer: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemFreeAsync(pointer: CUdeviceptr, stream: CUstream);
    cuMemAddressReserve(pointer: *mut CUdeviceptr, bytes: usize, alignment: usize, wish: CUdeviceptr, flags: u64);
    cuMemAddressFree(pointer: CUdeviceptr, bytes: usize);
    cuMemGetAllocationGranularity(bytes: *mut usize, properties: *const AllocationProperties, kind: u32);
    cuMemCreate(physical: *mut u64, bytes: usize, properties: *const AllocationProperties, flags: u64);
    cuMemRelease(physical: u64);
    cuMemMap(pointer: CUdeviceptr, bytes: usize, offset: usize, physical: u64, flags: u64);
    cuMemUnmap(pointer: CUdeviceptr, bytes: usize);
    cuMemSetAccess(pointer: CUdeviceptr, bytes: usize, access: *const AccessDesc, count: usize);
    cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemHostGetDevicePointer "_v2"(device: *mut CUdeviceptr, host: *mut c_void, flags: u32);
    cuMemFreeHost(pointer: *mut c_void);
    cuMemsetD8 "_v2"(to: CUdeviceptr, value: u8, bytes: usize);
    cuMemcpyHtoD "_v2"(to: CUdeviceptr, from: *const c_void, bytes: usize);
    cuMemcpyDtoH "_v2"(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    cuMemcpyHtoDAsync "_v2"(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpy3D "_v2"(copy: *const Copy3d);
    cuMemcpy3DAsync "_v2"(copy: *const Copy3d, stream: CUstream);
    cuMemcpy2D "_v2"(copy: *const Copy2d);
    cuMemcpy2DUnaligned "_v2"(copy: *const Copy2d);
    cuMemcpy2DAsync "_v2"(copy: *const Copy2d, stream: CUstream);
    cuMemcpyHtoA "_v2"(to: CUarray, offset: usize, from: *const c_void, bytes: usize);
    cuMemcpyHtoAAsync "_v2"(to: CUarray, offset: usize, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyAtoH "_v2"(to: *mut c_void, from: CUarray, offset: usize, bytes: usize);
    cuMemcpyAtoHAsync "_v2"(to: *mut c_void, from: CUarray, offset: usize, bytes: usize, stream: CUstream);
    cuMemcpyDtoA "_v2"(to: CUarray, offset: usize, from: CUdeviceptr, bytes: usize);
    cuMemcpyAtoD "_v2"(to: CUdeviceptr, from: CUarray, offset: usize, bytes: usize);
    cuMemcpyAtoA "_v2"(to: CUarray, offset: usize, from: CUarray, start: usize, bytes: usize);
    cuMemcpy3DBatchAsync "_v2"(count: usize, copies: *const BatchCopy, flags: u64, stream: CUstream) since 13000;

    cuGraphCreate(graph: *mut CUgraph, flags: u32);
    cuGraphDestroy(graph: CUgraph);
    cuGraphAddMemcpyNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, copy: *const Copy3d, context: CUcontext);
    cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64) since 11040;
    cuGraphExecDestroy(executable: CUgraphExec);
    cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    cuStreamBeginCapture "_v2"(stream: CUstream, mode: u32);
    cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);

    cuArray3DGetDescriptor "_v2"(descriptor: *mut ArrayDesc, array: CUarray);
    cuArray3DCreate "_v2"(array: *mut CUarray, descriptor: *const ArrayDesc);
    cuArrayDestroy(array: CUarray);
    cuMipmappedArrayCreate(array: *mut CUmipmappedArray, descriptor: *const ArrayDesc, levels: u32);
    cuMipmappedArrayGetLevel(level_array: *mut CUarray, array: CUmipmappedArray, level: u32);
    cuMipmappedArrayDestroy(array: CUmipmappedArray);
    cuArrayGetPlane(plane_array: *mut CUarray, array: CUarray, plane: u32);
    cuArrayGetSparseProperties(properties: *mut SparseProperties, array: CUarray);
    cuMipmappedArrayGetSparseProperties(properties: *mut SparseProperties, array: CUmipmappedArray);
    cuArrayGetMemoryRequirements(needs: *mut MemoryRequirements, array: CUarray, device: CUdevice) since 11060;
    cuMipmappedArrayGetMemoryRequirements(needs: *mut MemoryRequirements, array: CUmipmappedArray, device: CUdevice) since 11060;
    cuMemMapArrayAsync(entries: *const MapInfo, count: u32, stream: CUstream);

    cuTexObjectCreate(object: *mut CUtexObject, resource: *const ResourceDesc, texture: *const TextureDesc, view: *const ViewDesc);
    cuTexObjectDestroy(object: CUtexObject);
    cuTexObjectGetResourceDesc(resource: *mut ResourceDesc, object: CUtexObject);
    cuTexObjectGetTextureDesc(texture: *mut TextureDesc, object: CUtexObject);
    cuTexObjectGetResourceViewDesc(view: *mut ViewDesc, object: CUtexObject);
    cuSurfObjectCreate(object: *mut CUsurfObject, resource: *const ResourceDesc);
    cuSurfObjectDestroy(object: CUsurfObject);
    cuSurfObjectGetResourceDesc(resource: *mut ResourceDesc, object: CUsurfObject);
    cuModuleGetSurfRef(reference: *mut CUsurfref, module: CUmodule, name: *const c_char);
    cuSurfRefSetArray(reference: CUsurfref, array: CUarray, flags: u32);
    cuSurfRefGetArray(array: *mut CUarray, reference: CUsurfref);

    cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: u32, options: *const u32, values: *mut usize);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleGetGlobal "_v2"(pointer: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, name: *const c_char);
    cuModuleGetTexRef(reference: *mut CUtexref, module: CUmodule, name: *const c_char);
    cuLinkCreate "_v2"(count: u32, options: *const u32, values: *mut usize, linker: *mut CUlinkState);
    cuLinkAddData "_v2"(linker: CUlinkState, kind: u32, data: *const c_void, bytes: usize, name: *const c_char,
        count: u32, options: *const u32, values: *mut usize);
    cuLinkComplete(linker: CUlinkState, cubin: *mut *mut c_void, bytes: *mut usize);
    cuLinkDestroy(linker: CUlinkState);
    cuLibraryLoadData(library: *mut CUlibrary, image: *const c_void, options: *const u32, values: *mut usize, count: u32,
        own_options: *const u32, own_values: *mut usize, own_count: u32) since 12000;
    cuLibraryUnload(library: CUlibrary) since 12000;
    cuLibraryGetModule(module: *mut CUmodule, library: CUlibrary) since 12000;
    cuLibraryGetKernel(kernel: *mut CUkernel, library: CUlibrary, name: *const c_char) since 12000;
    cuKernelGetFunction(function: *mut CUfunction, kernel: CUkernel) since 12000;
    cuLaunchKernel(function: CUfunction, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void);

    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy "_v2"(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
    cuEventCreate(event: *mut CUevent, flags: u32);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventDestroy "_v2"(event: CUevent);

    cuTexRefSetArray(reference: CUtexref, array: CUarray, flags: u32);
    cuTexRefSetMipmappedArray(reference: CUtexref, array: CUmipmappedArray, flags: u32);
    cuTexRefSetAddress "_v2"(offset: *mut usize, reference: CUtexref, pointer: CUdeviceptr, bytes: usize);
    cuTexRefSetAddress2D "_v3"(reference: CUtexref, descriptor: *const FlatArrayDesc, pointer: CUdeviceptr, pitch: usize);
    cuTexRefSetFormat(reference: CUtexref, format: u32, channels: i32);
    cuTexRefSetAddressMode(reference: CUtexref, axis: i32, mode: u32);
    cuTexRefSetFilterMode(reference: CUtexref, filter: u32);
    cuTexRefSetMipmapFilterMode(reference: CUtexref, filter: u32);
    cuTexRefSetMipmapLevelBias(reference: CUtexref, bias: f32);
    cuTexRefSetMipmapLevelClamp(reference: CUtexref, least: f32, most: f32);
    cuTexRefSetMaxAnisotropy(reference: CUtexref, anisotropy: u32);
    cuTexRefSetBorderColor(reference: CUtexref, color: *const [f32; 4]);
    cuTexRefSetFlags(reference: CUtexref, flags: u32);
    cuTexRefGetArray(array: *mut CUarray, reference: CUtexref);
    cuTexRefGetMipmappedArray(array: *mut CUmipmappedArray, reference: CUtexref);
    cuTexRefGetAddress "_v2"(pointer: *mut CUdeviceptr, reference: CUtexref);
    cuTexRefGetAddressMode(mode: *mut u32, reference: CUtexref, axis: i32);
    cuTexRefGetFilterMode(filter: *mut u32, reference: CUtexref);
    cuTexRefGetFormat(format: *mut u32, channels: *mut u32, reference: CUtexref);
    cuTexRefGetMipmapFilterMode(filter: *mut u32, reference: CUtexref);
    cuTexRefGetMipmapLevelBias(bias: *mut f32, reference: CUtexref);
    cuTexRefGetMipmapLevelClamp(least: *mut f32, most: *mut f32, reference: CUtexref);
    cuTexRefGetMaxAnisotropy(anisotropy: *mut u32, reference: CUtexref);
    cuTexRefGetBorderColor(color: *mut [f32; 4], reference: CUtexref);
    cuTexRefGetFlags(flags: *mut u32, reference: CUtexref);
}}}
pub(crate) use driver_functions;

#[derive(Clone, Debug)]
pub struct Call {
    pub function: Function,
    pub arguments: Vec<Argument>,
}

macro_rules! constructors {
    ($($name:ident $($version:literal)? ($($argument:ident: $type:ty),*) $(since $since:literal)?;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function { $($name),+ }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$name),+];
            pub const NAMES: &[&str] = &[$(stringify!($name)),+];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub fn symbol(self) -> &'static str {
                [$(concat!(stringify!($name) $(, $version)?)),+][self as usize]
            }

            pub fn since(self) -> Version {
                Version([$(0 $(+ $since)?),+][self as usize])
            }
        }

        $(
            #[allow(dead_code, reason = "the calls that open a device are made directly")]
            pub fn $name($($argument: impl Passes<$type>),*) -> Call {
                Call { function: Function::$name, arguments: vec![$($argument.argument()),*] }
            }
        )+
    };
}

driver_functions!(constructors);
