//! What differs between Linux and other Unix systems, and between processors.

use std::io;
use std::path::PathBuf;

use rustix::net::{RecvFlags, SendFlags};

/// Programs that a side starts do not inherit the files that it received.
#[cfg(target_os = "linux")]
pub(super) const RECEIVE_FLAGS: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
pub(super) const RECEIVE_FLAGS: RecvFlags = RecvFlags::empty();

/// Writing to a dead worker is an error, even in a program that does not ignore SIGPIPE.
#[cfg(target_os = "linux")]
pub(super) const SEND_FLAGS: SendFlags = SendFlags::NOSIGNAL;
#[cfg(not(target_os = "linux"))]
pub(super) const SEND_FLAGS: SendFlags = SendFlags::empty();

/// The running program, even if a rebuild has replaced its file.
pub(super) fn this_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

/// Makes `printf` write at once, so that a crash loses none of it.
pub(super) fn unbuffer_c_output() {
    unsafe extern "C" {
        #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is the C library's open stream, and an unbuffered one needs no buffer.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
}

/// Calls `load` with the path of a file that holds `bytes` and is not left on disk.
#[cfg(feature = "native")]
pub(super) fn with_file<T>(bytes: &[u8], load: impl FnOnce(&std::path::Path) -> T) -> io::Result<T> {
    use std::io::Write;

    // A file in memory also works where the temporary folder forbids running code. A debugger opens
    // the same path, so that must not say `self`.
    #[cfg(target_os = "linux")]
    if let Ok(descriptors) = std::fs::canonicalize("/proc/self/fd") {
        use std::os::fd::{FromRawFd, IntoRawFd};

        // SAFETY: the name ends in a zero byte.
        let descriptor = unsafe { libc::memfd_create(c"nnparity-native".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor >= 0 {
            // SAFETY: the descriptor is open, and nothing else owns it.
            let mut file = unsafe { std::fs::File::from_raw_fd(descriptor) };
            file.write_all(bytes)?;
            // It stays open: the loader knows a library by its path, which must never name another.
            return Ok(load(&descriptors.join(file.into_raw_fd().to_string())));
        }
    }
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    Ok(load(file.path()))
}

/// Runs `enter` under a frame with no unwinding information. A C++ exception then finds no handler,
/// and its own runtime prints its type and text before it aborts. Rust's would print neither.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub(super) fn stop_exceptions(mut enter: &mut dyn FnMut()) {
    extern "C-unwind" fn inside(enter: &mut &mut dyn FnMut()) {
        enter();
    }
    #[unsafe(naked)]
    extern "C" fn barrier(enter: &mut &mut dyn FnMut()) {
        std::arch::naked_asm!("push rbp", "mov rbp, rsp", "call {}", "pop rbp", "ret", sym inside)
    }
    barrier(&mut enter);
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub(super) fn stop_exceptions(enter: &mut dyn FnMut()) {
    enter();
}

/// In bytes.
pub(crate) fn physical_memory() -> u64 {
    // SAFETY: `sysconf` only reads a setting of the system.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    // SAFETY: as above.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    u64::try_from(pages).map_or(u64::MAX, |pages| pages * page_size as u64)
}
