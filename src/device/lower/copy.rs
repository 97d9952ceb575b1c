//! The calls of a copy step: making the peer, the copy by its route, and reading the destination back.

use super::{
    builder::Builder,
    list::{Contents, Op},
    memory::{Memory, Parts},
};
use crate::{
    case::{Binding, Layout, Memcpy, PeerMemory, Route, Texels, Via},
    device::cuda::{
        abi::*,
        call::{Handle, Host, Null, Value},
        encode,
        fields::{self, CStruct, Fields},
        function::{self as cu, Call},
    },
};

/// A copy whose peer has been made.
pub struct PreparedCopy {
    step: usize,
    copy: Memcpy,
    texture: Memory,
    peer: Memory,
    whole: Copy3d,
    source: Value,
    target: Value,
}

impl PreparedCopy {
    fn batch_entry(&self) -> Fields {
        let element = self.texture.layout.element_bytes();
        fields::batch_copy(&self.whole, element, self.source, self.target)
    }
}

impl Builder<'_> {
    pub fn prepare_copy(&mut self, step: usize, texture: &Memory, copy: &Memcpy) -> PreparedCopy {
        let (layout, region) = copy.peer_side(&texture.layout);
        let peer = self.peer(copy, &layout, copy.peer_texels(&texture.layout));
        let own = (
            encode::copy_side(&texture.layout, &copy.region),
            self.level(texture, copy.region.level),
        );
        let mut other = (
            encode::copy_side(&layout, &region),
            self.level(&peer, region.level),
        );
        if !copy.peer.memory.is_array() {
            other.0.memory = if copy.peer.memory.is_host() {
                MEMORY_HOST
            } else {
                MEMORY_DEVICE
            };
            (other.0.pitch, other.0.height) =
                (layout.extent[0] as usize, layout.extent[1] as usize);
        }
        let [(from, source), (to, target)] = if copy.outward {
            [own, other]
        } else {
            [other, own]
        };
        let [width, height, depth] = copy.region.size.map(|n| n as usize);
        let element = texture.layout.element_bytes();
        let whole = Copy3d {
            from,
            to,
            row_bytes: width * element,
            height,
            depth,
        };
        PreparedCopy {
            step,
            copy: *copy,
            texture: *texture,
            peer,
            whole,
            source,
            target,
        }
    }

    /// Makes the copies of one call, and reads each destination back. Only a batch has several.
    pub fn copy(&mut self, binding: Binding, copies: &[PreparedCopy]) {
        self.by_route(copies);
        copies
            .iter()
            .for_each(|it| self.read_destination(binding, it));
    }

    fn read_destination(&mut self, binding: Binding, prepared: &PreparedCopy) {
        let PreparedCopy {
            step,
            ref copy,
            ref texture,
            peer,
            ..
        } = *prepared;
        let (bytes, checked) = (
            copy.dumped_bytes(&texture.layout),
            copy.checked(&texture.layout),
        );
        self.dump(binding, step, bytes, |builder, buffer| {
            let to = builder.host(buffer);
            match copy.peer.memory {
                _ if !copy.outward => builder.read_regions(texture, &checked, to),
                PeerMemory::Array | PeerMemory::Mipmapped => {
                    builder.read_regions(&peer, &checked, to)
                }
                PeerMemory::Device => {
                    let download = cu::cuMemcpyDtoH(Host(to), peer.handle, bytes);
                    builder.reading.push((builder.scope, Op::Call(download)));
                }
                PeerMemory::Pageable | PeerMemory::Pinned => {
                    let from = peer.handle;
                    builder
                        .reading
                        .push((builder.scope, Op::HostCopy { to, from, bytes }));
                }
            }
        });
    }

    /// New memory that holds the peer's texels.
    fn peer(&mut self, copy: &Memcpy, layout: &Layout, texels: Texels) -> Memory {
        let (bytes, contents) = (
            layout.bytes(),
            Contents::Texels(copy.filled_as(*layout), None, texels),
        );
        let buffer = self.buffer("peer_texels", bytes, contents);
        let (from, is_pinned) = (self.host(buffer), self.list.pinned);
        let handle = match copy.peer.memory {
            PeerMemory::Array | PeerMemory::Mipmapped => {
                let array = self.create(layout);
                self.write(&array, Via::Host, None, buffer);
                array.handle
            }
            PeerMemory::Device => {
                let address = self.allocate("peer", bytes);
                self.upload(address, from, bytes);
                address
            }
            PeerMemory::Pinned if is_pinned => from,
            PeerMemory::Pageable if !is_pinned && !copy.outward => from,
            PeerMemory::Pageable | PeerMemory::Pinned => {
                let own = self.handle("void *", "peer");
                if copy.peer.memory == PeerMemory::Pinned {
                    self.call(cu::cuMemHostAlloc(own.result(), bytes, 0u32));
                    self.release(Op::Call(cu::cuMemFreeHost(own.freed())));
                } else {
                    self.push(Op::Pageable(own.slot(), bytes));
                }
                self.push(Op::HostCopy {
                    to: own.0,
                    from,
                    bytes,
                });
                own.0
            }
        };
        Memory {
            layout: *layout,
            handle,
            parts: Parts::One(handle),
        }
    }

    fn by_route(&mut self, copies: &[PreparedCopy]) {
        let PreparedCopy {
            copy,
            ref whole,
            source,
            target,
            ..
        } = copies[0];
        let volume = || Copy3d::with(fields::copy(whole, source, target));
        let flat = || Copy2d::with(fields::flat_copy(whole, source, target));
        match copy.route {
            Route::Memcpy3d => self.transfer_as(copy.asynchronous, |stream| match stream {
                Some(stream) => cu::cuMemcpy3DAsync(volume(), stream),
                None => cu::cuMemcpy3D(volume()),
            }),
            Route::Memcpy2d => self.transfer_as(copy.asynchronous, |stream| match stream {
                Some(stream) => cu::cuMemcpy2DAsync(flat(), stream),
                None => cu::cuMemcpy2D(flat()),
            }),
            Route::Unaligned2d => self.transfer_as(false, |_| cu::cuMemcpy2DUnaligned(flat())),
            Route::Memcpy1d => self.transfer_as(copy.asynchronous, |stream| {
                row_copy(whole, source, target, stream)
            }),
            Route::Batch => {
                let list = BatchCopy::list(copies.iter().map(PreparedCopy::batch_entry).collect());
                self.outside_default_stream(|stream| {
                    cu::cuMemcpy3DBatchAsync(copies.len(), list, Value::from(0), stream)
                });
            }
            Route::Graph => {
                let (graph, context) = (
                    self.handle("CUgraph", "graph"),
                    self.handle("CUcontext", "current"),
                );
                let node = self.handle("CUgraphNode", "node");
                self.call(cu::cuCtxGetCurrent(context.result()));
                self.call(cu::cuGraphCreate(graph.result(), 0u32));
                self.call(cu::cuGraphAddMemcpyNode(
                    node.result(),
                    graph,
                    Null,
                    0usize,
                    volume(),
                    context,
                ));
                let executable = self.instantiate(graph);
                self.call(cu::cuGraphLaunch(executable, self.stream()));
            }
        }
    }
}

