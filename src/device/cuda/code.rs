//! `CUresult` codes, as integers.

use crate::case::Failure;
use cuda_driver_sys::CUresult;

macro_rules! codes {
    ($($name:ident = $value:expr),+ $(,)?) => {
        $(pub const $name: u32 = $value as u32;)+

        /// A code with its name, such as `700 (CUDA_ERROR_ILLEGAL_ADDRESS)`.
        pub fn describe(code: u32) -> String {
            match code {
                $($name => format!("{code} (CUDA_ERROR_{})", stringify!($name)),)+
                _ => code.to_string(),
            }
        }
    };
}

pub const SUCCESS: u32 = CUresult::CUDA_SUCCESS as u32;

codes! {
    INVALID_VALUE = CUresult::CUDA_ERROR_INVALID_VALUE,
    OUT_OF_MEMORY = CUresult::CUDA_ERROR_OUT_OF_MEMORY,
    NOT_INITIALIZED = CUresult::CUDA_ERROR_NOT_INITIALIZED,
    DEINITIALIZED = 4,
    PROFILER_DISABLED = 5,
    PROFILER_NOT_INITIALIZED = 6,
    PROFILER_ALREADY_STARTED = 7,
    PROFILER_ALREADY_STOPPED = 8,
    STUB_LIBRARY = 34,
    CALL_REQUIRES_NEWER_DRIVER = 36,
    DEVICE_UNAVAILABLE = 46,
    NO_DEVICE = CUresult::CUDA_ERROR_NO_DEVICE,
    INVALID_DEVICE = CUresult::CUDA_ERROR_INVALID_DEVICE,
    DEVICE_NOT_LICENSED = 102,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = CUresult::CUDA_ERROR_INVALID_CONTEXT,
    CONTEXT_ALREADY_CURRENT = 202,
    MAP_FAILED = 205,
    UNMAP_FAILED = 206,
    ARRAY_IS_MAPPED = 207,
    ALREADY_MAPPED = 208,
    NO_BINARY_FOR_GPU = CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
    ALREADY_ACQUIRED = 210,
    NOT_MAPPED = 211,
    NOT_MAPPED_AS_ARRAY = 212,
    NOT_MAPPED_AS_POINTER = 213,
    ECC_UNCORRECTABLE = CUresult::CUDA_ERROR_ECC_UNCORRECTABLE,
    UNSUPPORTED_LIMIT = 215,
    CONTEXT_ALREADY_IN_USE = CUresult::CUDA_ERROR_CONTEXT_ALREADY_IN_USE,
    PEER_ACCESS_UNSUPPORTED = 217,
    INVALID_PTX = CUresult::CUDA_ERROR_INVALID_PTX,
    INVALID_GRAPHICS_CONTEXT = 219,
    NVLINK_UNCORRECTABLE = 220,
    JIT_COMPILER_NOT_FOUND = CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
    UNSUPPORTED_PTX_VERSION = 222,
    JIT_COMPILATION_DISABLED = 223,
    UNSUPPORTED_EXEC_AFFINITY = 224,
    UNSUPPORTED_DEVSIDE_SYNC = 225,
    CONTAINED = 226,
    INVALID_SOURCE = 300,
    FILE_NOT_FOUND = 301,
    SHARED_OBJECT_SYMBOL_NOT_FOUND = 302,
    SHARED_OBJECT_INIT_FAILED = 303,
    OPERATING_SYSTEM = 304,
    INVALID_HANDLE = CUresult::CUDA_ERROR_INVALID_HANDLE,
    ILLEGAL_STATE = 401,
    LOSSY_QUERY = 402,
    NOT_FOUND = CUresult::CUDA_ERROR_NOT_FOUND,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    LAUNCH_OUT_OF_RESOURCES = CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
    LAUNCH_TIMEOUT = CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
    LAUNCH_INCOMPATIBLE_TEXTURING = 703,
    PEER_ACCESS_ALREADY_ENABLED = 704,
    PEER_ACCESS_NOT_ENABLED = 705,
    PRIMARY_CONTEXT_ACTIVE = 708,
    CONTEXT_IS_DESTROYED = 709,
    ASSERT = 710,
    TOO_MANY_PEERS = 711,
    HOST_MEMORY_ALREADY_REGISTERED = 712,
    HOST_MEMORY_NOT_REGISTERED = 713,
    HARDWARE_STACK_ERROR = 714,
    ILLEGAL_INSTRUCTION = CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
    MISALIGNED_ADDRESS = CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
    INVALID_ADDRESS_SPACE = 717,
    INVALID_PC = 718,
    LAUNCH_FAILED = CUresult::CUDA_ERROR_LAUNCH_FAILED,
    COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    TENSOR_MEMORY_LEAK = 721,
    NOT_PERMITTED = 800,
    NOT_SUPPORTED = CUresult::CUDA_ERROR_NOT_SUPPORTED,
    SYSTEM_NOT_READY = 802,
    SYSTEM_DRIVER_MISMATCH = CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
    COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
    MPS_CONNECTION_FAILED = 805,
    MPS_RPC_FAILURE = 806,
    MPS_SERVER_NOT_READY = 807,
    MPS_MAX_CLIENTS_REACHED = 808,
    MPS_MAX_CONNECTIONS_REACHED = 809,
    MPS_CLIENT_TERMINATED = 810,
    CDP_NOT_SUPPORTED = 811,
    CDP_VERSION_MISMATCH = 812,
    STREAM_CAPTURE_UNSUPPORTED = 900,
    STREAM_CAPTURE_INVALIDATED = 901,
    STREAM_CAPTURE_MERGE = 902,
    STREAM_CAPTURE_UNMATCHED = 903,
    STREAM_CAPTURE_UNJOINED = 904,
    STREAM_CAPTURE_ISOLATION = 905,
    STREAM_CAPTURE_IMPLICIT = 906,
    CAPTURED_EVENT = 907,
    STREAM_CAPTURE_WRONG_THREAD = 908,
    TIMEOUT = 909,
    GRAPH_EXEC_UPDATE_FAILURE = 910,
    EXTERNAL_DEVICE = 911,
    INVALID_CLUSTER_SIZE = 912,
    FUNCTION_NOT_LOADED = 913,
    INVALID_RESOURCE_TYPE = 914,
    INVALID_RESOURCE_CONFIGURATION = 915,
    KEY_ROTATION = 916,
    UNKNOWN = CUresult::CUDA_ERROR_UNKNOWN,
}

