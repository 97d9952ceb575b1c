//! Reads and writes copy steps.

use super::{
    value::{Parsed, Table, Value},
    write::{Out, quoted},
};
use crate::case::{Layout, Memcpy, Named, Peer, Region, Route, named_enum};
use crate::text::list;

pub const KEYS: [&str; 9] = [
    "joined",
    "texture",
    "route",
    "asynchronous",
    "direction",
    "level",
    "origin",
    "size",
    "peer",
];

named_enum!(Direction { In = "in", Out = "out" });

pub fn read(table: Table, layout: &Layout) -> Parsed<Memcpy> {
    let triple = |list: Value| list.padded([1, 3], 0, Value::count);
    let peer = |value: Value| {
        let table = value.table(&[
            "memory", "shape", "level", "retyped", "origin", "margin", "skew", "counted",
        ])?;
        Ok(Peer {
            memory: table.or_default("memory", Value::name)?,
            shape: table.or_default("shape", Value::name)?,
            level: table.or_default("level", Value::count)?,
            retyped: table.or_default("retyped", Value::flag)?,
            origin: table.or_default("origin", triple)?,
            margin: table.or_default("margin", triple)?,
            skew: table.or_default("skew", Value::count)?,
            counted: table.or_default("counted", Value::flag)?,
        })
    };
    let (route, level) = (
        table.or_default("route", Value::name)?,
        table.or_default("level", Value::count)?,
    );
    let origin: [u32; 3] = table.or_default("origin", triple)?;
    let rest = [0, 1, 2].map(|axis| layout.level(level).size[axis].saturating_sub(origin[axis]));
    Ok(Memcpy {
        route,
        asynchronous: table.or(
            "asynchronous",
            matches!(route, Route::Batch | Route::Graph),
            Value::flag,
        )?,
        outward: table.or("direction", Direction::In, Value::name)? == Direction::Out,
        region: Region {
            level,
            origin,
            size: table.or("size", rest, |list| list.padded([1, 3], 1, Value::count))?,
        },
        peer: table.or_default("peer", peer)?,
        joined: table.or_default("joined", Value::flag)?,
        repeat: Default::default(),
    })
}

impl Out {
    pub fn copy(&mut self, copy: &Memcpy) {
        let (Memcpy { region, peer, .. }, usual) = (*copy, Peer::default());
        self.entry("route", quoted(copy.route.name()));
        self.changed("joined", copy.joined, false);
        self.changed("asynchronous", copy.asynchronous, false);
        self.entry(
            "direction",
            quoted(
                if copy.outward {
                    Direction::Out
                } else {
                    Direction::In
                }
                .name(),
            ),
        );
        self.changed("level", region.level, 0);
        self.entry("origin", list(region.origin));
        self.entry("size", list(region.size));
        self.entry("peer.memory", quoted(peer.memory.name()));
        self.changed_name("peer.shape", peer.shape);
        self.changed("peer.level", peer.level, 0);
        self.changed("peer.retyped", peer.retyped, false);
        self.changed("peer.origin", list(peer.origin), list(usual.origin));
        self.changed("peer.margin", list(peer.margin), list(usual.margin));
        self.changed("peer.skew", peer.skew, 0);
        self.changed("peer.counted", peer.counted, false);
    }
}
