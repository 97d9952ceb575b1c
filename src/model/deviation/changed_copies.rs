//! The case that another acts as, when a deviation changes its copies.

use crate::case::{
    Allocator, Case, CopyEnd, CopyEnds, Layout, Memcpy, Peer, PeerMemory, Step, Texels, Via,
};

pub type ChangeCopy = fn(&mut CopyEnds);

pub fn with_changed_copies(case: &Case, change: ChangeCopy) -> Option<Case> {
    let mut steps = case.steps.clone();
    for step in &mut steps {
        let layout = &case.textures[step.texture().unwrap_or(0)].layout;
        match step {
            Step::Copy { copy, .. } => *copy = changed(*copy, layout, change),
            Step::Write {
                via: via @ (Via::Host | Via::Device),
                region: Some(region),
                texels,
                ..
            } => {
                let memory = if *via == Via::Host {
                    PeerMemory::Pageable
                } else {
                    PeerMemory::Device
                };
                let copy = Memcpy::new(
                    *region,
                    Peer {
                        memory,
                        ..Peer::default()
                    },
                );
                let moved = changed(copy, layout, change).region;
                if moved != *region {
                    // A pattern would give other bytes in another place.
                    (*texels, *region) =
                        (Texels::Bytes(texels.bytes(layout, Some(*region))), moved);
                }
            }
            _ => {}
        }
    }
    (steps != case.steps).then(|| Case {
        steps,
        ..case.alone()
    })
}

fn changed(mut copy: Memcpy, texture: &Layout, change: ChangeCopy) -> Memcpy {
    let (element, (layout, region)) = (texture.element_bytes(), copy.peer_side(texture));
    let Memcpy {
        region: own,
        peer,
        outward,
        repeat,
        ..
    } = &mut copy;
    let x_bytes = own.origin[0] as usize * element;
    let of_texture = CopyEnd {
        array: texture.resource.is_array().then_some(*texture),
        on_host: texture.allocator == Allocator::MappedHost,
        x_bytes,
        start: texture.offset as usize + own.origin[1] as usize * texture.row_stride() + x_bytes,
        pitch: texture.row_stride(),
        ignores_height: false,
    };
    let of_peer = CopyEnd {
        array: peer.memory.is_array().then_some(layout),
        on_host: peer.memory.is_host(),
        x_bytes: peer.origin[0] as usize * element,
        start: layout.element_start(region.level, region.origin),
        pitch: layout.row_bytes(),
        ignores_height: false,
    };
    let in_order = |own, peer| if *outward { [own, peer] } else { [peer, own] };
    let [from, to] = in_order(of_texture, of_peer);
    let mut ends = CopyEnds {
        from,
        to,
        row_bytes: own.size[0] as usize * element,
        repeat: *repeat,
    };
    change(&mut ends);

    let [of_texture, of_peer] = in_order(ends.from, ends.to);
    let [own_x, x] = [of_texture, of_peer].map(|end| (end.x_bytes / element) as u32);
    (own.origin[0], *repeat) = (own_x, ends.repeat);
    (peer.origin[0], peer.margin[0]) = (x, peer.margin[0] + peer.origin[0] - x);
    if of_peer.ignores_height {
        let ([_, height, slices], [_, y, z]) = (layout.extent, region.origin);
        peer.origin = [x, 0, z * height + y];
        peer.margin = [
            peer.margin[0],
            0,
            height * slices - peer.origin[2] - own.size[2],
        ];
    }
    copy
}
