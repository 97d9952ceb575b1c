// Each C function and the method behind it. `driver` methods need no context.
// `boundary.rs` and `examples/sim_driver.rs` both include this file.
calls! {
    cuInit => driver.init(flags: u32);
    cuGetErrorName => driver.error_name(error: u32, name: Out<*const c_char>);
    cuDriverGetVersion => driver.version(version: Out<i32>);
    cuGetProcAddress_v2 => driver.look_up(name: In<c_char>, found: Out<usize>, version: u32, flags: u64, status: Out<u32>);
    cuDeviceGetCount => driver.device_count(count: Out<i32>);
    cuDeviceGet => driver.device(device: Out<i32>, ordinal: i32);
    cuDeviceGetName => driver.device_name(name: Out<u8>, length: i32, device: i32);
    cuDeviceGetUuid => driver.card_uuid(uuid: Out<[u8; 16]>, device: i32);
    cuDeviceGetUuid_v2 => driver.device_uuid(uuid: Out<[u8; 16]>, device: i32);
    cuDeviceGetAttribute => driver.attribute(value: Out<i32>, attribute: u32, device: i32);
    cuDeviceGetTexture1DLinearMaxWidth => driver.linear_width(width: Out<usize>, format: u32, channels: u32, device: i32);
    cuDevicePrimaryCtxRetain => driver.retain_context(handle: Out<u64>, device: i32);
    cuCtxSetCurrent => driver.set_context(handle: u64);
    cuCtxGetCurrent => context.current(handle: Out<u64>);
    cuCtxGetDevice => context.ordinal(device: Out<u32>);
    cuCtxSynchronize => context.synchronize();

    cuMemGetInfo_v2 => context.memory_info(free: Out<usize>, total: Out<usize>);
    cuMemAlloc_v2 => context.allocate(address: Out<u64>, bytes: usize);
    cuMemFree_v2 => context.free(address: u64);
    cuMemAllocPitch_v2 => context.allocate_pitched(address: Out<u64>, pitch: Out<usize>, width: usize, height: usize, element: u32);
    cuMemAllocAsync => context.allocate_on(address: Out<u64>, bytes: usize, stream: u64);
    cuMemFreeAsync => context.free_on(address: u64, stream: u64);
    cuMemAddressReserve => context.reserve_addresses(address: Out<u64>, bytes: usize, alignment: usize, wish: u64, flags: u64);
    cuMemAddressFree => context.free_addresses(address: u64, bytes: usize);
    cuMemGetAllocationGranularity => context.report_granularity(bytes: Out<usize>, properties: In<AllocationProperties>, kind: u32);
    cuMemCreate => context.create_physical(physical: Out<u64>, bytes: usize, properties: In<AllocationProperties>, flags: u64);
    cuMemRelease => context.release_physical(physical: u64);
    cuMemMap => context.map(address: u64, bytes: usize, offset: usize, physical: u64, flags: u64);
    cuMemUnmap => context.unmap(address: u64, bytes: usize);
    cuMemSetAccess => context.set_access(address: u64, bytes: usize, access: In<AccessDesc>, count: usize);
    cuMemHostAlloc => context.allocate_pinned(pointer: Out<*mut u8>, bytes: usize, flags: u32);
    cuMemHostGetDevicePointer_v2 => context.map_pinned(address: Out<u64>, host: In<u8>, flags: u32);
    cuMemFreeHost => context.free_pinned(host: In<u8>);
    cuMemsetD8_v2 => context.set_bytes(to: u64, value: u8, bytes: usize);
    cuMemcpyHtoD_v2 => context.upload(to: u64, from: In<u8>, bytes: usize);
    cuMemcpyDtoH_v2 => context.download(to: Out<u8>, from: u64, bytes: usize);
    cuMemcpyHtoDAsync_v2 => context.upload_on(to: u64, from: In<u8>, bytes: usize, stream: u64);
    cuMemcpy3D_v2 => context.copy_box(copy: In<Copy3d>);
    cuMemcpy3DAsync_v2 => context.copy_box_on(copy: In<Copy3d>, stream: u64);
    cuMemcpy2D_v2 => context.copy_flat(copy: In<Copy2d>);
    cuMemcpy2DUnaligned_v2 => context.copy_flat(copy: In<Copy2d>);
    cuMemcpy2DAsync_v2 => context.copy_flat_on(copy: In<Copy2d>, stream: u64);
    cuMemcpyHtoA_v2 => context.host_to_array(to: u64, at: usize, from: In<u8>, bytes: usize);
    cuMemcpyHtoAAsync_v2 => context.host_to_array_on(to: u64, at: usize, from: In<u8>, bytes: usize, stream: u64);
    cuMemcpyAtoH_v2 => context.array_to_host(to: Out<u8>, from: u64, at: usize, bytes: usize);
    cuMemcpyAtoHAsync_v2 => context.array_to_host_on(to: Out<u8>, from: u64, at: usize, bytes: usize, stream: u64);
    cuMemcpyDtoA_v2 => context.device_to_array(to: u64, at: usize, from: u64, bytes: usize);
    cuMemcpyAtoD_v2 => context.array_to_device(to: u64, from: u64, at: usize, bytes: usize);
    cuMemcpyAtoA_v2 => context.array_to_array(to: u64, at: usize, from: u64, start: usize, bytes: usize);
    cuMemcpy3DBatchAsync_v2 => context.copy_batch(count: usize, copies: In<BatchCopy>, flags: u64, stream: u64);

    cuGraphCreate => context.create_graph(graph: Out<u64>, flags: u32);
    cuGraphDestroy => context.destroy_graph(graph: u64);
    cuGraphAddMemcpyNode => context.add_copy_node(node: Out<u64>, graph: u64, after: usize, count: usize, copy: In<Copy3d>, handle: u64);
    cuGraphInstantiateWithFlags => context.instantiate(executable: Out<u64>, graph: u64, flags: u64);
    cuGraphExecDestroy => context.destroy_graph(executable: u64);
    cuGraphLaunch => context.launch_graph(executable: u64, stream: u64);
    cuStreamBeginCapture_v2 => context.begin_capture(stream: u64, mode: u32);
    cuStreamEndCapture => context.end_capture(stream: u64, graph: Out<u64>);

    cuArray3DCreate_v2 => context.create_array(array: Out<u64>, descriptor: In<ArrayDesc>);
    cuArray3DGetDescriptor_v2 => context.describe_array(descriptor: Out<ArrayDesc>, array: u64);
    cuArrayDestroy => context.destroy_array(array: u64);
    cuMipmappedArrayCreate => context.create_mipmapped(array: Out<u64>, descriptor: In<ArrayDesc>, levels: u32);
    cuMipmappedArrayGetLevel => context.get_level(level_array: Out<u64>, array: u64, level: u32);
    cuMipmappedArrayDestroy => context.destroy_mipmapped(array: u64);
    cuArrayGetPlane => context.get_plane(plane_array: Out<u64>, array: u64, plane: u32);
    cuArrayGetSparseProperties => context.sparse_properties(properties: Out<SparseProperties>, array: u64);
    cuMipmappedArrayGetSparseProperties => context.mipmapped_sparse_properties(properties: Out<SparseProperties>, array: u64);
    cuArrayGetMemoryRequirements => context.memory_requirements(needs: Out<MemoryRequirements>, array: u64, device: i32);
    cuMipmappedArrayGetMemoryRequirements => context.mipmapped_memory_requirements(needs: Out<MemoryRequirements>, array: u64, device: i32);
    cuMemMapArrayAsync => context.map_arrays(entries: In<MapInfo>, count: u32, stream: u64);

    cuTexObjectCreate => context.create_object(object: Out<u64>, resource: In<ResourceDesc>, texture: In<TextureDesc>, view: In<ViewDesc>);
    cuTexObjectDestroy => context.destroy_object(object: u64);
    cuTexObjectGetResourceDesc => context.object_resource(resource: Out<ResourceDesc>, object: u64);
    cuTexObjectGetTextureDesc => context.object_settings(texture: Out<TextureDesc>, object: u64);
    cuTexObjectGetResourceViewDesc => context.object_view(view: Out<ViewDesc>, object: u64);
    cuSurfObjectCreate => context.create_surface(object: Out<u64>, resource: In<ResourceDesc>);
    cuSurfObjectDestroy => context.destroy_surface(object: u64);
    cuSurfObjectGetResourceDesc => context.surface_resource(resource: Out<ResourceDesc>, object: u64);
    cuModuleGetSurfRef => context.get_surface_reference(reference: Out<u64>, module: u64, name: In<c_char>);
    cuSurfRefSetArray => context.bind_surface(reference: u64, array: u64, flags: u32);
    cuSurfRefGetArray => context.surface_array(array: Out<u64>, reference: u64);

    cuModuleLoadDataEx => context.load_module(module: Out<u64>, image: In<c_char>, count: u32, options: In<u32>, values: In<usize>);
    cuModuleUnload => context.unload_module(module: u64);
    cuModuleGetFunction => context.get_function(function: Out<u64>, module: u64, name: In<c_char>);
    cuFuncGetName => context.function_name(name: Out<*const c_char>, function: u64);
    cuFuncGetParamInfo => context.parameter_place(function: u64, index: usize, offset: Out<usize>, bytes: Out<usize>);
    cuModuleGetGlobal_v2 => context.get_global(address: Out<u64>, bytes: Out<usize>, module: u64, name: In<c_char>);
    cuModuleGetTexRef => context.get_reference(reference: Out<u64>, module: u64, name: In<c_char>);
    cuLinkCreate_v2 => context.create_linker(count: u32, options: In<u32>, values: In<usize>, state: Out<u64>);
    cuLinkAddData_v2 => context.add_to_linker(state: u64, kind: u32, data: In<c_char>, bytes: In<u8>, name: In<u8>,
        count: u32, options: In<u32>, values: In<usize>);
    cuLinkComplete => context.complete_link(state: u64, cubin: Out<*const c_char>, bytes: Out<usize>);
    cuLinkDestroy => context.destroy_linker(state: u64);
    cuLibraryLoadData => context.load_library(library: Out<u64>, image: In<c_char>, options: In<u32>, values: In<usize>, count: u32,
        own_options: In<u32>, own_values: In<usize>, own_count: u32);
    cuLibraryUnload => context.unload_library(library: u64);
    cuLibraryGetModule => context.module_of_library(module: Out<u64>, library: u64);
    cuLibraryGetKernel => context.get_kernel(kernel: Out<u64>, library: u64, name: In<c_char>);
    cuKernelGetFunction => context.function_of_kernel(function: Out<u64>, kernel: u64);
    cuLaunchKernel => context.launch(function: u64, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: u64, parameters: In<In<u8>>, extra: usize);

    cuStreamCreate => context.create_stream(stream: Out<u64>, flags: u32);
    cuStreamDestroy_v2 => context.destroy_stream(stream: u64);
    cuStreamSynchronize => context.check_stream(stream: u64);
    cuStreamWaitEvent => context.wait_for_event(stream: u64, event: u64, flags: u32);
    cuEventCreate => context.create_event(event: Out<u64>, flags: u32);
    cuEventRecord => context.record_event(event: u64, stream: u64);
    cuEventSynchronize => context.check_event(event: u64);
    cuEventDestroy_v2 => context.destroy_event(event: u64);

    cuTexRefSetArray => context.bind_array(reference: u64, array: u64, flags: u32);
    cuTexRefSetMipmappedArray => context.bind_mipmapped(reference: u64, array: u64, flags: u32);
    cuTexRefSetAddress_v2 => context.bind_linear(offset: Out<usize>, reference: u64, address: u64, bytes: usize);
    cuTexRefSetAddress2D_v3 => context.bind_pitched(reference: u64, descriptor: In<FlatArrayDesc>, address: u64, pitch: usize);
    cuTexRefSetFormat => context.set_format(reference: u64, format: u32, channels: u32);
    cuTexRefSetAddressMode => context.set_address_mode(reference: u64, axis: u32, mode: u32);
    cuTexRefSetFilterMode => context.set_filter(reference: u64, filter: u32);
    cuTexRefSetMipmapFilterMode => context.set_mip_filter(reference: u64, filter: u32);
    cuTexRefSetMipmapLevelBias => context.set_bias(reference: u64, bias: f32);
    cuTexRefSetMipmapLevelClamp => context.set_clamp(reference: u64, least: f32, most: f32);
    cuTexRefSetMaxAnisotropy => context.set_anisotropy(reference: u64, anisotropy: u32);
    cuTexRefSetBorderColor => context.set_border(reference: u64, color: In<[f32; 4]>);
    cuTexRefSetFlags => context.set_flags(reference: u64, flags: u32);
    cuTexRefGetArray => context.get_array(array: Out<u64>, reference: u64);
    cuTexRefGetMipmappedArray => context.get_mipmapped(array: Out<u64>, reference: u64);
    cuTexRefGetAddress_v2 => context.get_address(address: Out<u64>, reference: u64);
    cuTexRefGetAddressMode => context.get_address_mode(mode: Out<u32>, reference: u64, axis: u32);
    cuTexRefGetFilterMode => context.get_filter(filter: Out<u32>, reference: u64);
    cuTexRefGetFormat => context.get_format(format: Out<u32>, channels: Out<u32>, reference: u64);
    cuTexRefGetMipmapFilterMode => context.get_mip_filter(filter: Out<u32>, reference: u64);
    cuTexRefGetMipmapLevelBias => context.get_bias(bias: Out<f32>, reference: u64);
    cuTexRefGetMipmapLevelClamp => context.get_clamp(least: Out<f32>, most: Out<f32>, reference: u64);
    cuTexRefGetMaxAnisotropy => context.get_anisotropy(anisotropy: Out<u32>, reference: u64);
    cuTexRefGetBorderColor => context.get_border(color: Out<[f32; 4]>, reference: u64);
    cuTexRefGetFlags => context.get_flags(flags: Out<u32>, reference: u64);
}