/// Whether a code says that the driver lacks something, or may not do it here.
pub fn means_missing(code: u32) -> bool {
    matches!(
        code,
        NOT_SUPPORTED
            | NOT_PERMITTED
            | CALL_REQUIRES_NEWER_DRIVER
            | JIT_COMPILER_NOT_FOUND
            | UNSUPPORTED_PTX_VERSION
            | JIT_COMPILATION_DISABLED
    )
}

/// Whether a failure is trouble with the machine: a neighbour has taken the memory or the device,
/// the system is not set up or not ready, or the MPS server is lost. That is no finding, and no missing feature either.
pub fn is_trouble(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Error {
            code: OUT_OF_MEMORY
                | DEVICE_UNAVAILABLE
                | CONTEXT_ALREADY_IN_USE
                | STUB_LIBRARY
                | NO_DEVICE
                | DEVICE_NOT_LICENSED
                | OPERATING_SYSTEM
                | SYSTEM_NOT_READY
                | SYSTEM_DRIVER_MISMATCH
                | COMPAT_NOT_SUPPORTED_ON_DEVICE
                | MPS_CONNECTION_FAILED..=MPS_CLIENT_TERMINATED,
            ..
        }
    )
}

/// Whether a failure ruins the context, or is a crash or a hang.
pub fn faults_device(failure: &Failure) -> bool {
    match *failure {
        Failure::Error { code, .. } => matches!(
            code,
            ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | HARDWARE_STACK_ERROR..=LAUNCH_FAILED
        ),
        Failure::Crash { .. } | Failure::Hang { .. } => true,
        Failure::Leak { .. } | Failure::Unsupported { .. } => false,
    }
}

/// A failure in plain words.
pub fn describe_failure(failure: &Failure) -> String {
    match failure {
        Failure::Error { call, code } => format!("{call} returned {}", describe(*code)),
        Failure::Crash { call } => format!("the process died in {call}"),
        Failure::Hang { call, seconds } => format!("{call} did not return within {seconds} s"),
        Failure::Leak { iterations, bytes } => {
            format!(
                "{bytes} bytes of device memory were lost over {iterations} objects created and destroyed"
            )
        }
        Failure::Unsupported { reason } => reason.clone(),
    }
}

/// Whether a failure leaves a case unchecked without being a finding.
pub fn could_not_check(failure: &Failure) -> bool {
    match *failure {
        Failure::Error { code, .. } => means_missing(code) || is_trouble(failure),
        Failure::Unsupported { .. } => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs cuda.h"]
    fn cuda_h_every_error_has_its_name() {
        let home = std::env::var("CUDA_HOME").unwrap_or("/usr/local/cuda".into());
        let header = std::fs::read_to_string(format!("{home}/include/cuda.h")).unwrap();
        let lines = header.lines().map(str::trim);
        let errors = lines.filter(|line| line.starts_with("CUDA_ERROR_"));
        let errors: Vec<_> = errors.filter_map(|line| line.split_once('=')).collect();
        assert!(errors.len() > 90);
        for (name, number) in errors {
            let (name, number) = (name.trim(), number.trim_matches([' ', ',']));
            let described = super::describe(number.parse().unwrap());
            assert_eq!(described, format!("{number} ({name})"));
        }
    }
}
