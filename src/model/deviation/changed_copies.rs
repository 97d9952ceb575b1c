//! The case that another acts as, when a deviation changes its copies or sends a step astray.

use crate::case::{
    Allocator, Case, CopyEnd, CopyEnds, Layout, Memcpy, Peer, PeerMemory, Region, Step, Texels, Via,
};

pub type ChangeCopy = fn(&mut CopyEnds);

/// The case without the steps that go astray, if any does. Once such a step has written, nothing
/// tells what the texels are, so the case ends there. So it does at a batch with such a step, whose
/// copies are all read back together.
pub fn unjudged_from(case: &Case, strays: impl Fn(&Layout, &Step) -> bool) -> Option<Case> {
    let strays = |step: &Step| {
        (step.texture()).is_some_and(|texture| strays(&case.textures[texture].layout, step))
    };
    case.steps.iter().any(strays).then(|| {
        let spoils = |index: &usize| {
            let call = &case.steps[case.same_call(*index)];
            call.iter().any(strays) && (call.len() > 1 || call[0].written().is_some())
        };
        let end = (0..case.steps.len()).find(spoils);
        let before = case.steps[..end.unwrap_or(case.steps.len())].iter();
        // A step that gives no result stands in for a read, so that the others keep their numbers.
        let kept = |step: &Step| match strays(step) {
            true => Step::SwitchStream,
            false => step.clone(),
        };
        Case {
            steps: before.map(kept).collect(),
            ..case.alone()
        }
    })
}

/// The copy that a write makes of one of its regions.
fn upload(via: Via, region: Region) -> Option<Memcpy> {
    let memory = match via {
        Via::Host => PeerMemory::Pageable,
        Via::Device => PeerMemory::Device,
        Via::Kernel | Via::Surface => return None,
    };
    let peer = Peer {
        memory,
        ..Peer::default()
    };
    Some(Memcpy::new(region, peer))
}

pub fn with_changed_copies(case: &Case, change: ChangeCopy) -> Option<Case> {
    let shortened = unjudged_from(case, |layout, step| match *step {
        Step::Copy { copy, .. } => changed(copy, layout, change).is_none(),
        Step::Write { via, region, .. } => {
            let mut copies = layout.regions(region).filter_map(|it| upload(via, it));
            copies.any(|copy| changed(copy, layout, change).is_none())
        }
        _ => false,
    });
    let mut steps = shortened.map_or_else(|| case.steps.clone(), |it| it.steps);
    for step in &mut steps {
        let layout = &case.textures[step.texture().unwrap_or(0)].layout;
        match step {
            Step::Copy { copy, .. } => *copy = changed(*copy, layout, change)?,
            Step::Write {
                via,
                region: Some(region),
                texels,
                ..
            } if let Some(copy) = upload(*via, *region) => {
                let moved = changed(copy, layout, change)?.region;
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

/// The copy that the driver makes, unless it goes astray.
fn changed(mut copy: Memcpy, texture: &Layout, change: ChangeCopy) -> Option<Memcpy> {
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
        region: *own,
        on_host: texture.allocator == Allocator::MappedHost,
        x_bytes,
        start: texture.offset as usize + own.origin[1] as usize * texture.row_stride() + x_bytes,
        pitch: texture.row_stride(),
        ignores_height: false,
    };
    let of_peer = CopyEnd {
        array: peer.memory.is_array().then_some(layout),
        region,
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
        strays: false,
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
    Some(copy).filter(|_| !ends.strays)
}
