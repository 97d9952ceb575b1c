//! Cases as people write them: in CUDA's words, with texels in files, and with several mistakes.

use super::*;
use crate::{
    case::{Format, Named},
    device::cuda::{encode, names},
};
use std::fs;

fn text(texture: &str, sampler: &str, fetch: &str) -> String {
    format!(
        "version = 1\ntexture = {{ {texture} }}\nsampler = {{ {sampler} }}\nfetch = {{ {fetch} }}"
    )
}

#[test]
fn cudas_words_read_as_ours() {
    let flat = "resource = 'array', format = 'u8', extent = [2, 1], values = [1, 2]";
    let at = "at = [[0.5, 0.5]]";
    for (theirs, ours) in [
        (
            text(
                "resType = 'CU_RESOURCE_TYPE_PITCH2D', format = 'ushort2', Width = 2, Height = 1, pitchInBytes = 32, values = [[[1, 2], [3, 4]]]",
                "addressMode = ['cudaAddressModeBorder', 'CU_TR_ADDRESS_MODE_WRAP'], filter_mode = 'cudaFilterModeLinear', \
                 readMode = 'cudaReadModeNormalizedFloat', normalizedCoords = 1, borderColor = [1, 0, 0, 0]",
                "op = 'tex2D<float2>', at = [[0.5, 0.5]]",
            ),
            text(
                "resource = 'pitch2d', format = 'u16', channels = 2, extent = [2, 1], pitch = 32, values = [1, 2, 3, 4]",
                "address = ['border', 'wrap'], filter = 'linear', normalized = true, border = [1, 0, 0, 0]",
                "used = 2, at = [[0.5, 0.5]]",
            ),
        ),
        (
            text(
                "resource = 'cudaResourceTypeMipmappedArray', format = 'float4', width = 4, height = 4, depth = 12, \
                 numLevels = 2, flags = 'cudaArrayLayered | cudaArrayCubemap', pattern = 'ramp'",
                "readMode = 'cudaReadModeElementType', flags = ['CU_TRSF_NORMALIZED_COORDINATES'], maxMipmapLevelClamp = 1",
                "op = 'texCubemapLayeredLod', at = [[1, 0, 0]], lod = 1",
            ),
            text(
                "resource = 'mipmapped', shape = 'cube-layered', format = 'f32', channels = 4, extent = [4], layers = 2, levels = 2, pattern = 'ramp'",
                "normalized = true, lod_clamp = [0, 1]",
                "op = 'level', at = [[1, 0, 0]], lod = 1",
            ),
        ),
        (
            text(
                "resource = 'linear', format = 'int', sizeInBytes = 8, values = [1, 2]",
                "",
                "op = 'tex1Dfetch', at = [1]",
            ),
            text(
                "resource = 'linear', format = 's32', extent = [2], values = [1, 2]",
                "",
                "op = 'index', at = [1]",
            ),
        ),
        (
            text(flat, "readMode = 'cudaReadModeElementType'", at),
            text(
                flat,
                "read_as_integer = true",
                &format!("result = 'u32', {at}"),
            ),
        ),
        (
            text(flat, "", "op = 'tex1D', at = [0.5]"),
            text(&flat.replace("2, 1", "2"), "", "at = [0.5]"),
        ),
    ] {
        assert_eq!(
            CaseFile::parse(&theirs).unwrap(),
            CaseFile::parse(&ours).unwrap()
        );
    }
}

#[test]
fn every_format_is_read_by_the_drivers_name() {
    for &format in Format::ALL {
        let channels = format.fixed_channels().unwrap_or(2);
        let name = names::format(encode::format(format, channels));
        let texture = format!(
            "resource = 'array', Format = '{name}', NumChannels = {channels}, extent = [4, 4], pattern = 'zero'"
        );
        let case: Case = text(&texture, "", "at = [[0, 0]]").parse().unwrap();
        assert_eq!(case.textures[0].layout.format, format);
    }
}