/// One of the calls that copy part of a row to or from a 1D array.
fn row_copy(copy: &Copy3d, source: Value, target: Value, stream: Option<Handle<CUstream>>) -> Call {
    let (
        Copy3d {
            from,
            to,
            row_bytes: bytes,
            ..
        },
        array,
    ) = (*copy, Handle::<CUarray>::of);
    let (first, place) = (source.plus(from.start()), target.plus(to.start()));
    match (from.memory, to.memory, stream) {
        (MEMORY_HOST, _, None) => cu::cuMemcpyHtoA(array(target), to.x_bytes, Host(first), bytes),
        (MEMORY_HOST, _, Some(stream)) => {
            cu::cuMemcpyHtoAAsync(array(target), to.x_bytes, Host(first), bytes, stream)
        }
        (_, MEMORY_HOST, None) => cu::cuMemcpyAtoH(Host(place), array(source), from.x_bytes, bytes),
        (_, MEMORY_HOST, Some(stream)) => {
            cu::cuMemcpyAtoHAsync(Host(place), array(source), from.x_bytes, bytes, stream)
        }
        (MEMORY_DEVICE, ..) => cu::cuMemcpyDtoA(array(target), to.x_bytes, first, bytes),
        (_, MEMORY_DEVICE, _) => cu::cuMemcpyAtoD(place, array(source), from.x_bytes, bytes),
        _ => cu::cuMemcpyAtoA(
            array(target),
            to.x_bytes,
            array(source),
            from.x_bytes,
            bytes,
        ),
    }
}
