//! Reads and writes steps.

use super::{
    copy, mapping,
    read::{self, TEXEL_KEYS},
    read_program::texture_index,
    read_sampler::{setting_keys, settings},
    surface,
    value::{Parsed, Table, Value},
    write::{Out, quoted},
};
use crate::case::{Case, Region, Step, StepKind, Texture, spell_setting};
use crate::text::list;

pub fn read(value: Value, textures: &[Texture]) -> Parsed<Step> {
    let missing = || value.error("a step is a table with a key \"do\", such as do = \"fetch\"");
    let action = value.peek("do").ok_or_else(missing)?.name()?;
    let own_keys = match action {
        StepKind::Fetch | StepKind::SwitchStream => vec![],
        StepKind::Write => [
            &["texture", "via", "level", "origin", "size"][..],
            &TEXEL_KEYS,
        ]
        .concat(),
        StepKind::Set => [&["texture"][..], &setting_keys()].concat(),
        StepKind::Rebind => vec!["texture", "to"],
        StepKind::Recreate => vec!["texture", "times"],
        StepKind::Hold => vec!["texture", "count"],
        StepKind::Copy => copy::KEYS.into(),
        StepKind::Describe | StepKind::FillNeighbours => vec!["texture"],
        StepKind::Map => vec!["texture", "entries"],
        StepKind::Read => vec!["texture", "neighbours"],
        StepKind::Surface => surface::KEYS.into(),
    };
    let table = value.table(&[&["do"][..], &own_keys].concat())?;
    let texture = table.or_default("texture", |index| texture_index(index, textures))?;
    Ok(match action {
        StepKind::Fetch => Step::Fetch,
        StepKind::Write => read_write(table, texture, textures)?,
        StepKind::Set => match settings(table)?[..] {
            [setting] => Step::Set { texture, setting },
            _ => return Err(table.error("a \"set\" step changes exactly one setting")),
        },
        StepKind::Rebind => Step::Rebind {
            texture,
            to: texture_index(table.require("to")?, textures)?,
        },
        StepKind::Recreate => Step::Recreate {
            texture,
            times: table.or("times", 1, Value::count)?,
        },
        StepKind::Hold => Step::Hold {
            texture,
            count: table.require("count")?.count()?,
        },
        StepKind::Copy => Step::Copy {
            texture,
            copy: copy::read(table, &textures[texture].layout)?,
        },
        StepKind::SwitchStream => Step::SwitchStream,
        StepKind::Describe => Step::Describe { texture },
        StepKind::Map => Step::Map {
            texture,
            entries: mapping::entries(table, &textures[texture].layout)?,
        },
        StepKind::FillNeighbours => Step::FillNeighbours { texture },
        StepKind::Read => Step::Read {
            texture,
            neighbours: table.or_default("neighbours", Value::flag)?,
        },
        StepKind::Surface => Step::Surface {
            texture,
            surface: surface::read(table, &textures[texture].layout)?,
        },
    })
}

fn read_write(table: Table, texture: usize, textures: &[Texture]) -> Parsed<Step> {
    let layout = &textures[texture].layout;
    let region = match table.get("size") {
        Some(size) => Some(Region {
            level: table.or_default("level", Value::count)?,
            origin: table.or_default("origin", |list| list.padded([1, 3], 0, Value::count))?,
            size: size.padded([1, 3], 1, Value::count)?,
        }),
        None => {
            let because = "a write to part of a texture needs a \"size\"";
            table
                .forbid("level", because)
                .and(table.forbid("origin", because))?;
            None
        }
    };
    let texels = read::texels(table, layout.format, layout.written_bytes(region))?;
    Ok(Step::Write {
        texture,
        via: table.or_default("via", Value::name)?,
        region,
        texels,
    })
}

impl Out {
    pub fn step(&mut self, step: &Step, case: &Case) {
        self.entry("do", quoted(step.name()));
        self.changed("texture", step.texture().unwrap_or(0), 0);
        match *step {
            Step::Write {
                texture,
                via,
                region,
                ref texels,
            } => {
                self.changed_name("via", via);
                if let Some(region) = region {
                    self.changed("level", region.level, 0);
                    self.entry("origin", list(region.origin));
                    self.entry("size", list(region.size));
                }
                self.texels(texels, case.textures[texture].layout.format);
            }
            Step::Set { setting, .. } => self.entry(setting.key(), spell_setting(setting)),
            Step::Copy { ref copy, .. } => self.copy(copy),
            Step::Rebind { to, .. } => self.entry("to", to),
            Step::Recreate { times, .. } => self.changed("times", times, 1),
            Step::Hold { count, .. } => self.entry("count", count),
            Step::Surface {
                texture,
                ref surface,
            } => self.surface(surface, &case.textures[texture].layout),
            Step::Map { ref entries, .. } => self.map_entries(entries),
            Step::Read { neighbours, .. } => self.changed("neighbours", neighbours, false),
            Step::Fetch | Step::SwitchStream => {}
            Step::Describe { .. } | Step::FillNeighbours { .. } => {}
        }
    }
}
