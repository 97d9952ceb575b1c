use super::{Error, Fetches, Texture};
use crate::{
    case::{
        Allocator, Filter, Format, Layout, Named, Op, Pattern, Point, Resource, Sampler, Shape,
        Source, State, View,
    },
    model::hopper::Unit,
    random::Random,
    testing::{FAMILIES, random_cases, recorded_corners, recordings},
};

#[test]
fn the_recordings_come_back_bit_for_bit() {
    for (name, file) in FAMILIES
        .into_iter()
        .flat_map(recordings)
        .chain(recorded_corners())
    {
        let (state, fetch) = (State::new(&file.case), &file.case.fetches[0]);
        let (source, instruction) = (state.source(0), fetch.instruction);
        if instruction.op == Op::Query || instruction.result != source.result() {
            continue;
        }
        let Source {
            layout,
            view,
            sampler,
            texels,
        } = source;
        let column = |of: &dyn Fn(Point) -> u32| Vec::from_iter(fetch.all_points().map(of));
        let on_axes = |of: fn(Point, usize) -> u32| {
            Vec::from_iter((0..layout.shape.coordinates()).map(|axis| column(&|it| of(it, axis))))
        };
        fn cast<T: bytemuck::Pod>(columns: &[Vec<u32>]) -> Vec<&[T]> {
            columns.iter().map(|it| bytemuck::cast_slice(it)).collect()
        }
        let at = on_axes(|it, axis| it.at[axis]);
        let (dx, dy) = (
            on_axes(|it, axis| it.dx[axis].0),
            on_axes(|it, axis| it.dy[axis].0),
        );
        let (layer, lod) = ([column(&|it| it.layer)], [column(&|it| it.lod.0)]);
        let mut fetches = match instruction.op {
            Op::Index => Fetches::at_indices(&cast(&at)),
            Op::Level => Fetches::at(&cast(&at)).lod(cast(&lod)[0]),
            Op::Grad => Fetches::at(&cast(&at)).gradients(&cast(&dx), &cast(&dy)),
            Op::Gather => Fetches::at(&cast(&at)).gather(instruction.component),
            _ => Fetches::at(&cast(&at)),
        };
        if layout.shape.is_layered() {
            fetches = fetches.layer(cast(&layer)[0]);
        }
        if let Some(offset) = instruction.offset {
            fetches = fetches.offset(&offset[..layout.shape.axes()]);
        }
        let mut results = vec![0; 4 * fetch.point_count()];
        let texture = Texture::with_view(layout, view, sampler, texels).unwrap();
        texture.fetch_bits(&fetches.words(4), &mut results).unwrap();
        let recorded = file.observed.unwrap().observation.runs.remove(0).words;
        assert_eq!(
            results,
            Vec::from_iter(recorded.slots(4).flat_map(|it| it.1)),
            "{name}"
        );
    }
}

#[test]
fn threads_share_a_large_array_and_a_lone_value_serves_every_fetch() {
    let layout = Layout::array(Shape::D2, Format::F32, 2, [31, 17, 1]);
    let texels = Pattern::Edges.texels(1).bytes(&layout, None);
    let sampler = Sampler {
        filter: Filter::Linear,
        ..Sampler::default()
    };
    let mut random = Random::new(1);
    let x: Vec<_> = (0..100_003).map(|_| random.unit() as f32 * 31.0).collect();
    let unit = Unit::new(Source::new(layout, sampler, &texels), Default::default());
    let words = |&x: &f32| {
        unit.fetch(&Point::at_floats([x, 5.3, 0.0]))
            .into_iter()
            .take(2)
    };
    let expected: Vec<_> = x.iter().flat_map(words).collect();
    let texture = Texture::new(layout, sampler, &texels).unwrap();
    for threads in [0, 1, 3] {
        let fetches = Fetches::at(&[&x, &[5.3]]).threads(threads);
        let results: Vec<f32> = texture.fetch(&fetches).unwrap();
        assert!(
            bytemuck::cast_slice::<_, u32>(&results) == expected,
            "{threads}"
        );
    }
    assert_eq!(
        texture.fetch::<f32>(&Fetches::at(&[&[], &[5.3]])),
        Ok(Vec::new())
    );
}

