//! A small case for each route and direction of a copy, between each two kinds of memory.

use crate::case::{Case, Memcpy, Named, Peer, PeerMemory, Route, Step};

pub fn cases() -> Vec<Case> {
    let textures = [
        "resource = 'array', shape = '1d', extent = [9]",
        "resource = 'array', shape = '2d', extent = [9, 5]",
        "resource = 'array', shape = '3d', extent = [9, 5, 3]",
        "resource = 'mipmapped', shape = '2d-layered', extent = [9, 5], layers = 3, levels = 2",
        "resource = 'pitch2d', extent = [9, 5], pitch = 512",
    ];
    let mut cases = Vec::new();
    for (texture, at) in textures
        .into_iter()
        .zip(["0", "[0, 0]", "[0, 0, 0]", "[0, 0]", "[0, 0]"])
    {
        let text = format!(
            "version = 1
            texture = {{ {texture}, format = 'u16', pattern = 'ramp' }}
            sampler = {{ binding = 'object', normalized = true }}
            fetch = {{ op = 'query', query = 'width', at = [{at}] }}"
        );
        let plain: Case = text.parse().expect("it is well formed");
        let layout = plain.textures[0].layout;
        let mut region = layout.level(layout.levels - 1);
        region.origin = region.size.map(|size| u32::from(size > 1));
        region.size = region.size.map(|size| size.saturating_sub(2).max(1));
        for (&route, &memory) in Route::ALL
            .iter()
            .flat_map(|it| PeerMemory::ALL.iter().map(move |peer| (it, peer)))
        {
            for (outward, asynchronous) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                let peer = Peer {
                    memory,
                    shape: layout.shape,
                    level: 1,
                    origin: [2, 1, 1],
                    margin: [3, 2, 1],
                    ..Peer::default()
                };
                let mut copy = Memcpy {
                    route,
                    asynchronous,
                    outward,
                    ..Memcpy::new(region, peer)
                };
                copy.tidy();
                if copy.asynchronous == asynchronous && copy.is_valid(&layout) {
                    let steps = vec![Step::Copy { texture: 0, copy }, Step::Fetch];
                    cases.push(Case {
                        steps,
                        ..plain.clone()
                    });
                }
            }
        }
    }
    cases
}
