//! Reads and writes a texture's placement, and the lists of steps that map tiles.

use super::{
    value::{Parsed, Table, Value},
    write::Out,
};
use crate::case::{Allocator, Layout, MapEntry, Placement, Subresource, Tiling, Video};
use crate::text::{list, only_if};

pub const PLACEMENT_KEYS: [&str; 5] = ["allocator", "video", "part", "parts", "gap"];

/// A video format implies its allocator, and a part implies that there are so many.
pub fn placement(table: Table) -> Parsed<(Allocator, Placement)> {
    let video: Option<Video> = table.optional("video", Value::name)?;
    let implied = video.map_or(Allocator::Plain, |_| Allocator::Video);
    let allocator = table.or("allocator", implied, Value::name)?;
    let usual = allocator.usual_placement();
    let (video, part) = (
        video.unwrap_or_default(),
        table.or("part", usual.part, Value::count)?,
    );
    let parts = match allocator {
        Allocator::Video => video.planes(),
        _ => usual.parts.max(part.saturating_add(1)),
    };
    let placement = Placement {
        part,
        parts: table.or("parts", parts, Value::count)?,
        gap: table.or_default("gap", Value::count)?,
        video,
    };
    Ok((allocator, placement))
}

/// Without a list, a step maps the whole array.
pub fn entries(table: Table, layout: &Layout) -> Parsed<Vec<MapEntry>> {
    let tiling = Tiling::of(layout);
    match table.get("entries") {
        Some(entries) => entries.list(|it| entry(it, &tiling)),
        None if layout.allocator == Allocator::Tiled => Ok(tiling.plain_list()),
        None => Err(table.error("only a texture with allocator = \"tiled\" has tiles to map")),
    }
}

fn entry(value: Value, tiling: &Tiling) -> Parsed<MapEntry> {
    let table = value.table(&["unmap", "tail", "level", "layer", "origin", "size"])?;
    let layer = table.or_default("layer", Value::count)?;
    let subresource = if table.or_default("tail", Value::flag)? {
        for key in ["level", "origin", "size"] {
            table.forbid(key, "a mip tail is mapped whole")?;
        }
        Subresource::Tail { layer }
    } else {
        let level = table.or_default("level", Value::count)?;
        let origin: [u32; 3] =
            table.or_default("origin", |it| it.padded([1, 3], 0, Value::count))?;
        let rest = [0, 1, 2].map(|axis| tiling.grid(level)[axis].saturating_sub(origin[axis]));
        Subresource::Tiles {
            level,
            layer,
            origin,
            size: table.or("size", rest, |it| it.padded([1, 3], 1, Value::count))?,
        }
    };
    Ok(MapEntry {
        subresource,
        unmap: table.or_default("unmap", Value::flag)?,
    })
}

impl Out {
    pub fn placement(&mut self, layout: &Layout) {
        let (own, usual) = (layout.placement, layout.allocator.usual_placement());
        self.changed_name("allocator", layout.allocator);
        self.optional("video", layout.video().map(|it| format!("\"{it}\"")));
        self.changed("part", own.part, usual.part);
        if layout.video().is_none() {
            self.changed("parts", own.parts, usual.parts);
        }
        self.changed("gap", own.gap, 0);
    }

    pub fn map_entries(&mut self, entries: &[MapEntry]) {
        let spelled = entries.iter().map(|entry| {
            let (part, layer) = match entry.subresource {
                Subresource::Tail { layer } => ("tail = true".into(), layer),
                Subresource::Tiles {
                    level,
                    layer,
                    origin,
                    size,
                } => {
                    let (origin, size) = (list(origin), list(size));
                    (
                        format!("level = {level}, origin = {origin}, size = {size}"),
                        layer,
                    )
                }
            };
            let layer = only_if(layer > 0, format!(", layer = {layer}"));
            format!(
                "{{ {}{part}{layer} }}",
                only_if(entry.unmap, "unmap = true, ")
            )
        });
        self.column("entries", spelled);
    }
}