#[test]
fn an_error_names_its_cause() {
    let layout = Layout::array(Shape::D2, Format::U8, 1, [2, 2, 1]);
    let new = |layout, texels| Texture::new::<u8>(layout, Sampler::default(), texels);
    let texture = new(layout, &[0; 4]).unwrap();
    let fetch = |fetches: Fetches| texture.fetch::<f32>(&fetches).err();
    let at = || Fetches::at(&[&[0.5, 1.5], &[0.5]]);
    for (error, cause) in [
        (new(layout, &[0; 5]).err(), "take 4 bytes"),
        (
            new(
                Layout {
                    channels: 3,
                    ..layout
                },
                &[0; 12],
            )
            .err(),
            "pad each texel",
        ),
        (
            new(
                Layout {
                    extent: [0, 2, 1],
                    ..layout
                },
                &[],
            )
            .err(),
            "at least 1",
        ),
        (fetch(Fetches::at(&[&[0.5]])), "takes 2 coordinates, not 1"),
        (
            fetch(Fetches::at(&[&[0.5; 2], &[0.5; 3]])),
            "2 values and another 3",
        ),
        (fetch(at().layer(&[0])), "takes no layer"),
        (fetch(at().lod(&[0.0]).gather(0)), "at most one of"),
        (
            fetch(at().gradients(&[&[0.0]], &[&[0.0]])),
            "2 dx components",
        ),
        (fetch(at().gather(0)), "GAT-3"),
        (fetch(at().gather(4)), "0 to 3"),
        (fetch(at().offset(&[8, 0])), "-8 to 7"),
        (fetch(at().words(0)), "1 to 4 words"),
        (texture.fetch::<u32>(&at()).err(), "read_as_integer"),
        (texture.fetch_bits(&at(), &mut [0; 3]).err(), "room for 3"),
    ] {
        let text = error.as_ref().map(Error::to_string).unwrap_or_default();
        assert!(text.contains(cause), "{cause}: {text}");
    }
}

#[test]
fn no_argument_causes_a_panic() {
    let (mut random, mut fetched) = (Random::new(2), 0);
    for case in random_cases(6, 10_000) {
        let Source {
            mut layout,
            mut view,
            sampler,
            ..
        } = case.textures[0].bound(0).source(&[]);
        let odd = random.pick(&[0, 1, 2, 3, 4, 6, 19, 33, 1 << 16, 1 << 31, u32::MAX]);
        let whole = layout.whole_view();
        match random.below(24) {
            axis @ 0..3 => layout.extent[axis as usize] = odd,
            3 => layout.extent = [odd; 3],
            4 => layout.channels = odd,
            5 => layout.layers = odd,
            6 => layout.levels = odd,
            7 => layout.pitch = odd,
            8 => layout.offset = odd,
            9 => layout.shape = random.pick(Shape::ALL),
            10 => layout.resource = random.pick(Resource::ALL),
            11 => layout.format = random.pick(Format::ALL),
            12 => layout.allocator = random.pick(Allocator::ALL),
            13 => {
                view = Some(View {
                    levels: [0, odd],
                    ..whole
                })
            }
            14 => {
                view = Some(View {
                    layers: [odd, odd],
                    ..whole
                })
            }
            15 => {
                view = Some(View {
                    format: Some((random.pick(Format::ALL), odd)),
                    ..whole
                })
            }
            _ => {}
        }
        let mut texels = vec![
            0u8;
            if layout.levels > 32 {
                0
            } else {
                layout.bytes().min(1 << 16)
            }
        ];
        random.fill(&mut texels);
        let Ok(texture) = Texture::with_view(layout, view, sampler, &texels) else {
            continue;
        };
        let columns = [(); 3].map(|()| [(); 20].map(|()| f32::from_bits(random.bits() as u32)));
        let floats = &columns.each_ref().map(|it| &it[..])[..layout.shape.coordinates()];
        let integers: Vec<&[i32]> = floats.iter().map(|it| bytemuck::cast_slice(it)).collect();
        let mut fetches = match random.below(5) {
            0 => Fetches::at_indices(&integers),
            1 => Fetches::at(floats).lod(floats[0]),
            2 => Fetches::at(floats).gradients(floats, floats),
            3 => Fetches::at(floats).gather(random.below(5)),
            _ => Fetches::at(floats),
        };
        if layout.shape.is_layered() {
            fetches = fetches.layer(integers[0]);
        }
        if random.one_in(4) {
            let offset = random.pick(&[-8, 7, i32::MIN]);
            fetches = fetches.offset(&[offset; 3][..layout.shape.axes()]);
        }
        fetched += usize::from(texture.fetch_bits(&fetches.words(4), &mut [0; 80]).is_ok());
    }
    assert!(fetched > 1000, "{fetched}");
}
