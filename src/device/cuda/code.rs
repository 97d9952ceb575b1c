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
    STUB_LIBRARY = 34,
    DEVICE_UNAVAILABLE = 46,
    NO_DEVICE = CUresult::CUDA_ERROR_NO_DEVICE,
    INVALID_DEVICE = CUresult::CUDA_ERROR_INVALID_DEVICE,
    INVALID_CONTEXT = CUresult::CUDA_ERROR_INVALID_CONTEXT,
    NO_BINARY_FOR_GPU = CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
    ECC_UNCORRECTABLE = CUresult::CUDA_ERROR_ECC_UNCORRECTABLE,
    CONTEXT_ALREADY_IN_USE = CUresult::CUDA_ERROR_CONTEXT_ALREADY_IN_USE,
    INVALID_PTX = CUresult::CUDA_ERROR_INVALID_PTX,
    JIT_COMPILER_NOT_FOUND = CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
    UNSUPPORTED_PTX_VERSION = 222,
    JIT_COMPILATION_DISABLED = 223,
    INVALID_HANDLE = CUresult::CUDA_ERROR_INVALID_HANDLE,
    NOT_FOUND = CUresult::CUDA_ERROR_NOT_FOUND,
    ILLEGAL_ADDRESS = CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    LAUNCH_OUT_OF_RESOURCES = CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
    LAUNCH_TIMEOUT = CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
    ILLEGAL_INSTRUCTION = CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
    MISALIGNED_ADDRESS = CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
    LAUNCH_FAILED = CUresult::CUDA_ERROR_LAUNCH_FAILED,
    NOT_SUPPORTED = CUresult::CUDA_ERROR_NOT_SUPPORTED,
    SYSTEM_DRIVER_MISMATCH = CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
    MPS_CONNECTION_FAILED = 805,
    MPS_RPC_FAILURE = 806,
    MPS_SERVER_NOT_READY = 807,
    MPS_MAX_CLIENTS_REACHED = 808,
    MPS_MAX_CONNECTIONS_REACHED = 809,
    MPS_CLIENT_TERMINATED = 810,
    UNKNOWN = CUresult::CUDA_ERROR_UNKNOWN,
}

/// Whether a code says that the driver lacks something.
pub fn means_missing(code: u32) -> bool {
    matches!(
        code,
        NOT_SUPPORTED | JIT_COMPILER_NOT_FOUND | UNSUPPORTED_PTX_VERSION | JIT_COMPILATION_DISABLED
    )
}

/// Whether a failure is trouble with the machine: a neighbour has taken the memory or the device,
/// or the MPS server is lost. That is no finding, and no missing feature either.
pub fn is_trouble(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Error {
            code: OUT_OF_MEMORY
                | DEVICE_UNAVAILABLE
                | CONTEXT_ALREADY_IN_USE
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
            ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | ILLEGAL_INSTRUCTION..=LAUNCH_FAILED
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
