//! Tells whether the game's thread has run, so that time in which other programs had its core is not sampled.

#[cfg(not(target_os = "linux"))]
pub(super) use elsewhere::ThreadClock;
#[cfg(target_os = "linux")]
pub(super) use linux::ThreadClock;

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod linux {
    use std::sync::atomic::AtomicI32;
    use std::sync::atomic::Ordering::Relaxed;
    use std::time::Duration;

    /// The processor time of one thread, which any thread may read.
    #[derive(Debug, Default)]
    pub struct ThreadClock(AtomicI32);

    impl ThreadClock {
        pub fn follow_this_thread(&self) {
            let mut id = 0;
            // SAFETY: the thread is the running one, and the pointer is to a local.
            unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) };
            self.0.store(id, Relaxed);
        }

        pub fn read(&self) -> Option<Duration> {
            // SAFETY: zeros make a `timespec`, and the clock of a thread that has ended gives an error.
            unsafe {
                let mut time: libc::timespec = std::mem::zeroed();
                let is_read = libc::clock_gettime(self.0.load(Relaxed), &mut time) == 0;
                is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    /// Knows nothing, so every sample counts. That adds noise on a busy machine, but no bias.
    #[derive(Debug, Default)]
    pub struct ThreadClock;

    impl ThreadClock {
        pub fn follow_this_thread(&self) {}

        pub fn read(&self) -> Option<std::time::Duration> {
            None
        }
    }
}
