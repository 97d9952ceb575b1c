//! Which copies the documents allow, and how to make a copy one of those.

use super::check::{Checked, ensure, within};
use super::placement::ALLOCATED_PITCH;
use super::{Layout, Limits, MAX_PEER_BYTES, Memcpy, Peer, PeerMemory, Route, Shape};

impl Memcpy {
    /// Only copies that the documents allow are well formed, so any refusal is the driver's fault.
    pub(super) fn validate(&self, texture: &Layout) -> Checked {
        let Self {
            route,
            peer,
            region,
            ..
        } = *self;
        texture.validate_region(&region)?;
        let (layout, _) = self.peer_side(texture);
        let is_plain = (peer.shape, peer.retyped) == (Shape::D1, false);
        ensure!(
            is_plain || peer.memory.is_array(),
            "peer",
            "only an array has a shape or another type"
        );
        ensure!(
            peer.level == 0 || peer.memory == PeerMemory::Mipmapped,
            "peer",
            "only a mipmapped array has levels"
        );
        within("peer.level", peer.level as usize, 0, 14)?;
        let may_skew = peer.memory.is_host() && route != Route::Batch;
        ensure!(
            peer.skew == 0 || may_skew,
            "peer",
            "a skew is for host memory, and not for a batch"
        );
        ensure!(
            !self.joined || route == Route::Batch,
            "joined",
            "only the batch route takes a list of copies"
        );
        ensure!(
            !texture.is_packed_video() || (route != Route::Batch && !peer.memory.is_array()),
            "route",
            "the documents give a packed video array no element size, which a batch or an array as the peer would need"
        );
        let fits = layout.validate().map_err(|it| it.cause).and_then(|()| {
            match layout.misuse(&Limits::DOCUMENTED) {
                Some(misuse) if peer.memory.is_array() => Err(misuse.problem),
                _ => Ok(()),
            }
        });
        ensure!(
            fits.is_ok(),
            "peer",
            "the copy does not fit such a peer: {}",
            fits.unwrap_err()
        );
        let bytes = layout.bytes().max(self.dumped_bytes(texture));
        ensure!(
            bytes <= MAX_PEER_BYTES,
            "peer",
            "the copy fills or checks {bytes} bytes, past the limit of {MAX_PEER_BYTES}"
        );
        let problem = self.route_problem(texture);
        ensure!(
            problem.is_none(),
            "route",
            "{}",
            problem.unwrap_or_default()
        );
        Ok(())
    }

    fn route_problem(&self, texture: &Layout) -> Option<&'static str> {
        let Self {
            route,
            asynchronous,
            peer,
            region,
            ..
        } = *self;
        let (is_array, on_device) = (texture.resource.is_array(), !peer.memory.is_host());
        let mut shapes = [
            is_array.then_some(texture.shape),
            peer.memory.is_array().then_some(peer.shape),
        ]
        .into_iter()
        .flatten();
        let has_allocated_pitch = is_array
            || texture
                .row_stride()
                .is_multiple_of(ALLOCATED_PITCH as usize);
        let is_flat = (region.size[2], peer.origin[2]) == (1, 0);
        match route {
            Route::Batch | Route::Graph if !asynchronous => {
                Some("batches and graphs are always asynchronous")
            }
            Route::Unaligned2d if asynchronous => {
                Some("cuMemcpy2DUnaligned has no asynchronous form")
            }
            Route::Memcpy1d if asynchronous && on_device => {
                Some("only HtoA and AtoH have asynchronous forms")
            }
            Route::Memcpy1d if !is_array && !peer.memory.is_array() => {
                Some("a 1d copy needs an array on one side")
            }
            Route::Memcpy1d
                if region.size[1] > 1 || !is_flat || !shapes.all(|it| it == Shape::D1) =>
            {
                Some("a 1d copy takes one row, and 1d arrays")
            }
            Route::Memcpy2d | Route::Unaligned2d
                if !is_flat || !shapes.all(|it| it <= Shape::D2) =>
            {
                Some("a 2d copy takes one slice, and 1d or 2d arrays")
            }
            Route::Memcpy2d if on_device && !has_allocated_pitch => Some(
                "within a device, cuMemcpy2D needs a pitch like cuMemAllocPitch's; use \"2d-unaligned\"",
            ),
            Route::Memcpy3d
            | Route::Memcpy2d
            | Route::Unaligned2d
            | Route::Memcpy1d
            | Route::Batch
            | Route::Graph => None,
        }
    }

    /// Clears what the route and the peer have no use for.
    pub fn tidy(&mut self) {
        let Self {
            route,
            asynchronous,
            peer,
            joined,
            ..
        } = self;
        *joined &= *route == Route::Batch;
        *asynchronous = match route {
            Route::Memcpy3d | Route::Memcpy2d => *asynchronous,
            Route::Memcpy1d => *asynchronous && peer.memory.is_host(),
            Route::Unaligned2d => false,
            Route::Batch | Route::Graph => true,
        };
        if !peer.memory.is_array() {
            (peer.shape, peer.retyped) = (Shape::D1, false);
        }
        peer.level *= u32::from(peer.memory == PeerMemory::Mipmapped);
        peer.skew *= u32::from(peer.memory.is_host() && *route != Route::Batch);
        let is_volume = matches!(route, Route::Memcpy3d | Route::Batch | Route::Graph);
        let (has_rows, has_slices) = match peer.memory.is_array() {
            true => (peer.shape.axes() > 1, peer.shape > Shape::D2),
            false => (*route != Route::Memcpy1d, is_volume),
        };
        for (axis, is_used) in [(1, has_rows), (2, has_slices)] {
            if !is_used {
                (peer.origin[axis], peer.margin[axis]) = (0, 0);
            }
        }
        if peer.shape == Shape::Cube {
            (peer.origin[2], peer.margin[2]) = (
                peer.origin[2].min(6u32.saturating_sub(self.region.size[2])),
                0,
            );
        }
    }

    pub fn is_valid(&self, texture: &Layout) -> bool {
        self.validate(texture).is_ok()
    }

    /// Makes it valid for a new layout, giving up as little as it can.
    pub fn fit(&mut self, texture: &Layout) {
        texture.fit_region(&mut self.region);
        let simplifications: [fn(&mut Self); 4] = [
            |it| it.route = Route::Memcpy3d,
            |it| it.peer.shape = Shape::D2Layered,
            |it| it.peer = Peer::default(),
            |it| it.region.size = [1; 3],
        ];
        for simplify in simplifications {
            if !self.is_valid(texture) {
                simplify(self);
                self.tidy();
            }
        }
    }
}