#[test]
fn one_run_reports_every_error_and_none_that_follows_from_another() {
    let text = "version = 1
        [texture]
        resource = 'cudaResourceTypePitch2D'
        format = 'flaot4'
        width = 2
        height = 2
        values = [1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8]
        [sampler]
        addresMode = []
        address = ['cudaAddressModeBoarder',
                   'repeat']
        filter = 'point'
        filterMode = 'cudaFilterModePoint'
        [fetch]
        at = [[0.5, 0.5, 0.5]]
        [launch]
        repeats = 0
        [reported]
        got = 'much'";
    let error = CaseFile::parse(text).unwrap_err().to_string();
    let starts = [
        "line 2: texture: the key \"pitch\" is missing",
        "line 4: texture.format: unknown value \"flaot4\"; did you mean \"float4\"?",
        "line 9: sampler.addresMode: unknown key \"addresMode\"; did you mean \"addressMode\"?",
        "line 10: sampler.address: unknown value \"cudaAddressModeBoarder\"; did you mean \"cudaAddressModeBorder\"?",
        "line 11: sampler.address: unknown value \"repeat\"",
        "line 13: sampler.filterMode: \"filter\" gives the same",
        "line 15: fetch.at: expected a list of 2, found 3",
        "line 17: launch.repeats: must be 1 to",
        "line 19: reported.got: \"much\" is no number",
    ];
    assert_eq!(error.lines().count(), starts.len(), "{error}");
    for (line, start) in error.lines().zip(starts) {
        assert!(line.starts_with(start), "{error}");
    }
}

#[test]
fn a_reported_number_keeps_its_digits() {
    let reported = "\n[reported]\nat = [1.5, 0.5]\ngot = 20.00\nexpected = '60'";
    let file = CaseFile::parse(&format!("{TEMPLATE}{reported}")).unwrap();
    assert_eq!(file.reported.as_ref().unwrap().got[0].to_string(), "20.00");
    assert_eq!(CaseFile::parse(&file.to_toml()).unwrap(), file);
}

#[test]
fn texels_come_from_a_file_beside_the_case() {
    let folder = tempfile::tempdir().unwrap();
    let texture = "resource = 'array', format = 'u16', extent = [3, 2]";
    let read = |name: &str, bytes: &[u8]| {
        let path = folder.path().join("case.toml");
        fs::write(folder.path().join(name.replace('/', "-")), bytes).unwrap();
        let texture = format!("{texture}, file = '{name}'");
        fs::write(&path, text(&texture, "", "at = [[0, 0]]")).unwrap();
        Case::read(path).map_err(|error| error.to_string())
    };
    let numpy = |dtype: &str, fortran: &str, shape: &str, data: &[u8]| {
        let header =
            format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
        let header = format!("{header:117}\n");
        read(
            "a.npy",
            &[b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), data].concat(),
        )
    };
    let listed = format!("{texture}, values = [1, 2, 3, 4, 5, 6]");
    let listed = Ok(text(&listed, "", "at = [[0, 0]]").parse().unwrap());
    let little = [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0];
    let big = [0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6];
    assert_eq!(read("a.raw", &little), listed);
    assert_eq!(numpy("<u2", "False", "(2, 3)", &little), listed);
    assert_eq!(numpy(">u2", "False", "(6,)", &big), listed);
    for (refused, cause) in [
        (
            numpy("<u2", "False", "(3, 2)", &little),
            "gives the height before the width",
        ),
        (
            numpy("<f8", "False", "(2, 3)", &[0; 48]),
            "astype(numpy.uint16)",
        ),
        (numpy("<u2", "True", "(2, 3)", &little), "ascontiguousarray"),
        (
            numpy("<u2", "False", "(2, 3)", &little[..5]),
            "but the file has 5",
        ),
        (read("a.npy", &little), "a.npy: "),
        (read("b/c.raw", &little), "No such file"),
        (read("../a.raw", &little), "in the case's folder"),
    ] {
        let error = refused.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
